"""How fast personal data is found, beside the same model under transformers."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from . import ALCOVE
from .report import print_table
from .timing import timed

# It times itself, so that loading is left out. Alcove's time includes its own.
PEER = """import json, sys, time, torch, transformers as t
name = "openai/privacy-filter"
tokenizer = t.AutoTokenizer.from_pretrained(name)
model = t.AutoModelForTokenClassification.from_pretrained(name, dtype=torch.float32)
for path in sys.argv[1:]:
    texts = sorted((json.loads(line)["text"] for line in open(path)), key=len)
    start = time.monotonic()
    with torch.inference_mode():
        for first in range(0, len(texts), 16):
            model(**tokenizer(texts[first : first + 16], return_tensors="pt", padding=True))
    print(time.monotonic() - start)"""


def _rows(texts: list[str], python: Path, scratch: Path) -> Iterator[list[str]]:
    jobs = {"One short text": texts[:1], "64 short texts": texts[:64], "The same as one text": ["\n".join(texts[:64])]}
    paths = [scratch / f"{number}.jsonl" for number in range(len(jobs))]
    for path, job in zip(paths, jobs.values(), strict=True):
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in job))
    timed(ALCOVE, "pii", "--yes", paths[1])
    peer = timed(python, "-c", PEER, paths[0], *paths)
    # Its first pass only warms it up.
    for name, path, seconds in zip(jobs, paths, peer.output.split()[1:], strict=True):
        own = timed(ALCOVE, "pii", "--jsonl", path)
        theirs = [f"{float(seconds):.2f}", f"{peer.peak_megabytes:,.0f}"]
        yield [name, f"{own.seconds:.2f}", f"{own.peak_megabytes:.0f}", *theirs]


def main(records: Path, python: Path) -> None:
    texts = [record["full_text"] for record in json.loads(records.read_text())]
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Job", "Alcove, s", "MB", "transformers, s", "MB"], _rows(texts, python, Path(scratch)))
