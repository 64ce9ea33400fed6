"""Which controls have evidence, when much of what is filed is old, unreviewed or about something else."""

import datetime
from dataclasses import dataclass

from ....grading.values import Day, Expected
from ...making.blocks import Block, Heading
from ...making.dates import ago, spelled
from ...making.filler import paragraphs
from ...making.office import word, workbook
from ...task import Draw, Family, Task
from ..registers import Register, filed, one_of

_REGISTER = Register("evidence-map.xlsx", ["Control", "Status", "Evidence", "Performed"])
_STATUSES = ["met", "failed", "stale", "missing"]
# What a control asks for, how a record describes the work, and how it can go wrong.
_ACTIVITIES = {
    "Backups can be restored": ("recovered last night's copy onto a spare machine", "two tables would not load"),
    "User rights are reviewed": ("went through every login with its manager", "four leavers could still sign in"),
    "Penetration testing is done": ("tried to break in from outside", "the tester reached customer records"),
    "Failover is rehearsed": ("moved all traffic to the standby site", "the standby never took the load"),
    "Encryption keys are rotated": ("replaced the secrets that protect stored data", "the old ones still work"),
    "Firewall rules are reviewed": ("checked each open network port for a reason", "three have none and stay open"),
    "Old data is deleted": ("purged records past their retention date", "the job stopped halfway"),
}
_GOOD = ["Everything went as it should.", "No faults were found.", "A first attempt timed out; the rerun was clean."]
_FLAWS = ["unreviewed", "self-reviewed", "test copy", "planned"]
_RULES = (
    "A record counts only if the work was actually done, on the production environment of the control's system, and "
    "was reviewed by someone other than the person who did it.",
    "Judge each control by the counting record whose work was done most recently. When it was filed is irrelevant.",
    "missing: no record counts. stale: the work is older today than the control allows, whatever its result. "
    "failed: it is recent enough, but left a problem unresolved. met: it is recent enough, and went well.",
)


@dataclass(frozen=True)
class _Record:
    code: str
    day: datetime.date
    passed: bool = True
    flaw: str = ""


@dataclass(frozen=True)
class _Control:
    code: str
    activity: str
    system: str
    most_days: int
    status: str
    # The one that decides comes first.
    records: list[_Record]

    def row(self, record: _Record | None, status: str) -> list[str]:
        return [self.code, status, *([record.code, str(record.day)] if record else ["none", "none"])]


def _controls(draw: Draw, systems: list[str]) -> list[_Control]:
    random = draw.random
    codes = (f"EV-{number}" for number in random.sample(range(1000, 9999), 200))
    pairs = random.sample([(activity, system) for activity in _ACTIVITIES for system in systems], 28)
    statuses = random.sample(["met"] * 10 + ["failed"] * 5 + ["stale"] * 8 + ["missing"] * 5, 28)
    controls = []
    for number, ((activity, system), status) in enumerate(zip(pairs, statuses, strict=True), 1):
        most = random.choice([90, 180, 365])
        age = most + random.randint(4, 80) if status == "stale" else random.randint(40, most - 4)
        records = []
        if status != "missing":
            records.append(_Record(next(codes), ago(age), status != "failed"))
            for older in random.sample(range(30, 300), random.randint(1, 2)):
                records.append(_Record(next(codes), ago(age + older), random.random() < 0.7))
        if number % 7:
            records.append(_Record(next(codes), ago(random.randint(12, 35)), flaw=random.choice(_FLAWS)))
        controls.append(_Control(f"CTL-{number:02}", activity, system, most, status, records))
    return controls


def _printed(draw: Draw, control: _Control, record: _Record, hosts: dict[str, list[str]]) -> list[Block]:
    random, (work, fault) = draw.random, _ACTIVITIES[control.activity]
    doer, reviewer = (person.name for person in random.sample(draw.world.staff[24:36], 2))
    host = hosts[control.system][record.flaw == "test copy"]
    day = record.day.strftime(random.choice(["%d %B %Y", "%Y-%m-%d", "%b %d, %Y"]))
    result = random.choice(_GOOD) if record.passed else f"It ran to schedule, although {fault}. That is still open."
    if record.flaw == "planned":
        result = "This text was filled in ahead of time from the template; the session was then postponed."
    review = {"unreviewed": "pending", "self-reviewed": doer}.get(record.flaw, reviewer)
    return [
        Heading(f"Work record {record.code}"),
        f"Filed on {spelled(ago(random.randint(1, 10)))}.",
        f"On {day}, working on {host}, {doer} {work}. {result}",
        f"Reviewer: {review}",
        Heading("Other team business", 2),
        *paragraphs(draw.world, random, 2),
    ]


def _expected(row: list[str], codes: list[str]) -> list[Expected | None]:
    _, status, code, day = row
    return [one_of(status, _STATUSES), *([None, None] if status == "missing" else [one_of(code, codes), Day(day)])]


def _make(draw: Draw) -> Task:
    random, names = draw.random, iter(draw.world.spare_names)
    hosts = {
        system: [next(names).lower(), next(names).lower()]
        for system in ("Payroll", "Billing", "Shop", "Archive", "Helpdesk")
    }
    controls = _controls(draw, list(hosts))
    assets = [
        [host, system, kind]
        for system in hosts
        for host, kind in zip(hosts[system], ("production", "test"), strict=True)
    ]
    asked = [[c.code, c.activity, c.system, c.most_days] for c in controls]
    files: dict[str, bytes | str] = {
        "controls.xlsx": workbook({"Controls": [["Control", "Requirement", "System", "Maximum age (days)"], *asked]}),
        "assets.xlsx": workbook({"Servers": [["Server", "System", "Environment"], *sorted(assets)]}),
        "auditors-letter.docx": word([Heading("What we accept as evidence"), *_RULES]),
    }
    scanned = [control.records[0] for control in controls if control.status == "met"][:2]
    for control in controls:
        for record in control.records:
            form = "scan" if record in scanned else random.choice(["pdf", "pdf", "md", "html"])
            files |= filed(f"evidence/{record.code}", form, _printed(draw, control, record, hosts), random)
    instruction = (
        "The auditors arrive next week, and people have been dropping records into evidence/ without saying what "
        "they are for. Please match them to controls.xlsx, using the tests in the auditors' letter.\n\n"
        f"I'd like {_REGISTER.path} to have every control once, with {_REGISTER.headings}. The status is `met`, "
        "`failed`, `stale` or `missing`. Then give the EV number of the single record that decides it and the day "
        "that work was done (YYYY-MM-DD), or `none` for a missing one. They will test each of those entries."
    )
    rows = [c.row(None if c.status == "missing" else c.records[0], c.status) for c in controls]
    newest = [c.row(max(c.records, key=lambda record: record.day, default=None), "met") for c in controls]
    codes = [record.code for control in controls for record in control.records]
    return Task(
        instruction,
        dict(sorted(files.items())),
        _REGISTER.rubric((row[0], _expected(row, codes)) for row in rows),
        _REGISTER.written(rows),
        {"wrong": _REGISTER.written(newest), "dump": _REGISTER.hedged(rows, newest)},
    )


FAMILY = Family("audit-evidence", "contracts", _make, test_only=True, grades=(4,))
