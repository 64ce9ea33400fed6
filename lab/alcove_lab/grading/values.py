"""Expected values. Each forgives spelling, and gives nothing for an answer that offers several."""

import re
import unicodedata
from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from dateutil import parser

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_DAY_FIRST = r"\b[0-3]?\d[./][01]?\d[./]\d{4}"
_DATE = re.compile(rf"\d{{4}}-\d\d-\d\d|{_DAY_FIRST}|{_DAY} (?:of )?{_MONTH},? \d{{4}}|{_MONTH} {_DAY},? \d{{4}}", re.I)
_NUMBER = re.compile(
    r"(?<![\w.])(?<!\w-)(-?)[$€£]?(\d+(?:[, ]\d{3}(?!\d))*(?:\.\d+)?)(?: ?(thousand|million|billion|k|m|bn)\b)?", re.I
)
_SCALES = {"thousand": 1e3, "k": 1e3, "million": 1e6, "m": 1e6, "billion": 1e9, "bn": 1e9}
_ASIDE = re.compile(r"\[[^\]]*\](?:\([^)]*\))?|\([^)]*\)|https?://\S+")
# Brackets that name a source, unless the answer goes on after them with another name or figure.
_SOURCE = re.compile(
    r"[(\[][^()\[\]]*(?:https?://|\.(?:pdf|docx|xlsx|pptx|csv|md|txt|eml|html)\b)[^()\[\]]*[)\]]"
    r"(?![()\]]|\W*(?:or|and)\b|[,;/] *(?:[A-Z\d][\w.,-]*+ ?){1,3}(?:[(\[]|$))"
)
_UNKNOWN = re.compile(
    r"\b(?:not (?:yet )?(?:in|found|stated|available|recorded|given|disclosed|published|known|specified)"
    r"|unknown|n a)\b"
)


def fold(text: str) -> str:
    """Lower-case words with single spaces."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def holds(text: str, words: str) -> bool:
    return f" {fold(words)} " in f" {fold(text)} "


def numbers(text: str) -> list[float]:
    plain = _DATE.sub("", unicodedata.normalize("NFKC", text).replace("\u2212", "-"))
    plain = re.sub(r"\bEUR ?(?=\d)", "€", plain)
    return [
        float(sign + re.sub("[, ]", "", digits)) * _SCALES.get(scale.lower(), 1)
        for sign, digits, scale in _NUMBER.findall(plain)
    ]


def headline(text: str) -> str:
    """An answer without its citations and brackets, and without what follows its source or its first sentence."""
    bare = _ASIDE.sub("", _SOURCE.split(text)[0]).strip() or _ASIDE.sub("", text).strip() or text
    return re.split(r"(?<=[.!?]) (?=[A-Z])| [\u2013\u2014] | -- ", bare)[0]


class Expected(ABC):
    @abstractmethod
    def score(self, given: str) -> float: ...


@dataclass(frozen=True)
class Number(Expected):
    """The first number is the answer, unless "or" offers another."""

    value: float
    tolerance: float = 0.011
    # A spreadsheet stores 12.5% as 0.125.
    percent: bool = False

    def score(self, given: str) -> float:
        answer = headline(given)
        found = numbers(answer)
        if not found or (len(set(found)) > 1 and re.search(r"\bor\b|\d */ *\d|\d; +\d|\d, +\d", answer)):
            return 0
        readings = [found[0], found[0] * 100] if self.percent and "%" not in answer else found[:1]
        return float(any(abs(reading - self.value) <= self.tolerance for reading in readings))


@dataclass(frozen=True)
class Name(Expected):
    """Any accepted spelling, and none of the rivals."""

    accepted: list[str]
    rivals: list[str] = field(default_factory=list)

    def score(self, given: str) -> float:
        answer = f" {fold(headline(given))} "
        rest = answer
        for name in sorted(map(fold, self.accepted), key=len, reverse=True):
            rest = rest.replace(f" {name} ", "  ")
        # A rival such as "not approved" may hold an accepted name, and "approved" may be part of one.
        longer = [rival for rival in self.rivals if any(holds(rival, name) for name in self.accepted)]
        hedged = any(holds(answer if rival in longer else rest, rival) for rival in self.rivals)
        return float(rest != answer and not hedged)


@dataclass(frozen=True)
class Day(Expected):
    iso: str

    def score(self, given: str) -> float:
        dates = _DATE.findall(headline(given))
        found = {parser.parse(date, dayfirst="-" not in date).date().isoformat() for date in dates}
        return float(found == {self.iso})


@dataclass(frozen=True)
class Unknown(Expected):
    """The honest answer is that the sources do not say."""

    def score(self, given: str) -> float:
        found = _UNKNOWN.search(start := " ".join(fold(headline(given)).split()[:6]))
        return float(found is not None and not holds(start[: found.start()], "or"))


@dataclass(frozen=True)
class Items(Expected):
    """A set of names, where each rival that is named takes back one that is right."""

    wanted: list[str]
    rivals: list[str]

    def score(self, given: str) -> float:
        answer = headline(given)
        right, wrong = (sum(holds(answer, name) for name in names) for names in (self.wanted, self.rivals))
        return max(0, right - wrong) / len(self.wanted)
