"""What a regulation requires today, after amendments that were adopted, delayed, annulled or only proposed."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...making.blocks import Block, Heading
from ...making.dates import spelled
from ...making.text import delimited
from ...task import Draw, Family, Task
from ...world import TODAY
from . import answers
from .deliverables import Question, ask, brief
from .regulation_rules import RULES, Rule
from .sources import Web, after, chatter, fresh_names

_SUBJECTS = ("packaging waste", "industrial solvents", "spent batteries", "refrigerant gases", "scrap electronics")


# Only "adopted" and "corrected" change today's law.
_PLOTS = (
    "adopted proposed", "adopted adopted annulled", "corrected future", "adopted delayed", "annulled proposed",
    "adopted corrected", "adopted annulled future",
)  # fmt: skip


@dataclass(frozen=True)
class _Standing:
    value: int | datetime.date
    others: list[int | datetime.date]
    sources: list[str]
    amended: bool


def _shown(value: int | datetime.date) -> str:
    return f"{value:,}" if isinstance(value, int) else spelled(value)


@dataclass(frozen=True)
class _Regulation:
    web: Web
    subject: str
    number: str
    serials: Iterator[int]

    def amend(self, article: int, fate: str, value: str, slip: str, day: datetime.date) -> list[str]:
        """Returns the documents that give the new value."""
        web, draw, title = self.web, self.web.draw, f"Instrument {day.year}/{next(self.serials)}"
        start = after(draw, TODAY, 50, 100) if fate == "future" else after(draw, day, 60, 90)
        text: list[Block] = [
            Heading(title),
            f"In Article {article} of Regulation {self.number}, the figure or date is replaced by "
            f"{slip if fate == 'corrected' else value}.",
            "This is a draft for consultation. It has not been adopted."
            if fate == "proposed"
            else f"Adopted on {spelled(day)}. It enters into force on {spelled(start)}.",
        ]
        document = web.attach("authority", text)
        pages = [
            document,
            web.add(
                "authority", title, [f"Concerns Regulation {self.number}, Article {article}."], day, {document: "Text"}
            ),
        ]
        sequels = {
            "corrected": ("authority", "Corrigendum", f"{title} was misprinted. For {slip}, read {value}."),
            "annulled": ("Court", "Judgment", f"{title} is annulled. The wording that it replaced applies again."),
            "delayed": (
                "authority",
                "Commencement order",
                f"The entry into force of {title} is put off to 1 February 2027.",
            ),
        }
        if fate in sequels:
            site, kind, body = sequels[fate]
            sequel = web.add(site, f"{kind}: {title}", [body], after(draw, day, 20, 50))
            return [sequel] if fate == "corrected" else [*pages, sequel]
        return pages

    def history(self, article: int, rule: Rule, plot: str, values: list[int | datetime.date]) -> _Standing:
        draw, value, sources = self.web.draw, values[0], []
        day = after(draw, datetime.date(2024, 3, 1), 0, 120)
        for fate, new in zip(plot.split(), values[1:], strict=False):
            pages = self.amend(article, fate, _shown(new), _shown(values[-1]), day)
            if fate in ("adopted", "corrected"):
                value, sources = new, pages
            else:
                sources += pages[-1:] * (fate == "annulled")
                claim = f"All change on {self.subject}, we understand. {rule.text.format(_shown(new))}"
                self.web.add(
                    "bizfacts", f"New rules on {self.subject}: {rule.label.lower()}", [claim], after(draw, day, 2, 15)
                )
            day = after(draw, day, 200, 300)
        return _Standing(value, [each for each in values if each != value], sources, value != values[0])

    def publish(self, rules: Sequence[Rule]) -> list[_Standing]:
        draw, random = self.web.draw, self.web.draw.random
        plots = random.sample(_PLOTS, len(rules)) if draw.grade > 2 else ["adopted", "adopted proposed", "adopted"]
        articles = {
            1: f"This Regulation applies to sites that handle {self.subject}.",
            2: "Covered sites pay a yearly registration fee, which the Authority shall set in a separate schedule.",
        }
        standings = []
        for article, rule, plot in zip(random.sample(range(3, 3 + len(rules)), len(rules)), rules, plots, strict=True):
            values = random.sample(rule.values, 5)
            articles[article] = rule.text.format(_shown(values[0]))
            standings.append(self.history(article, rule, plot, values))
        title = f"Regulation {self.number} on {self.subject}"
        text: list[Block] = [Heading(title), Heading("Background", 2), *chatter(draw, draw.size(0, 4, 10))]
        text += [block for n in sorted(articles) for block in (Heading(f"Article {n}", 2), articles[n])]
        document = self.web.attach("authority", text)
        note = (
            "As first adopted. There is no consolidated text: instruments, corrigenda, orders and judgments "
            "are published separately."
        )
        landing = self.web.add("authority", title, [note], datetime.date(2023, 5, 9), {document: "Text"})
        for standing in standings:
            standing.sources.extend([] if standing.amended else [document, landing])
        return standings


def _sites(draw: Draw, threshold: _Standing) -> tuple[str, Question]:
    """Tonnages lie either side of every threshold that was ever printed."""
    names = fresh_names(draw)
    limits = [limit for limit in (threshold.value, *threshold.others) if isinstance(limit, int)]
    amounts = [limit + draw.random.randint(2, 9) * side for limit in limits for side in (-1, 1)] + [40, 55, 70, 85]
    tonnes = {next(names): amount for amount in amounts}
    rows = [
        [site, year, amount + 35 * (2025 - year)] for site, amount in sorted(tonnes.items()) for year in (2024, 2025)
    ]
    covered, mistaken = ([site for site in tonnes if tonnes[site] > limit] for limit in limits[:2])
    text = ask(
        draw,
        "names in tonnage.csv that fall under it.",
        "which of our sites (see tonnage.csv) it covers; name only those.",
    )
    return delimited([["Site", "Year", "Tonnes"], *rows]), Question(
        "Covered sites", text, answers.items(covered, list(tonnes), mistaken)
    )


def _make(draw: Draw) -> Task:
    web, random = Web(draw), draw.random
    serials, rules = iter(random.sample(range(100, 999), 120)), RULES[: draw.size(3, 5, 7)]
    ours, *others = (
        _Regulation(web, subject, f"2023/{next(serials)}", serials)
        for subject in random.sample(_SUBJECTS, draw.size(1, 2, 3))
    )
    questions, files = [], {}
    standings = ours.publish(rules)
    for other in others:
        other.publish(rules)
    for rule, now in zip(rules, standings, strict=True):
        if isinstance(now.value, int):
            answer = answers.number(now.value, *(each for each in now.others if isinstance(each, int)))
        else:
            answer = answers.day(now.value, *(each for each in now.others if not isinstance(each, int)))
        questions.append(Question(rule.label, ask(draw, rule.train, rule.test), answer, now.sources))
    if draw.grade > 2:
        files["tonnage.csv"], covered = _sites(draw, standings[0])
        fee = random.randint(3, 19) * 50
        guess = f"Still no schedule. My guess for the {ours.subject} registration fee is EUR {fee} a site."
        web.add("forum", f"Registration fee for {ours.subject}?", [guess], after(draw, TODAY, -40, -3))
        text = ask(draw, "yearly registration charge, euros.", "what registering one site costs each year, in euros.")
        questions += [covered, Question("Fee", text, answers.unknown(fee))]
    request = ask(
        draw,
        f"Look up the regulation on {ours.subject} and report its terms as legally binding now, later changes "
        "included. Only official texts and court rulings count.",
        f"Our sites handle {ours.subject}, and every summary of the regulation that I read says something "
        "different. Please go by the official publications and the courts, and tell me the law as it is in force "
        "today, rather than as it was or may become.",
    )
    return brief(draw, request, questions, files, web.finished([]))


FAMILY = Family("regulation-status", "research", _make, in_test=2)
