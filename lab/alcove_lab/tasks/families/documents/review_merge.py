"""One clean policy from four reviewers' tracked changes and comments, by rules of precedence."""

from dataclasses import dataclass, field

from docx.oxml.ns import qn

from ....grading.check import Guard, Part
from ....grading.content import WordLimit
from ....grading.word_layout import FinalCopy, Worded
from ...making.blocks import Block, Heading, Table
from ...making.correspondence import Message, among_routine, mail_folder
from ...making.dates import ago
from ...making.office import saved, word, word_document
from ...making.revisions import track
from ...task import Draw, Family, Files, Task
from ...world import Person

_OUT = "policy-final.docx"
_TOPICS = "travel,training,equipment,software,hospitality,consultancy,repairs,relocation".split(",")
# Each has a number of days, and then an amount.
_CLAUSES = [
    "Requests for {topic} are made {0} days ahead if they exceed EUR {1}.",
    "Receipts for {topic} are handed in within {0} days, unless they are under EUR {1}.",
    "A manager answers within {0} days, and may approve {topic} up to EUR {1}.",
    "Quotations for {topic} hold for {0} days, and three are needed above EUR {1}.",
    "An advance for {topic} is settled within {0} days, and is limited to EUR {1}.",
    "Disputes over {topic} are heard within {0} days where they concern more than EUR {1}.",
    "Urgent spending on {topic} is reported within {0} days, and stays below EUR {1}.",
    "Unused funds for {topic} lapse after {0} days, apart from a reserve of EUR {1}.",
]
_CASES = "owner owner later both veto withdrawn comment untracked musing".split()
_RULES = [
    "Start from the draft that was circulated. A proposal is a tracked change, or a comment that asks outright for a "
    "particular figure. Questions, and edits made with tracking off, are not proposals.",
    "Each figure in a clause is settled separately. A proposal that nobody contests is accepted. Where proposals "
    "differ, the section's owner wins; if the owner made none, the one with the latest date in Word wins.",
    "If the General Counsel comments that a clause must stay as drafted, it does, whoever proposed otherwise.",
    "Reviewers may withdraw their own proposals by mail. A withdrawn proposal is treated as never made.",
]


@dataclass(frozen=True)
class _Mark:
    author: Person
    days_ago: int
    # "tracked", "untracked" or "comment".
    kind: str
    figure: int = 0
    value: int = 0
    comment: str = ""


@dataclass
class _Clause:
    number: str
    wording: str
    drafted: list[int]
    marks: list[_Mark] = field(default_factory=list)
    # The figures that the review changes, by their position.
    settled: dict[int, int] = field(default_factory=dict)

    def text(self, changes: dict[int, int]) -> str:
        return f"{self.number} " + self.wording.format(*(dict(enumerate(self.drafted)) | changes).values())

    @property
    def latest(self) -> dict[int, int]:
        """What comes of laying each copy over the one before."""
        return {m.figure: m.value for m in sorted(self.marks, key=lambda m: -m.days_ago) if m.kind != "comment"}


def _review(draw: Draw, clause: _Clause, case: str, owner: Person, reviewers: list[Person]) -> list[tuple[Person, str]]:
    """Marks the clause up, and returns any mail that goes with it. The last reviewer is the General Counsel."""
    random, figure = draw.random, draw.random.randrange(2)
    one, other = random.sample([person for person in reviewers[:-1] if person != owner], 2)
    a, b = (clause.drafted[figure] + step * (1, 50)[figure] for step in random.sample(range(1, 12), 2))
    early, late = random.randint(14, 20), random.randint(7, 13)
    amount = f"EUR {a}" if figure else f"{a} days"
    first, second = _Mark(owner, early, "tracked", figure, a), _Mark(other, late, "tracked", figure, b)
    beside = clause.drafted[1 - figure] * 2
    clause.marks, clause.settled = {
        "owner": ([first, second], {figure: a}),
        "later": ([_Mark(one, early, "tracked", figure, a), second], {figure: b}),
        "both": ([first, _Mark(other, late, "tracked", 1 - figure, beside)], {figure: a, 1 - figure: beside}),
        "veto": ([first, _Mark(reviewers[-1], late, "comment", comment="This one has to stay as drafted.")], {}),
        "withdrawn": ([_Mark(owner, late, "tracked", figure, a), _Mark(one, early, "tracked", figure, b)], {figure: b}),
        "comment": ([_Mark(owner, early, "comment", comment=f"Please make this {amount}."), second], {figure: a}),
        "untracked": (
            [_Mark(owner, late, "untracked", figure, a), _Mark(one, early, "tracked", figure, b)],
            {figure: b},
        ),
        "musing": ([_Mark(owner, late, "comment", comment=f"Did we once say {amount} here?"), second], {figure: b}),
    }[case]
    if case == "later":
        return [(one, f"I don't much like what {other.first} did to clause {clause.number}.")]
    return [(owner, f"On reflection, I take back my change to clause {clause.number}.")] * (case == "withdrawn")


def _copy(blocks: list[Heading | _Clause], reviewer: Person) -> bytes:
    document = word_document([])
    document.core_properties.last_modified_by = reviewer.name
    for block in blocks:
        if isinstance(block, Heading):
            document.add_heading(block.text, block.level)
            continue
        mark = next((mark for mark in block.marks if mark.author == reviewer), None)
        if mark and mark.kind == "tracked":
            before, after = block.text({mark.figure: -1}).split("-1")
            paragraph = document.add_paragraph(before)
            track(paragraph, "del", str(block.drafted[mark.figure]), reviewer.name, ago(mark.days_ago))
            track(paragraph, "ins", str(mark.value), reviewer.name, ago(mark.days_ago))
            paragraph.add_run(after)
            continue
        paragraph = document.add_paragraph(block.text({mark.figure: mark.value} if mark and mark.value else {}))
        if mark and mark.comment:
            comment = document.add_comment(paragraph.runs, mark.comment, reviewer.name)
            comment._comment_elm.set(qn("w:date"), f"{ago(mark.days_ago)}T10:00:00Z")
    return saved(document)


def _make(draw: Draw) -> Task:
    world, random = draw.world, draw.random
    reviewers = [*random.sample(world.staff[:48], 3), world.staff[48]]
    blocks: list[Heading | _Clause] = [Heading(f"{world.home.name} spending policy", 0)]
    owners = {}
    for section, topic in enumerate(random.sample(_TOPICS, len(_TOPICS)), 1):
        owners[str(section)] = random.choice(reviewers[:3])
        blocks.append(Heading(f"{section} {topic.capitalize()}"))
        for number, wording in enumerate(random.sample(_CLAUSES, len(_CLAUSES)), 1):
            figures = [random.randint(3, 30), random.randint(2, 60) * 50]
            blocks.append(_Clause(f"{section}.{number}", wording.replace("{topic}", topic), figures))
    clauses, reader = [block for block in blocks if isinstance(block, _Clause)], world.staff[49]
    messages = [
        Message(sender, [reader], ago(random.randint(1, 5)), body)
        for clause, case in zip(random.sample(clauses, len(clauses)), _CASES * 3, strict=False)
        for sender, body in _review(draw, clause, case, owners[clause.number[0]], reviewers)
    ]
    rules: list[Block] = [Heading("Settling a review"), *_RULES, f"The General Counsel is {reviewers[-1].name}."]
    files = mail_folder(draw, among_routine(draw, messages, reader, 20)) | {
        "circulated.docx": word([b if isinstance(b, Heading) else b.text({}) for b in blocks]),
        "review-rules.docx": word([*rules, Table([["Section", "Owner"], *([n, p.name] for n, p in owners.items())])]),
        **{f"returned/copy-{n}.docx": _copy(blocks, person) for n, person in enumerate(random.sample(reviewers, 4), 1)},
    }
    final = [b if isinstance(b, Heading) else b.text(b.settled) for b in blocks]
    # Clauses that accepting everything would also get right count for less.
    plain, contested = ([c for c in clauses if c.marks and (c.latest == c.settled) == easy] for easy in (True, False))
    rubric: list[Part | Guard] = [
        Part(Worded(_OUT, [clause.text(clause.settled) for clause in plain])),
        Part(Worded(_OUT, [clause.text(clause.settled) for clause in contested]), 3),
        Guard(
            Worded(
                _OUT,
                [
                    b.text if isinstance(b, Heading) else b.text({})
                    for b in blocks
                    if isinstance(b, Heading) or not b.marks
                ],
            )
        ),
        Guard(WordLimit(_OUT, sum(len(clause.text({}).split()) for clause in clauses) + 80), 0.7),
        Guard(FinalCopy(_OUT), 0.5),
    ]
    instruction = draw.wording(
        train=[],
        test=[
            "All four reviewers have sent the spending policy back (returned/), and naturally they disagree. Please "
            "settle their changes and comments into circulated.docx under review-rules.docx, minding what they have "
            f"mailed me since, and hand me {_OUT}.\n\nIt goes straight out for signature, so it must be the policy "
            "and nothing more: no markup, comments or explanations, with headings and typed clause numbers as they "
            "were. I'll proofread every clause word for word."
        ],
    )
    overlaid = word([b if isinstance(b, Heading) else b.text(b.latest) for b in blocks])
    every = word([*final, *(c.text({m.figure: m.value}) for c in clauses for m in c.marks if m.value)])
    controls: dict[str, Files] = {
        "wrong": {_OUT: overlaid},
        "dump": {_OUT: every},
        "copy": {_OUT: files["circulated.docx"]},
    }
    return Task(instruction, files, rubric, {_OUT: word(final)}, controls)


FAMILY = Family("review-merge", "documents", _make, test_only=True, grades=(4,))
