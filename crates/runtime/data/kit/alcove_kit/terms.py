"""What a redaction looks for, in the forms that it takes in real files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from .command import Mistake

MARK = "█████"
NAME_MARK = "_____"
"""For names and addresses, which allow fewer characters."""
WITHIN_WORD = r"(?:[\u00ad\u200b-\u200d\u2060\ufffe\x02]\s*|-[ \t]*\r?\n\s*)?"
BETWEEN_WORDS = r"(?:(?:\s|%20|&nbsp;|\\n|_x00[02][0aAdD]_)*|[_+.-])"
VARIANTS = {"'": "(?:['\u2018\u2019]|&#39;|&apos;)", "-": r"[-\u2010-\u2013\ufffe\x02]\s*", "@": "(?:@|%40)"}
VARIANTS |= {"&": "&(?:amp;)?", '"': '["“”]', "\u2019": VARIANTS["'"]}


def literal_pattern(term: str) -> str:
    def letter_pattern(letter: str) -> str:
        forms = dict.fromkeys((letter, unicodedata.normalize("NFD", letter), letter.casefold()))
        pattern = VARIANTS.get(letter) or f"(?:{'|'.join(map(re.escape, forms))})"
        # Chinese and Japanese break lines anywhere.
        return pattern + (r"(?:\r?\n)??" if unicodedata.east_asian_width(letter) == "W" else "")

    words = unicodedata.normalize("NFC", term).split()
    return BETWEEN_WORDS.join(WITHIN_WORD.join(map(letter_pattern, word)) for word in words)


def unfold(text: str) -> tuple[str, list[int]]:
    """The text with ligatures and other typographic forms spelled out, and where each character came from."""
    forms = [unicodedata.normalize("NFKC", letter) for letter in text]
    return "".join(forms), [index for index, form in enumerate(forms) for _ in form]


class Terms:
    def __init__(self, terms: list[str], are_patterns: bool) -> None:
        self.patterns: dict[str, re.Pattern[str]] = {}
        self.found: Counter[str] = Counter()
        for term in terms:
            try:
                self.patterns[term] = re.compile(term if are_patterns else literal_pattern(term), re.IGNORECASE)
            except re.error as error:
                raise Mistake(f"{term!r} is not a valid pattern ({error}). Mend it, or leave out --regex.") from None
            if not term.strip() or self.patterns[term].fullmatch(""):
                raise Mistake(f"{term!r} matches empty text. Give the words to remove.")

    def matches(self, text: str) -> set[tuple[int, int, str]]:
        views: list[tuple[str, Sequence[int]]] = [(text, range(len(text)))]
        if not unicodedata.is_normalized("NFKC", text):
            views.append(unfold(text))
        return {
            (origins[found.start()], origins[found.end() - 1] + 1, term)
            for view, origins in views
            for term, pattern in self.patterns.items()
            for found in pattern.finditer(view)
            if found[0].strip("█_")
        }

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The stretches to remove, in order and merged. They are counted as found."""
        merged: list[tuple[int, int]] = []
        for start, end, term in sorted(self.matches(text)):
            self.found[term] += 1
            if merged and start < merged[-1][1]:
                earlier = merged.pop()
                start, end = earlier[0], max(earlier[1], end)
            merged.append((start, end))
        return merged

    def scrub(self, text: str, mark: str = MARK) -> str:
        parts, done = [], 0
        for start, end in self.spans(text):
            parts += [text[done:start], mark]
            done = end
        return "".join(parts) + text[done:]

    def verify_gone(self, text: str, place: str) -> None:
        for _, _, term in self.matches(text):
            raise Mistake(
                f"{term!r} is still in {place}, where it cannot be removed. Nothing was written. Tell the user."
            )
