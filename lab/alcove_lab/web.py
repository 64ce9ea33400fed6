"""What `alcove web research` keeps of the evidence, in how many tokens, and how fast."""

import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from . import ALCOVE, local_web
from .peers import count_tokens
from .report import print_table
from .timing import timed


def _alcove(*arguments: str) -> str:
    return subprocess.run([ALCOVE, *arguments], capture_output=True, text=True, check=True).stdout


def _evidence(questions: list[list[str]]) -> None:
    names = ["Search results alone", "Top five pages, whole", "`research`", "`research --tokens 5000`"]
    totals = {name: [0, 0] for name in names}
    for question, answer in questions:
        top = [json.loads(row)["url"] for row in _alcove("web", "search", "--json", question).splitlines()[:5]]
        texts = [_alcove("web", "search", question), _alcove("web", "fetch", "--all", *top)]
        texts += [_alcove("web", "research", question), _alcove("web", "research", "--tokens", "5000", question)]
        for total, text in zip(totals.values(), texts, strict=True):
            total[0] += bool(re.search(answer, " ".join(text.replace("\\", "").split()), re.IGNORECASE))
            total[1] += count_tokens(text)
    rows = ([name, str(found), f"{tokens // len(questions):,}"] for name, (found, tokens) in totals.items())
    print_table(["Read", f"Answers among {len(questions)}", "Tokens a question"], rows)


def _speed(web: local_web.Web, questions: list[str], name: str) -> list[str]:
    web.delays.clear()
    run = timed(ALCOVE, "web", "research", *questions)
    searches = [delay for path, delay in web.delays if path.startswith("/search")]
    pages = [delay for path, delay in web.delays if not path.startswith("/search")]
    seconds = [sum(searches + pages), max(searches, default=0) + max(pages, default=0), run.seconds]
    return [name, f"{len(searches)} + {len(pages)}", *(f"{value:.1f}" for value in seconds)]


def main(folders: list[Path]) -> None:
    questions = [line.split("\t") for line in Path(__file__).with_name("web_questions.tsv").read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch, local_web.serve(folders, Path(scratch)) as web:
        os.environ["ALCOVE_HOME"] = f"{scratch}/home"
        _alcove("enable", "web", "--provider", "searxng", "--url", web.url, "--approve", "auto")
        _alcove("trust", web.url)
        _evidence(questions)
        _alcove("forget", "commands")
        batch = [question for question, _ in questions[::2]]
        header = ["Twenty questions", "Searches + pages", "Sum of delays, s", "Slowest search + page, s", "Alcove, s"]
        print_table(header, (_speed(web, batch, name) for name in ("First time", "Again")))
