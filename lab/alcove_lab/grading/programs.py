"""Runs a Python script on inputs that its author has not seen."""

import contextlib
import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .check import Check

_SECONDS = 20


@dataclass(frozen=True)
class Prints(Check):
    """In a copy of its folder, the script prints this JSON or CSV, however spaced, and ends with this status."""

    arguments: list[str]
    inputs: dict[str, str]
    output: str
    status: int = 0
    encoding: str = "utf-8"
    tolerance: float = 1e-6

    def score(self, file: Path) -> float:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary, "work")
            shutil.copytree(file.parent, folder, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
            for name, text in self.inputs.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(text.encode(self.encoding))
            printed = Path(temporary, "printed")
            status = _run([sys.executable, "-X", "utf8", file.name, *self.arguments], folder, printed)
            given = _parsed(printed.read_text(encoding="utf-8-sig"))
        return float(status == self.status and self._same(given, _parsed(self.output)))

    def _same(self, given: object, wanted: object) -> bool:
        """An object may have more keys than are wanted."""
        if isinstance(given, dict) and isinstance(wanted, dict):
            return all(key in given and self._same(given[key], value) for key, value in wanted.items())
        if isinstance(given, list) and isinstance(wanted, list):
            return len(given) == len(wanted) and all(map(self._same, given, wanted))
        if isinstance(given, str | int | float) and isinstance(wanted, int | float):
            return isinstance(number := _number(str(given)), float) and abs(number - wanted) <= self.tolerance
        return given == wanted


def _run(command: list[str], folder: Path, printed: Path) -> int:
    with printed.open("wb") as output:
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=folder, stdin=quiet, stdout=output, stderr=quiet, process_group=0)
    try:
        return process.wait(_SECONDS)
    finally:
        # Nothing that it started may outlive the check.
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return [[_number(cell.strip()) for cell in row] for row in csv.reader(text.strip().splitlines()) if row]


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
