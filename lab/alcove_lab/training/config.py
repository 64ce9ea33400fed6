"""A run's configuration: a preset, or a file like one."""

import socket
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Literal, Self

import pydantic

from .. import Refusal
from ..scripted import Json
from ..tasks.task import Category

PRESETS = Path(__file__).with_name("presets")


class _Section(pydantic.BaseModel, extra="forbid"):
    pass


class Sampler(_Section):
    """A server that answers as vLLM does, with token ids and adapters that can be loaded."""

    # Empty for one that is running already, at `url`.
    command: list[str] = []
    url: str = "http://127.0.0.1:{port}/v1"
    window: pydantic.PositiveInt
    max_output: pydantic.PositiveInt
    # Whether the model has no tool calls of its own, and so needs examples until it is trained.
    examples: bool = False


class Episodes(_Section):
    environment: str = "local"
    proxy_address: str = "127.0.0.1"
    # For each process.
    concurrency: pydantic.PositiveInt
    max_steps: pydantic.PositiveInt
    seconds: pydantic.PositiveInt
    grades: list[Literal[1, 2, 3, 4]]
    mix: dict[Category, pydantic.NonNegativeFloat] | None = None


class Collection(_Section):
    tasks: pydantic.PositiveInt
    rollouts: pydantic.PositiveInt
    temperature: pydantic.PositiveFloat


class FineTuning(_Section):
    least_score: float
    per_family: pydantic.PositiveInt
    # How often a family's few trajectories may be repeated to reach `per_family`.
    most_repeats: pydantic.PositiveInt
    # For PEFT's LoraConfig, and TRL's SFTConfig.
    lora: Json
    trainer: Json


class Reinforcement(_Section):
    # For each process and step.
    groups: pydantic.PositiveInt
    rollouts: int = pydantic.Field(ge=2)
    # How many tasks may be tried for each group that is wanted.
    most_tries: pydantic.PositiveInt
    temperature: pydantic.PositiveFloat
    # Reward lost for a thousand tokens that were not cached.
    token_cost: pydantic.NonNegativeFloat
    # For TRL's GRPOConfig.
    trainer: Json

    @pydantic.model_validator(mode="after")
    def _whole_batches(self) -> Self:
        if "max_steps" not in self.trainer:
            raise ValueError("rl.trainer needs max_steps")
        if self.groups * self.rollouts % self.trainer.setdefault("per_device_train_batch_size", 1):
            raise ValueError("groups times rollouts must be a multiple of rl.trainer.per_device_train_batch_size")
        return self


class Evaluation(_Section):
    validation_tasks: pydantic.PositiveInt
    test_tasks: pydantic.PositiveInt
    unseen_family_tasks: pydantic.PositiveInt
    # In place of the one that Alcove asks for.
    temperature: pydantic.NonNegativeFloat | None = None


class Config(_Section):
    version: Literal[1]
    model: str
    dtype: Literal["float32", "bfloat16"]
    # Starts each of the two training stages, before `-m MODULE`.
    launcher: list[str] = ["{python}"]
    sampler: Sampler
    episodes: Episodes
    collection: Collection
    rft: FineTuning
    rl: Reinforcement
    evaluation: Evaluation


def _second_node() -> str:
    nodes = subprocess.run("scontrol show hostnames", shell=True, capture_output=True, text=True).stdout.split()
    if len(nodes) < 2:
        raise Refusal("This configuration needs a Slurm allocation of several nodes. Start it under salloc or sbatch.")
    return nodes[1]


def fill(text: str, **values: object) -> str:
    known = {"python": sys.executable, "host": socket.getfqdn, "second_node": _second_node}
    for name, value in (known | values).items():
        if f"{{{name}}}" in text:
            text = text.replace(f"{{{name}}}", str(value() if callable(value) else value))
    return text


def _read(file: Path) -> Json:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Refusal(f"Cannot read {file}: {error}") from None


def load(preset: str, mix: Path | None = None) -> Config:
    names = sorted(file.stem for file in PRESETS.glob("*.toml"))
    if preset not in names and not Path(preset).is_file():
        raise Refusal(f"{preset} is no file, and none of the presets: {', '.join(names)}.")
    settings = _read(PRESETS / f"{preset}.toml" if preset in names else Path(preset))
    if mix:
        settings.setdefault("episodes", {})["mix"] = _read(mix)
    try:
        return Config.model_validate(settings)
    except pydantic.ValidationError as error:
        faults = "".join(f"\n  {'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise Refusal(f"The configuration is wrong:{faults}") from None
