"""BrowseComp's file, which is encrypted so that its answers stay out of crawls."""

import base64
import csv
import hashlib
import itertools
from dataclasses import dataclass
from pathlib import Path

from .. import Refusal


@dataclass(frozen=True)
class Question:
    sealed_problem: str
    sealed_answer: str
    canary: str
    topic: str

    @property
    def problem(self) -> str:
        return self._open(self.sealed_problem)

    @property
    def answer(self) -> str:
        return self._open(self.sealed_answer)

    def _open(self, sealed: str) -> str:
        key = itertools.cycle(hashlib.sha256(self.canary.encode()).digest())
        return bytes(byte ^ next(key) for byte in base64.b64decode(sealed, validate=True)).decode()


def read(file: Path) -> list[Question]:
    try:
        with file.open(newline="", encoding="utf-8-sig") as lines:
            questions = [
                Question(row["problem"], row["answer"], row["canary"], row.get("problem_topic") or "other")
                for row in csv.DictReader(lines, restval="")
            ]
        if questions and all(question.problem and question.answer for question in questions):
            return questions
    except OSError as error:
        raise Refusal(f"Cannot read {file}: {error.strerror}.") from None
    except (KeyError, ValueError, csv.Error):
        pass
    raise Refusal(f"{file} is not BrowseComp's. Give the CSV as published, with problem, answer and canary encrypted.")
