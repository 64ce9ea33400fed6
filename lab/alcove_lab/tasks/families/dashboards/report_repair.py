"""Faults are put into pay_report.py. The sample shows one, and the rest are found by reading its rules."""

import datetime
import inspect
import json

from ....grading.check import Part
from ....grading.programs import Prints
from ...making.blocks import Block, Heading
from ...making.office import word
from ...making.text import delimited, markdown
from ...task import Draw, Family, Task
from . import pay_report
from .pay_report import Row

_SCRIPT = "pay_report.py"
# The sound code, and what takes its place.
_FAULTS = {
    "night": (
        '(minutes(shift["end"]) - minutes(shift["start"])) % (24 * 60)',
        'abs(minutes(shift["end"]) - minutes(shift["start"]))',
    ),
    "short break": ('max(0, int(shift["break"]) - paid_break)', 'int(shift["break"]) - paid_break'),
    "day of a rise": ('rate["from"] <= shift', 'rate["from"] < shift'),
    "rates unsorted": ('max(known, key=lambda rate: rate["from"])', "known[-1]"),
    "new year": ("%G-%V", "%Y-%W"),
    "correction": ('by_id[shift["id"]] = shift', 'by_id.setdefault(shift["id"], shift)'),
    "lower case": (".strip().upper()", ".strip()"),
    "two long days": (
        'min(hours, max(0, weekly[name, week(shift)] - terms["weekly_hours"]))',
        'max(0, weekly[name, week(shift)] - terms["weekly_hours"])',
    ),
}
_RULES: list[Block] = [
    Heading("How pay is worked out"),
    "A period's folder holds shifts.csv, rates.csv and terms.json. Rows may come in any order, except that a shift "
    "whose id appears again further down has been corrected, and only its last row counts. Employee codes are typed "
    "by hand: case and surrounding spaces mean nothing, and the report shows them in capitals.",
    "A shift whose end is earlier than its start ran past midnight. All of a shift belongs to the date on which it "
    "began. Breaks are in minutes: the first paid_break minutes are paid, and the rest is taken off the hours. Nobody "
    "gains time by taking a shorter break.",
    "A rate applies from its date, that day included, until the employee's next rate begins.",
    "A week runs from Monday to Sunday, whatever the month or year. Taking shifts in order of time, the paid hours "
    "beyond weekly_hours in a week are overtime, and earn overtime_factor times the rate of their shift.",
    "The report is CSV with the columns employee, hours (overtime included), overtime and pay, sorted by employee. "
    "Figures are rounded to two decimals, at the end only.",
]


def _week(draw: Draw, code: str, monday: datetime.date, days: int) -> list[Row]:
    """Each day has from 8.5 to 9.25 paid hours, so that overtime begins on the fifth."""
    return [
        {
            "id": f"{code[1:]}{day}",
            "employee": code,
            "date": f"{monday + datetime.timedelta(day)}",
            "start": f"{(start := draw.random.randint(6, 10)):02}:00",
            "end": f"{start + 9}:{draw.random.choice([15, 30])}",
            "break": draw.random.choice(["40", "45"]),
        }
        for day in range(days)
    ]


def _period(draw: Draw, fault: str) -> tuple[dict[str, str], str]:
    """The files of a period that brings out this fault and no other, and its report."""
    random = draw.random
    monday = datetime.date(2025, 12, 29) + datetime.timedelta(0 if fault == "new year" else 7 * random.randint(2, 42))
    codes = [f"E{number}" for number in random.sample(range(100, 999), draw.size(2, 4, 12))]
    shifts = [shift for code in codes for shift in _week(draw, code, monday, 6 if fault == "two long days" else 5)]
    rates = [{"employee": code, "from": "2025-01-01", "rate": f"{random.randint(1500, 3200) / 100}"} for code in codes]
    shift, rise = shifts[1], rates[0] | {"rate": f"{random.randint(3300, 3900) / 100}"}
    edits = {
        "night": {"start": "21:00", "end": "05:45"},
        "short break": {"break": "0"},
        "lower case": {"employee": codes[0].lower()},
    }
    shift |= edits.get(fault, {})
    if fault == "correction":
        shifts.append(shift | {"break": "90"})
    elif fault == "day of a rise":
        rates.append(rise | {"from": shift["date"]})
    elif fault == "rates unsorted":
        rates.insert(0, rise | {"from": "2025-07-01"})
    terms = {
        "weekly_hours": random.choice([38, 39, 40]),
        "overtime_factor": random.choice([1.25, 1.5, 2]),
        "paid_break": random.choice([15, 20]),
    }
    tables = {"shifts.csv": shifts, "rates.csv": rates}
    files = {name: delimited([list(rows[0]), *(list(row.values()) for row in rows)]) for name, rows in tables.items()}
    return files | {"terms.json": json.dumps(terms)}, delimited(pay_report.report(shifts, rates, terms))


def _source(faults: list[str]) -> str:
    source = inspect.getsource(pay_report)
    for fault in faults:
        source = source.replace(*_FAULTS[fault])
    return source


def _check(draw: Draw, fault: str) -> Part:
    files, report = _period(draw, fault)
    return Part(
        Prints(_SCRIPT, ["unseen"], {f"unseen/{name}": text for name, text in files.items()}, report, tolerance=0.011)
    )


def _make(draw: Draw) -> Task:
    faults = draw.random.sample(list(_FAULTS), draw.size(3, 4, 6))
    sample, report = _period(draw, faults[0])
    rules = "pay-rules.docx" if draw.grade == 4 else "pay-rules.md"
    files = {
        _SCRIPT: _source(faults),
        rules: word(_RULES) if draw.grade == 4 else markdown(_RULES),
        "sample/worked-by-hand.csv": report,
        **{f"sample/{name}": text for name, text in sample.items()},
    }
    instruction = draw.wording(
        train=[
            f"{_SCRIPT} has several bugs, of which the folder sample/ exposes just one. Correct it in place so that it "
            f"obeys {rules} throughout. Keep its usage and its output layout: it is marked by being run on other data."
        ],
        test=[
            f"People keep finding mistakes in their pay, and whoever wrote {_SCRIPT} is gone. sample/ has a week "
            "that it gets wrong, along with the figures that payroll worked out by hand, but I doubt that's the only "
            f"thing amiss.\n\nPlease repair the script so that it does all that {rules} says. It should still be "
            "started the same way and print the same columns. I'll try it on periods that you haven't seen, and "
            "compare every figure."
        ],
    )
    controls = {"wrong": {_SCRIPT: _source(faults[1:])}, "dump": {_SCRIPT: f"print({report!r})\n"}}
    return Task(instruction, files, [_check(draw, fault) for fault in faults], {_SCRIPT: _source([])}, controls)


FAMILY = Family("report-repair", "dashboards", _make)
