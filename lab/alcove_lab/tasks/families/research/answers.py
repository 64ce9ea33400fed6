"""A right answer together with the mistakes that the sources invite."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from ....grading.findings import Cites, Millions
from ....grading.values import Day, Expected, Items, Name, Number, Unknown


@dataclass(frozen=True)
class Answer:
    expected: Expected
    right: str
    # The likeliest first.
    wrong: Sequence[str]

    @property
    def mistaken(self) -> str:
        return next((each for each in self.wrong if each != self.right), self.right)

    @property
    def hedged(self) -> str:
        return " or ".join([*self.wrong, self.right])


def number(right: float, *wrong: float, tolerance: float = 0.011) -> Answer:
    return Answer(Number(right, tolerance), str(round(right, 2)), [str(round(each, 2)) for each in wrong])


def millions(right: float, *wrong: float, tolerance: float = 0.051) -> Answer:
    return Answer(Millions(right, tolerance), f"{right:.1f} million", [f"{each:.1f} million" for each in wrong])


def name(right: str, *wrong: str) -> Answer:
    rivals = [each for each in wrong if each != right]
    return Answer(Name([right], rivals), right, rivals)


def day(right: datetime.date, *wrong: datetime.date) -> Answer:
    return Answer(Day(right.isoformat()), str(right), list(map(str, wrong)))


def items(right: Sequence[str], among: Sequence[str], mistaken: Sequence[str]) -> Answer:
    rivals = [each for each in among if each not in right]
    return Answer(Items(list(right), rivals), ", ".join(right), [", ".join(mistaken), ", ".join(rivals)])


def unknown(tempting: object) -> Answer:
    return Answer(Unknown(), "not found", [str(tempting)])


def source(paths: Sequence[str], *wrong: str) -> Answer:
    return Answer(Cites(stems(paths)), paths[0], wrong or [""])


def stems(paths: Sequence[str]) -> list[str]:
    """Enough to identify a document, however its address is written."""
    return [PurePosixPath(path).stem for path in paths]
