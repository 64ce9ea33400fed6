"""`lab/run tasks`."""

import argparse
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from .. import Refusal
from .drawing import Ticket, benchmark, sample
from .harbor_format import write
from .task import GRADES


def write_all(tickets: Sequence[Ticket], out: Path) -> list[Path]:
    """`out` appears only once it is whole."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Refusal(f"{out} is not an empty folder. Choose another, or remove it first.")
    partial = out.absolute().with_name(f".{out.absolute().name}.{os.getpid()}")
    partial.mkdir(parents=True)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        list(pool.map(write, tickets, [partial / ticket.name for ticket in tickets]))
    partial.replace(out)
    return [out / ticket.name for ticket in tickets]


def main(flags: argparse.Namespace) -> None:
    if flags.split == "test" and not (flags.count or flags.grades):
        tickets = benchmark(flags.seed)
    else:
        tickets = list(sample(flags.split, flags.seed, flags.count or 100, flags.grades or GRADES))
    write_all(tickets, flags.out)
    print(f"Wrote {len(tickets)} tasks of {len({ticket.family.name for ticket in tickets})} families to {flags.out}")
