"""`lab/run train`. Each stage leaves what it made in the run's folder, and is passed over if that is there."""

import argparse
import collections
import json
import os
import shutil
import subprocess
from pathlib import Path

from .. import Refusal
from ..bench import programs
from ..scripted import Json
from . import config, evaluation, report, sampling
from .episode import Episode
from .rollouts import Policy, exploring, roll_out
from .run import Run
from .selection import best


def _collect(run: Run, url: str) -> Json:
    rules = run.config.collection
    print(f"Rolling out {rules.tasks} tasks {rules.rollouts} times", flush=True)
    policy = Policy(url, run.config.model, exploring(rules.temperature))
    tickets = run.training_tasks("collection", rules.tasks)
    episodes = [
        e for group in roll_out(run.config, policy, tickets, rules.rollouts, run.out / "rollouts.jsonl") for e in group
    ]
    kept = best(episodes, run.config.rft)
    if not kept:
        raise Refusal("No rollout reached rft.least_score. Use lower grades, more rollouts or a stronger model.")
    distinct = {episode.task: episode.family for episode in kept}
    good = sum(episode.score >= run.config.rft.least_score for episode in episodes)
    return {"episodes": len(episodes), "good": good, "kept": dict(collections.Counter(distinct.values()))}


def _train(run: Run, url: str, stage: str, *arguments: object) -> dict[Path, tuple[float, float]]:
    """Gives each checkpoint's merit on the validation split."""
    finished = run.out / stage / "finished"
    if not finished.exists():
        print(f"Training: {stage}", flush=True)
        command = [*map(config.fill, run.config.launcher), "-m", f"{__package__}.{stage}", run.out, *arguments]
        if subprocess.run(["setpriv", "--pdeathsig", "TERM", *map(str, command)]).returncode:
            raise Refusal(
                f"The {stage} stage failed, as shown above. The same command goes on from its last checkpoint."
            )
        finished.touch()
    return evaluation.validate(run, url, stage)


def _steps(run: Run) -> list[Json]:
    """A step that was made again after a resume counts as it was made last."""
    records = map(json.loads, (run.out / "rl" / "steps.jsonl").read_text().splitlines())
    return list({(record["step"], record["process"]): record for record in records}.values())


def train(run: Run) -> None:
    with sampling.sampler(run) as url:
        collected = _collect(run, url)
        merits = _train(run, url, "rft")
        rft = max(merits, key=merits.__getitem__)
        reinforced = _train(run, url, "rl", url, rft)
        rl = max(reinforced, key=reinforced.__getitem__)
        merits |= reinforced
        results: dict[str, list[Episode]] = {
            stage: evaluation.evaluate(run, url, adapter, run.test_tasks)
            for stage, adapter in {"base": None, "rft": rft, "rl": rl}.items()
        }
    exported = max(rft, rl, key=merits.__getitem__)
    if not (run.out / "model").exists():
        # Loading PyTorch takes seconds, which a mistake in the flags should not wait for.
        from . import weights

        weights.export(run.config, exported, run.out / "model")
    facts = {
        "chosen": {"rft": evaluation.label(rft), "rl": evaluation.label(rl), "exported": evaluation.label(exported)},
        "validation": {evaluation.label(folder): score for folder, (score, _) in merits.items()},
        "collection": collected,
        "rl_steps": _steps(run),
    }
    report.write(run, results, facts)
    print(f"\nThe report is {run.out / 'report.json'}. To use the model: alcove run --model {run.out / 'model'}")


def main(flags: argparse.Namespace) -> None:
    run = Run(config.load(flags.preset, flags.mix), flags.seed, flags.out.resolve())
    # Refuses grades or a mix that no family has, before the folder is bound to them.
    _ = run.validation_tasks, run.test_tasks
    for program in map(config.fill, run.config.launcher[:1] + run.config.sampler.command[:1]):
        if not shutil.which(program):
            raise Refusal(
                f"This configuration needs `{program}`, which is not on PATH. Install it, or use another preset."
            )
    run.begin()
    os.environ |= {
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    }
    # Otherwise glibc gives each large tensor back to the kernel, and a third of the time goes on getting it again.
    os.environ |= dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(1 << 32))
    # Threads that spin for long would keep the harness from the cores.
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    programs.install_libraries()
    train(run)
