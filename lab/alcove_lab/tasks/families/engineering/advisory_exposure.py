"""Which hosts run a vulnerable version, when advisories were revised and the inventory is out of date."""

import json
from dataclasses import dataclass

from ....grading.values import Name
from ...making.blocks import Block, Heading
from ...making.dates import ago, spelled
from ...making.office import workbook
from ...task import Draw, Family, Task
from ..registers import Register, at, one_of, pile

_REGISTER = Register("exposed-hosts.csv", ["Host", "Advisory", "Running", "Fixed in"])
_SYSTEMS = ["Linux", "BSD"]
_FLAWS = ["read files outside its root", "skip the sign-in check", "run commands", "exhaust its memory"]
_SNAPSHOT = 30
_EXPOSED = ["widened", "plain", "rolled back", "downgraded", "failed"]
_SAFE = ["narrowed", "upgraded", "retired", "other system", "withdrawn"]


@dataclass(frozen=True)
class _Advisory:
    code: str
    package: str
    branch: str
    # The first affected patch and the first fixed one, as last revised. The first issue had both three lower.
    first: int
    fixed: int
    system: str

    def version(self, patch: int) -> str:
        return f"{self.branch}.{patch}"


@dataclass(frozen=True)
class _Install:
    host: str
    advisory: _Advisory
    case: str
    listed: int
    running: int

    @property
    def row(self) -> list[str]:
        advisory = self.advisory
        return [self.host, advisory.code, advisory.version(self.running), advisory.version(advisory.fixed)]


def _advisories(draw: Draw) -> list[_Advisory]:
    random, count = draw.random, draw.size(3, 5, 14)
    return [
        _Advisory(
            f"SA-2026-{code}",
            name.lower(),
            f"{random.randint(1, 9)}.{random.randint(0, 14)}",
            random.randint(4, 6),
            random.randint(12, 16),
            random.choice(_SYSTEMS),
        )
        for code, name in zip(random.sample(range(1000, 9999), count), draw.world.spare_names, strict=False)
    ]


def _install(draw: Draw, host: str, advisory: _Advisory, case: str) -> _Install:
    random, first, fixed = draw.random, advisory.first, advisory.fixed
    bad, good = random.randint(first, fixed - 4), random.randint(fixed, fixed + 4)
    edge = {"widened": fixed - random.randint(1, 3), "narrowed": first - random.randint(1, 3)}.get(case, bad)
    return _Install(host, advisory, case, good if case == "downgraded" else edge, good if case == "upgraded" else edge)


def _bulletins(draw: Draw, advisories: list[_Advisory]) -> dict[str, bytes | str]:
    """Only the last advisory is withdrawn."""
    random = draw.random
    issues: list[tuple[str, list[Block]]] = []
    for position, advisory in enumerate(advisories):
        flaw, revisions = random.choice(_FLAWS), random.randint(2, draw.size(2, 2, 3))
        for revision in range(1, revisions + 1):
            shift = 0 if revision == revisions else 4 - revision
            first, last, fixed = (
                advisory.version(n - shift) for n in (advisory.first, advisory.fixed - 1, advisory.fixed)
            )
            span = random.choice([f"from {first} up to, but not including, {fixed}", f"{first} to {last} inclusive"])
            body = f"Affected: {advisory.package} {span}, on {advisory.system} only. First fixed release: {fixed}."
            if advisory == advisories[-1] and not shift:
                body = f"The report about {advisory.package} {span} proved mistaken, and no release is affected."
            day = spelled(ago(100 - 25 * revision - random.randrange(20)))
            blocks: list[Block] = [Heading(f"Security advisory {advisory.code}"), f"Revision {revision}, {day}"]
            blocks += [f"It was reported that a remote user of {advisory.package} can {flaw}.", body]
            form = random.choice(["md", "html", "pdf"][: draw.size(1, 2, 3)])
            issues.append(("scan" if draw.grade == 4 and position < 2 and not shift else form, blocks))
    return pile("advisories/bulletin", issues, random)


def _estate(
    draw: Draw, hosts: list[str], advisories: list[_Advisory], installs: list[_Install]
) -> dict[str, bytes | str]:
    random, special = draw.random, {install.host: install for install in installs}
    harmless = {
        name.lower(): f"{random.randint(1, 9)}.{random.randint(0, 14)}" for name in draw.world.spare_names[20:60]
    }
    branches = harmless | {advisory.package: advisory.branch for advisory in advisories}
    lowest = dict.fromkeys(harmless, 0) | {advisory.package: advisory.fixed for advisory in advisories}
    machines, inventory, log = [], [], []

    def record(days: int, host: str, package: str, old: int, new: int, result: str = "ok") -> None:
        change = f"{package} {branches[package]}.{old} -> {branches[package]}.{new}"
        log.append(f"{at(ago(days), random):%Y-%m-%d %H:%M} {host} install {change} result={result}\n")

    for host in sorted(hosts):
        patches = {p: lowest[p] + random.randint(0, 6) for p in random.sample(list(branches), draw.size(2, 5, 12))}
        install, system = special.get(host), random.choice(_SYSTEMS)
        for package in random.sample(list(patches), draw.size(1, 2, 4)):
            if not install or package != install.advisory.package:
                result = random.choice(["ok", "ok", "ok", "failed"])
                record(random.randint(1, _SNAPSHOT - 2), host, package, patches[package], patches[package] + 1, result)
        if install:
            package, fixed = install.advisory.package, install.advisory.fixed
            patches[package] = install.listed
            system = _SYSTEMS[_SYSTEMS.index(install.advisory.system) - (install.case == "other system")]
            if install.listed != install.running:
                record(random.randint(1, 25), host, package, install.listed, install.running)
            elif install.case in ("failed", "rolled back"):
                result = "failed" if install.case == "failed" else "ok"
                record(random.randint(14, 25), host, package, install.listed, fixed, result)
            if install.case == "rolled back":
                record(random.randint(1, 12), host, package, fixed, install.listed)
        retired = install.case == "retired" if install else random.random() < 0.05
        machines.append([host, system, "retired" if retired else "in service"])
        inventory.append({"host": host, "packages": {p: f"{branches[p]}.{n}" for p, n in sorted(patches.items())}})
    return {
        "hosts.xlsx": workbook({"Hosts": [["Host", "Operating system", "State"], *machines]}),
        "inventory.json": json.dumps({"taken": str(ago(_SNAPSHOT)), "hosts": inventory}, indent=1),
        "patching.log": "".join(sorted(log)),
    }


def _make(draw: Draw) -> Task:
    random, advisories = draw.random, _advisories(draw)
    numbers = random.sample(range(1000, 9999), draw.size(10, 60, 600))
    hosts = [f"{random.choice(['web', 'db', 'app', 'cache', 'batch'])}{number}" for number in numbers]
    cases = [*_EXPOSED[: draw.size(3, 5, 5)], *_SAFE[: draw.size(3, 5, 5)]] * draw.size(1, 1, 4)
    installs = [
        _install(draw, host, advisories[-1 if case == "withdrawn" else n % (len(advisories) - 1)], case)
        for n, (host, case) in enumerate(zip(hosts, cases, strict=False))
    ]
    rows = [install.row for install in installs if install.case in _EXPOSED]
    instruction = draw.wording(
        train=[
            "Find the machines in service that are still vulnerable under the latest revision of any bulletin in "
            "advisories/. Bring inventory.json up to date with patching.log first; failed installs change nothing. "
            "List them in {out} as {columns}, the last two being the version now installed and the earliest one with "
            "the fix. Safe machines in the list are penalised."
        ],
        test=[
            "I have one patch window this week and need to know where to spend it. We've saved every vendor notice "
            "in advisories/, reissues and all, and a reissue replaces what came before. The inventory is a month "
            "old, but everything attempted since is in patching.log (a failed attempt leaves the old version).\n\n"
            "Give me {out} with each in-service host that is exposed right now: {columns}. `Running` is today's "
            "version of the affected package and `Fixed in` the first release that cures it. All of those get "
            "compared with a scan, and each false alarm offsets a true find."
        ],
    ).format(out=_REGISTER.path, columns=_REGISTER.headings)
    codes = [advisory.code for advisory in advisories]
    # What the first issues and the inventory alone suggest.
    stale = [install.row for install in installs if install.case not in ("widened", "downgraded", "retired")]
    return Task(
        instruction,
        _bulletins(draw, advisories) | _estate(draw, hosts, advisories, installs),
        _REGISTER.rubric(
            (
                host,
                [one_of(code, codes), Name([running, f"v{running}"], [fixed]), Name([fixed, f"v{fixed}"], [running])],
            )
            for host, code, running, fixed in rows
        ),
        _REGISTER.written(rows),
        {"wrong": _REGISTER.written(stale), "dump": _REGISTER.written(install.row for install in installs)},
    )


FAMILY = Family("advisory-exposure", "engineering", _make)
