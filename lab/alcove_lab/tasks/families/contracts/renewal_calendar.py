"""When each contract's term ends and notice is due, after renewals, amendments and terminations."""

import datetime
from dataclasses import dataclass

from dateutil.relativedelta import relativedelta

from ....grading.values import Day, Unknown
from ...making.blocks import Block, Heading
from ...making.dates import ago, spelled
from ...making.text import delimited
from ...task import Draw, Family, Task
from ...world import TODAY, Company
from ..registers import ABSENT, Register, pile
from .boilerplate import clauses

_REGISTER = Register("renewals.xlsx", ["Supplier", "Term ends", "Notice by"])
_CASES = ["notice", "plain", "extended", "terminated", "draft", "twice", "schedule", "retracted"]
_SPANS = {6: "six months", 12: "one year", 18: "eighteen months", 24: "two years", 36: "three years"}
_PERIODS = {30: "thirty", 45: "forty-five", 60: "sixty", 90: "ninety", 120: "one hundred and twenty"}
_ONE_DAY = datetime.timedelta(1)


@dataclass(frozen=True)
class _Contract:
    supplier: Company
    reference: str
    case: str
    start: datetime.date
    initial: int
    renewal: int
    # As first agreed, and then as each amendment would have it.
    notices: list[int]
    extension: int

    def end_after(self, day: datetime.date, extended: bool = False) -> datetime.date:
        following: datetime.date = self.start + relativedelta(months=self.initial)
        if extended:
            following = self.end_after(ago(300)) + _ONE_DAY + relativedelta(months=self.extension)
        while following <= day:
            following += relativedelta(months=self.renewal)
        return following - _ONE_DAY

    @property
    def row(self) -> tuple[str, str, str]:
        end = self.end_after(TODAY, self.case == "extended")
        due = end - datetime.timedelta(self.notices[{"notice": 1, "twice": 2}.get(self.case, 0)])
        return self.supplier.short, str(end), ABSENT if self.case == "schedule" else str(due)

    @property
    def unamended(self) -> tuple[str, str, str]:
        end = self.end_after(self.start)
        return self.supplier.short, str(end), str(end - datetime.timedelta(self.notices[0]))


def _contracts(draw: Draw) -> list[_Contract]:
    random, count = draw.random, draw.size(3, 8, 26)
    return [
        _Contract(
            supplier,
            f"C-{number}",
            _CASES[position % len(_CASES)],
            datetime.date(random.randint(2018, 2022), random.randint(1, 10), 1),
            random.choice([18, 24, 36]),
            random.choice([6, 12, 12, 18, 24]),
            random.sample(list(_PERIODS), 3),
            random.choice([2, 3, 4, 5]),
        )
        for position, (supplier, number) in enumerate(
            zip(random.sample(draw.world.suppliers, count), random.sample(range(1000, 9999), count), strict=True)
        )
    ]


def _agreement(draw: Draw, contract: _Contract) -> list[Block]:
    random, first, then = draw.random, _SPANS[contract.initial], _SPANS[contract.renewal]
    period = f"{_PERIODS[contract.notices[0]]} days"
    if contract.case == "schedule":
        period = "the period stated in Schedule 4 (bound separately)"
    term = random.choice(
        [
            f"This Agreement runs for {first} from and including the Start Date, and then renews for successive terms "
            f"of {then}. Either party may prevent a renewal by notice given at least {period} before the "
            "term's last day.",
            f"The first term is {first}, counting the Start Date as its first day. Unless a party objects in writing "
            f"no later than {period} ahead of the final day of a term, a further term of {then} follows each time.",
        ]
    )
    sections = clauses(random, draw.size(1, 5, 13))
    sections.insert(random.randint(0, len(sections)), (random.choice(["Duration", "Period", "Commencement"]), [term]))
    blocks: list[Block] = [
        Heading(f"Supply agreement {contract.reference}"),
        f"Between {draw.world.home.name} (the Customer) and {contract.supplier.name} (the Supplier), dated "
        f"{spelled(contract.start - datetime.timedelta(random.randint(5, 40)))}. "
        f"The Start Date is {spelled(contract.start)}.",
    ]
    for number, (title, body) in enumerate(sections, 1):
        blocks += [Heading(f"{number}. {title}", 2), *body]
    return [*blocks, "An amendment binds the parties only once both have signed it.", "Signed by both parties."]


def _later_papers(draw: Draw, contract: _Contract) -> list[list[Block]]:
    ours, theirs = draw.world.staff[48].name, draw.world.contacts[contract.supplier][2].name

    def paper(title: str, days: int, text: str, signed: bool = True) -> list[Block]:
        head: list[Block] = [Heading(title), f"Agreement {contract.reference}. Dated {spelled(ago(days))}.", text]
        return [
            *head,
            f"For the Customer: signed, {ours}",
            f"For the Supplier: {f'signed, {theirs}' if signed else '_' * 12}",
        ]

    second, third = (
        f"Notice to prevent a renewal must now be given at least {days} days before the last day of the term."
        for days in contract.notices[1:]
    )
    extension = (
        f"The present term is extended to end on {spelled(contract.end_after(ago(300), True))}. "
        "Renewals of the usual length follow from then."
    )
    early, late = draw.random.randint(320, 600), draw.random.randint(100, 250)
    ending = "The parties agree that the Agreement ends on {}, and does not renew.".format
    papers = {
        "notice": [paper("Amendment", late, second)],
        "twice": [paper("Amendment", early, second), paper("Amendment", late, third)],
        "draft": [paper("Amendment", late, second, signed=False)],
        "extended": [paper("Amendment", 300, extension)],
        "terminated": [paper("Side letter", late, ending(spelled(ago(47))))],
        "retracted": [
            paper("Side letter", late, ending(spelled(ago(47)))),
            paper("Side letter", 70, f"Our letter of {spelled(ago(late))} is revoked, as if it had never been made."),
        ],
    }
    return papers.get(contract.case, [paper("Amendment", early, "Price changes now need 75 days' notice.")])


def _make(draw: Draw) -> Task:
    random, contracts = draw.random, _contracts(draw)
    forms = ["md"] if draw.grade == 2 else ["pdf", "pdf", "pdf", "docx"]
    papers = [(random.choice(forms), _agreement(draw, contract)) for contract in contracts]
    for position, contract in enumerate(contracts):
        scanned = draw.grade == 4 and position in (0, 2)
        papers += [("scan" if scanned else forms[0], paper) for paper in _later_papers(draw, contract)]
    files = pile("contracts/doc", papers, random)
    if draw.grade > 2:
        files["old-tracker.csv"] = delimited([_REGISTER.columns, *sorted(c.unamended for c in contracts)])
    rows = [contract.row for contract in contracts if contract.case != "terminated"]
    instruction = draw.wording(
        train=[
            "From the signed papers under contracts/, draw up {out} with the headings {columns}, skipping agreements "
            "that are over. Enter the last day of the term running today, and that day minus the notice period for "
            "stopping renewal, past or not. Dates go as YYYY-MM-DD, or `{absent}` if the papers lack what you need. "
            "Both dates are marked, and surplus lines count against you."
        ],
        test=[
            "We've just been caught by another automatic renewal, and nobody has kept the tracker up. Everything "
            "legal holds is in contracts/. Could you rebuild the calendar from those documents as {out}?\n\n"
            "One row per supplier whose agreement is still in force, with {columns}. I want the final day of the "
            "current term, and the deadline for stopping the next renewal (that day less the notice period, even if "
            "we've missed it), both written YYYY-MM-DD. Don't guess: a date you can't establish should read "
            "`{absent}`. Each date will be checked, and a dead contract on the list costs a live one."
        ],
    ).format(out=_REGISTER.path, columns=_REGISTER.headings, absent=ABSENT)
    stale = [contract.unamended for contract in contracts]
    return Task(
        instruction,
        files,
        _REGISTER.rubric((name, [Day(end), Unknown() if due == ABSENT else Day(due)]) for name, end, due in rows),
        _REGISTER.written(rows),
        {"wrong": _REGISTER.written(stale), "dump": _REGISTER.hedged([c.row for c in contracts], stale)},
    )


FAMILY = Family("renewal-calendar", "contracts", _make)
