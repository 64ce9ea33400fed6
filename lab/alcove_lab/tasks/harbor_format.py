"""Writes a task as Harbor wants it."""

import functools
import io
import json
import shlex
import zipfile
from collections.abc import Mapping
from pathlib import Path

from .. import ROOT, grading
from ..grading import stored
from . import web_server
from .drawing import Ticket
from .folders import apply
from .task import Changes, Files

WORKSPACE = "/workspace"
VERIFIER = "/opt/verifier"
# Marks the lines that install what the local environment has already.
PROVIDED = "RUN micromamba "
_SECONDS = {1: 300, 2: 900, 3: 1800, 4: 3600}
_COMPOSE = """\
services:
  web:
    build: ./web
    network_mode: service:main
"""
_WEB_DOCKERFILE = """\
FROM python:3.12-slim
COPY . /web
CMD ["python", "/web/server.py", "/web/pages"]
"""
_TEST = f"""\
#!/bin/bash
exec {VERIFIER}/bin/python -I /tests/verifier.pyz /tests/checks.json {WORKSPACE} /logs/verifier
"""


def write(ticket: Ticket, folder: Path) -> None:
    task = ticket.make()
    files: dict[str, bytes | str | None] = {
        **frame(task.instruction + "\n", _metadata(ticket), _SECONDS[ticket.grade]),
        "tests/test.sh": _TEST,
        "tests/checks.json": stored.dump(task.rubric),
        "tests/verifier.pyz": _verifier(),
        **_under("environment/files", task.files),
        **_attempt("solution", task.reference),
    }
    for name, changes in task.controls.items():
        files |= _attempt(f"controls/{name}", changes)
    if task.web:
        web = {"Dockerfile": _WEB_DOCKERFILE, "server.py": Path(web_server.__file__).read_text()}
        files |= {"environment/docker-compose.yaml": _COMPOSE}
        files |= _under("environment/web", web | _under("pages", task.web))
    apply(files, folder)
    for script in ("tests/test.sh", "solution/solve.sh"):
        (folder / script).chmod(0o755)


def _under(folder: str, files: Files) -> dict[str, bytes | str]:
    return {f"{folder}/{path}": content for path, content in files.items()}


def _attempt(folder: str, changes: Changes) -> dict[str, bytes | str]:
    removals = "".join(f"rm -- {shlex.quote(path)}\n" for path, content in changes.items() if content is None)
    script = f'#!/bin/bash\nset -e\ncd {WORKSPACE}\n{removals}cp -R "$(dirname "$0")/files/." .\n'
    written = {path: content for path, content in changes.items() if content is not None}
    return _under(folder, {"solve.sh": script, "files/": "", **_under("files", written)})


def _metadata(ticket: Ticket) -> dict[str, object]:
    family = ticket.family
    kind = {"category": family.category, "family": family.name, "test_only": family.test_only}
    return kind | {"split": ticket.split, "seed": ticket.seed, "grade": ticket.grade}


def frame(
    instruction: str, metadata: Mapping[str, object], seconds: int, *, internet: bool = False
) -> dict[str, bytes | str]:
    """What every task has, whoever scores it."""
    network = "public" if internet else "no-network"
    tables: dict[str, Mapping[str, object]] = {
        "metadata": metadata,
        "agent": {"timeout_sec": seconds},
        "verifier": {"timeout_sec": 1800},
        "environment": {"build_timeout_sec": 1800, "workdir": WORKSPACE, "network_mode": network},
    }
    settings = "\n".join(
        f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        for name, table in tables.items()
    )
    return {
        "instruction.md": instruction,
        "task.toml": settings,
        "environment/Dockerfile": _dockerfile(),
        "environment/files/": "",
    }


@functools.cache
def _dockerfile() -> str:
    libraries = [*(ROOT / "crates/runtime/data/toolbox.txt").read_text().splitlines(), "tesseract 5.*", "curl"]
    verifier = "openpyxl python-docx python-pptx pypdf python-dateutil tzdata pandas icalendar ironcalc==0.9.1"
    return f"""\
FROM mambaorg/micromamba:2
USER root
{PROVIDED}install --yes --name base --channel conda-forge {shlex.join(libraries)}
{PROVIDED}create --yes --prefix {VERIFIER} --channel conda-forge python=3.12 pip \\
  && {VERIFIER}/bin/pip install {verifier}
ENV PATH=/opt/conda/bin:$PATH
WORKDIR {WORKSPACE}
COPY files {WORKSPACE}
"""


@functools.cache
def _verifier() -> bytes:
    """One file, so that nothing which an agent left in /tests can stand in for a module."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr(zipfile.ZipInfo("__main__.py"), "import grading.__main__\n")
        for module in sorted(Path(grading.__file__).parent.glob("*.py")):
            files.writestr(zipfile.ZipInfo(f"grading/{module.name}"), module.read_bytes(), zipfile.ZIP_DEFLATED)
    return archive.getvalue()
