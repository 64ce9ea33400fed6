"""How a project came to change supplier, from a committee's minutes and the mail around them."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass

from ...making.blocks import Block, Heading
from ...making.dates import spelled
from ...making.text import mail
from ...task import Draw, Family, Task
from ...world import Company, Person
from . import answers
from .deliverables import Question, ask, brief
from .sources import Folder, after, fresh_names

_WORKS = ("depot roof", "payroll system", "cold store", "phone network", "test laboratory", "solar canopy")
_CAUSES = {
    "insurance": "its insurance had lapsed",
    "delays": "of repeated delays",
    "safety": "of its safety record",
    "price": "it had raised its price",
}


@dataclass(frozen=True)
class _Records:
    folder: Folder
    members: list[Person]
    days: list[datetime.date]
    # What each meeting recorded.
    items: list[list[str]]

    def send(self, meeting: int, sender: Person, subject: str, body: str) -> str:
        """Some days before that meeting."""
        draw = self.folder.draw
        sent = datetime.datetime.combine(
            after(draw, self.days[meeting], -20, -2), datetime.time(draw.random.randint(8, 17))
        )
        text = "\n\n".join([*self.folder.padding(1), body, *self.folder.padding(1), sender.first])
        to = draw.random.sample([member for member in self.members if member != sender], 2)
        return self.folder.put("mail/message", "eml", mail(sender, to, sent, subject, text))

    def minutes(self) -> list[str]:
        paths = []
        for day, items in zip(self.days, self.items, strict=True):
            blocks: list[Block] = [Heading("Investment committee: minutes"), f"Meeting of {spelled(day)}."]
            blocks.append(f"Present: {', '.join(member.name for member in self.members)}.")
            for position, item in enumerate(self.folder.draw.random.sample(items, len(items)), 1):
                blocks += [Heading(f"Item {position}", 2), item, *self.folder.padding(3)]
            paths.append(
                self.folder.add("minutes", [*blocks, Heading("Other business", 2), *self.folder.padding(18), "Closed."])
            )
        return paths


# A question, with the meetings whose minutes answer it.
type _Pending = tuple[Question, list[int]]


def _suppliers(records: _Records, work: str, codes: list[str], at: list[int], firms: list[Company]) -> list[_Pending]:
    draw, random, items = records.folder.draw, records.folder.draw.random, records.items
    first, final, favourite = firms
    proposer, mover, late, waverer, *opposed = random.sample(records.members, 6)
    cause, *gossip = random.sample(list(_CAUSES), 3)
    records.send(at[0], late, f"The {work}", f"Between us, the {work} is as good as awarded to {favourite.name}.")
    items[at[0]].append(
        f"Project {codes[0]} (the {work}): after hearing {favourite.name} and {first.name}, the committee "
        "appointed the latter."
    )
    items[at[1]].append(f"Project {codes[0]} will be known as Project {codes[1]} from now on.")
    idea = records.send(
        at[2], proposer, "A thought", f"On {codes[1]}: could {final.name} take over from the present firm?"
    )
    records.send(at[3], mover, codes[1], f"My idea is to hand {codes[1]} to {final.name}. People blame {gossip[0]}.")
    items[at[3]].append(f"Project {codes[1]}: {mover.name} moved to replace the contractor. The vote was put off.")
    items[at[4]].append(
        f"Project {codes[1]}: resolved to dismiss the contractor because {_CAUSES[cause]}, and to appoint "
        f"{final.name}. "
        f"Against: {opposed[0].name} and {waverer.name}. Any exit payment is left to the lawyers."
    )
    items[at[4] + 1].append(
        f"The last minutes are corrected: in the vote to appoint {final.short}, {waverer.name} abstained, and "
        f"it was {opposed[1].name} who cast the second vote against."
    )
    demand = random.randint(12, 60) * 1000
    records.send(
        at[5],
        mover,
        first.short,
        f"{first.name} wants EUR {demand:,} for leaving {codes[1]}. Nothing is agreed or paid so far.",
    )
    records.send(at[6], late, codes[1], f"I gather that {codes[1]} is going to {favourite.name} after all.")
    items[at[6]].append(f"Project {codes[1]}: a motion to bring in {favourite.name} instead was lost.")
    lasts = [member.last for member in records.members]
    return [
        (
            Question(
                "First contractor",
                ask(draw, "firm appointed originally.", "who was given the job at the outset."),
                answers.name(first.short, favourite.short, final.short),
            ),
            [at[0]],
        ),
        (
            Question(
                "Current contractor",
                ask(draw, "firm appointed now.", "who holds it today."),
                answers.name(final.short, favourite.short, first.short),
            ),
            [at[4], at[6]],
        ),
        (
            Question(
                "Switch date",
                ask(draw, "day of the resolution to swap.", "when the change was formally decided."),
                answers.day(records.days[at[4]], records.days[at[3]]),
            ),
            [at[4]],
        ),
        (
            Question(
                "Reason",
                ask(draw, "minuted cause, as one of ", "the official ground, in a word: ")
                + ", ".join(f"`{each}`" for each in _CAUSES)
                + ".",
                answers.name(cause, *gossip, *_CAUSES),
            ),
            [at[4]],
        ),
        (
            Question(
                "First suggested by",
                ask(
                    draw,
                    "earliest person to name the successor.",
                    "who raised the replacement firm before anyone else did.",
                ),
                answers.name(proposer.last, mover.last, *lasts),
                [idea],
            ),
            [],
        ),
        (
            Question(
                "Voted against",
                ask(
                    draw,
                    "full names of the swap's opponents.",
                    "the full names of those who opposed the change, and nobody else.",
                ),
                answers.items([each.last for each in opposed], lasts, [opposed[0].last, waverer.last]),
            ),
            [at[4] + 1],
        ),
        (
            Question(
                "Exit payment",
                ask(
                    draw,
                    "euros finally paid to the dismissed firm.",
                    "what we ended up paying the first contractor to leave, in euros.",
                ),
                answers.unknown(demand),
            ),
            [],
        ),
    ]


def _budget(records: _Records, codes: list[str], at: list[int]) -> _Pending:
    draw, items = records.folder.draw, records.items
    base = draw.random.randint(200, 800) * 1000
    asked, granted, refused, cut = sorted((n * 500 for n in draw.random.sample(range(10, 160), 4)), reverse=True)
    items[at[0]].append(f"A budget of EUR {base:,} was approved for Project {codes[0]}.")
    items[at[2]].append(f"Project {codes[1]} asked for a further EUR {asked:,}, of which EUR {granted:,} was granted.")
    items[at[3]].append(f"An extra EUR {refused:,} for Project {codes[1]} was discussed and did not find a majority.")
    items[at[5]].append(f"Agreed to return EUR {cut:,} from Project {codes[1]} to the reserve.")
    records.send(
        at[6], records.members[0], f"{codes[1]} budget", f"From memory, {codes[1]} has EUR {base + asked:,} in all."
    )
    text = ask(draw, "euros authorised, net of all changes.", "the total approved for it as things stand, in euros.")
    return Question("Budget", text, answers.number(base + granted - cut, base + asked)), [at[0], at[2], at[5]]


def _project(records: _Records, work: str, names: Iterator[str], firms: list[Company]) -> list[_Pending]:
    codes = [next(names), next(names)]
    at = sorted(records.folder.draw.random.sample(range(len(records.days)), 7))
    return [_budget(records, codes, at), *_suppliers(records, work, codes, at, firms)]


def _make(draw: Draw) -> Task:
    folder, random, names = Folder(draw), draw.random, fresh_names(draw)
    days = [datetime.date(2026, 10, 20) - datetime.timedelta(weeks=4 * n) for n in range(draw.size(7, 14, 30))][::-1]
    records = _Records(folder, random.sample(draw.world.staff, 9), days, [[] for _ in days])
    works, firms = random.sample(_WORKS, draw.size(1, 3, 6)), random.sample(draw.world.suppliers, 18)
    # One project's first contractor is another's rumoured one, so a firm's name does not pick out a project.
    projects = [
        _project(records, work, names, [firms[6 + n], firms[n], firms[6 + (n + 1) % 6]]) for n, work in enumerate(works)
    ]
    for _ in range(draw.size(0, 15, 70)):
        body = f"No news on the {random.choice(works)}. {random.choice(firms[6:]).name} sent their brochure again."
        records.send(random.randrange(len(days)), random.choice(records.members), "Catching up", body)
    minutes = records.minutes()
    questions = [Question(q.label, q.text, q.answer, [*q.sources, *(minutes[n] for n in at)]) for q, at in projects[0]]
    request = ask(
        draw,
        f"Reconstruct the story of the {works[0]} project from minutes/ and mail/. Decisions are whatever the "
        "minutes, once corrected, record.",
        f"The auditors are asking how we came to change contractor on the {works[0]}, and those involved remember "
        "it differently. The investment committee's minutes and its members' mail are here. Only the committee "
        "decides anything, and its minutes are the record, subject to its own corrections.",
    )
    return brief(draw, request, questions[: draw.size(4, 6, 8)], folder.files)


FAMILY = Family("decision-history", "research", _make, in_test=2)
