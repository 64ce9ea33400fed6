"""A rubric as JSON. Each dataclass is an object that names its class under "@"."""

import dataclasses
import importlib
import json
from collections.abc import Sequence
from typing import Any

from .check import Guard, Part


def dump(rubric: Sequence[Part | Guard]) -> str:
    return json.dumps(list(rubric), default=_fields, indent=1, ensure_ascii=False)


def load(text: str) -> list[Part | Guard]:
    return list(json.loads(text, object_hook=_instance))


def _fields(value: Any) -> dict[str, object]:
    name = f"{type(value).__module__.rpartition('.')[2]}.{type(value).__name__}"
    return {"@": name} | {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _instance(fields: dict[str, Any]) -> object:
    if "@" not in fields:
        return fields
    module, name = fields.pop("@").split(".")
    return getattr(importlib.import_module(f".{module}", __package__), name)(**fields)
