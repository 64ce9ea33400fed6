"""A variance workbook with live formulas, from a ledger and whichever version of the budget was adopted."""

import calendar
import datetime
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....grading.amounts import Amount
from ....grading.check import Guard, Part
from ....grading.content import Rows
from ....grading.recalculation import Recalculates
from ....grading.values import Expected
from ...making.blocks import Block, Heading
from ...making.filler import paragraphs
from ...making.office import word, workbook
from ...making.text import mail, markdown
from ...task import Draw, Family, Files, Task
from ...world import TODAY
from .exports import day_between, export, morning

_OUT, _KEY = "variance.xlsx", "Cost centre"
_ACCOUNTS = {6100: "Travel", 6200: "Repairs", 6300: "Software", 6400: "Contractors", 6500: "Rent", 1500: "Machinery"}
_CAPITAL = 1500
_START = datetime.date(2026, 1, 1)
# By cost centre.
type _Sums = Mapping[str, float]
type _Plan = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class _Posting:
    day: datetime.date
    centre: str
    account: int
    amount: float
    status: str


def _postings(draw: Draw, centres: list[str], months: int) -> list[_Posting]:
    random, postings = draw.random, []
    for centre in centres:
        for number in range(draw.size(12, 80, 500)):
            # Each cost centre has a parked journal within the period.
            day = day_between(random, _START, TODAY if number else _START.replace(month=months))
            status = "Parked" if not number or random.random() < 0.04 else "Posted"
            account = random.choice(list(_ACCOUNTS)[: draw.size(5, 6, 6) if number else 5])
            amount = random.randint(4000, 380_000) / (-100 if number and random.random() < 0.07 else 100)
            postings.append(_Posting(day, centre, account, amount, status))
    return sorted(postings, key=lambda posting: posting.day)


def _actuals(postings: list[_Posting], months: int, statuses: Sequence[str]) -> _Sums:
    sums: dict[str, float] = {}
    for posting in postings:
        counts = posting.day.month <= months and posting.status in statuses and posting.account != _CAPITAL
        sums[posting.centre] = round(sums.get(posting.centre, 0) + posting.amount * counts, 2)
    return sums


def _ledger(draw: Draw, centres: list[str], postings: list[_Posting]) -> Files:
    """From grade 3, the codes were changed in April, and some were given to another cost centre."""
    codes = [f"CC{code}" for code in draw.random.sample(range(100, 999), len(centres))]
    now = dict(zip(centres, codes, strict=True))
    before = now | dict(zip(centres, [codes[1], codes[2], codes[0]] if draw.grade > 2 else [], strict=False))
    rows: list[list[object]] = [["Journal", "Date", "Code", "Account", "Supplier", "Debit", "Credit", "Status"]]
    for number, p in enumerate(postings, 410_001):
        sides = [p.amount, ""] if p.amount > 0 else ["", -p.amount]
        code, supplier = (before if p.day.month < 4 else now)[p.centre], draw.random.choice(draw.world.suppliers)
        rows.append([f"J{number}", p.day, code, p.account, supplier.name, *sides, p.status])
    listed = [[centre, before[centre], now[centre]] for centre in sorted(centres)]
    accounts = [[code, name, "Capital" if code == _CAPITAL else "Operating"] for code, name in _ACCOUNTS.items()]
    sheets: dict[str, Sequence[Sequence[object]]] = {
        "Cost centres": [[_KEY, "Code until 31 March 2026", "Code from 1 April 2026"], *listed],
        "Accounts": [["Account", "Name", "Type"], *accounts],
    }
    return {"ledger.csv": export(draw, "general ledger", rows), "master-data.xlsx": workbook(sheets)}


def _budgets(draw: Draw, plans: list[_Plan], adopted: int) -> Files:
    files: dict[str, bytes | str] = {}
    for version, plan in enumerate(plans, 1):
        header = [f"{_KEY} (EUR thousand)", *calendar.month_abbr[1:]]
        files[f"budget/2026-v{version}.xlsx"] = workbook({"Budget": [header, *([c, *plan[c]] for c in sorted(plan))]})
    other = 3 - adopted
    decisions = {
        "2025-11-18": f"The board approved version {other} of the 2026 budget, subject to a second reading.",
        "2025-12-16": f"At the second reading the board withdrew its approval, and adopted version {adopted} instead. "
        "Money may move between cost centres only with the Controller's written consent.",
        "2026-06-09": "Version 3 was presented as a reforecast. The board noted it, but left the budget as it was.",
    }
    for day, decision in decisions.items():
        news = paragraphs(draw.world, draw.random, draw.size(1, 4, 12))
        news.insert(draw.random.randrange(len(news)), decision)
        blocks: list[Block] = [Heading(f"Board minutes, {day}"), *news]
        files |= {f"minutes/{day}.md": markdown(blocks)} if draw.grade < 4 else {f"minutes/{day}.docx": word(blocks)}
    return files


def _transfers(draw: Draw, centres: list[str], months: int) -> tuple[Files, _Sums]:
    """The Controller's replies, and what they add to each budget within the period."""
    random, controller, files, moved = draw.random, draw.world.staff[0], {}, dict.fromkeys(centres, 0.0)
    for position, number in enumerate(random.sample(range(10, 99), draw.size(0, 2, 7))):
        (source, target), amount = random.sample(centres, 2), random.randint(5, 40) * 100
        month, agreed = 12 if position == 2 else random.randint(2, months), position % 2 == 0
        asker = random.choice(draw.world.staff[1:])
        reply = random.choice(["Agreed.", "Yes, go ahead."] if agreed else ["Not this year.", "I can't agree to that."])
        asked = f"May we move EUR {amount:,} of the {calendar.month_name[month]} budget from {source} to {target}?"
        body = f"{reply}\n\n{controller.name}, Controller\n\n{asker.name} wrote:\n> {asked}\n"
        sent = morning(datetime.date(2026, min(month - 1, 10), random.randint(1, 28)))
        files[f"mail/{number}.eml"] = mail(controller, [asker], sent, "Re: a request", body)
        if agreed and month <= months:
            moved[source] -= amount
            moved[target] += amount
    return files, moved


def _answer(pairs: Sequence[tuple[_Sums, _Sums]]) -> Files:
    figures = [(centre, budget[centre], actual[centre]) for budget, actual in pairs for centre in budget]
    rows = [[*row, f"=C{n}-B{n}"] for n, row in enumerate(figures, 2)]
    total = ["Total", *(f"=SUM({column}2:{column}{len(rows) + 1})" for column in "BCD")]
    return {_OUT: workbook({"Variance": [[_KEY, "Budget", "Actual", "Variance"], *rows, total]})}


def _expected(budget: _Sums, actual: _Sums) -> dict[str, dict[str, Expected]]:
    return {
        c: {"Budget": Amount(budget[c]), "Actual": Amount(actual[c]), "Variance": Amount(actual[c] - budget[c])}
        for c in budget
    }


def _liveness(centres: list[str]) -> Recalculates:
    typed = {centre: {"Budget": 1000.0 + 7 * n, "Actual": 1500.0 + 31 * n} for n, centre in enumerate(centres)}
    total = {column: sum(row[column] for row in typed.values()) for column in ("Budget", "Actual")}
    rows: dict[str, dict[str, Expected]] = {
        key: {"Variance": Amount(row["Actual"] - row["Budget"])} for key, row in (typed | {"Total": total}).items()
    }
    rows["Total"] |= {column: Amount(value) for column, value in total.items()}
    return Recalculates(_OUT, _KEY, rows, typed)


def _make(draw: Draw) -> Task:
    random = draw.random
    centres, months = random.sample(draw.world.spare_names, draw.size(3, 7, 14)), random.randint(6, 10)
    postings, adopted = _postings(draw, centres, months), random.randint(1, 2)
    # In hundreds of euros a month. The versions' ranges do not meet, so neither do their sums.
    usual, steps = draw.size(20, 105, 640), random.sample([-1, 0, 1], 3)
    plans: list[_Plan] = [
        {c: [(usual + step * usual // 5 + random.randrange(usual // 6)) / 10 for _ in range(12)] for c in centres}
        for step in steps
    ]
    letters, moved = _transfers(draw, centres, months)
    budgets = [{c: round(1000 * sum(plan[c][:months]) + moved[c]) for c in centres} for plan in plans]
    budget, actual = budgets[adopted - 1], _actuals(postings, months, ["Posted"])
    with_parked = _actuals(postings, months, ["Posted", "Parked"])
    instruction = draw.wording(
        train=[
            "Build {0}, setting 2026 spending to the end of {1} against the budget for those months. The minutes "
            "say which budget applies; allow for any permitted transfers. Spending is debits less credits on operating "
            "accounts, leaving out parked journals. Head the table `Cost centre` (by name), `Budget`, `Actual`, "
            "`Variance` (positive when overspent), all in euros and cents, and end it with a `Total` line. Variances "
            "and totals have to be formulas on that table's cells, or half the marks go."
        ],
        test=[
            "The board wants to see how each cost centre did from January through {1}. Could you prepare {0} from "
            "the ledger? Measure against the budget that is actually in force for that period, including transfers "
            "that were properly agreed. Only posted operating costs count, net of credits.\n\n"
            "One table, please: `Cost centre` (its name), `Budget`, `Actual` and `Variance` (actual minus budget), in "
            "unrounded euros, with a `Total` row directly underneath. I'll verify the figures, and then type over "
            "some budgets and actuals, so the variances and the totals must recalculate."
        ],
    ).format(_OUT, calendar.month_name[months])
    return Task(
        instruction,
        {**_ledger(draw, centres, postings), **_budgets(draw, plans, adopted), **letters},
        [Part(Rows(_OUT, _KEY, _expected(budget, actual))), Guard(_liveness(centres), 0.5)],
        _answer([(budget, actual)]),
        {
            "wrong": _answer([(budgets[2], actual)]),
            "dump": _answer([(each, spent) for each in budgets for spent in (actual, with_parked)]),
        },
    )


FAMILY = Family("budget-variance", "data", _make, in_test=2)
