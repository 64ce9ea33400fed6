"""Writes a task that is scored outside its container, which therefore never holds what is expected."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from harbor.environments.base import BaseEnvironment

from ..tasks.folders import apply
from ..tasks.harbor_format import frame

# Harbor wants one in every task.
_TEST = "#!/bin/bash\necho 'This task is scored by lab/run, outside its container.' >&2\nexit 1\n"
_MOST_BYTES = 2_000_000


def write(
    folder: Path,
    instruction: str,
    category: str,
    seconds: int,
    files: Mapping[str, bytes | str],
    *,
    internet: bool = False,
) -> Path:
    """`files` go under `environment/files` for the agent, or under `tests` for the verifier."""
    common = frame(instruction, {"category": category}, seconds, internet=internet)
    apply({**common, "tests/test.sh": _TEST, **files}, folder)
    return folder.resolve()


async def text_left(environment: BaseEnvironment, path: str) -> str:
    """Empty if the agent left no such file."""
    quoted = shlex.quote(path)
    return (await environment.exec(f"if test -f {quoted}; then head -c {_MOST_BYTES} {quoted}; fi")).stdout or ""
