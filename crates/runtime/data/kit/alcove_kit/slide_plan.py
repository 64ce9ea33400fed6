"""Divides a document into slides, and finds sizes at which everything fits. Lengths are in points."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .blocks import (
    Block,
    Cards,
    Chart,
    Code,
    Document,
    Heading,
    Item,
    Paragraph,
    Picture,
    Rule,
    Span,
    Spans,
    Table,
    Text,
    plain,
)
from .command import Mistake, shorten
from .markdown import NOTES
from .measure import column_needs, column_widths, line_count


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


SLIDE = Box(0, 0, 960, 540)
TITLE = Box(54, 26, 852, 74)
BODY = Box(54, 126, 852, 372)
LEFT = Box(54, 126, 330, 372)
RIGHT = Box(408, 126, 498, 372)
COVER_TITLE = Box(80, 110, 800, 180)
COVER_TEXT = Box(80, 322, 800, 150)
TEXT_SIZES = (24, 22, 20, 18, 16)
OVERFLOW_SIZE = 18
TABLE_SIZES = (18, 16, 14, 12)
INDENT = 26
LINE = 1.22
GAP = 0.55
CELL_PADDING = 5

type Visual = Table | Picture | Chart


@dataclass
class Slide:
    title: str
    layout: str = "Title and Content"
    texts: list[Text] = field(default_factory=list)
    text_box: Box = BODY
    visual: Visual | None = None
    visual_box: Box = BODY
    notes: str = ""
    continued: bool = False


def plan_slides(document: Document) -> list[Slide]:
    levels = [block.level for block in document.blocks if isinstance(block, Heading)]
    if not levels:
        raise Mistake("there are no headings to make slides of. Begin with `# Title`, and each slide with `## Title`.")
    slide_level = min((level for level in levels if level > 1), default=1)
    sections: list[tuple[Heading, list[Block]]] = []
    opening: list[Block] = []
    for block in document.blocks:
        if isinstance(block, Heading) and block.level <= slide_level:
            sections.append((block, [] if sections else opening))
        elif not isinstance(block, Rule):
            (sections[-1][1] if sections else opening).append(block)
    return [
        slide
        for index, (heading, blocks) in enumerate(sections)
        for slide in plan_section(heading, blocks, index == 0 and heading.level == 1)
    ]


def plan_section(heading: Heading, blocks: list[Block], is_cover: bool) -> list[Slide]:
    title = re.sub(r"^Slide \d+\s*[:.—\u2013-]\s*(?=\S)", "", plain(heading.spans))
    texts, visuals, notes = sort_blocks(blocks)
    slides = []
    brief = all(isinstance(text, Paragraph) for text in texts) and height_of(texts, COVER_TEXT, 18) <= COVER_TEXT.height
    if is_cover or not (texts or visuals) or (heading.level == 1 and brief and not visuals):
        layout = "Title Slide" if is_cover else "Section Header"
        slides.append(Slide(title, layout, texts if brief else [], COVER_TEXT))
        texts = [] if brief else texts
    content = plan_content(title, texts, visuals)
    slides += [replace(slide, continued=index > 0) for index, slide in enumerate(content)]
    slides[0].notes = "\n".join(notes)
    return slides


def sort_blocks(blocks: list[Block]) -> tuple[list[Text], list[Visual], list[str]]:
    texts: list[Text] = []
    visuals: list[Visual] = []
    notes: list[str] = []
    for block in blocks:
        if isinstance(block, Cards):
            visuals.append(block.as_table())
        elif isinstance(block, Table):
            visuals.append(Table([[unfold(cell) for cell in row] for row in block.rows], block.aligns))
        elif isinstance(block, Picture | Chart):
            visuals.append(block)
        elif not isinstance(block, Rule):
            spans = unfold(block.spans)
            found = None if isinstance(block, Code) else NOTES.match(plain(spans))
            if found or notes:
                notes.append(plain(spans)[found.end() if found else 0 :])
            else:
                texts.append(replace(block, spans=spans))
    return texts, visuals, notes


def unfold(spans: Spans) -> Spans:
    """Slides have no footnotes, so theirs go in brackets."""
    return [Span(f" ({plain(list(span.footnote))})") if span.footnote else span for span in spans]


def plan_content(title: str, texts: list[Text], visuals: list[Visual]) -> list[Slide]:
    slides = []
    if texts and visuals and (shared := share_slide(title, texts, visuals[0])):
        slides, visuals = [shared], visuals[1:]
    elif texts:
        slides = [Slide(title, texts=page) for page in paginate_text(texts)]
    for visual in visuals:
        pages: list[Visual] = [*paginate_table(visual)] if isinstance(visual, Table) else [visual]
        slides += [Slide(title, visual=page) for page in pages]
    return slides


def share_slide(title: str, texts: list[Text], visual: Visual) -> Slide | None:
    """Text beside the visual, or else above it, if both fit."""
    used = height_of(texts, BODY, 20) + 10
    above = (BODY._replace(height=used), BODY._replace(top=BODY.top + used, height=BODY.height - used))
    is_caption = len(texts) == 1 and isinstance(texts[0], Paragraph) and used < 80
    for text_box, visual_box in (above,) if is_caption else ((LEFT, RIGHT), above):
        fits = table_size(visual, visual_box) if isinstance(visual, Table) else visual_box.height > 240
        if fits and text_size(texts, text_box):
            return Slide(title, "Two Content", texts, text_box, visual, visual_box)
    return None


def size_of(text: Text, size: float) -> float:
    return size - 4 if isinstance(text, Code) else size - 2 if isinstance(text, Item) and text.depth else size


def height_of(texts: list[Text], box: Box, size: float) -> float:
    height = 0.0
    for text in texts:
        width = box.width - (INDENT * (min(text.depth, 4) + 1) if isinstance(text, Item) else 0)
        words = re.sub(".", "n", plain(text.spans)) if isinstance(text, Code) else plain(text.spans)
        own = size_of(text, size)
        height += own * (line_count(words, width / own / 1.04) * LINE + GAP)
    return height


def text_size(texts: list[Text], box: Box) -> int | None:
    sizes = TEXT_SIZES if box == BODY else TEXT_SIZES[2:]
    return next((size for size in sizes if height_of(texts, box, size) <= box.height), None)


def title_size(title: str, box: Box, largest: int) -> int:
    for size in range(largest, 13, -2):
        if line_count(title, box.width / size / 1.08) * size * LINE <= box.height:
            return size
    raise Mistake(f"the title {shorten(title)!r} is too long for a slide. Shorten it.")


def paginate_text(texts: list[Text]) -> list[list[Text]]:
    if text_size(texts, BODY):
        return [texts]
    pages: list[list[Text]] = [[]]
    for text in (piece for whole in texts for piece in halve_to_fit(whole)):
        if height_of([*pages[-1], text], BODY, OVERFLOW_SIZE) > BODY.height:
            stranded = len(pages[-1]) > 1 and isinstance(pages[-1][-1], Heading)
            movable = stranded and text_size([pages[-1][-1], text], BODY)
            pages.append([pages[-1].pop()] if movable else [])
        pages[-1].append(text)
    return pages


def halve_to_fit(text: Text) -> list[Text]:
    if height_of([text], BODY, OVERFLOW_SIZE) <= BODY.height:
        return [text]
    words = plain(text.spans)
    middle = len(words) // 2
    breaks = (words.rfind(mark, middle // 2, middle) + len(mark) for mark in ("\n", ". ", " "))
    cut = next((place for place in breaks if place > middle // 2), middle)
    head, tail, start = [], [], 0
    for span in text.spans:
        head.append(replace(span, text=span.text[: max(cut - start, 0)]))
        tail.append(replace(span, text=span.text[max(cut - start, 0) :]))
        start += len(span.text)
    rest = replace(text, spans=tail, continues=True) if isinstance(text, Item) else replace(text, spans=tail)
    return halve_to_fit(replace(text, spans=head)) + halve_to_fit(rest)


def row_heights(table: Table, width: float, size: int) -> list[float]:
    widths = [max(column / size - 1.1, 1) / 1.04 for column in column_widths(table, width, size)]
    lines = [max(line_count(plain(cell), room) for cell, room in zip(row, widths, strict=True)) for row in table.rows]
    return [number * size * LINE + 2 * CELL_PADDING for number in lines]


def table_size(table: Table, box: Box) -> int | None:
    least = sum(column_needs(table)[0])
    for size in (*TABLE_SIZES, 10) if box == BODY and least * 12 > box.width else TABLE_SIZES:
        if least * size <= box.width and sum(row_heights(table, box.width, size)) <= box.height:
            return size
    return None


def paginate_table(table: Table) -> list[Table]:
    header, *rows = table.rows
    longest = 1
    while longest < len(rows) and table_size(Table([header, *rows[: longest + 1]], table.aligns), BODY):
        longest += 1
    # Pages of even length look better than a last one with a single row.
    for length in range(longest, 0, -1):
        total = max(-(-len(rows) // length), 1)
        cuts = [len(rows) * page // total for page in range(total + 1)]
        pages = [Table([header, *rows[cuts[page] : cuts[page + 1]]], table.aligns) for page in range(total)]
        if all(table_size(page, BODY) for page in pages):
            return pages
    raise Mistake(
        f"the table beginning {plain(header[0])!r} is too big for a slide. Drop columns or shorten its cells."
    )
