"""How well and how fast PDFs and large tables are read, beside other readers."""

import csv
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import ALCOVE, adjacency
from .peers import PEERS, count_tokens
from .report import print_table
from .timing import timed

READERS = PEERS / "readers"
PYTHON = READERS / "bin/python"
PACKAGES = ["pymupdf4llm==2.2.*", "liteparse==2.21.*", "pandas"]
# Each is given all the files at once, and so pays for starting only once. Alcove starts for each file.
PEER_CODE = {
    "pymupdf4llm": "import pymupdf4llm as p\nread = lambda path: p.to_markdown(path, use_ocr=False)",
    "liteparse": "import liteparse as p\nparser = p.LiteParse(ocr_enabled=False, output_format='markdown', quiet=True)"
    "\nread = lambda path: parser.parse(path).text",
}
EACH_FILE = "\nimport sys\nfor path in sys.argv[1:]: print(read(path), end='\\0')"
JOIN = """import itertools, pymupdf, sys
book = pymupdf.open()
for path in itertools.cycle(sys.argv[2:]):
    if len(book) >= 1000: break
    book.insert_pdf(pymupdf.open(path))
book.select(range(1000)); book.save(sys.argv[1])"""


def install_readers() -> None:
    if not READERS.exists():
        subprocess.run([sys.executable, "-m", "venv", READERS], check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *PACKAGES], check=True, stdout=sys.stderr)


def _pdf_rows(files: list[Path]) -> Iterator[list[str]]:
    truths = [adjacency.labelled(path.with_name(f"{path.stem}-str.xml")) for path in files]
    pages = sum(timed(ALCOVE, "read", "--json", path).output.count("\n") for path in files)
    commands: dict[str, list[str | Path]] = {
        "Alcove": ["bash", "-c", 'for file; do "$0" read --all "$file"; printf "\\0"; done', ALCOVE],
        **{name: [PYTHON, "-c", code + EACH_FILE] for name, code in PEER_CODE.items()},
    }
    for name, command in commands.items():
        run = timed(*command, *files)
        score = adjacency.f1(list(zip(truths, map(adjacency.written, run.output.split("\0")[:-1]), strict=True)))
        yield [name, f"{score:.3f}", f"{run.cpu_seconds / pages * 1000:.1f}"]


def _orders(path: Path, rows: int) -> Path:
    pick = random.Random(rows)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["id", "day", "region", "customer", "postcode", "quantity", "price", "note", "invoice", "paid"])
        for row in range(rows):
            day = f"202{pick.randrange(6)}-{pick.randint(1, 12):02}-{pick.randint(1, 28):02}"
            who = [pick.choice(["North", "South"]), f"Customer {pick.randrange(50_000)}", f"{pick.randrange(10**5):05}"]
            sale = [pick.randint(1, 50), f"{pick.uniform(1, 900):.2f}", pick.choice(["", "rush, by air", "gift"])]
            table.writerow([row, day, *who, *sale, f"INV-{row:07}", pick.choice(["yes", "no"])])
    return path


def _size_rows(files: list[Path], scratch: Path) -> Iterator[list[str]]:
    def row(name: str, *command: str | Path) -> list[str]:
        run = min((timed(*command) for _ in range(3)), key=lambda run: run.seconds)
        tokens = f"{count_tokens(run.output):,}" if 0 < len(run.output) < 100_000 else ""
        return [name, f"{run.seconds:.2f}", f"{run.cpu_seconds:.2f}", f"{run.peak_megabytes:.0f}", tokens]

    book = scratch / "book.pdf"
    timed(PYTHON, "-c", JOIN, book, *files)
    yield row("1,000-page PDF: outline and first pages", ALCOVE, "read", book)
    yield row("1,000-page PDF: all", ALCOVE, "read", "--all", book)
    yield row("The same, by liteparse", PYTHON, "-c", PEER_CODE["liteparse"] + EACH_FILE, book)
    for rows in (50_000, 10_000_000, 1_000_000):
        orders = _orders(scratch / "orders.csv", rows)
        yield row(f"Profile of {rows:,} rows", ALCOVE, "read", orders)
    describe = "import pandas, sys; pandas.read_csv(sys.argv[1]).describe(include='all')"
    yield row("The same, by pandas' `describe`", PYTHON, "-c", describe, orders)


def main(folder: Path) -> None:
    files = sorted(folder.glob("*.pdf"))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ALCOVE_HOME"] = f"{scratch}/home"
        print_table(["Reader", "Table F1", "CPU ms a page"], _pdf_rows(files))
        print()
        print_table(["Job", "Seconds", "CPU seconds", "Peak MB", "Tokens"], _size_rows(files, Path(scratch)))
