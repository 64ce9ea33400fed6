"""Has the real `alcove` attempt tasks, each as a Harbor trial that the task's own verifier scores."""

import asyncio
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harbor.models.trial.config import TaskConfig, TrialConfig
from harbor.trial.trial import Trial

from .. import Refusal
from ..bench.agents import CALLS
from ..bench.arms import Arm, Model
from ..bench.calls import read_calls
from ..bench.jobs import agent_config, environment_config
from ..bench.proxy import Upstream
from ..bench.trials import read_outcome
from ..scripted import Json
from ..tasks.drawing import Ticket
from ..tasks.harbor_format import write
from . import examples
from .config import Config, fill
from .episode import Episode, read_episodes

_TRIES = 3


@dataclass(frozen=True)
class Policy:
    url: str
    # The base model's, or an adapter's.
    name: str
    overrides: Json


def exploring(temperature: float) -> Json:
    """Nothing may bend the distribution, not even a grammar, or the log-probabilities would describe another policy."""
    plain = {"top_p": 1.0, "top_k": -1, "min_p": 0.0, "presence_penalty": 0.0, "response_format": None}
    # Whole, since a parser of streamed tool calls may hold tokens back.
    recorded = {"logprobs": True, "return_token_ids": True, "stream": False, "stream_options": None}
    return plain | recorded | {"temperature": temperature}


def _arm(config: Config, policy: Policy, family: str) -> Arm:
    shown = examples.turns(family) if config.sampler.examples and policy.name == config.model else []
    # Alcove is told the base model's name, by which it knows the family's template settings.
    overrides = policy.overrides | {"model": policy.name}
    upstream = Upstream(policy.url, None, overrides, shown, config.episodes.max_steps, config.sampler.max_output)
    return Arm(
        name="rollout",
        harness="alcove",
        model=Model(
            name=config.model,
            upstream=upstream,
            window=config.sampler.window,
        ),
        proxy_address=fill(config.episodes.proxy_address),
    )


def roll_out(
    config: Config, policy: Policy, tickets: Sequence[Ticket], times: int, log: Path | None = None
) -> list[list[Episode]]:
    """Gives each task's attempts. Those that `log` has already are not made again."""
    done = {(episode.task, episode.attempt): episode for episode in (read_episodes(log) if log else [])}
    # A family's prompts begin alike, which saves the sampler work.
    wanted = [
        (ticket, attempt) for ticket in sorted(tickets, key=lambda ticket: ticket.name) for attempt in range(times)
    ]
    environment = environment_config(config.episodes.environment, fill(config.episodes.proxy_address))
    waiting = iter([(ticket, attempt) for ticket, attempt in wanted if (ticket.name, attempt) not in done])

    async def one(ticket: Ticket, attempt: int, folder: Path) -> Episode:
        task = folder / ticket.name
        if not task.exists():
            write(ticket, task)
        agent = agent_config(_arm(config, policy, ticket.family.name), config.episodes.seconds)
        for _ in range(_TRIES):
            trial = TrialConfig(task=TaskConfig(path=task), trials_dir=folder, agent=agent, environment=environment)
            await (await Trial.create(trial)).run()
            outcome = read_outcome(folder / trial.trial_name)
            calls = read_calls(outcome.folder / CALLS)
            shutil.rmtree(outcome.folder)
            if not outcome.error:
                return Episode(ticket.name, ticket.family.name, attempt, outcome.score, calls, outcome.finished)
        raise Refusal(f"A rollout failed {_TRIES} times: {outcome.error}\nThe same command goes on from here.")

    async def worker(folder: Path) -> None:
        for ticket, attempt in waiting:
            done[ticket.name, attempt] = episode = await one(ticket, attempt, folder)
            if log:
                episode.append_to(log)
                if len(done) % 100 == 0:
                    print(f"  {len(done)} of {len(wanted)} episodes", flush=True)

    async def all_workers(folder: Path) -> None:
        await asyncio.gather(*(worker(folder) for _ in range(config.episodes.concurrency)))

    with tempfile.TemporaryDirectory(prefix="alcove-rollouts-") as folder:
        asyncio.run(all_workers(Path(folder)))
    return [[done[ticket.name, attempt] for attempt in range(times)] for ticket in tickets]
