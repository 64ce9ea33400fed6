"""A document's content, apart from its format."""

from collections.abc import Sequence
from dataclasses import dataclass

type Rows = Sequence[Sequence[object]]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Table:
    """The first row is the header."""

    rows: Rows


@dataclass(frozen=True)
class Picture:
    png: bytes


# Text is a paragraph.
type Block = str | Heading | Table | Picture
