"""`lab/run bench`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from .. import Refusal
from ..report import print_table
from ..tasks.drawing import benchmark
from ..tasks.writing import write_all
from . import jobs, options, report
from .trials import Outcome


def plan(flags: argparse.Namespace, *, internet: bool = False) -> jobs.Plan:
    return jobs.Plan(flags.out, flags.environment, flags.repeats, flags.concurrency, flags.seconds, internet)


def conclude(outcomes: Sequence[Outcome], out: Path) -> None:
    written = report.write(outcomes, out)
    rows = []
    for name, arm in written["arms"].items():
        interval = " to ".join(f"{100 * end:.1f}" for end in arm["score"]["interval"] or ())
        means = (f"{arm[key]:,.0f}" for key in ("tokens", "uncached_tokens", "steps", "seconds"))
        rows.append([name, f"{100 * arm['score']['mean']:.1f}", interval, *means, f"{arm['cost']:.3f}"])
    print()
    print_table(["Arm", "Score, %", "95% interval", "Tokens", "Uncached", "Steps", "Seconds", "Cost, $"], rows)
    print(f"\nThe report is {out / 'report.html'}")
    if failed := written["failed_to_run"]:
        raise Refusal(f"{failed} trials failed to run, and are in no figure. The same command runs them again.")


def main(flags: argparse.Namespace) -> None:
    arms = options.arms(flags)
    folder = flags.tasks or flags.out / f"tasks-{flags.seed}"
    if not flags.tasks and not folder.exists():
        write_all(benchmark(flags.seed), folder)
    conclude(jobs.run(arms, jobs.find_tasks(folder, flags.only), plan(flags)), flags.out)
