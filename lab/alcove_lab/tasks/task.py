"""What a task is, and what a family of tasks is given to make one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from ..grading.check import Guard, Part
from .world import Split, World

type Category = Literal["research", "data", "documents", "engineering", "contracts", "dashboards", "people"]
# By path. Text is written as UTF-8.
type Files = Mapping[str, bytes | str]
# What an attempt leaves. None deletes a file, and a path that ends in a slash is a folder.
type Changes = Mapping[str, bytes | str | None]

# 1 is a single command, 2 a few steps on a few clean files, 3 moderate, and 4 as hard as the test split.
GRADES = (1, 2, 3, 4)


@dataclass(frozen=True)
class Task:
    instruction: str
    files: Files
    rubric: Sequence[Part | Guard]
    reference: Changes
    # Attempts that must score low. Every task has "wrong", a plausible mistake, and "dump", every candidate.
    controls: Mapping[str, Changes]
    # The local web's pages, by their path under its address.
    web: Files = field(default_factory=dict)


@dataclass(frozen=True)
class Draw:
    """All that a family may depend on."""

    world: World
    random: Random
    split: Split
    grade: int

    def wording(self, *, train: Sequence[str], test: Sequence[str]) -> str:
        """Every sentence of an instruction comes through here, so that the splits share none."""
        return self.random.choice(test if self.split == "test" else train)

    def size(self, few: int, moderate: int, hard: int) -> int:
        """An amount for grades 2, 3 and 4."""
        return (few, moderate, hard)[self.grade - 2]


@dataclass(frozen=True)
class Family:
    name: str
    category: Category
    make: Callable[[Draw], Task]
    # How many of the 53 it gives.
    in_test: int = 1
    # Never trained on, to show what carries over.
    test_only: bool = False
    grades: tuple[int, ...] = (2, 3, 4)
