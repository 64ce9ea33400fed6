"""Expense claims against their receipts, a policy that changed in the year, and waivers given by mail."""

import datetime
from dataclasses import dataclass

from ....grading.check import Part
from ....grading.content import Rows
from ....grading.values import Expected, Number
from ...making.blocks import Block, Heading, Table
from ...making.filler import paragraphs
from ...making.office import word, workbook
from ...making.pictures import pdf, scan
from ...making.text import delimited, mail
from ...task import Draw, Family, Files, Task
from ...world import Person
from ..registers import one_of
from .exports import day_between, morning

_OUT = "disallowed.csv"
_REASONS = ["limit", "alcohol", "overstated", "undocumented", "late"]
_CHANGE = datetime.date(2026, 7, 1)
# Over the limit, with the consent of someone who cannot give it.
_UNAUTHORISED = "unauthorised"
# These only look wrong: over the limit with the Controller's consent, or over the old limit after it was raised.
_EXCUSED = ("waived", "raised")
_UNITS = {"Hotel": "Room, nights", "Meal": "Set menu, diners"}


@dataclass(frozen=True)
class _Claim:
    number: str
    receipt: str
    case: str
    person: Person
    kind: str
    day: datetime.date
    filed: datetime.date
    # Nights or diners, and the price of each.
    count: int
    price: float
    limit: int
    # Wine on the receipt, or what was added to it in the claim.
    extra: float

    @property
    def amount(self) -> float:
        return round(self.count * self.price + self.extra, 2)

    @property
    def reason(self) -> str:
        return self.case if self.case in _REASONS else "limit"

    @property
    def disallowed(self) -> float:
        if self.reason == "limit":
            return round(max(0, self.price - self.limit) * self.count, 2)
        return self.extra or self.amount


def _claims(draw: Draw, limits: dict[str, tuple[int, int]], deadline: int) -> list[_Claim]:
    random, claims = draw.random, []
    cases = [*_REASONS * 2, "limit", _UNAUTHORISED, *["waived"] * 3, *["raised"] * 8, *["sound"] * 50]
    numbers = iter(random.sample(range(10_000, 99_999), 2 * len(cases)))
    for case in cases:
        kind = "Meal" if case == "alcohol" else random.choice(list(limits))
        first = _CHANGE if case == "raised" else datetime.date(2026, 4, 1)
        day, (old, new) = day_between(random, first, datetime.date(2026, 8, 31)), limits[kind]
        limit = new if day >= _CHANGE else old
        over = case in ("limit", "waived", _UNAUTHORISED)
        low, high = (limit + 2, limit * 1.3) if over else (old + 1, new) if case == "raised" else (old * 0.5, old * 0.7)
        price = round(random.uniform(low, old * 0.99 if case == "sound" else high), 2)
        count = random.randint(2, 4)
        # Small enough to keep the claim under the limit, so that each claim breaks one rule at most.
        extra = round(count * old * random.uniform(0.12, 0.28), 2) if case in ("alcohol", "overstated") else 0
        filed = day + datetime.timedelta(
            deadline + random.randint(2, 20) if case == "late" else random.randint(1, deadline)
        )
        number, receipt, person = f"EX-{next(numbers)}", f"R{next(numbers)}", random.choice(draw.world.staff[1:])
        claims.append(_Claim(number, receipt, case, person, kind, day, filed, count, price, limit, extra))
    return claims


def _receipt(draw: Draw, claim: _Claim) -> list[Block]:
    random = draw.random
    lines = [(f"{_UNITS[claim.kind]}: {claim.count}", claim.count * claim.price)]
    if claim.case == "alcohol":
        lines.append((random.choice(["Rioja, bottle", "Draught lager", "Prosecco", "Gin and tonic"]), claim.extra))
    elif claim.kind == "Meal" and random.random() < 0.6:
        drink = random.choice(["Ginger beer (soft drink)", "Alcohol-free lager", "Sparkling water", "Espresso"])
        lines = [(lines[0][0], lines[0][1] - 2 * claim.count), (drink, 2 * claim.count)]
    return [
        Heading(f"{random.choice(draw.world.spare_names)} {'Hotel' if claim.kind == 'Hotel' else 'Brasserie'}"),
        f"Receipt {claim.receipt}, {claim.day:%d %B %Y}. Guest: {claim.person.name}",
        *(f"{text} - EUR {amount:.2f}" for text, amount in lines),
        f"Total paid by card: EUR {sum(amount for _, amount in lines):.2f}",
    ]


def _policy(draw: Draw, limits: dict[str, tuple[int, int]], deadline: int) -> Files:
    (hotel, new_hotel), (meal, new_meal) = limits.values()
    rules: list[Block] = [
        Heading("Expenses policy, January 2026"),
        Table([["Expense", "Limit (EUR)"], ["Hotel, for each night", hotel], ["Meal, for each diner", meal]]),
        "Whatever exceeds a limit is not repaid, unless the Controller has waived the limit for that claim in writing. "
        "Nobody else can waive it. Alcoholic drinks are never repaid, though the rest of the bill is. "
        "Other drinks are part of the meal, and count towards its limit.",
        "We repay no more than the receipt shows. A claim whose receipt is not on file is refused in full, and so is "
        f"one submitted more than {deadline} days after the expense.",
    ]
    news = paragraphs(draw.world, draw.random, 24)
    news.insert(
        draw.random.randint(6, 18),
        f"For expenses incurred from {_CHANGE:%d %B %Y}, the policy's limits rise to EUR {new_hotel} a night and EUR "
        f"{new_meal} a diner. A further EUR 15 on each has been proposed, but not approved.",
    )
    return {
        "policy/expenses.pdf": pdf(rules),
        "policy/finance-bulletin.docx": word([Heading("Finance bulletin"), *news]),
    }


def _waiver(draw: Draw, claim: _Claim) -> bytes:
    others = [person for person in draw.world.staff[1:] if person != claim.person]
    sender = draw.world.staff[0] if claim.case == "waived" else draw.random.choice(others)
    body = (
        f"{claim.person.first},\n\nI'm happy to waive the limit for your {claim.kind.lower()} on {claim.day:%d %B}.\n\n"
        f"{sender.name}\n{sender.role}\n"
    )
    return mail(sender, [claim.person], morning(claim.filed), f"Re: receipt {claim.receipt}", body)


def _answer(claims: list[_Claim]) -> Files:
    rows = ([claim.number, claim.reason, claim.disallowed] for claim in claims)
    return {_OUT: delimited([["Claim", "Reason", "Disallowed"], *rows])}


def _make(draw: Draw) -> Task:
    random, deadline = draw.random, draw.random.choice([30, 40, 45])
    hotel, meal = random.randrange(120, 180, 5), random.randrange(35, 60, 5)
    limits = {"Hotel": (hotel, hotel + 25), "Meal": (meal, meal + 10)}
    claims = _claims(draw, limits, deadline)
    refused = [claim for claim in claims if claim.case in (*_REASONS, _UNAUTHORISED)]
    # Two that hide a fault, and one that would seem to be missing.
    scanned = [refused[1], refused[2], claims[-1]]
    rows = [[c.number, c.person.name, c.kind, c.day, c.filed, c.receipt, c.amount] for c in claims]
    header = ["Claim", "Employee", "Type", "Expense date", "Submitted", "Receipt", "Claimed (EUR)"]
    files = {"claims.xlsx": workbook({"Claims": [header, *sorted(rows)]}), **_policy(draw, limits, deadline)}
    documented = [claim for claim in claims if claim.case != "undocumented"]
    for position, claim in enumerate(random.sample(documented, len(documented)), 1):
        blocks = _receipt(draw, claim)
        files[f"receipts/upload-{position:02}.pdf"] = scan(blocks, random) if claim in scanned else pdf(blocks)
        if claim.case in ("waived", _UNAUTHORISED):
            files[f"mail/{claim.filed}-{claim.receipt}.eml"] = _waiver(draw, claim)
    expected: dict[str, dict[str, Expected]] = {
        claim.number: {
            "Reason": one_of(claim.reason, _REASONS),
            "Disallowed": Number(claim.disallowed),
        }
        for claim in refused
    }
    instruction = (
        "Internal audit has picked the expense claims in claims.xlsx for review. Would you go through them against the "
        "receipts and the rules that applied at the time? Related correspondence is in mail/.\n\n"
        f"List in {_OUT} every claim that we should not have repaid in full, with the columns `Claim`, `Reason` and "
        "`Disallowed` (the euros to recover). The reason is one of `limit`, `alcohol`, `overstated` (more than the "
        "receipt), `undocumented` or `late`. The auditors will test each cell, and accusing a colleague wrongly "
        "cancels a correct finding."
    )
    hasty = refused + [claim for claim in claims if claim.case in _EXCUSED]
    controls = {"wrong": _answer(hasty), "dump": _answer(claims)}
    return Task(instruction, files, [Part(Rows(_OUT, "Claim", expected))], _answer(refused), controls)


FAMILY = Family("expense-audit", "data", _make, test_only=True, grades=(4,))
