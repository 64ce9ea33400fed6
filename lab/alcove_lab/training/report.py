"""report.json and its plots."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from .. import plots
from ..report import print_table
from ..scripted import Json
from ..statistics import difference, estimate
from .episode import Episode
from .run import Run

type Results = Mapping[str, Sequence[Episode]]

_COMPARED_WITH = {"base": [], "rft": ["base"], "rl": ["base", "rft"]}


def _figures(stage: str, results: Results, families: set[str]) -> Json:
    """Each stage's episodes are of the same tasks, in the same order."""
    chosen = {name: [episode for episode in found if episode.family in families] for name, found in results.items()}
    scores = {name: [episode.score for episode in found] for name, found in chosen.items()}
    return {
        "tasks": len(scores[stage]),
        "score": asdict(estimate(scores[stage])),
        "tokens": fmean(episode.tokens for episode in chosen[stage]),
        "output_tokens": fmean(sum(call.output_tokens for call in episode.calls) for episode in chosen[stage]),
        "steps": fmean(len(episode.calls) for episode in chosen[stage]),
    } | {f"against_{other}": asdict(difference(scores[other], scores[stage])) for other in _COMPARED_WITH[stage]}


def stages(results: Results, unseen: set[str]) -> Json:
    """The top figures are for the families that were trained on."""
    families = {episode.family for episode in results["base"]}
    return {
        stage: _figures(stage, results, families - unseen)
        | {"unseen_families": _figures(stage, results, unseen)}
        | {"families": {family: _figures(stage, results, {family}) for family in sorted(families)}}
        for stage in results
    }


def write(run: Run, results: Results, facts: Json) -> None:
    unseen = {ticket.family.name for ticket in run.test_tasks if ticket.family.test_only}
    figures = stages(results, unseen)
    about = {"version": 1, "model": run.config.model, "seed": run.seed}
    (run.out / "report.json").write_text(json.dumps(about | figures | facts, indent=1) + "\n")
    _plot(figures, unseen, run.out)
    header = ["Checkpoint", "Score, %", "95% interval", "Against base", "Tokens", "Unseen families, %"]
    print_table(header, (_row(stage, found) for stage, found in figures.items()))


def _row(stage: str, found: Json) -> list[str]:
    gain, score = found.get("against_base"), found["score"]
    return [
        stage,
        f"{100 * score['mean']:.1f}",
        " to ".join(f"{100 * end:.1f}" for end in score["interval"] or ()),
        f"{100 * gain['mean']:+.1f}, p = {gain['p']:.2g}" if gain else "",
        f"{found['tokens']:,.0f}",
        f"{100 * found['unseen_families']['score']['mean']:.1f}",
    ]


def _plot(figures: Json, unseen: set[str], out: Path) -> None:
    groups = {
        stage: {"trained families": found, "unseen families": found["unseen_families"]}
        | {name + "*" * (name in unseen): family for name, family in found["families"].items()}
        for stage, found in figures.items()
    }
    scores = {stage: {name: f["score"] for name, f in parts.items()} for stage, parts in groups.items()}
    tokens = {stage: {name: {"mean": f["tokens"]} for name, f in parts.items()} for stage, parts in groups.items()}
    (out / "scores.png").write_bytes(
        plots.bars("Score on held-out tasks, with 95% intervals (* never trained on)", scores)
    )
    (out / "tokens.png").write_bytes(plots.bars("Tokens a task", tokens))
