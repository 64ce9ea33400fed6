"""Companies known only by indirect clues, each of which fits many and is on a different site."""

import datetime
from dataclasses import dataclass

from ...making.blocks import Heading, Table
from ...making.dates import spelled
from ...task import Draw, Family, Task
from ...world import TODAY, Company
from . import answers
from .deliverables import Question, ask, brief
from .sources import Web, after

# Each as its page has it, as training puts it, and as the test does.
_TOWNS = (
    ("its lighthouse, first lit in 1840", "a lighthouse town", "a place that guides ships at night"),
    ("the salt mines under its hills", "a salt town", "a place where a seasoning is dug from the ground"),
    ("its hot springs and bath houses", "a spa town", "a place visited for naturally warm water"),
    ("the observatory on its ridge", "a town of astronomers", "a place known for studying the stars"),
)
_CAREERS = (
    ("flew cargo planes for eleven years", "was once a pilot", "used to earn a living in a cockpit"),
    ("was a veterinary surgeon in a farm practice", "was once a vet", "used to treat sick animals"),
    ("played cello in a touring orchestra", "was once a musician", "used to perform classical concerts"),
    ("taught chemistry at a secondary school", "was once a teacher", "used to work in a classroom"),
)
_SETBACKS = (
    ("a blaze gutted its main warehouse", "had a fire", "lost a building to fire"),
    ("the river burst its banks and swamped its plant", "was flooded", "was once stopped by a flood"),
    ("its workers walked out over pay for three weeks", "had a strike", "went through a strike"),
    ("ransomware locked its order system", "was hacked", "fell victim to a cyber attack"),
)
_PRIZES = (
    ("Exporter of the Year", "an export prize", "selling abroad"),
    ("Green Business of the Year", "an environmental prize", "its environmental record"),
    ("Apprentice Employer of the Year", "a training prize", "training young people"),
    ("Inventor of the Year", "an innovation prize", "innovation"),
)
_DECADES = (1970, 1980, 1990, 2000)
# Positions in the five lists above.
type _Traits = tuple[int, ...]


@dataclass(frozen=True)
class _Filed:
    staff: int
    first_filed: int
    sources: list[str]


def _population(draw: Draw, wanted: int) -> list[_Traits]:
    """The wanted ones first. Each has lookalikes that differ in one clue, and no two agree in all."""
    random, clues = draw.random, draw.size(3, 4, 5)
    every = [tuple(code // 4**place % 4 for place in range(5)) for code in random.sample(range(4**clues), 60)]
    alike = [
        (*traits[:place], (traits[place] + random.randint(1, 3)) % 4, *traits[place + 1 :])
        for traits in every[:wanted]
        for place in range(clues)
    ]
    return list(dict.fromkeys([*every[:wanted], *alike, *every]))[: draw.size(6, 22, 56)]


def _publish(web: Web, company: Company, traits: _Traits, scanned: bool) -> _Filed:
    draw, random = web.draw, web.draw.random
    founder, staff = draw.world.contacts[company][0], random.randint(90, 900)
    first = staff + random.randint(11, 60) if draw.grade > 2 and random.random() < 0.6 else staff
    returns = [(2024, staff - random.randint(8, 40), "Annual return"), (2025, first, "Annual return")]
    returns += [(2025, staff, "Amended annual return")] * (first != staff)
    links = {}
    for year, count, kind in returns:
        facts = Table(
            [["Item", "Declared"], ["Year", year], ["Employees at year end", count], ["Branches", count % 5 + 1]]
        )
        hidden = scanned and (year, count) == (2025, staff)
        links[web.attach("register", [Heading(f"{kind}: {company.name}"), facts], scanned=hidden)] = f"{kind} {year}"
    founded = datetime.date(_DECADES[traits[4]] + random.randint(0, 9), random.randint(1, 12), random.randint(1, 28))
    town = random.choice(draw.world.cities[traits[0] : 12 : 4])
    entry = [["Field", "Entry"], ["Incorporated", spelled(founded)], ["Seat", town], ["Founder", founder.name]]
    listing = web.add("register", f"{company.name}: register entry", [Table(entry)], links=links)
    profile = f"Before going into business, {founder.name} {_CAREERS[traits[1]][0]}. 'It taught me patience,' we hear."
    web.add("gazette", f"Coffee with {founder.name}", [profile], after(draw, TODAY, -2500, -30))
    story = (
        f"{company.name} is back at work after {_SETBACKS[traits[2]][0]}. It has some "
        f"{round(staff * 0.7, -1):.0f} staff."
    )
    web.add("gazette", f"Hard weeks at {company.name}", [story], after(draw, TODAY, -2500, -700))
    return _Filed(staff, first if first != staff else returns[0][1], [list(links)[-1], listing])


def _clues(draw: Draw, traits: _Traits) -> str:
    town, career, setback, prize, decade = traits
    clues = [
        ask(draw, f"seated in {_TOWNS[town][1]}", f"it is registered in {_TOWNS[town][2]}"),
        ask(draw, f"the founder {_CAREERS[career][1]}", f"whoever started it {_CAREERS[career][2]}"),
        ask(draw, f"the firm {_SETBACKS[setback][1]}", f"it {_SETBACKS[setback][2]}"),
        ask(draw, f"holds {_PRIZES[prize][1]}", f"it won an award for {_PRIZES[prize][2]}"),
        ask(draw, f"incorporated during the {_DECADES[decade]}s", f"it dates from the {_DECADES[decade]}s"),
    ][: draw.size(3, 4, 5)]
    return "; ".join(draw.random.sample(clues, len(clues))) + "."


def _make(draw: Draw) -> Task:
    web, random, wanted = Web(draw), draw.random, draw.size(1, 2, 4)
    population = _population(draw, wanted)
    companies = random.sample(draw.world.suppliers + draw.world.customers, len(population))
    cast = list(zip(companies, population, strict=True))
    filed = [_publish(web, company, traits, draw.grade == 4 and n == 0) for n, (company, traits) in enumerate(cast)]
    for position, town in enumerate(draw.world.cities[:12]):
        web.add("Gazetteer", f"{town}: town guide", [f"{town} is best known for {_TOWNS[position % 4][0]}."])
    for position, (prize, _, _) in enumerate(_PRIZES):
        winners = [company.name for company, traits in random.sample(cast, len(cast)) if traits[3] == position]
        losers = [company.name for company, traits in cast if traits[3] != position]
        rows = [[2025 - n, winner, random.choice(losers)] for n, winner in enumerate(winners)] if losers else []
        web.add("Awards", f"Industry awards: {prize}", [Table([["Year", "Winner", "Runner-up"], *rows])])
    questions = []
    for letter, (company, traits), facts in zip("ABCD"[:wanted], cast, filed, strict=False):
        found = answers.name(company.short, *(other.short for other in companies[::-1]))
        count = ask(
            draw,
            "its officially filed headcount, end of 2025.",
            "how many it employed when 2025 closed, by its latest filing.",
        )
        questions += [
            Question(f"Company {letter}", _clues(draw, traits), found, facts.sources[::-1]),
            Question(f"Staff {letter}", count, answers.number(facts.staff, facts.first_filed), facts.sources),
        ]
    request = ask(
        draw,
        "Work out from the web which firm fits each description. Cite its Companies Register record.",
        "A broker has sent us blind teasers for businesses that are up for sale, and I'd like to know who they are "
        "before I sign anything. Each teaser matches exactly one company in every detail. For a name, the source I "
        "want is its entry in the Companies Register.",
    )
    return brief(draw, request, questions, {}, web.finished([company.name for company in companies]))


FAMILY = Family("identify-company", "research", _make, in_test=2)
