"""A chat-completions server that answers at once, so that only the harness is measured."""

import json
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

type Json = dict[str, Any]
# A tool's name, and its arguments as written.
type Call = tuple[str, str]

MODEL = "scripted"


@dataclass
class Reply:
    text: str = ""
    reasoning: str = ""
    calls: list[Call] = field(default_factory=list)
    finish: str | None = None
    # A status and a body to send instead.
    error: tuple[int, Json] | None = None
    # Rewrites the stream's events, to give it a server's quirks.
    quirk: Callable[[list[Json]], list[Json]] | None = None

    def message(self) -> Json:
        message: Json = {"role": "assistant", "content": self.text or None}
        if self.reasoning:
            message["reasoning_content"] = self.reasoning
        for index, (name, arguments) in enumerate(self.calls):
            call = {"index": index, "id": f"call_{time.monotonic_ns()}_{index}", "type": "function"}
            message.setdefault("tool_calls", []).append(call | {"function": {"name": name, "arguments": arguments}})
        return message


@dataclass
class Server:
    """`decide` is given each request that allows a call, and how many came before it."""

    decide: Callable[[Json, int], Reply]
    window: int = 131_072
    url: str = ""
    requests: list[Json] = field(default_factory=list)
    # Seconds from each reply to the next request: the harness's own share of a step.
    gaps: list[float] = field(default_factory=list)
    replied_at: float | None = None
    # Counts a request's tokens. One that is over the window is refused, as llama-server would.
    count: Callable[[Json], int] = lambda request: len(json.dumps(request)) // 4
    real_window: int | None = None
    overflows: int = 0
    # Of every request that was answered, summaries included.
    tokens: list[int] = field(default_factory=list)

    def answer(self, request: Json, arrived_at: float) -> tuple[int, str, str]:
        tokens, window = self.count(request), self.real_window or self.window
        if tokens > window:
            self.overflows += 1
            message = f"request ({tokens} tokens) exceeds the available context size ({window} tokens)"
            error = {"code": 400, "type": "exceed_context_size_error", "message": message, "n_ctx": window}
            return 400, "application/json", json.dumps({"error": error | {"n_prompt_tokens": tokens}})
        self.tokens.append(tokens)
        if request.get("tools") and request.get("tool_choice") != "none":
            if self.replied_at is not None:
                self.gaps.append(arrived_at - self.replied_at)
            self.requests.append(request)
            reply = self.decide(request, len(self.requests) - 1)
        else:
            reply = Reply("A summary.")
        if reply.error:
            return reply.error[0], "application/json", json.dumps({"error": reply.error[1]})
        usage = {"prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10}
        finish = reply.finish or ("tool_calls" if reply.calls else "stop")
        base = {"id": "reply", "created": 1, "model": MODEL}
        if not request.get("stream"):
            choice = {"index": 0, "message": reply.message(), "finish_reason": finish}
            return 200, "application/json", json.dumps(base | {"choices": [choice], "usage": usage})
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": reply.message(), "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
            {"choices": [], "usage": usage},
        ]
        events = [*(json.dumps(base | chunk) for chunk in (reply.quirk or list)(chunks)), "[DONE]"]
        return 200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events)


@contextmanager
def serving(server: Server) -> Iterator[Server]:
    class Handler(BaseHTTPRequestHandler):
        disable_nagle_algorithm = True

        def log_message(self, *_: object) -> None:
            pass

        def respond(self, status: int, kind: str, body: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

        def do_GET(self) -> None:
            listing = {"data": [{"id": MODEL, "object": "model", "max_model_len": server.window}]}
            found = self.path == "/v1/models"
            self.respond(200 if found else 404, "application/json", json.dumps(listing if found else {}))

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            arrived_at = time.perf_counter()
            if self.path != "/v1/chat/completions":
                self.respond(404, "application/json", "{}")
                return
            answer = server.answer(json.loads(body), arrived_at)
            server.replied_at = time.perf_counter()
            self.respond(*answer)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        server.url = f"http://127.0.0.1:{listener.server_port}/v1"
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            listener.shutdown()
