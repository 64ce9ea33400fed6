"""One harness, one scripted model, one fresh folder."""

import json
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .harnesses import Harness, Run
from .peers import count_tokens
from .scripted import Json, Reply, Server, serving

DONE = "Done."

# Is given the step's number and the folder.
type Script = Callable[[int, Path], Reply]


def then_done(*replies: Reply) -> Script:
    return lambda step, _: replies[step] if step < len(replies) else Reply(DONE)


def text_of(message: Json) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def prompt_tokens(request: Json) -> int:
    """Near what a template renders: the text itself, not its JSON."""
    calls = [call["function"] for message in request["messages"] for call in message.get("tool_calls") or []]
    texts = [*map(text_of, request["messages"]), *(call["name"] + call["arguments"] for call in calls)]
    return sum(count_tokens(text) + 4 for text in texts) + count_tokens(request.get("tools") or "")


@dataclass(frozen=True)
class Episode:
    run: Run
    server: Server
    files: dict[str, bytes]

    @property
    def finished(self) -> bool:
        return self.run.status == 0 and DONE in self.run.answer

    @property
    def steps(self) -> int:
        return len(self.server.requests)

    @property
    def messages(self) -> list[Json]:
        """Those of the last request."""
        return list(self.server.requests[-1]["messages"]) if self.server.requests else []

    @property
    def results(self) -> list[str]:
        return [text_of(message) for message in self.messages if message["role"] == "tool"]

    @property
    def cache_breaks(self) -> int:
        """How many requests are not the one before with more at its end."""
        pairs = zip(self.server.requests, self.server.requests[1:], strict=False)
        return sum(
            before["tools"] != after["tools"] or after["messages"][: len(before["messages"])] != before["messages"]
            for before, after in pairs
        )

    @property
    def history_is_valid(self) -> bool:
        """llama-server refuses a request in which any past call's arguments are not JSON."""
        messages = (message for request in self.server.requests for message in request["messages"])
        try:
            calls = [call for message in messages for call in message.get("tool_calls") or []]
            return all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in calls)
        except ValueError:
            return False


def play(
    harness: Harness,
    script: Script,
    *,
    files: Mapping[str, bytes] | None = None,
    task: str = "Do the task.",
    window: int = 131_072,
    real_window: int | None = None,
) -> Episode:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name) / "work"
        folder.mkdir()
        for path, content in (files or {}).items():
            (folder / path).write_bytes(content)
        server = Server(lambda _, step: script(step, folder), window, count=prompt_tokens, real_window=real_window)
        with serving(server):
            run = harness.run(server, Path(name) / "home", folder, task, patience=120)
        return Episode(run, server, {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()})


def noisy_steps(harness: Harness, steps: int) -> Script:
    """Each prints about 50 kB that no other step prints."""
    line = 'for n in $(seq 900); do echo "step {} wrote line $n of the usual words about nothing"; done'
    return then_done(*(Reply(calls=[harness.command(line.format(step))]) for step in range(steps)))
