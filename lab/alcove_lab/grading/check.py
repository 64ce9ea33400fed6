"""What a check is, and how a task's checks add up to its reward."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Check(ABC):
    """Its fields are stored as JSON: plain values, lists, dicts with text keys, and other dataclasses."""

    path: str

    @abstractmethod
    def score(self, file: Path) -> float:
        """From 0 to 1. A file that is missing or cannot be opened may just raise."""


@dataclass(frozen=True)
class Part:
    """Earns its share of the reward."""

    check: Check
    weight: float = 1


@dataclass(frozen=True)
class Guard:
    """Earns nothing, since doing nothing would pass it. Failing it costs this share of the reward."""

    check: Check
    cost: float = 1


@dataclass(frozen=True)
class Grade:
    reward: float
    details: list[dict[str, object]]


def grade(rubric: Sequence[Part | Guard], folder: Path) -> Grade:
    scores: list[float] = []
    details: list[dict[str, object]] = []
    for item in rubric:
        detail: dict[str, object] = {"check": repr(item)[:300]}
        try:
            scores.append(item.check.score(_inside(folder, item.check.path)))
        except Exception as error:  # Whatever an agent left must get a score.
            scores.append(0)
            detail["error"] = f"{type(error).__name__}: {error}"[:300]
        details.append(detail | {"score": round(scores[-1], 4)})
    scored = list(zip(rubric, scores, strict=True))
    parts = [(item.weight, score) for item, score in scored if isinstance(item, Part)]
    earned = sum(weight * score for weight, score in parts) / sum(weight for weight, _ in parts)
    kept = math.prod(1 - item.cost * (1 - score) for item, score in scored if isinstance(item, Guard))
    return Grade(earned * kept, details)


def _inside(folder: Path, path: str) -> Path:
    file = (folder / path).resolve()
    if not file.is_relative_to(folder.resolve()):
        raise ValueError(f"{path} is a link out of the folder")
    return file
