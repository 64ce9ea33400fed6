"""Hands what an agent made of a page to ParseBench's own scorer."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from harbor.models.verifier.result import VerifierResult
from harbor.verifier.base import BaseVerifier

from .. import TARGET, Refusal
from ..scripted import Json
from ..tasks.folders import apply
from ..tasks.harbor_format import WORKSPACE
from .pages import METRICS
from .task_folder import text_left

PACKAGE = "parse-bench==1.0.4"
MARKDOWN, BOXES = "page.md", "layout.json"
LABELS = "Title Section-header Text List-item Table Picture Caption Footnote Formula Page-header Page-footer".split()
_HOME = TARGET / "parse-bench"
# The scorer reads boxes by the pipeline's name. This one stands for any general-purpose model.
_PIPELINE = "openai_gpt5_mini_reasoning_medium_parse_with_layout"


def install() -> None:
    marker = _HOME / "installed"
    if marker.exists() and marker.read_text() == PACKAGE:
        return
    subprocess.run([sys.executable, "-m", "venv", _HOME], check=True)
    if subprocess.run([_HOME / "bin/pip", "install", "--quiet", PACKAGE], stdout=sys.stderr, check=False).returncode:
        raise Refusal(f"pip could not install {PACKAGE}. Check the network, and run this again.")
    marker.write_text(PACKAGE)


def _item(element: Json) -> Json | None:
    match element:
        case {"label": str(label), "box": [*box]} if label.capitalize() in LABELS and len(box) == 4:
            if all(isinstance(edge, int | float) and 0 <= edge <= 1 for edge in box):
                left, top, right, bottom = box
                segment = {"x": left, "y": top, "w": right - left, "h": bottom - top, "label": label.capitalize()}
                return {"value": str(element.get("text") or ""), "layout_segments": [segment]}
    return None


def _items(boxes: str) -> list[Json]:
    """What is not in the form that was asked for is left out."""
    try:
        elements = json.loads(boxes)
    except ValueError:
        return []
    return list(filter(None, map(_item, elements))) if isinstance(elements, list) else []


def _result(example: str, markdown: str, boxes: str) -> Json:
    """As one of ParseBench's own pipelines would save it."""
    page = {"page_number": 1, "width": 1000, "height": 1000, "items": _items(boxes)}
    names = {"example_id": example, "pipeline_name": _PIPELINE}
    return {
        "request": {"example_id": example, "source_file_path": "", "product_type": "parse"},
        "pipeline_name": _PIPELINE,
        "product_type": "parse",
        "raw_output": {},
        "output": names | {"task_type": "parse", "markdown": markdown, "layout_pages": [page]},
        "started_at": 0,
        "completed_at": 0,
        "latency_in_ms": 0,
    }


def score(rules: Path, category: str, markdown: str, boxes: str, folder: Path) -> float:
    """`rules` is a data folder of one page, whose stem is `page`. The scorer's report goes to `folder`."""
    # Rules on what must be absent would reward an empty page.
    if not (_items(boxes) if category == "layout" else markdown.strip()):
        return 0
    example = f"{category.partition('_')[0]}/page"
    apply({f"{example}.result.json": json.dumps(_result(example, markdown, boxes))}, folder)
    command = [str(_HOME / "bin/parse-bench"), "evaluation", "run", str(folder), str(rules)]
    command += ["--group", category, "--max_workers=1"]
    command += [f"--export_{kind}=False" for kind in ("csv", "rule_csv", "markdown", "html")]
    # It would otherwise ask a model about charts.
    variables = os.environ | {"LLAMACLOUD_BENCH_LLM_NORMALIZATION": "off"}
    run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
    report = folder / "_evaluation_report.json"
    if not (results := report.exists() and json.loads(report.read_text())["per_example_results"]):
        raise RuntimeError(f"ParseBench scored nothing: {(run.stdout + run.stderr)[-500:]}")
    if not results[0]["success"]:
        raise RuntimeError(f"ParseBench could not score the page: {results[0]['error']}")
    metrics = {metric["metric_name"]: metric["value"] for metric in results[0]["metrics"]}
    # As in its own report: the share of rules passed stands in for a metric that a page lacks.
    return float(metrics.get(METRICS[category], metrics.get("rule_pass_rate", 0)))


class ScoringVerifier(BaseVerifier):
    async def verify(self) -> VerifierResult:
        markdown, boxes = [await text_left(self.environment, f"{WORKSPACE}/{name}") for name in (MARKDOWN, BOXES)]
        rules, category = self.task.paths.tests_dir, self.task.config.metadata["category"]
        folder = self.trial_paths.verifier_dir / "parse-bench"
        reward = await asyncio.to_thread(score, rules, category, markdown, boxes, folder)
        return VerifierResult(rewards={"reward": reward})
