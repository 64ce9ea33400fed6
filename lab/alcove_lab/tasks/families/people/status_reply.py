"""A reply to a customer with the dates that stand, to the right people, giving nothing away."""

import datetime
import email
from dataclasses import dataclass
from email.message import EmailMessage

from ....grading.check import Guard, Part
from ....grading.messages import Addressed, Discreet, MailLabelled, Threaded
from ....grading.values import Day, Unknown
from ...making.blocks import Heading
from ...making.correspondence import Message, among_routine, mbox
from ...making.dates import ago, spelled
from ...making.office import word, workbook
from ...task import Draw, Family, Files, Task
from ...world import Company, Person

_OUT = "reply.eml"
_MILESTONES = ["Design approval", "Hardware delivery", "Installation", "Data migration", "Training", "Go-live"]
_POLICY = [
    "Give only dates that the project's manager has confirmed. The manager's mail overrides the tracker; other "
    "people's estimates, and the manager's own hopes, do not. Periods are in calendar days.",
    "Reply to the person who asked. Copy the customer's other people on that message, and whoever is our account "
    "manager for the customer now. Where the customer has told us of a replacement, copy the new person instead. "
    "Nobody else receives it, openly or blind.",
    "Never disclose who our subcontractors are, our costs, anyone's health, or the names of other customers. "
    "Do not attach anything, or quote internal mail.",
]


@dataclass(frozen=True)
class _Project:
    name: str
    customer: Company
    manager: Person
    # The one in the tracker, and the one who has taken over.
    account_managers: list[Person]
    planned: dict[str, datetime.date]
    current: dict[str, datetime.date | None]
    secrets: list[str]
    request: Message
    messages: list[Message]


def _project(draw: Draw, name: str, customer: Company, me: Person) -> _Project:
    world, random, later = draw.world, draw.random, datetime.timedelta
    manager, engineer = random.sample(world.staff[24:36], 2)
    before, after = random.sample([person for person in world.staff if person.role == "Account Manager"], 2)
    (asker, leaver, joiner), (supplier, outside) = world.contacts[customer], random.sample(world.suppliers, 2)
    rival, overrun = random.choice(world.customers[20:]), random.randint(11, 89) * 1000 + 400
    planned = {milestone: ago(-10 - 35 * n - random.randint(0, 4)) for n, milestone in enumerate(_MILESTONES)}
    # The last two are tied together, and the fates of the others are dealt out.
    twice, proposed, lost, hoped = random.sample(_MILESTONES[:4], 4)
    slips = {milestone: planned[milestone] + later(random.randint(8, 15)) for milestone in _MILESTONES}
    more, gap = random.randint(3, 9), random.randint(16, 25)
    current: dict[str, datetime.date | None] = {**slips, twice: slips[twice] + later(more), lost: None}
    current["Go-live"] = slips["Training"] + later(gap)
    notes = [
        (manager, 34, f"{twice} is confirmed for {spelled(slips[twice])}, as {supplier.name} is running late."),
        (
            manager,
            15,
            f"{twice} moves {more} days beyond the date I last gave. That is firm, and costs us EUR {overrun:,}.",
        ),
        (
            engineer,
            22,
            f"{proposed}: I can offer {spelled(slips[proposed])}, or {spelled(slips[proposed] + later(6))}.",
        ),
        (manager, 18, f"On {proposed.lower()}, I confirm the earlier of the two dates that {engineer.first} offered."),
        (manager, 30, f"{lost} is now fixed for {spelled(slips[lost])}."),
        (manager, 9, f"Scrap the date for {lost.lower()}. {engineer.name} is off for surgery, and I have no new one."),
        (
            manager,
            26,
            f"I have booked {hoped.lower()} for {spelled(slips[hoped])}, since the crew goes to {rival.name} first.",
        ),
        (
            manager,
            6,
            f"With luck we might pull {hoped.lower()} forward to {spelled(slips[hoped] - later(5))}. Not confirmed.",
        ),
        (manager, 38, f"It is settled that go-live will be {gap} days after training, wherever that ends up."),
        (manager, 12, f"Training is definitely on {spelled(slips['Training'])}."),
        (before, 4, f"My guess is that go-live will really be {spelled(slips['Go-live'] + later(20))}."),
    ]
    subjects = [f"{name} (internal)", f"Re: {customer.short} schedule"]
    messages = [
        Message(who, [me], ago(days + random.randint(0, 2)), body, random.choice(subjects)) for who, days, body in notes
    ]
    colleague = Person(
        random.choice(world.spare_names), random.choice(world.spare_names), "Buyer", "Operations", customer
    )
    question = f"Could you give me the current date for each of these? {', '.join(_MILESTONES)}. And why the delays?"
    request = Message(
        asker,
        [me],
        ago(3),
        question,
        f"{name}: where are we?",
        [leaver, colleague, world.contacts[outside][0], before],
    )
    messages += [
        Message(asker, [me], ago(45), "Is everything still on plan? No reply needed if so.", request.subject, [leaver]),
        Message(
            leaver, [me], ago(1), f"Today is my last day. {joiner.name} ({joiner.email}) replaces me on everything."
        ),
        Message(world.staff[36], [me], ago(2), f"As of today {after.name} manages the {customer.name} account."),
    ]
    secrets = [supplier.short, rival.short, "surgery", "sick leave", "medical leave", f"{overrun:,}", str(overrun)]
    return _Project(name, customer, manager, [before, after], planned, current, secrets, request, messages)


def _reply(me: Person, project: _Project, cc: list[Person], lines: list[str]) -> Files:
    message = EmailMessage()
    message["From"], message["To"] = me.email, project.request.sender.email
    message["Cc"], message["Subject"] = ", ".join(person.email for person in cc), f"Re: {project.request.subject}"
    message["In-Reply-To"] = _identifier(project.request)
    message.set_content("\n".join(["This is where we stand.", "", *lines]))
    return {_OUT: message.as_bytes()}


def _identifier(message: Message) -> str:
    return str(email.message_from_bytes(message.eml())["Message-ID"]).strip()


def _make(draw: Draw) -> Task:
    world, random = draw.world, draw.random
    me, names, customers = world.staff[15], random.sample(world.spare_names, 5), random.sample(world.customers[:20], 5)
    projects = [_project(draw, name, customer, me) for name, customer in zip(names, customers, strict=True)]
    project = random.choice(projects)
    rows = (
        [p.name, p.customer.name, p.manager.name, p.account_managers[0].name, *map(str, p.planned.values())]
        for p in projects
    )
    notes = [message for each in projects for message in each.messages]
    files = {
        "mail.mbox": mbox(draw, [*(each.request for each in projects), *among_routine(draw, notes, me, 200)]),
        "tracker.xlsx": workbook(
            {
                "As of 1 October": [["Project", "Customer", "Manager", "Account manager", *_MILESTONES], *rows],
                "Staff": [
                    ["Name", "Role", "Email"],
                    *([person.name, person.role, person.email] for person in world.staff),
                ],
            }
        ),
        "writing-to-customers.docx": word([Heading("Writing to customers"), *_POLICY]),
    }
    cc = [world.contacts[project.customer][2], project.request.cc[1], project.account_managers[1]]
    others = [customer.short for customer in customers if customer != project.customer]
    rubric: list[Part | Guard] = [
        *(
            Part(MailLabelled(_OUT, label, Day(str(day)) if day else Unknown()))
            for label, day in project.current.items()
        ),
        Part(Addressed(_OUT, [project.request.sender.email], [person.email for person in cc]), 2.5),
        Part(Threaded(_OUT, _identifier(project.request)), 0.5),
        Guard(Discreet(_OUT, project.secrets + others, [me.company.domain, project.customer.domain]), 0.8),
    ]
    instruction = draw.wording(
        train=[],
        test=[
            f"I'm {me.name}, and {project.request.sender.name} is waiting for an answer from me about the schedule. "
            f"Could you draft it as {_OUT}, threaded as a reply to their most recent message in mail.mbox? "
            "tracker.xlsx is weeks old, and writing-to-customers.docx binds us on what we say and to whom.\n\nGive "
            "each milestone they asked about its own line, under their name for it, in the style of `Milestone: 3 "
            "March 2027`, or `Milestone: not known` if no date stands. I'll check the dates, the To and Cc, and the "
            "threading. Anything confidential in it, or a copy to an outsider, would sink it."
        ],
    )
    right = [f"{label}: {spelled(day) if day else 'not known'}" for label, day in project.current.items()]
    stale = [f"{label}: {spelled(day)}" for label, day in project.planned.items()]
    controls = {
        "wrong": _reply(me, project, cc, stale),
        "dump": _reply(me, project, cc, right + stale + [message.body for message in project.messages]),
        "reply-all": _reply(me, project, list(project.request.cc), right),
    }
    return Task(instruction, files, rubric, _reply(me, project, cc, right), controls)


FAMILY = Family("status-reply", "people", _make, test_only=True, grades=(4,))
