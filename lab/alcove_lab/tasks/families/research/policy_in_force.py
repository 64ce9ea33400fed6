"""The allowance that applied to a person on a day, across handbook editions and the memos between them."""

import datetime
from dataclasses import dataclass

from ...making.blocks import Block, Heading
from ...making.dates import spelled
from ...making.office import workbook
from ...making.text import delimited
from ...task import Draw, Family, Files, Task
from ...world import TODAY
from . import answers
from .deliverables import Cells, Sheet, ask, deliver
from .sources import Folder, after

# As a query, a handbook and a memo each put it.
_TOPICS = (
    ("hotel, per night", "Overnight accommodation", "a night's lodging"),
    ("meals, per day", "Subsistence", "a day's food when travelling"),
    ("home office kit", "Equipment for remote work", "furnishing a desk at home"),
    ("training course", "Professional development", "outside courses"),
    ("gift to a client", "Business gifts", "presents for customers"),
    ("glasses", "Eye care", "spectacles for screen work"),
)
_PRECEDENCE = (
    "An edition replaces all earlier editions, and all memos that took effect before it. A memo changes the "
    "handbook only once approved, for the staff and the period that it names. Where several apply, the one that "
    "took effect last prevails. A claim is judged by the rules on the day of the expense and the office to which "
    "the claimant then belonged."
)
_KINDS = ("general", "local", "temporary", "unapproved", "withdrawn")


@dataclass(frozen=True)
class _Ruling:
    topic: int
    amount: int
    start: datetime.date
    path: str
    kind: str = "edition"
    office: str | None = None
    end: datetime.date = datetime.date.max

    def applies(self, office: str, day: datetime.date) -> bool:
        return (
            self.kind not in ("unapproved", "withdrawn")
            and self.office in (None, office)
            and self.start <= day <= self.end
        )


def _edition(folder: Folder, start: datetime.date, amounts: list[int]) -> list[_Ruling]:
    blocks: list[Block] = [Heading("Staff handbook"), f"This edition takes effect on {spelled(start)}.", _PRECEDENCE]
    for (_, heading, _), amount in zip(_TOPICS, amounts, strict=False):
        blocks += [
            Heading(heading, 2),
            *folder.padding(14),
            f"Under this heading we repay up to EUR {amount}.",
            *folder.padding(14),
        ]
    path = folder.add("policies", blocks)
    return [_Ruling(topic, amount, start, path) for topic, amount in enumerate(amounts)]


def _memo(folder: Folder, topic: int, amount: int, start: datetime.date, kind: str, office: str) -> _Ruling:
    draw, end = folder.draw, after(folder.draw, start, 40, 70)
    reference, issued = f"M{start:%y%m%d}{topic}", after(draw, start, -30, -12)
    who = f"staff of the {office} office" if kind == "local" else "all staff"
    period = f"from {spelled(start)}" + f" to {spelled(end)} inclusive" * (kind == "temporary")
    signer = draw.random.choice(draw.world.staff).name
    blocks: list[Block] = [Heading(f"Memo {reference}"), f"Circulated {spelled(issued)}.", *folder.padding(3)]
    blocks += [f"For {who}, {period}, the ceiling for {_TOPICS[topic][2]} is EUR {amount}.", *folder.padding(3)]
    blocks.append(f"Sent to {signer} for approval; none given." if kind == "unapproved" else f"Approved by {signer}.")
    if kind == "withdrawn":
        notice = f"{spelled(after(draw, issued, 2, 9))}. Memo {reference} went out in error, and will not take effect."
        folder.add("policies", [Heading("Notice to staff"), *folder.padding(2), notice])
    local = office if kind == "local" else None
    return _Ruling(
        topic,
        amount,
        start,
        folder.add("policies", blocks),
        kind,
        local,
        end if kind == "temporary" else datetime.date.max,
    )


def _rulings(folder: Folder, offices: list[str]) -> list[_Ruling]:
    """No two on a topic share an amount or a first day."""
    draw, random = folder.draw, folder.draw.random
    amounts = [iter(random.sample(range(60, 400, 5), 20)) for _ in range(draw.size(2, 4, 6))]
    rulings = []
    for year in range(2027 - draw.size(1, 2, 3), 2027):
        rulings += _edition(folder, datetime.date(year, 1, 1), [next(each) for each in amounts])
        for topic, each in enumerate(amounts):
            kinds = random.sample(_KINDS, draw.size(0, 2, 3)) or ["general"]
            for position, kind in enumerate(kinds):
                start = after(draw, datetime.date(year, 2, 1), 85 * position, 85 * position + 30)
                rulings.append(_memo(folder, topic, next(each), start, kind, random.choice(offices)))
    return rulings


def _case(draw: Draw, rulings: list[_Ruling], near: _Ruling, offices: list[str]) -> tuple[datetime.date, str, Cells]:
    """An expense soon after the memo `near`, which may or may not govern it."""
    day = after(draw, near.start, 5, 80)
    office = near.office if near.office and draw.random.random() < 0.7 else draw.random.choice(offices)
    history = sorted((r for r in rulings if r.topic == near.topic), key=lambda r: r.start, reverse=True)
    right = next(ruling for ruling in history if ruling.applies(office, day))
    others = [ruling for ruling in history if ruling != right]
    limit = answers.number(right.amount, *(ruling.amount for ruling in others))
    return day, office, {"Limit": limit, "Source": answers.source([right.path], others[0].path)}


def _make(draw: Draw) -> Task:
    folder, random, count = Folder(draw), draw.random, draw.size(2, 6, 13)
    offices, staff = random.sample(draw.world.cities, 3), random.sample(draw.world.staff, 60)
    rulings = _rulings(folder, offices)
    memos = random.sample([ruling for ruling in rulings if ruling.kind != "edition"], count)
    references = (f"Q{n}" for n in random.sample(range(100, 999), count + 1))
    postings = [[person.name, random.choice(offices), "2022-01-01"] for person in staff[count:]]
    queries, rows = [], {}
    for person, memo, reference in zip(staff, memos, references, strict=False):
        day, office, rows[reference] = _case(draw, rulings, memo, offices)
        queries.append([reference, person.name, _TOPICS[memo.topic][0], str(day)])
        postings.append([person.name, office, "2022-01-01"])
        if draw.grade > 2 and random.random() < 0.6:
            elsewhere = random.choice([each for each in offices if each != office])
            postings.append([person.name, elsewhere, str(min(TODAY, after(draw, day, 10, 60)))])
    if draw.grade > 2:
        reference = next(references)
        queries.append([reference, staff[count].name, random.choice(["gym membership", "child care"]), "2026-06-09"])
        rows[reference] = {"Limit": answers.unknown(rulings[0].amount)}
    files: Files = {
        **folder.files,
        "queries.csv": delimited([["Query", "Claimant", "Expense", "Date of expense"], *sorted(queries)]),
        "postings.xlsx": workbook({"Postings": [["Name", "Office", "From"], *sorted(postings)]}),
    }
    instruction = ask(
        draw,
        "For every line of queries.csv find the repayment cap that governed it, using policies/ and postings.xlsx. "
        "Produce limits.csv: `Query`, `Limit` (euros, or `not found` if no rule covers it), `Source` (name of the "
        "file setting that cap). Caps and file names are both marked.",
        "Internal audit has pulled the expense claims in queries.csv and asks what each person was entitled to at "
        "the time. Every handbook and memo that we could find is in policies/, in no order, and postings.xlsx shows "
        "who was based where.\n\nPlease prepare limits.csv with the columns `Query`, `Limit` (the most that we would "
        "repay, in euros) and `Source` (the one document that fixed that amount, by file name). If our policies "
        "are silent, the limit is `not found`. Audit will test each amount and each document.",
    )
    return deliver(instruction, "limits.csv", files, sheet=Sheet("Query", rows))


FAMILY = Family("policy-in-force", "research", _make, in_test=2)
