"""`lab/run terminal-bench`."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from .. import TARGET, Refusal
from ..bench import command, jobs, options

_DOWNLOADS = TARGET / "lab" / "datasets"


def _download(dataset: str) -> Path:
    """Once, so that a resumed run has the same tasks."""
    folder = _DOWNLOADS / dataset.replace("/", "_")
    if not folder.exists():
        _DOWNLOADS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_DOWNLOADS) as partial:
            harbor = Path(sys.executable).with_name("harbor")
            run = subprocess.run([harbor, "datasets", "download", dataset, "--output-dir", partial], check=False)
            task = next(Path(partial).glob("*/*/task.toml"), None)
            if run.returncode or not task:
                raise Refusal(f"Harbor could not download {dataset}. Give a folder of its tasks with --tasks.")
            task.parents[1].rename(folder)
    return folder


def main(flags: argparse.Namespace) -> None:
    arms = options.arms(flags)
    for arm in arms:
        if arm.harness == "alcove":
            arm.flags = [*arm.flags, "--whole-container"]
    if flags.tasks and not any(flags.tasks.glob("**/task.toml")):
        raise Refusal(f"{flags.tasks} holds no task. Leave out --tasks to download them.")
    tasks = jobs.find_tasks(flags.tasks or _download(flags.dataset), flags.only)
    command.conclude(jobs.run(arms, tasks, command.plan(flags)), flags.out)
