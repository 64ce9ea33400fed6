"""Days, counted from the one on which every task is set."""

import datetime

from ..world import TODAY


def ago(days: int) -> datetime.date:
    return TODAY - datetime.timedelta(days)


def spelled(day: datetime.date) -> str:
    return f"{day.day} {day:%B %Y}"
