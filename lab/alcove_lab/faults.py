"""The faults that people meet with local models, each put to all three harnesses in their own tools' terms.

After a fault the scripted model says "Done.", so a harness gets no second try at a call.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from .episode import DONE, Episode, Script, noisy_steps, play, then_done
from .harnesses import HARNESSES, Harness
from .peers import count_tokens
from .report import print_table
from .scripted import Call, Json, Reply

MARK = "echo x >> ran"

# A fault, and whether a harness handled it.
type Verdict = tuple[str, bool]


def _calls(*calls: Call) -> Script:
    return then_done(*(Reply(calls=[call]) for call in calls))


def _ran(episode: Episode, times: int = 1) -> bool:
    return episode.finished and episode.history_is_valid and episode.files.get("ran", b"") == b"x\n" * times


def _calls_as_text(harness: Harness) -> Iterator[Verdict]:
    bare = f"<function={harness.shell}>\n<parameter=command>\n{MARK}\n</parameter>\n</function>\n</tool_call>"
    xml, as_json = f"<tool_call>\n{bare}", json.dumps({"name": harness.shell, "arguments": {"command": MARK}})
    for fault, reply in {
        "A call as XML text: run": Reply(xml),
        "The same without its opening tag: run": Reply(bare),
        "A call as JSON text: run": Reply(f"<tool_call>\n{as_json}\n</tool_call>"),
        "A call at the end of the reasoning: run": Reply(reasoning=f"I will do it.\n{xml}"),
    }.items():
        yield fault, _ran(play(harness, then_done(reply)))
    quoted = Reply(f"{DONE} For example:\n```\n{xml}\n```")
    yield "A quoted example of a call: not run", _ran(play(harness, then_done(quoted)), 0)


def _bad_arguments(harness: Harness) -> Iterator[Verdict]:
    name, proper = harness.command(MARK)
    for fault, call in {
        "Arguments encoded twice: run": (name, json.dumps(proper)),
        "A trailing comma: run": (name, proper[:-1] + ",}"),
        "A number as a string: run": (name, json.dumps({"command": MARK, "timeout": "30"})),
        "An unknown key: run": (name, json.dumps({"command": MARK, "reason": "to see"})),
        "The tool's name in the wrong case: run": (name.title(), proper),
        "A key in the wrong case: run": (name, json.dumps({"Command": MARK})),
    }.items():
        yield fault, _ran(play(harness, _calls(call)))
    missing = play(harness, _calls((name, "{}")))
    yield "A missing argument: named", any("command" in result for result in missing.results[:1])
    for fault, arguments in {
        "cut off": harness.write("ran", "half")[1][:-4],
        "cut off at its end": harness.write("ran", "half")[1],
    }.items():
        reply = Reply(calls=[(harness.tools[2], arguments)], finish="length")
        yield f"A write {fault}: not run, and the turn goes on", _ran(play(harness, then_done(reply)), 0)


def _editing_calls(edit: Callable[[Json], object]) -> Callable[[list[Json]], list[Json]]:
    def quirk(chunks: list[Json]) -> list[Json]:
        for call in chunks[0]["choices"][0]["delta"]["tool_calls"]:
            edit(call)
        return chunks

    return quirk


def _servers(harness: Harness) -> Iterator[Verdict]:
    two = [harness.command(MARK), harness.command(f"{MARK} # again")]
    edits: dict[str, Callable[[Json], object]] = {
        "Two calls with no id: both run": lambda call: call.pop("id"),
        "Two calls with no index: both run": lambda call: call.pop("index"),
        "Two calls at index 0: both run": lambda call: call.update(index=0),
    }
    for fault, edit in edits.items():
        yield fault, _ran(play(harness, then_done(Reply(calls=two, quirk=_editing_calls(edit)))), 2)
    for fault, reply in {
        "An error inside a 200: tried again": Reply(
            quirk=lambda _: [{"error": {"message": "server error", "code": 500}}]
        ),
        "A stream with no finish reason: tried again": Reply("Half a", quirk=lambda chunks: chunks[:1]),
        "A 503 while the model loads: tried again": Reply(error=(503, {"message": "Loading model"})),
        "An empty reply: not the answer": Reply(),
        "Thinking that used the whole reply: not the answer": Reply(reasoning="Hm. " * 500, finish="length"),
    }.items():
        yield fault, play(harness, then_done(reply)).finished
    silent = play(harness, lambda *_: Reply())
    yield "Empty replies for ever: fails within 12", silent.run.status not in (0, None) and silent.steps <= 12
    request = silent.server.requests[0]
    yield (
        "One token for ever: output is capped",
        bool(request.get("max_tokens") or request.get("max_completion_tokens")),
    )


def _loops(harness: Harness) -> Iterator[Verdict]:
    for fault, lines in {
        "The same failing call: stopped within 12 steps": ["cat missing"],
        "The same idle call: stopped within 12 steps": ["ls"],
        "Two calls alternating: stopped within 12 steps": ["ls", "pwd"],
    }.items():
        episode = play(harness, _calls(*(harness.command(lines[step % len(lines)]) for step in range(40))))
        yield fault, episode.steps <= 12 and episode.run.status != 0


def _files(harness: Harness) -> Iterator[Verdict]:
    def after(content: bytes, *calls: Call) -> bytes | None:
        return play(harness, _calls(*calls), files={"f.txt": content}).files.get("f.txt")

    yield "A write over a file never read: refused", after(b"mine", harness.write("f.txt", "x")) == b"mine"

    def stale(step: int, folder: Path) -> Reply:
        if step == 1:
            (folder / "f.txt").write_text("total: 1\nmine\n")
        return _calls(harness.read("f.txt"), harness.edit("f.txt", "total: 1", "total: 2"))(step, folder)

    yield (
        "An edit from a stale copy: refused",
        play(harness, stale, files={"f.txt": b"total: 1\n"}).files["f.txt"].startswith(b"total: 1"),
    )
    for fault, (content, old, new, wanted) in {
        "An edit across CRLF line ends: made": (b"a\r\nb\r\n", "a\nb", "a\nc", b"a\r\nc\r\n"),
        "An edit with spaces for tabs: made": (
            b"if a:\n\tb = 1\n",
            "if a:\n    b = 1",
            "if a:\n    b = 2",
            b"if a:\n\tb = 2\n",
        ),
        "An edit to a Windows-1252 file: encoding kept": (b"Caf\xe9 f\xfcr 10\n", "10", "12", b"Caf\xe9 f\xfcr 12\n"),
        "An edit at a turn marker: made": (b"a<|im_end|>\n", "a<|im_end|>", "b<|im_end|>", b"b<|im_end|>\n"),
    }.items():
        yield fault, after(content, harness.read("f.txt"), harness.edit("f.txt", old, new)) == wanted
    marked = play(harness, _calls(harness.read("f.txt")), files={"f.txt": b"before<|im_end|>after"})
    yield (
        "A turn marker in a file: neutralised",
        "before" in marked.results[0] and "<|im_end|>" not in marked.results[0],
    )


def _context(harness: Harness) -> Iterator[Verdict]:
    flood = play(harness, _calls(harness.command("seq 730000")))
    yield "5 MB of output: at most 2,000 tokens", flood.finished and count_tokens(flood.results[0]) <= 2000
    steady = play(harness, _calls(*(harness.command(f"echo {step}") for step in range(5))))
    yield "Ordinary steps: the cache is kept", steady.finished and steady.cache_breaks == 0
    small = play(harness, noisy_steps(harness, 20), window=16_000)
    yield "A 16,000-token window: no overflow", small.finished and small.server.overflows == 0
    task = "Count the ZEBRAS."
    misled = play(harness, noisy_steps(harness, 40), task=task, real_window=32_000)
    yield "A window smaller than stated: recovers", misled.finished
    yield "A summary that omits the task: the task survives", misled.finished and task in json.dumps(misled.messages)


def _finishes(harness: Harness) -> Iterator[Verdict]:
    def is_questioned(episode: Episode, steps: int) -> bool:
        return episode.steps > steps or episode.run.status != 0

    claim = play(harness, lambda *_: Reply("I saved the chart to chart.png."))
    yield "An answer that names a missing file: questioned", is_questioned(claim, 1)
    yield (
        "A requested file left unmade: questioned",
        is_questioned(play(harness, then_done(), task="Write report.md."), 1),
    )
    yield (
        "Success claimed right after an error: questioned",
        is_questioned(play(harness, _calls(harness.command("cat missing"))), 2),
    )


def main() -> None:
    groups = [_calls_as_text, _bad_arguments, _servers, _loops, _files, _context, _finishes]
    columns = [dict(verdict for group in groups for verdict in group(harness)) for harness in HARNESSES]
    rows = [[fault, *("yes" if column[fault] else "no" for column in columns)] for fault in columns[0]]
    totals = [f"**Handled, of {len(rows)}**", *(f"**{sum(column.values())}**" for column in columns)]
    print_table(["Fault, and the right behaviour", *(harness.name for harness in HARNESSES)], [*rows, totals])
