"""Checks of a Word file's paragraphs: their wording, and how they look."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .check import Check
from .opening import open_file
from .values import Expected, fold, holds


def _document(file: Path) -> Any:
    import docx

    return docx.Document(str(file))


def _paragraphs(document: Any) -> list[Any]:
    """Those with text, in tables too."""
    from docx.text.paragraph import Paragraph

    every = (Paragraph(element, document) for element in document.element.xpath(".//w:p"))
    return [paragraph for paragraph in every if paragraph.text.strip()]


def _fonts(run: Any, paragraph: Any) -> Iterator[Any]:
    """What decides a run's look, the strongest first."""
    yield run.font
    for style in (run.element.style and run.style, paragraph.style):
        while style is not None:
            yield style.font
            style = style.base_style


def _look(run: Any, paragraph: Any) -> tuple[str, float, str, bool]:
    settings = [(f.name, f.size and f.size.pt, f.color.rgb, f.bold) for f in _fonts(run, paragraph)]
    name, size, colour, bold = (next((v for v in each if v is not None), None) for each in zip(*settings, strict=True))
    return fold(name or ""), size or 11, str(colour or "000000"), bool(bold)


@dataclass(frozen=True)
class Worded(Check):
    """The share of these paragraphs that are there word for word, and in this order."""

    paragraphs: list[str]

    def score(self, file: Path) -> float:
        from difflib import SequenceMatcher

        given, wanted = ([fold(line) for line in lines] for lines in (open_file(file).lines, self.paragraphs))
        kept = [line for line in given if line in wanted]
        blocks = SequenceMatcher(None, kept, wanted, autojunk=False).get_matching_blocks()
        return sum(block.size for block in blocks) / len(wanted)


@dataclass(frozen=True)
class Outlined(Check):
    """Each heading has the built-in style of its level. Another paragraph with such a style takes one back."""

    levels: dict[str, int]

    def score(self, file: Path) -> float:
        styles = Counter((fold(p.text), p.style.name.lower()) for p in _paragraphs(_document(file)))
        right = sum((fold(text), f"heading {level}") in styles for text, level in self.levels.items())
        headings = set(map(fold, self.levels))
        strays = sum(n for (text, style), n in styles.items() if style.startswith("heading") and text not in headings)
        return max(0, right - strays) / len(self.levels)


@dataclass(frozen=True)
class Typeset(Check):
    """The share of paragraphs that look like this throughout, whether by style or directly."""

    typeface: str
    size: float
    colour: str
    texts: list[str]
    # Judge all paragraphs other than `texts`.
    others: bool = False

    def score(self, file: Path) -> float:
        named, look = set(map(fold, self.texts)), (fold(self.typeface), self.size, self.colour)
        chosen = [p for p in _paragraphs(_document(file)) if (fold(p.text) in named) != self.others]
        right = sum(all(_look(run, p)[:3] == look for run in p.runs if run.text.strip()) for p in chosen)
        return right / max(len(chosen), 1 if self.others else len(named))


@dataclass(frozen=True)
class Emphasised(Check):
    """For a guard: the share of these phrases that are still bold, in a paragraph that is not all bold."""

    phrases: list[str]

    def score(self, file: Path) -> float:
        bold = _emphasis(_document(file))
        return sum(holds(bold, phrase) for phrase in self.phrases) / len(self.phrases)


def _emphasis(document: Any) -> str:
    texts = (("".join(r.text if _look(r, p)[3] else " " for r in p.runs), p.text) for p in _paragraphs(document))
    return " ".join(bold for bold, whole in texts if fold(bold) != fold(whole))


@dataclass(frozen=True)
class FinalCopy(Check):
    """For a guard: no tracked change or comment is left."""

    def score(self, file: Path) -> float:
        return float(not _document(file).element.xpath(".//w:ins | .//w:del | .//w:commentReference"))


@dataclass(frozen=True)
class Filled(Check):
    """A template with every {slot} right, or nothing. The page header and the bold phrase each earn a fifth."""

    lines: list[str]
    slots: dict[str, Expected]
    header: str
    bold: str

    def score(self, file: Path) -> float:
        given = open_file(file).lines
        if len(given) != len(self.lines) or not all(map(self._fits, self.lines, given)):
            return 0
        document = _document(file)
        header = " ".join(paragraph.text for paragraph in document.sections[0].header.paragraphs)
        return (3 + self._fits(self.header, header) + holds(_emphasis(document), self.bold)) / 5

    def _fits(self, line: str, given: str) -> bool:
        pieces = re.split(r"\{(\w+)\}", line)
        pattern = "(.+)".join(r"\W+".join(fold(fixed).split()) for fixed in pieces[::2])
        found = re.fullmatch(rf"\W*{pattern}\W*", given, re.I)
        if not found or re.search(r"[{}\[\]]", given):
            return False
        return all(self.slots[slot].score(value) == 1 for slot, value in zip(pieces[1::2], found.groups(), strict=True))
