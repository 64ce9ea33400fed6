"""A month's cash book against the bank's statement, with payment runs and items brought forward."""

import datetime
from dataclasses import dataclass, replace

from ....grading.amounts import Amount
from ....grading.check import Part
from ....grading.content import Labelled, Rows
from ....grading.values import Expected, Name
from ...making.blocks import Block, Heading, Table
from ...making.office import word, workbook
from ...making.pictures import pdf
from ...task import Draw, Family, Files, Task
from .exports import day_between, export

_KINDS = ["outstanding", "unrecorded", "misposted", "duplicate"]
# Outstanding at the end of September: one has cleared since, and the other has not.
_BROUGHT_FORWARD = ("cleared", "stale")
_FIRST, _LAST = datetime.date(2026, 10, 1), datetime.date(2026, 10, 31)
_OUT, _BALANCE = "reconciliation.xlsx", "Corrected cash balance"


@dataclass(frozen=True)
class _Item:
    fate: str
    entry: str
    line: str
    party: str
    document: str
    day: datetime.date
    amount: float
    # What the cash book has on top of the true amount.
    slip: float = 0
    run: str = ""

    @property
    def finding(self) -> tuple[str, str, float]:
        """Its reference, kind and amount, were it reported."""
        if self.fate in ("unrecorded", "cleared"):
            return self.line, "unrecorded", abs(self.amount)
        return self.entry, self.fate if self.fate in _KINDS else "outstanding", abs(self.slip or self.amount)


def _items(draw: Draw) -> list[_Item]:
    random = draw.random
    fates = _KINDS * draw.size(1, 2, 3) + ["cleared"] * draw.size(3, 5, 8) + ["stale"] * draw.size(0, 1, 2)
    fates += ["batched"] * draw.size(0, 6, 40) + ["matched"] * draw.size(8, 70, 700)
    ids = iter(random.sample(range(10_000, 99_999), 7 * len(fates)))
    runs = [(f"RUN-{next(ids)}", _FIRST + datetime.timedelta(6 * n + 1)) for n in range(draw.size(1, 2, 5))]
    items = []
    for fate, cents in zip(fates, random.sample(range(100_000, 2_400_000), len(fates)), strict=True):
        paying = fate == "batched" or random.random() < 0.45
        party = random.choice(draw.world.suppliers if paying else draw.world.customers).name
        run, day = (
            random.choice(runs) if fate == "batched" else ("", day_between(random, _FIRST, _LAST.replace(day=28)))
        )
        day -= datetime.timedelta(30 if fate in _BROUGHT_FORWARD else 0)
        slip = random.choice([-9, 9]) * random.randint(1, 90) if fate == "misposted" else 0
        entry, line, document = (f"{prefix}-{next(ids)}" for prefix in ("CB", "TX", "INV"))
        items.append(
            item := _Item(fate, entry, line, party, document, day, cents / (-100 if paying else 100), slip, run)
        )
        if fate == "duplicate":
            items[-1] = replace(item, day=day + datetime.timedelta(2))
            items.append(replace(item, fate="original", entry=f"CB-{next(ids)}"))
        elif fate == "outstanding" and draw.grade > 2:
            # The same sum for another invoice did clear, so that amounts alone do not settle it.
            items.append(replace(item, fate="original", entry=f"CB-{next(ids)}", document=f"INV-{next(ids)}"))
    return sorted(items, key=lambda item: (item.day, item.entry))


def _cash_book(items: list[_Item], opening: float) -> bytes:
    rows: list[list[object]] = [["Entry", "Date", "Party", "Invoice", "Payment run", "Received", "Paid"]]
    for item in items:
        if item.fate not in ("unrecorded", *_BROUGHT_FORWARD):
            booked = round(item.amount + item.slip, 2)
            sides = [booked, None] if booked > 0 else [None, -booked]
            rows.append([item.entry, item.day, item.party, item.document, item.run or None, *sides])
    return workbook({"October": rows, "Opening": [["Cash book balance at 1 October 2026 (EUR)", opening]]})


def _bank_lines(draw: Draw, items: list[_Item]) -> list[tuple[datetime.date, str, str, float]]:
    lines, runs = [], {item.run: item for item in items if item.run}
    for item in items:
        if item.fate in ("matched", "original", "misposted", "unrecorded", "cleared"):
            bare = item.fate == "matched" and draw.grade > 2 and draw.random.random() < 0.3
            text = item.party.upper()[:16] + ("" if bare else f" {item.document.replace('-', '')}")
            day = max(_FIRST, item.day) + datetime.timedelta(draw.random.randint(0, 3))
            lines.append((day, item.line, text, item.amount))
    for run, last in runs.items():
        lines.append(
            (last.day, last.line, f"BULK PAYMENT {run}", round(sum(i.amount for i in items if i.run == run), 2))
        )
    return sorted(lines)


def _statements(draw: Draw, items: list[_Item], balance: float) -> Files:
    header, rows = ["Date", "Line", "Details", "Amount", "Balance"], []
    for line in _bank_lines(draw, items):
        balance = round(balance + line[3], 2)
        rows.append([*line, balance])
    if draw.grade == 2:
        return {"bank/download.csv": export(draw, "current account", [header, *rows])}
    # The printed statement stops in mid-month, and the download begins before it ends.
    middle = len(rows) // 2
    printed = [[*row[:3], f"{row[3]:,.2f}", f"{row[4]:,.2f}"] for row in rows[:middle]]
    return {
        "bank/statement.pdf": pdf(
            [Heading(f"{draw.world.home.name}: current account, EUR"), Table([header, *printed])]
        ),
        "bank/download.csv": export(draw, "current account", [header, *rows[middle * 9 // 10 :]]),
    }


def _september(earlier: list[_Item], book: float, bank: float) -> bytes:
    rows = [[item.entry, item.day, item.party, item.document, f"{item.amount:,.2f}"] for item in earlier]
    blocks: list[Block] = [
        Heading("Bank reconciliation at 30 September 2026"),
        f"Balance at the bank: EUR {bank:,.2f}. Balance in the cash book: EUR {book:,.2f}.",
        "The difference is these entries, which had not reached the bank. Payments are negative.",
        Table([["Entry", "Date", "Party", "Invoice", "Amount"], *rows]),
    ]
    return word(blocks)


def _answer(items: list[_Item], balance: float) -> Files:
    rows = [["Reference", "Kind", "Amount"], *(item.finding for item in items)]
    return {_OUT: workbook({"Items": rows, "Summary": [[_BALANCE, round(balance, 2)]]})}


def _make(draw: Draw) -> Task:
    items, opening = _items(draw), draw.random.randint(90_000_000, 150_000_000) / 100
    earlier = [item for item in items if item.fate in _BROUGHT_FORWARD]
    at_bank = round(opening - sum(item.amount for item in earlier), 2)
    balance = at_bank + sum(item.amount for item in items if item.fate != "duplicate")
    files = {
        "cash-book.xlsx": _cash_book(items, opening),
        "september.docx": _september(earlier, opening, at_bank),
        **_statements(draw, items, at_bank),
    }
    open_items = [item for item in items if item.fate in (*_KINDS, "stale")]
    expected: dict[str, dict[str, Expected]] = {
        reference: {"Kind": Name([kind], [k for k in _KINDS if k != kind]), "Amount": Amount(amount, signed=False)}
        for reference, kind, amount in (item.finding for item in open_items)
    }
    instruction = draw.wording(
        train=[
            "Reconcile October's cash-book.xlsx with the bank's records under bank/, carrying on from september.docx. "
            f"Write {_OUT}. Its first sheet lists what remains unexplained on 31 October, under `Reference`, `Kind`, "
            "`Amount`. Kinds: `outstanding` for booked money yet to clear, whichever month it dates from; `unrecorded` "
            "for a bank line never booked; `misposted` for a wrongly keyed sum (give the size of the error); "
            "`duplicate` for the later of two bookings of one invoice. Use the entry number as reference, or the "
            f"bank's line number if unrecorded. On another sheet put `{_BALANCE}` and, beside it, the book balance "
            "once its mistakes and omissions are put right. Needless rows cost marks."
        ],
        test=[
            "I can't close October until the cash book agrees with the bank. What the bank gave us is in bank/, and "
            "last month's reconciliation is here too. Assume the bank is right.\n\n"
            f"Please give me {_OUT}, with a row per reconciling item at month end and the columns `Reference` (our "
            "entry number, or the bank's line if we have no entry), `Kind` and `Amount`. An item is `outstanding` (in "
            "our books, however long ago, but not yet at the bank), `unrecorded` (at the bank, never in our books), "
            "`misposted` (Amount is then the difference) or `duplicate` (the second time we entered it). A separate "
            f"sheet should have `{_BALANCE}`, with the figure in the next cell: what the cash book will show at 31 "
            "October after we correct it. I'll tick every cell, and an item that really matches counts against you. "
            "Signs in `Amount` don't matter."
        ],
    )
    # Whoever skips September and the payment runs finds too much, and books September's items again.
    naive = [item for item in items if item.fate in (*_KINDS, "cleared", "batched")]
    rebooked = balance + sum(item.amount for item in items if item.fate == "cleared")
    return Task(
        instruction,
        files,
        [Part(Rows(_OUT, "Reference", expected), 4), Part(Labelled(_OUT, _BALANCE, Amount(round(balance, 2))))],
        _answer(open_items, balance),
        {"wrong": _answer(naive, rebooked), "dump": _answer(items, opening)},
    )


FAMILY = Family("bank-reconciliation", "data", _make)
