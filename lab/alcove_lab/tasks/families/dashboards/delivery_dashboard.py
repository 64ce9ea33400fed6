"""One offline page on carriers' punctuality, from a log of tracking events."""

import datetime
import json
from dataclasses import dataclass

from ....grading.check import Guard, Part
from ....grading.content import Labelled, Rows
from ....grading.values import Expected, Name, Number, Unknown
from ....grading.web_pages import SelfContained, ShowsChart
from ...making.blocks import Heading, Picture, Table
from ...making.office import word, workbook
from ...making.pictures import bar_chart
from ...making.text import page
from ...task import Draw, Family, Files, Task

_OUT = "dashboard.html"
_COLUMNS = ["Carrier", "Deliveries", "On time", "Freight"]
_HEADLINES = ["Total delivered", "Overall punctuality", "Least punctual carrier", "Damage claims paid"]
_FIRST = datetime.date(2026, 10, 1)
_DEFINITIONS = [
    "A shipment belongs to the month in which it was delivered. One that has no delivery event is left out altogether. "
    "Scanners sometimes send an event twice.",
    "It is on time if it was delivered on or before the promised day. When the customer reschedules, the new day "
    "becomes the promise. When the carrier reschedules, the promise stands.",
    "Freight is the sum of the charges for the shipments counted, in euros. A carrier may have several codes.",
]


@dataclass(frozen=True)
class _Shipment:
    number: str
    carrier: str
    promised: datetime.date
    delivered: datetime.date | None
    # Who moved it to four days later, if anyone.
    mover: str
    cents: int

    @property
    def punctual(self) -> bool:
        due = self.promised + datetime.timedelta(4 * (self.mover == "customer"))
        return self.delivered is not None and self.delivered <= due


@dataclass(frozen=True)
class _Line:
    carrier: str
    count: int
    punctual: int
    freight: float

    @property
    def rate(self) -> float:
        return 100 * self.punctual / self.count


def _shipments(draw: Draw, carriers: list[str]) -> list[_Shipment]:
    random, each, shipments = draw.random, draw.size(14, 70, 420), []
    numbers = iter(random.sample(range(100_000, 999_999), 2 * each * len(carriers)))
    for rank, carrier in enumerate(carriers):
        count = random.randint(each, each * 3 // 2)
        # The first carrier is clearly the worst.
        late = round(count * (random.uniform(0.08, 0.25) if rank else random.uniform(0.36, 0.42)))
        for position in range(count + each // 3):
            offset = random.randint(0, 30) if position < count else random.choice([-9, -3, -1, 31, 32, 38])
            day, mover = _FIRST + datetime.timedelta(offset), random.choice(["", "", "", "", "customer", "carrier"])
            delay = random.randint(1, 3) if position < late else -random.randint(0, 2)
            promised = day - datetime.timedelta(delay + 4 * (mover == "customer"))
            lost = position > count and random.random() < 0.2
            cents = random.randint(900, 32_000)
            shipments.append(_Shipment(f"S{next(numbers)}", carrier, promised, None if lost else day, mover, cents))
    return shipments


def _records(draw: Draw, carriers: list[str], shipments: list[_Shipment]) -> Files:
    random, events = draw.random, []
    numbers = iter(random.sample(range(10, 99), 2 * len(carriers)))
    codes = {carrier: [f"K{next(numbers)}" for _ in range(draw.size(1, 2, 2))] for carrier in sorted(carriers)}
    for s in shipments:
        booked = s.promised - datetime.timedelta(random.randint(4, 8))
        details = {"carrier": random.choice(codes[s.carrier]), "promised": f"{s.promised}", "charge_cents": s.cents}
        events.append({"day": f"{booked}", "shipment": s.number, "event": "booked", **details})
        if s.mover:
            moved = {"event": "rescheduled", "by": s.mover, "new_day": f"{s.promised + datetime.timedelta(4)}"}
            events.append({"day": f"{booked + datetime.timedelta(1)}", "shipment": s.number, **moved})
        if s.delivered:
            repeats = 1 + (draw.grade > 2 and random.random() < 0.06)
            events += [{"day": f"{s.delivered}", "shipment": s.number, "event": "delivered"}] * repeats
    listed = sorted([code, carrier] for carrier in codes for code in codes[carrier])
    earlier = bar_chart("On time in August (%)", list(codes), [random.randint(70, 97) for _ in codes])
    return {
        "tracking.jsonl": "".join(sorted(f"{json.dumps(event)}\n" for event in events)),
        "carriers.xlsx": workbook({"Codes": [["Code", "Carrier"], *listed]}),
        "definitions.docx": word([Heading("How we measure carriers"), *_DEFINITIONS, Picture(earlier)]),
    }


def _lines(carriers: list[str], shipments: list[_Shipment]) -> list[_Line]:
    groups = {carrier: [s for s in shipments if s.carrier == carrier] for carrier in carriers}
    return [_Line(c, len(g), sum(s.punctual for s in g), sum(s.cents for s in g) / 100) for c, g in groups.items()]


def _overall(lines: list[_Line]) -> _Line:
    return _Line("", sum(line.count for line in lines), sum(line.punctual for line in lines), 0)


def _answer(*readings: list[_Line]) -> Files:
    headlines, lines = [], [line for reading in readings for line in reading]
    for reading in readings:
        total, worst = _overall(reading), min(reading, key=lambda line: line.rate)
        values = [total.count, f"{total.rate:.1f}%", worst.carrier, "not in the files"]
        headlines += [f"{label}: {value}" for label, value in zip(_HEADLINES, values, strict=True)]
    rows = [[line.carrier, line.count, f"{line.rate:.1f}%", f"{line.freight:,.2f}"] for line in lines]
    bars = "".join(
        f'<rect y="{20 * n}" width="{3 * line.rate:.0f}" height="16"/>'
        f'<text x="305" y="{20 * n + 13}">{line.carrier}</text>'
        for n, line in enumerate(lines)
    )
    chart = f'<svg width="500" height="{20 * len(lines)}">{bars}</svg>'
    return {
        _OUT: page("October deliveries", [*headlines, Table([_COLUMNS, *rows])]).replace("</main>", f"{chart}</main>")
    }


def _rubric(lines: list[_Line]) -> list[Part | Guard]:
    total, (worst, *others) = _overall(lines), (line.carrier.split()[0] for line in lines)
    headlines = [Number(total.count), Number(total.rate, 0.051, percent=True), Name([worst], others), Unknown()]
    rows: dict[str, dict[str, Expected]] = {
        line.carrier.split()[0]: {
            "Deliveries": Number(line.count),
            "On time": Number(line.rate, 0.051, percent=True),
            "Freight": Number(line.freight, 0.51),
        }
        for line in lines
    }
    return [
        *(Part(Labelled(_OUT, label, expected)) for label, expected in zip(_HEADLINES, headlines, strict=True)),
        Part(Rows(_OUT, "Carrier", rows), 8),
        Guard(ShowsChart(_OUT, len(lines)), 0.3),
        Guard(SelfContained(_OUT), 0.5),
    ]


def _make(draw: Draw) -> Task:
    carriers = [f"{name} Express" for name in draw.random.sample(draw.world.spare_names, draw.size(3, 5, 8))]
    shipments = _shipments(draw, carriers)
    delivered = [s for s in shipments if s.delivered]
    lines = _lines(carriers, [s for s in delivered if s.delivered and s.delivered.month == _FIRST.month])
    instruction = draw.wording(
        train=[
            "Turn tracking.jsonl into {0}, a single page about October 2026 that follows definitions.docx. Open with "
            "these, each written `Label: value`: {1}. Where the data is silent, the value is `not in the files`. Add "
            "a table headed {2}, and a graph comparing the carriers. Percentages, `On time` among them, take one "
            "decimal. Marks go to the numbers, and are lost if anything needs JavaScript or a second file to appear."
        ],
        test=[
            "We review our carriers on Thursday, and I'd like a dashboard for October's deliveries, measured the way "
            "that we always do. Please make it one file, {0}. The meeting room's screen has no network and blocks "
            "scripts, so all of it must show without either.\n\n"
            "At the top I want four headline figures, in the form `Label: value`: {1}. Say `not in the files` for any "
            "that we can't know. Below them go a chart of punctuality by carrier, and a table with the columns {2}. "
            "Show punctuality and `On time` as percentages to one decimal place. I'll check each figure beforehand."
        ],
    ).format(_OUT, *(", ".join(f"`{label}`" for label in labels) for labels in (_HEADLINES, _COLUMNS)))
    # The log runs over both ends of the month.
    unfiltered, booked = _lines(carriers, delivered), _lines(carriers, shipments)
    halves = [_lines(carriers, [s for s in delivered if s.punctual == punctual]) for punctual in (True, False)]
    controls = {"wrong": _answer(unfiltered), "dump": _answer(lines, unfiltered, booked, *halves)}
    return Task(instruction, _records(draw, carriers, shipments), _rubric(lines), _answer(lines), controls)


FAMILY = Family("delivery-dashboard", "dashboards", _make)
