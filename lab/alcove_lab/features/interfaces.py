"""The three ways to ask Alcove for something, and what each costs."""

import functools
import json
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import median
from urllib.parse import urlencode

from .. import Refusal
from ..scripted import Json
from .memory import watching
from .scene import Scene

COMMAND_LINE, BROKER, WEB_APP = INTERFACES = ("Command line", "Broker", "Web app")
# A short command can end between two looks at its memory.
LEAST_SECONDS_WATCHED = 0.1


@dataclass(frozen=True)
class Api:
    origin: str
    token: str

    def get(self, name: str, **fields: str) -> str:
        return self._ask(name, fields, None)

    def post(self, name: str, **fields: str) -> str:
        return self._ask(name, {}, json.dumps(fields).encode())

    def turn(self, **fields: str) -> str:
        """Sends a message, and follows the turn as the page does."""
        asked, log = json.loads(self.post("send", **fields)), ""
        while True:
            news: Json = json.loads(self.get("watch", **asked))
            asked["seen"] = news["seen"]
            if "log" in news:
                asked["count"], log = news["log"]["count"], log + json.dumps(news["log"]["items"][-1:])
            if not news["live"]["is_running"]:
                return log

    def _ask(self, name: str, query: dict[str, str], body: bytes | None) -> str:
        opener = urllib.request.OpenerDirector()
        opener.add_handler(urllib.request.HTTPHandler())
        with opener.open(f"{self.origin}/api/{name}?{urlencode(query | {'token': self.token})}", body) as reply:
            text: str = reply.read().decode()
            if reply.status != 200:
                raise Refusal(f"The web app refused {name}: {text}")
            return text


@dataclass(frozen=True)
class Job:
    # The output must hold this, or the job was not done.
    proof: str
    # After `alcove`.
    command: Sequence[str] = ()
    is_for_tools: bool = False
    request: Callable[[Api], str] | None = None
    # Comes before each run, and is not timed.
    prepare: Callable[[], object] = lambda: None
    # For `alcove sandbox` too.
    flags: Sequence[str] = ()

    def interfaces(self) -> list[str]:
        offers = (self.command, self.is_for_tools, self.request)
        return [name for name, is_offered in zip(INTERFACES, offers, strict=True) if is_offered]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


@contextmanager
def _web_app(scene: Scene) -> Iterator[Api]:
    with scene.start("ui", "--no-open", "--server", scene.model_url) as server:
        try:
            assert server.stdout
            origin, _, token = server.stdout.readline().strip().partition("/?token=")
            yield Api(origin, token)
        finally:
            server.terminate()


def _repeat(job: Job, repeats: int, run: Callable[[], str]) -> Cost:
    """The first runs give the memory, and the others the time."""

    def seconds() -> float:
        started = time.perf_counter()
        output = run()
        if job.proof not in output:
            raise Refusal(f"The job was not done, as its output lacks {job.proof!r}:\n{output[-1000:]}")
        return time.perf_counter() - started

    watched, megabytes, times = 0.0, 0.0, []
    while watched < LEAST_SECONDS_WATCHED:
        job.prepare()
        with watching() as peak:
            watched += seconds()
        megabytes = max(megabytes, peak.megabytes)
    for _ in range(repeats):
        job.prepare()
        times.append(seconds())
    return Cost(median(times), megabytes)


def measure(scene: Scene, job: Job, interface: str, repeats: int) -> Cost:
    if interface == WEB_APP:
        assert job.request
        with _web_app(scene) as api:
            return _repeat(job, repeats, functools.partial(job.request, api))
    arguments = [*job.command, *job.flags]
    if interface == BROKER:
        arguments = ["sandbox", *job.flags, "--", "alcove", *job.command]
    return _repeat(job, repeats, lambda: scene.alcove(*arguments))
