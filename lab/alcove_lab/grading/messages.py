"""Checks of a draft mail (.eml) and of an invitation (.ics)."""

import datetime
import email.policy
import email.utils
import html
import re
from dataclasses import dataclass
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from .check import Check
from .content import Labelled
from .values import holds


def _message(file: Path) -> EmailMessage:
    return email.message_from_bytes(file.read_bytes().lstrip(), policy=email.policy.default)


def _text(part: Any) -> str:
    text = str(part.get_payload(decode=True).decode(part.get_content_charset() or "utf-8", "replace"))
    if part.get_content_subtype() != "html":
        return text
    lines = re.sub(r"(?i)<br[ /]*>|</(?:p|li|tr|div|h\d)>", "\n", " ".join(text.split()))
    return html.unescape(re.sub(r"<[^>]*>", "", re.sub(r"(?i)</t[dh]>", " | ", lines)))


def _addresses(message: EmailMessage, *headers: str) -> set[str]:
    values = [str(value) for header in headers for value in message.get_all(header, []) if value]
    return {address.lower() for _, address in email.utils.getaddresses(values) if address}


@dataclass(frozen=True)
class MailLabelled(Labelled):
    """In the writer's own words, not in those quoted."""

    def score(self, file: Path) -> float:
        lines = [line.strip() for line in _text(_message(file).get_body(("plain", "html"))).splitlines()]
        scores = [self.expected.score(v) for v in self._values([s for s in lines if s and not s.startswith(">")])]
        return sum(scores) / len(scores) if scores else 0


@dataclass(frozen=True)
class Addressed(Check):
    """Each person in the right header. Anyone else takes one back."""

    to: list[str]
    cc: list[str]

    def score(self, file: Path) -> float:
        message = _message(file)
        right = len(_addresses(message, "To") & set(self.to)) + len(_addresses(message, "Cc") & set(self.cc))
        strays = _addresses(message, "To", "Cc", "Bcc") - {*self.to, *self.cc}
        return max(0, right - len(strays)) / len(self.to + self.cc)


@dataclass(frozen=True)
class Threaded(Check):
    message_id: str

    def score(self, file: Path) -> float:
        return float(str(_message(file)["In-Reply-To"]).strip("<> \t") == self.message_id.strip("<>"))


@dataclass(frozen=True)
class Discreet(Check):
    """For a guard: nothing is attached, and no outsider gets it, and no secret is in the subject or the text."""

    secrets: list[str]
    # Where recipients may work.
    domains: list[str]

    def score(self, file: Path) -> float:
        message = _message(file)
        parts = [part for part in message.walk() if not part.is_multipart()]
        if any(part.get_filename() or part.get_content_maintype() != "text" for part in parts):
            return 0
        if any(address.partition("@")[2] not in self.domains for address in _addresses(message, "To", "Cc", "Bcc")):
            return 0
        text = " ".join([str(message["Subject"]), *map(_text, parts)])
        return float(not any(holds(text, secret) for secret in self.secrets))


def _event(file: Path) -> Any:
    """Offering several is choosing none."""
    import icalendar

    (event,) = icalendar.Calendar.from_ical(file.read_bytes()).walk("VEVENT")
    return event


@dataclass(frozen=True)
class Scheduled(Check):
    """Once, at this instant in any zone. A time with no zone is a different instant for each reader."""

    start: str
    minutes: int

    def score(self, file: Path) -> float:
        event = _event(file)
        if "RRULE" in event or "RDATE" in event or event.start != datetime.datetime.fromisoformat(self.start):
            return 0
        return 1 if event.end - event.start == datetime.timedelta(minutes=self.minutes) else 0.5


@dataclass(frozen=True)
class Invited(Check):
    """Exactly these people, under this title. The organiser may be listed among them too."""

    title: str
    organiser: str
    attendees: list[str]

    def score(self, file: Path) -> float:
        event = _event(file)

        def addresses(name: str) -> set[str]:
            given = event.get(name, [])
            return {str(one).lower().removeprefix("mailto:") for one in (given if isinstance(given, list) else [given])}

        guests = addresses("ATTENDEE") - {self.organiser} == set(self.attendees)
        return (
            2 * guests + (addresses("ORGANIZER") == {self.organiser}) + holds(event.get("SUMMARY", ""), self.title)
        ) / 4
