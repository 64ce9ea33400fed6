"""Questions on a year's purchasing, from two systems that overlap. One figure is in a chart, and one is nowhere."""

import datetime
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from ....grading.check import Part
from ....grading.content import Labelled
from ....grading.values import Expected, Name, Number, Unknown
from ...making.blocks import Picture
from ...making.office import presentation, saved, workbook
from ...making.pictures import bar_chart
from ...task import Draw, Family, Files, Task
from ...world import Company, Order
from .exports import export

_OUT = "answers.md"
_COPIED_FROM, _SWITCH = datetime.date(2026, 3, 1), datetime.date(2026, 6, 1)


@dataclass(frozen=True)
class _Question:
    label: str
    text: str
    expected: Expected
    right: object
    # What adding up both systems' rows as they stand would give.
    hasty: object


def _systems(draw: Draw, orders: list[Order], cancelled: set[Order]) -> Files:
    """Orders of the last months before the switch are in both, and only the new system knows if they were cancelled."""
    vendors = {supplier: 7000 + n for n, supplier in enumerate(draw.random.sample(draw.world.suppliers, 40))}
    old: list[list[object]] = [["Order", "Date", "Supplier", "Item", "Quantity", "Unit price", "Buyer", "Status"]]
    new = []
    for o in orders:
        if o.day < _SWITCH:
            status = "Cancelled" if o in cancelled and o.day < _COPIED_FROM else "Placed"
            name = draw.random.choice([o.product.supplier.name, o.product.supplier.name.upper() + " LTD"])
            old.append([o.number, o.day, name, o.product.code, o.quantity, o.product.price, o.buyer.name, status])
        if o.day >= _COPIED_FROM:
            line = {"sku": o.product.code, "qty": o.quantity, "total_cents": round(o.amount * 100)}
            head = {"id": int(o.number[3:]), "date": f"{o.day}", "vendor": vendors[o.product.supplier]}
            new.append(json.dumps(head | {"owner": o.buyer.email, "line": line, "void": o in cancelled}))
    listed = [[number, supplier.name, supplier.city] for supplier, number in vendors.items()]
    return {
        "old-system/orders.csv": export(draw, "orders", old),
        "new-system/orders.jsonl": "\n".join(new) + "\n",
        "new-system/vendors.xlsx": workbook({"Vendors": [["Vendor", "Name", "City"], *listed]}),
    }


def _review(parent: Company, bought: Company, rumoured: Company, rebates: dict[Company, int]) -> bytes:
    chart = bar_chart("Rebates received in 2026 (EUR)", [s.name for s in rebates], list(rebates.values()))
    slides: dict[str, list[str] | Picture] = {
        "The new system": [
            "Orders since March were copied over, keeping their numbers without the PO prefix",
            "Where the systems disagree, the new one is right",
            "Cancelled (void) orders never count as orders or as spend",
        ],
        "Supplier news": [
            f"{parent.name} has bought {bought.name}, which is now part of its group",
            f"Its talks with {rumoured.name} ended without a deal",
        ],
        "Rebates": Picture(chart),
        "Next steps": ["Start to record delivery dates, returns and late-payment interest"],
    }
    return saved(presentation("Purchasing review", slides))


def _sums(draw: Draw, live: list[Order], rows: list[Order], group: list[Company]) -> list[_Question]:
    def total(label: str, text: str, value: Callable[[Order], float]) -> _Question:
        right, hasty = (round(sum(map(value, orders)), 2) for orders in (live, rows))
        return _Question(label, text, Number(right, 0.51), right, hasty)

    # Taken from an order that is in both systems, so that counting it twice shows.
    twice = draw.random.choice([order for order in live if _COPIED_FROM <= order.day < _SWITCH])
    month, floor = twice.day.replace(day=1), int(twice.amount * 0.9) // 10 * 10
    return [
        total(
            "Month spend",
            f"the value of orders dated {month:%B %Y}",
            lambda o: o.amount * (o.day.replace(day=1) == month),
        ),
        total(
            "Group spend",
            f"all spend with the {group[0].name} group as it is today",
            lambda o: o.amount * (o.product.supplier in group),
        ),
        total(
            "Large orders",
            f"how many orders by {twice.buyer.name} exceed EUR {floor:,.0f}",
            lambda o: o.buyer == twice.buyer and o.amount > floor,
        ),
        total(
            "Pieces",
            f"the quantity ordered of {twice.product.code}",
            lambda o: o.quantity * (o.product == twice.product),
        ),
    ]


def _leader(live: list[Order], rows: list[Order]) -> list[_Question]:
    """For the first month, if any, in which the cancelled orders change who leads."""

    def ranked(orders: list[Order], month: int) -> list[tuple[str, int]]:
        spend: Counter[str] = Counter()
        for order in (order for order in orders if order.day.month == month):
            spend[order.product.supplier.short] += round(order.amount * 100)
        return spend.most_common()

    for month in range(1, 10):
        right, hasty = ranked(live, month), ranked(rows, month)
        if len(right) > 1 and right[0][1] > right[1][1] and right[0][0] != hasty[0][0]:
            text = f"the single company (not group) with our highest spend in {datetime.date(2026, month, 1):%B %Y}"
            expected = Name([right[0][0]], [name for name, _ in hasty if name != right[0][0]])
            return [_Question("Top supplier", text, expected, right[0][0], hasty[0][0])]
    return []


def _make(draw: Draw) -> Task:
    random = draw.random
    orders = draw.world.orders
    cancelled = set(random.sample(orders, len(orders) // 9))
    live = [order for order in orders if order not in cancelled]
    rows = orders + [order for order in orders if _COPIED_FROM <= order.day < _SWITCH]
    parent, bought, rumoured, *others = random.sample(draw.world.suppliers, 9)
    rebates = dict(zip(others, random.sample(range(2100, 48_000), len(others)), strict=True))
    asked = random.choice(others)
    missing = random.choice(["goods that we returned to", "late-payment interest that we paid to"])
    questions = [
        *_sums(draw, live, rows, [parent, bought]),
        *_leader(live, rows),
        _Question("Rebate", f"this year's rebate from {asked.name}", Number(rebates[asked]), rebates[asked], "unknown"),
        _Question("Other amount", f"the {missing} {rumoured.name}, in euros", Unknown(), "not in the files", 0),
    ]
    random.shuffle(questions)
    instruction = (
        "I'm meeting the finance director about purchasing, and we changed systems in the middle of the year, so I "
        "have no one report to quote. Here are all the orders, and my last review. Unless I name a month, "
        f"I mean the whole period they cover. Put these in {_OUT}, each on its own line as `Label: answer`:\n\n"
        + "\n".join(f"- {question.label}: {question.text}" for question in questions)
        + "\n\nGive one answer to each, with money to the nearest euro. If our records can't tell us, write "
        "`not in the files`; I'd rather that than be caught out on a guess."
    )

    def answers(answer: Callable[[_Question], object]) -> Files:
        return {_OUT: "".join(f"{question.label}: {answer(question)}\n" for question in questions)}

    return Task(
        instruction,
        {**_systems(draw, orders, cancelled), "review.pptx": _review(parent, bought, rumoured, rebates)},
        [Part(Labelled(_OUT, question.label, question.expected)) for question in questions],
        answers(lambda question: question.right),
        {
            "wrong": answers(lambda question: question.hasty),
            "dump": answers(lambda question: f"{question.hasty} or {question.right} or 1"),
            "unknown": answers(lambda _: "not in the files"),
        },
    )


FAMILY = Family("spend-questions", "data", _make, test_only=True, grades=(4,))
