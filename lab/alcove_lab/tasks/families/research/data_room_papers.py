"""The papers of a data room, topic by topic, with what a buyer asks about each."""

import datetime
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...making.blocks import Block, Heading, Table
from ...making.dates import spelled
from ...making.text import delimited
from ...world import TODAY
from . import answers
from .sources import Folder, after, fresh_names


class Query(NamedTuple):
    text: str
    answer: answers.Answer
    sources: Sequence[str] = ()


_EXITS = (
    "Should most of the Supplier's shares pass to a new holder, the Customer may end this agreement at once.",
    "The Customer may terminate upon a change of control of the Supplier.",
)
_NO_EXITS = (
    "A change of control of the Supplier gives the Customer no right to terminate.",
    "The Supplier may terminate upon a change of control of the Customer.",
    "Neither party may assign this agreement, but a sale of shares is not an assignment.",
)


def _file(room: Folder, title: str, day: datetime.date, *text: Block, length: int = 3) -> str:
    """Without `length`, a scan."""
    blocks = [Heading(title), f"Dated {spelled(day)}.", *room.padding(length), *text, *room.padding(length)]
    return room.add(f"room/upload-{room.draw.random.randint(1, 5)}", blocks, scanned=not length)


def _recent(room: Folder) -> datetime.date:
    return after(room.draw, TODAY, -250, -60)


def _old(room: Folder) -> datetime.date:
    return after(room.draw, TODAY, -1400, -700)


def _customers(room: Folder) -> Iterator[Query]:
    random = room.draw.random
    firms, fees = (
        random.sample(room.draw.world.customers, 22),
        sorted(random.sample(range(40_000, 600_000, 500), 22))[::-1],
    )
    # The largest has left, and the third has grown past the second.
    raised, exits = fees[0] + random.randint(10, 90) * 500, [0, *random.sample(range(1, 22), 5)]
    papers = []
    for n, (firm, fee) in enumerate(zip(firms, fees, strict=True)):
        terms = (
            f"{room.draw.world.home.name} (the Supplier) will serve {firm.name} (the Customer) for EUR {fee:,} "
            "a year, until either gives notice."
        )
        clause = random.choice(_EXITS if n in exits else _NO_EXITS)
        papers.append(
            _file(
                room,
                f"Services agreement SA-{fee // 500 + 3000}",
                _old(room),
                terms,
                *room.padding(6),
                clause,
                length=12,
            )
        )

    def later(n: int, title: str, text: str) -> str:
        return _file(room, f"{title}: SA-{fees[n] // 500 + 3000}", _recent(room), text, length=1)

    later(0, "Letter", "The Customer gives notice. The agreement ends on 30 September 2026. Signed.")
    rise = later(2, "Amendment", f"The yearly fee is EUR {raised:,} from today. Signed by both parties.")
    later(3, "Amendment", f"The yearly fee is EUR {raised + 25_000:,} from today. Proposed text, not signed.")
    waiver = later(
        exits[1],
        "Amendment",
        "The Customer gives up any right to terminate because the Supplier changes owner. Signed by both parties.",
    )
    names = [firm.short for firm in firms]
    yield Query(
        "Which current customer pays the highest yearly fee?", answers.name(names[2], *names), [rise, papers[2]]
    )
    total = answers.number(sum(fees[1:]) - fees[2] + raised, sum(fees))
    yield Query("What do the yearly fees of all customer agreements now in force add up to, in euros?", total)
    free = answers.items([names[n] for n in exits[2:]], names, [names[n] for n in exits[:3]])
    yield Query(
        "Which current customers could terminate because the company is sold? Name only those.",
        free,
        [waiver, *(papers[n] for n in exits[2:])],
    )


def _shares(room: Folder) -> Iterator[Query]:
    random = room.draw.random
    holders, held = random.sample(room.draw.world.staff, 4), sorted(random.sample(range(20_000, 40_000, 100), 4))[::-1]
    moved, issued = held[0] - held[3] + random.randint(5, 30) * 100, random.randint(30, 90) * 100
    listed = Table(
        [
            ["Holder", "Shares"],
            *sorted([holder.name, f"{count:,}"] for holder, count in zip(holders, held, strict=True)),
        ]
    )
    register = _file(room, "Register of shareholders", _old(room), listed)
    transfer = _file(
        room,
        "Share transfer",
        _recent(room),
        f"{holders[0].name} has today transferred {moved:,} shares to {holders[2].name}. Signed by both.",
    )
    issue = _file(
        room,
        "Board resolution",
        _recent(room),
        f"{issued:,} new shares were today issued to the staff trust. Options over {issued // 2:,} more were "
        "granted; none has been exercised. Signed by the chair.",
    )
    yield Query(
        "Who is the largest shareholder (full name)?",
        answers.name(holders[2].last, *(holder.last for holder in holders)),
        [transfer, register],
    )
    yield Query("How many shares are in issue?", answers.number(sum(held) + issued, sum(held)), [issue, register])


def _premises(room: Folder) -> Iterator[Query]:
    random = room.draw.random
    for position, city in enumerate(random.sample(room.draw.world.cities, 4)):
        end, rent = after(room.draw, TODAY, 200, 900), random.randint(80, 300) * 500
        landlord = random.choice(room.draw.world.suppliers).name
        reference, extended, share = (
            f"L-{end:%y%m%d}-{city[:3].upper()}",
            after(room.draw, end, 400, 1200),
            random.randint(3, 9),
        )
        lease = _file(
            room,
            f"Lease {reference}",
            _old(room),
            f"{landlord} lets the premises in {city} until {spelled(end)}, at EUR {rent:,} a year.",
            length=12,
        )
        deed = _file(
            room,
            f"Deed of variation: {reference}",
            _recent(room),
            f"The term now runs to {spelled(extended)}, and the rent rises by {share}% from today. Signed by "
            "both parties.",
        )
        if position == 0:
            yield Query(f"When does the lease in {city} end?", answers.day(extended, end), [deed])
        elif position == 1:
            raised = answers.number(rent * (1 + share / 100), rent, tolerance=1)
            yield Query(f"What is the yearly rent in {city} now, in euros?", raised, [deed, lease])


def _liabilities(room: Folder) -> Iterator[Query]:
    random, names = room.draw.random, fresh_names(room.draw)
    claims = random.sample(range(15_000, 200_000, 500), 5)
    cases = [f"{next(names)} Trading" for _ in claims]
    letters = [
        _file(
            room,
            "Letter of claim",
            after(room.draw, TODAY, -600, -300),
            f"{case} demands EUR {claim:,} from the company for damaged goods.",
        )
        for case, claim in zip(cases, claims, strict=True)
    ]
    _file(
        room,
        "Settlement",
        _recent(room),
        f"The dispute with {cases[0]} is settled and paid, on terms recorded in a confidential schedule that is "
        "held by counsel. Signed by both parties.",
    )
    _file(room, "Court order", _recent(room), f"The action by {cases[1]} is dismissed, with no appeal.")
    _file(
        room, "Letter from counsel", _recent(room), f"We offered to settle with {cases[2]} for half. They have refused."
    )
    yield Query(
        "What is the total demanded in claims against the company that are still open, in euros?",
        answers.number(sum(claims[2:]), sum(claims)),
        letters[2:],
    )
    yield Query(f"How much was paid to settle with {cases[0]}, in euros?", answers.unknown(claims[0]))
    limits = random.sample(range(500_000, 5_000_000, 250_000), 3)
    policies = [
        _file(
            room,
            "Certificate of insurance",
            datetime.date(year, 1, 5),
            f"{cover} cover for the calendar year {year}, up to EUR {limit:,} a claim.",
            length=length,
        )
        for (year, cover, length), limit in zip(
            [(2026, "Product liability", 0), (2025, "Product liability", 1), (2026, "Property", 1)], limits, strict=True
        )
    ]
    yield Query(
        "What is the present limit per claim of the product liability insurance, in euros?",
        answers.number(*limits),
        policies[:1],
    )
    yield Query("What is the present limit per claim of the cyber insurance, in euros?", answers.unknown(limits[2]))


def _staff(room: Folder) -> Iterator[Query]:
    random, rows, count = room.draw.random, [], 0
    for person in room.draw.world.staff:
        kind, leaving = (
            random.choice(["Employee"] * 5 + ["Contractor"]),
            random.choice([None] * 6 + [_recent(room), after(room.draw, TODAY, 20, 80)]),
        )
        count += kind == "Employee" and (not leaving or leaving > TODAY)
        rows += [
            [person.name, role, kind, f"{leaving:%d.%m.%Y}" if leaving else ""]
            for role in [person.role, "First aider"][: random.choice([1, 1, 1, 2])]
        ]
    export = room.put("room/upload-2/export", "csv", delimited([["Name", "Role", "Status", "Last day"], *rows], ";"))
    yield Query(
        "How many people does the company employ today, leaving out contractors?",
        answers.number(count, len(rows)),
        [export],
    )


def stock(room: Folder) -> list[Query]:
    return [query for topic in (_shares, _customers, _premises, _liabilities, _staff) for query in topic(room)]
