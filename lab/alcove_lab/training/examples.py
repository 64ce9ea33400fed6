"""The examples that an untrained model needs, and the mark by which Alcove knows that a model needs none."""

import json
import tomllib
from pathlib import Path

from .. import ROOT
from ..scripted import Json

# Comments in the chat template, which travels with the model into GGUF and is shown by llama-server.
TRAINED_MARK, BASE_MARK = (ROOT / "crates/model/data/template_marks.txt").read_text().splitlines()

_EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text())


def turns(family: str) -> list[Json]:
    made = []
    for task, command in _EXAMPLES.get(family, next(iter(_EXAMPLES.values()))).items():
        action = json.dumps({"tool": "bash", "command": command}, separators=(",", ":"))
        texts = (task, action, "Result:\n[done, no output]", '{"answer":"Done."}')
        made += [{"role": role, "content": text} for role, text in zip(["user", "assistant"] * 2, texts, strict=True)]
    return made
