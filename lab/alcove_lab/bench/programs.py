"""What every trial is lent, read-only: the three harnesses, and the libraries that they all get."""

import os
import subprocess
import tempfile
from pathlib import Path

from .. import ALCOVE, TARGET
from ..peers import PEERS

_HOME = TARGET / "lab" / "home"
# Alcove's own toolbox and Tesseract, which the peers find on PATH.
LIBRARIES = _HOME / "runtime" / "programs"
LIBRARY_PATH = f"{LIBRARIES}/toolbox/bin:{LIBRARIES}/ocr/bin"
# Runs the verifier and Hermes.
PYTHON = TARGET / "tools" / "env"
HUB_CACHE = Path(
    os.environ.get("HF_HUB_CACHE") or Path(os.environ.get("HF_HOME", Path.home() / ".cache/huggingface"), "hub")
)
CLASSIFIER = HUB_CACHE / "models--openai--privacy-filter"


def install_libraries(*, classifier: bool = False) -> None:
    # Any command in the sandbox unpacks this version's kit.
    commands = [["setup", "--yes", "--toolbox"], ["setup", "--yes", "--ocr"], ["sandbox", "--", "true"]]
    with tempfile.TemporaryDirectory() as folder:
        for command in commands + [["pii", "--yes"]] * classifier:
            environment = os.environ | {"ALCOVE_HOME": str(_HOME)}
            subprocess.run(
                [ALCOVE, *command], cwd=folder, env=environment, input=b"", stdout=subprocess.DEVNULL, check=True
            )


def lent() -> list[Path]:
    return [path for path in (ALCOVE, LIBRARIES, PYTHON, PEERS, CLASSIFIER) if path.exists()]
