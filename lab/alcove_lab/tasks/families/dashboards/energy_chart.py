"""A workbook with a native chart of monthly use, from the running totals of meters."""

import calendar
import datetime
import itertools
from dataclasses import dataclass

import openpyxl
from openpyxl.chart import LineChart, Reference

from ....grading.check import Part
from ....grading.workbook_charts import PlotsMonths
from ...making.blocks import Block, Heading
from ...making.filler import paragraphs
from ...making.office import saved, word, workbook
from ...making.pictures import scan
from ...making.text import delimited
from ...task import Draw, Family, Files, Task

_OUT, _MONTHS = "energy.xlsx", 10
_DAYS = [datetime.date(2025, 12, 20) + datetime.timedelta(n) for n in range(330)]
_FIRSTS = [_DAYS.index(datetime.date(2026, month, 1)) for month in range(1, _MONTHS + 2)]
type _Series = list[tuple[str, list[float]]]


@dataclass(frozen=True)
class _Meter:
    serial: str
    site: str
    # Kilowatt hours for one step of its counter.
    factor: int
    # Its counter at the start of each day.
    counts: list[int]
    # A tenant's meter is behind the site's own, so its use is taken off.
    tenant: bool

    @property
    def monthly(self) -> list[int]:
        return [(self.counts[end] - self.counts[start]) * self.factor for start, end in itertools.pairwise(_FIRSTS)]


def _meters(draw: Draw, sites: list[str]) -> list[_Meter]:
    random, meters = draw.random, []
    serials = iter(random.sample(range(10_000, 99_999), 9 * len(sites)))
    for position, site in enumerate(sites):
        own = draw.size(1, 2, 4)
        for number in range(own + (draw.grade > 2 and position % 2 == 0)):
            factor = random.choice([10, 20, 40] if number == 0 else [1, 1, 10])
            usual, peak = random.randint(60, 140) if number == own else random.randint(500, 1800), random.randrange(330)
            steps = (round(usual * (1.4 - abs(n - peak) / 500) * random.uniform(0.7, 1.3) / factor) for n in range(329))
            start = random.randint(1000, 999_000 if draw.grade == 4 else 90_000)
            meters.append(
                _Meter(
                    f"M{next(serials)}", site, factor, list(itertools.accumulate(steps, initial=start)), number == own
                )
            )
    return meters


def _readings(draw: Draw, meters: list[_Meter], swapped: dict[str, int]) -> str:
    rows: list[list[object]] = []
    for day in range(len(_DAYS)) if draw.grade > 2 else _FIRSTS:
        for meter in sorted(meters, key=lambda meter: meter.serial):
            reset = swapped.get(meter.serial, len(_DAYS))
            count = (meter.counts[day] - (meter.counts[reset] if day >= reset else 0)) % 1_000_000
            if draw.grade > 2 and draw.random.random() < 0.06:
                guess = (count + draw.random.randint(30, 400)) % 1_000_000
                rows.append([f"{_DAYS[day]} 00:00", meter.serial, f"{guess:06}", "estimated"])
            rows.append([f"{_DAYS[day]} 00:00", meter.serial, f"{count:06}", "actual"])
    return delimited([["Time", "Meter", "Counter", "Quality"], *draw.random.sample(rows, len(rows))])


def _papers(draw: Draw, meters: list[_Meter], swapped: dict[str, int]) -> Files:
    register = sorted([m.serial, m.site, "Tenant" if m.tenant else "Supply", m.factor] for m in meters)
    notes: list[Block] = [
        Heading("Facilities handbook"),
        *paragraphs(draw.world, draw.random, draw.size(0, 2, 10)),
        Heading("Electricity", 2),
        "Each meter shows a running count of six digits, and goes back to zero after 999999. Multiply the steps by the "
        "meter's factor to get kWh. Disregard estimated readings.",
        "A site's own use is what its supply meters record, less what any tenant meter there records.",
    ]
    files = {
        "meters.xlsx": workbook({"Meters": [["Meter", "Site", "Role", "Factor"], *register]}),
        "handbook.docx": word(notes),
    }
    for meter in (meter for meter in meters if meter.serial in swapped):
        day = swapped[meter.serial]
        report = (
            f"The counter of meter {meter.serial} at {meter.site} was reset to zero at the very start of "
            f"{_DAYS[day]:%d %B %Y}. Just before the reset it showed {meter.counts[day] % 1_000_000}."
        )
        files["service-visit.pdf"] = scan([Heading("Service report"), report], draw.random)
    return files


def _use(site: str, meters: list[_Meter], *, scaled: bool = True) -> tuple[str, list[float]]:
    here = [(m.monthly, (-1 if m.tenant else 1) / (1 if scaled else m.factor)) for m in meters if m.site == site]
    return site, [round(sum(use[month] * weight for use, weight in here) / 1000, 3) for month in range(_MONTHS)]


def _answer(series: _Series) -> Files:
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.append(["Month", *(name for name, _ in series)])
    for month in range(_MONTHS):
        sheet.append([calendar.month_abbr[month + 1], *(values[month] for _, values in series)])
    chart = LineChart()
    chart.title = "Electricity used in 2026 (MWh)"
    chart.add_data(Reference(sheet, 2, 1, len(series) + 1, _MONTHS + 1), titles_from_data=True)
    chart.set_categories(Reference(sheet, 1, 2, 1, _MONTHS + 1))
    sheet.add_chart(chart, "A14")
    return {_OUT: saved(book)}


def _make(draw: Draw) -> Task:
    sites = draw.random.sample(draw.world.cities, draw.size(2, 3, 6))
    meters = _meters(draw, sites)
    swapped = (
        {meters[0].serial: draw.random.choice(_FIRSTS[1:-1]) + draw.random.randint(5, 20)} if draw.grade == 4 else {}
    )
    use, unscaled = [_use(site, meters) for site in sites], [_use(site, meters, scaled=False) for site in sites]
    instruction = draw.wording(
        train=[
            f"From readings.csv, work out each site's own electricity in MWh (two decimals) for every month of January "
            f"to October 2026; handbook.docx explains the meters. In {_OUT}, tabulate it and add a titled Excel line "
            "chart over those cells, months on the horizontal axis and a series named after each site. Only the "
            "plotted points are marked, so a pasted image earns nothing."
        ],
        test=[
            "For the sustainability report I need to show how much electricity we ourselves used at each site, month "
            "by month, from January through October. All I have is the raw meter data and the facilities paperwork.\n\n"
            f"Please make {_OUT} with the monthly figures in MWh, to at least two decimal places, and a line chart "
            "that draws on them: a title, the months along the bottom, one line per site under the site's name, and "
            "no other lines. It must be a real chart that the designer can edit in Excel. I'll check every point on it."
        ],
    )
    return Task(
        instruction,
        {"readings.csv": _readings(draw, meters, swapped), **_papers(draw, meters, swapped)},
        [Part(PlotsMonths(_OUT, dict(use), 0.0101, "lineChart"))],
        _answer(use),
        {"wrong": _answer(unscaled), "dump": _answer(use + unscaled)},
    )


FAMILY = Family("energy-chart", "dashboards", _make)
