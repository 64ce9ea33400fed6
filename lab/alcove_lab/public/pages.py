"""ParseBench's data folder: a file of rules for each category, whose rows name the pages."""

import json
import random
from dataclasses import dataclass
from pathlib import Path

from .. import Refusal
from ..scripted import Json

# Each category, with the metric that ParseBench reports for it.
METRICS = {
    "table": "grits_trm_composite",
    "chart": "rule_pass_rate",
    "text_content": "content_faithfulness",
    "text_formatting": "semantic_formatting",
    "layout": "layout_element_rule_pass_rate",
}


@dataclass(frozen=True)
class Page:
    name: str
    category: str
    file: Path
    rules: list[Json]


def _of_category(data: Path, category: str) -> list[Page]:
    shared = data / "expected_markdown.json"
    expected = json.loads(shared.read_text()) if shared.exists() else {}
    rules: dict[str, list[Json]] = {}
    with (data / f"{category}.jsonl").open() as lines:
        for row in map(json.loads, filter(str.strip, lines)):
            rules.setdefault(row["pdf"], []).append(row)
    for path, (first, *_) in rules.items():
        first["expected_markdown"] = first.get("expected_markdown") or expected.get(path)
    return [Page(f"{category}-{n:04}", category, data / path, rules[path]) for n, path in enumerate(sorted(rules), 1)]


def draw(data: Path, each: int, seed: int) -> list[Page]:
    drawn = []
    for category in METRICS:
        try:
            pages = _of_category(data, category)
        except (OSError, ValueError, KeyError) as error:
            raise Refusal(f"Cannot read {category}.jsonl in {data} ({error}). Give ParseBench's data folder.") from None
        # Equal numbers make the mean over tasks the mean over categories, which is the published score.
        if len(pages) < each:
            raise Refusal(f"{data} has {len(pages)} {category} pages, not {each}. Give a smaller --each.")
        random.Random(f"{seed} {category}").shuffle(pages)
        drawn += pages[:each]
    if missing := [page.file for page in drawn if not page.file.is_file()]:
        raise Refusal(f"{missing[0]} is missing. Download the whole of ParseBench's data folder.")
    return drawn
