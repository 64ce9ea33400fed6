"""Answers Alcove's questions from inside the converter's environment."""

import importlib
import sys


def architecture(model_class: str) -> str:
    """llama.cpp's name for a transformers class, or nothing if the converter lacks it."""
    sys.path[:0] = [".", "gguf-py"]
    conversion = importlib.import_module("conversion")
    if model_class not in conversion.TEXT_MODEL_MAP:
        return ""
    names = importlib.import_module("gguf").MODEL_ARCH_NAMES
    return str(names[conversion.get_model_class(model_class).model_arch])


print(architecture(sys.argv[1]))
