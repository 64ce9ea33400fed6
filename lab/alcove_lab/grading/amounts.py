"""Money as accountants write it."""

import re
from dataclasses import dataclass

from .values import Expected, Number


@dataclass(frozen=True)
class Amount(Expected):
    """A blank or a dash is nought, and brackets are a minus."""

    value: float
    # Without it, only the size counts.
    signed: bool = True

    def score(self, given: str) -> float:
        if not given.strip(" -\u2013\u2014"):
            return float(round(self.value, 2) == 0)
        plain = re.sub(r"^\(([€\d,. ]+)\)$", r"-\1", given.strip())
        return max(Number(value).score(plain) for value in (self.value, self.value if self.signed else -self.value))
