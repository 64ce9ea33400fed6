"""`lab/run features`."""

import argparse
import tempfile
from pathlib import Path

from .. import Refusal
from ..report import print_table
from ..scripted import serving
from .interfaces import INTERFACES, Cost, measure
from .jobs import FEATURES, Feature
from .model import Model
from .outside import serving_the_outside
from .scene import Scene

FACTOR = 10
# A cost that should stay the same may grow by this much, and any other by this much more than its job.
TOLERANCE = 1.5


def cell(usual: Cost, large: Cost, job_grows: bool) -> str:
    growth = large.seconds / usual.seconds
    is_too_steep = max(growth, large.megabytes / max(usual.megabytes, 1)) > TOLERANCE * (FACTOR if job_grows else 1)
    times = f"{usual.seconds * 1000:,.0f} → {large.seconds * 1000:,.0f} ms ({growth:.1f}x)"
    text = f"{times}, {usual.megabytes:.0f} → {large.megabytes:.0f} MB"
    return f"**{text}**" if is_too_steep else text


def _costs(feature: Feature, size: int, outside_url: str, repeats: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as root, serving(Model()) as model:
        scene = Scene(Path(root), model.url, outside_url)
        job = feature.set_up(scene, size)
        return {interface: measure(scene, job, interface, repeats) for interface in job.interfaces()}


def _row(feature: Feature, outside_url: str, repeats: int) -> list[str]:
    usual, large = (_costs(feature, feature.usual_size * by, outside_url, repeats) for by in (1, FACTOR))
    cells = (cell(usual[name], large[name], feature.job_grows) if name in usual else "" for name in INTERFACES)
    size = f"{feature.usual_size:,} {feature.unit}"
    return [feature.name, size if feature.job_grows else f"beside {size}", *cells]


def main(flags: argparse.Namespace) -> None:
    for start in flags.only:
        if not any(feature.name.startswith(start) for feature in FEATURES):
            raise Refusal(f"No job starts with {start!r}. They are: {'; '.join(one.name for one in FEATURES)}.")
    features = [feature for feature in FEATURES if feature.name.startswith(tuple(flags.only) or "")]
    with serving_the_outside() as outside_url:
        print_table(["Job", "Usual size", *INTERFACES], (_row(one, outside_url, flags.repeats) for one in features))
