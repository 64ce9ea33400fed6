"""Measurements of Alcove, made by driving its binary."""

from pathlib import Path

TARGET = Path(__file__).resolve().parents[2] / "target"
ALCOVE = TARGET / "release" / "alcove"
