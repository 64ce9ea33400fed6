"""Times Alcove and Pi, each on Alcove's managed engine and on conda-forge's as it comes."""

import argparse
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .. import ALCOVE, TARGET, Refusal
from ..harnesses import HARNESSES, Harness
from ..isolation import isolate
from ..peers import install_peers
from ..report import print_table
from ..scripted import Json, Reply, Server, serving
from . import task
from .engine import Engine

_RUNTIME = TARGET / "lab/inference/runtime"
_WINDOW = "8192"


def _alcove(*arguments: str | Path, check: bool = True) -> None:
    environment = os.environ | {"ALCOVE_HOME": str(_RUNTIME.parent)}
    subprocess.run([ALCOVE, *arguments], env=environment, check=check, stdout=2, stdin=subprocess.DEVNULL)


@contextmanager
def _managed(model: str, scratch: Path) -> Iterator[Engine]:
    """A run starts it, and leaves it warm. That run's prompt shares nothing with the task's."""
    _alcove("run", "-C", scratch, "--model", model, "--context", _WINDOW, "--max-steps", "1", "Say hello.", check=False)
    try:
        [socket] = _RUNTIME.glob("running/*/engine.sock")
        yield Engine(socket)
    finally:
        _alcove("models", "stop")


@contextmanager
def _stock(model: str, scratch: Path) -> Iterator[Engine]:
    records = (json.loads(path.read_text()) for path in _RUNTIME.glob("models/*/model.json"))
    weights = next((record["parts"][0] for record in records if record["name"] == model), model)
    program = next(_RUNTIME.glob("engines/[0-9]*/bin/llama-server"), None)
    if program is None:
        raise Refusal("conda-forge's engine was not installed. Take llama-server off PATH.")
    socket = scratch / "stock.sock"
    command: list[str | Path] = [program, "--model", weights, "--ctx-size", _WINDOW, "--host", socket]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            yield Engine(socket)
        finally:
            server.kill()


def _measure(harness: Harness, engine: Engine, scratch: Path) -> list[str]:
    steps = task.steps(harness)

    def decide(request: Json, step: int) -> Reply:
        reply = steps[min(step, len(steps) - 1)]
        engine.perform(request, reply)
        return reply

    task.prepare(scratch / "work")
    engine.wait_until_loaded()
    with serving(Server(decide)) as server:
        run = harness.run(server, scratch / "home", scratch / "work", task.TASK, patience=3600)
    matched = any("1471.78" in json.dumps(request["messages"][-1]) for request in server.requests)
    if run.status != 0 or not matched or (scratch / "work/findings.md").read_text() != task.FINDINGS:
        raise Refusal(f"{harness.name} did not do the task: {run}")
    reading = f"{engine.read_tokens:,} in {engine.read_seconds:.1f} s"
    writing = f"{engine.written_tokens:,} in {engine.written_seconds:.1f} s"
    return [str(len(server.requests)), reading, writing, f"{run.seconds:.1f}"]


def _rows(model: str) -> Iterator[list[str]]:
    for name, start in (("Alcove's", _managed), ("Stock", _stock)):
        for harness in HARNESSES[:2]:
            with tempfile.TemporaryDirectory() as scratch, start(model, Path(scratch)) as engine:
                yield [harness.name, name, *_measure(harness, engine, Path(scratch))]


def main(flags: argparse.Namespace) -> None:
    install_peers()
    _alcove("setup", "--yes", "--model", flags.model)
    _alcove("setup", "--yes", "--engine")
    isolate()
    print_table(["Harness", "Engine", "Steps", "Tokens read", "Tokens written", "Wall time, s"], _rows(flags.model))
