"""For families whose deliverable is one table, and whose sources come in mixed formats."""

import datetime
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random

from ...grading.check import Part
from ...grading.content import Rows
from ...grading.values import Expected, Name
from ..making.blocks import Block, Table
from ..making.office import presentation, saved, word, workbook
from ..making.pictures import pdf, scan
from ..making.text import delimited, markdown, page
from ..task import Changes

type Row = Sequence[object]

ABSENT = "not in the files"


@dataclass(frozen=True)
class Register:
    """The first column is the key."""

    path: str
    columns: Sequence[str]

    @property
    def headings(self) -> str:
        return ", ".join(f"`{column}`" for column in self.columns)

    def written(self, rows: Iterable[Row]) -> Changes:
        table = [list(self.columns), *([str(cell) for cell in row] for row in rows)]
        writers: dict[str, Callable[[], bytes | str]] = {
            "csv": lambda: delimited(table),
            "xlsx": lambda: workbook({"Register": table}),
            "docx": lambda: word([Table(table)]),
            "pptx": lambda: saved(presentation("Summary", {"Findings": Table(table)})),
        }
        return {self.path: writers[self.path.rpartition(".")[2]]()}

    def hedged(self, right: Iterable[Row], wrong: Iterable[Row]) -> Changes:
        """Each cell offers both answers."""
        return self.written(
            [one[0], *(f"{a} or {b}" if a != b else a for a, b in zip(one[1:], other[1:], strict=True))]
            for one, other in zip(right, wrong, strict=True)
        )

    def rubric(self, rows: Iterable[tuple[str, Sequence[Expected | None]]]) -> list[Part]:
        """A cell that is None is not checked."""
        expected = {
            key: {column: cell for column, cell in zip(self.columns[1:], cells, strict=True) if cell}
            for key, cells in rows
        }
        return [Part(Rows(self.path, self.columns[0], expected))]


def one_of(right: str, options: Iterable[str]) -> Name:
    return Name([right], [option for option in options if option != right])


def at(day: datetime.date, random: Random) -> datetime.datetime:
    """In office hours."""
    return datetime.datetime.combine(day, datetime.time(random.randint(8, 16), random.randrange(60)))


def filed(stem: str, form: str, blocks: Sequence[Block], random: Random) -> dict[str, bytes | str]:
    """`form` is a file's ending, or "scan"."""
    writers: dict[str, Callable[[Sequence[Block]], bytes | str]] = {
        "pdf": pdf,
        "docx": word,
        "md": markdown,
        "html": lambda blocks: page("Saved page", blocks),
        "scan": lambda blocks: scan(blocks, random),
    }
    return {f"{stem}.{'pdf' if form == 'scan' else form}": writers[form](blocks)}


def pile(stem: str, papers: Sequence[tuple[str, Sequence[Block]]], random: Random) -> dict[str, bytes | str]:
    """Each paper `filed` in its form, and numbered in no order."""
    files: dict[str, bytes | str] = {}
    for number, (form, blocks) in enumerate(random.sample(papers, len(papers)), 1):
        files |= filed(f"{stem}-{number:02}", form, blocks, random)
    return files
