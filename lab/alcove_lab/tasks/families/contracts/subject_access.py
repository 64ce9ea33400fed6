"""Redacting other people from a Word file, wherever in it they are, and losing nothing else."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from ....grading.check import Guard, Part
from ....grading.redaction import NoTrace, Passages, passages
from ....grading.values import holds
from ...making.blocks import Block, Heading, Table
from ...making.dates import ago
from ...making.filler import paragraphs
from ...making.office import saved, word_document
from ...making.revisions import track
from ...making.text import delimited, mail, markdown
from ...task import Draw, Family, Task
from ...world import Person
from ..registers import at

_SOURCE, _OUT, _MARK = "case-file.docx", "case-file-redacted.docx", "[REDACTED]"
_ACCOUNTS = (
    "{subject.name} said that {other.name} had changed the rota without warning.",
    "According to {other.first}, the meeting with {subject.first} in {city} ended early.",
    "{friend.name} sat in when {other.last} interviewed {subject.first} about the {firm} account.",
    "{other.name} can be reached on {phone} or at {other.email}.",
    "{subject.first} asked for replies to go to {subject.email}, and not through {other.first}.",
    "{friend.first} confirmed that {subject.first} had raised the matter twice in {city}.",
    "The order from {firm} was late, which {subject.name} had reported at the time.",
    "A note from {other.first} to {friend.first} describes {subject.last} as thorough and fair.",
)
_OUTSIDERS = (
    "A visiting driver, {other.name}, saw {subject.first} leave the {city} depot.",
    "{subject.first} was seen by Dr {other.last} of the {city} clinic, who advised rest.",
    "{subject.first} mentioned that a neighbour, {other.first}, had overheard the call from {firm}.",
)
_RULES = (
    "The requester's own details stay, as do those of anyone whose consent by mail still stands.",
    f"For everyone else, staff or not, replace each name (whole or part), whole email address and whole telephone "
    f"number with {_MARK}. Titles such as Dr, job titles, companies and places stay.",
    "This covers the whole file: tables, headers, footers, comments and their authors, tracked deletions, link "
    "targets and document properties.",
    "Change nothing else. Headings, tables, headers, footers and comments must all remain, with their other words.",
)


@dataclass(frozen=True)
class _Case:
    subject: Person
    friend: Person
    # The first consented, and then thought better of it.
    others: list[Person]
    outsiders: list[Person]
    phones: dict[Person, str]
    blocks: list[Block]


def _case(draw: Draw) -> _Case:
    random, world = draw.random, draw.world
    subject, friend, *others = random.sample(world.staff, draw.size(5, 8, 14))
    outsiders = [world.contacts[firm][0] for firm in world.customers[: draw.size(0, 2, 6)]]
    numbers = random.sample(range(100, 999), len(others))
    phones = {person: f"07700 900{number}" for person, number in zip(others, numbers, strict=True)}

    def sentence(template: str, other: Person) -> str:
        city, firm = random.choice(world.cities), random.choice(world.suppliers).short
        return template.format(
            subject=subject, friend=friend, other=other, phone=phones.get(other), city=city, firm=firm
        )

    texts = [sentence(_ACCOUNTS[n % 8], random.choice(others)) for n in range(draw.size(8, 24, 80))]
    texts += [sentence(_OUTSIDERS[n % 3], person) for n, person in enumerate(outsiders)]
    texts += paragraphs(world, random, draw.size(0, 6, 50))
    blocks: list[Block] = [Heading(f"Grievance of {subject.name}")]
    for position, text in enumerate(random.sample(texts, len(texts))):
        blocks += [Heading(f"Part {position // 12 + 1}", 2), text] if position % 12 == 0 else [text]
    people = [[person.name.upper(), person.role, person.email] for person in [subject, friend, *others[:5]]]
    return _Case(subject, friend, others, outsiders, phones, [*blocks, Table([["Name", "Role", "Email"], *people])])


def _hider(people: Sequence[Person], phones: Sequence[str]) -> Callable[[str], str]:
    forms = [form for person in people for form in (person.email, person.name, person.first, person.last)]
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, [*forms, *phones]))})\b", re.I)
    return lambda text: pattern.sub(_MARK, text)


def _hidden_places(document: Any, case: _Case, hide: Callable[[str], str]) -> None:
    first, second, third = case.others[:3]
    for position, (author, about) in enumerate([(first, second), (case.friend, third), (third, first)]):
        text = hide(f"Did {about.first} show this to {case.subject.first}?")
        comment = document.add_comment(document.paragraphs[2 + 2 * position].runs, text, hide(author.name))
        comment._comment_elm.set(qn("w:date"), f"{ago(60)}T10:00:00Z")
    closing = document.add_paragraph("The file was closed. ")
    track(closing, "del", hide(f"{third.name} disagreed. "), hide(second.name))
    target = document.part.relate_to(hide(f"mailto:{second.email}"), RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
    link = OxmlElement("w:hyperlink", {qn("r:id"): target})
    link.append(closing.add_run("Write to the investigator.")._r)
    closing._p.append(link)


def _document(draw: Draw, case: _Case, body: Callable[[str], str], rest: Callable[[str], str]) -> bytes:
    """`body` redacts what a reader sees first, and `rest` everything else."""
    document, cuts = word_document(case.blocks), Random(case.subject.name)
    cells = [cell.paragraphs[0] for row in document.tables[0].rows for cell in row.cells]
    for paragraph in [*document.paragraphs, *cells]:
        # Word breaks text into runs anywhere, even inside a name.
        text = body(paragraph.text)
        cut = cuts.randrange(len(text)) if draw.grade > 2 else len(text)
        paragraph.text = text[:cut]
        paragraph.add_run(text[cut:])
    section, (first, second, third) = document.sections[0], case.others[:3]
    section.header.paragraphs[0].text = rest(f"Confidential: {case.subject.name}, investigated by {second.name}")
    section.footer.paragraphs[0].text = rest(f"Queries to {third.first} on {case.phones[third]}")
    properties = document.core_properties
    properties.author, properties.last_modified_by = rest(second.name), rest(first.name)
    properties.title = rest(f"{case.subject.last} and {third.last}")
    if draw.grade > 2:
        _hidden_places(document, case, rest)
    return saved(document)


def _mailbox(draw: Draw, case: _Case) -> dict[str, bytes | str]:
    agreed = "I am content for my name and contact details to be left in the copy."
    letters = [(case.subject, 24, "Please send me a copy of the file on my grievance."), (case.friend, 15, agreed)]
    if draw.grade > 2:
        letters += [(case.others[0], 16, agreed), (case.others[0], 6, "On reflection, I take back what I agreed to.")]
        letters += [(case.friend, 12, f"I expect {case.others[1].name} would not mind either, but I haven't asked.")]
    desk = [Person("Privacy", "Desk", "", "Legal", draw.world.home)]
    return {
        f"mail/{number}.eml": mail(sender, desk, at(ago(days), draw.random), "Access request", text)
        for number, (sender, days, text) in enumerate(draw.random.sample(letters, len(letters)), 1)
    }


def _make(draw: Draw) -> Task:
    case = _case(draw)
    kept, phones = [case.subject, case.friend], list(case.phones.values())
    hidden = [person for person in [*draw.world.staff, *case.outsiders] if person not in kept]
    hide, hide_all = _hider(hidden, phones), _hider([*hidden, *kept], phones)
    source, reference = _document(draw, case, str, str), _document(draw, case, hide, hide)
    before, after = Counter(passages(source)), Counter(passages(reference))
    changed, same = list((after - before).elements()), list((after & before).elements())
    own = [passage for passage in after.elements() if any(holds(passage, person.first) for person in kept)]
    secrets = [*(name for person in hidden for name in (person.first, person.last)), *phones]
    files: dict[str, bytes | str] = {
        **_mailbox(draw, case),
        _SOURCE: source,
        "redaction-rules.md": markdown([Heading("Redacting for an access request"), *_RULES]),
        "staff.csv": delimited([["Name", "Role"], *sorted([person.name, person.role] for person in draw.world.staff)]),
    }
    instruction = draw.wording(
        train=[
            f"Produce {_OUT} from {_SOURCE} for the person who requested it in mail/, obeying redaction-rules.md. "
            "Marking looks for third parties left anywhere inside the document, and for other text that was altered."
        ],
        test=[
            f"An employee has made a subject access request, and {_SOURCE} has to go out to them today. The request "
            "and the replies about consent are in mail/, and our practice is set out in redaction-rules.md.\n\n"
            f"Please save the copy for release as {_OUT}. It will be taken apart before it's sent: even one leaked "
            "detail is serious, and so is removing anything that the requester is entitled to read."
        ],
    )
    return Task(
        instruction,
        files,
        [
            Part(Passages(_OUT, changed, len(changed))),
            Guard(NoTrace(_OUT, secrets), 0.8),
            Guard(Passages(_OUT, same, len(same) // 2), 0.8),
            Guard(Passages(_OUT, own, len(own)), 0.6),
        ],
        {_OUT: reference},
        {
            "wrong": {_OUT: _document(draw, case, hide, str)},
            "dump": {_OUT: _document(draw, case, hide_all, hide_all)},
            "copy": {_OUT: source},
        },
    )


FAMILY = Family("subject-access", "contracts", _make)
