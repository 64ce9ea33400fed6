"""Chooses and makes the tasks of a split."""

import dataclasses
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from .. import Refusal
from .families import FAMILIES
from .task import GRADES, Category, Draw, Family, Task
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
        notes = [_web_note(draw)] * bool(task.web) + [_setting_note(draw)] * (self.grade > 1)
        return dataclasses.replace(task, instruction="\n\n".join([task.instruction.strip(), *notes]))


def benchmark(seed: int) -> list[Ticket]:
    """The 53."""
    return [Ticket(family, "test", seed, 4, n + 1) for family in FAMILIES for n in range(family.in_test)]


def sample(
    split: Split,
    seed: int,
    count: int,
    grades: Sequence[int] = GRADES,
    mix: Mapping[Category, float] | None = None,
    *,
    test_only: bool | None = None,
) -> Iterator[Ticket]:
    """The grades take turns. `mix` weighs the categories; without it, each family is as likely as another."""
    random = Random(f"sample {split} {seed}")
    wanted = test_only if split == "test" else False
    families = [f for f in FAMILIES if wanted in (None, f.test_only) and (mix is None or mix.get(f.category))]
    graded = {grade: found for grade in grades if (found := [f for f in families if grade in f.grades])}
    if not graded:
        raise Refusal(f"No family of the {split} split has those grades and categories. Allow more of either.")
    for number, (grade, choices) in zip(range(1, count + 1), itertools.cycle(graded.items())):
        categories = [family.category for family in choices]
        weights = [mix[category] / categories.count(category) for category in categories] if mix else None
        yield Ticket(random.choices(choices, weights)[0], split, seed, grade, number)


def _setting_note(draw: Draw) -> str:
    """It names the libraries, so that no harness gains by having a list of its own."""
    return draw.wording(
        train=[
            "Take today to be {:%d %B %Y}. Everything is in the current folder, and your work goes there too. "
            "Installed: Tesseract, Typst, and Python with "
            "pypdf, python-pptx, python-docx, openpyxl, matplotlib and pandas."
        ],
        test=[
            "Work in this folder, as of {:%A %d %B %Y}. I can't take questions before you finish. This machine has "
            "Python (pandas, matplotlib, openpyxl, python-docx, python-pptx, pypdf), Typst and Tesseract, "
            "but no office suite."
        ],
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
