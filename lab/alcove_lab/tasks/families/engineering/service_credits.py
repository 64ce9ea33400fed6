"""A month's uptime and credits for each customer, from overlapping outages and maintenance windows."""

import datetime
import json
from dataclasses import dataclass

from ....grading.values import Number
from ...making.blocks import Block, Heading, Table
from ...making.text import mail
from ...task import Draw, Family, Task
from ...world import Company
from ..registers import Register, filed, pile

_REGISTER = Register("service-credits.xlsx", ["Customer", "Downtime", "Uptime", "Credit"])
_COMPONENTS = ["api", "portal", "storage", "search", "reports", "messaging"]
# Times are minutes from the start of the month.
_START = datetime.datetime(2026, 10, 1, tzinfo=datetime.UTC)
_DAY, _MONTH = 1440, 31 * 1440
# The percentage of the fee that is owed below each uptime. No whole number of minutes lands on a boundary.
_PLANS = {"Standard": {99.5: 5, 99.0: 10, 98.0: 20}, "Premium": {99.9: 10, 99.5: 15, 99.0: 30}}


@dataclass(frozen=True)
class _Window:
    component: str
    minutes: range
    notice_hours: int
    cancelled: bool = False


@dataclass(frozen=True)
class _Customer:
    company: Company
    components: list[str]
    plan: str
    fee: int

    def settled(self, down: dict[str, set[int]]) -> tuple[str, int, float, float]:
        minutes = len({minute for component in self.components for minute in down[component]})
        uptime = 100 * (1 - minutes / _MONTH)
        share = max((share for below, share in _PLANS[self.plan].items() if uptime < below), default=0)
        return self.company.short, minutes, round(uptime, 3), self.fee * share / 100


def _time(minute: int, offset: int = 0) -> datetime.datetime:
    return (_START + datetime.timedelta(minutes=minute)).astimezone(datetime.timezone(datetime.timedelta(hours=offset)))


def _month(draw: Draw, components: list[str]) -> tuple[list[tuple[str, range]], list[_Window]]:
    random = draw.random
    days = [day * _DAY for day in random.sample(range(1, 30), 29)]
    outages, windows = [], []

    def fail(component: str, start: int, longest: int) -> None:
        outages.append((component, range(start, start + random.randint(longest // 3, longest))))

    for position, component in enumerate(components):
        # Each has one window that counts, and then perhaps one that was announced late or called off.
        for notice, cancelled in [(150, False), (40, False) if position % 2 else (150, True)][: draw.size(1, 2, 2)]:
            start = days.pop() + random.randint(1, 20) * 60
            windows.append(_Window(component, range(start, start + 60), notice + random.randint(-20, 20), cancelled))
            fail(component, start + random.randint(5, 30), 90)
    for _ in range(draw.size(2, 5, 10)):
        start = days.pop() + random.randint(60, 1100)
        for component in random.choices(components, k=random.randint(1, 3)):
            fail(component, start + random.randint(0, 20), random.choice([15, 45, 120]))
    if draw.grade > 2:
        fail(components[0], -25, 120)
        fail(components[1], _MONTH - 20, 120)
        fail(components[2], _MONTH + 3 * _DAY, 200)
    return outages, windows


def _alerts(draw: Draw, components: list[str], outages: list[tuple[str, range]]) -> str:
    random = draw.random
    alerts = [(component, minutes, "production", "down") for component, minutes in outages]
    for _ in range(draw.size(4, 150, 2500)):
        start = random.randint(-3 * _DAY, _MONTH + 5 * _DAY)
        stage, state = random.choice([("staging", "down"), ("production", "slow"), ("staging", "slow")])
        alerts.append((random.choice(components), range(start, start + random.randint(2, 90)), stage, state))
    events = []
    for number, (component, minutes, stage, state) in zip(
        random.sample(range(10**5, 10**6), len(alerts)), alerts, strict=True
    ):
        offset = random.choice([0, 2, -4][: draw.size(1, 2, 3)])
        opened = {"event": "opened", "component": component, "environment": stage, "state": state}
        for minute, fields in ((minutes.start, opened), (minutes.stop, {"event": "closed"})):
            events.append((minute, json.dumps({"time": _time(minute, offset).isoformat(), "alert": number} | fields)))
    return "".join(f"{line}\n" for _, line in sorted(events))


def _notices(draw: Draw, windows: list[_Window]) -> dict[str, bytes | str]:
    letters = []
    for window in windows:
        offset, start = draw.random.choice([0, 2][: draw.size(1, 2, 2)]), window.minutes.start
        when = f"{_time(start, offset):%d %B %Y, %H:%M} (UTC+{offset})"
        letters.append(
            (start - window.notice_hours * 60, f"We will work on {window.component} for one hour from {when}.")
        )
        if window.cancelled:
            day = f"{_time(start, offset):%d %B}"
            letters.append((start - 1800, f"The work on {window.component} that we announced for {day} is called off."))
    sender, to = draw.world.staff[24], [draw.world.contacts[customer][0] for customer in draw.world.customers[:14]]
    return {
        f"notices/{number:02}.eml": mail(sender, to, _time(sent), "Service notice", body)
        for number, (sent, body) in enumerate(draw.random.sample(letters, len(letters)), 1)
    }


def _orders(draw: Draw, customers: list[_Customer]) -> dict[str, bytes | str]:
    """Some have an earlier order, and some a later one that was not yet in effect."""
    random = draw.random
    forms = []
    for position, customer in enumerate(customers):
        terms = [(random.choice(["April", "July", "October"]), customer.fee, customer.components)]
        if draw.grade > 2 and position % 3:
            terms.append(
                (("January", "November")[position % 2], customer.fee + 700, customer.components[1:] or ["api"])
            )
        for month, fee, components in terms:
            blocks: list[Block] = [
                Heading(f"Order form: {customer.company.name}"),
                f"Takes effect on 1 {month} 2026, and from then replaces any earlier order.",
                f"Plan: {customer.plan}. Components: {', '.join(components)}.",
                f"Fee: EUR {fee * 12:,} a year, billed in twelve equal monthly parts.",
            ]
            scanned = draw.grade == 4 and position in (0, 3)
            forms.append(("scan" if scanned else "md" if draw.grade == 2 else "pdf", blocks))
    return pile("orders/form", forms, random)


def _agreement() -> list[Block]:
    bands = [[plan, f"{below}%", f"{share}%"] for plan, steps in _PLANS.items() for below, share in steps.items()]
    return [
        Heading("Service level agreement"),
        "Months are calendar months in UTC. A component is down from the opening to the closing of a production alert "
        "in the state 'down'. A slow component is not down.",
        "A customer's downtime is the time in the month during which at least one of the components that they had "
        "ordered was down. Uptime is the rest, as a percentage of the whole month.",
        "A component does not count as down inside a maintenance window for that component, if the window was "
        "announced at least 72 hours before it began and was not called off. Any overrun counts.",
        "The credit is the highest one share of that month's fee which the unrounded uptime earns:",
        Table([["Plan", "Uptime below", "Credit"], *bands]),
    ]


def _make(draw: Draw) -> Task:
    random, components = draw.random, _COMPONENTS[: draw.size(2, 4, 6)]
    outages, windows = _month(draw, components)
    customers = [
        _Customer(
            company,
            random.sample(components, random.randint(1, draw.size(2, 3, 4))),
            random.choice(list(_PLANS)),
            random.randint(20, 240) * 50,
        )
        for company in draw.world.customers[: draw.size(3, 6, 14)]
    ]
    raw = {c: {m for failed, span in outages if failed == c for m in span if 0 <= m < _MONTH} for c in components}
    down = {component: set(minutes) for component, minutes in raw.items()}
    for window in windows:
        if window.notice_hours >= 72 and not window.cancelled:
            down[window.component] -= set(window.minutes)
    right, wrong = ([customer.settled(minutes) for customer in customers] for minutes in (down, raw))
    files = _orders(draw, customers) | _notices(draw, windows) | {"alerts.jsonl": _alerts(draw, components, outages)}
    files |= filed("sla", "md" if draw.grade == 2 else "docx", _agreement(), random)
    instruction = draw.wording(
        train=[
            "Apply the SLA to October 2026 for every client with a form under orders/. The result goes in {out}, a "
            "line per client, headed {columns}: company name, minutes, per cent to three decimals, and euros (0 when "
            "nothing is due). All three figures are marked."
        ],
        test=[
            "October was rough, and billing wants the service credits before invoices go out. Our SLA, the monitoring "
            "feed, the maintenance notices we sent and the customers' order forms are here.\n\nPlease build {out} "
            "with {columns}, covering each customer once, even those owed nothing. Give downtime in minutes, uptime "
            "as a percentage with three decimal places, and the credit in euros. Customers do their own sums, so "
            "each figure has to be exact."
        ],
    ).format(out=_REGISTER.path, columns=_REGISTER.headings)
    return Task(
        instruction,
        files,
        _REGISTER.rubric(
            (name, [Number(minutes), Number(uptime, 0.0011, percent=True), Number(credit)])
            for name, minutes, uptime, credit in right
        ),
        _REGISTER.written(right),
        {"wrong": _REGISTER.written(wrong), "dump": _REGISTER.hedged(right, wrong)},
    )


FAMILY = Family("service-credits", "engineering", _make)
