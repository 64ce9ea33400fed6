"""What is compared: a harness with a model, and how it is set."""

from typing import Literal

from pydantic import BaseModel

from .calls import Usage
from .proxy import Upstream

type HarnessName = Literal["alcove", "pi", "hermes"]
HARNESS_NAMES: tuple[HarnessName, ...] = ("alcove", "pi", "hermes")


class Model(BaseModel):
    name: str
    upstream: Upstream
    window: int
    vision: bool = False
    # Dollars for a million tokens, in and out.
    price: tuple[float, float] = (0, 0)

    def cost(self, usage: Usage) -> float:
        return (usage.prompt_tokens * self.price[0] + usage.output_tokens * self.price[1]) / 1e6


class Arm(BaseModel):
    name: str
    harness: HarnessName
    model: Model
    # Alcove's hash, so that one job never mixes two builds.
    build: str | None = None
    # For `alcove run`.
    flags: list[str] = []
    advisor: Model | None = None
    # A SearXNG server, for tasks that bring no web of their own.
    search: str | None = None
    # This machine, as a task's container reaches it.
    proxy_address: str = "127.0.0.1"
