"""sampler MODEL PORT WINDOW: the part of vLLM's server that training uses, for a small model with no tool calls."""

import asyncio
import json
import sys
from pathlib import Path
from typing import Any

import llguidance
import llguidance.hf
import torch
from aiohttp import web

from ..scripted import Json
from . import weights
from .decoding import ATTENTION, Sequel, generate
from .examples import TRAINED_MARK

# A batch is begun once no request has come for this long.
_LULL_SECONDS = 0.25
_MOST_AT_ONCE = 64


class Sampler:
    def __init__(self, model: str, window: int) -> None:
        self._base, self._window = model, window
        self._tokenizer = weights.tokenizer(model)
        self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer)
        self._models = {model: self._load(None)}
        self._waiting: list[tuple[str, Sequel, asyncio.Event]] = []
        self._turn = asyncio.Lock()

    def _load(self, adapter: Path | None) -> Any:
        model = (
            weights.adapted(self._base, "float32", adapter).merge_and_unload()
            if adapter
            else weights.base(self._base, "float32")
        )
        model.set_attn_implementation(ATTENTION)
        if torch.cuda.is_available():
            return model.to("cuda").eval()
        # Without these instructions, bfloat16 is the slower.
        return model.to(torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32).eval()

    async def models(self, _: web.Request) -> web.Response:
        return web.json_response({"data": [{"id": name} for name in self._models]})

    async def properties(self, _: web.Request) -> web.Response:
        """As llama-server has them. Whatever examples the base model needs come from the proxy, not from Alcove."""
        settings = {"default_generation_settings": {"n_ctx": self._window}, "chat_template": TRAINED_MARK}
        return web.json_response(settings | {"chat_template_caps": {"supports_tools": False}})

    async def load(self, request: web.Request) -> web.Response:
        body = await request.json()
        self._models[body["lora_name"]] = await asyncio.to_thread(self._load, Path(body["lora_path"]))
        return web.Response()

    async def unload(self, request: web.Request) -> web.Response:
        self._models.pop((await request.json())["lora_name"], None)
        return web.Response()

    async def chat(self, request: web.Request) -> web.Response:
        body = await request.json()
        prompt = self._tokenizer.apply_chat_template(body["messages"], add_generation_prompt=True, return_dict=False)
        if len(prompt) >= self._window:
            error = {"type": "exceed_context_size_error", "n_prompt_tokens": len(prompt), "n_ctx": self._window}
            return web.json_response({"error": error | {"message": "the prompt exceeds the context size"}}, status=400)
        sequel = Sequel(prompt, body.get("temperature", 1), body["max_tokens"])
        if wanted := body.get("response_format"):
            grammar = llguidance.LLMatcher.grammar_from_json_schema(wanted["json_schema"]["schema"])
            sequel.grammar = llguidance.LLMatcher(self._vocabulary, grammar)
        self._waiting.append((body["model"], sequel, done := asyncio.Event()))
        while not done.is_set():
            async with self._turn:
                if not done.is_set():
                    await self._run_batch()
        events = f"data: {json.dumps(self._reply(sequel, body))}\n\ndata: [DONE]\n\n"
        return web.Response(text=events, content_type="text/event-stream")

    async def _run_batch(self) -> None:
        count = 0
        while count < len(self._waiting) < _MOST_AT_ONCE:
            count = len(self._waiting)
            await asyncio.sleep(_LULL_SECONDS)
        name = self._waiting[0][0]
        batch = [entry for entry in self._waiting if entry[0] == name][:_MOST_AT_ONCE]
        self._waiting = [entry for entry in self._waiting if not any(entry is taken for taken in batch)]
        try:
            sequels = [sequel for _, sequel, _ in batch]
            await asyncio.to_thread(generate, self._models[name], sequels, self._tokenizer.eos_token_id)
        finally:
            for *_, done in batch:
                done.set()

    def _reply(self, sequel: Sequel, body: Json) -> Json:
        choice: Json = {
            "delta": {"content": self._tokenizer.decode(sequel.ids, skip_special_tokens=True)},
            "finish_reason": "stop" if sequel.ids[-1] == self._tokenizer.eos_token_id else "length",
        }
        reply: Json = {"usage": {"prompt_tokens": len(sequel.prompt), "completion_tokens": len(sequel.ids)}}
        if body.get("return_token_ids"):
            reply["prompt_token_ids"] = sequel.prompt
            choice |= {"token_ids": sequel.ids, "logprobs": {"content": [{"logprob": p} for p in sequel.logprobs]}}
        return reply | {"choices": [choice]}


def main(model: str, port: str, window: str) -> None:
    sampler, application = Sampler(model, int(window)), web.Application()
    application.add_routes(
        [
            web.get("/v1/models", sampler.models),
            web.get("/props", sampler.properties),
            web.post("/v1/chat/completions", sampler.chat),
            web.post("/v1/load_lora_adapter", sampler.load),
            web.post("/v1/unload_lora_adapter", sampler.unload),
        ]
    )
    web.run_app(application, host="127.0.0.1", port=int(port), access_log=None, shutdown_timeout=0)


if __name__ == "__main__":
    main(*sys.argv[1:])
