"""report.json and report.html, with a page for each trial's trajectory."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

import jinja2

from .. import plots
from ..scripted import Json
from ..statistics import difference, estimate
from .agents import CALLS
from .calls import read_calls
from .trials import Outcome

_MEANS = ("tokens", "uncached_tokens", "steps", "seconds", "advisor_calls", "cost")
_PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("pages")), autoescape=True, undefined=jinja2.StrictUndefined
)


def _by_task(outcomes: Sequence[Outcome]) -> dict[str, float]:
    return {task: fmean(o.score for o in outcomes if o.task == task) for task in sorted({o.task for o in outcomes})}


def _figures(outcomes: Sequence[Outcome]) -> Json:
    scores = _by_task(outcomes)
    means = {name: fmean(getattr(outcome, name) for outcome in outcomes) for name in _MEANS}
    counts = {"tasks": len(scores), "trials": len(outcomes), "timed_out": sum(o.timed_out for o in outcomes)}
    return {"score": asdict(estimate(list(scores.values())))} | means | counts


def _arm(outcomes: Sequence[Outcome], first: Sequence[Outcome]) -> Json:
    categories = sorted({outcome.category for outcome in outcomes})
    ours, theirs = _by_task(outcomes), _by_task(first)
    both = [task for task in ours if task in theirs and outcomes[0].arm != first[0].arm]
    return _figures(outcomes) | {
        "model": outcomes[0].model,
        "against_first": asdict(difference([theirs[t] for t in both], [ours[t] for t in both])) if both else None,
        "categories": {name: _figures([o for o in outcomes if o.category == name]) for name in categories},
    }


def summarise(outcomes: Sequence[Outcome], out: Path) -> Json:
    """A task counts only if every arm has a score for it, so that all are measured on the same ones."""
    ran, names = {(o.arm, o.task) for o in outcomes if not o.error}, {o.arm for o in outcomes}
    scored = [o for o in outcomes if not o.error and all((name, o.task) in ran for name in names)]
    arms = {name: [o for o in scored if o.arm == name] for name in dict.fromkeys(o.arm for o in scored)}
    return {
        "version": 1,
        "arms": {name: _arm(trials, next(iter(arms.values()))) for name, trials in arms.items()},
        "failed_to_run": sum(bool(outcome.error) for outcome in outcomes),
        "trials": [asdict(o) | {"folder": str(o.folder.relative_to(out.resolve()))} for o in outcomes],
    }


def write(outcomes: Sequence[Outcome], out: Path) -> Json:
    report = summarise(outcomes, out)
    (out / "report.json").write_text(json.dumps(report, indent=1))
    for outcome in outcomes:
        checks = outcome.folder / "verifier/checks.json"
        page = _PAGES.get_template("trajectory.html").render(
            outcome=outcome,
            calls=read_calls(outcome.folder / CALLS),
            checks=json.loads(checks.read_text()) if checks.exists() else [],
        )
        (outcome.folder / "trajectory.html").write_text(page, errors="replace")
    (out / "report.html").write_text(_PAGES.get_template("report.html").render(report | {"plots": _plots(report)}))
    return report


def _plots(report: Json) -> list[tuple[str, str]]:
    groups = {name: {"all": arm} | arm["categories"] for name, arm in report["arms"].items()}
    scores = {name: {group: f["score"] for group, f in parts.items()} for name, parts in groups.items()}
    tokens = {name: {group: {"mean": f["tokens"]} for group, f in parts.items()} for name, parts in groups.items()}
    titled = {"Score, with 95% intervals": scores, "Tokens a task": tokens}
    return [(title, plots.as_url(plots.bars(title, series))) for title, series in titled.items() if groups]
