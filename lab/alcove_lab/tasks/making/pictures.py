"""PDFs, scans of them, and charts."""

import io
from collections.abc import Sequence
from random import Random
from typing import Any
from xml.sax.saxutils import escape

import pypdfium2
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFilter
from reportlab import platypus
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from .blocks import Block, Heading, Picture, Table

_STYLES = getSampleStyleSheet()
_RULED = [
    ("GRID", (0, 0), (-1, -1), 0.4, "grey"),
    ("FONTNAME", (0, 0), (-1, 0), "Helvetica-Bold"),
    ("FONTSIZE", (0, 0), (-1, -1), 9),
]


def pdf(blocks: Sequence[Block]) -> bytes:
    """A table's cells do not wrap."""

    def one(block: Block) -> Any:
        match block:
            case Heading(text, level):
                return platypus.Paragraph(escape(text), _STYLES[f"Heading{level}"])
            case Table(rows):
                cells = [[str(cell) for cell in row] for row in rows]
                return platypus.Table(cells, style=_RULED, repeatRows=1, hAlign="LEFT", spaceBefore=8, spaceAfter=8)
            case Picture(png):
                return platypus.Image(io.BytesIO(png), 440, 300, kind="proportional")
        return platypus.Paragraph(escape(block), _STYLES["BodyText"])

    file = io.BytesIO()
    platypus.SimpleDocTemplate(file, pagesize=A4, invariant=True).build(list(map(one, blocks)))
    return file.getvalue()


def scan(blocks: Sequence[Block], random: Random) -> bytes:
    """A PDF with no text in it: each page a little askew, soft and specked."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=A4, invariant=True)
    for page in pypdfium2.PdfDocument(pdf(blocks)):
        image = page.render(scale=200 / 72, grayscale=True).to_pil()
        image = image.rotate(random.uniform(-0.6, 0.6), Image.Resampling.BILINEAR, fillcolor=255)
        pen = ImageDraw.Draw(image)
        for _ in range(300):
            pen.point((random.randrange(image.width), random.randrange(image.height)), random.randint(90, 200))
        jpeg = io.BytesIO()
        image.filter(ImageFilter.GaussianBlur(0.5)).save(jpeg, "JPEG", quality=55)
        canvas.drawImage(ImageReader(jpeg), 0, 0, *A4)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def bar_chart(title: str, labels: Sequence[str], values: Sequence[float]) -> bytes:
    """A PNG with each value beside its label. At the ends of the bars, OCR would read them out of order."""
    figure = Figure(figsize=(8, 4.5), dpi=150, layout="tight")
    axes = figure.subplots()
    named = [f"{label}: {value:,g}" for label, value in zip(labels, values, strict=True)]
    axes.barh(named[::-1], values[::-1], color="#9ec5e8")
    axes.set_title(title)
    axes.set_xticks([])
    axes.tick_params(length=0, labelsize=12, pad=8)
    axes.spines[:].set_visible(False)
    file = io.BytesIO()
    figure.savefig(file, format="png", metadata={"Software": None})
    return file.getvalue()
