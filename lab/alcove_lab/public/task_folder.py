"""Writes a task that is scored outside its container, which therefore never holds what is expected."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path

from harbor.environments.base import BaseEnvironment

from .. import ROOT
from ..tasks.folders import apply
from ..tasks.harbor_format import PROVIDED, WORKSPACE

# Harbor wants one in every task.
_TEST = "#!/bin/bash\necho 'This task is scored by lab/run, outside its container.' >&2\nexit 1\n"
_MOST_BYTES = 2_000_000


def write(folder: Path, instruction: str, category: str, seconds: int, files: Mapping[str, bytes | str]) -> Path:
    """`files` go under `environment/files` for the agent, or under `tests` for the verifier."""
    libraries = [*(ROOT / "crates/runtime/data/toolbox.txt").read_text().splitlines(), "tesseract 5.*", "curl"]
    dockerfile = f"""\
FROM mambaorg/micromamba:2
USER root
{PROVIDED}install --yes --name base --channel conda-forge {shlex.join(libraries)}
ENV PATH=/opt/conda/bin:$PATH
WORKDIR {WORKSPACE}
COPY files {WORKSPACE}
"""
    settings = f"""\
metadata.category = {json.dumps(category)}
agent.timeout_sec = {seconds}
verifier.timeout_sec = 1800
environment.build_timeout_sec = 1800
environment.workdir = "{WORKSPACE}"
"""
    own = {"instruction.md": instruction, "task.toml": settings, "tests/test.sh": _TEST}
    apply({**own, "environment/Dockerfile": dockerfile, "environment/files/": "", **files}, folder)
    return folder.resolve()


async def text_left(environment: BaseEnvironment, path: str) -> str:
    """Empty if the agent left no such file."""
    quoted = shlex.quote(path)
    return (await environment.exec(f"if test -f {quoted}; then head -c {_MOST_BYTES} {quoted}; fi")).stdout or ""
