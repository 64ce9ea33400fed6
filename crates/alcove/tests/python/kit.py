"""Tests the kit. Run in an empty folder, with the toolbox's Python and the kit on PYTHONPATH."""

import contextlib
import io
import random
import re
import subprocess
import sys
import unittest
import zipfile
from itertools import chain, pairwise
from pathlib import Path

import docx
import openpyxl
import pandas
import pptx
import pypdf
import pypdfium2
from alcove_kit import add_sheet, libreoffice
from alcove_kit.__main__ import main
from lxml import etree
from PIL import Image
from pypdf.annotations import Link

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
WORDS = ("the", "buyer", "shall", "pay", "1,200.50", "within", "days,", "not", "合同", "a\tb")
TRICKY = '#panic("x") $a$ <script>b</script> @c // d'
SOURCE = (
    f"# Title\nSubtitle\n\n## Jane Doe\n- **Ja**ne Doe[^1] [mail](https://example.com/Jane%20Doe)\n  1. {TRICKY}\n"
    "```chart bar Sales\nName,Sum\nJane Doe,1\n=1+1,2\n```\nNotes: Ask JANE DOE.\n\n[^1]: A footnote, 中文.\n\n"
    "## Table\n![Jane Doe](p.png)\n\n| Name | Sum |\n|-|-|\n" + "".join(f"| row{n} | {n},000 |\n" for n in range(70))
)


def unzipped(file):
    with zipfile.ZipFile(file) as archive:
        parts = [(name, archive.read(name)) for name in archive.namelist()]
    return b"".join(unzipped(io.BytesIO(data)) if name.endswith(".xlsx") else data for name, data in parts)


def parse(source, writer):
    return pypdf.generic.read_object(io.BytesIO(source.encode()), writer)


def stream(writer, text, fields=""):
    return writer._add_object(parse(f"<< {fields} /Length {len(text)} >>\nstream\n{text}\nendstream", writer))


def resolved(path, dropped):
    """Each paragraph's text and whether it is in a table, once all `ins` or all `del` are taken out."""
    paragraphs, text = [], ""
    for paragraph in etree.fromstring(zipfile.ZipFile(path).read("word/document.xml")).iter(W + "p"):
        if any(row.find(f"{W}trPr/{W}{dropped}") is not None for row in paragraph.iterancestors(W + "tr")):
            continue
        for piece in paragraph.iter(W + "t", W + "delText", W + "tab"):
            assert (piece.tag != W + "t") or not list(piece.iterancestors(W + "del"))
            text += "" if list(piece.iterancestors(W + dropped)) else piece.text or "\t"
        if paragraph.find(f"{W}pPr/{W}rPr/{W}{dropped}") is None:
            paragraphs.append((text, paragraph.getparent().tag == W + "tc"))
            text = ""
        else:
            assert paragraph.getnext() is not None and paragraph.getnext().tag != W + "sectPr"
    return paragraphs


def add_split(paragraph, text, chance):
    cuts = [0, *sorted(chance.choices(range(len(text) + 1), k=4)), len(text)]
    for start, end in pairwise(cuts):
        run = paragraph.add_run()
        run.text, run.font.bold = text[start:end], chance.random() < 0.5


def vary(items, make, chance):
    """Drops, keeps and adds items at random."""
    return [x for item in items for x in chance.choices([[item], [], [item, make()], [make()]], [6, 1, 1, 1])[0]]


class Kit(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        Image.new("RGB", (3000, 500), "teal").save("p.png")
        Path("a.md").write_text(SOURCE)
        for kind in ("docx", "pdf", "pptx", "html"):
            assert main(["convert", "a.md", f"a.{kind}"]) == 0

    def alcove(self, *arguments, status=0):
        with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(output):
            self.assertEqual(main(list(arguments)), status, output.getvalue())
        return output.getvalue()

    def test_word_has_real_structure(self):
        document = docx.Document("a.docx")
        styles = [paragraph.style.name for paragraph in document.paragraphs[:5]]
        self.assertEqual(styles, ["Title", "Normal", "Heading 1", "List Bullet", "List Number"])
        self.assertEqual((document.paragraphs[4].text, document.paragraphs[4]._p.pPr.numPr.ilvl.val), (TRICKY, 1))
        self.assertEqual(document.tables[0].cell(2, 1).paragraphs[0].alignment, 2)
        self.assertEqual([shape.width.pt < 460 for shape in document.inline_shapes], [True, True])
        self.assertRegex(unzipped("a.docx"), rb"(?s)<w:footnoteReference.*<w:tblHeader")

    def test_text_stays_text(self):
        pages = [page.get_textpage().get_text_bounded() for page in pypdfium2.PdfDocument("a.pdf")]
        self.assertTrue(TRICKY in pages[0] and "中文" in pages[0] and "Name Sum" in pages[-1], pages)
        self.assertIn("1 chart, 1 table", self.alcove("dashboard", "a.md", "d.html"))
        for html in (Path("a.html").read_text(), Path("d.html").read_text()):
            self.assertNotRegex(html, r'<script>b|src="(?!data:)|<link')
            self.assertRegex(html, r'(?s)<svg.*Jane Doe, Sum: 1.*data:image/png.*class="right">69,000')

    def test_slides_fit_and_lose_nothing(self):
        Path("s.md").write_text(SOURCE + "\n## Long\n" + "- point\n" * 30 + "\n" + "word " * 900)
        self.assertIn("overflow", self.alcove("convert", "s.md", "s.pptx"))
        deck = pptx.Presentation("s.pptx")
        shapes = [shape for slide in deck.slides for shape in slide.shapes]
        self.assertTrue(all(shape.top + shape.height <= deck.slide_height for shape in shapes))
        texts = [shape.text for shape in shapes if shape.has_text_frame]
        self.assertTrue(all(0 < len(text) < 1500 for text in texts))
        self.assertEqual([" ".join(texts).count(word) for word in ("point", "word")], [30, 900])
        self.assertEqual(sum(len(s.table.rows) - 1 for s in shapes if getattr(s, "has_table", False)), 70)
        self.assertEqual(deck.slides[1].placeholders[2].chart.series[0].values, (1, 2))
        self.assertEqual(deck.slides[1].notes_slide.notes_text_frame.text, "Ask JANE DOE.")
        self.assertNotIn(b"<f>1+1", unzipped("s.pptx"))

    def test_mistakes_change_nothing(self):
        Path("image.md").write_text("![](gone.png)")
        Path("chart.md").write_text("```chart bar\na,b\nx,many\n```")
        Path("bad.docx").write_text("not a zip")
        before = {path: path.read_bytes() for path in Path().glob("*.*")}
        for command, cause in (
            ("convert image.md a.docx", "gone.png"),
            ("convert chart.md a.pdf", "not a number"),
            ("convert a.md", "usage: alcove convert"),
            ("edit a.docx Doe Roe", "occurs 3 times"),
            ("edit a.docx Subtitel x", "nearest: 'Subtitle'"),
            ("edit bad.docx a b", "damaged"),
            ("redline a.md a.docx a.docx", "is an input"),
            ("redact a.pdf new.pdf Jane absent", "not found: 'absent'"),
            ("render a.pdf --pages 40", "the file has"),
        ):
            self.assertIn(cause, self.alcove(*command.split(), status=1))
        self.assertEqual({path: path.read_bytes() for path in Path().glob("*.*")}, before)

    def test_edit_across_any_runs(self):
        for seed in range(40):
            chance, document = random.Random(seed), docx.Document()
            old = " ".join(f"{word}{n}" for n, word in enumerate(chance.choices(WORDS, k=6)))
            add_split(document.add_paragraph(), original := f"Start {old} end" if seed % 3 else old, chance)
            document.save("e.docx")
            text, tracked = original, ["--track", "--comment", "Why"] * (seed % 2)
            for turn in "xy":
                words = vary(old.split(" "), lambda: "new", chance)
                words.insert(chance.randint(0, len(words)), turn)
                self.alcove("edit", "e.docx", old, new := " ".join(words), *tracked)
                text, old = text.replace(old, new), new
                self.assertEqual(resolved("e.docx", "del"), [(text, False)], seed)
                self.assertEqual(resolved("e.docx", "ins"), [(original if tracked else text, False)], seed)
            result = docx.Document("e.docx")
            self.assertEqual([comment.text for comment in result.comments], ["Why"] * 2 * (seed % 2))
            self.assertFalse(result.element.xpath("//w:ins//w:ins"))

    def test_edit_keeps_formatting_and_reaches_notes(self):
        self.alcove("edit", "a.docx", "Jane Doe mail", "Jane Roe mail", "--track", "--out", "f.docx")
        body = docx.Document("f.docx").element
        changed = body.xpath("//w:delText/text() | //w:ins//w:t/text() | //w:r[w:rPr/w:b]/w:t/text()")
        self.assertEqual(changed, ["Ja", "Doe", "Roe"])
        self.alcove("edit", "a.pptx", "Ask JANE", "Tell\nJOAN", "--out", "f.pptx")
        self.assertEqual(pptx.Presentation("f.pptx").slides[1].notes_slide.notes_text_frame.text, "Tell\vJOAN DOE.")

    def test_redline_rejects_to_old_and_accepts_to_new(self):
        def sentence():
            return " ".join(chance.choices(WORDS, k=chance.randint(0, 7)))

        def block():
            return sentence() if chance.random() < 0.75 else [[sentence(), sentence()] for _ in range(3)]

        def reworded(item):
            if isinstance(item, str):
                return " ".join(vary(item.split(" "), lambda: chance.choice(WORDS), chance))
            return vary([list(map(reworded, row)) for row in item], lambda: [sentence(), sentence()], chance) or item

        for seed in range(50):
            chance = random.Random(seed)
            old = [block() for _ in range(5)]
            for name, blocks in (("old.docx", old), ("new.docx", vary(map(reworded, old), block, chance))):
                document = docx.Document()
                for item in [*blocks, sentence()]:
                    if isinstance(item, str):
                        add_split(document.add_paragraph(), item, chance)
                        continue
                    for cell, text in zip(document.add_table(len(item), 2)._cells, chain(*item), strict=True):
                        add_split(cell.paragraphs[0], text, chance)
                document.save(name)
            self.alcove("redline", "old.docx", "new.docx", "r.docx")
            self.assertEqual(resolved("r.docx", "ins"), resolved("old.docx", "ins"), seed)
            self.assertEqual(resolved("r.docx", "del"), resolved("new.docx", "del"), seed)
        self.assertIn("with 0 changes", self.alcove("redline", "r.docx", "new.docx", "same.docx"))

    def test_redact_office_and_text(self):
        document = docx.Document("a.docx")
        document.core_properties.author = document.sections[0].header.paragraphs[0].text = "Jane\nDoe"
        document.add_comment(document.add_paragraph("Gone: Jane Doe").runs, "jane doe?", author="Jane Doe")
        document.save("j.docx")
        self.alcove("edit", "j.docx", "Gone: Jane", "Gone: Joan", "--track")
        book = openpyxl.Workbook()
        add_sheet(book, "Jane Doe", pandas.DataFrame({"Who": ["Dr Jane Doe"], "Account": [55512345]}))
        add_sheet(book, "Sums", pandas.DataFrame({"A": [1]}), {"B": '=COUNTIF({Jane Doe!Who},"Jane Doe")'})
        book.save("j.xlsx")
        for source in ("j.docx", "a.pptx", "j.xlsx"):
            command = ["redact", source, "x" + source, "jane doe"]
            if source != "j.xlsx":
                self.assertIn("--keep-pictures", self.alcove(*command, status=1))
                self.assertFalse(Path("x" + source).exists())
            said = self.alcove(*command, "55512345" if source == "j.xlsx" else "--keep-pictures")
            self.assertIsNone(re.search(rb"(?i)jane|doe\b|55512345|/thumbnail", unzipped("x" + source)), source)
            self.assertEqual("could not be searched" in said, source != "j.xlsx")
        self.assertEqual(openpyxl.load_workbook("xj.xlsx")["Sums"]["B2"].value, "=COUNTIF('_____'!$A$2:$A$2,\"█████\")")
        self.assertEqual(pptx.Presentation("xa.pptx").slides[1].shapes.title.text, "█████")
        Path("t.txt").write_bytes("Oﬃce 555-1234\r\n".encode())
        self.alcove("redact", "t.txt", "u.txt", "--regex", r"\d+-\d+", "office")
        self.assertEqual(Path("u.txt").read_bytes().decode(), "█████ █████\r\n")

    def test_redact_pdf_leaves_nothing_of_the_page(self):
        writer, font = pypdf.PdfWriter(), "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
        text = "BT /F 20 Tf 20 100 Td (Paid to Jane) Tj 0 -30 Td (Doe today) Tj ET"
        form = stream(writer, text, f"/Subtype /Form /BBox [0 0 200 200] /Resources << {font} >>")
        shared = writer._add_object(parse(f"<< {font} /XObject << /X {form.idnum} 0 R >> >>", writer))
        for drawing in ("/X Do", "BT /F 9 Tf 20 100 Td (A page that is to stay as it is) Tj ET", "0 0 9 9 re f"):
            page = writer.add_blank_page(200, 200)
            contents = stream(writer, drawing).idnum
            page.update(parse(f"<< /Resources {shared.idnum} 0 R /Contents {contents} 0 R >>", writer))
        field = "<< /Subtype /Widget /FT /Tx /T (n) /V (Jane Doe signed) /DA (/F 9 Tf 0 g) /F 4 /Rect [9 9 150 30] >>"
        widget = writer.add_annotation(0, parse(field, writer)).indirect_reference.idnum
        writer.root_object.update(parse(f"<< /AcroForm << /Fields [{widget} 0 R] /DR << {font} >> >> >>", writer))
        writer.add_annotation(1, Link(rect=(0, 0, 9, 9), url="https://example.com/jane_doe"))
        writer.add_outline_item("On Jane Doe", 0)
        writer.add_attachment("note.txt", b"Jane Doe")
        writer.add_metadata({"/Author": "Jane Doe"})
        writer.write("j.pdf")
        self.assertIn("drawings on 1 page (3)", self.alcove("redact", "j.pdf", "x.pdf", "Jane Doe", status=1))
        self.alcove("redact", "j.pdf", "x.pdf", "Jane Doe", "--keep-pictures")
        reader = pypdf.PdfReader("x.pdf")
        for item in map(reader.get_object, range(1, reader.trailer["/Size"])):
            self.assertNotIn(b"jane", (repr(item).encode() + getattr(item, "get_data", bytes)()).lower())
        self.assertRegex(reader.pages[0].extract_text(), r"Paid to █\s+█ today\s+█ █ signed")
        self.assertEqual((len(reader.pages[1].images), reader.outline[0].title), (0, "On █████"))
        picture = pypdfium2.PdfDocument("x.pdf")[0].render().to_pil().convert("L")
        self.assertEqual(picture.crop((92, 86, 128, 100)).getextrema(), (0, 0))

    def test_redact_a_name_that_runs_over_a_page_break(self):
        writer, font = pypdf.PdfWriter(), "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
        for first, second in (("It was paid to Jane", "Page 1"), ("Report", "Doe on Monday")):
            text = f"BT /F 12 Tf 20 100 Td ({first}) Tj 0 -30 Td ({second}) Tj ET"
            page = writer.add_blank_page(200, 200)
            page.update(parse(f"<< /Resources << {font} >> /Contents {stream(writer, text).idnum} 0 R >>", writer))
        writer.write("k.pdf")
        self.alcove("redact", "k.pdf", "y.pdf", "Jane Doe")
        text = " ".join(page.extract_text() for page in pypdf.PdfReader("y.pdf").pages)
        self.assertRegex(text, r"paid to █\s+Page 1\s+Report\s+█ on Monday")

    def test_render(self):
        paths = self.alcove("render", "a.pdf", "--pages", "1-2", "--out", "pages").split()
        self.assertEqual([Image.open(io.BytesIO(Path(path).read_bytes())).height for path in paths], [1300, 1300])
        installed = libreoffice.find_library()
        said = self.alcove("render", "a.docx", "--pdf", "office.pdf", status=0 if installed else 2)
        if not installed:
            self.assertIn("not installed", said)
            self.skipTest("LibreOffice is not installed")
        self.assertIn("A footnote", pypdf.PdfReader("office.pdf").pages[0].extract_text())

    def test_sheet_has_live_formulas_and_inert_text(self):
        book, days = openpyxl.Workbook(), pandas.to_datetime(["2025-01-02", None])
        frame = pandas.DataFrame({"Name": ["=1+1", None], "Day": days, "Units": [2, 3000]})
        add_sheet(book, "Data", frame, {"Twice": "={Units}*2"}, ["Twice"])
        book.save("b.xlsx")
        (sheet,) = openpyxl.load_workbook("b.xlsx")
        self.assertEqual([cell.value for cell in sheet["D"]], ["Twice", "=C2*2", "=C3*2", "=SUM(D2:D3)"])
        self.assertEqual((sheet["A2"].data_type, sheet["B2"].number_format), ("s", "yyyy-mm-dd"))
        self.assertEqual((sheet["B3"].value, sheet.freeze_panes, sheet.auto_filter.ref), (None, "A2", "A1:D3"))

    def test_a_formula_that_gives_a_date_is_shown_as_one(self):
        frame = pandas.DataFrame({"Renews": pandas.to_datetime(["2027-03-01"]), "Days": [30]})
        formulas = {"Last": '=IF({Days}="","",{Renews}-{Days})', "Gap": "={Renews}-{Last}", "On": "=EDATE({Last},12)"}
        sheet = add_sheet(openpyxl.Workbook(), "Data", frame, formulas)
        self.assertEqual(["yy" in cell.number_format for cell in sheet[2]], [True, False, True, False, True])

    def test_matplotlib_draws_other_scripts_without_a_warning(self):
        code = "import matplotlib.pyplot as p; p.title('中文 한국 ไทย नमस्ते'); p.savefig('m.png')"
        result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
        self.assertNotRegex(result.stderr, "findfont|Glyph|Bad")


if __name__ == "__main__":
    unittest.main()
