"""`lab/run mix`: counts your own conversations by category. It prints seven numbers, and nothing else of them."""

import argparse
import json
import re
import subprocess
import typing
from collections import Counter

from .. import ALCOVE, Refusal
from ..tasks.task import Category

_SIGNS: dict[Category, str] = {
    "research": r"research|sources?|find out|brief|alcove (web|find)|literature|market|competitors?",
    "data": r"xlsx|csv|spreadsheets?|invoices?|budget|reconcil\w+|expenses?|quotes?|pandas|duckdb|ledger|bank",
    "documents": r"docx|pptx|slides?|deck|letters?|poster|proofread|alcove convert|rename|template",
    "engineering": r"logs?|incidents?|outages?|servers?|deploy\w*|config\w*|hosts?|uptime",
    "contracts": r"contracts?|clauses?|redact\w*|redline|agreements?|compliance|audit|nda|renewals?|evidence",
    "dashboards": r"dashboards?|charts?|plot|visuali[sz]\w+|script|bugs?|matplotlib|program",
    "people": r"meetings?|minutes|calendar|agenda|e?mails?|ics|eml|invit\w+|action items",
}
# The request says more of the purpose than the commands do.
_REQUEST_WEIGHT = 3


def category(request: str, calls: str) -> Category | None:
    def signs(pattern: str, text: str) -> int:
        return len({found[0].lower() for found in re.finditer(rf"\b(?:{pattern})\b", text, re.I)})

    votes = {
        name: _REQUEST_WEIGHT * signs(pattern, request) + signs(pattern, calls) for name, pattern in _SIGNS.items()
    }
    winner = max(votes, key=votes.__getitem__)
    return winner if votes[winner] else None


def _alcove(*arguments: str) -> str:
    run = subprocess.run([ALCOVE, *arguments], capture_output=True, text=True)
    if run.returncode:
        raise Refusal(run.stderr.strip())
    return run.stdout


def main(_: argparse.Namespace) -> None:
    counts: Counter[Category | None] = Counter()
    for conversation in map(json.loads, _alcove("history", "--json").splitlines()):
        steps = json.loads(_alcove("export", conversation["id"], "--format", "atif"))["steps"]
        calls = [call["arguments"] for step in steps for call in step.get("tool_calls", [])]
        counts[
            category(conversation["task"] or "", " ".join(str(value) for call in calls for value in call.values()))
        ] += 1
    if not counts.keys() - {None}:
        raise Refusal("No conversation in your history shows a category. Train without --mix, or write one yourself.")
    for name in typing.get_args(Category.__value__):
        print(f"{name} = {counts[name]}")
