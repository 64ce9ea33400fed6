"""A folder and a home of their own, and the ways to give them a past."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .. import ALCOVE, Refusal
from .model import task_of

STEPS_A_TURN = 10


@dataclass
class Scene:
    root: Path
    model_url: str
    outside_url: str

    def __post_init__(self) -> None:
        self.folder, self.home = self.root / "work", self.root / "state"
        self.folder.mkdir()
        self.home.mkdir()

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [ALCOVE, *arguments],
            cwd=self.folder,
            env={"ALCOVE_HOME": str(self.home), "HOME": str(self.root), "PATH": os.defpath, "TZ": "UTC"},
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def alcove(self, *arguments: str) -> str:
        process = self.start(*arguments)
        output, remarks = process.communicate()
        if process.returncode:
            raise Refusal(f"alcove {' '.join(arguments):.200} failed:\n{output[-1000:]}{remarks}")
        return output + remarks

    def clear(self, *names: str) -> None:
        """Removes caches."""
        for name in names:
            shutil.rmtree(self.home / name, ignore_errors=True)

    def latest_conversation(self) -> str:
        return self.alcove("history").split()[0]

    def converse(self, steps: int = STEPS_A_TURN) -> str:
        """One real turn, repeated in the log until that has so many steps. Returns the id."""
        self.alcove("run", task_of(STEPS_A_TURN), "--server", self.model_url)
        conversation = self.latest_conversation()
        log = self.home / "conversations" / conversation / "log.jsonl"
        header, *turn = log.read_text().splitlines(keepends=True)
        log.write_text(header + "".join(turn) * (steps // STEPS_A_TURN))
        return conversation

    def fill_history(self, conversations: int) -> None:
        """With copies of one real conversation."""
        original = self.home / "conversations" / self.converse()
        for number in range(conversations - 1):
            copy = original.with_name(f"{number:010x}")
            copy.mkdir()
            shutil.copy(original / "log.jsonl", copy)

    def enable_web(self) -> None:
        self.alcove("enable", "web", "--provider", "searxng", "--url", self.outside_url, "--approve", "auto")
        self.alcove("trust", self.outside_url)

    def connect(self, service: str) -> None:
        (self.root / "key").write_text("a-key-for-the-fake")
        self.alcove("connect", service, "--url", self.outside_url, "--key-file", str(self.root / "key"))

    def fill_ledger(self, requests: int) -> None:
        """With copies of one real search."""
        self.enable_web()
        self.alcove("web", "search", "walrus")
        for file in (self.home / "ledger").rglob("*.jsonl"):
            line = json.loads(file.read_text().splitlines()[-1])
            file.write_text("".join(json.dumps(line | {"id": f"{number:016x}"}) + "\n" for number in range(requests)))
