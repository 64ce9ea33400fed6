"""What happened to one order and when, from a mailbox in which several orders went wrong alike."""

import datetime
from dataclasses import dataclass

from ....grading.values import Day, Expected, Name, Unknown
from ...making.blocks import Block, Heading
from ...making.dates import ago, spelled
from ...making.filler import buried, paragraphs
from ...making.pictures import pdf, scan
from ...making.text import mail
from ...task import Draw, Family, Task
from ...world import Company
from ..registers import ABSENT, Register, at

_REGISTER = Register("chronology.docx", ["Event", "Date", "Exhibit"])


@dataclass(frozen=True)
class _Step:
    """An event. Its texts call the order by its number, the supplier's job, or the carrier's consignment."""

    # Who writes to whom: "us" to the supplier, "them" to us, or "inside" our company.
    voice: str
    proof: str
    # Written a few days before, and not what happened.
    lure_voice: str
    lure: str
    # The proof is an attachment.
    paper: str = ""


_STEPS = {
    "Order accepted": _Step(
        "them", "We accepted your {order} {when}, and it is now our job {job}.",
        "them", "We have {order}, but cannot commit until we have checked stock. Expect a yes by {planned}.",
    ),
    "Deposit paid": _Step(
        "us", "The advance for job {job} left our bank {when}.",
        "inside", "I have put the deposit for {order} in the payment run of {planned}, subject to approval.",
    ),
    "Goods dispatched": _Step(
        "them", "I misinformed you about job {job}. It really left our works {when}, as consignment {load}.",
        "them", "Job {job} was dispatched today.",
    ),
    "Goods delivered": _Step(
        "inside", "Consignment {load} was received and signed for on {day}.",
        "them", "The carrier expects {load} to be delivered on {planned}.", "Delivery note",
    ),
    "Defect first reported to supplier": _Step(
        "us", "We rang you {when} to say that the units in {load} are cracked. That was the first you heard of it.",
        "inside", "There is a defect in {load}: cracked housings. Nobody has told the supplier yet.",
    ),
    "Goods inspected": _Step(
        "inside", "I examined the goods of job {job} on {day}. The cracks arose in manufacture.",
        "us", "Our surveyor is pencilled in to have job {job} inspected on {planned}.", "Surveyor's report",
    ),
    "Fault admitted": _Step(
        "them", "As our director told you {when}, we now agree that the cracks in job {job} were our doing.",
        "them", "We are sorry about job {job}, but no fault is admitted.",
    ),
    "Notice of breach served": _Step(
        "us", "Our formal letter of claim over {order} was handed in at your office {when}.",
        "inside", "Draft, do not send yet: notice of breach for {order}, to be served on {planned}.",
    ),
    "Goods collected": _Step(
        "inside", "Their lorry took {load} away {when}.",
        "them", "We hope to have {load} collected on {planned}.",
    ),
    "Deposit refunded": _Step(
        "us", "Our advance on job {job} came back into the account {when}.",
        "them", "The deposit on {order} should be refunded on {planned}.",
    ),
}  # fmt: skip


@dataclass(frozen=True)
class _Letter:
    exhibit: str
    voice: str
    sent: datetime.date
    body: str
    # The day that it gives or suggests.
    day: datetime.date
    attachment: bytes = b""


type _Story = dict[str, tuple[_Letter, _Letter | None]]


def _story(draw: Draw, order: str, numbers: list[int], events: list[str], unproved: str, scanned: bool) -> _Story:
    """Each event's lure, and its proof if there is one."""
    random, day = draw.random, ago(draw.random.randint(220, 300))
    names = {"order": order, "job": f"J{numbers.pop()}", "load": f"CN{numbers.pop()}"}
    story: _Story = {}
    for event in events:
        step, late = _STEPS[event], random.randint(1, 4)
        day += datetime.timedelta(random.randint(11, 19))
        sent, early = day + datetime.timedelta(late), day - datetime.timedelta(random.randint(4, 6))
        planned = day - datetime.timedelta(random.randint(1, 3))
        ways = [f"on {day.day} {day:%B}", "yesterday" if late == 1 else f"on {day:%A}"]
        text = step.proof.format(**names, when=ways[random.random() < draw.size(0, 5, 8) / 10], day=spelled(day))
        attachment = b""
        if step.paper and draw.grade > 2:
            blocks: list[Block] = [Heading(step.paper), text]
            attachment = scan(blocks, random) if scanned and event == "Goods delivered" else pdf(blocks)
            text = "For the file, attached."
        lure_text = step.lure.format(**names, planned=spelled(planned))
        lure = _Letter(
            f"EX-{numbers.pop()}", step.lure_voice, early, lure_text, planned if "{planned}" in step.lure else early
        )
        proof = _Letter(f"EX-{numbers.pop()}", step.voice, sent, text, day, attachment)
        story[event] = lure, None if event == unproved else proof
    return story


def _mailbox(draw: Draw, supplier: Company, letters: list[_Letter]) -> dict[str, bytes | str]:
    random, staff = draw.random, draw.world.staff
    files: dict[str, bytes | str] = {}
    for letter in sorted(letters, key=lambda letter: letter.exhibit):
        (one, another), theirs = random.sample(staff[:24], 2), random.choice(draw.world.contacts[supplier])
        sender, to = {"us": (one, theirs), "them": (theirs, one), "inside": (one, another)}[letter.voice]
        text = buried(draw.world, random, letter.body, random.randint(1, 2)) if draw.grade > 2 else letter.body
        body = "\n\n".join([f"Dear {to.first},", text, sender.name])
        subject = random.choice(["Update", "Re: your message", "Following up", "Re: open items"])
        attachments = {"document.pdf": letter.attachment} if letter.attachment else {}
        files[f"exhibits/{letter.exhibit}.eml"] = mail(
            sender, [to], at(letter.sent, random), subject, body, attachments=attachments
        )
    return files


def _make(draw: Draw) -> Task:
    random, supplier = draw.random, draw.random.choice(draw.world.suppliers)
    events, numbers = list(_STEPS)[: draw.size(4, 10, 10)], random.sample(range(1000, 9999), 600)
    orders = [order.number for order in random.sample(draw.world.orders, draw.size(1, 2, 7))]
    unproved = random.choice(["Goods collected", "Deposit refunded"])
    story = _story(draw, orders[0], numbers, events, unproved, draw.grade == 4)
    others = [_story(draw, o, numbers, events, "", draw.grade == 4 and o == orders[1]) for o in orders[1:]]
    letters = [letter for each in (story, *others) for pair in each.values() for letter in pair if letter]
    exhibits = [letter.exhibit for letter in letters]
    for text in paragraphs(draw.world, random, draw.size(2, 15, 160)):
        day = ago(random.randint(20, 300))
        letters.append(_Letter(f"EX-{numbers.pop()}", "inside", day, text, day))
    instruction = draw.wording(
        train=[
            "Trace order {order} through the mail under exhibits/. In {out}, tabulate {columns} for these steps, "
            "named exactly so: {events}. The date (YYYY-MM-DD) is when the thing took place, and the exhibit is the "
            "one EX number that proves it. Enter `{absent}` for a step with no proof. Both columns are marked."
        ],
        test=[
            "We're taking {supplier} to mediation over {order}, and counsel wants a chronology. The disclosed mail is "
            "in exhibits/, and covers our other troubled orders with them as well.\n\nPrepare {out} containing a table "
            "({columns}) with these events and no others, under these names: {events}. For each, give the day it "
            "actually happened as YYYY-MM-DD, and the EX number of the single message, or its attachment, that "
            "establishes that day. Where nothing shows that it happened, the date should say `{absent}`. The other "
            "side will check every date and reference."
        ],
    ).format(
        order=orders[0],
        supplier=supplier.name,
        out=_REGISTER.path,
        columns=_REGISTER.headings,
        events=", ".join(f"`{event}`" for event in events),
        absent=ABSENT,
    )

    def expected(proof: _Letter | None) -> list[Expected | None]:
        if not proof:
            return [Unknown(), None]
        return [Day(str(proof.day)), Name([proof.exhibit], [other for other in exhibits if other != proof.exhibit])]

    right = [[event, *([proof.day, proof.exhibit] if proof else [ABSENT, ""])] for event, (_, proof) in story.items()]
    wrong = [[event, lure.day, lure.exhibit] for event, (lure, _) in story.items()]
    return Task(
        instruction,
        _mailbox(draw, supplier, letters),
        _REGISTER.rubric((event, expected(proof)) for event, (_, proof) in story.items()),
        _REGISTER.written(right),
        {"wrong": _REGISTER.written(wrong), "dump": _REGISTER.hedged(right, wrong)},
    )


FAMILY = Family("dispute-chronology", "contracts", _make)
