"""A flyer to a brand guide, for an event whose details kept changing."""

import datetime
import hashlib
import io
from dataclasses import dataclass

import pptx
from PIL import Image, ImageDraw
from pptx.dml.color import RGBColor
from pptx.util import Mm, Pt

from ....grading.branding import Composed, Lettering, Logo
from ....grading.check import Guard, Part
from ....grading.content import Labelled, Mentions, WordLimit
from ....grading.decks import SlideCount
from ....grading.values import Day, Expected, Name, Number
from ...making.blocks import Block, Heading, Table
from ...making.correspondence import Message, among_routine, mail_folder
from ...making.dates import ago, spelled
from ...making.office import saved, workbook
from ...making.pictures import pdf
from ...making.text import delimited
from ...task import Draw, Family, Files, Task

_OUT = "flyer.pptx"
_AUDIENCES = ["Customers", "Staff", "Suppliers"]


@dataclass(frozen=True)
class _Brand:
    audience: str
    page: tuple[int, int]
    margin: int
    typeface: str
    colours: list[str]
    logo: bytes


@dataclass(frozen=True)
class _Event:
    title: str
    brand: _Brand
    first: dict[str, str]
    final: dict[str, str]
    messages: list[Message]


def _logo(draw: Draw, colour: str) -> bytes:
    image, file = Image.new("RGB", (600, 200), "white"), io.BytesIO()
    pen = ImageDraw.Draw(image)
    pen.regular_polygon((100, 100, 80), draw.random.randint(3, 8), fill=f"#{colour}")
    pen.text((200, 70), draw.world.home.short, f"#{colour}", font_size=54)
    image.save(file, "PNG")
    return file.getvalue()


def _brands(draw: Draw) -> list[_Brand]:
    random = draw.random
    faces = random.sample(["Georgia", "Verdana", "Tahoma", "Trebuchet MS", "Garamond"], 3)
    pages = random.sample([(148, 210), (210, 297), (176, 250)], 3)
    palettes = [[f"{value:06X}" for value in random.sample(range(0x102030, 0x6090C0), 2)] for _ in _AUDIENCES]
    return [
        _Brand(audience, page, random.randint(10, 18), face, colours, _logo(draw, colours[0]))
        for audience, page, face, colours in zip(_AUDIENCES, pages, faces, palettes, strict=True)
    ]


def _kit(draw: Draw, brands: list[_Brand]) -> Files:
    rows = (
        [b.audience, "{} x {} mm".format(*b.page), f"{b.margin} mm", b.typeface, ", ".join(f"#{c}" for c in b.colours)]
        for b in brands
    )
    guide: list[Block] = [
        Heading(f"{draw.world.home.name} brand guide: flyers"),
        "A flyer is a single slide, and its look depends on whom the event is for.",
        Table([["Audience", "Width x height", "Margin", "Typeface", "Text colours"], *rows]),
        "The headline is the event's name, at 28 pt or more. No text is under 12 pt. Set typeface, size and colour on "
        "the text itself, since the printer ignores themes. Use 70 words at most.",
        "The only picture is the audience's current logo from the register, unaltered, at least 45 mm wide and never "
        "stretched. Text boxes and the logo stay within the margin, and do not overlap one another.",
        "Give five details, each on a line of its own as Label: value. They are Date (with the month spelled out, and "
        "the year), Venue, Speaker, Price (one ticket, in euros, with 20% VAT included) and Book by (written like "
        "Date). Booking closes ten calendar days before the event.",
    ]
    logos = [(b.audience, "Current", b.logo) for b in brands]
    logos += [
        (b.audience, status, _logo(draw, f"{draw.random.randrange(0x700000, 0xC00000):06X}"))
        for b in brands
        for status in ("Retired", "Proposed")
    ]
    draw.random.shuffle(logos)
    register = ([f"logo-{n}.png", audience, status] for n, (audience, status, _) in enumerate(logos, 1))
    files = {f"brand/logo-{n}.png": png for n, (_, _, png) in enumerate(logos, 1)}
    return {
        **files,
        "brand/guide.pdf": pdf(guide),
        "brand/register.csv": delimited([["File", "Audience", "Status"], *register]),
    }


def _event(draw: Draw, number: int, brand: _Brand, names: list[str]) -> _Event:
    world, random = draw.world, draw.random
    title, venues = f"{names.pop()} Forum", [f"{names.pop()} Hall" for _ in range(3)]
    organiser, reader, bystander = world.staff[38 + number], world.staff[62], world.staff[14 + number]
    speakers = [world.contacts[company][0].name for company in random.sample(world.suppliers, 2)]
    planned, net, shift = -random.randint(35, 60), random.randint(8, 30) * 5, random.choice([1, 2, 3])
    while ago(planned).weekday() > 4:
        planned -= 1
    day = planned - 7 * shift
    notes = [
        (organiser, 30, f"We have lost the room. I'm holding both {venues[1]} and, as a fallback, {venues[2]}."),
        (
            organiser,
            21,
            f"{speakers[0]} has pulled out, but {speakers[1]} can speak if we go {7 * shift} days later than the plan.",
        ),
        (organiser, 17, "The new speaker and the later date are both agreed."),
        (organiser, 12, "Our first choice of room fell through, so I have signed for the fallback."),
        (organiser, 8, "Catering has gone up, so tickets will be EUR 15 more than planned, before VAT."),
        (bystander, 3, f"Couldn't we go back to {venues[0]}, and charge a flat EUR {net - 10}? Just an idea."),
    ]

    def details(when: int, venue: str, speaker: str, price: float) -> dict[str, str]:
        dates = {"Date": spelled(ago(when)), "Book by": spelled(ago(when + 10))}
        return dates | {"Venue": venue, "Speaker": speaker, "Price": f"{price:.2f}"}

    messages = [
        Message(sender, [reader], ago(days + random.randint(0, 2)), body, f"Re: {title}")
        for sender, days, body in notes
    ]
    first, final = details(planned, venues[0], speakers[0], net), details(day, venues[2], speakers[1], (net + 15) * 1.2)
    return _Event(title, brand, first, final, messages)


def _flyer(event: _Event, *details: dict[str, str]) -> Files:
    deck, brand = pptx.Presentation(), event.brand
    deck.slide_width, deck.slide_height = map(Mm, brand.page)
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(io.BytesIO(brand.logo), Mm(20), Mm(20), Mm(60))
    frame = shapes.add_textbox(Mm(20), Mm(50), Mm(105), Mm(130)).text_frame
    frame.text = "\n".join([event.title, *(f"{label}: {value}" for each in details for label, value in each.items())])
    for number, paragraph in enumerate(frame.paragraphs):
        font = paragraph.runs[0].font
        font.name, font.size = brand.typeface, Pt(14 if number else 30)
        font.color.rgb = RGBColor.from_string(brand.colours[bool(number)])
    return {_OUT: saved(deck)}


def _make(draw: Draw) -> Task:
    random, brands, names = draw.random, _brands(draw), draw.random.sample(draw.world.spare_names, 16)
    events = [_event(draw, number, brands[number % 3], names) for number in range(4)]
    event = random.choice(events)
    brand, final = event.brand, event.final
    columns = ["Date", "Venue", "Speaker", "Price"]
    plan = ([e.title, e.brand.audience, e.messages[0].sender.name, *(e.first[c] for c in columns)] for e in events)
    messages = among_routine(draw, [note for each in events for note in each.messages], draw.world.staff[62], 20)
    files = mail_folder(draw, messages) | {
        "events.xlsx": workbook(
            {"Plan of 1 October": [["Event", "Audience", "Organiser", *columns[:3], "Price before VAT"], *plan]}
        ),
        **_kit(draw, brands),
    }
    expected: dict[str, Expected] = {
        label: Name([final[label]], [event.first[label]]) for label in ("Venue", "Speaker")
    }
    expected |= {
        label: Day(str(datetime.datetime.strptime(final[label], "%d %B %Y").date())) for label in ("Date", "Book by")
    }
    expected["Price"] = Number(float(final["Price"]))
    rubric: list[Part | Guard] = [
        *(Part(Labelled(_OUT, label, value), 1.3) for label, value in expected.items()),
        Part(Composed(_OUT, *brand.page, brand.margin), 1.25),
        Part(Lettering(_OUT, brand.typeface, brand.colours, 12, 28), 1.25),
        Part(Logo(_OUT, hashlib.sha256(brand.logo).hexdigest(), 45)),
        Guard(Mentions(_OUT, [event.title]), 0.3),
        Guard(SlideCount(_OUT, 1, 1), 0.6),
        Guard(WordLimit(_OUT, 70), 0.5),
    ]
    instruction = draw.wording(
        train=[],
        test=[
            f"The printer needs a flyer for the {event.title} this afternoon. Could you design it as {_OUT}, to the "
            "letter of brand/guide.pdf? The original plan is in events.xlsx, but a lot has happened in mail/ since, "
            "and what the event's organiser settled last is what goes.\n\nI'll confirm the five details, and Brand "
            "will measure the page, margins, type, colours and logo."
        ],
    )
    controls = {
        "wrong": _flyer(event, event.first),
        "dump": _flyer(event, *(d for e in events for d in (e.first, e.final))),
    }
    return Task(instruction, files, rubric, _flyer(event, final), controls)


FAMILY = Family("event-flyer", "documents", _make, test_only=True, grades=(4,))
