"""Chooses what to learn from."""

import itertools
from collections.abc import Sequence

from .config import FineTuning
from .episode import Episode


def _rank(episode: Episode) -> tuple[float, int, str, int]:
    return -episode.score, episode.tokens, episode.task, episode.attempt


def best(episodes: Sequence[Episode], rules: FineTuning) -> list[Episode]:
    """Each task's best attempt, by score and then by brevity, with as many for each family as can be had."""
    families: dict[str, dict[str, Episode]] = {}
    for episode in sorted(episodes, key=_rank):
        if episode.score >= rules.least_score:
            families.setdefault(episode.family, {}).setdefault(episode.task, episode)
    chosen: list[Episode] = []
    for _, tasks in sorted(families.items()):
        # Brevity does not choose between tasks, or only the easiest would be kept.
        ranked = sorted(tasks.values(), key=lambda episode: (-episode.score, episode.task))
        chosen += itertools.islice(ranked * rules.most_repeats, rules.per_family)
    return chosen


def is_mixed(group: Sequence[Episode]) -> bool:
    """Without the cost of tokens: a group that differs only in length would teach nothing but brevity."""
    return len({episode.credit for episode in group}) > 1
