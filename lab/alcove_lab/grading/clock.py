"""An expected time of day."""

import re
from dataclasses import dataclass

from .values import Expected, headline

# Not the seconds of a time, nor its offset from UTC.
_TIME = re.compile(r"(?<![\d:+])(\d{1,2}):(\d\d)(?::\d\d)?(?: ?([ap])\.?m\b)?", re.I)


@dataclass(frozen=True)
class Clock(Expected):
    """To the minute. The first time is the answer, unless "or" offers another."""

    hour: int
    minute: int

    def score(self, given: str) -> float:
        answer = headline(given)
        found = [
            (int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour), int(minute))
            for hour, minute, half in _TIME.findall(answer)
        ]
        hedged = len(set(found)) > 1 and re.search(r"\bor\b|\d, +\d\d:", answer)
        return float(found[:1] == [(self.hour, self.minute)] and not hedged)
