"""Prints each employee's hours and pay. Usage: python pay_report.py FOLDER"""

import csv
import datetime
import json
import sys
from collections import defaultdict
from pathlib import Path

type Row = dict[str, str]


def employee(row: Row) -> str:
    return row["employee"].strip().upper()


def minutes(clock: str) -> int:
    hour, minute = clock.split(":")
    return 60 * int(hour) + int(minute)


def paid_hours(shift: Row, paid_break: float) -> float:
    length = (minutes(shift["end"]) - minutes(shift["start"])) % (24 * 60)
    unpaid = max(0, int(shift["break"]) - paid_break)
    return (length - unpaid) / 60


def hourly_rate(shift: Row, rates: list[Row]) -> float:
    known = [rate for rate in rates if employee(rate) == employee(shift) and rate["from"] <= shift["date"]]
    return float(max(known, key=lambda rate: rate["from"])["rate"])


def week(shift: Row) -> str:
    return datetime.date.fromisoformat(shift["date"]).strftime("%G-%V")


def worked(shifts: list[Row]) -> list[Row]:
    by_id: dict[str, Row] = {}
    for shift in shifts:
        by_id[shift["id"]] = shift
    return sorted(by_id.values(), key=lambda shift: (shift["date"], minutes(shift["start"])))


def report(shifts: list[Row], rates: list[Row], terms: dict[str, float]) -> list[list[str]]:
    weekly: dict[tuple[str, str], float] = defaultdict(float)
    totals: dict[str, list[float]] = defaultdict(lambda: [0, 0, 0])
    for shift in worked(shifts):
        name, hours = employee(shift), paid_hours(shift, terms["paid_break"])
        weekly[name, week(shift)] += hours
        overtime = min(hours, max(0, weekly[name, week(shift)] - terms["weekly_hours"]))
        pay = (hours + overtime * (terms["overtime_factor"] - 1)) * hourly_rate(shift, rates)
        totals[name] = [total + part for total, part in zip(totals[name], (hours, overtime, pay), strict=True)]
    lines = [[name, *(f"{total:.2f}" for total in totals[name])] for name in sorted(totals)]
    return [["employee", "hours", "overtime", "pay"], *lines]


def main(folder: Path) -> None:
    shifts, rates = (
        list(csv.DictReader((folder / name).read_text().splitlines())) for name in ("shifts.csv", "rates.csv")
    )
    terms = json.loads((folder / "terms.json").read_text())
    csv.writer(sys.stdout, lineterminator="\n").writerows(report(shifts, rates, terms))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
