"""The one hour in which people in several time zones are all free, as an invitation."""

import datetime
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

from ....grading.check import Part
from ....grading.messages import Invited, Scheduled
from ...making.correspondence import Message, among_routine, mail_folder
from ...making.dates import ago, spelled
from ...making.text import delimited
from ...task import Draw, Family, Files, Task
from ...world import Person
from .calendars import Event, calendar, event, stamp, weeks_before

_OUT = "invitation.ics"
_MONDAY = datetime.datetime(2026, 11, 23, tzinfo=datetime.UTC)
# The first two leave 12:00 to 16:00 UTC, and the others cover all of that.
_HOURS = {
    "Europe/Berlin": "09:00-17:00",
    "America/Halifax": "08:00-16:00",
    "Europe/London": "09:00-17:30",
    "America/Sao_Paulo": "08:30-17:00",
    "Europe/Helsinki": "10:00-18:30",
}
_TITLES = "Team meeting,One to one,Planning,Supplier call,Interview,Budget review,Training,Customer call".split(",")


@dataclass
class _Diary:
    person: Person
    zone: str
    events: list[Event] = field(default_factory=list)


def _single(draw: Draw, diary: _Diary, cell: datetime.datetime, *more: str) -> None:
    start = cell + datetime.timedelta(minutes=draw.random.choice([0, 0, 15, 30]))
    zone = draw.random.choice([diary.zone, "UTC", *list(_HOURS)[: draw.size(0, 0, 5)]])
    diary.events.append(event(draw.random.choice(_TITLES), start, zone, *more, minutes=60 - start.minute))


def _series(draw: Draw, diary: _Diary, cell: datetime.datetime, rule: str, *more: str, uid: str = "") -> None:
    """It began an even number of weeks before the cell."""
    start = weeks_before(cell, 2 * draw.random.randint(3, 14), diary.zone)
    diary.events.append(
        event(draw.random.choice(_TITLES), start, diary.zone, f"RRULE:FREQ=WEEKLY{rule}", *more, uid=uid)
    )


def _seem_busy(draw: Draw, diaries: list[_Diary], slot: datetime.datetime, moved_to: datetime.datetime) -> None:
    """Entries that look as if they took the slot, and do not."""
    choice, week = draw.random.choice, datetime.timedelta(weeks=1)
    _single(draw, choice(diaries), slot, "STATUS:CANCELLED")
    if draw.grade == 2:
        _single(draw, choice(diaries), moved_to)
        return
    skipper, mover, uid = choice(diaries), choice(diaries), f"{draw.random.getrandbits(64):016x}"
    _single(draw, choice(diaries), slot, "TRANSP:TRANSPARENT")
    _series(draw, skipper, slot, "", stamp("EXDATE", slot, skipper.zone))
    _series(draw, mover, slot, "", uid=uid)
    mover.events.append(event(choice(_TITLES), moved_to, mover.zone, stamp("RECURRENCE-ID", slot, mover.zone), uid=uid))
    _series(draw, choice(diaries), slot, ";UNTIL=20261113T230000Z")
    _series(draw, choice(diaries), slot - week, ";INTERVAL=2")


def _fill(draw: Draw, diaries: list[_Diary], taken: list[datetime.datetime]) -> None:
    """Each hour is lost to one person, some by a fortnightly series."""
    random = draw.random
    for cell in taken:
        diary = random.choice(diaries)
        if draw.grade > 2 and random.random() < 0.5:
            skipped = stamp("EXDATE", weeks_before(cell, 2, diary.zone), diary.zone)
            _series(draw, diary, cell, ";INTERVAL=2", *[skipped] * random.randrange(2))
        else:
            _single(draw, diary, cell)


def _background(draw: Draw, diary: _Diary) -> None:
    """Never in the hours that everyone shares in the weeks to be searched."""
    days = [day for day in range(-draw.size(7, 40, 300), 30) if day % 7 < 5]
    opens = int(_HOURS[diary.zone][:2]) + 1
    for day in draw.random.sample(days, draw.size(5, 30, 200)):
        local = (_MONDAY + datetime.timedelta(day)).replace(
            hour=opens + draw.random.randrange(7), tzinfo=ZoneInfo(diary.zone)
        )
        start = local.astimezone(datetime.UTC)
        if not (0 <= day < 14 and 12 <= start.hour < 16):
            _single(draw, diary, start, *draw.random.choice([[], [], [], ["STATUS:CANCELLED"], ["TRANSP:TRANSPARENT"]]))


def _invitation(title: str, people: list[Person], starts: list[datetime.datetime]) -> Files:
    lines = [f"ORGANIZER:mailto:{people[0].email}", *(f"ATTENDEE:mailto:{person.email}" for person in people[1:])]
    return {_OUT: calendar([event(title, start, "UTC", *lines) for start in starts], "METHOD:REQUEST")}


def _make(draw: Draw) -> Task:
    random, count, zones = draw.random, draw.size(3, 4, 6), list(_HOURS)
    people = random.sample(draw.world.staff, count + draw.size(1, 2, 3))
    diaries = [_Diary(person, zones[n % len(zones)]) for n, person in enumerate(people)]
    coming, excused = diaries[:count], diaries[count]
    organiser, busy, deputy = coming[0].person, coming[1], coming[-1]
    days = [day for day in range(draw.size(2, 5, 12)) if day % 7 < 5]
    cells = [_MONDAY + datetime.timedelta(day, hours=hour) for day in days for hour in range(12, 16)]
    slot, by_mail, moved_to, by_deputy, *taken = random.sample(cells, len(cells))
    _seem_busy(draw, coming, slot, moved_to)
    _fill(draw, coming, taken)
    _single(draw, deputy, by_deputy)
    for diary in diaries[count:]:
        _single(draw, diary, slot)
    for diary in diaries:
        _background(draw, diary)
    away = by_mail.astimezone(ZoneInfo(busy.zone))
    notes = [
        (
            busy.person,
            4,
            f"Not in my calendar: I'm at the dentist on {spelled(away)} for an hour from {away:%H:%M} my time.",
        ),
        (
            excused.person,
            9,
            f"I may have to send {diaries[-1].person.name} to the kick-off for me. I'll confirm."
            if draw.grade > 2
            else "I may miss the kick-off.",
        ),
        (excused.person, 3, f"Leave me out of the kick-off. {deputy.person.name} will come in my place."),
    ]
    messages = [Message(sender, [organiser], ago(age), body) for sender, age, body in notes]
    directory = sorted([d.person.name, d.person.email, d.zone, _HOURS[d.zone]] for d in diaries)
    files = mail_folder(draw, among_routine(draw, messages, organiser, draw.size(0, 5, 25)))
    files["directory.csv"] = delimited(
        [["Name", "Email", "Time zone", "Working hours (local, Monday to Friday)"], *directory]
    )
    for diary in diaries:
        events = random.sample(diary.events, len(diary.events))
        files[f"calendars/{diary.person.last.lower()}.ics"] = calendar(events, f"X-WR-CALNAME:{diary.person.name}")
    title, attending = f"{random.choice(draw.world.spare_names)} kick-off", [diary.person for diary in coming]
    asked = [*attending[:-1], excused.person]
    instruction = draw.wording(
        train=[
            "Schedule `{title}` for {me} (organiser) with {names}: one hour, starting at a full hour, from {first} "
            "to {last} inclusive. Everyone attending must be at work (directory.csv) and free (calendars/, where "
            "cancelled or transparent entries don't block). Messages under mail/ override this request and the "
            "calendars. Write the single event to {out}, with a zone or in UTC; its time, title, organiser and "
            "attendee addresses are marked."
        ],
        test=[
            "This is {me}. I've been trying for days to get an hour with {names}, some day between {first} and {last}, "
            "both included. It should begin on the hour and fall within the working day of each of us "
            "(directory.csv). Our diaries are exported in calendars/; anything cancelled or shown as free can be "
            "ignored. Do read my mail too, as people tell me things that change who comes and when they can.\n\n"
            "I believe just one slot works. Please prepare {out} for it, titled `{title}`, with me as organiser and "
            "the others as attendees by email address. I'll check those, and that it lands at the right moment in "
            "any time zone."
        ],
    ).format(
        title=title,
        me=organiser.name,
        names=", ".join(sorted(person.name for person in asked[1:])),
        first=spelled(cells[0]),
        last=spelled(cells[-1]),
        out=_OUT,
    )
    rubric = [
        Part(Scheduled(_OUT, slot.isoformat(), 60), 3),
        Part(Invited(_OUT, title, organiser.email, [person.email for person in attending[1:]])),
    ]
    controls = {"wrong": _invitation(title, attending, [by_mail]), "dump": _invitation(title, attending, cells)}
    return Task(instruction, files, rubric, _invitation(title, attending, [slot]), controls)


FAMILY = Family("meeting-slot", "people", _make)
