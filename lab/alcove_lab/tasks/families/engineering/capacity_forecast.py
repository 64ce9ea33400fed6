"""When storage pools fill up, from readings that mix steady growth with one-off moves and a change of unit."""

import datetime
import math
from dataclasses import dataclass

from ....grading.values import Day, Number
from ...making.blocks import Block, Heading, Picture
from ...making.dates import ago, spelled
from ...making.filler import paragraphs
from ...making.office import presentation, saved, word, workbook
from ...making.pictures import bar_chart
from ...making.text import delimited
from ...task import Draw, Family, Task
from ..registers import Register

_REGISTER = Register("capacity.pptx", ["Pool", "Capacity", "Growth", "Limit date", "Order by"])
_HORIZON, _BASIS, _HISTORY, _URGENT = 135, 42, 100, 8
_LIMIT = 0.85


@dataclass(frozen=True)
class _Pool:
    name: str
    vendor: str
    lead: int
    registered: int
    # An expansion in TiB, which may never have been fitted.
    expansion: int
    fitted: bool
    growth: int
    days_left: int
    # One-off changes in GiB, by how many days ago.
    moves: dict[int, int]

    @property
    def capacity(self) -> int:
        return self.registered + self.expansion * self.fitted

    @property
    def used(self) -> int:
        """Yesterday evening. Half a day short of a whole number of days, so that rounding cannot move the date."""
        return round(self.capacity * 1024 * _LIMIT - self.growth * (self.days_left - 0.5))

    def forecast(self, capacity: int, growth: float) -> tuple[str, int, float, datetime.date, datetime.date]:
        reached = ago(1 - math.ceil((capacity * 1024 * _LIMIT - self.used) / growth))
        return self.name, capacity, round(growth, 1), reached, reached - datetime.timedelta(self.lead)


def _pools(draw: Draw, leads: dict[str, int]) -> list[_Pool]:
    random = draw.random
    return [
        _Pool(
            name.lower(),
            vendor := random.choice(list(leads)),
            leads[vendor],
            random.randrange(80, 200, 4),
            random.choice([8, 12, 16]),
            position % 2 == 0,
            random.randint(40, 110),
            random.randint(50, _HORIZON - 8) if position < _URGENT else random.randint(_HORIZON + 12, 330),
            {random.randint(3, _BASIS - 3): random.choice([-1, 1]) * random.randint(300, 1500)},
        )
        for position, name in enumerate(draw.world.spare_names[:30])
    ]


def _readings(draw: Draw, pools: list[_Pool]) -> dict[str, bytes | str]:
    """Scratch files swell the daytime readings. The older collector reports MiB."""
    random = draw.random
    rows = []
    for pool in pools:
        # Swings that cancel over the ordinary days of the basis, which are odd in number.
        swings = [random.randint(1, 30) for _ in range(_BASIS // 2 - 1)]
        swings = random.sample([0, *swings, *(-swing for swing in swings)], _BASIS - 1)
        level = pool.used
        for days in range(1, _HISTORY):
            for hour in (3, 9, 15, 23):
                rows.append((f"{ago(days)} {hour:02}:00", pool.name, level + random.randint(50, 600) * (hour < 23)))
            ordinary = days <= _BASIS and days not in pool.moves
            level -= pool.growth + swings.pop() if ordinary else pool.moves.get(days, random.randint(5, 45))
    switch = str(ago(random.randint(15, 30)))
    old = ([time, name.upper(), used * 1024] for time, name, used in sorted(rows) if time < switch)
    new = (row for row in sorted(rows) if row[0] >= switch)
    return {
        "readings/collector-a.csv": delimited([["Time", "Pool", "Used (MiB)"], *old], ";"),
        "readings/collector-b.csv": delimited([["time", "pool", "used_gib"], *new]),
    }


def _diary(draw: Draw, pools: list[_Pool]) -> bytes:
    random = draw.random
    notes = [(random.randint(1, 90), text) for text in paragraphs(draw.world, random, 60)]
    for pool in pools:
        for days, change in pool.moves.items():
            work = "bulk import into" if change > 0 else "purge of old snapshots on"
            notes.append((days, f"Ran a one-off {work} {pool.name} this morning."))
        ticket = f"ST-{100 + pools.index(pool) * 37 % 101}"
        notes.append((random.randint(55, 85), f"Raised {ticket} to add {pool.expansion} TiB to {pool.name}."))
        done = ["The disks for {} are fitted and in use.", "{} went in without trouble; the space is live."]
        dropped = [
            "The disks for {} arrived faulty and went back; ticket dropped.",
            "{} lost its budget and is closed.",
        ]
        notes.append((random.randint(5, 50), random.choice(done if pool.fitted else dropped).format(ticket)))
    blocks: list[Block] = [Heading("Storage team diary")]
    for days in sorted({days for days, _ in notes}, reverse=True):
        blocks += [Heading(spelled(ago(days)), 2), *(text for when, text in notes if when == days)]
    return word(blocks)


def _method(leads: dict[str, int]) -> bytes:
    return word(
        [
            Heading("How we forecast storage"),
            "A day's usage is its last reading; its change is the difference from the day before. 1 TiB is 1,024 GiB.",
            f"Growth is the mean change over the {_BASIS} days up to and including yesterday, leaving out any day on "
            "which that pool had a one-off import or purge.",
            "Capacity is the figure in the register, plus any expansion that has been fitted since.",
            f"Add the growth to yesterday's usage daily. The limit date is the first day at or above {_LIMIT:.0%} "
            "of capacity. The order-by date is that date less the vendor's current lead time, in calendar days.",
            "Lead times as of January 2026; purchasing reviews them each autumn:",
            Picture(bar_chart("Lead time in days", list(leads), [days - 7 for days in leads.values()])),
        ]
    )


def _make(draw: Draw) -> Task:
    random = draw.random
    leads = dict(zip((s.short for s in draw.world.suppliers[:4]), random.sample(range(18, 46), 4), strict=True))
    pools = _pools(draw, leads)
    listed = sorted([pool.name, pool.vendor, pool.registered] for pool in pools)
    chart = Picture(bar_chart("Lead time in days", list(leads), list(leads.values())))
    files = _readings(draw, pools) | {
        "pool-register.xlsx": workbook({"Pools": [["Pool", "Vendor", "TiB on 1 July 2026"], *listed]}),
        "team-diary.docx": _diary(draw, pools),
        "forecast-method.docx": _method(leads),
        "purchasing-review.pptx": saved(presentation("Purchasing review, October 2026", {"Storage vendors": chart})),
    }
    instruction = (
        "Thursday's budget meeting needs to hear which storage pools will reach their limit on or before "
        f"{spelled(ago(1 - _HORIZON))}. Follow our usual method, which is written up in forecast-method.docx.\n\n"
        f"Make a short deck, {_REGISTER.path}, with a real table of just those pools: {_REGISTER.headings}. Capacity "
        "is in TiB, growth in GiB a day, and dates are YYYY-MM-DD. Finance will recompute the table, and a pool "
        "that isn't due by then wipes out the credit for one that is."
    )
    every = [pool.forecast(pool.capacity, pool.growth) for pool in pools]
    # Whoever takes the trend from the two ends of the period counts the one-off moves as growth.
    naive = [
        p.forecast(p.capacity, (p.growth * (_BASIS - 1) + sum(p.moves.values())) / _BASIS) for p in pools[:_URGENT]
    ]
    return Task(
        instruction,
        files,
        _REGISTER.rubric(
            (name, [Number(capacity), Number(growth, 0.3), Day(str(reached)), Day(str(order))])
            for name, capacity, growth, reached, order in every[:_URGENT]
        ),
        _REGISTER.written(every[:_URGENT]),
        {"wrong": _REGISTER.written(naive), "dump": _REGISTER.written(every)},
    )


FAMILY = Family("capacity-forecast", "engineering", _make, test_only=True, grades=(4,))
