"""Starts the sampler, and gives it checkpoints to serve."""

import contextlib
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import httpx

from .. import Refusal
from .config import fill
from .run import Run

_PATIENCE_SECONDS = 3600


@contextlib.contextmanager
def sampler(run: Run) -> Iterator[str]:
    """Gives its URL."""
    settings, log = run.config.sampler, run.out / "sampler.log"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        values = {"port": probe.getsockname()[1], "model": run.config.model, "window": settings.window}
    url = fill(settings.url, **values)
    if not settings.command:
        if not _answers(url):
            raise Refusal(f"No sampler answers at {url}. Start it, or give sampler.command.")
        yield url
        return
    command = ["setpriv", "--pdeathsig", "TERM", *(fill(word, **values) for word in settings.command)]
    variables = os.environ | {"VLLM_ALLOW_RUNTIME_LORA_UPDATING": "True", "VLLM_NO_USAGE_STATS": "1"}
    with log.open("a") as output, subprocess.Popen(command, env=variables, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not _answers(url):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise Refusal(f"The sampler did not start: {log.read_text().strip()[-300:]}\nSee {log}.")
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


def _answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/models", trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextlib.contextmanager
def serving(url: str, adapter: Path, name: str) -> Iterator[None]:
    """The sampler caches prompts by the name, so each set of weights needs its own."""
    with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
        # A run that was killed may have left it.
        client.post("unload_lora_adapter", json={"lora_name": name})
        reply = client.post("load_lora_adapter", json={"lora_name": name, "lora_path": str(adapter)})
        if not reply.is_success:
            raise Refusal(f"The sampler would not load {adapter}: {reply.text[:300]}")
        try:
            yield
        finally:
            with contextlib.suppress(httpx.TransportError):
                client.post("unload_lora_adapter", json={"lora_name": name})
