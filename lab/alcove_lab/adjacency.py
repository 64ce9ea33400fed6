"""The measure of the ICDAR 2013 table competition: which filled cells are next to which."""

import html
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from xml.etree import ElementTree

type Relations = Counter[tuple[str, str, str]]


@dataclass(frozen=True)
class Cell:
    rows: range
    columns: range
    text: str


def _cell(rows: range, columns: range, markup: str) -> Cell:
    words = html.unescape(re.sub(r"</?[a-z][^>]*>", "", markup))
    return Cell(rows, columns, "".join(filter(str.isalnum, words.casefold())))


def _relations(tables: Iterable[list[Cell]]) -> Relations:
    found: Relations = Counter()
    for table in tables:
        filled = [cell for cell in table if cell.text]
        for along, across in (("columns", "rows"), ("rows", "columns")):
            filled.sort(key=lambda cell, along=along: getattr(cell, along).start)  # type: ignore[misc]
            lines = {line for cell in filled for line in getattr(cell, across)}
            pairs = {pair for line in lines for pair in pairwise(c for c in filled if line in getattr(c, across))}
            found.update((along, one.text, other.text) for one, other in pairs)
    return found


def labelled(path: Path) -> Relations:
    """A table that runs over several pages counts as one on each."""
    tables: dict[tuple[int, str], list[Cell]] = {}
    for number, table in enumerate(ElementTree.parse(path).iter("table")):
        for region in table.iter("region"):
            for cell in region.iter("cell"):
                spans = []
                for axis in ("row", "col"):
                    first, shift = int(cell.attrib[f"start-{axis}"]), int(region.get(f"{axis}-increment", 0))
                    spans.append(range(first + shift, int(cell.get(f"end-{axis}", first)) + shift + 1))
                text = html.escape(cell.findtext("content", ""))
                tables.setdefault((number, region.attrib["page"]), []).append(_cell(spans[0], spans[1], text))
    return _relations(tables.values())


def _html_table(markup: str) -> list[Cell]:
    cells: list[Cell] = []
    for row, line in enumerate(markup.split("<tr")[1:]):
        for attributes, text in re.findall(r"<t[dh]\b([^>]*)>(.*?)</t[dh]>", line, re.S):
            spans = dict(re.findall(r'(row|col)span="(\d+)"', attributes))
            taken = {column for cell in cells if row in cell.rows for column in cell.columns}
            left = next(column for column in count() if column not in taken)
            rows, columns = range(row, row + int(spans.get("row", 1))), range(left, left + int(spans.get("col", 1)))
            cells.append(_cell(rows, columns, text))
    return cells


def _pipe_table(lines: str) -> list[Cell]:
    rows = (line.strip().replace("\\|", "").split("|")[1:-1] for line in lines.splitlines())
    return [
        _cell(range(row, row + 1), range(column, column + 1), text)
        for row, texts in enumerate(rows)
        for column, text in enumerate(texts)
    ]


def written(markdown: str) -> Relations:
    tagged = map(_html_table, re.findall(r"<table.*?</table>", markdown, re.S))
    return _relations([*tagged, *map(_pipe_table, re.findall(r"(?:^ *\|.*\n?)+", markdown, re.M))])


def f1(documents: list[tuple[Relations, Relations]]) -> float:
    """Of the mean precision and the mean recall, over pairs of what is labelled and what was found."""
    precision = sum((truth & found).total() / (found.total() or 1) for truth, found in documents)
    recall = sum((truth & found).total() / truth.total() for truth, found in documents)
    return 2 * precision * recall / ((precision + recall) or 1) / len(documents)
