"""Screening studies by a protocol, among retractions, errata and second reports of one trial."""

import dataclasses
from dataclasses import dataclass

from ...making.blocks import Block, Heading, Table
from ...making.office import word
from ...task import Draw, Family, Task
from . import answers
from .deliverables import Cells, Question, Sheet, ask, deliver
from .sources import Folder

_MEASURES = ("standing desks", "a four-day week", "on-site physiotherapy", "fixed shift patterns", "air cleaners")
_GOOD = ("erratum", "plain", "followed up", "cleared", "erratum", "followed up", "plain", "months", "months", "plain")
_BAD = ("retracted", "observational", "small", "short", "other measure", "retracted")
_RANDOMISED = ("Places were allocated by lot.", "A computer-generated random sequence assigned each person to a group.")
_CHOSEN = (
    "A random sample of staff was invited, and each chose a group.",
    "Managers decided who joined which group; the order of interviews was randomised.",
)
_PROSE = (
    "Absence was taken from payroll records, which may miss very short spells.",
    "The groups were similar in age, tenure and hours at the start.",
    "Earlier randomised work has been small, and its findings mixed.",
    "Participants could not be kept unaware of their group.",
    "Seasonal illness may have affected both groups, although probably to a like degree.",
    "The employer had no part in the analysis or in the decision to publish.",
    "Results may not carry over to workplaces with other sick pay arrangements.",
    "We followed the analysis plan that was lodged before recruitment began.",
    "Interviews suggested that most people found the arrangement acceptable.",
    "Costs were not collected, and deserve a study of their own.",
)


@dataclass(frozen=True)
class _Study:
    trial: str
    fate: str
    measure: str
    analysed: int
    weeks: int
    # Fewer sick days a year.
    effect: float


def _paper(folder: Folder, study: _Study, year: int, scanned: bool = False) -> tuple[str, str]:
    """Returns its path and its DOI."""
    draw, random = folder.draw, folder.draw.random
    doi = f"10.5555/{year}.{random.randint(100, 999)}{len(folder.files):03}"

    def prose(count: int) -> list[str]:
        return [" ".join(random.sample(_PROSE, 6)) for _ in range(0 if scanned else draw.size(0, count // 3, count))]

    authors = random.sample([people[0].name for people in draw.world.contacts.values()], 3)
    span = f"{study.weeks // 4} months" if study.fate == "months" else f"{study.weeks} weeks"
    enrolled = study.analysed + random.randint(12, 40)
    outcomes = [
        ["Outcome", "Reduction against control"],
        ["Sick days a year, unadjusted", f"{study.effect + random.randint(3, 9) / 10:.1f}"],
        ["Sick days a year, adjusted", f"{study.effect:.1f}"],
    ]
    blocks: list[Block] = [
        Heading(f"Sickness absence and {study.measure}: evidence from {random.choice(draw.world.cities)}"),
        f"{', '.join(authors)}. Journal of Working Life, {year}. DOI {doi}",
        *prose(9),
        Heading("Methods", 2),
        f"We enrolled {enrolled} employees. "
        f"{random.choice(_CHOSEN if study.fate == 'observational' else _RANDOMISED)} They were followed for {span}.",
        *prose(6),
        Heading("Results", 2),
        f"Of those enrolled, {enrolled - study.analysed} dropped out, and all the others were analysed.",
        Table(outcomes),
        *prose(9),
        f"Registration: {study.trial}.",
    ]
    return folder.add("library", blocks, scanned=scanned), doi


def _publish(folder: Folder, study: _Study, scanned: bool) -> Cells:
    random = folder.draw.random
    year, earlier = (
        random.randint(2019, 2023),
        dataclasses.replace(study, effect=study.effect + random.randint(5, 15) / 10),
    )
    if study.fate == "followed up":
        earlier = dataclasses.replace(earlier, analysed=study.analysed + random.randint(4, 11))
        _paper(folder, earlier, year)
        path, doi = _paper(folder, dataclasses.replace(study, weeks=study.weeks + 26), year + 2)
    else:
        path, doi = _paper(folder, earlier if study.fate == "erratum" else study, year, scanned)
    notices = {
        "erratum": [f"In the article with DOI {doi}, the adjusted reduction should read {study.effect:.1f}."],
        "retracted": [f"The editors retract the article with DOI {doi}: its data could not be verified."],
        "cleared": [
            f"Concerns have been raised about DOI {doi}, and retraction is being considered.",
            f"The inquiry into DOI {doi} found no fault. The article stands.",
        ],
    }
    paths = [path]
    for later, text in enumerate(notices.get(study.fate, []), 1):
        paths.append(
            folder.add("library", [Heading("From the editors"), f"Journal of Working Life, {year + later}.", text])
        )
    return {
        "Participants": answers.number(study.analysed, earlier.analysed, study.analysed + 20),
        "Effect": answers.number(study.effect, earlier.effect),
        "Source": answers.source(paths),
    }


def _make(draw: Draw) -> Task:
    folder, random = Folder(draw), draw.random
    measure, other = random.sample(_MEASURES, 2)
    fewest, shortest = random.choice([60, 80, 100]), random.choice([12, 16, 20])
    good = _GOOD[: draw.size(2, 5, 10)]
    fates = [*good, *(_BAD * 4)[: draw.size(2, 8, 24)]]
    studies = [
        _Study(
            f"WT{code}",
            fate,
            other if fate == "other measure" else measure,
            fewest + (random.randint(-11, -1) if fate == "small" else random.randint(5, 400)),
            shortest + 4 * (random.randint(-2, -1) if fate == "short" else random.randint(1, 5)),
            random.randint(3, 38) / 10,
        )
        for code, fate in zip(random.sample(range(10_000, 99_999), len(fates)), fates, strict=True)
    ]
    rows = [(study.trial, _publish(folder, study, draw.grade == 4 and n == 1)) for n, study in enumerate(studies)]
    protocol: list[Block] = [
        Heading(f"Review protocol: {measure} and sickness absence"),
        f"Include a trial of {measure} if people were assigned to groups at random, at least {fewest} were "
        f"analysed, and follow-up lasted {shortest} weeks or more.",
        "Leave out retracted work, and apply published corrections. A registration number is one trial: where "
        "it has several reports, use only the one with the longest follow-up.",
        "Extract the number analysed and the adjusted reduction in sick days a year. The pooled effect is the "
        "mean of those reductions, weighted by the number analysed.",
    ]

    def pooled(some: list[_Study]) -> float:
        return sum(study.effect * study.analysed for study in some) / sum(study.analysed for study in some)

    path = random.choice(["review.md", "review.docx"])
    instruction = ask(
        draw,
        f"Screen library/ following protocol.docx and save {path}. It must hold a table of eligible trials only, "
        "headed `Trial` (registration), `Participants`, `Effect`, `Source` (the paper's file), then a line "
        "`Pooled effect: number` with two decimals. Ineligible rows take marks away.",
        f"Management wants to know whether there is real evidence for {measure} before paying for it. Our search "
        "results are in library/, unsorted, and protocol.docx says how we agreed to review them.\n\n"
        f"Please write {path} with the line `Pooled effect: number` (to two decimal places) and one table of the "
        "trials that make the cut: `Trial` (its registration number), `Participants`, `Effect` and `Source` (the "
        "file of the report that you used). A second reader will redo the extraction, and a trial that shouldn't "
        "be in the table counts against one that should.",
    )
    total = Question("Pooled effect", "", answers.number(pooled(studies[: len(good)]), pooled(studies), 4.5))
    sheet = Sheet("Trial", dict(rows[: len(good)]), dict(rows[len(good) :]))
    return deliver(instruction, path, folder.files | {"protocol.docx": word(protocol)}, sheet=sheet, questions=[total])


FAMILY = Family("evidence-review", "research", _make, in_test=2)
