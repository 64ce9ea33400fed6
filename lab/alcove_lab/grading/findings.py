"""Expected values for research: a sum in millions, and the source of a finding."""

import re
from dataclasses import dataclass

from .values import Expected, Number, holds

_REFERENCE = re.compile(r"[\w-]+\.(?:pdf|docx|xlsx|csv|md|txt|eml|html)\b")


@dataclass(frozen=True)
class Millions(Expected):
    """As 41.5, as 41.5 million, or in full."""

    value: float
    tolerance: float = 0.051

    def score(self, given: str) -> float:
        return max(Number(self.value * unit, self.tolerance * unit).score(given) for unit in (1, 1e6))


@dataclass(frozen=True)
class Cites(Expected):
    """One of these documents, among few others."""

    sources: list[str]

    def score(self, given: str) -> float:
        few = len(set(_REFERENCE.findall(given))) <= len(self.sources) + 2
        return float(few and any(holds(given, source) for source in self.sources))
