"""A post-mortem from rotated logs in several time zones, against a chat that blames the wrong change."""

from collections import Counter
from collections.abc import Sequence

from ....grading.check import Guard, Part
from ....grading.clock import Clock
from ....grading.content import Labelled, WordLimit
from ....grading.values import Expected, Name, Number, Unknown
from ...making.blocks import Heading
from ...making.dates import spelled
from ...making.filler import paragraphs
from ...making.office import word
from ...making.text import delimited, markdown
from ...task import Changes, Draw, Family, Task
from ..registers import ABSENT, one_of
from .incident_records import Outage, gateway_logs, invent_outage, service_logs

_OUT = "postmortem.docx"
_HANDBOOK = (
    "Logs outrank what anyone remembers or said at the time. Report all times in UTC.",
    "A failed request is a customer's request that a gateway answered with a 5xx status. The uptime probe is not a "
    "customer. Rotation can write a request into two files; it is still one request.",
    "An outage runs from the first to the last failed request of an unbroken run, taking all gateways together. "
    "Ten minutes without a failed request break a run. Failures outside the run are not counted.",
    "Gateways log in their own local time (see hosts.csv). A shipped build takes effect when its service restarts.",
    "Time to acknowledge runs from the outage's start until a person first acknowledges the page about it.",
)


def _chat(draw: Draw, outage: Outage) -> str:
    start, end = outage.failures[0].second, outage.failures[-1].second
    blamed, customer = outage.blamed.change, draw.random.choice(draw.world.customers).short
    said = [
        (start + 780, "orders API is throwing 504s, looks like it began a couple of minutes ago"),
        (start + 900, f"{blamed} went out on orders just before. That has to be it"),
        (start + 1080, f"{customer} are on the phone, they must be getting the worst of this"),
        (end - 1260, f"backing it out with {outage.rollback.change}"),
        (end - 900, "my test order went through, calling it resolved"),
        (end - 300, "unrelated, I'm pushing a small settings tidy-up that was sitting in my queue"),
        (end + 1500, f"for the write-up: root cause {blamed}, roughly {len(outage.failures) // 30 * 10} errors"),
        (end + 1900, "finance will work out what we lost in sales, no figure yet"),
    ]
    chatter = paragraphs(draw.world, draw.random, draw.size(0, 10, 80))
    said += [(draw.random.randint(20_000, 75_000), text.partition(". ")[0]) for text in chatter]
    team = [person for person in draw.world.staff if person.department == "Engineering"]
    lines = [f"[{outage.time(s, 1):%d %b %H:%M}] {draw.random.choice(team).first}: {text}" for s, text in sorted(said)]
    return "\n".join(["#operations, exported in UTC+01:00", *lines, ""])


def _pages(draw: Draw, outage: Outage, delay: int) -> str:
    start = outage.failures[0].second
    first, second = draw.random.sample([p.name for p in draw.world.staff if p.department == "Engineering"], 2)
    events = [
        (start - 4000, "Backup disk at 80%", "triggered", ""),
        (start + 120, "Orders API error rate", "triggered", ""),
        (start + 125, "Orders API error rate", "acknowledged", "ticket-bot"),
        (start + 300, "Backup disk at 80%", "acknowledged", first),
        (start + 420, "Orders API error rate", "escalated", ""),
        (start + delay * 60, "Orders API error rate", "acknowledged", second),
        (start + delay * 60 + 540, "Orders API error rate", "acknowledged", first),
    ]
    return delimited([["Time", "Page", "Event", "By"], *([outage.time(s, -8).isoformat(), *e] for s, *e in events)])


def _facts(draw: Draw, outage: Outage, delay: int) -> dict[str, tuple[Expected, object, object]]:
    """For each label: what is expected, the right answer, and the answer that the chat suggests."""
    first, last = (outage.time(outage.failures[end].second) for end in (0, -1))
    hit = Counter(failure.customer.short for failure in outage.failures if failure.customer)
    worst, count = hit.most_common(1)[0][0], len(outage.failures)
    rivals = [customer.short for customer in draw.world.customers if customer.short != worst]
    changes = [deploy.change for deploy in outage.deploys]
    felt = [f"{outage.time(second):%H:%M}" for second in (outage.blamed.loaded, outage.rollback.loaded)]
    return {
        "Outage start": (Clock(first.hour, first.minute), f"{first:%H:%M}", felt[0]),
        "Outage end": (Clock(last.hour, last.minute), f"{last:%H:%M}", felt[1]),
        "Failed requests": (Number(count), count, count // 30 * 10),
        "Customers affected": (Number(len(hit)), len(hit), len(hit) + 1),
        "Customer with most failures": (Name([worst], rivals), worst, rivals[0]),
        "Causing change": (one_of(outage.cause.change, changes), outage.cause.change, outage.blamed.change),
        "Fixing change": (one_of(outage.fix.change, changes), outage.fix.change, outage.rollback.change),
        "Minutes to acknowledge": (Number(delay, 0.6), delay, 2),
        "Sales lost": (Unknown(), ABSENT, 0),
    }


def _report(lines: Sequence[tuple[str, object]]) -> Changes:
    return {_OUT: word([Heading("Post-mortem"), *(f"{label}: {value}" for label, value in lines)])}


def _make(draw: Draw) -> Task:
    outage, delay = invent_outage(draw), draw.random.randint(8, 19)
    facts = _facts(draw, outage, delay)
    files = gateway_logs(draw, outage) | service_logs(draw, outage)
    files["incident-handbook.md"] = markdown([Heading("Measuring an outage"), *_HANDBOOK])
    files |= {"chat-export.txt": _chat(draw, outage), "pager.csv": _pages(draw, outage, delay)}
    instruction = draw.wording(
        train=[
            "Write up the big orders API failure of {day} as {out}, 600 words at most, measuring it the way "
            "incident-handbook.md describes. Include a `Label: value` line for each of {labels}. Times are HH:MM in "
            "UTC and changes are CHG numbers. Each line is marked on a single value; `{absent}` is the value for "
            "anything unrecorded."
        ],
        test=[
            "We review the long orders API outage of {day} this afternoon, and so far all we have is what people "
            "said in the channel. Please work out what really happened, going by the definitions in "
            "incident-handbook.md, and give me a post-mortem of under 600 words in {out}.\n\nOpen it with these "
            "facts, each as `Label: value` with just one value: {labels}. Use UTC clock times (HH:MM) and CHG "
            "numbers, and put `{absent}` wherever our records can't tell you. Those facts are what I'll verify; "
            "keep your reasoning for the paragraphs below them."
        ],
    ).format(day=spelled(outage.midnight), out=_OUT, labels=", ".join(f"`{label}`" for label in facts), absent=ABSENT)
    parts = [
        Part(Labelled(_OUT, label, fact[0]), 2 if label == "Causing change" else 1) for label, fact in facts.items()
    ]
    return Task(
        instruction,
        files,
        [*parts, Guard(WordLimit(_OUT, 660), 0.2)],
        _report([(label, right) for label, (_, right, _) in facts.items()]),
        {
            "wrong": _report([(label, wrong) for label, (_, _, wrong) in facts.items()]),
            "dump": _report([(label, f"{right} or {wrong}") for label, (_, right, wrong) in facts.items()]),
        },
    )


FAMILY = Family("incident-review", "engineering", _make)
