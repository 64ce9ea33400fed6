"""`alcove web` for scripts. Each function gives a list of dicts; one that failed has the key "error"."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]


def _words(values: Any) -> list[str]:
    """One string or row, or several."""
    several = values if isinstance(values, Iterable) and not isinstance(values, (str, dict)) else [values]
    rows = [value for value in several if value is not None and not (isinstance(value, dict) and "error" in value)]
    return [str(value["id"] if isinstance(value, dict) else value) for value in rows]


def _run(action: str, arguments: list[str], options: dict[str, Any]) -> list[Row]:
    if not arguments:
        return []
    flags = [f"--{name}={word}" for name, value in options.items() for word in _words(value)]
    done = subprocess.run(["alcove", "web", action, "--json", *flags, "--", *arguments], capture_output=True, text=True)
    if done.returncode and not done.stdout:
        raise RuntimeError(done.stderr.strip())
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def search(queries: str | Iterable[str], **options: Any) -> list[Row]:
    """Rows of id, title, url, date, snippet and queries, best first. Options: limit, site, exclude, after, before."""
    return _run("search", _words(queries), options)


def fetch(pages: str | Row | Iterable[str | Row]) -> list[Row]:
    """Takes addresses, ids or rows. Rows of id, title, url, date, text, file and links."""
    return _run("fetch", _words(pages), {})


def passages(question: str, pages: str | Row | Iterable[str | Row] = (), tokens: int = 1500) -> list[Row]:
    """Of these pages, or of all that were fetched. Rows of id, title, url, page and text."""
    return _run("passages", [question, *_words(pages)], {"tokens": tokens})


def research(questions: str | Iterable[str], **options: Any) -> list[Row]:
    """Passages, each with its question. Options: pages, tokens, site, exclude, after, before."""
    return _run("research", _words(questions), options)
