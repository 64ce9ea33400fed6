"""Estimates of the room that text takes, on the generous side, and its direction."""

import math
import unicodedata

from .blocks import Table, plain


def ems(text: str) -> float:
    return sum(map(letter_ems, text))


def letter_ems(letter: str) -> float:
    if unicodedata.east_asian_width(letter) in "WF" or letter in "MW@%—":
        return 1.0
    if letter in " iljtfI.,:;'!|":
        return 0.31
    return 0.87 if letter in "mw" else 0.73 if letter.isupper() else 0.58


def line_count(text: str, width: float) -> int:
    """How many lines the text wraps to in a width given in ems."""
    lines = 0
    for line in text.split("\n"):
        lines, used = lines + 1, 0.0
        for word in line.split(" "):
            size = ems(word)
            if used and used + size > width:
                lines, used = lines + 1, 0.0
            broken = max(math.ceil(size / width) - 1, 0)
            lines += broken
            used += size - broken * width + letter_ems(" ")
    return lines


def column_needs(table: Table) -> tuple[list[float], list[float]]:
    """In ems, what each column needs to break no word, and to break no line."""
    columns = [[plain(cell) for cell in column] for column in zip(*table.rows, strict=True)]
    longest_words = [max((ems(word) for cell in column for word in cell.split()), default=1) for column in columns]
    least = [min(word, 12) * 1.08 + 1.4 for word in longest_words]
    return least, [max(need, min(max(map(ems, c)), 45) * 1.08 + 1.4) for need, c in zip(least, columns, strict=True)]


def column_widths(table: Table, width: float, size: float) -> list[float]:
    least, most = column_needs(table)
    spare, wanted = width / size - sum(least), sum(most) - sum(least)
    share = min(max(spare / wanted, 0), 1) if wanted else 0
    widths = [low + (high - low) * share for low, high in zip(least, most, strict=True)]
    return [part * width / sum(widths) for part in widths]


def table_font_size(table: Table, width: float) -> float:
    """For a page: smaller when the words would otherwise break."""
    return max(min(9.5, math.floor(2 * width / sum(column_needs(table)[0])) / 2), 6.5)


def is_right_to_left(text: str) -> bool:
    strong = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(strong, "L") != "L"
