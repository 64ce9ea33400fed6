"""Fenced blocks that hold data (chart, table and kpi), and the files that Markdown names."""

import csv
import io
import re
from pathlib import Path
from urllib.parse import unquote

from .blocks import Block, Cards, Chart, Code, Picture, Span, Spans, Table, plain
from .command import Mistake, read_text

AMOUNT = re.compile(r"([-\u2212+]?)([$€£¥₹]?) ?(-?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?) ?(%?)")
FIGURE = re.compile(r"[-\u2212+(~≈<>]*(?:[A-Z]{3} )?[$€£¥₹]? ?-?\d[\d,. ]*(?:%|[kKMBx€]|bn|m|pp| [A-Z]{3})?\)?")
BLANKS = ("", "-", "\u2013", "—", "n/a", "nan")
MOST_POINTS = {"bar": 60, "line": 5000, "pie": 8}
MOST_ROWS = 5000


def parse_fence(info: str, body: str, folder: Path) -> Block:
    name, _, rest = info.strip().partition(" ")
    if name == "chart":
        return parse_chart(rest.strip(), body, folder)
    if name == "table":
        rows = read_rows(body, folder)
        if len(rows) > MOST_ROWS + 1:
            raise Mistake(f"a table has over {MOST_ROWS} rows. Summarise it first, or make a spreadsheet.")
        return make_table([[[Span(tidy(cell))] for cell in row] for row in rows], [""] * len(rows[0]))
    if name == "kpi":
        return parse_cards(body, folder)
    return Code([Span(body.rstrip("\n").expandtabs(4), code=True)])


def tidy(cell: str) -> str:
    """Drops the noise of binary fractions, as in 0.30000000000000004."""
    return f"{float(cell):.12g}" if re.fullmatch(r"-?\d{1,11}\.\d*(0{6}|9{6})\d{1,3}", cell) else cell


def make_table(rows: list[list[Spans]], aligns: list[str]) -> Table:
    def natural(column: int) -> str:
        cells = [text for row in rows[1:] if (text := plain(row[column]).strip()).lower() not in BLANKS]
        figures = sum(bool(FIGURE.fullmatch(cell)) for cell in cells)
        return "right" if cells and figures >= 0.7 * len(cells) else "left"

    return Table(rows, [align or natural(column) for column, align in enumerate(aligns)])


def locate(name: str, folder: Path) -> Path:
    if re.match(r"https?://", name):
        raise Mistake(f"{name} is on the network, which cannot be reached. Use a local file.")
    for path in (folder / name, Path(name)):
        if path.is_file():
            return path
    raise Mistake(f"the Markdown names {name}, which does not exist. Make it first, or correct the name.")


def read_rows(body: str, folder: Path) -> list[list[str]]:
    body = body.strip()
    if "\n" not in body and body.lower().endswith(".csv"):
        body = read_text(locate(body, folder))
    rows = [[cell.strip() for cell in row] for row in csv.reader(io.StringIO(body), skipinitialspace=True) if row]
    if len(rows) < 2:
        raise Mistake("a chart or table block needs CSV with a header and rows, or the name of a .csv file.")
    for row in rows:
        if len(row) != len(rows[0]):
            raise Mistake(
                f"the row {','.join(row)[:60]!r} has {len(row)} values and its header {len(rows[0])}. "
                "Write numbers without commas, and quote text that has one."
            )
    return rows


def parse_chart(info: str, body: str, folder: Path) -> Chart:
    kind, _, title = info.partition(" ")
    if kind not in MOST_POINTS:
        raise Mistake(f"{kind!r} is not a kind of chart. Begin the block with chart bar, chart line or chart pie.")
    header, *rows = read_rows(body, folder)
    if len(header) < 2 or (kind == "pie" and len(header) > 2):
        raise Mistake("a chart needs a column of labels, then columns of numbers (a pie has only one).")
    if len(rows) > MOST_POINTS[kind]:
        raise Mistake(f"{len(rows)} rows are too many for a {kind} chart. Group them into {MOST_POINTS[kind]} at most.")
    title = title.strip("\"' ") or (header[1] if len(header) == 2 else "")
    series = [(name, [parse_amount(row[n], name) for row in rows]) for n, name in enumerate(header) if n]
    units = {(found[2], found[4]) for row in rows for cell in row[1:] if cell and (found := AMOUNT.fullmatch(cell))}
    chart = Chart(kind, title, [row[0] for row in rows], series, *(units.pop() if len(units) == 1 else ("", "")))
    if not chart.values:
        raise Mistake("a chart has no numbers. Fill in its values.")
    if kind == "pie" and (min(chart.values) < 0 or not sum(chart.values)):
        raise Mistake("a pie needs positive values. Use chart bar.")
    return chart


def parse_amount(cell: str, column: str) -> float | None:
    if cell.lower() in BLANKS:
        return None
    found = AMOUNT.fullmatch(cell)
    if not found or not re.match(r"-?\.?\d", found[3]):
        raise Mistake(f"{cell!r} in the chart's column {column!r} is not a number. Only the first column may be text.")
    return float(found[3].replace(",", "")) * (-1 if found[1] in ("-", "\u2212") else 1)


def parse_cards(body: str, folder: Path) -> Cards:
    if re.fullmatch(r"[^:|\n]+\.txt", body.strip()):
        body = read_text(locate(body.strip(), folder))
    lines = [re.fullmatch(r"(.+?)[:|](.+?)(?:\|(.*))?", line) for line in body.splitlines() if line.strip()]
    if not lines or not all(lines):
        raise Mistake("write each line of a kpi block as `Label: value` or `Label: value | note`.")
    return Cards([(line[1].strip(), line[2].strip(), (line[3] or "").strip()) for line in lines if line])


def load_picture(address: str, caption: str, folder: Path) -> Picture:
    from PIL import Image, ImageOps, UnidentifiedImageError

    path = locate(unquote(address), folder)
    try:
        original = Image.open(path)
    except UnidentifiedImageError:
        raise Mistake(f"{path} is not a picture that can be embedded. Save it as PNG or JPEG.") from None
    kind = "jpeg" if original.format in ("JPEG", "MPO") else "png"
    # Encoding it again applies a camera's rotation and leaves its metadata behind.
    image = ImageOps.exif_transpose(original).convert("RGB" if kind == "jpeg" else "RGBA")
    image.thumbnail((2600, 2600))
    data = io.BytesIO()
    image.save(data, kind, quality=90)
    return Picture(data.getvalue(), kind, image.width, image.height, caption, caption or path.stem)
