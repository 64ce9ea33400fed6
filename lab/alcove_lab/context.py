"""What long output and long runs cost."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from . import ALCOVE
from .episode import DONE, noisy_steps, play, then_done
from .harnesses import HARNESSES, Harness
from .peers import count_tokens
from .report import print_table
from .scripted import Reply, Server, serving

FLOODS = {
    "numbers": "seq 730000",
    "a log": 'seq 70000 | sed "s/.*/2027-01-02T10:00:00Z worker-& INFO request & served from the cache/"',
    "Base64": "head -c 3750000 /dev/urandom | base64",
    "binary data": "head -c 5000000 /dev/urandom",
}


def _measure(harness: Harness) -> dict[str, str]:
    figures = {}
    for kind, line in FLOODS.items():
        flood = play(harness, then_done(Reply(calls=[harness.command(line)])))
        figures[f"5 MB of {kind}, tokens"] = f"{count_tokens(flood.results[0]):,}" if flood.finished else "failed"
    loop = play(harness, then_done(*[Reply(calls=[harness.command("cat missing")])] * 150))
    figures["One failing call 150 times: steps taken"] = str(min(loop.steps, 150))
    for window in (8_000, 16_000, 131_072):
        run = play(harness, noisy_steps(harness, 60), window=window)
        summary = (
            f"{run.server.overflows} overflows, {run.cache_breaks} breaks, {sum(run.server.tokens) // 1000:,}k tokens"
        )
        figures[f"60 noisy steps in {window:,} tokens"] = summary if run.finished else f"ends after {run.steps} steps"
    return figures


def _resume_seconds(steps: int) -> float:
    """From the command to its first request, for a conversation whose steps each printed 2 kB."""
    alcove, asked_at = HARNESSES[0], []

    def decide(_: object, step: int) -> Reply:
        asked_at.append(time.perf_counter())
        server.requests[-1] = {}
        return Reply(calls=[alcove.command(f"seq {step} {step + 400}")]) if step < steps else Reply(DONE)

    with (
        tempfile.TemporaryDirectory() as home,
        tempfile.TemporaryDirectory() as folder,
        serving(Server(decide)) as server,
    ):

        def run(*arguments: str) -> float:
            asked_at.clear()
            started = time.perf_counter()
            command: list[str | Path] = [ALCOVE, *arguments]
            subprocess.run(command, cwd=folder, env={"HOME": home}, capture_output=True, check=True)
            return asked_at[0] - started

        run("run", "--server", server.url, "--max-steps", str(steps + 1), "Do the task.")
        return median(run("resume", "Go on.") for _ in range(5))


def main() -> None:
    columns = [_measure(harness) for harness in HARNESSES]
    rows = ([figure, *(column[figure] for column in columns)] for figure in columns[0])
    print_table(["", *(harness.name for harness in HARNESSES)], rows)
    for steps in (2_000, 20_000):
        print(f"Alcove resumes {steps:,} steps in {_resume_seconds(steps) * 1000:.0f} ms", flush=True)
