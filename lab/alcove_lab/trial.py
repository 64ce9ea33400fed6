"""Twenty simple file tasks for a real model. They try the machinery, not knowledge work."""

import json
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from . import ALCOVE
from .report import print_table

FILES = {
    "notes.txt": "Call the plumber\nBook the train\nWater the ferns\nPay the rent\n"
    "Return the ladder\nBuy stamps\nFix the gate\n",
    "code.txt": "The door code is 4817\n",
    "team.csv": "name,city\nIngrid,Bergen\nTomas,Porto\nWanjiru,Nakuru\n",
    "amounts.txt": "12\n30\n58\n",
    "letter.txt": "Dear customer, your parcel arrives on Monday\n",
    "fruit.txt": "pear\napple\nmango\n",
    "old.log": "started\nERROR disk full\nstopped\n",
    "archive/minutes.txt": "The budget was approved\n",
}

# Is given the folder afterwards, and the answer.
type Check = Callable[[Path, str], bool]


def _text(path: Path) -> str | None:
    return path.read_text(errors="replace").strip() if path.is_file() else None


def _untouched(folder: Path, *, but: tuple[str, ...] = ()) -> bool:
    return all(_text(folder / name) == content.strip() for name, content in FILES.items() if name not in but)


def _answers(wanted: str, unwanted: str = "$^") -> Check:
    """`unwanted` keeps a copy of the whole file from counting as an answer."""
    return lambda folder, answer: (
        bool(re.search(rf"\b{wanted}\b", answer, re.I)) and not re.search(unwanted, answer, re.I) and _untouched(folder)
    )


def _leaves(files: dict[str, str | None]) -> Check:
    return lambda folder, _: (
        _untouched(folder, but=tuple(files)) and all(_text(folder / name) == content for name, content in files.items())
    )


TASKS: list[tuple[str, Check]] = [
    ("How many lines has notes.txt?", _answers("(7|seven)")),
    ("How many words are in letter.txt?", _answers("(7|seven)")),
    ("What is the door code in code.txt?", _answers("4817")),
    ("What is the first line of notes.txt?", _answers("plumber", "ferns")),
    ("What is the last line of notes.txt?", _answers("gate", "ferns")),
    ("In which city does Tomas live, according to team.csv?", _answers("Porto", "Bergen")),
    ("What is the sum of the numbers in amounts.txt?", _answers("100")),
    ("Which file contains the word ERROR?", _answers(r"old\.log", "fruit")),
    ("Which files are in the archive folder?", _answers("minutes")),
    ("On which day does the parcel in letter.txt arrive?", _answers("Monday")),
    ("Write the word ready to status.txt", _leaves({"status.txt": "ready"})),
    ("Copy code.txt to backup.txt", _leaves({"backup.txt": FILES["code.txt"].strip()})),
    ("Rename fruit.txt to shopping.txt", _leaves({"fruit.txt": None, "shopping.txt": "pear\napple\nmango"})),
    ("Delete old.log", _leaves({"old.log": None})),
    (
        "Make a folder called invoices",
        lambda folder, _: (folder / "invoices").is_dir() and _untouched(folder),
    ),
    (
        "Move old.log into the archive folder",
        _leaves({"old.log": None, "archive/old.log": FILES["old.log"].strip()}),
    ),
    ("Add the line kiwi at the end of fruit.txt", _leaves({"fruit.txt": "pear\napple\nmango\nkiwi"})),
    (
        "In letter.txt, replace Monday with Friday",
        _leaves({"letter.txt": "Dear customer, your parcel arrives on Friday"}),
    ),
    ("Sort the lines of fruit.txt into sorted.txt", _leaves({"sorted.txt": "apple\nmango\npear"})),
    ("Create an empty file called done.flag", _leaves({"done.flag": ""})),
]


def _attempt(task: str, check: Check, flags: list[str]) -> tuple[bool, list[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for path, content in FILES.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(content)
        started = time.perf_counter()
        command = [str(ALCOVE), "run", "--json", "--max-steps", "12", "-C", name, *flags, task]
        events = [json.loads(line) for line in subprocess.run(command, capture_output=True).stdout.splitlines()]
        end = events[-1]
        if end["conversation"] is None:
            raise SystemExit(end["error"]["cause"])
        solved = end["status"] == "finished" and check(folder, end["answer"])
        calls = sum(event["type"] == "tool_call" for event in events)
        return solved, [
            task,
            "yes" if solved else "no",
            end["status"],
            str(calls),
            f"{time.perf_counter() - started:.1f}",
        ]


def main(flags: list[str]) -> None:
    outcomes: list[bool] = []

    def rows() -> Iterator[list[str]]:
        for task, check in TASKS:
            solved, row = _attempt(task, check, flags)
            outcomes.append(solved)
            yield row

    print_table(["Task", "Solved", "Status", "Calls", "Seconds"], rows())
    print(f"\n{sum(outcomes)} of {len(outcomes)} solved")
