"""Runs any of the three harnesses in a home of its own."""

import json
import os
import resource
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import ALCOVE
from .peers import PROGRAMS, Endpoint, Launch, hermes, pi
from .scripted import MODEL, Call, Json, Server


@dataclass(frozen=True)
class Run:
    # None if it had to be killed.
    status: int | None
    answer: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Harness:
    name: str
    # Its names for the tools that run a command, read, write and edit.
    tools: tuple[str, str, str, str]
    edit_arguments: Callable[[str, str], Json]
    # Writes its settings into a home, and returns its command line up to the task.
    configure: Callable[[Path, Server], list[str | Path]]

    @property
    def shell(self) -> str:
        return self.tools[0]

    def command(self, line: str) -> Call:
        return self.shell, json.dumps({"command": line})

    def read(self, path: str) -> Call:
        return self.tools[1], json.dumps({"path": path})

    def write(self, path: str, content: str) -> Call:
        return self.tools[2], json.dumps({"path": path, "content": content})

    def edit(self, path: str, old: str, new: str) -> Call:
        return self.tools[3], json.dumps({"path": path} | self.edit_arguments(old, new))

    def run(self, server: Server, home: Path, folder: Path, task: str = "Do the task.", patience: float = 600) -> Run:
        home.mkdir(exist_ok=True)
        usage = home / "usage"
        # GNU time, because a child of this process would inherit its peak memory.
        command = [PROGRAMS / "time", "-q", "-f", "%M", "-o", usage, *self.configure(home, server), task]
        environment = {"HOME": str(home), "PATH": f"{PROGRAMS}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            text=True,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                answer, _ = process.communicate(timeout=patience)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return Run(None, "", patience, 0, 0)
        seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Run(process.returncode, answer, seconds, cpu, int(usage.read_text()) * 1024 / 1e6)


def _alcove(_: Path, server: Server) -> list[str | Path]:
    return [ALCOVE, "run", "--server", server.url]


def _peer(launch: Callable[[Endpoint], Launch]) -> Callable[[Path, Server], list[str | Path]]:
    def configure(home: Path, server: Server) -> list[str | Path]:
        peer = launch(Endpoint(server.url, MODEL, server.window))
        (home / peer.settings_file).parent.mkdir(parents=True, exist_ok=True)
        (home / peer.settings_file).write_text(json.dumps(peer.settings))
        return list(peer.command)

    return configure


HARNESSES = [
    Harness("Alcove", ("bash", "read", "write", "edit"), lambda old, new: {"old": old, "new": new}, _alcove),
    Harness(
        "Pi",
        ("bash", "read", "write", "edit"),
        lambda old, new: {"edits": [{"oldText": old, "newText": new}]},
        _peer(pi),
    ),
    Harness(
        "Hermes",
        ("terminal", "read_file", "write_file", "patch"),
        lambda old, new: {"mode": "replace", "old_string": old, "new_string": new},
        _peer(hermes),
    ),
]
