"""Who controls each supplier today, through takeovers, resales, new names and deals that never closed."""

import datetime
from collections.abc import Iterator

from ...making.blocks import Heading
from ...making.dates import spelled
from ...making.text import delimited
from ...task import Draw, Family, Task
from ...world import TODAY, Company
from . import answers
from .deliverables import Cells, Sheet, ask, deliver
from .sources import Web, after, fresh_names

_PLOTS = (
    "buy rename buy stake", "buy buy rename collapse", "buy resell rename pending", "buy collapse resell buy",
    "rename buy buy pending", "buy rename resell stake", "collapse buy buy rename", "buy buy resell rename",
)  # fmt: skip
_SUFFIXES = ("Holdings", "Group", "Capital", "Industries", "Partners")


class _Trail:
    """Publishes a supplier's history one event at a time."""

    def __init__(self, web: Web, names: Iterator[str], supplier: Company) -> None:
        self.web, self.draw, self.names = web, web.draw, names
        # From the supplier up to its ultimate parent.
        self.chain = [supplier.name]
        self.met: list[str] = []
        self.day = after(self.draw, datetime.date(2019, 6, 1), 0, 300)
        self.since = self.announced = self.day
        self.proof: list[str] = []
        self.rumour = ""

    def _newcomer(self) -> str:
        self.met.append(next(self.names))
        return f"{self.met[-1]} {self.draw.random.choice(_SUFFIXES)}"

    def _announce(self, target: str) -> str:
        buyer, due = self._newcomer(), after(self.draw, self.day, 40, 70)
        text = f"{buyer} has agreed to buy {target}. Subject to clearance, it hopes to close on {spelled(due)}."
        self.rumour = self.web.add("gazette", f"{buyer} to acquire {target}", [text], self.day)
        return buyer

    def _close(self, target: str) -> str:
        buyer, self.announced = self._announce(target), self.day
        self.since = after(self.draw, self.day, 80, 150)
        share = self.draw.random.choice(["all", "72%", "58%", "85%"])
        text = (
            f"The transfer of {share} of the voting shares in {target} to {buyer} took effect on {spelled(self.since)}."
        )
        published = after(self.draw, self.since, 2, 12)
        if self.draw.grade > 2 and self.draw.random.random() < 0.5:
            notice = self.web.attach("authority", [Heading("Notice of completion"), text])
            body = ["The file on this case is closed. The outcome is in the notice."]
            self.proof = [
                notice,
                self.web.add("authority", f"Merger case: {target}", body, published, {notice: "Notice"}),
            ]
        else:
            self.proof = [self.web.add(buyer.split()[0], f"A new chapter for {target}", [text], published)]
        return buyer

    def buy(self) -> None:
        self.chain.append(self._close(self.chain[-1]))

    def resell(self) -> None:
        """The group that let it go then changes hands, which no longer matters."""
        seller, later = self.chain[-1], after(self.draw, self.day, 200, 260)
        self.chain = [self.chain[0], self._close(self.chain[0])]
        buyer = self._newcomer()
        text = f"{buyer} took full ownership of {seller} and its present subsidiaries on {spelled(later)}."
        self.web.add("gazette", f"{buyer} completes purchase of {seller}", [text], later)

    def rename(self) -> None:
        old, self.chain[-1] = self.chain[-1], self._newcomer()
        text = f"The company registered as {old} is called {self.chain[-1]} from today. Its shareholders are unchanged."
        self.proof.append(self.web.add("register", "Notice of a change of name", [text], self.day))

    def stake(self) -> None:
        investor, share = self._newcomer(), self.draw.random.randint(15, 40)
        text = f"{investor} has completed its purchase of {share}% of the voting shares of {self.chain[-1]}."
        self.rumour = self.web.add("gazette", f"{investor} buys into {self.chain[-1]}", [text], self.day)

    def collapse(self) -> None:
        buyer = self._announce(self.chain[-1])
        text = f"{buyer} has withdrawn from the only purchase that it had agreed. No shares changed hands."
        self.web.add("gazette", f"{buyer} walks away", [text], after(self.draw, self.day, 90, 160))

    def pending(self) -> None:
        self.day = after(self.draw, TODAY, -110, -80)
        buyer = self._announce(self.chain[-1])
        text = f"The parties may not complete while the inquiry into the bid by {buyer} is open. It ends in March 2027."
        self.web.add("authority", f"Inquiry opened: {buyer}", [text], after(self.draw, TODAY, -70, -50))


def _row(web: Web, names: Iterator[str], supplier: Company, plot: str) -> Cells:
    draw, trail = web.draw, _Trail(web, names, supplier)
    for event in plot.split():
        getattr(trail, event)()
        trail.day = after(draw, trail.day, 380, 560)
    parent = trail.chain[-1].split()[0]
    others = [each for each in trail.met if each != parent]
    if others:
        claim = f"{supplier.name} is owned by {draw.random.choice(others)}, according to data gathered from the web."
        web.add("bizfacts", f"Who owns {supplier.name}?", [claim], after(draw, TODAY, -60, -5))
    return {
        "Parent": answers.name(parent, *others),
        "Since": answers.day(trail.since, trail.announced),
        "Source": answers.source(trail.proof, trail.rumour),
    }


def _make(draw: Draw) -> Task:
    web, names, count = Web(draw), fresh_names(draw), draw.size(2, 4, 8)
    suppliers = draw.random.sample(draw.world.suppliers, 2 * count)
    plots = draw.random.sample(_PLOTS, 8) * 2 if draw.grade > 2 else ["buy buy", "buy stake"] * 2
    rows = {supplier.short: _row(web, names, supplier, plot) for supplier, plot in zip(suppliers, plots, strict=False)}
    ours = sorted(suppliers[:count], key=lambda supplier: supplier.name)
    listed = [["Supplier", "Supplies", "Last reviewed"], *([each.name, each.business, "2019-03"] for each in ours)]
    instruction = ask(
        draw,
        "Trace the ultimate owner of every firm in suppliers.csv on the web. Ownership means a voting majority, "
        "bought in a finished deal. Save owners.csv with `Supplier` (as listed), `Parent` (only its present name), "
        "`Since` (the day that owner's deal closed) and `Source` (a URL showing that). Each cell is marked.",
        "Compliance wants to know who is really behind the key suppliers in suppliers.csv, which nobody has looked "
        "at since 2019. Follow each one up to the company at the very top today. Only completed transfers of most "
        "of the votes count.\n\nPlease give me owners.csv, one row each, with `Supplier` as we list it, `Parent` "
        "(the top company's current name, nothing else), `Since` (the date on which the supplier came under that "
        "company's control, directly or not) and `Source` (the address of the evidence for that date). Every "
        "cell will be verified.",
    )
    sheet = Sheet("Supplier", {each.short: rows[each.short] for each in ours})
    pages = web.finished([supplier.name for supplier in suppliers])
    return deliver(instruction, "owners.csv", {"suppliers.csv": delimited(listed)}, pages, sheet=sheet)


FAMILY = Family("ownership-trail", "research", _make, in_test=2)
