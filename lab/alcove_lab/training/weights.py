"""Loads and saves models."""

import shutil
from pathlib import Path
from typing import Any

from peft import PeftModel
from transformers import AutoProcessor, AutoTokenizer
from trl.trainer.utils import create_model_from_path

from .config import Config
from .examples import BASE_MARK, TRAINED_MARK


def base(name: str, dtype: str) -> Any:
    return create_model_from_path(name, dtype=dtype, device_map=None)


def tokenizer(name: str) -> Any:
    return AutoTokenizer.from_pretrained(name)


def adapted(name: str, dtype: str, adapter: Path, *, trainable: bool = False) -> Any:
    return PeftModel.from_pretrained(base(name, dtype), adapter, is_trainable=trainable)


def export(config: Config, adapter: Path, folder: Path) -> None:
    """`folder` appears only once it is whole."""
    partial = folder.with_suffix(".partial")
    adapted(config.model, config.dtype, adapter).merge_and_unload().save_pretrained(partial)
    # A model that sees has settings for pictures, which its converter needs.
    AutoProcessor.from_pretrained(config.model).save_pretrained(partial)
    words = tokenizer(config.model)
    # By the base's name, Alcove gives it the template arguments and sampling that its rollouts had.
    marks = TRAINED_MARK * config.sampler.examples + BASE_MARK.replace("MODEL", config.model)
    words.chat_template = marks + words.chat_template
    words.save_pretrained(partial)
    shutil.rmtree(folder, ignore_errors=True)
    partial.rename(folder)
