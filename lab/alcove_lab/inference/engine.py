"""Has a real llama-server read each prompt and write each reply, held to the script token by token."""

import http.client
import json
import os
import socket
import time
from dataclasses import dataclass
from importlib.metadata import distribution
from pathlib import Path

from jinja2.sandbox import ImmutableSandboxedEnvironment

from .. import Refusal
from ..scripted import Json, Reply

# The small models' own templates drop tools, so each is shown what the catalogue's best would be.
_TEMPLATE = "trl/chat_templates/qwen3_8.jinja"
_END_OF_TURN = "<|im_end|>"


@dataclass
class Engine:
    socket: Path
    read_tokens: int = 0
    read_seconds: float = 0
    written_tokens: int = 0
    written_seconds: float = 0

    def wait_until_loaded(self) -> None:
        for _ in range(600):
            try:
                self._post("/completion", {"prompt": "Once", "n_predict": 2})
                return
            except (OSError, Refusal):
                time.sleep(0.5)
        raise Refusal(f"The engine at {self.socket} did not load in five minutes.")

    def perform(self, request: Json, reply: Reply) -> None:
        prompt = _render(request["messages"], request["tools"], add_generation_prompt=True)
        whole = _render([*request["messages"], reply.message()], request["tools"], add_generation_prompt=False)
        text = whole.removeprefix(prompt).rstrip().removesuffix(_END_OF_TURN)
        tokens = self._post("/tokenize", {"content": text})["tokens"]
        grammar = "root ::= " + " ".join(f"<[{token}]>" for token in tokens)
        result = self._post("/completion", {"prompt": prompt, "grammar": grammar, "temperature": 0})
        if not whole.startswith(prompt) or result["content"] != text:
            raise Refusal(f"The engine wrote {result['content']!r} for {text!r}.")
        timings = result["timings"]
        self.read_tokens += timings["prompt_n"]
        self.read_seconds += timings["prompt_ms"] / 1000
        self.written_tokens += timings["predicted_n"]
        self.written_seconds += timings["predicted_ms"] / 1000

    def _post(self, path: str, body: Json) -> Json:
        connection = http.client.HTTPConnection("localhost")
        folder = os.open(self.socket.parent, os.O_PATH)
        try:
            connection.sock = socket.socket(socket.AF_UNIX)
            # The whole path may be too long for a socket.
            connection.sock.connect(f"/proc/self/fd/{folder}/{self.socket.name}")
            connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer: Json = json.load(response)
        finally:
            connection.close()
            os.close(folder)
        if response.status != 200:
            raise Refusal(f"The engine answered {answer}.")
        return answer


def _render(messages: list[Json], tools: list[Json], add_generation_prompt: bool) -> str:
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
    environment.filters["tojson"] = lambda value: json.dumps(value, ensure_ascii=False)
    template = environment.from_string(distribution("trl").locate_file(_TEMPLATE).read_text())
    messages = json.loads(json.dumps(messages))
    for message in messages:
        # As llama-server does.
        message["role"] = message["role"].replace("developer", "system")
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return template.render(
        messages=messages,
        tools=tools,
        add_generation_prompt=add_generation_prompt,
        preserve_thinking=True,
        reasoning_effort="medium",
    )
