"""Last quarter's deck brought up to date, with everything else left as it was."""

from dataclasses import dataclass
from typing import Any

from ....grading.check import Guard, Part
from ....grading.content import Labelled, Rows
from ....grading.decks import Charted, Preserved, Titled
from ....grading.values import Expected, Number
from ...making.blocks import Heading, Table
from ...making.correspondence import Message, among_routine, mail_folder
from ...making.dates import ago
from ...making.filler import paragraphs
from ...making.office import presentation, saved, word, workbook
from ...task import Draw, Family, Files, Task
from ..registers import one_of
from .charts import add_chart

_IN, _OUT = "review-q2.pptx", "review-q3.pptx"
_QUARTERS = ["Q3 2025", "Q4 2025", "Q1 2026", "Q2 2026", "Q3 2026"]
_MONTHS = ["2026-07", "2026-08", "2026-09", "2026-10"]
_PROCEDURE = [
    "The first four slides move on by one quarter, their titles too. Later slides and all speaker notes are a record, "
    "and never change. Keep each shape where it is, and keep the bold type.",
    "The headlines are for the new quarter. The on-time rate is all cases on time over all cases shipped.",
    "The table sets the quarter before beside the new one. Change is a percentage, to one decimal place.",
    "The chart always has the latest four quarters, for all depots together.",
    "In the returns, use the highest revision that is Approved for each depot and month. The deck counts cases.",
    "Figures for earlier quarters come from the last deck, unless Finance has restated them since.",
]


@dataclass(frozen=True)
class _Figures:
    quarters: list[str]
    # The two oldest quarters' totals.
    early: list[int]
    before: dict[str, int]
    now: dict[str, int]
    on_time: float

    @property
    def trend(self) -> dict[str, float]:
        return dict(zip(self.quarters, [*self.early, sum(self.before.values()), sum(self.now.values())], strict=True))

    @property
    def titles(self) -> list[str]:
        return [
            f"{words} {self.quarters[-1]}" for words in ("Depot review,", "Headlines for", "Depots in", "The year to")
        ]

    @property
    def fastest(self) -> str:
        return max(self.now, key=self.change)

    def change(self, depot: str) -> float:
        return 100 * (self.now[depot] / self.before[depot] - 1)


def _deck(figures: _Figures, record: dict[str, list[str]]) -> Any:
    rows = (
        [d, f"{figures.before[d]:,}", f"{cases:,}", f"{figures.change(d):+.1f}%"] for d, cases in figures.now.items()
    )
    title, headlines, depots, year = figures.titles
    deck = presentation(
        title, {headlines: [], depots: Table([["Depot", *figures.quarters[2:], "Change"], *rows]), year: [], **record}
    )
    frame, total = deck.slides[1].placeholders[1].text_frame, f"{sum(figures.now.values()):,}"
    lines = {"Cases shipped": total, "On-time rate": f"{figures.on_time:.1f}%", "Fastest growth": figures.fastest}
    for number, (label, value) in enumerate(lines.items()):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        for text, bold in ((f"{label}: ", False), (value[:2], True), (value[2:], True)):
            run = paragraph.add_run()
            run.text, run.font.bold = text, bold
    add_chart(deck.slides[3], "Cases shipped", figures.trend)
    deck.slides[
        2
    ].notes_slide.notes_text_frame.text = "This table was first shown in Q2 2026. Take questions at the end."
    return deck


def _returns(
    draw: Draw, volumes: dict[str, int], names: dict[str, str], pallet: int
) -> tuple[bytes, dict[str, int], float]:
    """The workbook, each depot's cases in the quarter, and the on-time rate. The first depot counts pallets."""
    random, cases, on_time = draw.random, dict.fromkeys(volumes, 0), 0
    sheets: dict[str, list[list[object]]] = {month: [] for month in _MONTHS}
    for month, rows in sheets.items():
        for position, (depot, volume) in enumerate(volumes.items()):
            unit = 1 if position else pallet
            statuses = random.choice([["Approved"], ["Approved", "Approved"], ["Draft", "Approved", "Rejected"]])
            for revision, status in enumerate(statuses, 1):
                counts = status == "Approved" and "Approved" not in statuses[revision:]
                shipped = round(
                    volume / 3 / unit * (random.uniform(0.99, 1.01) if counts else random.uniform(0.7, 0.9))
                )
                punctual = round(shipped * random.uniform(0.8, 0.99))
                name = names.get(depot, depot) if month > _MONTHS[0] else depot
                rows.append([name, revision, status, "cases" if unit == 1 else "pallets", shipped, punctual])
                if counts and month != _MONTHS[-1]:
                    cases[depot] += shipped * unit
                    on_time += punctual * unit
        random.shuffle(rows)
        rows.insert(0, ["Depot", "Revision", "Status", "Unit", "Shipped", "On time"])
    return workbook(sheets), cases, 100 * on_time / sum(cases.values())


def _make(draw: Draw) -> Task:
    world, random = draw.world, draw.random
    renamed_to, *depots = random.sample(world.cities, draw.size(4, 7, 12))
    first = {depot: random.randint(30_000, 90_000) for depot in depots}
    reported = {depot: round(cases * random.uniform(0.9, 1.1)) for depot, cases in first.items()}
    early = [round(sum(first.values()) * random.uniform(0.85, 1.1)) for _ in range(2)]
    restated, renamed, rumoured = random.sample(depots, 3)
    cut, pallet = random.randint(2100, 4900), draw.size(1, 24, 36)
    second = reported | {restated: reported[restated] - cut}
    # Far enough apart that no two depots can tie for growth.
    growth = random.sample(range(82, 126, 4), len(depots))
    volumes = {depot: second[depot] * percent // 100 for depot, percent in zip(depots, growth, strict=True)}
    returns, third, on_time = _returns(draw, volumes, {renamed: renamed_to} if draw.grade > 2 else {}, pallet)
    record = {
        f"Decided in {q}": paragraphs(world, random, 1)[0].split(". ")[:3] for q in _QUARTERS[draw.size(3, 2, 0) : 4]
    }
    record["Incentive scheme"] = [f"The baseline is fixed at the Q2 2026 volume of {sum(reported.values()):,} cases."]
    old = _Figures(_QUARTERS[:4], early, first, reported, random.uniform(70, 79))
    new = _Figures(_QUARTERS[1:], [early[1], sum(first.values())], second, third, on_time)
    reader, finance, planner = world.staff[12], world.staff[0], world.staff[14]
    notes = [
        (finance, 30, f"Finance is restating Q2 for {restated}: take {cut + 800:,} cases off what the deck showed."),
        (finance, 12, f"My last mail on {restated} was wrong. The restatement is {cut:,} cases off the deck's figure."),
        (planner, 9, f"I suspect that Q2 for {rumoured} was 1,500 cases too high. Finance hasn't looked at it."),
        (planner, 40, f"The {renamed} depot may file its returns as {renamed_to}. On slides it keeps its old name."),
        (planner, 70, f"Where a return is in pallets, a pallet is {pallet} cases."),
    ]
    messages = [Message(sender, [reader], ago(days), body) for sender, days, body in notes if pallet > 1 or days < 40]
    source = _deck(old, record)
    files = mail_folder(draw, among_routine(draw, messages, reader, draw.size(0, 5, 30))) | {
        _IN: saved(source),
        "depot-returns.xlsx": returns,
        "procedure.docx": word([Heading("Rolling the depot review forward"), *_PROCEDURE]),
    }
    table: dict[str, dict[str, Expected]] = {
        d: {"Q2 2026": Number(second[d]), "Q3 2026": Number(third[d]), "Change": Number(new.change(d), 0.06)}
        for d in depots
    }
    rubric: list[Part | Guard] = [
        Part(Titled(_OUT, {title: n for n, title in enumerate(new.titles)}), 0.5),
        Part(Labelled(_OUT, "Cases shipped", Number(sum(third.values()))), 2),
        Part(Labelled(_OUT, "On-time rate", Number(on_time, 0.06)), 1.5),
        Part(Labelled(_OUT, "Fastest growth", one_of(new.fastest, depots)), 0.5),
        Part(Rows(_OUT, "Depot", table), 3.5),
        Part(Charted(_OUT, new.trend, 0.00001), 2),
        Guard(Preserved.of(_OUT, source, [0, 1, 2, 3]), 0.65),
    ]
    instruction = draw.wording(
        train=[
            f"Update {_IN} to the third quarter as procedure.docx describes, and save the result as {_OUT}. Use "
            "depot-returns.xlsx and read mail/ for corrections. Titles, headlines, table and chart data are marked, "
            "and altering anything else costs most of the marks."
        ],
        test=[
            f"It's depot review time again. Please roll {_IN} forward into {_OUT}, the way procedure.docx lays down. "
            "The new numbers are in depot-returns.xlsx, and I've saved my recent mail in case it bears on them.\n\n"
            "I'll go over the titles, the headline figures, every cell of the table and the data behind the chart. "
            "It has to be the same deck, not a rebuilt one: I'll also compare the layout, the notes and the other "
            "slides with last time's."
        ],
    )
    misread = _Figures(new.quarters, new.early, reported, {d: n * 9 // 8 for d, n in third.items()}, on_time - 2)
    both = _deck(old, record | {title: [f"Cases shipped: {sum(third.values())}"] for title in new.titles})
    controls: dict[str, Files] = {
        "wrong": {_OUT: saved(_deck(misread, record))},
        "dump": {_OUT: saved(both)},
        "copy": {_OUT: files[_IN]},
    }
    return Task(instruction, files, rubric, {_OUT: saved(_deck(new, record))}, controls)


FAMILY = Family("roll-forward", "documents", _make)
