"""The flags of `lab/run`. Each command's module is imported only to run it, since some take seconds to load."""

import argparse
import importlib
import signal
import sys
from pathlib import Path

from . import Refusal
from .bench import options
from .tasks.task import GRADES
from .tasks.world import SPLITS

type Commands = argparse._SubParsersAction[argparse.ArgumentParser]


def _command(commands: Commands, name: str, module: str, summary: str) -> argparse.ArgumentParser:
    """`module` has a `main` that takes the flags."""
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(module=module)
    return parser


def _add_benchmark(commands: Commands) -> None:
    tasks = _command(commands, "tasks", "tasks.writing", "write the benchmark's tasks in Harbor's format")
    tasks.add_argument("--split", choices=SPLITS, default="test")
    tasks.add_argument("--seed", type=int, default=1)
    tasks.add_argument("--out", type=Path, required=True)
    tasks.add_argument("--count", type=options.positive, help="[default: the benchmark's 53, or 100 of another split]")
    tasks.add_argument("--grades", type=int, nargs="+", choices=GRADES, help="from 1, a single step, to 4")
    validate = _command(commands, "validate", "bench.validate", "show that each task's verifier tells right from wrong")
    validate.add_argument("folder", type=Path)
    bench = _command(commands, "bench", "bench.command", "run Alcove, Pi and Hermes on the same model and tasks")
    bench.add_argument("--tasks", type=Path, help="a folder of them [default: the benchmark's 53, from --seed]")
    bench.add_argument("--seed", type=int, default=1)
    bench.add_argument("--only", nargs="+", default=[], metavar="TASK", help="names, or patterns such as 'invoice-*'")
    options.add_flags(bench)


def _add_public_benchmarks(commands: Commands) -> None:
    terminal = _command(commands, "terminal-bench", "public.terminal_bench", "run Terminal-Bench 2.1")
    source = terminal.add_mutually_exclusive_group()
    source.add_argument("--dataset", default="terminal-bench/terminal-bench-2-1", help="its name in Harbor's registry")
    source.add_argument("--tasks", type=Path, help="a folder of them, in place of the download")
    terminal.add_argument("--only", nargs="+", default=[], metavar="TASK", help="names, or patterns such as 'git-*'")
    browse = _command(commands, "browsecomp", "public.browsecomp", "run BrowseComp, with one search and one judge")
    browse.add_argument("csv", type=Path, help="as published, encrypted")
    browse.add_argument("--search", required=True, metavar="URL", help="a SearXNG server")
    browse.add_argument("--judge", required=True, metavar="MODEL", help="decides whether an answer matches")
    browse.add_argument("--judge-server", required=True, metavar="URL", help="OpenAI-compatible")
    browse.add_argument("--judge-key-file", type=Path)
    browse.add_argument("--share-network", action="store_true", help="let local trials use this machine's network")
    browse.add_argument("--count", type=options.positive, help="questions, drawn by --seed [default: all]")
    browse.add_argument("--seed", type=int, default=1)
    parse = _command(commands, "parsebench", "public.parsebench", "run 100 pages of ParseBench")
    parse.add_argument("data", type=Path, help="its data folder")
    parse.add_argument("--each", type=options.positive, default=20, help="pages of each of its five categories")
    parse.add_argument("--seed", type=int, default=1)
    for parser in (terminal, browse, parse):
        options.add_flags(parser)
    terminal.set_defaults(environment="docker")


def _add_training(commands: Commands) -> None:
    train = _command(commands, "train", "training.pipeline", "post-train a model inside the harness")
    train.add_argument("--preset", required=True, help="smoke, cpu, gpu, cluster, or a file like them")
    train.add_argument("--seed", type=int, default=1)
    train.add_argument("--out", type=Path, required=True, help="give the same one to resume")
    train.add_argument("--mix", type=Path, help="weights of the categories, as `lab/run mix` prints them")
    _command(commands, "mix", "training.mix", "count your own conversations by category, for `train --mix`")


def _add_measurements(commands: Commands) -> None:
    timing = commands.add_parser("speed", help="time Alcove beside Pi and Hermes on one scripted server")
    timing.add_argument("--repeats", type=int, default=5)
    inference = _command(commands, "inference", "inference.command", "time one task on a real model, beside Pi")
    inference.add_argument("--model", default="HuggingFaceTB/SmolLM2-1.7B-Instruct", help="as Alcove takes it")
    features = _command(commands, "features", "features.command", "time each feature at two sizes, in each interface")
    features.add_argument("--only", nargs="+", default=[], metavar="JOB", help="the start of its name, such as 'read'")
    features.add_argument("--repeats", type=options.positive, default=3)
    commands.add_parser("faults", help="put a small model's and a server's usual faults to all three")
    commands.add_parser("context", help="measure what all three do with long output and long runs")
    commands.add_parser("page", help="time the web app in Chromium")
    reading = commands.add_parser("documents", help="score and time the reader beside pymupdf4llm and liteparse")
    reading.add_argument("folder", type=Path, help="the ICDAR 2013 table set: each NAME.pdf beside NAME-str.xml")
    finding = commands.add_parser("search", help="time `alcove find` on many copies of some documents")
    finding.add_argument("folders", type=Path, nargs="+")
    finding.add_argument("--files", type=int, nargs="+", default=[500, 5000])
    research = commands.add_parser("web", help="measure `alcove web research` on a local web")
    research.add_argument("folders", type=Path, nargs="+", help="the HTML manuals of Python 3.11 and PostgreSQL 15")
    masking = commands.add_parser("pii", help="time `alcove pii` beside transformers")
    masking.add_argument("records", type=Path, help="Presidio's synthetic texts, as JSON")
    masking.add_argument("python", type=Path, help="one that has torch and transformers")
    tasks = commands.add_parser("trial", help="give a real model twenty simple file tasks")
    tasks.add_argument("flags", nargs=argparse.REMAINDER, help="after --: flags for `alcove run`")


def main() -> None:
    parser = argparse.ArgumentParser(prog="lab/run")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_benchmark(commands)
    _add_public_benchmarks(commands)
    _add_training(commands)
    _add_measurements(commands)
    flags = parser.parse_args()
    # So that trials are cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        importlib.import_module(f".{getattr(flags, 'module', 'measurements')}", __package__).main(flags)
    except Refusal as refusal:
        sys.exit(str(refusal))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
