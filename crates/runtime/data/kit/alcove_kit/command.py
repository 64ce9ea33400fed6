"""What every command shares: arguments, mistakes, and careful reading and writing."""

import argparse
import os
import shutil
from pathlib import Path
from typing import NoReturn


class Mistake(Exception):
    """A failure whose message names the cause and the next step."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, description: str | None) -> None:
        super().__init__(prog=f"alcove {command}", usage=f"%(prog)s {usage}", description=description)

    def error(self, message: str) -> NoReturn:
        raise Mistake(f"{message}\n{self.format_usage().strip()}")


def input_file(name: str, *suffixes: str) -> Path:
    path = Path(name)
    if not path.is_file():
        raise Mistake(f"there is no file {name}. Check the name with ls.")
    if suffixes and path.suffix.lower() not in suffixes:
        raise Mistake(f"{name} is not a kind of file that this takes. Give one of: {', '.join(suffixes)}.")
    return path


def output_file(name: str, inputs: list[Path], *suffixes: str) -> Path:
    path = Path(name)
    if path.suffix.lower() not in suffixes:
        raise Mistake(f"cannot write {name}. End the output's name in {' or '.join(suffixes)}.")
    if path.exists() and any(path.samefile(source) for source in inputs):
        raise Mistake(f"{name} is an input. Give the output another name.")
    return path


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Mistake(f"{path} is not UTF-8 text. Convert a copy with iconv, and use that.") from None


def save(path: Path, content: bytes) -> None:
    """Writes all of the file or none of it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".alcove-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if path.is_file():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shorten(text: str, limit: int = 60) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else text[: limit - 1] + "…"
