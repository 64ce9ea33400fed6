"""From questions, or a table to fill, to a task's instruction, rubric, reference and controls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ....grading.check import Guard, Part
from ....grading.content import Labelled, Rows
from ...making.blocks import Block, Table
from ...making.office import word, workbook
from ...making.text import delimited, markdown
from ...task import Changes, Draw, Files, Task
from .answers import Answer, stems

type Cells = Mapping[str, Answer]


@dataclass(frozen=True)
class Question:
    label: str
    text: str
    answer: Answer
    # Citing any one of them is enough.
    sources: Sequence[str] = ()


@dataclass(frozen=True)
class Sheet:
    key: str
    rows: Mapping[str, Cells]
    # Rows that do not belong, the most tempting first.
    strays: Mapping[str, Cells] = field(default_factory=dict)

    def check(self, path: str, *, sources: bool) -> Rows:
        """Of the Source column, or of all the others."""
        rows = {
            key: {column: cell.expected for column, cell in row.items() if (column == "Source") == sources}
            for key, row in self.rows.items()
        }
        return Rows(path, self.key, rows)

    def filled(self, pick: Callable[[Answer], str], strays: int) -> list[list[str]]:
        rows = [*self.rows.items(), *list(self.strays.items())[:strays]]
        columns = list(dict.fromkeys(column for _, cells in rows for column in cells))
        return [
            [self.key, *columns],
            *([key, *(pick(row[c]) if c in row else "" for c in columns)] for key, row in rows),
        ]


def ask(draw: Draw, train: str, test: str) -> str:
    return draw.wording(train=[train], test=[test])


def brief(draw: Draw, request: str, questions: Sequence[Question], files: Files, web: Files | None = None) -> Task:
    path = draw.random.choice(["brief.md", "brief.docx"][: draw.size(1, 2, 2)])
    form = ask(
        draw,
        f"Save a short note named {path}. It needs one line per label listed here, shaped `Label: answer (source)`, "
        "citing a URL or a file's name; remarks belong after the source. Put `not found` if nothing reliable says. "
        "Marks go to correct, cited answers, never to a choice of several.",
        f"Write it up briefly in {path}, with each finding on its own line as `Label: answer (source)`, under the "
        "labels below. The source is the address or file name of a document that settles the point; keep any "
        "explanation for after it. Where the evidence doesn't establish something, answer `not found`. I'll check "
        "both answers and sources, and hedging between candidates counts as wrong.",
    )
    listed = "\n".join(f"- {question.label}: {question.text}" for question in questions)
    return deliver(f"{request}\n\n{form}\n\n{listed}", path, files, web, questions=questions)


def deliver(
    instruction: str,
    path: str,
    files: Files,
    web: Files | None = None,
    *,
    sheet: Sheet | None = None,
    questions: Sequence[Question] = (),
) -> Task:
    """A row of the sheet weighs as much as a question."""
    rubric: list[Part | Guard] = [
        Part(Labelled(path, each.label, each.answer.expected, stems(each.sources))) for each in questions
    ]
    if sheet:
        # As in a brief, sources are a quarter of the credit, and earn nothing without right answers.
        rubric += [
            Part(sheet.check(path, sources=False), len(sheet.rows)),
            Guard(sheet.check(path, sources=True), 0.25),
        ]

    def attempt(pick: Callable[[Answer], str], strays: int) -> Changes:
        rows = sheet.filled(pick, strays) if sheet else []
        blocks: list[Block] = [f"{q.label}: {pick(q.answer)} ({''.join(q.sources[:1])})" for q in questions]
        blocks += [Table(rows)] if rows else []
        match PurePosixPath(path).suffix:
            case ".csv":
                return {path: delimited(rows)}
            case ".xlsx":
                return {path: workbook({"Findings": rows})}
            case ".docx":
                return {path: word(blocks)}
        return {path: markdown(blocks)}

    controls = {
        "wrong": attempt(lambda answer: answer.mistaken, 1),
        "dump": attempt(lambda answer: answer.hedged, len(sheet.strays) if sheet else 0),
    }
    return Task(instruction, files, rubric, attempt(lambda answer: answer.right, 0), controls, web or {})
