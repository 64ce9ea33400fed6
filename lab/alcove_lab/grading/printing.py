"""Checks of a PDF as it would print."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .check import Check


@dataclass(frozen=True)
class OnePage(Check):
    """For a guard: one sheet, no larger than A4 or Letter, with nine tenths of its type at least this large."""

    least_size: float

    def score(self, file: Path) -> float:
        import pypdf

        (page,) = pypdf.PdfReader(file).pages
        sizes: list[float] = []

        def measure(text: str, outer: list[float], inner: list[float], _: Any, size: float) -> None:
            sizes.extend([size * math.hypot(*outer[2:4]) * math.hypot(*inner[2:4])] * len(text.strip()))

        page.extract_text(visitor_text=measure)
        short, long = sorted([page.mediabox.width, page.mediabox.height])
        return float(short <= 615 and long <= 845 and sorted(sizes)[len(sizes) // 10] >= self.least_size - 0.1)
