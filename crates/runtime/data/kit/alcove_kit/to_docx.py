"""Writes a Word document with real styles, numbering and footnotes."""

import io
from typing import Any

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import XmlPart
from docx.shared import Pt, Twips
from docx.text.paragraph import Paragraph as WordParagraph

from . import theme
from .blocks import Block, Cards, Chart, Code, Document, Heading, Item, Paragraph, Picture, Quote, Spans, Table, plain
from .chart_picture import chart_picture
from .docx_styles import INDENT, MARGIN, PARAGRAPH_STYLES, add_numbering, border, new_document, xml
from .measure import column_widths, is_right_to_left, table_font_size

SEPARATORS = "".join(
    f'<w:footnote w:type="{kind}" w:id="{number}"><w:p><w:r><w:{kind}/></w:r></w:p></w:footnote>'
    for number, kind in ((-1, "separator"), (0, "continuationSeparator"))
)


def to_docx(document: Document, paper: tuple[float, float]) -> bytes:
    writer = Writer(document.title, paper)
    for block in document.with_title():
        writer.add(block)
    content = io.BytesIO()
    writer.document.save(content)
    return content.getvalue()


class Writer:
    def __init__(self, title: str, paper: tuple[float, float]) -> None:
        self.document = new_document(title, paper)
        self.width, self.height = (side - 2 * MARGIN for side in paper)
        # Looking a style up by name for each paragraph is most of the cost of a long table.
        self.style_ids = {name: self.document.styles[name].style_id for name in PARAGRAPH_STYLES}
        self.bullets = add_numbering(self.document, None)
        self.counting: dict[int, tuple[int, int]] = {}
        """For each depth, the list under way and its last number."""
        self.footnotes: Any = None
        self.after_table = False

    def add(self, block: Block) -> None:
        match block:
            case Heading(spans, level):
                self.paragraph(spans, f"Heading {level}" if level else "Title")
            case Paragraph(spans):
                self.paragraph(spans, "Normal")
            case Quote(spans):
                self.paragraph(spans, "Quote")
            case Code(spans):
                self.paragraph(spans, "Code")
            case Item():
                self.item(block)
            case Table():
                self.table(block)
            case Cards():
                self.table(block.as_table())
            case Chart():
                self.picture(chart_picture(block))
            case Picture():
                self.picture(block)
            case _:
                self.document.add_paragraph()._p.get_or_add_pPr().append(border("bottom", 4, theme.RULE))
        self.after_table = isinstance(block, Table | Cards)

    def paragraph(self, spans: Spans, style: str) -> Any:
        paragraph = self.document.add_paragraph()
        self.fill(paragraph, spans, style)
        if self.after_table and not style.startswith("Heading"):
            paragraph.paragraph_format.space_before = Pt(12)
        return paragraph

    def fill(self, paragraph: Any, spans: Spans, style: str) -> None:
        paragraph._p.style = self.style_ids[style]
        if is_right_to_left(plain(spans)):
            paragraph._p.pPr.append(xml("<w:bidi/>"))
        for span in spans:
            run = paragraph.add_run(span.text, "Hyperlink" if span.link else "Inline Code" if span.code else None)
            flags = {"bold": span.bold, "italic": span.italic, "strike": span.strike}
            if is_right_to_left(span.text):
                flags |= {"rtl": True, "cs_bold": span.bold}
            for name in filter(flags.get, flags):
                setattr(run.font, name, True)
            if span.footnote:
                run.style = "footnote reference"
                run._r.append(xml(f'<w:footnoteReference w:id="{self.footnote(list(span.footnote))}"/>'))
            if span.link:
                relation = paragraph.part.relate_to(span.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
                paragraph._p.append(xml(f'<w:hyperlink r:id="{relation}"/>'))
                paragraph._p[-1].append(run._r)

    def footnote(self, spans: Spans) -> int:
        if self.footnotes is None:
            name, root = PackURI("/word/footnotes.xml"), xml(f"<w:footnotes>{SEPARATORS}</w:footnotes>")
            self.footnotes = XmlPart(name, CONTENT_TYPE.WML_FOOTNOTES, root, self.document.part.package)
            # Styles are looked up through the part that holds the text.
            self.footnotes.get_style_id = self.document.part.get_style_id
            self.document.part.relate_to(self.footnotes, RELATIONSHIP_TYPE.FOOTNOTES)
        number = len(self.footnotes.element) - 1
        self.footnotes.element.append(xml(f'<w:footnote w:id="{number}"><w:p/></w:footnote>'))
        paragraph = WordParagraph(self.footnotes.element[-1][0], self.footnotes)
        paragraph.add_run(style="footnote reference")._r.append(xml("<w:footnoteRef/>"))
        paragraph.add_run(" ")
        self.fill(paragraph, spans, "footnote text")
        return number

    def item(self, item: Item) -> None:
        if item.continues:
            self.paragraph(item.spans, "List Continue").paragraph_format.left_indent = Twips(INDENT * (item.depth + 1))
            return
        self.counting = {depth: state for depth, state in self.counting.items() if depth <= item.depth}
        identity = self.bullets
        if item.number is not None:
            identity, last = self.counting.get(item.depth, (0, -2))
            if item.number != last + 1:
                identity = add_numbering(self.document, item.number)
            self.counting[item.depth] = (identity, item.number)
        paragraph = self.paragraph(item.spans, "List Bullet" if item.number is None else "List Number")
        numbering = paragraph._p.pPr.get_or_add_numPr()
        numbering.get_or_add_ilvl().val, numbering.get_or_add_numId().val = min(item.depth, 8), identity

    def table(self, table: Table) -> None:
        if self.after_table:
            # Word joins tables that touch.
            self.document.add_paragraph(style="Table Text")
        size = table_font_size(table, self.width)
        grid = self.document.add_table(0, len(table.aligns), "Report Table")
        grid.autofit = False
        for column, width in zip(grid.columns, column_widths(table, self.width, size), strict=True):
            column.width = Pt(width)
        for index, cells in enumerate(table.rows):
            row = grid.add_row()
            row._tr.get_or_add_trPr().append(xml("<w:tblHeader/>" if index == 0 else "<w:cantSplit/>"))
            for cell, spans, align in zip(row.cells, cells, table.aligns, strict=True):
                paragraph = cell.paragraphs[0]
                self.fill(paragraph, spans, "Table Text" if index else "Table Heading")
                if align != "left":
                    paragraph.alignment = getattr(WD_ALIGN_PARAGRAPH, align.upper())
                if size < PARAGRAPH_STYLES["Table Text"][0]:
                    for run in paragraph.runs:
                        run.font.size = Pt(size)

    def picture(self, picture: Picture) -> None:
        paragraph = self.paragraph([], "Figure")
        width, height = picture.fitted(self.width, self.height * 0.7)
        shape = paragraph.add_run().add_picture(io.BytesIO(picture.data), Pt(width), Pt(height))
        shape._inline.attrib.update({"distL": "0", "distR": "0"})
        shape._inline.docPr.set("descr", picture.description)
        if picture.caption:
            paragraph.paragraph_format.keep_with_next = True
            self.document.add_paragraph(picture.caption, "Caption")
