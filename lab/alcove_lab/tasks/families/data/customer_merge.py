"""Three systems' customer records, merged into one mailing list."""

import datetime
import json
from dataclasses import dataclass
from random import Random

from ....grading.check import Part
from ....grading.content import Rows
from ....grading.values import Expected, Number
from ...making.office import workbook
from ...making.text import delimited
from ...task import Draw, Family, Files, Task
from ..registers import one_of
from .exports import export

_OUT = "mailing-list.csv"
_RULES = """# Merging customer records

- Records are the same person if they share an email address or a phone number, directly or through another record.
  A name proves nothing: we have namesakes.
- Case and stray spaces in an address mean nothing. All our phone numbers are in country 999, so +999 or 00999 stands
  for the leading 0. A blank, or a filler such as 0000000000, matches nothing.
- For the email address and for the city, keep the value from the person's most recent record that has one.
- Each system knows only its own sales, so a person's spend is the sum over all of their records.
- Anyone in unsubscribed.txt, under any address that they ever used, stays off the list.
"""


@dataclass(frozen=True)
class _Record:
    day: datetime.date
    name: str
    email: str
    phone: str
    city: str
    cents: int


def _history(draw: Draw, name: str, serials: list[int], phones: list[int]) -> list[_Record]:
    """One person's records, oldest first. Each keeps the address or the number of the one before."""
    random, records = draw.random, []
    styles = ((".", "post"), ("", "box"))
    emails = [f"{name.lower().replace(' ', joint)}{serials.pop()}@{host}.example" for joint, host in styles]
    email, phone, count = emails.pop(random.randrange(2)), phones.pop(), random.randint(2, draw.size(3, 3, 5))
    for position, ago in enumerate(sorted(random.sample(range(900), count), reverse=True)):
        if position and emails and random.random() < 0.5:
            email = emails.pop()
        elif position and random.random() < 0.4:
            phone = phones.pop()
        city = "" if position and random.random() < 0.25 else random.choice(draw.world.cities)
        day = datetime.date(2026, 11, 1) - datetime.timedelta(ago)
        records.append(_Record(day, name, email, f"{phone}", city, random.randint(900, 240_000)))
    if draw.grade > 2 and random.random() < 0.3:
        records.append(_Record(records[-1].day + datetime.timedelta(5), name, email, "", "", random.randint(900, 9000)))
    return records


def _typed(record: _Record, random: Random) -> tuple[str, str]:
    """Its address and number, as someone keyed them."""
    email, n = (
        random.choice([record.email, record.email, record.email.upper(), f" {record.email.title()}"]),
        record.phone,
    )
    forms = [f"0{n}", f"+999 {n[:3]} {n[3:]}", f"00999{n}", f"(0{n[:2]}) {n[2:5]}-{n[5:]}"] if n else ["", "0000000000"]
    return email, random.choice(forms)


def _systems(draw: Draw, records: list[_Record]) -> Files:
    crm: list[list[object]] = [["Name", "E-mail", "Telephone", "City", "Sales", "Updated"]]
    fairs: list[list[object]] = [["Date", "Visitor", "Town", "Mobile", "Email address", "Bought (EUR)"]]
    shop = []
    for position, r in enumerate(draw.random.sample(records, len(records))):
        email, phone = _typed(r, draw.random)
        if position % 3 == 0:
            crm.append([", ".join(reversed(r.name.split())), email, phone, r.city, r.cents / 100, r.day])
        elif position % 3 == 1:
            fairs.append([r.day, r.name, r.city.upper(), phone, email, r.cents / 100])
        else:
            contact = {"email": email, "phone": phone, "city": r.city or None}
            shop.append({"name": r.name, "contact": contact, "spent_cents": r.cents, "modified": f"{r.day}"})
    return {
        "crm.csv": export(draw, "contacts", crm),
        "trade-fairs.xlsx": workbook({"Visitors": fairs}),
        "webshop.json": json.dumps(shop, indent=1),
    }


def _merged(records: list[_Record]) -> tuple[str, str, float]:
    city = next((record.city for record in reversed(records) if record.city), "")
    return records[-1].email, city, sum(record.cents for record in records) / 100


def _answer(people: list[list[_Record]]) -> Files:
    return {_OUT: delimited([["Email", "City", "Spend"], *map(_merged, people)])}


def _make(draw: Draw) -> Task:
    random, count = draw.random, draw.size(7, 40, 260)
    names = [" ".join(random.sample(draw.world.spare_names, 2)) for _ in range(count - count // 7)]
    phones = random.sample(range(200_000_000, 999_999_999), 5 * count)
    serials = random.sample(range(10, 999), 2 * count)
    people = [_history(draw, name, serials, phones) for name in (names * 2)[:count]]
    random.shuffle(people)
    leavers = draw.size(3, 14, 60)
    gone, kept = people[:leavers], people[leavers:]
    unsubscribed = "".join(sorted(f"{_typed(records[0], random)[0].strip()}\n" for records in gone))
    everything = [record for records in people for record in records]
    expected: dict[str, dict[str, Expected]] = {
        email: {"City": one_of(city, draw.world.cities), "Spend": Number(spend)}
        for email, city, spend in map(_merged, kept)
    }
    instruction = draw.wording(
        train=[
            f"Combine crm.csv, webshop.json and trade-fairs.xlsx into {_OUT} as merge-rules.md lays down. Each person "
            "we may write to gets one line, giving `Email`, `City` and `Spend` in euros. All three are marked, and a "
            "line that should not be there takes away a good one."
        ],
        test=[
            "We're about to send the winter catalogue, and our customers are scattered over the CRM, the web shop and "
            "the trade fair sheets, most of them more than once. The rules that we agreed are in merge-rules.md.\n\n"
            f"Could you produce {_OUT}, a row per person, with the columns `Email`, `City` and `Spend` (euros)? I'll "
            "compare all of it with our own count. Writing to an old address, or to someone who opted out, is as "
            "costly as leaving a customer off."
        ],
    )
    # Matching on the address alone splits whoever changed theirs, and this also forgets who unsubscribed.
    by_address: dict[str, list[_Record]] = {}
    for record in everything:
        by_address.setdefault(record.email, []).append(record)
    return Task(
        instruction,
        {**_systems(draw, everything), "unsubscribed.txt": unsubscribed, "merge-rules.md": _RULES},
        [Part(Rows(_OUT, "Email", expected))],
        _answer(kept),
        {"wrong": _answer(list(by_address.values())), "dump": _answer([[record] for record in everything])},
    )


FAMILY = Family("customer-merge", "data", _make)
