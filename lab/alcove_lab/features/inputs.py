"""Seeded documents and folders of any size. Each ends with the same sentence, to show that it was read to its end."""

import functools
from collections.abc import Callable
from pathlib import Path
from random import Random

from ..tasks.making import filler, office, pictures, text
from ..tasks.making.blocks import Block, Heading, Rows, Table
from ..tasks.world import invent

LAST_WORDS = "The walrus clause was agreed"
_WORLD = invent("test", 1)


def prose(seed: int, paragraphs: int) -> list[str]:
    return filler.paragraphs(_WORLD, Random(seed), paragraphs)


def _orders(count: int) -> Rows:
    orders = enumerate(Random(count).choices(_WORLD.orders, k=count), 1)
    rows = ([n, str(one.day), one.product.name, one.buyer.name, one.quantity, one.product.price] for n, one in orders)
    return [["Number", "Day", "Product", "Buyer", "Quantity", "Price"], *rows]


def _table(rows: int) -> Rows:
    return [*_orders(rows - 1), [rows, "2026-11-16", LAST_WORDS, "Nobody", 1, 1.0]]


def _report(pages: int) -> list[Block]:
    """A page has a heading and eight paragraphs, and every fourth a table."""
    blocks: list[Block] = []
    for page in range(pages):
        blocks += [Heading(f"Part {page + 1}"), *prose(page, 8), *([Table(_orders(8))] if page % 4 == 0 else [])]
    return [*blocks, f"{LAST_WORDS}."]


_FORMATS: dict[str, Callable[[int], bytes]] = {
    "pdf": lambda pages: pictures.pdf(_report(pages)),
    "docx": lambda pages: office.word(_report(pages)),
    "html": lambda pages: text.page("Report", _report(pages)).encode(),
    "txt": lambda pages: text.markdown(_report(pages)).encode(),
    "xlsx": lambda rows: office.workbook({"Orders": _table(rows)}),
    "csv": lambda rows: text.delimited(_table(rows)).encode(),
}


@functools.cache
def document(ending: str, size: int) -> bytes:
    """`size` is in rows for a table, and otherwise in pages."""
    return _FORMATS[ending](size)


@functools.cache
def workbook_of_formulas(count: int) -> bytes:
    header, *rows = _orders(count)
    priced = ([*row, f"=E{line}*F{line}"] for line, row in enumerate(rows, 2))
    return office.workbook({"Orders": [[*header, "Amount"], *priced]})


def note_name(number: int) -> str:
    return f"group-{number // 100}/note-{number}.txt"


def fee_sentence(number: int) -> str:
    return f"The fee is {1000 + 7 * number}.25 euros"


def write_notes(folder: Path, count: int) -> None:
    """Of 2 kB, a hundred to a folder."""
    paragraphs, random = prose(0, 200), Random(count)
    for number in range(count):
        path = folder / note_name(number)
        path.parent.mkdir(exist_ok=True)
        path.write_text("\n\n".join([*random.sample(paragraphs, 4), f"{fee_sentence(number)}.\n"]))
