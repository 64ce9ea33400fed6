"""What is still to be done, from a season's meeting transcripts and the mail between them."""

import datetime
from collections import defaultdict
from dataclasses import dataclass, field

from ....grading.check import Part
from ....grading.content import Rows
from ....grading.values import Day, Expected, Name, Unknown
from ...making.correspondence import Message, among_routine, mbox
from ...making.dates import ago, spelled
from ...making.filler import paragraphs
from ...making.office import word
from ...making.text import delimited
from ...task import Draw, Family, Files, Task
from ...world import Company, Person

_OUT = "open-actions.csv"
_JOBS = "credit check,price schedule,site visit report,contract renewal,insurance certificate,volume forecast".split(
    ","
)
# What becomes of an action after it is given out. The first few serve the easier grades.
_STORIES = [
    ["handover", "delay"],
    ["done"],
    ["refusal", "nearly", "delay"],
    ["dropped"],
    ["done", "reopened", "handover"],
    ["delay", "done"],
    ["undated", "handover"],
    ["handover", "done"],
    ["delay", "handover", "delay"],
]
_SAYINGS = {
    "done": [
        "The {job} for {who} went off this morning, so that's off my list.",
        "{who} has the {job} now. Nothing more to do there.",
    ],
    "dropped": [
        "We no longer need the {job} for {who}, so I'm striking it out.",
        "Forget the {job} for {who}; it has been called off.",
    ],
    "nearly": [
        "The {job} for {who} is all but done; I just have to send it.",
        "I had hoped to say that the {job} for {who} was finished. Not yet.",
    ],
    "reopened": ["I spoke too soon: {who} sent the {job} back. It's on my list again, for {day}."],
    "delay": [
        "The {job} for {who} slips by {days} days from the date we last had.",
        "We've agreed a new date for the {job} for {who}: {day}.",
    ],
    "handover": [
        "I'm taking the {job} for {who} off {owner}'s hands, on the same timing.",
        "As agreed with {owner}, the {job} for {who} is mine from here on.",
    ],
    "refusal": ["{owner} asked me to take on the {job} for {who}, but I can't, so it stays where it is."],
}
type _Turn = tuple[Person, str]


@dataclass
class _Action:
    company: Company
    job: str
    owner: Person
    due: datetime.date | None
    open: bool = True

    def row(self) -> list[object]:
        return [self.company.name, self.job, self.owner.name, self.due or "not stated"]


@dataclass
class _Record:
    team: list[Person]
    # Mondays, oldest first.
    meetings: list[datetime.date]
    exchanges: dict[int, list[list[_Turn]]] = field(default_factory=lambda: defaultdict(list))
    messages: list[Message] = field(default_factory=list)


def _assign(draw: Draw, record: _Record, company: Company, week: int, dated: bool) -> _Action:
    random, weeks = draw.random, draw.random.randint(5, 9)
    chair, (asked, owner), job = record.team[0], random.sample(record.team[1:], 2), random.choice(_JOBS)
    due = record.meetings[week] + datetime.timedelta(weeks=weeks)
    when = (
        random.choice([f"by {spelled(due)}", f"{weeks} weeks from today"])
        if dated
        else "when I can, but I won't promise a date"
    )
    turns = [
        (chair, f"Someone has to do the {job} for {company.short}. {asked.first}?"),
        (asked, "Not me, I'm afraid. I'm swamped."),
    ]
    if random.random() < 0.5:
        turns = [(chair, f"{owner.first}, could you see to the {job} for {company.short}?")]
    record.exchanges[week].append([*turns, (owner, f"Leave it with me. You'll have it {when}.")])
    return _Action(company, job, owner, due if dated else None)


def _advance(draw: Draw, record: _Record, action: _Action, step: str, week: int) -> None:
    random, days = draw.random, draw.random.choice([7, 10, 14, 21])
    other = random.choice([person for person in record.team[1:] if person != action.owner])
    if action.due and step in ("delay", "reopened"):
        while action.due + datetime.timedelta(days - 3) < record.meetings[week]:
            days += 7
        action.due += datetime.timedelta(days)
    # Naming only the contact keeps a search for the company from finding the whole story.
    contact = draw.world.contacts[action.company][0].name
    who = contact if draw.grade > 2 and random.random() < 0.5 else action.company.short
    day = spelled(action.due) if action.due else ""
    words = random.choice(_SAYINGS[step]).format(job=action.job, who=who, owner=action.owner.first, days=days, day=day)
    speaker = other if step in ("handover", "refusal") else action.owner
    if random.random() < 0.3:
        record.exchanges[week].append([(speaker, words)])
    else:
        record.messages.append(Message(speaker, record.team[:1], record.meetings[week] + datetime.timedelta(2), words))
    action.owner = other if step == "handover" else action.owner
    action.open = step == "reopened" or (action.open and step not in ("done", "dropped"))


def _transcript(draw: Draw, record: _Record, week: int, companies: list[Company]) -> bytes:
    random, team = draw.random, record.team
    chatter = [[(random.choice(team), text)] for text in paragraphs(draw.world, random, draw.size(1, 8, 50))]
    for company in random.sample(companies, draw.size(1, 2, 5)):
        idea = f"Should we redo last year's {random.choice(['audit', 'survey', 'tender'])} for {company.short}?"
        chatter.append(
            [
                (random.choice(team[1:]), idea),
                (team[0], random.choice(["No, let's not.", "Perhaps one day. No action."])),
            ]
        )
    exchanges = chatter + record.exchanges[week]
    turns = (turn for exchange in random.sample(exchanges, len(exchanges)) for turn in exchange)
    return word(
        [f"Accounts meeting, {record.meetings[week]:%A %d %B %Y}", *(f"{who.name}: {said}" for who, said in turns)]
    )


def _table(rows: list[list[object]]) -> Files:
    return {_OUT: delimited([["Company", "Action", "Owner", "Due"], *rows])}


def _make(draw: Draw) -> Task:
    world, random, weeks = draw.world, draw.random, draw.size(4, 6, 12)
    record = _Record(random.sample(world.staff, draw.size(4, 6, 9)), [ago(7 * n) for n in range(weeks, 0, -1)])
    companies = random.sample(list(world.contacts), draw.size(8, 24, 70))
    actions, as_given = [], []
    for company, story in zip(companies[: draw.size(4, 9, 27)], _STORIES * 3, strict=False):
        steps = [step for step in story if step != "undated"]
        first, *later = sorted(random.sample(range(weeks), len(steps) + 1))
        actions.append(_assign(draw, record, company, first, "undated" not in story))
        as_given.append(actions[-1].row())
        for step, week in zip(steps, later, strict=True):
            _advance(draw, record, actions[-1], step, week)
    contacts = sorted([person.name, company.name] for company in companies for person in world.contacts[company])
    files: dict[str, bytes | str] = {
        "mail.mbox": mbox(draw, among_routine(draw, record.messages, record.team[0], draw.size(1, 20, 160))),
        "contacts.csv": delimited([["Contact", "Company"], *contacts]),
    }
    for week, number in enumerate(random.sample(range(1000, 9999), weeks)):
        files[f"transcripts/recording-{number}.docx"] = _transcript(draw, record, week, companies)
    remaining = [action for action in actions if action.open]
    expected: dict[str, dict[str, Expected]] = {
        action.company.short: {
            "Owner": Name([action.owner.first, action.owner.last], [p.first for p in record.team if p != action.owner]),
            "Due": Day(str(action.due)) if action.due else Unknown(),
        }
        for action in remaining
    }
    instruction = draw.wording(
        train=[
            f"From transcripts/ and mail.mbox, list in {_OUT} each unfinished action concerning an outside firm "
            "(contacts.csv says who works where). Head it `Company`, `Action`, `Owner`, `Due`, and give the latest "
            "owner and date (YYYY-MM-DD, or `not stated`). Late actions count as unfinished. Owners and dates are "
            "marked, and rows for closed or never-agreed actions are deducted."
        ],
        test=[
            "I'm taking over the weekly accounts meeting, and nobody kept an action log. All I have is the "
            "transcripts, my predecessor's mail.mbox and a list of contacts. What do we still owe on suppliers and "
            f"customers? Internal housekeeping doesn't interest me.\n\nPlease put what remains open, overdue or "
            f"not, in {_OUT}, under `Company`, `Action`, `Owner` and `Due` (as YYYY-MM-DD; `not stated` if none was "
            "ever set). I'll be chasing people from it, so I'll check who holds each item now and its current date, "
            "and anything finished or abandoned on the list cancels out a good row."
        ],
    )
    everything = [action.row() for action in actions] + [[c.name, "audit", "", ""] for c in companies[len(actions) :]]
    controls = {"wrong": _table(as_given), "dump": _table(everything)}
    return Task(
        instruction, files, [Part(Rows(_OUT, "Company", expected))], _table([a.row() for a in remaining]), controls
    )


FAMILY = Family("action-list", "people", _make)
