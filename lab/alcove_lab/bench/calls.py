"""One request to the model with its reply, as the proxy records it."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..scripted import Json


@dataclass
class Call:
    # How many messages of the call before this one it starts with, and the rest.
    kept: int
    messages: list[Json]
    status: int = 0
    text: str = ""
    reasoning: str = ""
    # Each with `name` and `arguments`.
    tool_calls: list[dict[str, str]] = field(default_factory=list)
    prompt_tokens: int = 0
    # None if the server does not say.
    cached_tokens: int | None = None
    output_tokens: int = 0
    seconds: float = 0
    # From a server that was asked for them, as vLLM can be. The prompt's are kept as its messages are.
    kept_ids: int = 0
    prompt_ids: list[int] = field(default_factory=list)
    output_ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    def take(self, chunk: Json) -> None:
        """A whole reply, or one event of its stream."""
        if usage := chunk.get("usage"):
            self.prompt_tokens, self.output_tokens = usage["prompt_tokens"], usage["completion_tokens"]
            self.cached_tokens = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        self.prompt_ids = chunk.get("prompt_token_ids") or self.prompt_ids
        for choice in (chunk.get("choices") or [])[:1]:
            piece = choice.get("delta") or choice.get("message") or {}
            self.text += piece.get("content") or ""
            self.reasoning += piece.get("reasoning_content") or piece.get("reasoning") or ""
            self.output_ids += choice.get("token_ids") or []
            self.logprobs += [token["logprob"] for token in (choice.get("logprobs") or {}).get("content") or []]
            for call in piece.get("tool_calls") or []:
                function = call.get("function") or {}
                if function.get("name") or not self.tool_calls:
                    self.tool_calls.append({"name": function.get("name") or "", "arguments": ""})
                self.tool_calls[-1]["arguments"] += function.get("arguments") or ""

    def append_to(self, log: Path) -> None:
        with log.open("a") as lines:
            lines.write(json.dumps(asdict(self)) + "\n")


def read_calls(log: Path) -> list[Call]:
    return [Call(**json.loads(line)) for line in log.read_text().splitlines()] if log.exists() else []


@dataclass(frozen=True)
class Usage:
    steps: int
    prompt_tokens: int
    cached_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, calls: list[Call]) -> "Usage":
        """Where the server does not say, a prompt that goes on from the last is taken to have that much cached."""
        cached = held = previous = 0
        for call in calls:
            goes_on = call.kept == held > 0
            cached += min(previous, call.prompt_tokens) * goes_on if call.cached_tokens is None else call.cached_tokens
            held, previous = call.kept + len(call.messages), call.prompt_tokens
        return cls(len(calls), sum(c.prompt_tokens for c in calls), cached, sum(c.output_tokens for c in calls))
