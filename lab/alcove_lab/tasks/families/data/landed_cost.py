"""Quotes in several currencies, pack sizes and delivery terms, some of them lapsed, too slow or revised."""

import datetime
import math
from dataclasses import dataclass, replace

from ....grading.check import Part
from ....grading.content import Rows
from ....grading.values import Expected, Name, Number
from ...making.blocks import Block, Heading
from ...making.filler import paragraphs
from ...making.office import word, workbook
from ...making.pictures import pdf, scan
from ...making.text import mail, markdown
from ...task import Draw, Family, Files, Task
from ...world import TODAY, Company, Product
from ..registers import one_of
from .exports import morning

_RATES = {"EUR": 1.0, "USD": 0.91, "GBP": 1.17, "CHF": 1.06, "SEK": 0.088}
_PACKS = {"piece": 1, "dozen": 12, "box of 25": 25, "carton of 40": 40, "case of 100": 100}
_OUT = "awards.xlsx"
_RULES = [
    "Only a supplier's most recent quotation for an item counts. It must still be valid on the day of the comparison, "
    "and its lead time must be no longer than the request allows.",
    "We buy whole selling units: the fewest that cover the quantity requested, or the supplier's minimum order if "
    "that is more. Surplus pieces are given no value.",
    "Landed cost is the goods after any discount, plus freight, plus import duty. Duty is charged on the discounted "
    "goods alone, at the rate in the request. Under DDP terms the supplier bears both freight and duty.",
    "Convert to euros at the treasury rate for the month of the comparison. The lowest landed cost wins.",
]


@dataclass(frozen=True)
class _Need:
    product: Product
    quantity: int
    weeks: int
    duty: int


@dataclass(frozen=True)
class _Quote:
    need: _Need
    supplier: Company
    # Why it cannot be taken, if so.
    flaw: str
    currency: str
    rate: float
    pack: str
    minimum: int
    # Nothing under DDP terms.
    freight: int
    discount: int
    threshold: int
    price: float = 1

    @property
    def units(self) -> int:
        return max(self.minimum, math.ceil(self.need.quantity / _PACKS[self.pack]))

    @property
    def cost(self) -> float:
        goods = self.units * self.price * (1 - self.discount / 100 if self.units >= self.threshold else 1)
        return (goods * (1 + self.need.duty / 100) + self.freight if self.freight else goods) * self.rate


def _quote(draw: Draw, need: _Need, supplier: Company, flaw: str, level: float, rates: dict[str, float]) -> _Quote:
    """Its price is worked back from the landed cost that it should have, so that no two are close."""
    random, target = draw.random, need.quantity * need.product.price * level
    currency, pack = random.choice(list(rates)), random.choice(list(_PACKS))
    units, rate = math.ceil(need.quantity / _PACKS[pack]), rates[currency]
    minimum, threshold = (math.ceil(units * random.choice([0.5, 0.7, 0.9, 1.2])) for _ in range(2))
    freight = random.choice([0, 1, 1]) * round(target * random.uniform(0.04, 0.14) / rate)
    discount = random.choice([0, 3, 5, 8]) if draw.grade > 2 else 0
    quote = _Quote(need, supplier, flaw, currency, rate, pack, minimum, freight, discount, threshold)
    return replace(quote, price=round((target - freight * rate) / (quote.cost - freight * rate), 2))


def _field(draw: Draw, need: _Need, rates: dict[str, float], *, hopeless: bool) -> list[_Quote]:
    """An item's quotes, cheapest first. The flawed ones look best."""
    random, suppliers = draw.random, draw.random.sample(draw.world.suppliers, 6)
    flaws = ["expired", "slow"] if hopeless else random.sample(["expired", "slow", "revised"], draw.size(1, 2, 2))
    sound = suppliers[: 0 if hopeless else draw.size(2, 3, 3)]
    bids = [(sound[-1] if f == "revised" else suppliers.pop(), f, random.uniform(0.88, 0.97)) for f in flaws]
    bids += [(supplier, "", 1 + 0.03 * rank + random.uniform(0, 0.01)) for rank, supplier in enumerate(sound)]
    return sorted((_quote(draw, need, *bid, rates) for bid in bids), key=lambda quote: quote.cost)


def _document(draw: Draw, quote: _Quote, *, scanned: bool) -> tuple[str, bytes]:
    random, need = draw.random, quote.need
    issued = TODAY - datetime.timedelta(random.randint(22, 40) if quote.flaw == "revised" else random.randint(12, 20))
    days = (TODAY - issued).days + (-random.randint(1, 6) if quote.flaw == "expired" else random.randint(3, 30))
    weeks = need.weeks + (random.randint(1, 3) if quote.flaw == "slow" else -random.randint(0, 2))
    validity = random.choice([f"for {days} days from its date", f"until {issued + datetime.timedelta(days):%d %B %Y}"])
    freight = f"EXW. Freight to you is {quote.currency} {quote.freight:,} for the order"
    blocks: list[Block] = [
        Heading(quote.supplier.name),
        f"Quotation to {draw.world.home.name}, dated {issued:%d %B %Y}",
        f"We can supply the {need.product.name} at {quote.currency} {quote.price:,.2f} per {quote.pack}, which is our "
        f"selling unit. The minimum order is {quote.minimum} selling units.",
        *[f"Orders of {quote.threshold} selling units or more get {quote.discount}% off."] * bool(quote.discount),
        f"Terms: {freight if quote.freight else 'DDP, to your warehouse'}.",
        f"Lead time is {random.choice([f'{weeks} weeks', f'{7 * weeks} calendar days'])}. This offer holds {validity}.",
    ]
    kind = random.choice(["eml", "pdf", "docx"][: draw.size(1, 2, 3)])
    if scanned or kind == "pdf":
        return "pdf", scan(blocks, random) if scanned else pdf(blocks)
    sender, buyer = draw.world.contacts[quote.supplier][0], draw.world.orders[0].buyer
    return kind, word(blocks) if kind == "docx" else mail(sender, [buyer], morning(issued), "Offer", markdown(blocks))


def _purchasing_files(draw: Draw, needs: list[_Need], rates: dict[str, float]) -> Files:
    request = [[n.product.code, n.product.name, n.quantity, n.weeks, n.duty] for n in needs]
    treasury = [
        [f"2026-{month:02}", currency, round(rate * (1 if month == 11 else draw.random.uniform(0.93, 1.07)), 4)]
        for month in range(7, 12)
        for currency, rate in rates.items()
        if currency != "EUR"
    ]
    news = paragraphs(draw.world, draw.random, draw.size(0, 3, 20))
    header = ["Item", "Description", "Pieces", "Longest lead time (weeks)", "Import duty (%)"]
    return {
        "request.xlsx": workbook({"Request": [header, *request]}),
        "treasury-rates.xlsx": workbook({"Rates": [["Month", "Currency", "Euros for one unit"], *treasury]}),
        "purchasing-manual.pdf": pdf([Heading("Purchasing manual"), *news, Heading("Comparing offers", 2), *_RULES]),
    }


def _answer(quotes: list[_Quote], unfilled: list[_Need]) -> Files:
    rows = [[quote.need.product.code, quote.supplier.name, round(quote.cost, 2)] for quote in quotes]
    rows += [[need.product.code, "none"] for need in unfilled]
    return {_OUT: workbook({"Awards": [["Item", "Supplier", "Landed cost"], *rows]})}


def _make(draw: Draw) -> Task:
    random = draw.random
    rates = {name: round(rate * random.uniform(0.96, 1.04), 4) for name, rate in _RATES.items()} | {"EUR": 1}
    products = random.sample(draw.world.products, draw.size(2, 4, 9))
    needs = [_Need(p, random.randint(310, 2400), random.randint(4, 9), random.randint(2, 9)) for p in products]
    unfilled = needs[: draw.size(0, 0, 1)]
    fields = [_field(draw, need, rates, hopeless=need in unfilled) for need in needs]
    quotes = [quote for field in fields for quote in field]
    winners = [next(q for q in field if not q.flaw) for field in fields[len(unfilled) :]]
    scanned = [winners[0], fields[-1][0]][: draw.size(0, 0, 2)]
    files = dict(_purchasing_files(draw, sorted(needs, key=lambda need: need.product.code), rates))
    for position, quote in enumerate(random.sample(quotes, len(quotes)), 1):
        kind, content = _document(draw, quote, scanned=quote in scanned)
        files[f"quotes/offer-{position:02}.{kind}"] = content
    names = [supplier.short for supplier in draw.world.suppliers]
    expected: dict[str, dict[str, Expected]] = {
        quote.need.product.code: {
            "Supplier": one_of(quote.supplier.short, names),
            # Rounding along the way may move it a little.
            "Landed cost": Number(round(quote.cost, 2), 1),
        }
        for quote in winners
    }
    expected |= {need.product.code: {"Supplier": Name(["none"], names)} for need in unfilled}
    instruction = draw.wording(
        train=[
            "Pick a supplier for everything in request.xlsx from the offers under quotes/, following the purchasing "
            f"manual. Record your picks in {_OUT}: `Item` (the code), `Supplier`, `Landed cost` (whole order, EUR, to "
            "the cent). One line per item; both the name and the sum are marked."
        ],
        test=[
            "The replies to our request for quotation are in quotes/, and no two are on the same basis. I must place "
            "the orders today, so please compare them the way our purchasing manual says.\n\n"
            f"Send me {_OUT} with a single row for each code in request.xlsx, and columns `Item`, `Supplier` and "
            "`Landed cost` (euros for the whole order). Where we can accept no offer, put `none` as the supplier. "
            "Finance will redo each cost and expects to agree within a euro."
        ],
    )
    controls = {"wrong": _answer([field[0] for field in fields], []), "dump": _answer(quotes, [])}
    return Task(instruction, files, [Part(Rows(_OUT, "Item", expected))], _answer(winners, unfilled), controls)


FAMILY = Family("landed-cost", "data", _make)
