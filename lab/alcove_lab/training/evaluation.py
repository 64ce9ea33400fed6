"""Scores checkpoints as Alcove would serve them, and chooses among them on the validation split."""

import contextlib
import uuid
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ..tasks.drawing import Ticket
from . import sampling
from .episode import Episode
from .rollouts import Policy, roll_out
from .run import Run


def label(adapter: Path | None) -> str:
    return f"{adapter.parent.name}-{adapter.name}" if adapter else "base"


def evaluate(run: Run, url: str, adapter: Path | None, tickets: Sequence[Ticket]) -> list[Episode]:
    temperature = run.config.evaluation.temperature
    name = f"{label(adapter)}-{uuid.uuid4().hex[:8]}" if adapter else run.config.model
    policy = Policy(url, name, {} if temperature is None else {"temperature": temperature})
    log = run.out / tickets[0].split / f"{label(adapter)}.jsonl"
    log.parent.mkdir(exist_ok=True)
    with sampling.serving(url, adapter, name) if adapter else contextlib.nullcontext():
        episodes = [episode for (episode,) in roll_out(run.config, policy, tickets, 1, log)]
    print(f"{label(adapter)} scores {fmean(e.score for e in episodes):.3f} on the {tickets[0].split} split", flush=True)
    return episodes


def merit(episodes: Sequence[Episode]) -> tuple[float, float]:
    return fmean(episode.score for episode in episodes), -fmean(episode.tokens for episode in episodes)


def validate(run: Run, url: str, stage: str) -> dict[Path, tuple[float, float]]:
    return {folder: merit(evaluate(run, url, folder, run.validation_tasks)) for folder in run.checkpoints(stage)}
