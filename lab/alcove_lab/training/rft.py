"""rft RUN: fine-tunes on the best rollouts, with loss on the model's own tokens."""

import sys
from pathlib import Path
from typing import Any

from datasets import Dataset
from peft import LoraConfig
from transformers import set_seed
from trl import SFTConfig, SFTTrainer

from . import examples, trainers, weights
from .episode import read_episodes
from .rows import rows
from .run import Run
from .selection import best


def example_ids(tokenizer: Any, family: str) -> list[int]:
    system = [{"role": "system", "content": "."}]
    bare, shown = (
        tokenizer.apply_chat_template(turns, return_dict=False) for turns in (system, system + examples.turns(family))
    )
    return list(shown[len(bare) :])


def main(run: Run) -> None:
    config = run.config
    tokenizer = weights.tokenizer(config.model)
    data: list[dict[str, list[int]]] = []
    for episode in best(read_episodes(run.out / "rollouts.jsonl"), config.rft):
        left_out = example_ids(tokenizer, episode.family) if config.sampler.examples else []
        data += [{"input_ids": row.ids, "labels": row.labels} for row in rows(episode.calls, left_out)]
    set_seed(run.seed)
    trainer = SFTTrainer(
        weights.base(config.model, config.dtype),
        SFTConfig(
            **trainers.arguments(run, "rft") | {"max_length": None, "save_strategy": "epoch"} | config.rft.trainer
        ),
        train_dataset=Dataset.from_list(data),
        processing_class=tokenizer,
        peft_config=LoraConfig(task_type="CAUSAL_LM", **config.rft.lora),
    )
    trainers.train(run, "rft", trainer)


if __name__ == "__main__":
    main(Run.open(Path(sys.argv[1])))
