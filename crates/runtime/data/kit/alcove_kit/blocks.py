"""A document, between Markdown and the format that it is written in."""

from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    strike: bool = False
    code: bool = False
    link: str = ""
    footnote: tuple["Span", ...] = ()


type Spans = list[Span]


@dataclass
class Heading:
    spans: Spans
    level: int


@dataclass
class Paragraph:
    spans: Spans


@dataclass
class Quote:
    spans: Spans


@dataclass
class Code:
    spans: Spans


@dataclass
class Item:
    spans: Spans
    depth: int
    number: int | None
    """None for a bullet."""
    continues: bool = False
    """A further paragraph of the item before, without a marker."""


@dataclass
class Table:
    rows: list[list[Spans]]
    """The first is the header."""
    aligns: list[str]


@dataclass
class Picture:
    data: bytes
    format: str
    width: int
    height: int
    caption: str
    description: str

    def fitted(self, width: float, height: float) -> tuple[float, float]:
        """Its size in points inside a box, never enlarged beyond a point a pixel."""
        scale = min(width / self.width, height / self.height, 1)
        return self.width * scale, self.height * scale


@dataclass
class Chart:
    kind: str
    title: str
    labels: list[str]
    series: list[tuple[str, list[float | None]]]
    prefix: str = ""
    suffix: str = ""

    @cached_property
    def values(self) -> list[float]:
        return [value for _, values in self.series for value in values if value is not None]

    @cached_property
    def horizontal(self) -> bool:
        """Bars lie down when their names would not fit under them."""
        crowded = max(map(len, self.labels)) * len(self.labels) > 60
        dated = all(any(letter.isdigit() for letter in label) and len(label) <= 10 for label in self.labels)
        return self.kind == "bar" and crowded and not dated and len(self.labels) <= 20

    @cached_property
    def labelled(self) -> bool:
        """Whether there is room to write each value on its bar."""
        if self.horizontal:
            return len(self.values) <= 20
        room = 62 if len(self.series) == 1 else 44
        return self.kind == "bar" and len(self.values) * max(len(self.show(value)) for value in self.values) <= room

    @cached_property
    def decimals(self) -> int:
        largest = max(map(abs, self.values))
        most = 0 if largest >= 1000 else 2 if largest >= 1 else 4
        return next((n for n in range(most) if all(round(value, n) == value for value in self.values)), most)

    def show(self, value: float) -> str:
        return f"{'-' if value < 0 else ''}{self.prefix}{abs(value):,.{self.decimals}f}{self.suffix}"

    def show_tick(self, value: float) -> str:
        scales = ((1e9, "B"), (1e6, "M"), (1e3, "k"))
        largest = max(map(abs, self.values))
        scale, unit = next((pair for pair in scales if value and largest >= max(pair[0], 5000)), (1, ""))
        return f"{'-' if value < 0 else ''}{self.prefix}{abs(value) / scale:,g}{unit}{self.suffix}"


@dataclass
class Cards:
    cards: list[tuple[str, str, str]]
    """Label, value and note."""

    def as_table(self) -> Table:
        labels, values, notes = zip(*self.cards, strict=True)
        rows = [[[Span(label)] for label in labels], [[Span(value, bold=True)] for value in values]]
        if any(notes):
            rows.append([[Span(note)] for note in notes])
        return Table(rows, ["center"] * len(labels))


@dataclass
class Rule:
    pass


type Text = Heading | Paragraph | Quote | Code | Item
type Block = Text | Table | Picture | Chart | Cards | Rule


@dataclass
class Document:
    blocks: list[Block] = field(default_factory=list)

    @property
    def title(self) -> str:
        return next((plain(block.spans) for block in self.blocks if isinstance(block, Heading)), "")

    def with_title(self) -> list[Block]:
        """The blocks, where a sole opening `#` is level 0 and the other headings move up."""
        tops = [n for n, block in enumerate(self.blocks) if isinstance(block, Heading) and block.level == 1]
        if tops != [0]:
            return self.blocks
        return [Heading(b.spans, b.level - 1) if isinstance(b, Heading) else b for b in self.blocks]


def plain(spans: Spans) -> str:
    return "".join(span.text for span in spans)
