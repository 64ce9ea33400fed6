"""Invoices, some of them scans, against an export of purchase orders."""

import datetime
from dataclasses import dataclass

from ....grading.check import Part
from ....grading.content import Rows
from ....grading.values import Expected, Number
from ...making.blocks import Block, Heading, Table
from ...making.pictures import pdf, scan
from ...making.text import delimited
from ...task import Draw, Family, Task
from ...world import Order
from ..registers import one_of
from .exports import export

_PROBLEMS = ["price", "quantity", "duplicate"]
_OUT = "exceptions.csv"


@dataclass(frozen=True)
class _Invoice:
    number: str
    order: Order
    day: datetime.date
    quantity: int
    price: float
    problem: str | None

    @property
    def total(self) -> float:
        return round(self.quantity * self.price, 2)

    @property
    def excess(self) -> float:
        return round(self.total - (0 if self.problem == "duplicate" else self.order.amount), 2)


def _invoices(draw: Draw, orders: list[Order]) -> list[_Invoice]:
    random, faulty = draw.random, draw.size(2, 4, 8)
    numbers = iter(random.sample(range(100_000, 999_999), 2 * len(orders)))
    invoices = []
    for position, order in enumerate(orders):
        problem = _PROBLEMS[position % 3] if position < faulty else None
        day = order.day + datetime.timedelta(random.randint(3, 9))
        if problem == "duplicate":
            invoices.append(_Invoice(f"INV-{next(numbers)}", order, day, order.quantity, order.product.price, None))
            day += datetime.timedelta(8)
        quantity = order.quantity + (random.randint(1, 12) if problem == "quantity" else 0)
        price = round(order.product.price * (random.uniform(1.04, 1.2) if problem == "price" else 1), 2)
        invoices.append(_Invoice(f"INV-{next(numbers)}", order, day, quantity, price, problem))
    return invoices


def _printed(invoice: _Invoice, draw: Draw) -> list[Block]:
    product = invoice.order.product
    day = invoice.day.strftime(draw.random.choice(["%d %B %Y", "%Y-%m-%d", "%b %d, %Y"]))
    line = [product.name, invoice.quantity, f"{invoice.price:,.2f}", f"{invoice.total:,.2f}"]
    return [
        Heading(product.supplier.name),
        f"Invoice {invoice.number}, issued {day}",
        f"Bill to: {draw.world.home.name}. {draw.random.choice(['Your order', 'Reference'])}: {invoice.order.number}",
        Table([["Item", "Quantity", "Unit price", "Amount"], line]),
        f"Total due: EUR {invoice.total:,.2f}, within 30 days.",
    ]


def _export(draw: Draw, billed: list[Order], amended: list[Order]) -> bytes | str:
    """An amended order has two rows, and the first is out of date."""
    others = draw.random.sample(draw.world.orders, draw.size(0, 60, 2500))
    rows: list[list[object]] = [["Order", "Revision", "Date", "Supplier", "Item", "Quantity", "Unit price"]]
    for order in sorted({*billed, *others}, key=lambda order: order.number):
        price = order.product.price
        for revision, then in enumerate([round(price * 0.9, 2), price] if order in amended else [price], 1):
            product = order.product
            rows.append([order.number, revision, order.day, product.supplier.name, product.name, order.quantity, then])
    return export(draw, "purchase orders", rows)


def _table(invoices: list[_Invoice]) -> dict[str, str]:
    rows = ([invoice.number, invoice.problem or "price", invoice.excess] for invoice in invoices)
    return {_OUT: delimited([["Invoice", "Problem", "Overcharge"], *rows])}


def _make(draw: Draw) -> Task:
    orders = draw.random.sample(draw.world.orders, draw.size(4, 14, 44))
    invoices = _invoices(draw, orders)
    amended = orders[len(orders) - draw.size(0, 3, 6) :]
    faulty = [invoice for invoice in invoices if invoice.problem]
    scanned = {*faulty[: draw.size(0, 0, 2)], *invoices[len(invoices) - draw.size(0, 0, 2) :]}
    files: dict[str, bytes | str] = {"purchase-orders.csv": _export(draw, orders, amended)}
    for position, invoice in enumerate(draw.random.sample(invoices, len(invoices)), 1):
        blocks = _printed(invoice, draw)
        files[f"invoices/received-{position:02}.pdf"] = scan(blocks, draw.random) if invoice in scanned else pdf(blocks)
    expected: dict[str, dict[str, Expected]] = {
        invoice.number: {
            "Problem": one_of(str(invoice.problem), _PROBLEMS),
            "Overcharge": Number(invoice.excess),
        }
        for invoice in faulty
    }
    instruction = draw.wording(
        train=[
            "Compare each bill under invoices/ with purchase-orders.csv, using an order's newest revision. Save those "
            f"that ask too much as {_OUT}, headed Invoice, Problem, Overcharge. For Problem write price, quantity or "
            "duplicate; when an order was billed twice, list just the later bill, for its full amount. Rows for "
            "correct bills lose marks."
        ],
        test=[
            "The payment run is tomorrow, and I don't trust the pile in invoices/. Could you check it against the "
            "orders as they now stand in purchase-orders.csv?\n\n"
            f"I need {_OUT} with one row for each invoice that we should dispute, and the columns Invoice (its "
            "number), Problem (price, quantity or duplicate) and Overcharge (euros). A second invoice for the same "
            "order is the duplicate, and all of it is overcharge. I'll check every cell, and disputing a good "
            "invoice is as bad as missing a bad one."
        ],
    )
    # Whoever reads the first revision, or skips the scans, disputes the wrong ones.
    misled = [i for i in invoices if i.order in amended or (i.problem and i not in scanned)] if amended else []
    return Task(
        instruction,
        files,
        [Part(Rows(_OUT, "Invoice", expected))],
        _table(faulty),
        {"wrong": _table(misled or [faulty[0], invoices[-1]]), "dump": _table(invoices)},
    )


FAMILY = Family("invoice-match", "data", _make)
