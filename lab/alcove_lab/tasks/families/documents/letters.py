"""A letter to each customer who is due one, from a Word template and an untidy list."""

import dataclasses
import datetime
import re
from dataclasses import dataclass

from ....grading.check import Guard, Part
from ....grading.files import Absent
from ....grading.values import Day, Expected, Name, Number
from ....grading.word_layout import Filled
from ...making.blocks import Block, Heading, Table
from ...making.correspondence import Message, among_routine, mail_folder
from ...making.dates import ago, spelled
from ...making.office import saved, word_document, workbook
from ...making.pictures import pdf
from ...task import Draw, Family, Files, Task
from ...world import Company, Person

_PLANS = ["Basic", "Plus", "Premier"]
_HEADER, _BOLD = "Account {account}", "Your new monthly fee"
_DEBIT = "As you pay by direct debit, we will collect the new amount without any action from you."
_LINES = [
    "{company}",
    "{address}",
    "Dear {contact},",
    "Your {plan} plan renews on {renewal}, and we have reviewed our prices.",
    _BOLD + " will be EUR {new_fee}, in place of EUR {old_fee} today.",
    _DEBIT,
    "Thank you for your business.",
]


@dataclass(frozen=True)
class _Account:
    code: str
    company: Company
    contact: Person
    address: str
    plan: str
    renewal: datetime.date
    fee: int
    debit: bool
    status: str = "Active"

    @property
    def path(self) -> str:
        return f"letters/{self.code}.docx"

    @property
    def lines(self) -> list[str]:
        return [line for line in _LINES if self.debit or line != _DEBIT]

    def fields(self, rises: dict[str, float]) -> dict[str, str]:
        fees = {"old_fee": f"{self.fee:.2f}", "new_fee": f"{self.fee * (1 + rises[self.plan] / 100):.2f}"}
        names = {"company": self.company.name, "contact": self.contact.name, "address": self.address}
        return fees | names | {"account": self.code, "plan": self.plan, "renewal": spelled(self.renewal)}


def _document(header: str, lines: list[str]) -> bytes:
    """Each field is split between runs, as Word leaves text that has been edited."""
    document = word_document([])
    for line in [header, *lines]:
        paragraph = document.sections[0].header.paragraphs[0] if line is header else document.add_paragraph()
        for piece in filter(None, re.split(rf"({_BOLD})|(?<=\{{\w\w)", line)):
            paragraph.add_run(piece).bold = piece == _BOLD or None
    return saved(document)


def _letters(accounts: list[_Account], rises: dict[str, float]) -> Files:
    return {
        a.path: _document(_HEADER.format(**a.fields(rises)), [line.format(**a.fields(rises)) for line in a.lines])
        for a in accounts
    }


def _address(draw: Draw) -> str:
    random = draw.random
    return f"{random.randint(2, 190)} {random.choice(draw.world.spare_names)} Road, {random.choice(draw.world.cities)}"


def _account(draw: Draw, code: int, company: Company) -> _Account:
    random, contact = draw.random, draw.world.contacts[company][0]
    renewal = datetime.date(2027, random.randint(1, 3), random.randint(13, 28))
    fee = random.randint(12, 95) * 10
    return _Account(
        f"A{code}", company, contact, _address(draw), random.choice(_PLANS), renewal, fee, random.random() < 0.5
    )


def _list(draw: Draw, accounts: list[_Account], outdated: list[_Account]) -> bytes:
    def row(account: _Account, updated: datetime.date) -> list[object]:
        def untidy(text: str) -> str:
            return draw.random.choice([text, text, f" {text} ", text.upper()]) if draw.grade > 2 else text

        forms = draw.size(1, 2, 3)
        renewal = account.renewal.strftime(draw.random.choice(["%Y-%m-%d", "%d/%m/%Y", "%b %d, %Y"][:forms]))
        fee = draw.random.choice([account.fee, f"EUR {account.fee}", f"{account.fee * 12:,} a year"][:forms])
        payment = draw.random.choice(["Direct debit", "DD"] if account.debit else ["Transfer", "Card"])
        who = [account.company.name, f"{account.contact.last}, {account.contact.first}", account.address]
        return [
            untidy(account.code),
            *who,
            untidy(account.plan),
            renewal,
            fee,
            payment,
            untidy(account.status),
            str(updated),
        ]

    rows = [row(a, ago(draw.random.randint(40, 90))) for a in accounts] + [row(a, ago(200)) for a in outdated]
    header = "Account,Company,Contact,Address,Plan,Renewal,Fee (monthly unless stated),Payment,Status,Updated".split(
        ","
    )
    return workbook({"Accounts": [header, *draw.random.sample(rows, len(rows))]})


def _notice(rises: dict[str, float], standing: str) -> bytes:
    blocks: list[Block] = [
        Heading("Price review for 2027"),
        standing,
        Table([["Plan", "Rise"], *([plan, f"{rise}%"] for plan, rise in rises.items())]),
        "Write to active accounts that renew in the first quarter of 2027, and no others. An account's most recently "
        "updated row is the true one, but for changes that the customer has since sent by mail.",
        "Address the contact by first and last name. Give fees a month, to the cent, and spell out the month in dates.",
    ]
    return pdf(blocks)


def _check(account: _Account, rises: dict[str, float]) -> Filled:
    fields = account.fields(rises)
    slots: dict[str, Expected] = {name: Name([value]) for name, value in fields.items()}
    slots |= {name: Number(float(fields[name])) for name in ("old_fee", "new_fee")}
    return Filled(account.path, account.lines, slots | {"renewal": Day(str(account.renewal))}, _HEADER, _BOLD)


def _make(draw: Draw) -> Task:
    world, random, replace = draw.world, draw.random, dataclasses.replace
    companies, spared = random.sample(world.customers, draw.size(6, 12, 24)), draw.size(2, 4, 8)
    codes = random.sample(range(1000, 9999), len(companies))
    leaver, *accounts = (_account(draw, code, company) for code, company in zip(codes, companies, strict=True))
    due, idle = accounts[spared:], accounts[:spared]
    outdated = idle[: draw.size(0, 2, 4)] + [replace(a, fee=a.fee - 30) for a in due[2 : draw.size(2, 4, 8)]]
    idle = [
        replace(a, status="Closed") if n % 2 else replace(a, renewal=a.renewal.replace(month=4))
        for n, a in enumerate(idle)
    ]
    listed = [leaver, *idle, *due]
    due[0], due[1] = replace(due[0], address=_address(draw)), replace(due[1], contact=world.contacts[due[1].company][1])
    reader = world.staff[37]
    notes = [
        (leaver, "Please take this as notice that we are closing our account with immediate effect."),
        (due[0], f"We have moved. All post should now go to {due[0].address}."),
        (due[1], f"Please address letters about our account to me, {due[1].contact.name}, from now on."),
        (due[2], f"We may move to {_address(draw)} next summer, but change nothing for now."),
    ]
    messages = [Message(account.contact, [reader], ago(random.randint(2, 30)), body) for account, body in notes]
    rises = {plan: random.randint(25, 79) / 10 for plan in _PLANS}
    earlier = {plan: round(rise + 1.5, 1) for plan, rise in rises.items()}
    notices = [
        _notice(rises, "Approved on 2 November 2026. This replaces any earlier decision."),
        _notice(earlier, "Approved on 5 October 2026."),
        _notice(dict.fromkeys(_PLANS, 9.0), "Proposed on 9 November 2026, and not yet approved."),
    ][: draw.size(1, 2, 3)]
    template = [f"[Direct debit only; otherwise drop this paragraph] {s}" if s == _DEBIT else s for s in _LINES]
    files = mail_folder(draw, among_routine(draw, messages, reader, draw.size(0, 4, 24)))
    files |= {f"pricing/review-{n}.pdf": notice for n, notice in enumerate(random.sample(notices, len(notices)), 1)}
    files |= {"template.docx": _document(_HEADER, template), "accounts.xlsx": _list(draw, listed, outdated)}
    rubric: list[Part | Guard] = [Part(_check(account, rises)) for account in due]
    rubric += [Guard(Absent(account.path), 1 - 0.3 ** (1 / (spared + 1))) for account in [leaver, *idle]]
    instruction = draw.wording(
        train=[
            "Produce the renewal letters from template.docx and accounts.xlsx, applying the valid decision under "
            "pricing/ and whatever customers wrote in mail/. Name each by account, like letters/A1234.docx. Fill all "
            "fields, remove the bracketed note, and otherwise keep the template's text and formatting. A letter with "
            "a wrong detail earns nothing; needless letters are penalised."
        ],
        test=[
            "The price letters have to go out today. Could you do one for each customer who should get one, from "
            "template.docx? The list is accounts.xlsx, warts and all; what was decided is in pricing/, and some "
            "customers have written in lately (mail/).\n\nSave them by account number, as in letters/A1234.docx. "
            "I'll read each against the template: same wording, header and bold type, with no field or bracketed note "
            "left showing. One wrong detail spoils a letter, and so does writing to someone we shouldn't."
        ],
    )
    reference = _letters(due, rises)
    controls = {
        "wrong": _letters(due[:3], earlier),
        "dump": {**reference, **{a.path: files["template.docx"] for a in [leaver, *idle]}},
    }
    return Task(instruction, files, rubric, reference, controls)


FAMILY = Family("renewal-letters", "documents", _make)
