"""Stands between a harness and its model, so that all harnesses are counted alike and none holds a key."""

import contextlib
import itertools
import json
import secrets
import socket
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

import aiohttp
from aiohttp import web

from ..scripted import Json
from .calls import Call

# What tells a harness about the server. Nothing that changes it is passed on.
_PASSED_ON = ("/v1/models", "/props", "/health")
# By these Alcove alone would find that a model sees.
_TELLS_OF_VISION = ("/model_info", "/tokenize")
# A plain 500 is not among them: llama-server answers so when it cannot parse what the model wrote.
_OUTAGES = (401, 403, 404, 429, 502, 503, 504)
_CHAT = "/v1/chat/completions"


@dataclass(frozen=True)
class Upstream:
    # Ends in /v1, or the vendor's like of it.
    url: str
    key_file: str | None = None
    # Put into every chat request, over what the harness asked for. None takes a field out.
    overrides: Json = field(default_factory=dict)
    # Turns to put after the system prompt. They are left out of the record.
    examples: list[Json] = field(default_factory=list)
    # Further requests are refused. Unlike a harness's own limit, this puts no warning into the prompts before it.
    most_calls: int | None = None
    # Lowers the harness's limit on a reply, and never raises it.
    most_output: int | None = None

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {Path(self.key_file).read_text().strip()}"} if self.key_file else {}

    def address(self, path: str) -> str:
        base = self.url.rstrip("/")
        return base + path.removeprefix("/v1") if path.startswith("/v1/") else base.removesuffix("/v1") + path


class Proxy:
    def __init__(self, upstream: Upstream, log: Path, *, vision: bool) -> None:
        self._upstream, self._log = upstream, log
        self._passed_on = _PASSED_ON + _TELLS_OF_VISION * vision
        self._previous_ids: list[int] = []
        self._previous: list[Json] = []
        self._count = 0
        # Why the model last failed to answer, unless it has answered since. That is no fault of the harness.
        self.outage: str | None = None

    @contextlib.asynccontextmanager
    async def serving(self, listener: socket.socket, host: str = "127.0.0.1") -> AsyncIterator[str]:
        """Gives the URL for the harness. It holds a secret, since other containers may reach `host` too."""
        listener.bind((host, 0))
        secret = secrets.token_hex(8)
        application = web.Application(client_max_size=1 << 28)
        application.router.add_route("*", f"/{secret}{{path:/.*}}", self._handle)
        runner = web.AppRunner(application, handler_cancellation=True, shutdown_timeout=1, access_log=None)
        await runner.setup()
        async with aiohttp.ClientSession(
            headers=self._upstream.headers, timeout=aiohttp.ClientTimeout()
        ) as self._client:
            try:
                await web.SockSite(runner, listener).start()
                yield f"http://{host}:{listener.getsockname()[1]}/{secret}/v1"
            finally:
                await runner.cleanup()

    async def _handle(self, request: web.Request) -> web.StreamResponse:
        path = request.match_info["path"]
        try:
            if path == _CHAT:
                return await self._chat(request)
            if path not in self._passed_on:
                raise web.HTTPNotFound
            body = await request.json() if request.can_read_body else None
            async with self._client.request(request.method, self._upstream.address(path), json=body) as reply:
                return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)
        except aiohttp.ClientConnectionResetError:
            # The harness hung up.
            return web.Response(status=499)
        except aiohttp.ClientError as error:
            self.outage = f"{self._upstream.url} did not answer: {error}"
            raise web.HTTPBadGateway(text=self.outage) from None

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        if self._count == self._upstream.most_calls:
            raise web.HTTPBadRequest(text="The trial has used all its steps.")
        self._count += 1
        body = {
            key: value for key, value in (await request.json() | self._upstream.overrides).items() if value is not None
        }
        if body.get("stream"):
            body["stream_options"] = body.get("stream_options", {}) | {"include_usage": True}
        if most := self._upstream.most_output:
            body["max_tokens"] = min(most, body.get("max_tokens", most))
        messages = body["messages"]
        kept = _shared(messages, self._previous)
        call, started, self._previous = Call(kept, messages[kept:]), time.perf_counter(), messages
        body["messages"] = [*messages[:1], *self._upstream.examples, *messages[1:]]
        try:
            async with self._client.post(self._upstream.address(_CHAT), json=body, read_bufsize=1 << 24) as reply:
                call.status = reply.status
                self.outage = f"{self._upstream.url} answered {reply.status}" if reply.status in _OUTAGES else None
                if reply.content_type == "text/event-stream":
                    return await _relay(reply, request, call)
                whole = await reply.read()
                if reply.ok:
                    call.take(json.loads(whole))
                else:
                    call.text = whole.decode(errors="replace")
                return web.Response(status=reply.status, body=whole, content_type=reply.content_type)
        finally:
            call.seconds = time.perf_counter() - started
            _estimate_if_uncounted(call, body)
            if ids := call.prompt_ids:
                call.kept_ids, self._previous_ids = _shared(ids, self._previous_ids), ids
                call.prompt_ids = ids[call.kept_ids :]
            call.append_to(self._log)


def _shared[T](one: list[T], other: list[T]) -> int:
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


async def _relay(reply: aiohttp.ClientResponse, request: web.Request, call: Call) -> web.StreamResponse:
    response = web.StreamResponse(status=reply.status, headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    async for line in reply.content:
        if (data := line.removeprefix(b"data:").strip()).startswith(b"{"):
            call.take(json.loads(data))
        await response.write(line)
    return response


def _estimate_if_uncounted(call: Call, body: Json) -> None:
    """A reply that is cut off comes with no count, but was not free."""
    if call.status == 200 and not call.prompt_tokens:
        texts = [part for m in body["messages"] for part in _texts(m)]
        call.prompt_tokens = len(json.dumps([body.get("tools"), texts], ensure_ascii=False)) // 4
        call.output_tokens = len(call.text + call.reasoning + "".join(c["arguments"] for c in call.tool_calls)) // 4


def _texts(message: Json) -> list[object]:
    content = message.get("content")
    return [
        message.get("tool_calls"),
        *([part.get("text") for part in content] if isinstance(content, list) else [content]),
    ]
