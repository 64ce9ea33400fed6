"""grading CHECKS FOLDER LOGS: scores a folder, and writes Harbor's reward.txt with the reasons beside it."""

import json
import sys
from pathlib import Path

from .check import grade
from .stored import load

checks, folder, logs = map(Path, sys.argv[1:])
rubric = load(checks.read_text())
# Some checks run the agent's own program, which must not find the answers.
checks.unlink()
result = grade(rubric, folder)
# Harbor would prefer this file, which that program could have written.
(logs / "reward.json").unlink(missing_ok=True)
(logs / "checks.json").write_text(json.dumps(result.details, indent=1))
(logs / "reward.txt").write_text(f"{result.reward:.4f}\n")
