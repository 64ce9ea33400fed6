"""Checks of a PowerPoint file's slides and charts."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .check import Check
from .opening import slide_blocks
from .values import fold, holds


def open_deck(file: Path) -> Any:
    import pptx

    return pptx.Presentation(str(file))


def leaves(shapes: Any) -> Iterator[Any]:
    for shape in shapes:
        yield from leaves(shape.shapes) if hasattr(shape, "shapes") else [shape]


def words(shape: Any) -> str:
    blocks = (block if isinstance(block, str) else " ".join(map(" ".join, block)) for block in slide_blocks([shape]))
    return " ".join(" ".join(blocks).split())


def within(shape: Any, deck: Any, margin: float) -> bool:
    """Give or take half a millimetre."""
    right, bottom = deck.slide_width - shape.left - shape.width, deck.slide_height - shape.top - shape.height
    return bool(min(shape.left, shape.top, right, bottom) >= margin - 18_000)


@dataclass(frozen=True)
class SlideCount(Check):
    """For a guard."""

    least: int
    most: int

    def score(self, file: Path) -> float:
        return float(self.least <= len(open_deck(file).slides) <= self.most)


@dataclass(frozen=True)
class Legible(Check):
    """For a guard: the share of slides that have some words but not too many, and nothing over the edge."""

    most_words: int

    def score(self, file: Path) -> float:
        deck = open_deck(file)
        sound = [
            0 < sum(len(words(shape).split()) for shape in slide.shapes) <= self.most_words
            and all(within(shape, deck, 0) for shape in slide.shapes if words(shape) or not shape.has_text_frame)
            for slide in deck.slides
        ]
        return sum(sound) / len(sound)


@dataclass(frozen=True)
class Charted(Check):
    """An editable chart of these values, in units, thousands or millions. A stray category takes back a right one.

    Charts and series that offer other values for the same categories share the credit.
    """

    values: dict[str, float]
    # As a share of the value.
    tolerance: float = 0.001

    def score(self, file: Path) -> float:
        shapes = [shape for slide in open_deck(file).slides for shape in leaves(slide.shapes)]
        plots = [plot for shape in shapes if getattr(shape, "has_chart", False) for plot in shape.chart.plots]
        offers = [offer for plot in plots for offer in _offers(plot)]
        relevant = [offer for offer in offers if any(holds(label, key) for label, _ in offer for key in self.values)]
        return sum(map(self._score, relevant)) / len(relevant) if relevant else 0

    def _score(self, offer: list[tuple[str, float]]) -> float:
        def right(key: str, scale: float) -> bool:
            given = [value * scale for label, value in offer if holds(label, key)]
            return len(given) == 1 and abs(given[0] - self.values[key]) <= self.tolerance * abs(self.values[key])

        strays = sum(not any(holds(label, key) for key in [*self.values, "total"]) for label, _ in offer)
        best = max(sum(right(key, scale) for key in self.values) for scale in (1, 1e3, 1e6))
        return max(0, best - strays) / len(self.values)


def _offers(plot: Any) -> list[list[tuple[str, float]]]:
    labels = [str(category) for category in plot.categories]
    if len(labels) == 1:
        return [[(series.name, series.values[0] or 0) for series in plot.series]]
    return [[(label, value or 0) for label, value in zip(labels, s.values, strict=False)] for s in plot.series]


@dataclass(frozen=True)
class Titled(Check):
    """The share of these slides, counted from 0, that have the title given."""

    titles: dict[str, int]

    def score(self, file: Path) -> float:
        slides = open_deck(file).slides
        return sum(fold(slides[n].shapes.title.text) == fold(t) for t, n in self.titles.items()) / len(self.titles)


@dataclass(frozen=True)
class Preserved(Check):
    """For a guard: every slide keeps its layout and notes, and all but the edited ones keep their words."""

    prints: list[str]
    edited: list[int]

    @classmethod
    def of(cls, path: str, deck: Any, edited: list[int]) -> "Preserved":
        return cls(path, _prints(deck, edited), edited)

    def score(self, file: Path) -> float:
        return float(_prints(open_deck(file), self.edited) == self.prints)


def _prints(deck: Any, edited: list[int]) -> list[str]:
    def one(slide: Any, with_words: bool) -> str:
        shapes = sorted((s.left, s.top, s.width, s.height, words(s) if with_words else "") for s in slide.shapes)
        notes = slide.notes_slide.notes_text_frame.text if slide.has_notes_slide else ""
        bold = bool(slide.element.xpath(".//p:sp//a:r[a:rPr/@b='1'][a:t!='']"))
        return hashlib.sha256(repr((slide.slide_layout.name, shapes, notes, bold)).encode()).hexdigest()[:16]

    return [one(slide, number not in edited) for number, slide in enumerate(deck.slides)]
