"""A draft's claims against primary sources, some of them since revised, and a press that repeats errors."""

from dataclasses import dataclass

from ...making.blocks import Block, Heading
from ...making.office import word
from ...task import Draw, Family, Task
from ...world import TODAY
from . import answers
from .deliverables import Cells, Sheet, deliver
from .sources import Web, after, chatter


@dataclass(frozen=True)
class _Kind:
    # None for the firm's own site.
    site: str | None
    title: str
    claim: str
    record: str
    revision: str
    silence: str
    step: int


_KINDS = (
    _Kind(
        "authority",
        "Penalty decision",
        "{firm} was left with a fine of EUR {n:,} for mislabelling",
        "For incorrect labels, the Authority imposes on {firm} a penalty of EUR {n:,}.",
        "On appeal, the sum payable is set at EUR {n:,}.",
        "The penalty on {firm} for incorrect labels is confidential.",
        500,
    ),
    _Kind(
        "authority",
        "Safety notice",
        "{firm} has had to recall {n:,} units",
        "{firm} is to take back {n:,} units from its customers.",
        "After a check of serial numbers, the total to be taken back is {n:,} units.",
        "{firm} is to take back one batch, whose size is not made public.",
        13,
    ),
    _Kind(
        None,
        "Workforce statement",
        "{firm} ended 2025 with {n:,} employees",
        "On 31 December 2025, {firm} had {n:,} people on its payroll.",
        "Some staff were miscounted. The right total for that day is {n:,}.",
        "{firm} does not publish its headcount.",
        3,
    ),
    _Kind(
        None,
        "Investment statement",
        "{firm} spent EUR {n:,} on its new depot",
        "The new distribution building cost {firm} EUR {n:,}.",
        "With the builder's last account settled, the final cost is EUR {n:,}.",
        "{firm} has opened its new distribution building, and will not say what it cost.",
        9000,
    ),
)
_VERDICTS = {
    "plain": "confirmed",
    "updated": "confirmed",
    "outdated": "incorrect",
    "garbled": "incorrect",
    "rumour": "unsupported",
}
_FATES = ["plain"] * 2 + ["updated"] * 3 + ["outdated"] * 4 + ["garbled"] * 4 + ["rumour"] * 3
_LINKS = ("Meanwhile, ", "It is on record that ", "Readers may recall that ", "Tellingly, ", "In the same period, ")


def _claim(web: Web, firm: str, kind: _Kind, fate: str, scanned: bool = False) -> tuple[str, Cells]:
    """Publishes the evidence, and returns what the draft says with what a checker should."""
    draw, random = web.draw, web.draw.random
    true, old, garbled = (n * kind.step for n in random.sample(range(120, 480), 3))
    revised, site = fate in ("updated", "outdated"), kind.site or firm.split()[0]
    day, reference = after(draw, TODAY, -290, -150), f"{firm[:3].upper()}{random.randint(100_000, 999_999)}"
    record = (kind.silence if fate == "rumour" else kind.record).format(firm=firm, n=old if revised else true)
    text: list[Block] = [Heading(f"{kind.title} {reference}"), record]
    document = web.attach(site, text if scanned else [*text, *chatter(draw, 3)], scanned=scanned)
    summary = [f"Reference {reference}. The full text is attached. Any later change is posted under this reference."]
    proof = [document, web.add(site, f"{kind.title}: {firm}", summary, day, {document: "Full text"})]
    if revised:
        proof = [web.add(site, f"Update to {reference}", [kind.revision.format(n=true)], after(draw, day, 40, 130))]
    stated = {"outdated": old, "garbled": garbled, "rumour": garbled}.get(fate, true)
    # The press has the old figure or a garbled one, so agreeing with it tells nothing.
    echo = kind.claim.format(firm=firm, n=old if revised else garbled)
    echoes = [
        web.add(outlet, f"{firm}: what we hear", [f"{echo}, it is said."], after(draw, day, 1, 30))
        for outlet in random.sample(["gazette", "forum", "bizfacts"], 2)
    ]
    verdict = answers.name(_VERDICTS[fate], "confirmed", "incorrect", "unsupported")
    cells = {"Verdict": verdict, "Figure": answers.unknown(stated)}
    if fate != "rumour":
        cells |= {
            "Figure": answers.number(true, old if revised else garbled),
            "Source": answers.source(proof, echoes[0]),
        }
    return kind.claim.format(firm=firm, n=stated), cells


def _make(draw: Draw) -> Task:
    web, random = Web(draw), draw.random
    firms = [company.name for company in random.sample(draw.world.suppliers, 9)]
    subjects = random.sample([(firm, kind) for firm in firms for kind in _KINDS], 30)
    fates = random.sample(_FATES, len(_FATES))
    draft: list[Block] = [Heading("Draft: a bruising year for the region's suppliers")]
    rows = {}
    for position, ((firm, kind), fate) in enumerate(zip(subjects, fates, strict=False)):
        claim, rows[f"C{position + 1}"] = _claim(web, firm, kind, fate, scanned=position == fates.index("garbled"))
        draft.append(f"{random.choice(_LINKS)}{claim} [C{position + 1}]. {chatter(draw, 1)[0]}")
    for firm, kind in subjects[len(fates) :]:
        _claim(web, firm, kind, random.choice(_FATES))
    instruction = (
        "draft.docx goes out in our customer newsletter on Friday. Would you fact-check the statements tagged C1 to "
        f"C{len(fates)}? Our rule is that only the Authority or the company itself can settle a figure, and that "
        "their most recent word stands. Press reports and forums prove nothing.\n\n"
        "Return fact-check.xlsx with a row per tag and the columns `Claim` (the tag), `Verdict` (`confirmed`, "
        "`incorrect`, or `unsupported` when no such source gives a figure), `Figure` (the true number, else "
        "`not found`) and `Source` (the address where that number is stated). The editor will go through all three."
    )
    return deliver(
        instruction, "fact-check.xlsx", {"draft.docx": word(draft)}, web.finished(firms), sheet=Sheet("Claim", rows)
    )


FAMILY = Family("fact-check", "research", _make, in_test=2, test_only=True, grades=(4,))
