"""Checks of files as such."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from .check import Check


@dataclass(frozen=True)
class Holds(Check):
    """These lines, whatever the white space around each."""

    text: str

    def score(self, file: Path) -> float:
        given, wanted = ([line.strip() for line in t.strip().splitlines()] for t in (file.read_text(), self.text))
        return float(given == wanted)


@dataclass(frozen=True)
class Intact(Check):
    sha256: str

    @classmethod
    def of(cls, path: str, content: bytes) -> "Intact":
        return cls(path, hashlib.sha256(content).hexdigest())

    def score(self, file: Path) -> float:
        return float(hashlib.sha256(file.read_bytes()).hexdigest() == self.sha256)


@dataclass(frozen=True)
class Absent(Check):
    def score(self, file: Path) -> float:
        return float(not file.exists())


@dataclass(frozen=True)
class IsFolder(Check):
    def score(self, file: Path) -> float:
        return float(file.is_dir())
