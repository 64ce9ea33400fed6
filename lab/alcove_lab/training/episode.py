"""One attempt at one task."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..bench.calls import Call, Usage


@dataclass(frozen=True)
class Episode:
    task: str
    family: str
    attempt: int
    score: float
    calls: list[Call]
    finished: bool = True

    @property
    def credit(self) -> float:
        """If a run that is cut off kept its score, a second try would be free, and a model learns never to stop."""
        return self.score * self.finished

    @property
    def tokens(self) -> int:
        usage = Usage.of(self.calls)
        return usage.prompt_tokens + usage.output_tokens

    def reward(self, token_cost: float) -> float:
        return self.credit - token_cost * (self.tokens - Usage.of(self.calls).cached_tokens) / 1000

    def append_to(self, log: Path) -> None:
        with log.open("a") as lines:
            lines.write(json.dumps(asdict(self)) + "\n")


def read_episodes(log: Path) -> list[Episode]:
    """A last line that was cut short is dropped from the file."""
    if not log.exists():
        return []
    with log.open("rb+") as file:
        whole = file.read().rpartition(b"\n")[0]
        file.truncate(len(whole) + bool(whole))
    records = map(json.loads, whole.splitlines())
    return [Episode(**record | {"calls": [Call(**call) for call in record["calls"]]}) for record in records]
