"""`lab/run browsecomp`."""

import argparse
import json
import random
import urllib.request
from dataclasses import asdict, replace
from pathlib import Path

from harbor.models.trial.config import VerifierConfig

from .. import Refusal
from ..bench import command, jobs, options
from . import questions, task_folder
from .judge import QUESTION, Judge, JudgingVerifier, NoVerdict

_SECONDS = 3600
# Pi has no search tool, so the address is in what all three are told.
_INSTRUCTION = """\
Find the answer to this question on the web.

{problem}

Use your own web tools if you have any. If not, {search}/search?format=json&q=WORDS is the same search engine.
Reply with your evidence in a few lines, and end with the line "Exact answer: " and one short answer. If you are \
unsure, give your best guess.
"""


def _check_search(url: str) -> None:
    try:
        with urllib.request.urlopen(f"{url}/search?format=json&q=weather", timeout=60) as reply:
            json.load(reply)["results"]
    except (OSError, ValueError, KeyError) as error:
        raise Refusal(f"{url} gives no results ({error}). Start SearXNG, with json among search.formats.") from None


def _checked_judge(flags: argparse.Namespace) -> Judge:
    """A judge that fails later would waste a long trial."""
    judge = Judge(flags.judge_server, flags.judge, flags.judge_key_file and str(flags.judge_key_file.resolve()))
    try:
        marks = [
            judge.mark("What is Peru's capital?", "Lima", f"Exact answer: {city}", ())[0] for city in ("Lima", "Cusco")
        ]
    except NoVerdict as error:
        raise Refusal(f"{error}. Check --judge, --judge-server and --judge-key-file.") from None
    if marks != [True, False]:
        raise Refusal(f"{judge.model} cannot tell a right answer from a wrong one. Give another --judge.")
    return judge


def _write(question: questions.Question, search: str, folder: Path) -> Path:
    instruction = _INSTRUCTION.format(problem=question.problem, search=search)
    sealed = {f"tests/{QUESTION}": json.dumps(asdict(question))}
    return task_folder.write(folder, instruction, question.topic, _SECONDS, sealed, internet=True)


def main(flags: argparse.Namespace) -> None:
    if flags.environment == "local" and not flags.share_network:
        raise Refusal(
            "In the local environment, agents that read the web would reach this machine's own servers. "
            "Use --environment docker, or agree with --share-network."
        )
    numbered, search = list(enumerate(questions.read(flags.csv), 1)), flags.search.rstrip("/")
    random.Random(flags.seed).shuffle(numbered)
    arms = [arm.model_copy(update={"search": search}) for arm in options.arms(flags)]
    _check_search(search)
    verifier = VerifierConfig(
        import_path=f"{JudgingVerifier.__module__}:{JudgingVerifier.__name__}",
        kwargs={"judge": asdict(_checked_judge(flags))},
    )
    tasks = [
        _write(question, search, flags.out / f"tasks/question-{row:04}") for row, question in numbered[: flags.count]
    ]
    plan = replace(command.plan(flags, internet=True), verifier=verifier)
    command.conclude(jobs.run(arms, tasks, plan), flags.out)
