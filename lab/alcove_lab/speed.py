"""What each harness costs by itself: time, memory and the tokens of its fixed prompt."""

import os
import random
import tempfile
from pathlib import Path
from statistics import mean, median

from .harnesses import HARNESSES, Harness, Run
from .peers import count_tokens
from .report import print_table
from .scripted import Reply, Server, serving

STEPS = 40


def _fill(folder: Path, files: int) -> None:
    """Files of 2 kB, a hundred to a folder."""
    contents = random.Random(files)
    folder.mkdir()
    for number in range(files):
        path = folder / f"group-{number // 100}" / f"file-{number}.txt"
        path.parent.mkdir(exist_ok=True)
        path.write_text(contents.randbytes(1000).hex())
    os.sync()


def _work(harness: Harness, home: Path, folder: Path, steps: int) -> tuple[Run, Server]:
    """Each step changes a file, and the run counts only if all of them did."""
    log = folder / "steps.txt"
    log.write_text("")

    def decide(_: object, step: int) -> Reply:
        return Reply(calls=[harness.command(f"echo {step} | tee -a steps.txt")]) if step < steps else Reply("Done.")

    with serving(Server(decide)) as server:
        run = harness.run(server, home, folder)
    if run.status != 0 or len(log.read_text().split()) != steps:
        raise SystemExit(f"{harness.name} did not do its {steps} steps: {run}")
    return run, server


def _measure(harness: Harness, scratch: Path, repeats: int) -> dict[str, str]:
    home = scratch / harness.name
    # A first run fills the harness's own caches.
    request = _work(harness, home, scratch / "10", 0)[1].requests[0]
    system = "".join(message["content"] for message in request["messages"] if message["role"] != "user")
    turns = [_work(harness, home, scratch / "10", 0)[0] for _ in range(repeats)]
    walks = [_work(harness, home, scratch / "10", STEPS) for _ in range(repeats)]
    turn_cpu = median(run.cpu_seconds for run in turns)
    step_cpu = (median(run.cpu_seconds for run, _ in walks) - turn_cpu) / STEPS
    figures = {
        "System prompt and tools, tokens": f"{count_tokens(system) + count_tokens(request['tools']):,}",
        "One turn, wall time": f"{median(run.seconds for run in turns) * 1000:,.0f} ms",
        "One turn, CPU time": f"{turn_cpu * 1000:,.0f} ms",
        "One turn, peak memory": f"{median(run.peak_megabytes for run in turns):.0f} MB",
        "Each further step, wall time": f"{median(mean(server.gaps) for _, server in walks) * 1000:.1f} ms",
        "Each further step, CPU time": f"{step_cpu * 1000:.1f} ms",
    }
    for files in (20_000, 200_000):
        first = _work(harness, home, scratch / str(files), 1)[1]
        run, later = _work(harness, home, scratch / str(files), STEPS)
        figures[f"{files:,} files: the first step ever"] = f"{first.gaps[0] * 1000:,.0f} ms"
        figures[f"{files:,} files: each step"] = f"{mean(later.gaps) * 1000:,.0f} ms"
        figures[f"{files:,} files: peak memory"] = f"{run.peak_megabytes:.0f} MB"
    return figures


def main(repeats: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for files in (10, 20_000, 200_000):
            _fill(scratch / str(files), files)
        columns = [_measure(harness, scratch, repeats) for harness in HARNESSES]
    rows = ([figure, *(column[figure] for column in columns)] for figure in columns[0])
    print_table(["", *(harness.name for harness in HARNESSES)], rows)
