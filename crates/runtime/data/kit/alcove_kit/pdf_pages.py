"""Redraws a PDF page as a picture with black boxes, under an invisible layer of its other words."""

import io
import re
import zlib
from typing import Any

import pypdfium2.raw as pdfium
from PIL import ImageDraw
from pypdf.generic import DecodedStreamObject, NameObject, StreamObject, read_object

SCALE = 200 / 72
LONGEST_SIDE = 5000
LOSSLESS_BYTES = 700_000
FONT = (
    "<< /Type /Font /Subtype /Type0 /BaseFont /Invisible /Encoding /Identity-H /DescendantFonts [ << /Type /Font "
    "/Subtype /CIDFontType2 /BaseFont /Invisible /DW 1000 /CIDToGIDMap /Identity /CIDSystemInfo << /Registry (Adobe) "
    "/Ordering (Identity) /Supplement 0 >> /FontDescriptor << /Type /FontDescriptor /FontName /Invisible /Flags 4 "
    "/FontBBox [ 0 -200 1000 800 ] /ItalicAngle 0 /Ascent 800 /Descent -200 /CapHeight 700 /StemV 80 >> >> ] >>"
)

type Box = tuple[float, float, float, float]


def page_text(page: Any) -> str:
    """One character for each of PDFium's, so that an offset names a box."""
    letters = page.get_textpage()
    codes = (pdfium.FPDFText_GetUnicode(letters, index) for index in range(letters.count_chars()))
    return "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)


def line_boxes(letters: Any, text: str, start: int, end: int) -> list[Box]:
    """The boxes around a stretch of text, one for each line that it touches."""
    boxes: list[Box] = []
    for index in (index for index in range(start, end) if not text[index].isspace()):
        box = union(letters.get_charbox(index), letters.get_charbox(index, loose=True))
        height = box[3] - box[1]
        if boxes and abs(boxes[-1][1] - box[1]) < height / 2 and box[0] - boxes[-1][2] < height * 1.5:
            box = union(boxes.pop(), box)
        boxes.append(box)
    return boxes


def union(a: Box, b: Box) -> Box:
    return min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])


def parse(source: str) -> Any:
    return read_object(io.BytesIO(source.encode()), None)


def stream(writer: Any, source: str) -> Any:
    content = DecodedStreamObject()
    content.set_data(source.encode())
    return writer._add_object(content.flate_encode())


def add_redrawn_page(writer: Any, page: Any, spans: list[tuple[int, int]]) -> None:
    rotation = page.get_rotation()
    text, letters = page_text(page), page.get_textpage()
    page.set_rotation(0)
    left, bottom, right, top = page.get_bbox()
    width, height = right - left, top - bottom
    image = page.render(scale=min(SCALE, LONGEST_SIDE / max(width, height))).to_pil().convert("RGB")
    scale, pen = image.width / width, ImageDraw.Draw(image)
    shown = list(text)
    for start, end in spans:
        shown[start:end] = [letter if letter.isspace() else "\0" for letter in text[start:end]]
        for x0, y0, x1, y1 in line_boxes(letters, text, start, end):
            corners = (x0 - left - 0.7, top - y1 - 0.3, x1 - left + 0.7, top - y0 + 0.3)
            pen.rectangle([corner * scale for corner in corners], fill="black")
    layer, alphabet = text_layer(letters, "".join(shown))
    font = parse(FONT)
    font[NameObject("/ToUnicode")] = stream(writer, unicode_map(alphabet))
    resources = parse("<< /Font << >> /XObject << >> >>")
    resources["/Font"][NameObject("/Words")] = writer._add_object(font)
    resources["/XObject"][NameObject("/Picture")] = writer._add_object(picture(image))
    drawing = f"q {width:.2f} 0 0 {height:.2f} 0 0 cm /Picture Do Q 1 0 0 1 {-left:.2f} {-bottom:.2f} cm\n{layer}"
    new = writer.add_blank_page(width, height)
    new.update({NameObject("/Resources"): resources, NameObject("/Contents"): stream(writer, drawing)})
    new.rotation = rotation


def text_layer(letters: Any, text: str) -> tuple[str, dict[str, int]]:
    """Operators that write each word invisibly in its place, and the code that they give each character."""
    alphabet: dict[str, int] = {}
    operators = []
    for word in re.finditer(r"\0+|[^\s\0\x02\ufffe]+[\x02\ufffe]?", text):
        boxes = line_boxes(letters, text, *word.span())
        x0, y0, x1, y1 = union(boxes[0], boxes[-1])
        # One block stands for a removed word, whatever its length.
        written = "█" if word[0][0] == "\0" else re.sub("[\x02\ufffe]", "-", word[0])
        advance, size = max(x1 - x0, 0.1) / len(written), max(y1 - y0, 1)
        written += " " * text[word.end() : word.end() + 1].isspace()
        codes = "".join(f"{alphabet.setdefault(letter, len(alphabet) + 1):04X}" for letter in written)
        operators.append(f"{advance:.3f} 0 0 {size:.2f} {x0:.2f} {y0 + size / 5:.2f} Tm <{codes}> Tj")
    return "BT 3 Tr /Words 1 Tf\n" + "\n".join(operators) + "\nET", alphabet


def unicode_map(alphabet: dict[str, int]) -> str:
    entries = (f"<{code:04X}> <{letter.encode('utf-16-be', 'replace').hex()}>" for letter, code in alphabet.items())
    return (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap /CMapName /Words def /CMapType 2 def\n"
        "1 begincodespacerange <0000> <FFFF> endcodespacerange\n"
        + "".join(f"1 beginbfchar\n{entry}\nendbfchar\n" for entry in entries)
        + "endcmap CMapName currentdict /CMap defineresource pop end end"
    )


def picture(image: Any) -> Any:
    data, encoding = zlib.compress(image.tobytes()), "FlateDecode"
    if len(data) > LOSSLESS_BYTES:
        photo = io.BytesIO()
        image.save(photo, "jpeg", quality=85)
        data, encoding = photo.getvalue(), "DCTDecode"
    fields = parse(
        f"<< /Type /XObject /Subtype /Image /Width {image.width} /Height {image.height} "
        f"/ColorSpace /DeviceRGB /BitsPerComponent 8 /Filter /{encoding} >>"
    )
    return StreamObject.initialize_from_dictionary({**fields, "__streamdata__": data})
