"""Each feature's job: given a scene and a size, it makes the inputs and says what to ask."""

import datetime
import functools
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace

from . import inputs, outside
from .inputs import LAST_WORDS, fee_sentence, note_name, write_notes
from .interfaces import Job
from .model import ANSWER, task_of
from .scene import STEPS_A_TURN, Scene


@dataclass(frozen=True)
class Feature:
    name: str
    usual_size: int
    unit: str
    set_up: Callable[[Scene, int], Job]
    # False where the size is that of the surroundings, which should cost nothing.
    job_grows: bool = True


def _start(scene: Scene, conversations: int) -> Job:
    scene.fill_history(conversations)
    return Job("alcove", ["--version"], is_for_tools=True)


def _doctor(scene: Scene, conversations: int) -> Job:
    scene.fill_history(conversations)
    return Job("passed its self-test", ["doctor", "--server", scene.model_url])


def _read(ending: str, scene: Scene, size: int) -> Job:
    (scene.folder / f"input.{ending}").write_bytes(inputs.document(ending, size))
    return Job(LAST_WORDS, ["read", f"input.{ending}", "--all"], is_for_tools=True)


def _profile(scene: Scene, rows: int) -> Job:
    (scene.folder / "input.csv").write_bytes(inputs.document("csv", rows))
    return Job(f"1 to {rows}", ["read", "input.csv"], is_for_tools=True)


def _preview(scene: Scene, steps: int, pages: int) -> Job:
    conversation = scene.converse(steps)
    (scene.folder / "input.pdf").write_bytes(inputs.document("pdf", pages))
    return Job("Part 1", request=lambda api: api.get("preview", id=conversation, path="input.pdf"))


def _find_again(scene: Scene, files: int) -> Job:
    write_notes(scene.folder, files)
    scene.alcove("find", "fee")
    return Job(note_name(files - 1), ["find", fee_sentence(files - 1)], is_for_tools=True)


def _find_first(scene: Scene, files: int) -> Job:
    return replace(_find_again(scene, files), prepare=lambda: scene.clear("index"))


def _find_after_a_change(scene: Scene, files: int) -> Job:
    return replace(_find_again(scene, files), prepare=(scene.folder / note_name(files - 1)).touch)


def _map(scene: Scene, files: int) -> Job:
    write_notes(scene.folder, files)
    command = ["map", "What is the fee?", ".", "--field", "fee:number"]
    return Job(
        fee_sentence(files - 1),
        command,
        is_for_tools=True,
        flags=["--server", scene.model_url],
        prepare=lambda: scene.clear("answers"),
    )


def _check_citations(scene: Scene, files: int) -> Job:
    write_notes(scene.folder, files)
    lines = (f'We read that "{fee_sentence(number)}" ({note_name(number)}).\n\n' for number in range(files))
    (scene.folder / "report.md").write_text("".join(lines))
    return Job("with quoted words found there", ["check", "report.md"], is_for_tools=True)


def _check_formulas(scene: Scene, formulas: int) -> Job:
    unchecked = functools.partial((scene.folder / "book.xlsx").write_bytes, inputs.workbook_of_formulas(formulas))
    return Job(f"{formulas} formulas", ["check", "book.xlsx"], is_for_tools=True, prepare=unchecked)


def _run(scene: Scene, steps: int) -> Job:
    return Job(
        ANSWER,
        ["run", task_of(steps), "--server", scene.model_url],
        request=lambda api: api.turn(text=task_of(steps), folder=str(scene.folder)),
    )


def _run_in_a_folder(scene: Scene, files: int) -> Job:
    write_notes(scene.folder, files)
    scene.alcove("sandbox", "true")
    return replace(_run(scene, STEPS_A_TURN), request=None)


def _first_copy(scene: Scene, files: int) -> Job:
    write_notes(scene.folder, files)
    return Job("copied", ["sandbox", "echo", "copied"], prepare=lambda: scene.clear("undo"))


def _resume(scene: Scene, steps: int) -> Job:
    conversation = scene.converse(steps)
    return Job(
        ANSWER,
        ["resume", conversation, task_of(STEPS_A_TURN)],
        request=lambda api: api.turn(id=conversation, text=task_of(STEPS_A_TURN)),
    )


def _export(scene: Scene, steps: int) -> Job:
    conversation = scene.converse(steps)
    return Job(ANSWER, ["export", conversation], request=lambda api: api.get("watch", id=conversation))


def _history(scene: Scene, conversations: int) -> Job:
    scene.fill_history(conversations)
    return Job(task_of(STEPS_A_TURN), ["history"], request=lambda api: api.get("history"))


def _search_history(scene: Scene, conversations: int) -> Job:
    scene.fill_history(conversations)
    scene.alcove("run", LAST_WORDS, "--server", scene.model_url)
    return Job(LAST_WORDS, request=lambda api: api.get("history", words="walrus"))


def _undo(scene: Scene, files: int) -> Job:
    write_notes(scene.folder, files)
    last_turn: dict[str, str] = {}

    def move_all() -> None:
        scene.alcove("sandbox", "bash", "-c", "mkdir moved; mv group-* moved")
        last_turn["id"] = scene.latest_conversation()
        last_turn["turn"] = next(scene.home.glob(f"undo/*/turns/*-{last_turn['id']}")).name

    return Job(
        "note-0.txt",
        ["undo"],
        request=lambda api: api.post("undo", **last_turn) + api.get("preview", id=last_turn["id"], path=note_name(0)),
        prepare=move_all,
    )


def _forget(scene: Scene, files: int) -> Job:
    write_notes(scene.folder, files)
    conversation, saved = scene.converse(), scene.root / "saved"
    scene.home.rename(saved)

    def remember() -> None:
        shutil.rmtree(scene.home, ignore_errors=True)
        shutil.copytree(saved, scene.home, symlinks=True, copy_function=os.link)

    return Job("Forgot", ["forget", conversation], prepare=remember)


def _list_files(scene: Scene, files: int) -> Job:
    for number in range(files):
        (scene.folder / f"note-{number}.txt").touch()
    return Job(f"note-{files - 1}.txt", request=lambda api: api.get("folders", path=str(scene.folder)))


def _ledger(scene: Scene, requests: int) -> Job:
    scene.fill_ledger(requests)
    return Job("walrus", ["ledger"], request=lambda api: api.get("ledger"))


def _open_the_page(scene: Scene, requests: int) -> Job:
    scene.fill_ledger(requests)
    return Job(f'"requests":{requests}', request=lambda api: api.get("state"))


def _skills(scene: Scene, skills: int) -> Job:
    for number in range(skills):
        file = scene.home / "skills" / f"chore-{number}" / "SKILL.md"
        file.parent.mkdir(parents=True)
        description, *instructions = inputs.prose(number, 5)
        head = f"---\nname: chore-{number}\ndescription: {json.dumps(description)}\n---\n"
        file.write_text(head + "\n\n".join(instructions))
    return Job(f"chore-{skills - 1}", ["skills"], request=lambda api: api.get("settings"))


def _web(scene: Scene, proof: str, *command: str) -> Job:
    scene.enable_web()
    return Job(proof, ["web", *command], is_for_tools=True, prepare=lambda: scene.clear("web-cache"))


def _search(scene: Scene, queries: int) -> Job:
    return _web(scene, "/page/", "search", *(f"walrus clause {number}" for number in range(queries)))


def _fetch(scene: Scene, pages: int) -> Job:
    job = _web(scene, LAST_WORDS, "fetch", "--all", *(f"w{number + 1}" for number in range(pages)))
    # A tool may fetch only what a search has found.
    scene.alcove("web", "search", "--json", *(f"walrus clause {number}" for number in range(pages // 10 + 1)))
    return job


def _research(scene: Scene, questions: int) -> Job:
    return _web(scene, LAST_WORDS, "research", *(f"walrus clause {number}" for number in range(questions)))


def _mail(scene: Scene, messages: int) -> Job:
    scene.connect("gmail")
    return Job(f"Invoice {messages - 1}", ["mail", "search", "--limit", str(messages)], is_for_tools=True)


def _calendar(scene: Scene, events: int) -> Job:
    scene.connect("gmail")
    last_day = outside.FIRST_DAY + datetime.timedelta(events // outside.EVENTS_A_DAY - 1)
    command = ["calendar", "agenda", str(outside.FIRST_DAY), "to", str(last_day), "--limit", str(events)]
    return Job(f"Review {events - 1}", command, is_for_tools=True)


def _github(scene: Scene, issues: int) -> Job:
    scene.connect("github")
    return Job(f"Fault {issues}", ["github", "issues", "home/app", "--limit", str(issues)], is_for_tools=True)


def _mcp(scene: Scene, pages: int) -> Job:
    scene.alcove("mcp", "add", "reports", "--url", f"{scene.outside_url}/mcp")
    scene.alcove("mcp", "allow", "reports", "report")
    return Job(LAST_WORDS, ["mcp", "reports", "report", "--pages", str(pages)], is_for_tools=True)


FEATURES = [
    Feature("start", 100, "conversations", _start, job_grows=False),
    Feature("doctor", 100, "conversations", _doctor, job_grows=False),
    Feature("skills", 20, "skills", _skills),
    Feature("read PDF", 20, "pages", functools.partial(_read, "pdf")),
    Feature("read Word", 20, "pages", functools.partial(_read, "docx")),
    Feature("read HTML", 20, "pages", functools.partial(_read, "html")),
    Feature("read text", 20, "pages", functools.partial(_read, "txt")),
    Feature("read sheet", 1000, "rows", functools.partial(_read, "xlsx")),
    Feature("read CSV", 1000, "rows", functools.partial(_read, "csv")),
    Feature("read a profile", 10_000, "rows", _profile),
    Feature("preview a page", 20, "pages", lambda scene, pages: _preview(scene, STEPS_A_TURN, pages), job_grows=False),
    Feature("preview, late", 1000, "steps", lambda scene, steps: _preview(scene, steps, 1), job_grows=False),
    Feature("list a folder", 400, "files", _list_files),
    Feature("find first", 200, "files", _find_first),
    Feature("find again", 200, "files", _find_again),
    Feature("find a change", 200, "files", _find_after_a_change),
    Feature("map", 20, "files", _map),
    Feature("check citations", 100, "files cited", _check_citations),
    Feature("check formulas", 500, "formulas", _check_formulas),
    Feature("run", 10, "steps", _run),
    Feature("run 10 steps", 1000, "files", _run_in_a_folder, job_grows=False),
    Feature("undo's first copy", 200, "files", _first_copy),
    Feature("resume for 10 steps", 200, "steps", _resume),
    Feature("export or open", 200, "steps", _export),
    Feature("history", 100, "conversations", _history),
    Feature("history search", 100, "conversations", _search_history),
    Feature("undo", 100, "files", _undo),
    Feature("forget", 200, "files", _forget),
    Feature("ledger", 2000, "requests", _ledger),
    Feature("open the page", 2000, "requests", _open_the_page, job_grows=False),
    Feature("web search", 3, "queries", _search),
    Feature("web fetch", 3, "pages", _fetch),
    Feature("web research", 1, "question", _research),
    Feature("mail", 10, "messages", _mail),
    Feature("calendar", 50, "events", _calendar),
    Feature("github", 10, "issues", _github),
    Feature("mcp", 20, "pages", _mcp),
]
