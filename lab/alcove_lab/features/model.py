"""The benchmark's model. It takes as many steps as it is told to, and answers `alcove map` with a true quote."""

import json
import re

from ..scripted import Json, Reply, Server

ANSWER = "All the steps are taken."
# So that no step waits for this script to count tokens.
_TOKENS = 1000


def task_of(steps: int) -> str:
    return f"Take {steps} steps."


def _decide(request: Json, number: int) -> Reply:
    messages = request["messages"]
    last_said = max(index for index, message in enumerate(messages) if message["role"] == "user")
    said = messages[last_said]["content"]
    if fee := re.search(r"The fee is ([\d.]+) euros", said):
        return Reply(json.dumps({"fee": {"quote": fee[0], "value": float(fee[1])}}))
    wanted = re.search(r"Take (\d+) steps", said)
    if wanted and (len(messages) - last_said) // 2 < int(wanted[1]):
        command = f"echo {number} >> steps.txt; seq {number} {number + 40}"
        return Reply(reasoning="One more. " * 10, calls=[("bash", json.dumps({"command": command}))])
    return Reply(ANSWER)


class Model(Server):
    def __init__(self) -> None:
        super().__init__(_decide, count=lambda _: _TOKENS)

    def answer(self, request: Json, arrived_at: float) -> tuple[int, str, str]:
        # `map` offers no tools, and would be given a summary.
        return super().answer({"tools": ["none"]} | request, arrived_at)
