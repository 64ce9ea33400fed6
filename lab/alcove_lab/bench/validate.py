"""`lab/run validate`: puts each task's own attempts to its own verifier, confined as in a trial."""

import argparse
import asyncio
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harbor.models.task.task import Task
from harbor.models.trial.paths import TrialPaths
from harbor.verifier.verifier import Verifier

from .. import Refusal
from ..report import print_table
from ..tasks.validation import LOW, faults
from .jobs import find_tasks
from .local import LocalEnvironment


async def _reward(folder: Path, attempt: Path | None) -> float:
    task = Task(folder)
    with tempfile.TemporaryDirectory() as logs:
        paths = TrialPaths(Path(logs))
        paths.mkdir()
        environment = LocalEnvironment(task.paths.environment_dir, task.name, task.name, paths, task.config.environment)
        try:
            await environment.start(force_build=False)
            if attempt:
                await environment.upload_dir(attempt, "/solution")
                if (result := await environment.exec("bash /solution/solve.sh")).return_code:
                    raise Refusal(f"{attempt}/solve.sh failed: {result.stderr}")
            rewards = (await Verifier(task, paths, environment).verify()).rewards
            return float((rewards or {})["reward"])
        finally:
            await environment.stop(delete=True)


async def rewards(tasks: Sequence[Path]) -> list[dict[str, float]]:
    turns = asyncio.Semaphore(os.cpu_count() or 1)

    async def one(task: Path) -> dict[str, float]:
        attempts = {"reference": task / "solution", "nothing": None}
        attempts |= {control.name: control for control in sorted(task.glob("controls/*"))}
        async with turns:
            return {name: await _reward(task, attempt) for name, attempt in attempts.items()}

    return await asyncio.gather(*map(one, tasks))


def main(flags: argparse.Namespace) -> None:
    tasks = find_tasks(flags.folder)
    results = asyncio.run(rewards(tasks))
    columns = ["reference", "nothing", "wrong", "dump"]
    rows = (
        [task.name, *(f"{found[name]:.2f}" if name in found else "" for name in columns), "; ".join(faults(found))]
        for task, found in zip(tasks, results, strict=True)
    )
    print_table(["Task", *map(str.capitalize, columns), "Faults"], rows)
    if unsound := sum(bool(faults(found)) for found in results):
        raise Refusal(
            f"{unsound} of {len(tasks)} tasks are unsound. A reference must score 1, nothing 0, others up to {LOW}."
        )
    print(f"\nAll {len(tasks)} tasks are sound.")
