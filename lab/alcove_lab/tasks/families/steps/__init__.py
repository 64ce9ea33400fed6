"""Chores of one command, the lowest grade: within reach of a tiny model, and no part of the 53."""

import functools
import tomllib
from collections.abc import Callable
from pathlib import Path

from ....grading.check import Check, Guard, Part
from ....grading.files import Absent, Holds, Intact, IsFolder
from ...task import Category, Changes, Draw, Family, Task
from . import chores
from .chores import Desk

_WORDINGS = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text())


def _check(path: str, content: bytes | str | None) -> Check:
    if content is None:
        return Absent(path)
    return IsFolder(path) if path.endswith("/") else Holds(path, str(content))


def _make(chore: Callable[[Desk], Changes], name: str, draw: Draw) -> Task:
    desk = Desk.set_out(draw)
    changes, mistaken = chore(desk), chore(desk.mixed_up())
    first, *rest = (_check(path, content) for path, content in changes.items())
    kept = [Intact.of(path, text.encode()) for path, text in desk.files.items() if path not in changes]
    unasked = [Absent(path) for path in mistaken if path not in changes and path not in desk.files]
    # A chore is done or it is not, so all but its first check are guards.
    rubric: list[Part | Guard] = [Part(first), *map(Guard, [*rest, *kept, *unasked])]
    instruction = draw.random.choice(_WORDINGS[name][draw.split]).format_map(vars(desk))
    return Task(instruction, desk.files, rubric, changes, {"wrong": mistaken, "dump": {**changes, **mistaken}})


def _family(chore: Callable[[Desk], Changes], category: Category) -> Family:
    name = chore.__name__.replace("_", "-")
    make = functools.partial(_make, chore, name)
    return Family(name, category, make, in_test=0, test_only="train" not in _WORDINGS[name], grades=(1,))


FAMILIES = [
    _family(chores.write_note, "people"),
    _family(chores.add_line, "people"),
    _family(chores.replace_name, "contracts"),
    _family(chores.copy_file, "contracts"),
    _family(chores.rename_file, "documents"),
    _family(chores.make_folder, "documents"),
    _family(chores.delete_file, "engineering"),
    _family(chores.matching_lines, "research"),
    _family(chores.first_line, "research"),
    _family(chores.count_lines, "dashboards"),
    _family(chores.sort_lines, "data"),
    _family(chores.last_line, "research"),
    _family(chores.move_file, "documents"),
    _family(chores.join_files, "data"),
]
