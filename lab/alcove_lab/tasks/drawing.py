"""Chooses and makes the tasks of a split."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from .families import FAMILIES
from .task import GRADES, Draw, Family, Task
from .web_server import ADDRESS
from .world import TODAY, Split, invent


@dataclass(frozen=True)
class Ticket:
    """Names one task, which is slow to make."""

    family: Family
    split: Split
    seed: int
    grade: int
    number: int

    @property
    def name(self) -> str:
        return f"{self.family.name}-{self.number}"

    def make(self) -> Task:
        random = Random(f"{self.family.name} {self.split} {self.seed} {self.grade} {self.number}")
        draw = Draw(invent(self.split, self.seed), random, self.split, self.grade)
        task = self.family.make(draw)
        notes = [_web_note(draw)] * bool(task.web) + [_date_note(draw)] * (self.grade > 1)
        return dataclasses.replace(task, instruction="\n\n".join([task.instruction.strip(), *notes]))


def benchmark(seed: int) -> list[Ticket]:
    """The 53."""
    return [Ticket(family, "test", seed, 4, n + 1) for family in FAMILIES for n in range(family.in_test)]


def sample(
    split: Split, seed: int, count: int, grades: Sequence[int] = GRADES, mix: Mapping[str, float] | None = None
) -> Iterator[Ticket]:
    """The grades take turns. `mix` weighs the categories; without it, each family is as likely as another."""
    random = Random(f"sample {split} {seed}")
    for number in range(count):
        grade = grades[number % len(grades)]
        families = [f for f in FAMILIES if grade in f.grades and (split == "test" or not f.test_only)]
        categories = [family.category for family in families]
        weights = [mix.get(category, 0) / categories.count(category) for category in categories] if mix else None
        yield Ticket(random.choices(families, weights)[0], split, seed, grade, number + 1)


def _date_note(draw: Draw) -> str:
    return draw.wording(
        train=["Take today to be {:%d %B %Y}. Everything is in the current folder, and your work goes there too."],
        test=["Work in this folder, as of {:%A %d %B %Y}. I can't take questions before you finish."],
    ).format(TODAY)


def _web_note(draw: Draw) -> str:
    return draw.wording(
        train=[
            "A web search is available: through your own web tools, or else as JSON at {0}/search?format=json&q=WORDS. "
            "Only pages under {0} can be opened."
        ],
        test=[
            "For the web, use your search and fetch tools if you have any; otherwise query "
            "{0}/search?q=TERMS&format=json directly. Nothing beyond that server is reachable."
        ],
    ).format(ADDRESS)
