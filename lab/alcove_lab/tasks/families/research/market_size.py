"""A market's size from its makers' annual reports, with restatements, other units and a subsidiary."""

import datetime
from dataclasses import dataclass

from ...making.blocks import Block, Heading, Picture, Table
from ...making.pictures import bar_chart
from ...task import Draw, Family, Task
from ...world import TODAY
from . import answers
from .deliverables import Question, ask, brief
from .sources import Web, after, chatter, fresh_names

_SEGMENTS = ("heat pumps", "cargo bikes", "water meters", "lab freezers", "dock levellers", "air filters")
_QUIRKS = ("restated", "thousands", "corrected", "crowns", "subsidiary", "charted", "restated")
_YEARS = (2023, 2024, 2025)


@dataclass(frozen=True)
class _Maker:
    name: str
    quirk: str
    # In millions of euros, as they now stand.
    sales: dict[int, float]

    def first_reported(self, year: int) -> float:
        wrong = (self.quirk, year) in (("restated", 2024), ("corrected", 2025))
        return round(self.sales[year] * 1.14, 1) if wrong else self.sales[year]


@dataclass(frozen=True)
class _Market:
    segments: list[str]
    makers: list[_Maker]
    # Crowns to the euro, on average.
    rates: dict[int, float]
    shipped: list[int]


def _report(draw: Draw, market: _Market, maker: _Maker, year: int) -> list[Block]:
    unit = {"thousands": "EUR thousand", "crowns": "million crowns"}.get(maker.quirk, "EUR million")

    def shown(value: float, then: int) -> str:
        return (
            f"{value * 1000:,.0f}"
            if maker.quirk == "thousands"
            else f"{value * (market.rates[then] if maker.quirk == 'crowns' else 1):,.1f}"
        )

    rows = [
        [
            market.segments[0].capitalize(),
            shown(maker.first_reported(year), year),
            shown(maker.sales[year - 1], year - 1),
        ]
    ]
    for share, segment in zip((0.63, 1.21), market.segments[1:], strict=True):
        rows.append([segment.capitalize(), *(shown(maker.sales[then] * share + 4, then) for then in (year, year - 1))])
    blocks: list[Block] = [Heading(f"{maker.name}: annual report {year}"), *chatter(draw, draw.size(1, 8, 22))]
    blocks += [
        Heading("Revenue by segment", 2),
        f"Amounts in {unit}.",
        Table([["Segment", year, year - 1], *sorted(rows)]),
    ]
    if (maker.quirk, year) == ("restated", 2025):
        blocks.append("The comparative figures are restated: some deliveries had been counted twice.")
    if maker.quirk == "subsidiary":
        blocks.append(
            f"Throughout both years the company was wholly owned by {market.makers[1].name}, whose segment "
            "figures include ours in full."
        )
    if (maker.quirk, year) == ("charted", 2025):
        blocks.append(
            Picture(bar_chart("Units shipped in 2025", [s.capitalize() for s in market.segments], market.shipped))
        )
    return [*blocks, *chatter(draw, draw.size(0, 3, 8))]


def _publish(web: Web, market: _Market, maker: _Maker) -> list[str]:
    """Returns where its latest figures are."""
    draw, site, product = web.draw, maker.name.split()[0], market.segments[0]
    reports = {web.attach(site, _report(draw, market, maker, year)): f"Annual report {year}" for year in _YEARS[1:]}
    web.add(site, f"{maker.name}: investors", [f"We make {', '.join(sorted(market.segments))}."], links=reports)
    for year in _YEARS[1:]:
        text = (
            f"Ahead of its accounts, analysts put {year} sales of {product} at {maker.name} near EUR "
            f"{maker.sales[year] * 1.07:.0f} million."
        )
        web.add(
            "gazette",
            f"{maker.name}: {product} revenue in {year}",
            [text],
            after(draw, datetime.date(year + 1, 1, 5), 0, 20),
        )
    notice = "The dividend date in our 2025 annual report was misprinted. No figures are affected."
    if maker.quirk == "corrected":
        notice = (
            f"Our 2025 annual report overstated that year's revenue from {product} by EUR "
            f"{maker.first_reported(2025) - maker.sales[2025]:.1f} million. Other figures stand."
        )
    posted = web.add(site, f"{maker.name}: notice to shareholders", [notice], after(draw, TODAY, -150, -20))
    return [posted if maker.quirk == "corrected" else list(reports)[-1]]


def _market(draw: Draw) -> _Market:
    random, names = draw.random, fresh_names(draw)
    makers = []
    for quirk in _QUIRKS[: draw.size(2, 4, 7)]:
        base = random.uniform(15, 35) if quirk == "subsidiary" else random.uniform(70, 260)
        sales = {year: round(base * (1 + n * random.uniform(0.07, 0.11)), 1) for n, year in enumerate(_YEARS)}
        makers.append(_Maker(f"{next(names)} {random.choice(['Works', 'Engineering', 'Technik'])}", quirk, sales))
    rates = dict(zip(_YEARS, (rate / 10 for rate in random.sample(range(70, 95), 3)), strict=True))
    return _Market(random.sample(_SEGMENTS, 3), makers, rates, random.sample(range(11_000, 90_000), 3))


def _questions(draw: Draw, market: _Market, sources: list[list[str]]) -> list[Question]:
    product, questions = market.segments[0], []
    for maker, cited in zip(market.makers, sources, strict=True):
        short, year = maker.name.split()[0], 2024 if maker.quirk == "restated" else 2025
        if maker.quirk == "charted":
            text = ask(
                draw, f"2025 segment volume of {maker.name}.", f"how many {product} {maker.name} shipped in 2025."
            )
            questions.append(Question(f"{short} units", text, answers.number(*market.shipped), cited))
        elif maker in market.makers[:4]:
            text = ask(
                draw, f"{year} segment sales of {maker.name}.", f"what {maker.name} took from {product} in {year}."
            )
            answer = answers.millions(
                maker.sales[year], maker.first_reported(year), maker.sales[year] * 1.07, tolerance=0.11
            )
            questions.append(Question(f"{short} {year}", text, answer, cited))
    right = {year: sum(m.sales[year] for m in market.makers if m.quirk != "subsidiary") for year in _YEARS}
    naive = {year: sum(m.first_reported(year) for m in market.makers) for year in _YEARS}
    for year in _YEARS[1:]:
        text = ask(draw, f"all makers together, {year}.", f"the whole market in {year} (no source needed).")
        questions.append(Question(f"Market {year}", text, answers.millions(right[year], naive[year], tolerance=0.31)))
    growth = [100 * (totals[2025] / totals[2024] - 1) for totals in (right, naive)]
    text = ask(draw, "percentage change between those totals.", "from one to the other, in percent (no source needed).")
    questions.append(Question("Growth", text, answers.number(growth[0], growth[1], growth[0] + 3, tolerance=0.11)))
    if draw.grade == 4:
        maker = draw.random.choice(market.makers)
        text = ask(
            draw,
            f"2025 segment sales of {maker.name} to buyers abroad.",
            f"what {maker.name} earned from exporting {product} in 2025.",
        )
        questions.append(Question("Exports", text, answers.unknown(maker.sales[2025])))
    return questions


def _make(draw: Draw) -> Task:
    web, market = Web(draw), _market(draw)
    product, names = market.segments[0], sorted(maker.name for maker in market.makers)
    sources = [_publish(web, market, maker) for maker in market.makers]
    dealers = [[company.name, "Distributor"] for company in draw.random.sample(draw.world.suppliers, 4)]
    members = Table([["Member", "Kind"], *sorted([[name, "Manufacturer"] for name in names] + dealers)])
    web.add("Association", f"Association for {product}: members", ["Every manufacturer is a member.", members])
    rates = [[year, f"{rate:.2f}", f"{rate + 0.37:.2f}"] for year, rate in market.rates.items()]
    web.add("Bank", "Central bank exchange rates: crowns per euro", [Table([["Year", "Average", "Year end"], *rates])])
    for _ in range(4):
        guess = (
            f"The market for {product} was worth EUR {draw.random.randint(2000, 3900)} million in 2025, our model says."
        )
        web.add("bizfacts", f"Market size and growth: {product}", [guess], after(draw, TODAY, -200, -5))
    request = ask(
        draw,
        f"Size the market for {product} by adding up that segment across the manufacturers in its trade "
        "association. Rely on each firm's newest published figures, avoid double counting, and convert at yearly "
        "average rates. State EUR millions and percentages to a tenth.",
        f"The board paper needs a defensible size for the market in {product}, and the figures online are all over "
        "the place. Build it from the bottom up: the revenue from that product of every manufacturer that belongs "
        "to the association, as the companies themselves now state it, with no sale counted twice. Other "
        "currencies go in at the central bank's average for the year. Money is in millions of euros, and one "
        "decimal will do throughout.",
    )
    return brief(draw, request, _questions(draw, market, sources), {}, web.finished(names))


FAMILY = Family("market-size", "research", _make, in_test=2)
