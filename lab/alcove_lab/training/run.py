"""One run: its folder, and the tasks of each stage."""

import dataclasses
import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

import pydantic

from .. import Refusal
from ..tasks.drawing import Ticket, sample
from .config import Config


@dataclass(frozen=True)
class Run:
    config: Config
    seed: int
    out: Path

    def begin(self) -> None:
        """A folder belongs to one configuration and seed, so that resuming never mixes two runs."""
        record = self.out / "run.json"
        if record.exists():
            if Run.open(self.out) != self:
                raise Refusal(f"{self.out} holds a run with another configuration or seed. Choose another --out.")
        elif self.out.exists() and any(self.out.iterdir()):
            raise Refusal(f"{self.out} is not an empty folder. Choose another.")
        else:
            self.out.mkdir(parents=True, exist_ok=True)
            record.write_bytes(pydantic.TypeAdapter(Run).dump_json(self, indent=1))

    @staticmethod
    def open(out: Path) -> "Run":
        return dataclasses.replace(pydantic.TypeAdapter(Run).validate_json((out / "run.json").read_text()), out=out)

    def checkpoints(self, stage: str) -> list[Path]:
        """Oldest first. The trainer writes its state last, so one without that was cut short."""
        states = (self.out / stage).glob("checkpoint-*/trainer_state.json")
        return sorted((state.parent for state in states), key=lambda folder: int(folder.name.split("-")[1]))

    def training_tasks(self, purpose: str, count: int) -> list[Ticket]:
        """Each purpose has a world of its own."""
        seed = int(hashlib.sha256(f"{self.seed} {purpose}".encode()).hexdigest()[:8], 16)
        return list(sample("train", seed, count, self.config.episodes.grades, self.config.episodes.mix))

    @functools.cached_property
    def validation_tasks(self) -> list[Ticket]:
        episodes = self.config.episodes
        return list(
            sample("validation", self.seed, self.config.evaluation.validation_tasks, episodes.grades, episodes.mix)
        )

    @functools.cached_property
    def test_tasks(self) -> list[Ticket]:
        """First the families that are trained on, and then those that never are."""
        sizes, grades = self.config.evaluation, self.config.episodes.grades
        return [
            *sample("test", self.seed, sizes.test_tasks, grades, test_only=False),
            *sample("test", self.seed, sizes.unseen_family_tasks, grades, test_only=True),
        ]
