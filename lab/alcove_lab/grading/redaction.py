"""Checks of a redacted Word file: what it still says, and what is gone from every part of it."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .check import Check
from .values import fold

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def _parts(content: bytes) -> Iterator[tuple[str, Any]]:
    from lxml import etree

    with zipfile.ZipFile(io.BytesIO(content)) as package:
        for name in package.namelist():
            if name.endswith((".xml", ".rels")):
                yield name, etree.fromstring(package.read(name), etree.XMLParser(resolve_entities=False))


def _text(paragraph: Any, *tags: str) -> str:
    return "".join(
        piece.text or " " * (not piece.tag.endswith("}t")) for piece in paragraph.iter(*(_W + t for t in tags))
    )


def passages(content: bytes) -> list[str]:
    """Each paragraph's words, after where it stands. Several marks in a row count as one."""
    found = []
    for name, root in _parts(content):
        for paragraph in root.iter(f"{_W}p"):
            style = paragraph.find(f"{_W}pPr/{_W}pStyle")
            heading = style is not None and style.get(f"{_W}val", "").startswith("Heading")
            kind = "cell" if paragraph.getparent().tag == f"{_W}tc" else "heading" if heading else "text"
            if words := re.sub(r"redacted(?: ?redacted)+", "redacted", fold(_text(paragraph, "t", "br", "tab"))):
                found.append(f"{Path(name).stem.rstrip('0123456789')} {kind}: {words}")
    return found


@dataclass(frozen=True)
class Passages(Check):
    """The share of these `passages` that the file has. It is nothing once `tolerated` of them are lost."""

    wanted: list[str]
    tolerated: int

    def score(self, file: Path) -> float:
        lost = Counter(self.wanted) - Counter(passages(file.read_bytes()))
        return max(0, 1 - lost.total() / self.tolerated)


@dataclass(frozen=True)
class NoTrace(Check):
    """For a guard. Halves for each secret in each part: in text, deleted text, properties or links."""

    secrets: list[str]

    def score(self, file: Path) -> float:
        leaks = 0
        for _, root in _parts(file.read_bytes()):
            # A word may be split over several runs.
            pieces = [_text(paragraph, "t", "delText", "br", "tab") for paragraph in root.iter(f"{_W}p")]
            pieces += [*root.itertext(), *(value for element in root.iter() for value in element.values())]
            text = f" {fold(' '.join(pieces))} "
            leaks += sum(f" {fold(secret)} " in text for secret in self.secrets)
        return 0.5**leaks
