"""The checks of slides, Word files, PDFs, mail and invitations."""

import hashlib
import io
from email.message import EmailMessage

import docx
import pptx
import pytest
from alcove_lab.grading.branding import Composed, Lettering, Logo
from alcove_lab.grading.check import Part, grade
from alcove_lab.grading.decks import Charted, Legible, Preserved, Titled
from alcove_lab.grading.messages import Addressed, Discreet, Invited, MailLabelled, Scheduled, Threaded
from alcove_lab.grading.printing import OnePage
from alcove_lab.grading.values import Day, Number
from alcove_lab.grading.word_layout import Emphasised, Filled, FinalCopy, Outlined, Typeset, Worded
from alcove_lab.tasks.families.documents.charts import add_chart
from alcove_lab.tasks.making.blocks import Heading
from alcove_lab.tasks.making.office import presentation, word_document
from docx.oxml import OxmlElement
from matplotlib.figure import Figure
from PIL import Image
from pptx.dml.color import RGBColor
from pptx.util import Mm, Pt
from reportlab.pdfgen.canvas import Canvas


@pytest.fixture
def score(tmp_path):
    def scored(check, made):
        if isinstance(made, bytes):
            (tmp_path / check.path).write_bytes(made)
        else:
            made.save(tmp_path / check.path)
        return grade([Part(check)], tmp_path).reward

    return scored


@pytest.mark.parametrize(
    ("charts", "reward"),
    [
        ([{"South region": 2000.4, "NORTH": 1000}], 1),
        ([{"North": 1, "South": 2}, {"Cash": 5, "Debt": 6}], 1),
        ([{"North": 1000, "South": 2000, "Elsewhere": 3}], 0.5),
        ([{"North": 1000, "South": 2000}, {"North": 1100, "South": 2200}], 0.5),
        ([], 0),
    ],
)
def test_a_chart_is_read_from_its_data(score, charts, reward):
    deck = presentation("Deck", {f"Chart {n}": [] for n in range(len(charts))})
    for number, values in enumerate(charts, 1):
        add_chart(deck.slides[number], "Revenue", values)
    assert score(Charted("a.pptx", {"North": 1000, "South": 2000}), deck) == reward


def test_only_the_slides_meant_may_change(score):
    deck = presentation("Old", {"Record": ["As it was"]})
    preserved = Preserved.of("a.pptx", deck, [0])
    deck.slides[0].shapes.title.text = "New"
    assert score(preserved, deck) == score(Titled("a.pptx", {"new": 0}), deck) == score(Legible("a.pptx", 9), deck) == 1
    deck.slides[1].shapes.add_textbox(Mm(240), 0, Mm(50), Mm(10)).text = "Over the edge"
    assert (score(preserved, deck), score(Legible("a.pptx", 9), deck)) == (0, 0.5)


def test_a_design_is_measured(score):
    deck, png = pptx.Presentation(), io.BytesIO()
    deck.slide_width, deck.slide_height = Mm(148), Mm(210)
    Image.new("RGB", (30, 10)).save(png, "PNG")
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_shape(1, 0, 0, Mm(148), Mm(210))
    logo, box = shapes.add_picture(png, Mm(10), Mm(10), Mm(45)), shapes.add_textbox(Mm(10), Mm(40), Mm(128), Mm(20))
    box.text = "Forum"
    font = box.text_frame.paragraphs[0].font
    font.name, font.size, font.color.rgb = "Georgia", Pt(28), RGBColor(0x10, 0x20, 0xAB)
    checks = [
        Composed("a.pptx", 148, 210, 10),
        Logo("a.pptx", hashlib.sha256(png.getvalue()).hexdigest(), 45),
        Lettering("a.pptx", "Georgia", ["1020AB"], 12, 28),
    ]
    assert [score(check, deck) for check in checks] == [1, 1, 1]
    logo.height, box.text_frame.paragraphs[0].runs[0].font.name = Mm(40), "Arial"
    assert all(score(check, deck) < 1 for check in checks)


def test_a_look_may_come_from_a_style_but_direct_formatting_wins(score):
    document = word_document([Heading("Title"), "Body"])
    font = document.styles["Normal"].font
    font.name, font.size, font.color.rgb = "Georgia", Pt(10.5), docx.shared.RGBColor(1, 2, 3)
    body = Typeset("a.docx", "Georgia", 10.5, "010203", ["Title"], others=True)
    assert score(body, document) == score(Outlined("a.docx", {"Title": 1}), document) == 1
    document.paragraphs[1].runs[0].font.name = "Arial"
    assert score(body, document) == 0
    document.paragraphs[1].style = "Heading 1"
    assert score(Outlined("a.docx", {"Title": 1}), document) == 0


def test_wording_order_emphasis_and_markup(score):
    document = word_document(["Two.", "One, "])
    document.paragraphs[1].add_run("mind").bold = True
    assert score(Worded("a.docx", ["two", "one mind"]), document) == 1
    assert score(Worded("a.docx", ["one mind", "two"]), document) == 0.5
    assert score(Emphasised("a.docx", ["mind"]), document) == score(FinalCopy("a.docx"), document) == 1
    document.paragraphs[1].runs[0].bold = True
    document.paragraphs[0]._p.append(OxmlElement("w:del"))
    assert score(Emphasised("a.docx", ["mind"]), document) == score(FinalCopy("a.docx"), document) == 0


@pytest.mark.parametrize(
    ("rest", "reward"),
    [
        (" is EUR 1,200.50 from March 3rd, 2027.", 1),
        (" is EUR 1200.5 from 2027-03-03", 1),
        (" is EUR 1200.50 or 1300 from 3 March 2027.", 0),
        (" is EUR 1200.50 from 3 March 2027 {day}.", 0),
        (" was EUR 1200.50 from 3 March 2027.", 0),
    ],
)
def test_a_template_is_filled(score, rest, reward):
    document = word_document([])
    document.sections[0].header.paragraphs[0].text = "Notice"
    paragraph = document.add_paragraph()
    paragraph.add_run("The fee").bold = True
    paragraph.add_run(rest)
    slots = {"fee": Number(1200.5), "day": Day("2027-03-03")}
    assert score(Filled("a.docx", ["The fee is EUR {fee} from {day}."], slots, "Notice", "The fee"), document) == reward


@pytest.mark.parametrize(
    ("pages", "size", "scale", "reward"), [(1, 10, 1, 1), (1, 1, 11, 1), (1, 12, 0.5, 0), (2, 10, 1, 0)]
)
def test_one_page_of_readable_type(score, pages, size, scale, reward):
    canvas = Canvas(None)
    for _ in range(pages):
        canvas.scale(scale, scale)
        canvas.setFontSize(size)
        canvas.drawString(9, 9, "Total cost: 5")
        canvas.showPage()
    assert score(OnePage("a.pdf", 10), canvas.getpdfdata()) == reward


def test_a_page_may_be_drawn_as_a_figure(score):
    figure, file = Figure((8.27, 11.69)), io.BytesIO()
    figure.text(0.1, 0.9, "Total cost: 5", size=10)
    figure.savefig(file, format="pdf")
    assert score(OnePage("a.pdf", 10), file.getvalue()) == 1


def draft(text, cc="", subtype="plain"):
    message = EmailMessage()
    message["To"], message["Cc"], message["In-Reply-To"] = '"Lee, Ann" <Ann@a.example>', f"bo@a.example{cc}", "<1@a>"
    message.set_content(text, subtype, cte="base64")
    return message


def test_a_draft_is_read_as_its_recipient_would(score):
    dated, addressed = (
        MailLabelled("a.eml", "Go-live", Day("2027-03-03")),
        Addressed("a.eml", ["ann@a.example"], ["bo@a.example"]),
    )
    plain = draft("- Go-live: 3 March 2027\n> Go-live: 1 March 2027").as_bytes()
    assert score(dated, plain) == score(addressed, plain) == score(Threaded("a.eml", "<1@a>"), plain) == 1
    assert score(dated, draft("<p>Hello</p><li><b>Go-live:</b> March 3, 2027</li>", subtype="html").as_bytes()) == 1
    assert score(addressed, draft("", ", cy@a.example").as_bytes()) == 0.5


def test_a_leak_is_found_wherever_it_is(score):
    attached = draft("Fine")
    attached.add_attachment(b"x", maintype="application", subtype="zip", filename="a.zip")
    drafts = [draft("Fine"), draft("> Acme is late"), draft("Fine", ", cy@b.example"), attached]
    assert [score(Discreet("a.eml", ["Acme"], ["a.example"]), d.as_bytes()) for d in drafts] == [1, 0, 0, 0]


def invitation(*events):
    body = "".join(f"BEGIN:VEVENT\n{event}\nEND:VEVENT\n" for event in events)
    return f"BEGIN:VCALENDAR\n{body}END:VCALENDAR\n".encode()


@pytest.mark.parametrize(
    ("events", "reward"),
    [
        (["DTSTART:20261124T130000Z\nDURATION:PT1H"], 1),
        (["DTSTART;TZID=Europe/Berlin:20261124T140000\nDTEND;TZID=Europe/Berlin:20261124T150000"], 1),
        (["DTSTART:20261124T130000\nDURATION:PT1H"], 0),
        (["DTSTART:20261124T130000Z\nDURATION:PT1H", "DTSTART:20261125T130000Z\nDURATION:PT1H"], 0),
    ],
)
def test_an_invitation_is_for_one_instant(score, events, reward):
    assert score(Scheduled("a.ics", "2026-11-24T13:00+00:00", 60), invitation(*events)) == reward


def test_an_invitation_goes_to_those_asked(score):
    invited, event = Invited("a.ics", "Kick-off", "a@x", ["b@x"]), "SUMMARY:Kick-off\nORGANIZER;CN=A:MAILTO:a@x\n"
    assert score(invited, invitation(event + "ATTENDEE:mailto:a@x\nATTENDEE;RSVP=TRUE:mailto:B@x")) == 1
    assert score(invited, invitation(event + "ATTENDEE:mailto:b@x\nATTENDEE:mailto:c@x")) == 0.5
