"""How fast a folder is indexed and searched."""

import itertools
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from . import ALCOVE
from .report import print_table
from .timing import timed

QUERIES = ["income", "total number of students", "percentage change in exports between 2009 and 2010", "INV-2041"] * 3


def _row(documents: list[Path], count: int, folder: Path) -> list[str]:
    for number, source in zip(range(count), itertools.cycle(documents)):
        copy = folder / str(number // 500) / f"{number}-{source.name}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    first = timed(ALCOVE, "find", "-C", folder, QUERIES[0])
    seconds = [timed(ALCOVE, "find", "-C", folder, query).seconds for query in QUERIES]
    (folder / "new.txt").write_text("The walrus clause was added today.")
    changed = timed(ALCOVE, "find", "-C", folder, "walrus")
    if "new.txt" not in changed.output:
        raise SystemExit("The new file was not found.")
    milliseconds = (f"{value * 1000:.0f}" for value in (statistics.median(seconds), max(seconds), changed.seconds))
    return [f"{count:,}", f"{first.seconds:.1f}", f"{first.peak_megabytes:.0f}", *milliseconds]


def main(folders: list[Path], counts: list[int]) -> None:
    documents = sorted(path for folder in folders for path in folder.iterdir() if path.is_file())
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ALCOVE_HOME"] = f"{scratch}/home"
        header = ["Files", "First search, s", "Peak MB", "Median query, ms", "Slowest, ms", "After one new file, ms"]
        print_table(header, (_row(documents, count, Path(scratch, str(count))) for count in counts))
