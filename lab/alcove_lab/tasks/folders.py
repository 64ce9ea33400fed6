"""Puts files and changes on the disk."""

from pathlib import Path

from .task import Changes


def apply(changes: Changes, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in changes.items():
        file = folder / path
        if content is None:
            file.unlink()
        elif path.endswith("/"):
            file.mkdir(parents=True, exist_ok=True)
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)
