"""Opens a deliverable as a reader would see it: lines of text, and tables."""

import csv
import datetime
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

type Table = list[list[str]]


@dataclass(frozen=True)
class Opened:
    # In reading order. A table's row is one line, with " | " between its cells.
    lines: list[str]
    tables: list[Table]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def open_file(file: Path) -> Opened:
    readers = {".csv": _csv, ".xlsx": _workbook, ".docx": _word, ".pptx": _slides, ".pdf": _pdf, ".html": _html}
    blocks = list(readers.get(file.suffix, _markdown)(file))
    lines = [
        line
        for block in blocks
        for line in (block.splitlines() if isinstance(block, str) else (" | ".join(filter(None, row)) for row in block))
    ]
    return Opened([line.strip() for line in lines if line.strip()], [b for b in blocks if not isinstance(b, str)])


# Each reader imports its own library, since most tasks need one and starting is most of a verifier's time.


def _csv(file: Path) -> Iterator[str | Table]:
    text = file.read_text(encoding="utf-8-sig")
    separator = max(",;\t", key=text.partition("\n")[0].count)
    yield [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(text), delimiter=separator)]


def _markdown(file: Path) -> Iterator[str | Table]:
    for block in re.split(r"((?:^ *\|.*\n?)+)", file.read_text(encoding="utf-8-sig"), flags=re.M):
        if block.lstrip().startswith("|"):
            rows = (line.strip().strip("|").split("|") for line in block.splitlines() if line.strip(" |:-"))
            yield [[cell.strip(" *`") for cell in row] for row in rows]
        else:
            yield block.replace("**", "")


def _workbook(file: Path) -> Iterator[str | Table]:
    yield from sheets(file).values()


def sheets(file: Path) -> dict[str, Table]:
    """A formula counts for its stored value, and is calculated where it has none."""
    import ironcalc
    import openpyxl

    written, stored = openpyxl.load_workbook(file), openpyxl.load_workbook(file, data_only=True)
    model = None
    tables: dict[str, Table] = {}
    for index, sheet in enumerate(written.worksheets):
        tables[sheet.title] = []
        for row in sheet.iter_rows():
            values = [stored[sheet.title].cell(cell.row, cell.column).value for cell in row]
            for position, cell in enumerate(row):
                # XlsxWriter stores 0 for every formula.
                if cell.data_type == "f" and not values[position]:
                    if model is None:
                        model = ironcalc.load_from_xlsx(str(file))
                        model.evaluate()
                    values[position] = model.get_cell_value(index, cell.row, cell.column)
                    if cell.is_date and isinstance(values[position], float):
                        values[position] = openpyxl.utils.datetime.from_excel(values[position])
            tables[sheet.title].append([_cell(value) for value in values])
    return tables


def _cell(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, float):
        return f"{value:.8f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value).strip()


def _word(file: Path) -> Iterator[str | Table]:
    """With tracked changes accepted."""
    import docx

    def text(element: Any) -> str:
        pieces = element.xpath(".//w:t | .//w:br | .//w:r/w:tab")
        return "".join(piece.text or "" if piece.tag.endswith("}t") else f"{piece}" for piece in pieces)

    for block in docx.Document(str(file)).iter_inner_content():
        if isinstance(block, docx.table.Table):
            yield [[text(cell._tc).strip() for cell in row.cells] for row in block.rows]
        else:
            yield text(block._p)


def _slides(file: Path) -> Iterator[str | Table]:
    import pptx

    for slide in pptx.Presentation(str(file)).slides:
        yield from slide_blocks(slide.shapes)


def slide_blocks(shapes: Any) -> Iterator[str | Table]:
    for shape in shapes:
        if hasattr(shape, "shapes"):
            yield from slide_blocks(shape.shapes)
        elif shape.has_text_frame:
            yield shape.text_frame.text
        elif getattr(shape, "has_table", False):
            yield [[cell.text.strip() for cell in row.cells] for row in shape.table.rows]


def _pdf(file: Path) -> Iterator[str | Table]:
    import pypdf

    yield from (page.extract_text() for page in pypdf.PdfReader(file).pages)


def _html(file: Path) -> Iterator[str | Table]:
    """As it shows with scripts off."""
    import lxml.html

    page = lxml.html.document_fromstring(file.read_text())
    for unseen in page.xpath("//script | //style | //template"):
        unseen.drop_tree()
    tables = page.xpath("//table")
    found = [[[" ".join(c.text_content().split()) for c in r.xpath("th | td")] for r in t.iter("tr")] for t in tables]
    for table in tables:
        table.drop_tree()
    for inline in page.xpath("//p//* | //li/b | //li/strong | //li/span | //li/em"):
        if inline.tag != "br":
            inline.drop_tag()
    yield "\n".join(" ".join(piece.split()) for piece in page.itertext())
    yield from found
