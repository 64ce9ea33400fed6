"""Calendars as iCalendar text."""

import datetime
import hashlib
from collections.abc import Sequence
from zoneinfo import ZoneInfo

type Event = list[str]


def stamp(name: str, moment: datetime.datetime, zone: str) -> str:
    local = f"{moment.astimezone(ZoneInfo(zone)):%Y%m%dT%H%M%S}"
    return f"{name}:{local}Z" if zone == "UTC" else f"{name};TZID={zone}:{local}"


def event(title: str, start: datetime.datetime, zone: str, *more: str, minutes: int = 60, uid: str = "") -> Event:
    uid = uid or hashlib.sha256(f"{title} {start} {zone} {minutes} {more}".encode()).hexdigest()[:16]
    times = [stamp("DTSTART", start, zone), stamp("DTEND", start + datetime.timedelta(minutes=minutes), zone)]
    return ["BEGIN:VEVENT", f"UID:{uid}", "DTSTAMP:20261116T070000Z", f"SUMMARY:{title}", *times, *more, "END:VEVENT"]


def weeks_before(moment: datetime.datetime, weeks: int, zone: str) -> datetime.datetime:
    """At the same time on the wall, which in summer is another time in UTC."""
    return moment.astimezone(ZoneInfo(zone)) - datetime.timedelta(weeks=weeks)


def calendar(events: Sequence[Event], *headers: str) -> str:
    body = (line for lines in events for line in lines)
    return "\r\n".join(["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Diary//EN", *headers, *body, "END:VCALENDAR", ""])
