"""The memory of all the processes below this one, sandboxed helpers included."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

SECONDS_BETWEEN_LOOKS = 0.0005
_PYTHON = Path("/proc/self/exe").readlink()


@dataclass
class Peak:
    megabytes: float = 0


def _kilobytes_below(process: Path) -> int:
    """In proportional set sizes, so that the pages of the one binary count once."""
    total = 0
    # Any of them may end while it is read.
    with suppress(OSError):
        for thread in (process / "task").iterdir():
            with suppress(OSError):
                total += sum(_kilobytes(Path("/proc", child)) for child in (thread / "children").read_text().split())
    return total


def _kilobytes(process: Path) -> int:
    with suppress(OSError):
        # Until its program starts, a child of ours has our own memory.
        is_started = (process / "exe").readlink() != _PYTHON
        own = re.search(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.MULTILINE)
        if own and is_started:
            return int(own[1]) + _kilobytes_below(process)
    return 0


@contextmanager
def watching() -> Iterator[Peak]:
    """Looking takes a core, so a run that is watched is not one to time."""
    peak, done = Peak(), threading.Event()

    def watch() -> None:
        while True:
            peak.megabytes = max(peak.megabytes, _kilobytes_below(Path("/proc/self")) / 1000)
            if done.wait(SECONDS_BETWEEN_LOOKS):
                return

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()
