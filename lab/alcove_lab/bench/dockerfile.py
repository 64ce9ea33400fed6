"""The little of a Dockerfile that can be followed without Docker."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from .. import Refusal
from ..tasks.harbor_format import PROVIDED


@dataclass
class Image:
    workdir: PurePosixPath = field(default_factory=lambda: PurePosixPath("/"))
    copies: list[tuple[Path, PurePosixPath]] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)


def read(dockerfile: Path) -> Image:
    """This machine's own programs stand in for the base image."""
    image = Image()
    for line in dockerfile.read_text().replace("\\\n", " ").splitlines():
        match [] if line.startswith(PROVIDED) else shlex.split(line, comments=True):
            case [] | ["FROM" | "USER" | "CMD" | "LABEL", *_]:
                pass
            case ["WORKDIR", folder]:
                image.workdir /= folder
            case ["ENV", *settings] if all("=" in setting for setting in settings):
                pairs = (setting.split("=", 1) for setting in settings)
                image.variables |= {name: value for name, value in pairs if name != "PATH"}
            case ["COPY", source, target] if (path := dockerfile.parent / source).exists():
                if not path.resolve().is_relative_to(dockerfile.parent.resolve()):
                    raise Refusal(f"{dockerfile} copies {source}, which lies outside its folder.")
                is_into_folder = path.is_file() and target.endswith(("/", "."))
                image.copies.append((path, image.workdir / target / (path.name if is_into_folder else "")))
            case _:
                raise Refusal(f"{dockerfile} needs Docker for `{line[:60]}`. Use --environment docker.")
    return image
