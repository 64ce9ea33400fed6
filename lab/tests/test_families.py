"""Every family, at every grade that it offers."""

import functools
import os
import re
import subprocess
import sys

import pytest
from alcove_lab.grading import stored
from alcove_lab.grading.check import grade
from alcove_lab.grading.values import fold
from alcove_lab.tasks.drawing import Ticket
from alcove_lab.tasks.families import FAMILIES
from alcove_lab.tasks.folders import apply
from alcove_lab.tasks.validation import faults
from alcove_lab.tasks.world import SPLITS, invent

SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "11").split()]
BY_NAME = {family.name: family for family in FAMILIES}
each_family = pytest.mark.parametrize("name", BY_NAME, ids=[f"{f.category}-{f.name}" for f in FAMILIES])


@functools.cache
def made(name, split, seed, level, number=1):
    return Ticket(BY_NAME[name], split, seed, level, number).make()


@each_family
@pytest.mark.parametrize("seed", SEEDS)
def test_the_verifier_tells_attempts_apart(name, seed, tmp_path):
    family = BY_NAME[name]
    cases = [("test", family.grades[-1])] + [("train", level) for level in family.grades if not family.test_only]
    for split, level in cases:
        task = made(name, split, seed, level)
        rubric = stored.load(stored.dump(task.rubric))
        rewards = {}
        for attempt, changes in {"nothing": {}, "reference": task.reference, **task.controls}.items():
            folder = tmp_path / f"{split}-{level}-{attempt}"
            apply(task.files, folder)
            apply(changes, folder)
            rewards[attempt] = grade(rubric, folder).reward
        assert not faults(rewards), f"{split}, grade {level}"


def phrases(text):
    """Runs of six words, without what both splits must name: files, columns, labels and addresses."""
    runs = [
        fold(piece).split() for piece in re.split(r"\S+\.\w{2,4}\b\S*|https?://\S+|`[^`]*`|\n|(?<=\w, )[A-Z]\w+", text)
    ]
    return {" ".join(words[start : start + 6]) for words in runs for start in range(len(words) - 5)}


def test_the_splits_share_no_wording():
    seen = {"train": {}, "test": {}}
    for family in FAMILIES:
        level = family.grades[0]
        drawn = [("test", family.grades[-1], 1)] + [("train", each, 1) for each in family.grades]
        drawn += [(split, level, number) for split in seen for number in range(2, 40 if level == 1 else 5)]
        for split, level, number in drawn:
            if split == "test" or not family.test_only:
                instruction = made(family.name, split, SEEDS[0], level, number).instruction
                seen[split] |= dict.fromkeys(phrases(instruction), family.name)
    shared = {phrase: (seen["train"][phrase], seen["test"][phrase]) for phrase in seen["train"].keys() & seen["test"]}
    assert not shared


def test_the_splits_share_no_name():
    def names(split):
        worlds = [invent(split, seed) for seed in range(5)]
        people = [name for world in worlds for person in world.staff for name in (person.first, person.last)]
        return {*people, *(name for w in worlds for name in w.spare_names + w.cities + [c.short for c in w.contacts])}

    pools = [names(split) for split in SPLITS]
    assert len(set.union(*pools)) == sum(map(len, pools))


def test_a_seed_gives_the_same_bytes_in_any_process():
    script = """
import hashlib
from alcove_lab.grading.stored import dump
from alcove_lab.tasks.drawing import Ticket
from alcove_lab.tasks.families import FAMILIES
for family in FAMILIES:
    task = Ticket(family, "test", 3, family.grades[-1], 1).make()
    whole = repr((task.instruction, task.files, task.web, task.reference, task.controls, dump(task.rubric)))
    print(family.name, hashlib.sha256(whole.encode()).hexdigest())
"""
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}, stdout=subprocess.PIPE, text=True
        )
        for seed in "12"
    ]
    first, second = (run.communicate()[0].splitlines() for run in runs)
    assert len(first) == len(FAMILIES)
    assert first == second
