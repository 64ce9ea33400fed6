"""Checks of a one-slide design against a brand guide. Lengths are in millimetres."""

import hashlib
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .check import Check
from .decks import leaves, open_deck, within, words

MM = 36_000


@dataclass(frozen=True)
class Composed(Check):
    """The page has this size, and its text and pictures keep inside the margin and off one another."""

    width: int
    height: int
    margin: int

    def score(self, file: Path) -> float:
        deck = open_deck(file)
        shapes = [shape for shape in leaves(deck.slides[0].shapes) if words(shape) or hasattr(shape, "image")]
        if not shapes or max(abs(deck.slide_width / MM - self.width), abs(deck.slide_height / MM - self.height)) > 1:
            return 0
        inside = all(within(shape, deck, self.margin * MM) for shape in shapes)
        apart = not any(itertools.starmap(_overlap, itertools.combinations(shapes, 2)))
        return (1 + inside + apart) / 3


def _overlap(a: Any, b: Any) -> bool:
    across = min(a.left + a.width, b.left + b.width) - max(a.left, b.left)
    down = min(a.top + a.height, b.top + b.height) - max(a.top, b.top)
    return bool(min(across, down) > MM)


@dataclass(frozen=True)
class Logo(Check):
    """This picture and no other, wide enough and not stretched."""

    sha256: str
    least_width: int

    def score(self, file: Path) -> float:
        (logo,) = (shape for shape in leaves(open_deck(file).slides[0].shapes) if hasattr(shape, "image"))
        if hashlib.sha256(logo.image.blob).hexdigest() != self.sha256:
            return 0
        width, height = logo.image.size
        stretch = logo.width / logo.height * height / width
        return (1 + bool(logo.width / MM >= self.least_width - 0.5 and abs(stretch - 1) < 0.02)) / 2


@dataclass(frozen=True)
class Lettering(Check):
    """All text has the typeface, one of the colours, and a size that can be read; the headline is large."""

    typeface: str
    colours: list[str]
    least_size: int
    headline_size: int

    def score(self, file: Path) -> float:
        runs = open_deck(file).slides[0].element.xpath(".//a:r[normalize-space(a:t)]")

        def settings(path: str) -> list[str]:
            found = (run.xpath(f"a:rPr/{path}") or run.xpath(f"../a:pPr/a:defRPr/{path}") for run in runs)
            return [values[0].upper() if values else "" for values in found]

        sizes = [int(size or 0) / 100 for size in settings("@sz")]
        met = [
            set(settings("a:latin/@typeface")) == {self.typeface.upper()},
            set(settings("a:solidFill/a:srgbClr/@val")) <= set(self.colours),
            min(sizes) >= self.least_size and max(sizes) >= self.headline_size,
        ]
        return sum(met) / len(met)
