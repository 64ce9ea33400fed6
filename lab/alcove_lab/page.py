"""How soon the web app is usable, and how it bears a long conversation."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from . import ALCOVE
from .report import print_table
from .scripted import Reply, Server, serving

REPEATS = 5
DRAWN = """selector => new Promise(done => {
    const look = () => requestAnimationFrame(document.querySelector(selector) ? () => setTimeout(done) : look); look()
})"""
# With every step unfolded, 200 px a frame.
FRAMES = """async () => {
    const frame = () => new Promise(requestAnimationFrame), scroller = document.querySelector('.scroller'), gaps = [];
    for (const steps of document.querySelectorAll('.steps')) steps.open = true;
    await new Promise(done => setTimeout(done, 1000));
    for (let last = await frame(); gaps.length < 120; ) {
        scroller.scrollTop = gaps.length * 200;
        const now = await frame(); gaps.push(now - last); last = now;
    }
    return gaps
}"""


def _converse(folder: Path, steps: int) -> str:
    def decide(_: object, step: int) -> Reply:
        call = ("bash", f'{{"command": "seq {step} {step + 400}"}}')
        return Reply(reasoning="One more. " * 30, calls=[call]) if step < steps else Reply("Done.")

    with serving(Server(decide)) as server:
        command = [str(ALCOVE), "run", "Count.", "--server", server.url, "--max-steps", str(2 * steps)]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
    return subprocess.check_output([ALCOVE, "history"], text=True).split()[0]


def _visit(browser: Browser, folder: Path, conversation: str) -> list[float]:
    with browser.new_page() as page:
        started = time.perf_counter()
        command = [str(ALCOVE), "ui", "--no-open", "--server", "http://127.0.0.1:1/v1"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as ui:
            try:
                assert ui.stdout
                page.goto(ui.stdout.readline().strip(), wait_until="commit")
                page.evaluate(DRAWN, "textarea")
                usable = time.perf_counter()
                page.evaluate("id => location.hash = `/c/${id}`", conversation)
                page.evaluate(DRAWN, ".turn .prose")
                opened = time.perf_counter()
                gaps = page.evaluate(FRAMES)
            finally:
                ui.terminate()
    return [(usable - started) * 1000, (opened - usable) * 1000, median(gaps), max(gaps)]


def main() -> None:
    rows = []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser, folder = playwright.chromium.launch(executable_path=shutil.which("chromium")), Path(scratch, "work")
        folder.mkdir()
        for steps in (1000, 10_000):
            os.environ["ALCOVE_HOME"] = f"{scratch}/{steps}"
            conversation = _converse(folder, steps)
            visits = [_visit(browser, folder, conversation) for _ in range(REPEATS)]
            rows.append([f"{steps:,}", *(f"{median(column):.0f}" for column in zip(*visits, strict=True))])
    print_table(["Steps", "Command to usable page, ms", "Opening, ms", "Median frame, ms", "Slowest frame, ms"], rows)
