"""A counterparty's draft against the one that was sent and a playbook. Most of its changes are not tracked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ....grading.values import Name, Number
from ...making.blocks import Block, Heading, Table
from ...making.dates import ago, spelled
from ...making.office import saved, word_document
from ...making.revisions import track
from ...making.text import mail
from ...task import Draw, Family, Task
from ..registers import Register, at, filed, one_of
from .boilerplate import clauses

_REGISTER = Register("review.docx", ["Clause", "Proposed", "Marking", "Verdict"])
_VERDICTS = ["accept", "escalate", "reject"]
_MARKINGS = {"tracked": ["untracked", "not tracked"], "untracked": ["tracked"]}
# The playbook's name for each term, its wording, our usual figure, and a step in the supplier's favour.
_TERMS = {
    "Payment period (days)": ("The Customer shall settle each undisputed invoice within {} days.", 75, -5),
    "Liability cap (% of fees)": (
        "The most the Supplier shall have to pay is {} per cent of the yearly fees.",
        250,
        -20,
    ),
    "Warranty (months)": ("The Supplier shall put right any defect that appears within {} months.", 36, -3),
    "Indexation (%)": ("Prices shall not go up by more than {} per cent in any year.", 2, 1),
    "Breach reporting (hours)": ("The Supplier shall report any loss of personal data within {} hours.", 24, 12),
    "Exit for convenience (days)": ("The Customer shall be free to walk away on {} days' notice.", 30, 15),
    "Late interest (%)": ("Overdue sums shall carry {} per cent a year above the base rate.", 2, 1),
    "Confidentiality tail (months)": ("Secrets shall be kept for {} months after this Agreement ends.", 72, -6),
    "Cure period (days)": ("The Supplier shall have {} days to remedy a material default.", 10, 5),
    "Audit notice (days)": ("The Customer shall give {} days' warning before inspecting the books.", 5, 3),
    "Transition help (weeks)": ("The Supplier shall assist a successor for {} weeks without charge.", 26, -2),
    "Force majeure (days)": ("Events beyond the Supplier's control shall excuse it for up to {} days.", 20, 10),
    "Acceptance testing (days)": ("The Customer shall have {} days to try out each deliverable.", 45, -4),
    "Data return (days)": ("The Supplier shall hand back all Customer data within {} days of being asked.", 7, 4),
    "Non-solicitation (months)": ("The Customer shall not hire the Supplier's staff for {} months.", 3, 2),
    "Deposit (%)": ("The Customer shall pay {} per cent of the fees on signature.", 5, 5),
}


@dataclass(frozen=True)
class _Term:
    topic: str
    clause: str
    # In steps from our usual figure. The playbook accepts up to `limit`, and escalates for two more.
    sent: int
    returned: int
    limit: int
    tracked: bool

    def figure(self, steps: int) -> int:
        return _TERMS[self.topic][1] + steps * _TERMS[self.topic][2]

    @property
    def row(self) -> tuple[str, int, str, str]:
        verdict = _VERDICTS[(self.returned > self.limit) + (self.returned > self.limit + 2)]
        return self.clause, self.figure(self.returned), "tracked" if self.tracked else "untracked", verdict


def _terms(draw: Draw, sections: int) -> list[_Term]:
    random, count, changed = draw.random, draw.size(6, 11, 16), draw.size(3, 6, 9)
    places = random.sample([f"{section + 1}.{n}" for section in range(sections) for n in (2, 4)], count)
    # Both limits are met exactly by some change.
    beyond = random.sample([0, 1, 3], 3) + random.sample([-1, 2, 4], 3) + random.sample([0, 2, 3], 3)
    terms = []
    for position, (topic, place) in enumerate(zip(random.sample(list(_TERMS), count), places, strict=True)):
        sent, limit = random.randint(0, 1), random.randint(3, 4)
        returned = limit + beyond[position] if position < changed else sent
        terms.append(_Term(topic, place, sent, returned, limit, position < changed // 3))
    return terms


def _track(paragraph: Any, wording: str, old: int, new: int, author: str) -> None:
    before, after = wording.split("{}")
    paragraph.text = before
    track(paragraph, "del", str(old), author)
    track(paragraph, "ins", str(new), author)
    paragraph.add_run(after)


def _draft(
    draw: Draw, sections: list[tuple[str, list[str]]], terms: list[_Term], steps: Mapping[str, int], editor: str = ""
) -> bytes:
    """An editor also restyles some sentences, so that a plain comparison is noisy."""
    document = word_document([Heading("Master services agreement")])
    by_clause = {term.clause: term for term in terms}
    for section, (_, (first, second)) in enumerate(sections, 1):
        document.add_heading(f"Section {section}", 2)
        for place, text in enumerate([first, "", second, ""], 1):
            term = by_clause.get(f"{section}.{place}")
            wording = f"{section}.{place} {_TERMS[term.topic][0] if term else text or 'Not used.'}"
            if editor and draw.random.random() < draw.size(0, 2, 5) / 10:
                wording = wording.replace("shall", "will").replace("per cent", "percent")
            paragraph = document.add_paragraph(wording.format(term.figure(steps[term.clause])) if term else wording)
            if term and term.tracked and editor:
                _track(paragraph, wording, term.figure(term.sent), term.figure(term.returned), editor)
    return saved(document)


def _playbook(terms: list[_Term], days: int, slack: int, threshold: int, large: bool) -> list[Block]:
    blocks: list[Block] = [
        Heading("Negotiation playbook"),
        f"In force from {spelled(ago(days))}, in place of any earlier edition.",
        "Accept a figure that is no worse for us, the Customer, than the first limit. Escalate one that is worse than "
        "that but no worse than the second. Reject anything beyond. A deal's value is its fees over the whole term.",
    ]
    for title, ours, shift in (("under", not large, 2), ("of at least", large, -2)):
        limits = [(term, term.limit + slack + (0 if ours else shift)) for term in sorted(terms, key=lambda t: t.topic)]
        rows = [[term.topic, term.figure(limit), term.figure(limit + 2)] for term, limit in limits]
        blocks += [Heading(f"Deals {title} EUR {threshold:,}", 2), Table([["Term", "Accept to", "Escalate to"], *rows])]
    return blocks


def _make(draw: Draw) -> Task:
    random, world = draw.random, draw.world
    sections = clauses(random, draw.size(3, 7, 14))
    terms = _terms(draw, len(sections))
    counsel, opposite = world.staff[49], world.contacts[random.choice(world.suppliers)][2]
    threshold, large = random.choice([300_000, 450_000, 600_000]), random.random() < 0.6
    sent = {term.clause: term.sent for term in terms}

    def variant() -> bytes:
        return _draft(draw, sections, terms, {t.clause: random.choice([1 - t.sent, t.returned]) for t in terms})

    yearly = threshold // 3 + random.randint(5, 40) * (1000 if large else -1000)
    ours = _draft(draw, sections, terms, sent)
    letters = [(counsel, opposite, 12, f"Our draft is attached: three years, at EUR {yearly:,} a year.", ours)]
    if draw.grade > 2:
        letters.append((counsel, opposite, 26, "Here is a first draft. Expect a revised one shortly.", variant()))
        letters.append((counsel, world.staff[48], 8, "Some fallback ideas, for our eyes only.", variant()))
    files: dict[str, bytes | str] = {
        f"mail/{number}.eml": mail(
            sender, [to], at(ago(days), random), "Agreement", body, attachments={"msa.docx": draft}
        )
        for number, (sender, to, days, body, draft) in enumerate(random.sample(letters, len(letters)), 1)
    }
    note = "We have returned the draft with a few small points, all of them tracked. Term and fees are agreed."
    files["mail/4.eml"] = mail(opposite, [counsel], at(ago(2), random), "Re: Agreement", note)
    files["their-draft.docx"] = _draft(draw, sections, terms, {t.clause: t.returned for t in terms}, opposite.name)
    editions = [(random.randint(60, 200), 0), (random.randint(400, 700), 1)][: draw.size(1, 2, 2)]
    for letter, (days, slack) in zip("ab", random.sample(editions, len(editions)), strict=False):
        blocks = _playbook(terms, days, slack, threshold, large)
        files |= filed(f"playbook-{letter}", "md" if draw.grade == 2 else "pdf", blocks, random)
    instruction = draw.wording(
        train=[
            "Set their-draft.docx against the last version we mailed to the supplier, and tabulate in {out} every "
            "clause whose figure they altered, under {columns}. These hold the number (like 3.2), their new figure, "
            "`tracked` or `untracked`, and the current playbook's ruling: `accept`, `escalate` or `reject`. Mere "
            "rewording doesn't belong, and listing it loses points."
        ],
        test=[
            "The supplier has sent back their-draft.docx and says every edit is tracked. I'd like that verified "
            "against what we most recently sent them (see mail/), and each real change judged by the playbook now in "
            "force.\n\nWrite {out} with one table: {columns}. Give the clause number alone, such as 7.4; the figure "
            "they now want; whether the edit was `tracked` or `untracked`; and one of `accept`, `escalate`, `reject`. "
            "Leave out changes of style. I'll go through it cell by cell, and a clause that hasn't really changed "
            "counts as much against you as one you missed."
        ],
    ).format(out=_REGISTER.path, columns=_REGISTER.headings)
    rows = [term.row for term in terms if term.returned != term.sent]
    return Task(
        instruction,
        files,
        _REGISTER.rubric(
            (clause, [Number(figure), Name([marking], _MARKINGS[marking]), one_of(verdict, _VERDICTS)])
            for clause, figure, marking, verdict in rows
        ),
        _REGISTER.written(rows),
        {
            "wrong": _REGISTER.written(term.row for term in terms if term.tracked),
            "dump": _REGISTER.written(term.row for term in terms),
        },
    )


FAMILY = Family("draft-review", "contracts", _make)
