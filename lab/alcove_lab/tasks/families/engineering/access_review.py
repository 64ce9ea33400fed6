"""Accounts in three systems against the staff history, and exceptions that may no longer hold."""

import datetime
import json
from dataclasses import dataclass

from ....grading.values import Name
from ...making.blocks import Block, Heading
from ...making.dates import ago, spelled
from ...making.filler import buried, paragraphs
from ...making.office import workbook
from ...making.text import delimited, mail
from ...task import Draw, Family, Task
from ...world import Person
from ..registers import Register, at, filed, one_of

_REGISTER = Register("access-findings.xlsx", ["Account", "Finding", "Employee"])
_FINDINGS = ["orphan", "leaver", "privilege", "dormant"]
# Each system, and the department whose people may administer it.
_SYSTEMS = {"vpn": "Engineering", "ledger": "Finance", "crm": "Sales"}
# What is to be reported, and what only looks so. The easier cases come first.
_BREACHES = {
    "left": "leaver",
    "idle": "dormant",
    "unknown": "orphan",
    "moved out": "privilege",
    "expired": "privilege",
    "withdrawn": "privilege",
    "unauthorised": "dormant",
    "left with exception": "leaver",
}
_DECOYS = {"rehired": "leaver", "leaving": "leaver", "moved in": "privilege", "renamed": "orphan"}
_DECOYS |= {"excepted": "privilege", "extended": "dormant"}
_SUSPECTED = _BREACHES | _DECOYS


@dataclass(frozen=True)
class _Account:
    code: str
    system: str
    # As they were on joining.
    owner: Person
    employee: str
    case: str
    used: datetime.date

    @property
    def row(self) -> list[str]:
        return [self.code, _SUSPECTED[self.case], "none" if self.case == "unknown" else self.employee]


def _accounts(draw: Draw, limit: int) -> list[_Account]:
    random, names = draw.random, draw.world.spare_names
    cases = [*list(_BREACHES)[: draw.size(3, 6, 8)], *list(_DECOYS)[: draw.size(2, 5, 6)]] * draw.size(1, 1, 2)
    cases += random.choices(["plain", "closed"], [6, 1], k=draw.size(8, 60, 260))
    codes = iter(random.sample(range(10_000, 99_999), 3 * len(cases)))
    accounts = []
    for case, last, number in zip(cases, names[40:], random.sample(range(1000, 9999), len(cases)), strict=False):
        systems = random.sample(list(_SYSTEMS)[: draw.size(1, 2, 3)], draw.size(1, 2, 3))
        outside = random.choice(["Operations", "Legal", "People"])
        inside = case == "moved out" or (case == "plain" and random.random() < 0.4)
        owner = Person(
            random.choice(names[:40]), last, "", _SYSTEMS[systems[0]] if inside else outside, draw.world.home
        )
        for position, system in enumerate(systems[: 1 if case == "unknown" else 3]):
            own = case if not position else "closed" if case.startswith(("left", "closed")) else "plain"
            idle = own == "closed" or _SUSPECTED.get(own) == "dormant"
            used = ago(random.randint(limit + 3, 200) if idle else random.randint(1, limit - 3))
            accounts.append(_Account(f"A{next(codes)}", system, owner, f"E{number}", own, used))
    return accounts


def _staff(draw: Draw, accounts: list[_Account]) -> bytes:
    random, surnames = draw.random, iter(draw.world.spare_names[::-1])
    people, events = [], []
    # A person's first account carries their story.
    for account in {account.employee: account for account in accounts[::-1] if account.case != "unknown"}.values():
        owner, recent = account.owner, ago(random.randint(5, 40))
        history = {
            "rehired": [(ago(random.randint(250, 400)), "Last day", ""), (ago(220), "Rejoined", owner.department)],
            "leaving": [(ago(-random.randint(5, 40)), "Last day", "")],
            "moved out": [(recent, "Transferred", "Operations")],
            "moved in": [(recent, "Transferred", _SYSTEMS[account.system])],
            "renamed": [(recent, "Surname changed", f"formerly {owner.last}")],
        }.get(account.case, [(recent, "Last day", "")] if account.case.startswith(("left", "closed")) else [])
        joined = (ago(random.randint(500, 4000)), "Joined", owner.department)
        events += [(day, account.employee, *rest) for day, *rest in [joined, *history]]
        people.append([account.employee, owner.first, next(surnames) if account.case == "renamed" else owner.last])
    return workbook(
        {
            "People": [["Employee", "First name", "Surname"], *sorted(people)],
            "History": [["Effective", "Employee", "Event", "Detail"], *sorted(events)],
        }
    )


def _exports(accounts: list[_Account]) -> dict[str, bytes | str]:
    def held(system: str) -> list[tuple[_Account, bool, bool]]:
        """Each account, whether it is enabled, and whether it administers."""
        return [
            (a, a.case != "closed", _SUSPECTED.get(a.case) == "privilege" or a.owner.department == _SYSTEMS[system])
            for a in sorted(accounts, key=lambda account: account.code)
            if a.system == system
        ]

    vpn = [[a.code, a.owner.email, on, "admin" if admin else "user", a.used] for a, on, admin in held("vpn")]
    ledger = [
        [
            a.code,
            f"{a.owner.last}, {a.owner.first}".upper(),
            "NY"[not on],
            ("Clerk", "Admin")[admin],
            f"{a.used:%d.%m.%Y}",
        ]
        for a, on, admin in held("ledger")
    ]
    crm = [
        {"id": a.code, "name": a.owner.name, "disabled": not on, "roles": ["user", "admin"][: 1 + admin]}
        | {"last_login": f"{a.used}T11:00:00Z"}
        for a, on, admin in held("crm")
    ]
    files: dict[str, bytes | str] = {"exports/vpn.csv": delimited([["id", "login", "enabled", "role", "seen"], *vpn])}
    if ledger:
        files["exports/ledger.csv"] = delimited([["Account", "Holder", "Disabled", "Role", "Last use"], *ledger], ";")
    return files | ({"exports/crm.json": json.dumps(crm, indent=1)} if crm else {})


def _mailbox(draw: Draw, accounts: list[_Account], officer: Person) -> dict[str, bytes | str]:
    random = draw.random
    others = [person for person in draw.world.staff if person != officer]
    letters = []
    for account in accounts:
        past, future = spelled(ago(random.randint(4, 25))), spelled(ago(-random.randint(20, 120)))
        grant = "I approve an exception to the access policy for this account, up to {}.".format
        replies = {
            "excepted": [(officer, grant(future))],
            "left with exception": [(officer, grant(future))],
            "expired": [(officer, grant(past)), (others[0], f"Could we have this extended to {future}?")],
            "withdrawn": [
                (officer, grant(future)),
                (officer, "The project is over, so what I agreed no longer stands."),
            ],
            "unauthorised": [(random.choice(others), grant(future))],
            "extended": [(officer, grant(past)), (officer, f"Make that {future}, as the work has slipped.")],
        }.get(account.case, [])
        subject = f"{account.owner.name}, {account.system} account"
        for n, (who, text) in enumerate(replies):
            body = buried(draw.world, random, text, 1) if draw.grade > 2 else text
            letters.append((who, 90 - 30 * n - random.randrange(20), "Re: " * n + subject, body))
    for text in paragraphs(draw.world, random, draw.size(0, 8, 70)):
        letters.append((random.choice([officer, *others[:4]]), random.randint(5, 120), "Weekly notes", text))
    return {
        f"mail/{number:03}.eml": mail(sender, [others[-1]], at(ago(days), random), subject, body)
        for number, (sender, days, subject, body) in enumerate(random.sample(letters, len(letters)), 1)
    }


def _policy(officer: Person, limit: int) -> list[Block]:
    allowed = "; ".join(f"{system}: {department}" for system, department in _SYSTEMS.items())
    return [
        Heading("Access policy"),
        "Only enabled accounts are reviewed. An account gets the first of these findings that applies on the day.",
        "orphan: its holder is not in the staff records, under a present or a former name.",
        "leaver: its holder's last day has passed, and they have not rejoined.",
        f"privilege: it has the admin role, and its holder is not now in the system's own department ({allowed}).",
        f"dormant: it has not been used for more than {limit} days.",
        f"An exception clears a privilege or dormant finding on one account until its end date, unless withdrawn. "
        f"Only {officer.name} can grant one, by mail. No exception covers an orphan or a leaver.",
    ]


def _make(draw: Draw) -> Task:
    limit = draw.random.choice([45, 60, 90])
    officer = draw.random.choice([person for person in draw.world.staff if person.role == "Compliance Officer"])
    accounts = _accounts(draw, limit)
    files = _exports(accounts) | _mailbox(draw, accounts, officer) | {"staff.xlsx": _staff(draw, accounts)}
    files |= filed("access-policy", "md" if draw.grade == 2 else "pdf", _policy(officer, limit), draw.random)
    breaches = [account for account in accounts if account.case in _BREACHES]
    instruction = draw.wording(
        train=[
            "Audit the accounts under exports/ by the rules of the access policy. Save the offending ones to {out} "
            "under the headings {columns}: the account's id, the policy's word for its fault, and the holder's staff "
            "number (`none` for an orphan). Marks go to correct cells and come off for compliant accounts."
        ],
        test=[
            "Our quarterly access review is due. The account exports, the HR workbook, the policy and the security "
            "mailbox are all here. Which accounts break the policy today?\n\nPut them in {out}, one per row, with "
            "{columns}. That is the id from the export, the finding as the policy names it, and the owner's employee "
            "number, or `none` if there isn't one. IT will lock whatever you list, so a wrongly listed account "
            "cancels out a rightly listed one."
        ],
    ).format(out=_REGISTER.path, columns=_REGISTER.headings)
    rows = [account.row for account in breaches]
    # Whoever stops at the first sign of trouble reports the decoys too.
    suspected = [account.row for account in accounts if account.case in _SUSPECTED]
    return Task(
        instruction,
        files,
        _REGISTER.rubric((code, [one_of(finding, _FINDINGS), Name([owner])]) for code, finding, owner in rows),
        _REGISTER.written(rows),
        {
            "wrong": _REGISTER.written(suspected),
            "dump": _REGISTER.written(
                [*rows, *([a.code, "dormant", a.employee] for a in accounts if a not in breaches)]
            ),
        },
    )


FAMILY = Family("access-review", "engineering", _make)
