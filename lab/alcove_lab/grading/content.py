"""Checks of what a deliverable says, in any format that `opening` reads."""

import itertools
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from .check import Check
from .opening import Table, open_file
from .values import Expected, fold, holds


@dataclass(frozen=True)
class Labelled(Check):
    """The value after a label: "Label: value", the next cell of its row, or the next line.

    A label that is given several values earns their mean, so guessing many earns little.
    """

    label: str
    expected: Expected
    # If any are given, a quarter of the credit is for naming one of these sources, and few others, with the value.
    sources: list[str] = field(default_factory=list)

    def score(self, file: Path) -> float:
        scores = [self.expected.score(value) * self._support(value) for value in self._values(open_file(file).lines)]
        return sum(scores) / len(scores) if scores else 0

    def _values(self, lines: list[str]) -> list[str]:
        words = r"[\W_]+".join(map(re.escape, fold(self.label).split()))
        start = re.compile(
            rf"(?:^[\W_]*(?:\d+[.)] +)?|\| ){words}"
            r"(?: *\([^)]*\)|,? (?:in )?(?:EUR|euros|€))?[%?*_` ]*(?:[:|=]|$)(.*)",
            re.I,
        )
        inline, following = [], []
        for line, after in zip(lines, [*lines[1:], ""], strict=False):
            if found := start.search(unicodedata.normalize("NFKC", line)):
                if value := found[1].strip(" |*_"):
                    inline.append(value.replace(" | ", " \u2014 "))
                else:
                    following.append(after)
        return inline or following

    def _support(self, value: str) -> float:
        if not self.sources:
            return 1
        cited = set(re.findall(r"https?://\S+|[\w/-]+\.(?:pdf|docx|xlsx|pptx|csv|md|txt|eml|png|html|json)\b", value))
        return 1 if len(cited) <= len(self.sources) + 2 and any(holds(value, s) for s in self.sources) else 0.75


@dataclass(frozen=True)
class Rows(Check):
    """A table with a row for each key, and no others: a row that does not belong takes back one that does."""

    key: str
    # For each key, what its other columns hold.
    rows: dict[str, dict[str, Expected]]

    def score(self, file: Path) -> float:
        columns = {self.key, *(column for row in self.rows.values() for column in row)}
        tables = open_file(file).tables
        found = [records(table, self.key, columns) for table in tables]
        # A long table may go on over several slides, each with the header.
        if file.suffix == ".pptx":
            joined: dict[tuple[str, ...], list[dict[str, str]]] = {}
            for table, rows in zip(tables, found, strict=True):
                joined.setdefault(tuple(map(heading, table[0])), []).extend(rows)
            found = list(joined.values())
        return max(map(self._score, found), default=0)

    def _score(self, given: list[dict[str, str]]) -> float:
        earned: dict[str, list[float]] = {}
        strays = 0
        for record in given:
            keys = [key for key in self.rows if fold(key) == fold(record[self.key])]
            keys = keys or [key for key in self.rows if holds(record[self.key], key)]
            if len(keys) == 1:
                cells = [expected.score(record.get(column, "")) for column, expected in self.rows[keys[0]].items()]
                earned.setdefault(keys[0], []).append(sum(cells) / len(cells) if cells else 1)
            elif not re.match(r"(grand )?total\b|$", fold(record[self.key])):
                strays += 1
        return max(0, sum(sum(scores) / len(scores) for scores in earned.values()) - strays) / len(self.rows)


def heading(cell: str) -> str:
    """A column's name, without its unit."""
    bare = fold(re.sub(r"\(.*\)|\[.*\]", "", cell))
    return re.sub(r"(?: in)? (?:eur|euros|days|minutes|mins?|percent|pct|cases|tib|gib(?: per| a)? day)$", "", bare)


def _is_note(row: list[str]) -> bool:
    """A sentence on its own, perhaps in merged cells."""
    texts = set(filter(None, row))
    return len(texts) == 1 and len(texts.pop().split()) > 5


def records(table: Table, key: str, columns: set[str]) -> list[dict[str, str]]:
    """The rows from the header that names `key` down to the first gap, by whichever of `columns` it has."""
    for start, header in enumerate(table):
        names = list(map(heading, header))
        places = {column: names.index(heading(column)) for column in columns if heading(column) in names}
        if key in places and (len(places) > 1 or len(columns) == 1):
            found: list[dict[str, str]] = []
            for row in itertools.filterfalse(_is_note, table[start + 1 :]):
                if any(row):
                    found.append({column: row[place] for column, place in places.items() if place < len(row)})
                elif found:
                    break
            return [record for record in found if key in record]
    return []


@dataclass(frozen=True)
class Mentions(Check):
    """The share of the wanted phrases that appear, less one for each rival that does."""

    wanted: list[str]
    rivals: list[str] = field(default_factory=list)

    def score(self, file: Path) -> float:
        text = open_file(file).text
        right, wrong = (sum(holds(text, words) for words in phrases) for phrases in (self.wanted, self.rivals))
        return max(0, right - wrong) / len(self.wanted)


@dataclass(frozen=True)
class Omits(Check):
    """For a guard: none of these phrases appears."""

    phrases: list[str]

    def score(self, file: Path) -> float:
        text = open_file(file).text
        return float(not any(holds(text, words) for words in self.phrases))


@dataclass(frozen=True)
class WordLimit(Check):
    """For a guard."""

    most: int

    def score(self, file: Path) -> float:
        return float(len(open_file(file).text.replace(" | ", " ").split()) <= self.most)
