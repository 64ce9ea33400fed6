"""A one-page PDF from a long report, whose errata change its conclusions."""

import dataclasses
from dataclasses import dataclass

from ....grading.check import Guard, Part
from ....grading.content import Labelled, WordLimit
from ....grading.printing import OnePage
from ....grading.values import Expected, Items, Number, Unknown
from ...making.blocks import Block, Heading, Picture
from ...making.dates import ago, spelled
from ...making.filler import paragraphs
from ...making.office import word
from ...making.pictures import bar_chart, pdf
from ...task import Draw, Family, Files, Task
from ..registers import one_of

_OUT = "summary.pdf"
_LIMIT = 8
_COSTS = [
    "The works were quoted at EUR {other:,}, and the final account came to EUR {value:,}.",
    "Against a budget of EUR {other:,}, the contractor was paid EUR {value:,} in all.",
    "Fitting out this site took EUR {value:,}; a rival bid of EUR {other:,} had been turned down.",
]
_SAVINGS = [
    "The meters show bills lower by EUR {value:,} a year, where the model had promised EUR {other:,}.",
    "We had hoped for EUR {other:,} a year. What was measured is EUR {quarter:,} a quarter, in every season.",
    "Running the building is now cheaper by EUR {month:,} a month, all year round.",
]
_ASIDES = [
    "Separately from the pilot, the car park was resurfaced at a cost of EUR {:,}.",
    "The rent, which the works do not affect, is EUR {:,} a year.",
    "A second phase might save a further EUR {:,} a year, but has not been started.",
    "A new cleaning contract, unconnected with the pilot, saves EUR {:,} a year.",
]


@dataclass(frozen=True)
class _Site:
    name: str
    cost: int
    saving: int

    @property
    def payback(self) -> float:
        return self.cost / self.saving


def _site(draw: Draw, name: str, shortest: float, longest: float) -> _Site:
    saving = draw.random.randint(10, 60) * 1200
    return _Site(name, int(round(saving * draw.random.uniform(shortest, longest), -2)), saving)


def _chapter(draw: Draw, number: int, site: _Site) -> list[Block]:
    random = draw.random
    prose = paragraphs(draw.world, random, draw.size(2, 10, 52))
    for place, forms, value in zip(
        random.sample(range(len(prose)), 2), (_COSTS, _SAVINGS), (site.cost, site.saving), strict=True
    ):
        other = value + random.randint(11, 90) * 100
        prose[place] += " " + random.choice(forms).format(
            value=value, other=other, quarter=value // 4, month=value // 12
        )
    for aside in random.sample(_ASIDES, draw.size(0, 1, 3)):
        prose[random.randrange(len(prose))] += " " + aside.format(random.randint(90, 900) * 100)
    return [Heading(f"Chapter {number}: {site.name}"), *prose]


def _findings(sites: list[_Site]) -> dict[str, str]:
    return {
        "Total cost": f"EUR {sum(site.cost for site in sites):,}",
        "Total annual saving": f"EUR {sum(site.saving for site in sites):,}",
        "Fastest payback": min(sites, key=lambda site: site.payback).name,
        "Slow sites": ", ".join(site.name for site in sites if site.payback > _LIMIT),
    }


def _summary(*findings: dict[str, str]) -> Files:
    return {_OUT: pdf([Heading("The retrofit pilot"), *(f"{k}: {v}" for each in findings for k, v in each.items())])}


def _errata(draw: Draw, printed: list[_Site], true: list[_Site], chapters: dict[str, int]) -> Files:
    """The second sheet revises one item of the first, and withdraws another."""
    places = [f"Chapter {chapters[site.name]}" for site in printed]
    first = [
        f"Item 1. {places[0]}: the cost should read EUR {true[0].cost:,}.",
        f"Item 2. {places[1]}: the cost should read EUR {true[1].cost + 7000:,}.",
        f"Item 3. {places[3]}: the annual saving should read EUR {printed[3].saving + 4800:,}.",
    ]
    second = [
        f"In item 2 of the previous sheet, the right figure is EUR {true[1].cost:,}.",
        "Item 3 of the previous sheet is withdrawn, and the report stands as printed.",
        f"{places[2]}: the meter was misread, and the annual saving is EUR {true[2].saving:,}.",
        "The overview was written before any of these corrections, and has not been revised.",
    ]
    sheets = [pdf([Heading(f"Errata, {spelled(ago(days))}"), *items]) for days, items in ((40, first), (9, second))]
    return {f"errata-{letter}.pdf": sheet for letter, sheet in zip(draw.random.sample("ab", 2), sheets, strict=True)}


def _make(draw: Draw) -> Task:
    world, random, replace = draw.world, draw.random, dataclasses.replace
    names = random.sample(world.spare_names, draw.size(5, 9, 18))
    # As printed, the first site is the best and the third is slow. The errata make the first slow and the second best.
    ranges = [(2.4, 2.8), (4, 7), (8.6, 9.5), (4, 7), (9, 12)] + [(3.5, 7.6)] * len(names)
    printed = [_site(draw, name, *years) for name, years in zip(names, ranges, strict=False)]
    true = [
        replace(printed[0], cost=printed[0].cost * 4),
        replace(printed[1], cost=printed[1].saving * 2),
        replace(printed[2], saving=printed[2].saving * 2),
        *printed[3:],
    ]
    order = random.sample(printed, len(printed))
    chapters = {site.name: number for number, site in enumerate(order, 1)}
    groups, votes = ["In favour", "Undecided", "Against"], [random.randint(n, n + 190) for n in (420, 110, 60)]
    counts = ", ".join(f"{group.lower()} {count}" for group, count in zip(groups, votes, strict=True))
    survey: Block = (
        Picture(bar_chart("Staff, by their view of the works", groups, votes)) if draw.grade == 4 else counts
    )
    overview = f"{names[0]} paid back fastest. Payback is a site's actual cost over its measured annual saving."
    report: list[Block] = [Heading(f"{world.home.name}: the energy retrofit pilot"), Heading("Overview", 2), overview]
    report += [block for site in order for block in _chapter(draw, chapters[site.name], site)]
    report += [Heading("Annex: the staff survey"), f"The questionnaire went to {sum(votes) + 212} staff.", survey]
    report.append(f"A similar scheme at {world.customers[0].name} avoids {random.randint(200, 900)} tonnes of carbon.")
    right, slow = _findings(true), [site.name for site in true if site.payback > _LIMIT]
    expected: dict[str, tuple[Expected, float]] = {
        "Total cost": (Number(sum(site.cost for site in true)), 2.5),
        "Total annual saving": (Number(sum(site.saving for site in true)), 2.5),
        "Fastest payback": (one_of(names[1], names), 1.5),
        "Slow sites": (Items(slow, [name for name in names if name not in slow]), 2),
        "Staff in favour": (Number(votes[0]), 1),
        "Carbon avoided": (Unknown(), 0.5),
    }
    rubric: list[Part | Guard] = [
        Part(Labelled(_OUT, label, value), weight) for label, (value, weight) in expected.items()
    ]
    rubric += [Guard(OnePage(_OUT, 10), 0.6), Guard(WordLimit(_OUT, 300), 0.4)]
    instruction = draw.wording(
        train=[
            f"Condense report.docx, as corrected by its errata, into {_OUT}: a single A4 sheet, 10 pt or larger, under "
            "300 words. These are marked, one per line in the form `Label: value`: `Total cost` and `Total annual "
            f"saving` (exact euros, all sites), `Fastest payback` (which site), `Slow sites` (payback above {_LIMIT} "
            "years), `Staff in favour` (how many) and `Carbon avoided` (the pilot's tonnes). Use `not stated` if the "
            "report lacks one."
        ],
        test=[
            "Our managing director will never read report.docx, and two sheets of errata have come out since. Could "
            f"you give her the true picture as {_OUT}? One A4 page, 300 words at the outside, in type no smaller than "
            "10 point.\n\nAfter a sentence or two of context, she wants six lines, each set out as `Label: value`, "
            "and those are what I'll verify:\n- `Total cost`, across the sites, to the euro\n- `Total annual saving`, "
            f"likewise\n- `Fastest payback`, the site's name\n- `Slow sites`, naming those that need over {_LIMIT} "
            "years to pay back\n- `Staff in favour`, a head count\n- `Carbon avoided`, in tonnes a year for our "
            "pilot\n\nWhere the papers don't say, write `not stated`."
        ],
    )
    rest = {"Staff in favour": str(votes[0]), "Carbon avoided": "not stated"}
    controls = {
        "wrong": _summary(_findings(printed), rest),
        "dump": _summary(right, *(_findings([site]) for site in printed)),
    }
    files = {"report.docx": word(report), **_errata(draw, printed, true, chapters)}
    return Task(instruction, files, rubric, _summary(right, rest), controls)


FAMILY = Family("one-pager", "documents", _make)
