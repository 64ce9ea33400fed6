"""What customers owed at a month's end, by how overdue it was, after part payments and credit notes."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass

from ....grading.amounts import Amount
from ....grading.check import Part
from ....grading.content import Rows
from ....grading.values import Expected
from ...making.blocks import Block, Heading
from ...making.office import workbook
from ...making.pictures import pdf
from ...making.text import mail
from ...task import Draw, Family, Files, Task
from ...world import TODAY, Company
from .exports import day_between, export, morning

_OUT = "ageing.xlsx"
_END = datetime.date(2026, 10, 31)
_BANDS = ["Not due", "1-30", "31-60", "Over 60"]
# The share of what is left that each one settles.
_INSTALMENTS: list[list[float]] = [[], [1], [1], [1], [0.4], [0.25], [0.5, 1], [0.2, 1]]
type _Ageing = dict[Company, list[float]]


@dataclass(frozen=True)
class _Settlement:
    day: datetime.date
    amount: float
    # A payment that "bounced" is reversed some days later.
    kind: str


@dataclass(frozen=True)
class _Invoice:
    number: str
    customer: Company
    day: datetime.date
    terms: int
    amount: float
    settlements: list[_Settlement]

    def owed(self, day: datetime.date) -> float:
        return self.amount - sum(s.amount for s in self.settlements if s.day <= day and s.kind != "bounced")


def _settlements(draw: Draw, day: datetime.date, cents: int) -> list[_Settlement]:
    random, settlements = draw.random, []
    for share in random.choice(_INSTALMENTS):
        part, kind = (
            round(cents * share),
            "credit" if share < 1 and random.random() < draw.size(50, 40, 10) / 100 else "paid",
        )
        cents -= part
        when = day_between(random, day, min(TODAY, day + datetime.timedelta(100)))
        if kind == "paid" and draw.grade > 2 and when < _END.replace(day=20) and random.random() < 0.04:
            kind = "bounced"
        settlements.append(_Settlement(when, part / 100, kind))
    return settlements


def _invoices(draw: Draw, terms: dict[Company, int], changes: dict[Company, datetime.date]) -> list[_Invoice]:
    random, each, invoices = draw.random, draw.size(8, 30, 180), []
    numbers = iter(random.sample(range(100_000, 999_999), each * len(terms)))
    for customer, days in terms.items():
        for position in range(each):
            day, cents = day_between(random, datetime.date(2026, 3, 1), TODAY), random.randint(20_000, 900_000)
            settlements = _settlements(draw, day, cents)
            if position < len(_BANDS):
                # Every band holds an invoice that was paid just too late to count.
                day = _END - datetime.timedelta(days + 30 * position - random.randint(0, 13))
                settlements = [_Settlement(day_between(random, TODAY.replace(day=1), TODAY), cents / 100, "paid")]
            allowed = days + (30 if day >= changes.get(customer, datetime.date.max) else 0)
            invoices.append(_Invoice(f"SI-{next(numbers)}", customer, day, allowed, cents / 100, settlements))
    return sorted(invoices, key=lambda invoice: invoice.day)


def _aged(invoices: list[_Invoice], owed: Callable[[_Invoice], float]) -> _Ageing:
    ageing: _Ageing = {}
    for invoice in invoices:
        if invoice.day <= _END:
            overdue = (_END - invoice.day).days - invoice.terms
            bands = ageing.setdefault(invoice.customer, [0] * len(_BANDS))
            bands[sum(overdue > edge for edge in (0, 30, 60))] += owed(invoice)
    return ageing


def _ledgers(draw: Draw, invoices: list[_Invoice], terms: dict[Company, int]) -> Files:
    accounts = dict(zip(terms, (f"C{n}" for n in draw.random.sample(range(1000, 9999), len(terms))), strict=True))
    receipts: list[list[object]] = []
    notes: list[Block] = [Heading("Credit notes issued in 2026")]
    for invoice in invoices:
        for s in invoice.settlements:
            forms = [invoice.number, f"inv {invoice.number[3:]}", f"SI{invoice.number[3:]} thank you"]
            reference = draw.random.choice(forms[: draw.size(1, 2, 3)])
            if s.kind == "credit":
                notes.append(f"{s.day:%d %B %Y}: EUR {s.amount:,.2f} credited against {invoice.number}.")
            else:
                receipts.append([s.day, invoice.customer.name.upper(), reference, "Receipt", s.amount])
            if s.kind == "bounced":
                day = s.day + datetime.timedelta(4)
                receipts.append([day, invoice.customer.name.upper(), reference, "Returned unpaid", s.amount])
    sales = [[i.number, i.day, accounts[i.customer], i.amount] for i in invoices]
    customers = sorted([accounts[customer], customer.name, days] for customer, days in terms.items())
    return {
        "sales-invoices.csv": export(draw, "sales invoices", [["Invoice", "Date", "Account", "Amount"], *sales]),
        "receipts.csv": export(draw, "receipts", [["Date", "Payer", "Reference", "Type", "Amount"], *sorted(receipts)]),
        "credit-notes.pdf": pdf(notes),
        "customers.xlsx": workbook({"At 1 January 2026": [["Account", "Customer", "Days to pay"], *customers]}),
    }


def _letter(draw: Draw, customer: Company, days: int, start: datetime.date, *, granted: bool) -> bytes:
    asked = f"{days + 30} days to pay on invoices dated {start:%d %B %Y} or later"
    answer = "We are glad to agree to this" if granted else "We regret that we must decline this"
    body = f"You asked us to allow {customer.name} {asked}. {answer}. Earlier invoices are unaffected.\n"
    sent = morning(start - datetime.timedelta(9))
    return mail(draw.world.staff[0], [draw.world.contacts[customer][1]], sent, "Your payment terms", body)


def _answer(*ageings: _Ageing) -> Files:
    rows = [[c.name, *(round(owed, 2) for owed in bands)] for ageing in ageings for c, bands in ageing.items()]
    return {_OUT: workbook({"Ageing": [["Customer", *_BANDS], *rows]})}


def _make(draw: Draw) -> Task:
    random = draw.random
    terms = {c: random.choice([14, 30, 45, 60]) for c in random.sample(draw.world.customers, draw.size(3, 8, 16))}
    asking = list(terms)[: draw.size(0, 2, 8)]
    starts = {customer: datetime.date(2026, random.randint(6, 8), random.choice([1, 15])) for customer in asking}
    changes = {customer: starts[customer] for customer in asking[::2]}
    invoices = _invoices(draw, terms, changes)
    files = dict(_ledgers(draw, invoices, terms))
    for customer, start in starts.items():
        letter = _letter(draw, customer, terms[customer], start, granted=customer in changes)
        files[f"mail/{customer.short.lower()}.eml"] = letter
    ageing = _aged(invoices, lambda invoice: invoice.owed(_END))
    expected: dict[str, dict[str, Expected]] = {
        customer.short: {band: Amount(round(owed, 2)) for band, owed in zip(_BANDS, bands, strict=True)}
        for customer, bands in ageing.items()
    }
    instruction = draw.wording(
        train=[
            "Age our unpaid sales invoices at 31 October 2026, ignoring anything dated afterwards. Deduct receipts "
            "that were not returned, and credit notes, from the invoice they name. Band what is left by days beyond "
            "the due date, which follows from the customer's agreed terms; due on the 31st means not yet overdue. "
            "Save {0} with one line per `Customer` (name) and the headings {1}. Each sum is marked to the cent."
        ],
        test=[
            "The auditors have asked for aged receivables exactly as they stood at the close of 31 October 2026, and "
            "the accounting system can only report on today. Please rebuild the position from these records, invoice "
            "by invoice, net of credits and of money that really reached us.\n\n"
            "They want {0}: a row for each customer, with columns `Customer` (the name), {1}. The bands are days past "
            "due, on the terms that we had agreed for that invoice, and one falling due that very day is `Not due`. "
            "They will agree every amount, so don't round to whole euros."
        ],
    ).format(_OUT, ", ".join(f"`{band}`" for band in _BANDS))
    today, gross = _aged(invoices, lambda invoice: invoice.owed(TODAY)), _aged(invoices, lambda invoice: invoice.amount)
    unpaid = _aged(invoices, lambda invoice: invoice.amount * (invoice.owed(TODAY) > 0.005))
    controls = {"wrong": _answer(today), "dump": _answer(ageing, today, gross, unpaid, _aged(invoices, lambda _: 0))}
    return Task(instruction, files, [Part(Rows(_OUT, "Customer", expected))], _answer(ageing), controls)


FAMILY = Family("receivables-ageing", "data", _make)
