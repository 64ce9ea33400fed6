"""Measurements of Alcove, made by driving its binary."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / "target"
ALCOVE = Path(os.environ.get("ALCOVE_BINARY", TARGET / "release" / "alcove")).resolve()


class Refusal(Exception):
    """Says what is wrong and what to do, and is shown without a traceback."""
