"""`lab/run parsebench`."""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from harbor.models.trial.config import VerifierConfig

from ..bench import command, jobs, options
from . import pages, scorer, task_folder
from .scorer import BOXES, LABELS, MARKDOWN, ScoringVerifier

_SECONDS = 1800
_TRANSCRIBE = f"""\
{{name}} is one page. Write all that is on it to {MARKDOWN}, as Markdown.
- Give the text word for word, in reading order.
- Keep headings at their levels, **bold**, *italics*, ~~strike-through~~, <sup> and <sub>. Write formulas in LaTeX.
- Write each table in HTML, with <th> for headers, and rowspan and colspan for merged cells.
- Write each chart as such a table of its data points, with their labels. Read off any value that is not printed.
"""
_LOCATE = f"""
Also write {BOXES}: a list of the page's elements in reading order, each such as
{{"label": "Text", "box": [0.1, 0.2, 0.9, 0.25], "text": "The element's words"}}
A box is left, top, right and bottom, from 0 to 1, measured from the page's top left corner. A table's text is its HTML.
The labels are: {", ".join(LABELS)}.
"""


def _write(page: pages.Page, folder: Path) -> Path:
    # Its own name may tell what is tested.
    name = f"page{page.file.suffix.lower()}"
    instruction = _TRANSCRIBE.format(name=name) + _LOCATE * (page.category == "layout")
    rules = "".join(json.dumps(rule | {"pdf": f"../environment/files/{name}"}) + "\n" for rule in page.rules)
    files: dict[str, bytes | str] = {
        f"environment/files/{name}": page.file.read_bytes(),
        f"tests/{page.category}.jsonl": rules,
    }
    return task_folder.write(folder / page.name, instruction, page.category, _SECONDS, files)


def main(flags: argparse.Namespace) -> None:
    drawn = pages.draw(flags.data, flags.each, flags.seed)
    arms = options.arms(flags)
    scorer.install()
    tasks = [_write(page, flags.out / "tasks") for page in drawn]
    verifier = VerifierConfig(import_path=f"{ScoringVerifier.__module__}:{ScoringVerifier.__name__}")
    command.conclude(jobs.run(arms, tasks, replace(command.plan(flags), verifier=verifier)), flags.out)
