"""Installs Pi and Hermes, and says how each is pointed at a model."""

import functools
import json
import os
import subprocess
import sys
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from . import TARGET
from .scripted import Json

PI = "@earendil-works/pi-coding-agent@1.11.0"
HERMES = "hermes-agent==0.19.0"
# An o200k tokenizer, which favours no model family.
TOKENIZER = "https://huggingface.co/openai/privacy-filter/resolve/main/tokenizer.json"

PEERS = TARGET / "peers"
PROGRAMS = PEERS / "env" / "bin"


def install_peers() -> None:
    marker = PEERS / "installed"
    if marker.exists() and marker.read_text() == PI + HERMES:
        return
    environment = os.environ | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
    commands: list[list[str | Path]] = [
        [TARGET / "debug/examples/conda_env", PEERS, "nodejs >=22", "time"],
        [PROGRAMS / "npm", "install", "--silent", "--prefix", PEERS / "pi", PI],
        [sys.executable, "-m", "venv", PEERS / "hermes"],
        [PEERS / "hermes/bin/pip", "install", "--quiet", HERMES],
    ]
    for command in commands:
        subprocess.run(command, check=True, env=environment, stdout=sys.stderr)
    urllib.request.urlretrieve(TOKENIZER, PEERS / "tokenizer.json")
    marker.write_text(PI + HERMES)


@functools.cache
def _tokenizer() -> Tokenizer:
    return Tokenizer.from_file(str(PEERS / "tokenizer.json"))


@functools.lru_cache(maxsize=4096)
def _count(text: str) -> int:
    return len(_tokenizer().encode(text).ids)


def count_tokens(value: object) -> int:
    """Anything but text is counted as compact JSON."""
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return _count(text)


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    window: int
    vision: bool = False


@dataclass(frozen=True)
class Launch:
    # Under the home folder.
    settings_file: str
    settings: Json
    # Up to the task.
    command: list[str]


def pi(endpoint: Endpoint) -> Launch:
    model = {"id": endpoint.model, "contextWindow": endpoint.window, "input": ["text"] + ["image"] * endpoint.vision}
    provider = {"baseUrl": endpoint.url, "api": "openai-completions", "apiKey": "x", "models": [model]}
    command = [
        str(PROGRAMS / "node"),
        str(PEERS / "pi/node_modules/.bin/pi"),
        "--model",
        f"local/{endpoint.model}",
        "-p",
    ]
    return Launch(".pi/agent/models.json", {"providers": {"local": provider}}, command)


def hermes(endpoint: Endpoint) -> Launch:
    model = {
        "provider": "custom",
        "default": endpoint.model,
        "base_url": endpoint.url,
        "api_key": "x",
        "context_length": endpoint.window,
        "supports_vision": endpoint.vision,
    }
    settings = {"model": model, "security": {"allow_lazy_installs": False, "allow_private_urls": True}}
    return Launch(".hermes/config.yaml", settings, [str(PEERS / "hermes/bin/hermes"), "-z"])
