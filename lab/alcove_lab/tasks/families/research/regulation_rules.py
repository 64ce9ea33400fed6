"""The articles of an invented regulation, and how each split asks about them."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    label: str
    text: str
    values: Sequence[int | datetime.date]
    train: str
    test: str


_DATES = [datetime.date(2027 + month // 12, month % 12 + 1, 1) for month in range(2, 22)]
RULES = (
    Rule(
        "Threshold",
        "A site is covered if it handled more than {} tonnes in the last full calendar year.",
        range(100, 600, 20),
        "tonnage above which sites are covered.",
        "the yearly tonnes beyond which a site is caught.",
    ),
    Rule(
        "First report",
        "The first report is due on {}.",
        _DATES,
        "deadline for reporting initially.",
        "the date by which we must first report.",
    ),
    Rule(
        "Maximum fine",
        "A penalty may not exceed EUR {}.",
        range(40_000, 400_000, 5000),
        "top penalty, euros.",
        "the most that we could be fined, in euros.",
    ),
    Rule(
        "Retention",
        "Records are kept for {} months.",
        range(18, 96, 6),
        "months of record keeping.",
        "how many months we have to hold on to records.",
    ),
    Rule(
        "Incident notice",
        "A loss or spill is notified within {} hours.",
        range(12, 120, 6),
        "hours allowed for notifying spills.",
        "how many hours we get to declare a spill.",
    ),
    Rule(
        "Recovery rate",
        "At least {} per cent of the material is recovered.",
        range(35, 90),
        "minimum percentage recovered.",
        "the share that we must recover, in percent.",
    ),
    Rule(
        "Audit interval",
        "An independent audit takes place every {} months.",
        range(9, 48, 3),
        "months between audits.",
        "how many months may pass from one audit to the next.",
    ),
)
