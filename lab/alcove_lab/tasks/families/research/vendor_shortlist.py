"""Software vendors against requirements that a later mail changed, with the plan to buy and its cost."""

import datetime
from dataclasses import dataclass

from ...making.blocks import Block, Heading, Table
from ...making.dates import spelled
from ...making.office import word
from ...making.text import mail
from ...task import Draw, Family, Files, Task
from ...world import TODAY
from . import answers
from .deliverables import Cells, Sheet, ask, deliver
from .sources import Web, after, chatter, fresh_names

_PRODUCTS = ("help desk", "expense management", "contract archive", "shift planning", "visitor management")
_PLANS = ("Starter", "Team", "Business", "Premier")
_FLAWS = ("lapsed", "moved", "uptime", "suspended", "backups", "sign-on")


@dataclass(frozen=True)
class _Need:
    product: str
    seats: int
    first_seats: int
    years: int


def _pricing(web: Web, vendor: str, need: _Need, flaw: str | None) -> Cells:
    draw, random = web.draw, web.draw.random
    prices = [random.randint(8 + 9 * n, 15 + 9 * n) for n in range(4)]
    sign_on, reliable = random.randint(0, 2), random.randint(1, 3)
    setup, yearly = random.randint(4, 40) * 100, draw.grade > 2 and random.random() < 0.4
    minimum = need.seats + random.randint(1, 5) * 10 if draw.grade > 2 and random.random() < 0.3 else 25

    def table(scale: float) -> Table:
        rows: list[list[object]] = [
            ["Plan", f"EUR per user per {'year' if yearly else 'month'}", "SAML single sign-on", "Uptime commitment"]
        ]
        for n, plan in enumerate(_PLANS):
            offered = "Planned for 2027" if flaw == "sign-on" else "Included"
            uptime = "99.9%" if n >= reliable and flaw != "uptime" else "99.5%"
            rows.append(
                [plan, round(prices[n] * scale) * (12 if yearly else 1), offered if n >= sign_on else "No", uptime]
            )
        return Table(rows)

    terms = web.attach(
        vendor,
        [
            Heading(f"{vendor} order terms"),
            *chatter(draw, draw.size(0, 2, 5)),
            f"Onboarding is compulsory, and is charged once at EUR {setup:,}. At least {minimum} users are "
            "billed on any plan.",
        ],
    )
    links = {terms: "Order terms"}
    start = after(draw, TODAY, -200, -20)
    current = web.add(vendor, f"{vendor} plans", [f"For orders from {spelled(start)}.", table(1)], links=links)
    if draw.grade > 2:
        earlier = f"For orders from {spelled(after(draw, start, -700, -400))}."
        web.add(vendor, f"{vendor} pricing: {need.product}", [earlier, table(0.8)], links=links)
    plan, months = max(sign_on, reliable), 12 * need.years
    cost = prices[plan] * max(need.seats, minimum) * months + setup
    return {
        "Plan": answers.name(_PLANS[plan], _PLANS[sign_on], *_PLANS),
        "Cost": answers.number(cost, prices[sign_on] * need.first_seats * months, tolerance=1),
        "Source": answers.source([current]),
    }


def _assurances(web: Web, vendor: str, need: _Need, flaw: str | None) -> None:
    draw, random = web.draw, web.draw.random
    pitch = f"{vendor} is {need.product} software: European, ISO 27001 certified and ready for the enterprise."
    inside, spare = random.sample(["Ireland", "Germany", "Sweden", "France", "Spain"], 2)
    outside = random.choice(["the United States", "Singapore", "Canada"])
    places = [
        ["Purpose", "Country"],
        ["Live customer data", inside],
        ["Backups of customer data", outside if flaw == "backups" else spare],
        ["Public marketing site (no customer data)", outside],
    ]
    hosting = web.attach(vendor, [Heading(f"{vendor} hosting locations"), "As at 1 January 2026.", Table(places)])
    web.add(vendor, f"{vendor}: security and trust", [pitch], links={hosting: "Hosting locations"})
    if flaw == "moved" or random.random() < 0.4:
        text = (
            f"Last weekend we moved all live customer data to a new centre in {outside if flaw == 'moved' else spare}."
        )
        web.add(vendor, f"{vendor} service update", [text], after(draw, TODAY, -150, -10))
    expiry = after(draw, TODAY, -200, -15) if flaw == "lapsed" else after(draw, TODAY, 60, 700)
    renewal = after(draw, expiry, -1096, -1095)
    history: list[list[object]] = [["Issued", "Expires", "Note"], [after(draw, renewal, -1096, -1095), renewal, ""]]
    history.append([renewal, expiry, "Suspended since the 2026 audit" if flaw == "suspended" else ""])
    web.add("Certificates", f"ISO 27001 certificate register: {vendor}", [Table(history)])
    review = f"{vendor} ticks every box for {need.product}, from just EUR {random.randint(4, 7)} a user."
    web.add("bizfacts", f"{vendor} review: pricing, hosting, single sign-on", [review], after(draw, TODAY, -90, -3))


def _requirements(draw: Draw, need: _Need) -> Files:
    owner, buyer, colleague = draw.random.sample(draw.world.staff, 3)
    changed = draw.grade > 2
    blocks: list[Block] = [
        Heading(f"Requirements: {need.product} software"),
        f"Issued 5 October 2026 by {owner.name}, who alone may change them.",
        f"Candidates are the vendors in the Software Directory's {need.product} category.",
        "1. All customer data, backups included, is held in the European Union.",
        "2. The certificate register shows an ISO 27001 certificate that is valid today.",
        "3. The plan includes SAML single sign-on now.",
        f"4. The plan commits to uptime of at least {'99.5' if changed else '99.9'}%.",
        f"Cost is for {need.first_seats if changed else need.seats} users over {need.years} years at today's list "
        "prices, with every compulsory charge and minimum, on the cheapest plan that meets the requirements.",
    ]
    files = {"project/requirements.docx": word(blocks)}
    notes = [
        (owner, f"Two changes, please: cost it for {need.seats} users, and we now need uptime of 99.9% or better."),
        (colleague, f"For what it's worth, I'd allow backups abroad, and {need.seats + 45} users seems more likely."),
        (owner, "Thanks for the suggestions, but there will be nothing beyond the two changes that I sent."),
    ]
    for n, (sender, body) in enumerate(notes if changed else []):
        sent = datetime.datetime(2026, 10, 12 + 7 * n, 9, 20)
        files[f"project/mail-{sent:%m%d}.eml"] = mail(sender, [buyer], sent, f"Re: {need.product} selection", body)
    return files


def _make(draw: Draw) -> Task:
    web, random, names = Web(draw), draw.random, fresh_names(draw)
    product, other = random.sample(_PRODUCTS, 2)
    seats = random.randint(90, 260)
    need = _Need(product, seats, seats - random.randint(15, 50), random.randint(2, 4))
    flaws = [None] * draw.size(2, 3, 5) + list((_FLAWS * 2)[: draw.size(2, 5, 8)])
    vendors = {next(names): flaw for flaw in flaws}
    rows = {vendor: _pricing(web, vendor, need, flaw) for vendor, flaw in vendors.items()}
    for vendor, flaw in vendors.items():
        _assurances(web, vendor, need, flaw)
    for category, listed in ((product, list(vendors)), (other, [next(names) for _ in range(9)])):
        web.add("Directory", f"Software Directory: {category}", [Table([["Vendor"], *([v] for v in sorted(listed))])])
    sheet = Sheet(
        "Vendor", {v: rows[v] for v in vendors if not vendors[v]}, {v: rows[v] for v in vendors if vendors[v]}
    )
    instruction = ask(
        draw,
        f"Research {product} vendors online against the needs set out under project/. In shortlist.xlsx list just "
        "those that pass, headed `Vendor`, `Plan`, `Cost` (euros, whole term) and `Source` (URL of the price list "
        "used). A vendor that should have failed cancels a correct row.",
        f"We're choosing {product} software, and what we need from it is in the project folder. Which vendors "
        "actually meet all of it? Don't take their marketing at face value.\n\nSend me shortlist.xlsx with a row "
        "for each vendor that qualifies and none for the rest: `Vendor`, `Plan` (the one we would buy), `Cost` (the "
        "total in euros) and `Source` (the address of the prices that you relied on). I'll verify each entry, and "
        "a vendor wrongly included costs as much as one left out.",
    )
    return deliver(instruction, "shortlist.xlsx", _requirements(draw, need), web.finished(list(vendors)), sheet=sheet)


FAMILY = Family("vendor-shortlist", "research", _make, in_test=2)
