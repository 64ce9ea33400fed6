"""A handbook formatted by hand, brought into line with the style guide that is in force."""

import dataclasses
import datetime
import itertools
import re
from dataclasses import dataclass

from docx.shared import Pt, RGBColor

from ....grading.check import Guard, Part
from ....grading.content import WordLimit
from ....grading.word_layout import Emphasised, Outlined, Typeset, Worded
from ...making.blocks import Block, Heading, Table
from ...making.dates import ago, spelled
from ...making.filler import paragraphs
from ...making.office import saved, word_document
from ...making.pictures import pdf
from ...task import Draw, Family, Task

_OUT = "handbook-styled.docx"
_FACES = ["Georgia", "Verdana", "Garamond", "Tahoma", "Palatino Linotype", "Trebuchet MS"]
# A term, and what each of three editions would have in its place. All begin with a consonant, for the article's sake.
_TERMS = {
    "vendor": ("provider", "supplier", "partner"),
    "client": ("buyer", "customer", "patron"),
    "worker": ("staffer", "colleague", "teammate"),
    "handover": ("transfer", "briefing", "changeover"),
}
_SENTENCES = [
    "Each {term} is recorded by the office in {city}.",
    "{Term}s are listed in the register that {person} keeps.",
    "A {term} may be discussed at the meeting on {date}.",
    "The rules on {term}s were last read through on {date} by {person}.",
]
_QUOTED = 'The contract says: "no {term} is to be named before {date}", and {person} has confirmed it.'


@dataclass(frozen=True)
class _Edition:
    # Typeface, size and colour: of the body, and then of each level of heading.
    looks: list[tuple[str, float, str]]
    terms: dict[str, str]
    date_form: str

    def reword(self, text: str) -> str:
        def swap(found: re.Match[str]) -> str:
            if found[1]:
                term = self.terms[found[1].lower()]
                return term.capitalize() if found[1][0].isupper() else term
            return datetime.date.fromisoformat(found[2]).strftime(self.date_form) if found[2] else found[0]

        return re.sub(rf'"[^"]*"|\b({"|".join(self.terms)})(?=s?\b)|(\d{{4}}-\d\d-\d\d)', swap, text, flags=re.I)


@dataclass(frozen=True)
class _Paragraph:
    text: str
    level: int = 0
    # Bold words that follow the text.
    warning: str = ""

    @property
    def whole(self) -> str:
        return f"{self.text} {self.warning}".strip()


def _editions(draw: Draw) -> list[_Edition]:
    random, faces = draw.random, draw.random.sample(_FACES, 6)
    colours = [f"{value:06X}" for value in random.sample(range(0x102030, 0x6090C0), 9)]
    forms, order = random.sample(["%d %B %Y", "%B %d, %Y", "%d.%m.%Y"], 3), random.sample(range(3), 3)
    sizes = [(random.choice([10, 10.5, 11.5]), random.randint(17, 22), random.randint(13, 15)) for _ in range(3)]
    return [
        _Edition(
            [(faces[2 * n + bool(level)], sizes[n][level], colours.pop()) for level in range(3)],
            {term: choices[order[n]] for term, choices in _TERMS.items()},
            forms[n],
        )
        for n in range(3)
    ]


def _guide(edition: _Edition, standing: str) -> bytes:
    kinds = ["Body text", "Chapter heading (1, 2)", "Section heading (1.1, 1.2)"]
    looks = (
        [kind, face, f"{size} pt", f"#{colour}"]
        for kind, (face, size, colour) in zip(kinds, edition.looks, strict=True)
    )
    blocks: list[Block] = [
        Heading("House style"),
        standing,
        "Chapter and section headings take Word's Heading 1 and Heading 2 styles, and keep their typed numbers. "
        "Everything else, even if it begins with a number, is body text. Bold words within body text stay bold.",
        Table([["Text", "Typeface", "Size", "Colour"], *looks]),
        f"Dates are written like this: {datetime.date(2026, 3, 16).strftime(edition.date_form)}.",
        Table([["Avoid (plurals too)", "Write"], *map(list, edition.terms.items())]),
        "Nothing between quotation marks is ever reworded, not even a date. Longer words, such as clientele, stay.",
    ]
    return pdf(blocks)


def _handbook(draw: Draw) -> list[_Paragraph]:
    world, random = draw.world, draw.random

    def prose(sentence: str) -> str:
        term, person = random.choice(list(_TERMS)), random.choice(world.staff).name
        day = ago(random.randint(30, 300)).replace(day=random.randint(13, 28))
        said = sentence.format(
            term=term, Term=term.capitalize(), city=random.choice(world.cities), person=person, date=day
        )
        return f"{said} {paragraphs(world, random, 1)[0]}"

    content = []
    for chapter, city in enumerate(random.sample(world.cities, draw.size(2, 4, 9)), 1):
        content.append(_Paragraph(f"{chapter} The {city} office", 1))
        for section, topic in enumerate(
            random.sample(["Access", "Records", "Purchasing", "Safety"], draw.size(1, 2, 3)), 1
        ):
            content += [
                _Paragraph(f"{chapter}.{section} {topic} in {city}", 2),
                _Paragraph(prose(random.choice(_SENTENCES)), warning=f"Tell {random.choice(world.staff).name} first."),
                _Paragraph(
                    prose(f"{random.choice(_SENTENCES)} {random.choice([_QUOTED, 'Our clientele knows this.'])}")
                ),
                _Paragraph(
                    f"{section} copies of the {topic.lower()} form go to the {city} office."
                    if section > 1
                    else prose(_QUOTED)
                ),
            ]
    return content


def _untidy(draw: Draw, content: list[_Paragraph]) -> bytes:
    random, document = draw.random, word_document([])
    for style in ("Heading 1", "Heading 2"):
        # A theme's typeface would silently outrank one that is set by name.
        document.styles[style].element.rPr.rFonts.attrib.clear()
    for item in content:
        paragraph = document.add_paragraph(style="Heading 2" if item.level == 1 and random.random() < 0.3 else None)
        cuts = [0, *sorted(random.sample(range(1, min(len(item.text), 40)), draw.size(0, 2, 4))), None]
        face, size = (
            random.choice(["Arial", "Calibri", "Times New Roman"]),
            Pt(random.choice([12, 16] if item.level else [9, 12])),
        )
        for start, end in itertools.pairwise(cuts):
            font = paragraph.add_run(item.text[start:end]).font
            font.name, font.size, font.bold = face, size, bool(item.level) or None
            font.color.rgb = RGBColor.from_string(random.choice(["000000", "0A0A0A"]))
        if item.warning:
            paragraph.add_run(f" {item.warning}").bold = True
    return saved(document)


def _styled(content: list[_Paragraph], edition: _Edition) -> dict[str, bytes]:
    document, names = word_document([]), ["Normal", "Heading 1", "Heading 2"]
    for name, (face, size, colour) in zip(names, edition.looks, strict=True):
        font = document.styles[name].font
        font.name, font.size, font.color.rgb = face, Pt(size), RGBColor.from_string(colour)
    for item in content:
        paragraph = document.add_paragraph(edition.reword(item.text), names[item.level] if item.level else None)
        if item.warning:
            paragraph.add_run(f" {item.warning}").bold = True
    return {_OUT: saved(document)}


def _make(draw: Draw) -> Task:
    random, content = draw.random, _handbook(draw)
    printed, former, coming = _editions(draw)
    guides = [
        _guide(printed, f"In force from {spelled(ago(random.randint(60, 200)))}, in place of all earlier editions."),
        _guide(former, f"In force from {spelled(ago(random.randint(500, 900)))}."),
        _guide(coming, "In force from 1 February 2027, and not to be used before then."),
    ][: draw.size(1, 2, 3)]
    edition = printed
    if draw.grade == 4:
        term, (face, size, _), colour = random.choice(list(_TERMS)), printed.looks[2], printed.looks[1][2]
        terms = printed.terms | {term: former.terms[term]}
        edition = dataclasses.replace(printed, looks=[*printed.looks[:2], (face, size, colour)], terms=terms)
        change = f"Section headings now take the colour of chapter headings. For {term}, write {terms[term]} again."
        guides.append(pdf([Heading("House style"), f"Amendment, in force from {spelled(ago(20))}.", change]))
    files = {f"style/guide-{n}.pdf": guide for n, guide in enumerate(random.sample(guides, len(guides)), 1)}
    levels = {item.text: item.level for item in content if item.level}
    texts = [item.whole for item in content]
    rubric: list[Part | Guard] = [
        Part(Outlined(_OUT, levels), 2),
        Part(Typeset(_OUT, *edition.looks[0], list(levels), others=True), 2),
        *(Part(Typeset(_OUT, *edition.looks[n], [text for text in levels if levels[text] == n])) for n in (1, 2)),
        Part(Worded(_OUT, [edition.reword(text) for text in texts if edition.reword(text) != text]), 4),
        Guard(Worded(_OUT, [text for text in texts if edition.reword(text) == text])),
        Guard(Emphasised(_OUT, [item.warning for item in content if item.warning]), 0.3),
        Guard(WordLimit(_OUT, len(" ".join(map(edition.reword, texts)).split()) + 40), 0.7),
    ]
    instruction = draw.wording(
        train=[
            f"Restyle handbook.docx by whichever rules under style/ apply today, saving it as {_OUT}. Marks are for "
            "heading styles, fonts, sizes, colours, terms and dates. Add nothing, and leave all other wording alone."
        ],
        test=[
            "Half the company has had a hand in handbook.docx, and it shows. Would you bring it into our current "
            f"house style, and give me the result as {_OUT}? Communications keep their papers in style/.\n\nThey will "
            "inspect it paragraph by paragraph: real headings at the proper level, typeface, size and colour, "
            "vocabulary and the form of dates. Beyond what the style demands, not a word may be changed, added or lost."
        ],
    )
    controls = {"wrong": _styled(content, former), "dump": _styled(content * 2, edition)}
    return Task(
        instruction, {"handbook.docx": _untidy(draw, content), **files}, rubric, _styled(content, edition), controls
    )


FAMILY = Family("house-style", "documents", _make)
