"""Finds what differs between two texts, or two sequences of texts."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

# A number with its separators, one character of a script without spaces, a word, spaces, or anything else.
TOKEN = re.compile(r"\d+(?:[.,]\d+)+|[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+| +|.", re.DOTALL)
ALIKE = 0.4
MOST_COMPARISONS = 250_000


class Change(NamedTuple):
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def word_changes(old: str, new: str) -> list[Change]:
    before, after = TOKEN.findall(old), TOKEN.findall(new)
    changes: list[Change] = []
    for kind, i, j, m, n in SequenceMatcher(" ".__eq__, before, after, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        change = Change(*(len("".join(part)) for part in (before[:i], before[:j], after[:m], after[:n])))
        # Neighbouring words read better as one change.
        if changes and not old[changes[-1].old_end : change.old_start].strip(" "):
            earlier = changes.pop()
            change = change._replace(old_start=earlier.old_start, new_start=earlier.new_start)
        changes.append(change)
    return changes


type Pair = tuple[int | None, int | None]
type Entry = tuple[str, str]
"""A kind and a text. Only entries of one kind are paired."""


def align(old: list[Entry], new: list[Entry]) -> list[Pair]:
    """Every index of both in order, paired where one is a version of the other."""
    pairs: list[Pair] = []
    for kind, i, j, m, n in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal" or (j - i == n - m == 1 and old[i][0] == new[m][0]):
            pairs += zip(range(i, j), range(m, n), strict=True)
        else:
            found = align_alike(old[i:j], new[m:n])
            pairs += [(None if a is None else a + i, None if b is None else b + m) for a, b in found]
    return pairs


def align_alike(old: list[Entry], new: list[Entry]) -> list[Pair]:
    if len(old) * len(new) > MOST_COMPARISONS:
        return [*((i, None) for i in range(len(old))), *((None, j) for j in range(len(new)))]
    old_words, new_words = ([set(TOKEN.findall(text.lower())) - {" "} for _, text in side] for side in (old, new))
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i, a in enumerate(old_words):
        for j, b in enumerate(new_words):
            likeness = 2 * len(a & b) / (len(a) + len(b) or 1) if old[i][0] == new[j][0] else 0
            best[i + 1][j + 1] = max(best[i][j + 1], best[i + 1][j], best[i][j] + likeness if likeness >= ALIKE else 0)
    pairs: list[Pair] = []
    i, j = len(old), len(new)
    while i or j:
        if j and best[i][j] == best[i][j - 1]:
            j -= 1
            pairs.append((None, j))
        elif i and best[i][j] == best[i - 1][j]:
            i -= 1
            pairs.append((i, None))
        else:
            i, j = i - 1, j - 1
            pairs.append((i, j))
    return pairs[::-1]
