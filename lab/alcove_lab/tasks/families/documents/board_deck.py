"""A short deck for the board, from a ledger, a risk register and the mail that corrects them."""

import datetime
from dataclasses import dataclass

from ....grading.check import Guard, Part
from ....grading.content import Labelled, Rows
from ....grading.decks import Charted, Legible, SlideCount
from ....grading.values import Expected, Name, Number, Unknown
from ...making.blocks import Block, Heading, Table
from ...making.correspondence import Message, among_routine, mail_folder
from ...making.dates import ago
from ...making.office import presentation, saved, word, workbook
from ...making.pictures import pdf, scan
from ...making.text import delimited
from ...task import Draw, Family, Files, Task
from ...world import Company, Person
from .charts import add_chart

_OUT = "board.pptx"
_REGIONS = ["North", "South", "East", "West", "Central"]
_HAZARDS = "late delivery,insolvency,product recall,price rise,strike,data breach,licence dispute".split(",")


@dataclass(frozen=True)
class _Entry:
    number: int
    day: datetime.date
    customer: Company
    kind: str
    currency: str
    amount: float


@dataclass(frozen=True)
class _Risk:
    code: str
    owner: Person
    likelihood: int
    impact: int


def _entries(draw: Draw, customers: list[Company]) -> list[_Entry]:
    random, kinds = draw.random, ["Invoice"] * 7 + ["Credit note", "Pro forma"]
    return [
        _Entry(
            40_000 + n,
            datetime.date(2026, 7, 1) + datetime.timedelta(random.randint(-25, 115) if n >= 10 else n),
            customers[n % len(customers)],
            random.choice(kinds) if n >= 10 else "Invoice",
            random.choice(["EUR", "EUR", "USD"]) if draw.grade > 2 else "EUR",
            random.randint(20_000, 900_000) / 100 + (20_000 if n < 10 else 0),
        )
        for n in range(draw.size(40, 400, 3600))
    ]


def _ledger(draw: Draw, entries: list[_Entry]) -> str:
    repeated = draw.random.sample(entries, draw.size(0, 20, 200))
    rows = (
        [
            f"D{e.number}",
            e.day,
            draw.random.choice([e.customer.name, e.customer.name.upper()]),
            e.kind,
            e.currency,
            f"{e.amount:,.2f}",
        ]
        for e in sorted(entries + repeated, key=lambda entry: entry.day)
    )
    return delimited([["Document", "Date", "Customer", "Type", "Currency", "Amount"], *rows])


def _revenue(entries: list[_Entry], regions: dict[Company, str], rate: float, credit: int) -> dict[str, float]:
    totals = dict.fromkeys(_REGIONS, 0.0)
    for entry in entries:
        if 7 <= entry.day.month <= 9:
            sign = {"Invoice": 1, "Credit note": credit, "Pro forma": 0}[entry.kind]
            totals[regions[entry.customer]] += sign * entry.amount * (rate if entry.currency == "USD" else 1)
    return totals


def _risks(draw: Draw) -> tuple[list[_Risk], bytes]:
    """The highest score first. The first five have scores that no other has."""
    random, count = draw.random, draw.size(7, 15, 36)
    scores = [(5, 5), (4, 5), (4, 4), (5, 3), (3, 4)] + [
        (random.randint(1, 2), random.randint(1, 5)) for _ in range(count)
    ]
    codes, owners = random.sample(range(100, 999), count), random.sample(draw.world.staff[1:], count)
    risks = [_Risk(f"R{code}", owner, *score) for code, owner, score in zip(codes, owners, scores, strict=False)]
    rows = (
        [risk.code, f"{supplier.name}: {random.choice(_HAZARDS)}", risk.owner.name, risk.likelihood, risk.impact]
        for risk, supplier in zip(sorted(risks, key=lambda risk: risk.code), draw.world.suppliers, strict=False)
    )
    return risks, workbook({"As of 1 October 2026": [["Risk", "Description", "Owner", "Likelihood", "Impact"], *rows]})


def _rules(rate: float) -> bytes:
    rates: list[list[object]] = [
        ["Quarter of 2026", "Euros for one USD"],
        ["Q2", round(rate + 0.06, 2)],
        ["Q3", rate],
        ["Q4", round(rate - 0.05, 2)],
    ]
    return word(
        [
            Heading("How we report to the board"),
            "Quarters are calendar quarters. Net revenue is invoices less credit notes, by document date. Pro formas "
            "are not revenue. The export sometimes repeats a document; it counts once. A customer's whole quarter "
            "goes to its region.",
            Table(rates),
            "Closing cash is the bank's balance on the quarter's last day, over all accounts, less money held for "
            "customers.",
            "A risk's score is likelihood times impact. Closed risks are not shown. Mail from the Controller overrides "
            "the customer list and the risk register; other people's mail does not.",
        ]
    )


def _deck(revenue: dict[str, float], cash: int, turnover: str, risks: list[tuple[_Risk, Person]]) -> Files:
    figures = [
        f"Total net revenue: {sum(revenue.values()):,.0f}",
        f"Closing cash: {cash:,}",
        f"Staff turnover: {turnover}",
    ]
    table = Table([["Risk", "Owner"], *([risk.code, owner.name] for risk, owner in risks)])
    deck = presentation("Third quarter 2026", {"Revenue by region": [], "Key figures": figures, "Risks": table})
    add_chart(deck.slides[1], "Net revenue", revenue)
    return {_OUT: saved(deck)}


def _make(draw: Draw) -> Task:
    world, random = draw.world, draw.random
    controller, reader = world.staff[0], world.staff[1]
    customers = random.sample(world.customers, draw.size(10, 20, 40))
    listed = {customer: _REGIONS[n % 5] for n, customer in enumerate(customers)}
    moved, stays = random.sample(customers, 2)
    elsewhere = {c: random.choice([region for region in _REGIONS if region != listed[c]]) for c in (moved, stays)}
    entries, rate = _entries(draw, customers), random.randint(84, 94) / 100
    revenue = _revenue(entries, listed | {moved: elsewhere[moved]}, rate, -1)
    risks, register = _risks(draw)
    closed, *top = random.sample(risks[:3], 3)
    heir = random.choice([person for person in world.staff if person != top[0].owner])
    shown = [(top[0], heir), (top[1], top[1].owner), (risks[3], risks[3].owner)]
    balances = {name: random.randint(110, 990) * 1000 for name in ("Current", "Deposit", "Held for customers")}
    cash = balances["Current"] + balances["Deposit"]
    letter: list[Block] = [Heading(f"Balances of {world.home.name}, in euros")]
    for name, value in balances.items():
        later = value + random.randint(9, 90) * 1000
        letter.append(f"{name} (a separate account): {value:,} on 30 September 2026, and {later:,} on 31 October 2026.")
    notes = [
        (controller, f"For all of Q3, please report {moved.name} under {elsewhere[moved]}. The list is behind."),
        (world.staff[36], f"I'd like to see {stays.name} counted under {elsewhere[stays]} for Q3, if Finance agrees."),
        (controller, f"The audit committee has closed {closed.code}. Also, {heir.name} takes over {top[0].code}."),
        (world.staff[13], f"In my view {top[1].code} could be closed by now."),
        (world.staff[2], f"My forecast had the quarter ending with cash of about EUR {cash + 47_000:,}."),
        (world.staff[60], f"Staff turnover in Q2 was {random.randint(21, 69) / 10}%. Nobody has worked out Q3 yet."),
    ]
    messages = [Message(sender, [reader], ago(random.randint(2, 30)), body) for sender, body in notes]
    files: Files = {
        **mail_folder(draw, among_routine(draw, messages, reader, draw.size(0, 6, 30))),
        "ledger.csv": _ledger(draw, entries),
        "customers.xlsx": workbook(
            {"Customers": [["Customer", "Region"], *sorted([c.name, r] for c, r in listed.items())]}
        ),
        "staff.csv": delimited([["Name", "Role"], *([person.name, person.role] for person in world.staff)]),
        "risk-register.xlsx": register,
        "reporting-rules.docx": _rules(rate),
        "bank-letter.pdf": scan(letter, random) if draw.grade == 4 else pdf(letter),
    }
    owners: dict[str, dict[str, Expected]] = {risk.code: {"Owner": Name([owner.name])} for risk, owner in shown}
    rubric: list[Part | Guard] = [
        Part(Charted(_OUT, revenue), 4),
        Part(Labelled(_OUT, "Total net revenue", Number(sum(revenue.values()), 5)), 1.5),
        Part(Labelled(_OUT, "Closing cash", Number(cash)), 1.5),
        Part(Labelled(_OUT, "Staff turnover", Unknown()), 0.5),
        Part(Rows(_OUT, "Risk", owners), 2.5),
        Guard(SlideCount(_OUT, 1, 4), 0.5),
        Guard(Legible(_OUT, 90), 0.5),
    ]
    instruction = draw.wording(
        train=[
            f"Build {_OUT} on Q3 2026 for the directors, following reporting-rules.docx. Include one editable chart, "
            "with net revenue per region in euros as its only series; the lines `Total net revenue: ...`, "
            "`Closing cash: ...` (to the euro) and `Staff turnover: ...`, saying `not available` where the sources "
            "are silent; and a table headed `Risk`, `Owner` giving the code and owner's full name for the three worst "
            "open risks. Marks go for correct content, and are lost for over four slides, over 90 words on one, or "
            "anything sticking out of a slide."
        ],
        test=[
            f"The board meets on Thursday and I have no deck for the third quarter. Could you make {_OUT} from what's "
            "here? reporting-rules.docx says how we count things.\n\nThey want one chart, showing just net revenue "
            "by region in euros, and it must be a real PowerPoint chart that I can edit. Then three figures for the "
            "quarter, each written as `Label: value`: `Total net revenue` and `Closing cash` in whole euros, and "
            "`Staff turnover`. Put `not available` for any that we don't have. Last, a table of the three "
            "highest-scoring open risks, with the columns `Risk` (its code) and `Owner` (full name).\n\nI'll check "
            "each number and name. The chair is strict: four slides at most, no more than 90 words each, and nothing "
            "running off the edge."
        ],
    )
    gross, as_listed = _revenue(entries, listed, 1.1, 1), [(risk, risk.owner) for risk in risks]
    controls = {
        "wrong": _deck(gross, sum(balances.values()), "4%", as_listed[:3]),
        "dump": _deck(gross, cash, "4%", as_listed),
    }
    return Task(instruction, files, rubric, _deck(revenue, cash, "not available", shown), controls)


FAMILY = Family("board-deck", "documents", _make)
