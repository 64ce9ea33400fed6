"""Intervals and tests over tasks. They are seeded, so a report is the same each time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy

_DRAWS = 10_000


@dataclass(frozen=True)
class Estimate:
    mean: float
    # A 95% interval, or None from a single task.
    interval: tuple[float, float] | None


def estimate(values: Sequence[float]) -> Estimate:
    """By the percentile bootstrap. Give one value a task: repeats of a task are not independent."""
    random = numpy.random.default_rng(0)
    low, high = numpy.quantile(random.choice(values, (_DRAWS, len(values))).mean(axis=1), [0.025, 0.975])
    return Estimate(float(numpy.mean(values)), (float(low), float(high)) if len(values) > 1 else None)


@dataclass(frozen=True)
class Difference(Estimate):
    # Two-sided, by flipping signs at random. It cannot go below 1 in 10,001.
    p: float


def difference(before: Sequence[float], after: Sequence[float]) -> Difference:
    """Paired by task."""
    gains = numpy.subtract(after, before)
    flipped = (numpy.random.default_rng(0).choice([-1, 1], (_DRAWS, len(gains))) * gains).mean(axis=1)
    as_far = int((numpy.abs(flipped) >= abs(gains.mean()) - 1e-12).sum())
    gain = estimate(gains.tolist())
    return Difference(gain.mean, gain.interval, (as_far + 1) / (_DRAWS + 1))
