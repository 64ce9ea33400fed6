"""Installs the peers, and runs any of the three harnesses in a home of its own."""

import fcntl
import functools
import json
import os
import resource
import signal
import socket
import struct
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

from . import ALCOVE, TARGET
from .scripted import MODEL, Call, Json, Server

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


def isolate() -> None:
    """Leaves this process and its children with loopback alone: both peers reach for the network."""
    user, group = os.geteuid(), os.getegid()
    os.unshare(os.CLONE_NEWNET | (os.CLONE_NEWUSER if user else 0))
    if user:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    set_interface_flags, up = 0x8914, 1
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_interface_flags, struct.pack("16sH22x", b"lo", up))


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
class Run:
    # None if it had to be killed.
    status: int | None
    answer: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Harness:
    name: str
    # Its names for the tools that run a command, read, write and edit.
    tools: tuple[str, str, str, str]
    edit_arguments: Callable[[str, str], Json]
    # Writes its settings into a home, and returns its command line up to the task.
    configure: Callable[[Path, Server], list[str | Path]]

    @property
    def shell(self) -> str:
        return self.tools[0]

    def command(self, line: str) -> Call:
        return self.shell, json.dumps({"command": line})

    def read(self, path: str) -> Call:
        return self.tools[1], json.dumps({"path": path})

    def write(self, path: str, content: str) -> Call:
        return self.tools[2], json.dumps({"path": path, "content": content})

    def edit(self, path: str, old: str, new: str) -> Call:
        return self.tools[3], json.dumps({"path": path} | self.edit_arguments(old, new))

    def run(self, server: Server, home: Path, folder: Path, task: str = "Do the task.", patience: float = 600) -> Run:
        home.mkdir(exist_ok=True)
        usage = home / "usage"
        # GNU time, because a child of this process would inherit its peak memory.
        command = [PROGRAMS / "time", "-q", "-f", "%M", "-o", usage, *self.configure(home, server), task]
        environment = {"HOME": str(home), "PATH": f"{PROGRAMS}:/usr/bin:/bin", "LANG": "C.UTF-8"}
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            text=True,
            start_new_session=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as process:
            try:
                answer, _ = process.communicate(timeout=patience)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                return Run(None, "", patience, 0, 0)
        seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Run(process.returncode, answer, seconds, cpu, int(usage.read_text()) * 1024 / 1e6)


def _write(path: Path, settings: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def _alcove(_: Path, server: Server) -> list[str | Path]:
    return [ALCOVE, "run", "--server", server.url]


def _pi(home: Path, server: Server) -> list[str | Path]:
    models = [{"id": MODEL, "contextWindow": server.window}]
    provider = {"baseUrl": server.url, "api": "openai-completions", "apiKey": "x", "models": models}
    _write(home / ".pi/agent/models.json", {"providers": {"local": provider}})
    return [PEERS / "pi/node_modules/.bin/pi", "--model", f"local/{MODEL}", "-p"]


def _hermes(home: Path, server: Server) -> list[str | Path]:
    model = {
        "provider": "custom",
        "default": MODEL,
        "base_url": server.url,
        "api_key": "x",
        "context_length": server.window,
    }
    _write(home / ".hermes/config.yaml", {"model": model, "security": {"allow_lazy_installs": False}})
    return [PEERS / "hermes/bin/hermes", "-z"]


HARNESSES = [
    Harness("Alcove", ("bash", "read", "write", "edit"), lambda old, new: {"old": old, "new": new}, _alcove),
    Harness(
        "Pi", ("bash", "read", "write", "edit"), lambda old, new: {"edits": [{"oldText": old, "newText": new}]}, _pi
    ),
    Harness(
        "Hermes",
        ("terminal", "read_file", "write_file", "patch"),
        lambda old, new: {"mode": "replace", "old_string": old, "new_string": new},
        _hermes,
    ),
]
