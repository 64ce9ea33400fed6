"""Writes a PDF through Typst. All of the document's text goes in as string literals, never as markup."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pypdfium2

from . import theme
from .blocks import Block, Cards, Chart, Code, Document, Heading, Item, Paragraph, Picture, Quote, Spans, Table, plain
from .chart_picture import chart_picture
from .command import Mistake
from .measure import column_widths, is_right_to_left, table_font_size

MARGIN = 66
# Typst lets a longer cell run over the foot of the page unless it may break.
UNBROKEN_CELL = 300


def to_pdf(document: Document, paper: tuple[float, float]) -> tuple[bytes, int]:
    """The file and its number of pages."""
    typst = shutil.which("typst", path=Path(sys.prefix, "bin")) or shutil.which("typst")
    if not typst:
        raise Mistake("the typst program is missing. Write a .docx or .html, or ask the user to run `alcove setup`.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        writer = Writer(folder, paper)
        body = "".join(writer.block(block) for block in document.with_title())
        (folder / "main.typ").write_text(preamble(document.title, paper, body) + body, encoding="utf-8")
        fonts = ["--ignore-system-fonts", "--font-path", str(Path(sys.prefix, "fonts"))]
        result = subprocess.run([typst, "compile", *fonts, "main.typ"], cwd=folder, capture_output=True, text=True)
        if result.returncode:
            cause = result.stderr.strip().partition("\n")[0]
            raise Mistake(f"the PDF could not be typeset ({cause}). Simplify that part, or write a .docx.")
        content = (folder / "main.pdf").read_bytes()
    return content, len(pypdfium2.PdfDocument(content))


def preamble(title: str, paper: tuple[float, float], body: str) -> str:
    # Han characters are drawn differently in Japan, Korea and China.
    region = "JP" if re.search("[\u3040-\u30ff]", body) else "KR" if re.search("[\uac00-\ud7af]", body) else "SC"
    fonts = ["Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", f"Noto Sans CJK {region}", "DejaVu Sans"]
    colours = ("ink", "navy", "muted", "rule", "tint", "accent")
    lines = [f'#let {name} = rgb("{getattr(theme, name.upper())}")' for name in colours]
    lines += [
        f"#let (paper, margin) = (({paper[0]}pt, {paper[1]}pt), {MARGIN}pt)",
        f"#let fonts = {array([literal(font) for font in fonts])}",
        f"#set document(title: {literal(title)})",
        Path(__file__).with_name("page.typ").read_text(encoding="utf-8"),
    ]
    return "\n".join(lines)


def literal(text: str) -> str:
    return '"' + re.sub(r'["\\\x00-\x1f\x85\u2028\u2029]', lambda found: f"\\u{{{ord(found[0]):x}}}", text) + '"'


def array(items: list[str]) -> str:
    return "(" + "".join(f"{item}," for item in items) + ")"


def inline(spans: Spans) -> str:
    parts = []
    for span in spans:
        code = f"{'raw' if span.code else 'text'}({literal(span.text)})"
        if span.footnote:
            code = f"footnote({inline(list(span.footnote))})"
        for function, applies in (("strong", span.bold), ("emph", span.italic), ("strike", span.strike)):
            code = f"{function}({code})" if applies else code
        parts.append(f"link({literal(span.link)}, {code})" if span.link else code)
    return "[" + "".join(f"#{part};" for part in parts) + "]"


class Writer:
    def __init__(self, folder: Path, paper: tuple[float, float]) -> None:
        self.folder = folder
        self.width, self.height = (side - 2 * MARGIN for side in paper)
        self.pictures = 0
        self.direction = "ltr"

    def block(self, block: Block) -> str:
        if isinstance(block, Item):
            marker = "  " if block.continues else "- " if block.number is None else f"{block.number}. "
            turn = "" if block.depth or block.continues else self.turn(block.spans)
            return f"{turn}\n{'    ' * block.depth}{marker}#{inline(block.spans)}\n"
        turn = self.turn(block.spans) if isinstance(block, Heading | Paragraph | Quote | Code) else ""
        return f"{turn}\n#{self.expression(block)}\n"

    def turn(self, spans: Spans) -> str:
        before, self.direction = self.direction, "rtl" if is_right_to_left(plain(spans)) else "ltr"
        return "" if before == self.direction else f"\n#set text(dir: {self.direction})\n"

    def expression(self, block: Block) -> str:
        match block:
            case Heading(spans, level):
                return f"heading(level: {level}, {inline(spans)})" if level else f"opening({inline(spans)})"
            case Paragraph(spans):
                return f"par({inline(spans)})"
            case Quote(spans):
                return f"quotation({inline(spans)})"
            case Code(spans):
                return f"raw(block: true, {literal(plain(spans))})"
            case Table():
                return self.table(block)
            case Cards():
                return self.table(block.as_table())
            case Chart():
                return self.picture(chart_picture(block))
            case Picture():
                return self.picture(block)
        return "line(length: 100%, stroke: 0.5pt + rule)"

    def table(self, table: Table) -> str:
        size = table_font_size(table, self.width)
        columns = array([f"{width:.1f}fr" for width in column_widths(table, self.width, size)])
        aligns = array([align.replace("left", "start") for align in table.aligns])
        cells = [
            f"table.cell(breakable: {str(len(plain(cell)) > UNBROKEN_CELL).lower()}, {inline(cell)})"
            for row in table.rows[1:]
            for cell in row
        ]
        return f"grid-of({size}pt, {columns}, {aligns}, {array(list(map(inline, table.rows[0])))}, {array(cells)})"

    def picture(self, picture: Picture) -> str:
        self.pictures += 1
        name = f"{self.pictures}.{picture.format}"
        (self.folder / name).write_bytes(picture.data)
        width, _ = picture.fitted(self.width, self.height * 0.7)
        caption = literal(picture.caption) if picture.caption else "none"
        return f'figure(image("{name}", width: {width:.1f}pt, alt: {literal(picture.description)}), caption: {caption})'
