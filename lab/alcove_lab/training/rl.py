"""rl RUN SAMPLER ADAPTER: GRPO from a fine-tuned checkpoint, on rollouts that `alcove` makes at each step."""

import contextlib
import json
import os
import sys
import uuid
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

from accelerate.utils import broadcast_object_list
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

from ..scripted import Json
from . import sampling, trainers, weights
from .episode import Episode
from .rollouts import Policy, exploring, roll_out
from .rows import Row, one_row, rows
from .run import Run
from .selection import is_mixed


def _groups(run: Run, policy: Policy, step: int, process: int) -> list[list[Episode]]:
    """Tries new tasks until enough have mixed scores. Any others only fill the batch."""
    rules = run.config.rl
    tickets = run.training_tasks(f"step {step} process {process}", rules.groups * rules.most_tries)
    at_once = max(1, run.config.episodes.concurrency // rules.rollouts)
    tried: list[list[Episode]] = []
    while len(tried) < len(tickets) and sum(map(is_mixed, tried)) < rules.groups:
        tried += roll_out(run.config, policy, tickets[len(tried) : len(tried) + at_once], rules.rollouts)
    score = fmean(episode.score for group in tried for episode in group)
    record = {"step": step, "process": process, "tasks": len(tried), "mixed": sum(map(is_mixed, tried)), "score": score}
    with (run.out / "rl" / "steps.jsonl").open("a") as log:
        log.write(json.dumps(record) + "\n")
    return sorted(tried, key=is_mixed, reverse=True)[: rules.groups]


def batch(groups: list[list[Episode]], token_cost: float, random: Random) -> Json:
    """As TRL wants it. Its `env_mask` multiplies each token's loss."""
    episodes = [(episode, is_mixed(group)) for group in groups for episode in group]
    # One that ran out of time before any reply still counts in its group's mean.
    chosen = [one_row(rows(episode.calls) or [Row([0], [0], [0], [0.0])], random) for episode, _ in episodes]
    return {
        "prompt_ids": [row.prompt_ids for row in chosen],
        "completion_ids": [row.completion_ids for row in chosen],
        "logprobs": [row.logprobs for row in chosen],
        "env_mask": [row.weights for row in chosen],
        "reward": [episode.reward(token_cost) if mixed else 0.0 for episode, mixed in episodes],
    }


def verifier(reward: list[float], **_: object) -> list[float]:
    return reward


def make_trainer(run: Run, model: Any, rollout: Any) -> Any:
    rules = run.config.rl
    size = rules.trainer["per_device_train_batch_size"]
    fixed = {
        "num_generations": rules.rollouts,
        "temperature": rules.temperature,
        # One update for each batch of rollouts, so that they are always the current policy's.
        "gradient_accumulation_steps": rules.groups * rules.rollouts // size,
        # It sums over tokens, which the weights of `one_row` need.
        "loss_type": "dapo",
    }
    arguments = GRPOConfig(**trainers.arguments(run, "rl") | rules.trainer | fixed)
    # The trainer only counts these: tasks are drawn as the rollouts are made.
    places = Dataset.from_dict({"prompt": [""] * (arguments.max_steps * rules.groups * arguments.world_size)})
    os.environ["TRL_EXPERIMENTAL_SILENCE"] = "1"
    tokenizer = weights.tokenizer(run.config.model)
    return GRPOTrainer(model, verifier, arguments, places, processing_class=tokenizer, rollout_func=rollout)


def main(run: Run, url: str, start: Path) -> None:
    def rollout(_: list[str], trainer: Any) -> Json:
        processes, step, newest = trainer.accelerator, trainer.state.global_step, run.out / "rl" / "newest"
        (name,) = broadcast_object_list([f"step-{step}-{uuid.uuid4().hex[:8]}"])
        with contextlib.ExitStack() as stack:
            if processes.is_main_process:
                processes.unwrap_model(trainer.model).save_pretrained(newest)
                stack.enter_context(sampling.serving(url, newest, name))
            processes.wait_for_everyone()
            groups = _groups(
                run, Policy(url, name, exploring(run.config.rl.temperature)), step, processes.process_index
            )
            processes.wait_for_everyone()
        return batch(groups, run.config.rl.token_cost, Random(f"{run.seed} {step} {processes.process_index}"))

    model = weights.adapted(run.config.model, run.config.dtype, start, trainable=True)
    trainers.train(run, "rl", make_trainer(run, model, rollout))


if __name__ == "__main__":
    main(Run.open(Path(sys.argv[1])), sys.argv[2], Path(sys.argv[3]))
