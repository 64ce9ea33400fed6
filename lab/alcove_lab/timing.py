"""What one command costs, by GNU time."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .peers import PROGRAMS


@dataclass(frozen=True)
class Timed:
    output: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def timed(*command: str | Path) -> Timed:
    with tempfile.NamedTemporaryFile("r") as figures:
        timing: list[str | Path] = [PROGRAMS / "time", "--output", figures.name, "--format", "%e %U %S %M"]
        output = subprocess.run([*timing, *command], capture_output=True, text=True, check=True).stdout
        seconds, user, system, kilobytes = map(float, figures.read().split())
    return Timed(output, seconds, user + system, kilobytes / 1000)
