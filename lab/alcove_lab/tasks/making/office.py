"""Word, Excel and PowerPoint files."""

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

import docx
import openpyxl
import pptx
from docx.shared import Cm
from openpyxl.styles import Font
from pptx.util import Inches

from .blocks import Block, Heading, Picture, Rows, Table


def saved(document: Any) -> bytes:
    """A document of python-docx, python-pptx or openpyxl, without the time at which it was saved."""
    timed, timeless = io.BytesIO(), io.BytesIO()
    document.save(timed)
    with zipfile.ZipFile(timed) as source, zipfile.ZipFile(timeless, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name == "docProps/core.xml":
                content = re.sub(rb"\d{4}-\d\d-\d\dT[\d:]+Z", b"2026-01-01T00:00:00Z", content)
            elif name.endswith(".xlsx"):
                content = saved(openpyxl.load_workbook(io.BytesIO(content)))
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return timeless.getvalue()


def word_document(blocks: Sequence[Block]) -> Any:
    """To be changed further, and then `saved`."""
    document = docx.Document()
    for block in blocks:
        match block:
            case Heading(text, level):
                document.add_heading(text, level)
            case Table(rows):
                table = document.add_table(0, len(rows[0]), "Table Grid")
                for row in rows:
                    for cell, value in zip(table.add_row().cells, row, strict=True):
                        cell.text = str(value)
            case Picture(png):
                document.add_picture(io.BytesIO(png), Cm(15))
            case str():
                document.add_paragraph(block)
    return document


def word(blocks: Sequence[Block]) -> bytes:
    return saved(word_document(blocks))


def workbook(sheets: Mapping[str, Rows]) -> bytes:
    """Text that begins with = is a formula, with no stored value."""
    book = openpyxl.Workbook()
    book.remove(book.worksheets[0])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
        for cell in sheet[1]:
            cell.font = Font(bold=True)
            sheet.column_dimensions[cell.column_letter].width = 18
    return saved(book)


def presentation(title: str, slides: Mapping[str, Sequence[str] | Table | Picture]) -> Any:
    """A title slide, and then bullets, a table or a picture under each heading. To be `saved`."""
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[0]).shapes.title.text = title
    for heading, content in slides.items():
        slide = deck.slides.add_slide(deck.slide_layouts[5 if isinstance(content, Table | Picture) else 1])
        slide.shapes.title.text = heading
        left, top, width = Inches(0.5), Inches(1.6), Inches(9)
        match content:
            case Table(rows):
                table = slide.shapes.add_table(len(rows), len(rows[0]), left, top, width, Inches(0.4 * len(rows))).table
                for cell, value in zip(table.iter_cells(), (value for row in rows for value in row), strict=True):
                    cell.text = str(value)
            case Picture(png):
                slide.shapes.add_picture(io.BytesIO(png), left, top, width)
            case _:
                slide.placeholders[1].text = "\n".join(content)
    return deck
