"""A converter for a fixed-width format, written from its specification. The sample shows only the easy part."""

import datetime
import inspect
import json
from dataclasses import dataclass, field

from ....grading.check import Part
from ....grading.programs import Prints
from ...making.blocks import Block, Heading, Table
from ...making.pictures import pdf
from ...making.text import mail
from ...task import Draw, Family, Files, Task
from . import payment_converter

_SCRIPT = "convert.py"
_CASES = ["plain", "version 1", "refunds", "currencies", "dates", "notes", "cancelled", "accents", "untidy", "damaged"]
_MEANINGS = {
    "id": "Text; leading zeros are part of it",
    "payee": "Text, padded with spaces",
    "date": "DDMMYY, or 000000 when there is none",
    "currency": "Three letters",
    "amount": "Digits padded with zeros, and then + or -",
}
_RULES = [
    "A file is text in code page 850, with a record on each line. Lines end in LF or CR LF, and may have lost their "
    "trailing spaces. Empty lines, and lines that begin with *, are skipped. A record starts with its type.",
    "H is the first record. Its second character is the version of the format, and the rest is the sender's name.",
    "P is a payment, with the fields in the table, one straight after another. Amounts have no decimal point: they are "
    "in hundredths, except that JPY is in whole yen and KWD in thousandths. Years from 80 to 99 are in the 1900s, and "
    "all others in the 2000s.",
    "N is a piece of a note: the payment's id, a two-digit sequence number, and text. A note is its pieces, trimmed, "
    "in order of sequence number, with one space between them. X cancels the payment whose id follows. N and X records "
    "may stand anywhere between H and T, even ahead of their payment.",
    "T is the last record: six digits that count the P records, cancelled or not. If it is missing or its count is "
    "wrong, the file is damaged.",
]
type _Layouts = dict[str, dict[str, int]]


@dataclass
class _Payment:
    id: str
    payee: str
    date: datetime.date | None
    units: int
    currency: str = "EUR"
    notes: list[str] = field(default_factory=list)

    def record(self, layout: dict[str, int]) -> str:
        amount = f"{abs(self.units):0{layout['amount'] - 1}}{'-' if self.units < 0 else '+'}"
        date = f"{self.date:%d%m%y}" if self.date else "000000"
        fields = {"id": self.id, "payee": self.payee, "date": date, "currency": self.currency, "amount": amount}
        return "P" + "".join(fields[name].ljust(width) for name, width in layout.items())

    def converted(self) -> dict[str, object]:
        amount = self.units / {"JPY": 1, "KWD": 1000}.get(self.currency, 100)
        named = {"id": self.id, "payee": self.payee, "date": self.date and f"{self.date}", "currency": self.currency}
        return named | {"amount": amount, "note": " ".join(self.notes)}


def _payments(draw: Draw, case: str) -> list[_Payment]:
    orders, ids = draw.random.sample(draw.world.orders, 8), draw.random.sample(range(1000, 9_999_999), 8)
    payments = [
        _Payment(f"{n:08}", o.product.supplier.name, o.day, round(o.amount * 100))
        for n, o in zip(ids, orders, strict=True)
    ]
    one, other, third = draw.random.sample(payments, 3)
    match case:
        case "refunds":
            one.units *= -1
        case "currencies":
            one.currency, other.currency, third.currency = "JPY", "KWD", "USD"
        case "dates":
            one.date, other.date, third.date = None, datetime.date(1980, 3, 4), datetime.date(2075, 12, 1)
        case "notes":
            one.notes, other.notes = ["Settles order", orders[0].number, "as agreed"], ["2nd reminder"]
        case "accents":
            one.payee = f'Café "{draw.random.choice(draw.world.cities)}" Süd'
    return payments


def _file(draw: Draw, layouts: _Layouts, case: str) -> tuple[str, str]:
    """Its text, and what should be printed for it."""
    random, version, payments = draw.random, "1" if case == "version 1" else "2", _payments(draw, case)
    lines = [payment.record(layouts[version]) for payment in payments]
    trailer = f"T{len(lines) + (case == 'damaged'):06}"
    for note in (f"N{p.id}{n:02}{text:<20}" for p in payments for n, text in enumerate(p.notes, 1)):
        lines.insert(0, note)
    if case == "cancelled":
        lines = [f"X{payments.pop().id}", *lines, f"X{payments.pop(random.randrange(6)).id}"]
    lines = [f"H{version}{draw.world.home.name}", *lines, trailer]
    if case == "untidy":
        lines = [f"{line}\r" for line in ["* resent", *map(str.rstrip, lines[:4]), "", "*P held", *lines[4:], ""]]
    return "\n".join(lines) + "\n", "" if case == "damaged" else json.dumps([p.converted() for p in payments], indent=1)


def _layouts(draw: Draw) -> _Layouts:
    widths = {
        "id": 8,
        "payee": draw.random.randint(26, 30),
        "date": 6,
        "currency": 3,
        "amount": draw.random.randint(9, 11),
    }
    first = {name: widths[name] for name in draw.random.sample(list(widths), len(widths))}
    wider = {"payee": first["payee"] + draw.random.randint(4, 9), "amount": first["amount"] + 3}
    return {"1": first, "2": first | wider}


def _papers(draw: Draw, layouts: _Layouts) -> Files:
    table: list[list[object]] = [
        ["Field", "Width", "Content"],
        *([name, width, _MEANINGS[name]] for name, width in layouts["1"].items()),
    ]
    blocks: list[Block] = [Heading("Payment file format, version 1"), *_RULES[:3], Table(table), *_RULES[3:]]
    sender, new = draw.world.contacts[draw.world.suppliers[0]][1], layouts["2"]
    letters = {
        3: f"Version 2 will widen the payee to {new['payee']} characters and the amount to {new['amount']}, sign "
        "included. It will also write years with four digits. Some branches will go on sending version 1.",
        5: "A correction to my earlier message: we have dropped the change to years. The rest goes ahead.",
    }
    return {"specification.pdf": pdf(blocks)} | {
        f"mail/2026-{month:02}.eml": mail(
            sender, draw.world.staff[:1], datetime.datetime(2026, month, 12, 10), "File format", text
        )
        for month, text in letters.items()
    }


def _answer(layouts: _Layouts) -> Files:
    return {_SCRIPT: inspect.getsource(payment_converter).replace("int]] = {}", f"int]] = {layouts}")}


def _make(draw: Draw) -> Task:
    layouts = _layouts(draw)
    sample, converted = _file(draw, layouts, "plain")
    rubric = []
    for case in _CASES:
        text, output = _file(draw, layouts, case)
        rubric.append(Part(Prints(_SCRIPT, ["unseen.pay"], {"unseen.pay": text}, output, 0 if output else 3, "cp850")))
    instruction = (
        "Our payment bureau sends files in an old fixed-width format, and the new ledger takes only JSON. Their "
        f"specification and their later messages are here, with one sample. Could you write {_SCRIPT} for us?\n\n"
        f"Started as `python {_SCRIPT} FILE`, with the standard library alone, it should print a JSON array of the "
        "payments that weren't cancelled, in the file's order. Each has `id`, `payee`, `date` (YYYY-MM-DD, or null), "
        "`currency`, `amount` (a signed number, in major units) and `note` (an empty string if there is none), as in "
        "sample.json. For a damaged file it must print nothing to standard output, and exit with status 3. I'll run it "
        "on other files, which between them use everything that the format allows."
    )
    every_line = "import json, sys\nprint(json.dumps(open(sys.argv[1], encoding='cp850').readlines()))\n"
    return Task(
        instruction,
        {**_papers(draw, layouts), "sample.pay": sample, "sample.json": converted},
        rubric,
        _answer(layouts),
        {"wrong": _answer(dict.fromkeys(layouts, layouts["1"])), "dump": {_SCRIPT: every_line}},
    )


FAMILY = Family("format-converter", "dashboards", _make, test_only=True, grades=(4,))
