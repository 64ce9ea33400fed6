"""An outage, and the logs and deploy records that it leaves."""

import datetime
import gzip
import json
from dataclasses import dataclass

from ...making.dates import ago
from ...making.text import delimited
from ...task import Draw
from ...world import Company

_SERVICES = ["pricing", "stock", "ledger", "identity", "tax", "routing"]
_FAULTS = ["no free connection in pool", "worker queue is full", "lock wait exceeded", "out of file handles"]
_DAY = 86_400


@dataclass(frozen=True)
class Request:
    # All times are seconds from the start of the outage's day, in UTC.
    second: int
    # None is the uptime probe.
    customer: Company | None
    status: int


@dataclass(frozen=True)
class Deploy:
    change: str
    build: str
    service: str
    shipped: int
    # A service runs a build only from its next restart.
    loaded: int


@dataclass(frozen=True)
class Outage:
    midnight: datetime.datetime
    # In order of time.
    failures: list[Request]
    cause: Deploy
    fix: Deploy
    blamed: Deploy
    rollback: Deploy
    deploys: list[Deploy]

    def time(self, second: int, offset: float = 0) -> datetime.datetime:
        zone = datetime.timezone(datetime.timedelta(hours=offset))
        return (self.midnight + datetime.timedelta(seconds=second)).astimezone(zone)


def invent_outage(draw: Draw) -> Outage:
    random = draw.random
    # Early in their minutes, so that rounding and cutting agree.
    start = random.randint(9 * 60, 17 * 60) * 60 + random.randint(5, 25)
    end = start + random.randint(48, 95) * 60
    seconds = [*range(start, end + 1, 60), *(random.randint(start, end) for _ in range(draw.size(10, 150, 700)))]
    worst, *others = random.sample(draw.world.customers, random.randint(9, 27))
    # Only one customer has a quarter of them.
    failures = [
        Request(second, others[n % len(others)] if n % 4 == 1 or random.random() < 0.8 * (n % 4 > 0) else worst, 504)
        for n, second in enumerate(sorted(seconds))
    ]
    numbers = iter(random.sample(range(2000, 9999), 200))

    def deploy(service: str, loaded: int, wait: int = 40) -> Deploy:
        return Deploy(f"CHG-{next(numbers)}", f"{random.getrandbits(40):010x}", service, loaded - wait, loaded)

    broken, *healthy = random.sample(_SERVICES, len(_SERVICES))
    story = [deploy(broken, start - 30, random.randint(7_000, 16_000)), deploy(broken, end + 5)]
    story += [deploy("orders", start + 240), deploy("orders", end - 1200)]
    near = [deploy(service, start - random.randint(60, 900)) for service in healthy[: draw.size(0, 1, 3)]]
    routine = [deploy(random.choice(healthy), random.randint(-_DAY, 2 * _DAY)) for _ in range(draw.size(2, 15, 70))]
    midnight = datetime.datetime.combine(ago(random.randint(4, 11)), datetime.time(), datetime.UTC)
    deploys = sorted([*story, *near, *routine, deploy(broken, -random.randint(900, 9000))], key=lambda d: d.shipped)
    return Outage(midnight, failures, story[0], story[1], story[2], story[3], deploys)


def _traffic(draw: Draw, outage: Outage) -> list[Request]:
    random, customers = draw.random, draw.world.customers
    start, end = outage.failures[0].second, outage.failures[-1].second
    requests = [
        Request(s, None, 504 if start - 20 < s < end else 200) for s in range(0, _DAY, draw.size(1500, 300, 120))
    ]
    for _ in range(draw.size(120, 3000, 30_000)):
        second = random.randint(-_DAY // 2, _DAY * 3 // 2)
        stray = not start - 900 < second < end + 900 and random.random() < 0.01
        status = random.choice([500, 502, 504] if stray else [200, 200, 200, 200, 201, 304, 404, 429])
        requests.append(Request(second, random.choice(customers), status))
    return sorted([*requests, *outage.failures], key=lambda request: request.second)


def gateway_logs(draw: Draw, outage: Outage) -> dict[str, bytes | str]:
    """In each host's own time. A rotation in mid-outage repeats some lines."""
    random = draw.random
    offsets = random.sample([-8, -5, -3, 1, 2, 5.5, 9], draw.size(1, 2, 3))
    hosts = {f"gw-{city.lower()}": offset for city, offset in zip(draw.world.cities, offsets, strict=False)}
    accounts = dict(zip(draw.world.customers, random.sample(range(10_000, 99_999), 40), strict=True))
    lines: dict[str, list[tuple[int, str]]] = {host: [] for host in hosts}
    for request in _traffic(draw, outage):
        host = random.choice(list(hosts))
        stamp = outage.time(request.second, hosts[host]).isoformat(" ")[:19]
        client = f"acct-{accounts[request.customer]}" if request.customer else "probe"
        line = f"{stamp} req={random.getrandbits(56):014x} {client} POST /v2/orders {request.status} upstream=orders\n"
        lines[host].append((request.second, line))
    files: dict[str, bytes | str] = {
        "hosts.csv": delimited([["Host", "Clock (hours ahead of UTC)"], *hosts.items()]),
        "accounts.csv": delimited([["Account", "Customer"], *([f"acct-{n}", c.name] for c, n in accounts.items())]),
    }
    for host, entries in lines.items():
        cut = outage.failures[0].second + random.randint(900, 2400)
        spans = {"": (cut - 420, 2 * _DAY), ".1": (3600, cut), ".2.gz": (-_DAY, 4000)}
        for ending, (first, last) in (spans if draw.grade > 2 else {"": (-_DAY, 2 * _DAY)}).items():
            text = "".join(line for second, line in entries if first <= second < last)
            packed = ending.endswith("gz")
            files[f"logs/{host}/access.log{ending}"] = gzip.compress(text.encode(), 1, mtime=0) if packed else text
    return files


def service_logs(draw: Draw, outage: Outage) -> dict[str, bytes | str]:
    """Every service grumbles all day; only one fails in step with the customers' requests."""
    random, broken = draw.random, outage.cause.service
    fault, *grumbles = random.sample(_FAULTS, len(_FAULTS))
    events = [
        (deploy.loaded, deploy.service, "info", f"restarted on build {deploy.build}") for deploy in outage.deploys
    ]
    for failure in outage.failures[:: draw.size(8, 4, 2)]:
        events.append((failure.second, "orders", "error", f"gave up waiting for {broken}"))
        events.append((failure.second, broken, "error", fault))
    for _ in range(draw.size(15, 400, 4000)):
        service = random.choice([*_SERVICES, "orders"])
        level, message = random.choice(
            [
                ("info", f"cache refreshed, {random.randint(40, 9000)} entries"),
                ("warn", f"slow call to {random.choice(_SERVICES)}, succeeded on retry"),
                ("error", f"background report skipped: {random.choice(grumbles)}"),
            ]
        )
        events.append((random.randint(-_DAY // 2, _DAY * 3 // 2), service, level, message))
    epoch = int(outage.midnight.timestamp())
    entries = (
        {"ts": epoch + s, "service": name, "level": level, "msg": text} for s, name, level, text in sorted(events)
    )
    shipped = ([d.change, d.service, d.build, outage.time(d.shipped, -5).isoformat()] for d in outage.deploys)
    return {
        "logs/services.jsonl": "".join(f"{json.dumps(entry)}\n" for entry in entries),
        "deploys.csv": delimited([["Change", "Service", "Build", "Shipped"], *shipped]),
    }
