"""Redacts a PDF by building a new one: pages with a term are redrawn, and the rest bring only what they draw."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise, product
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium
from pypdf import PdfReader, PdfWriter
from pypdf.annotations import Link
from pypdf.generic import DictionaryObject, IndirectObject, NameObject, StreamObject, TextStringObject, read_object

from .command import Mistake, count
from .pdf_pages import add_redrawn_page, page_text
from .terms import Terms

PAGE_KEYS = ("/Type", "/Contents", "/Resources", "/MediaBox", "/CropBox", "/Rotate", "/UserUnit", "/Group", "/Parent")
PRIVATE_KEYS = ("/Metadata", "/PieceInfo", "/AF")
# Strings that are data or the format's own words.
STRUCTURAL_KEYS = ("/Registry", "/Ordering", "/CharSet", "/FontFamily", "/Panose", "/ColorSpace", "/Producer", "/DA")
SCANNED_BELOW = 20
MARGIN_LINES = 5


def redact_pdf(content: bytes, terms: Terms) -> tuple[bytes, str, list[str]]:
    """Also says what was done, and what could not be searched."""
    try:
        opened = pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError:
        raise Mistake("the PDF is damaged or has a password. Ask for another copy.") from None
    original = PdfReader(io.BytesIO(unencrypted(opened)))
    flat = flatten(opened)
    # Terms in what is about to be left behind count as found.
    for text in (*strings(original.trailer), *attachments(original)):
        terms.spans(text)
    pdf, reader, writer = pypdfium2.PdfDocument(flat), PdfReader(io.BytesIO(flat)), PdfWriter()
    redrawn, cut = [], cut_by_page_breaks([page_text(page) for page in pdf], terms)
    for number, (page, source) in enumerate(zip(pdf, reader.pages, strict=True), 1):
        spans = terms.spans(page_text(page)) + cut[number - 1]
        keep_only_drawing(source)
        verify_locatable(page_text(page), source.extract_text(), number, terms)
        if spans or any(terms.spans(text) for text in unshown_text(source)):
            add_redrawn_page(writer, page, spans)
            redrawn.append(number)
        else:
            writer.add_page(source)
            copy_links(original.pages[number - 1], writer, terms)
    copy_catalogue(original, reader, writer, terms)
    result = io.BytesIO()
    writer.write(result)
    verify(result.getvalue(), terms)
    done = f"Redrew {pages(redrawn)} as pictures." if redrawn else "No page held a term."
    return result.getvalue(), f"{done} Forms are flattened; comments and attachments are dropped.", unsearched(pdf)


def cut_by_page_breaks(texts: list[str], terms: Terms) -> list[list[tuple[int, int]]]:
    """For each page, its parts of the terms that run on to the next. A footer and a header may lie between."""
    lines = [list(re.finditer(r"[^\r\n]+", text)) for text in texts]
    spans: list[set[tuple[int, int]]] = [set() for _ in texts]
    for index, (before, after) in enumerate(pairwise(lines)):
        for last, first in product(before[-MARGIN_LINES:], after[:MARGIN_LINES]):
            seam = len(last[0])
            for start, end, term in terms.matches(f"{last[0]}\n{first[0]}"):
                if start < seam < end - 1:
                    terms.found[term] += 1
                    spans[index].add((last.start() + start, last.end()))
                    spans[index + 1].add((first.start(), first.start() + end - seam - 1))
    return [sorted(page) for page in spans]


def verify_locatable(located: str, second_reading: str, number: int, terms: Terms) -> None:
    """A term that only the second reader sees has no box, and would stay legible in the page's picture."""
    boxed = {term for _, _, term in terms.matches(located)}
    for _, _, term in terms.matches(second_reading):
        if term not in boxed:
            raise Mistake(f"{term!r} is on page {number} but cannot be located. Give each of its words as a term.")


def unencrypted(pdf: Any) -> bytes:
    """Many PDFs that open without a password are still encrypted, in ways that pypdf alone cannot read."""
    content = io.BytesIO()
    pdf.save(content, flags=pdfium.FPDF_REMOVE_SECURITY)
    return content.getvalue()


def flatten(pdf: Any) -> bytes:
    """Makes form fields and annotations a part of their pages, where they can be searched and covered."""
    pdf.init_forms()
    for page in pdf:
        pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
    return unencrypted(pdf)


def walk(start: Any, skipped: tuple[str, ...] = ()) -> Iterator[Any]:
    """Every object that can be reached. A dictionary may be changed before its values are visited."""
    pending, seen = [start], set()
    while pending:
        item = pending.pop()
        if isinstance(item, IndirectObject):
            if item.idnum not in seen:
                seen.add(item.idnum)
                pending.append(item.get_object())
            continue
        yield item
        if isinstance(item, dict):
            pending += [value for key, value in dict.items(item) if key not in skipped]
        elif isinstance(item, list):
            pending += list.__iter__(item)


def strings(start: Any, *skipped: str) -> Iterator[str]:
    for item in walk(start, (*STRUCTURAL_KEYS, "/ID", *skipped)):
        if isinstance(item, TextStringObject):
            yield str(item)
        elif isinstance(item, StreamObject) and item.get("/Type") == "/Metadata":
            yield re.sub(r"<[^>]*>", "\0", item.get_data().decode(errors="replace"))


def attachments(reader: Any) -> list[str]:
    return [data.decode(errors="replace") for files in reader.attachments.values() for data in files]


def drawing_of(page: Any) -> bytes:
    contents = page.get_contents()
    return b"" if contents is None else bytes(contents.get_data())


def keep_only_drawing(page: Any) -> None:
    for key in [key for key in page if key not in PAGE_KEYS]:
        del page[key]
    prune_resources(page, drawing_of(page))
    for item in walk(page, ("/Parent",)):
        if isinstance(item, dict):
            for key in PRIVATE_KEYS:
                item.pop(key, None)
        if isinstance(item, StreamObject) and "/Resources" in item:
            prune_resources(item, item.get_data())


def prune_resources(holder: Any, drawing: bytes) -> None:
    """Pages often share one list of resources, through which a clean page would carry a redacted one's."""
    resources = holder["/Resources"] if "/Resources" in holder else {}  # noqa: SIM401 - `get` does not resolve
    groups = {kind: resources[kind] for kind in resources if isinstance(resources[kind], dict)}
    used: set[bytes] = set()
    pending = [drawing]
    while pending:
        fresh = set(re.findall(rb"/[^\s/<>\[\]()%]+", pending.pop())) - used
        used |= fresh
        forms = (form.get_object() for name, form in groups.get("/XObject", {}).items() if is_among(name, fresh))
        pending += [form.get_data() for form in forms if form.get("/Subtype") == "/Form" and "/Resources" not in form]
    holder[NameObject("/Resources")] = DictionaryObject(
        {
            kind: DictionaryObject({k: v for k, v in group.items() if is_among(k, used)})
            for kind, group in groups.items()
        }
    )


def is_among(name: Any, written: set[bytes]) -> bool:
    return name.encode() in written or name.renumber() in written


def unshown_text(page: Any) -> Iterator[str]:
    """A second reading of the page, with what PDFium leaves out, such as descriptions of pictures."""
    yield page.extract_text()
    yield from strings(page, "/Parent")
    forms = (item for item in walk(page, ("/Parent",)) if isinstance(item, StreamObject))
    for drawing in (drawing_of(page), *(form.get_data() for form in forms if form.get("/Subtype") == "/Form")):
        for found in re.finditer(rb"/(?:Alt|ActualText|E|T|Contents)\s*(\((?:\\.|[^\\)])*\)|<[\s\da-fA-F]*>)", drawing):
            yield from strings(read_object(io.BytesIO(found[1]), None))


def copy_links(page: Any, writer: Any, terms: Terms) -> None:
    for annotation in (reference.get_object() for reference in page.annotations or []):
        address = annotation["/A"].get("/URI") if annotation and "/A" in annotation else None
        if isinstance(address, str) and not terms.matches(address):
            writer.add_annotation(len(writer.pages) - 1, Link(rect=annotation["/Rect"], url=address))


def copy_catalogue(original: Any, reader: Any, writer: Any, terms: Terms) -> None:
    def copy_bookmarks(entries: list[Any], parent: Any) -> None:
        last = parent
        for entry in entries:
            if isinstance(entry, list):
                copy_bookmarks(entry, last)
            elif (page := original.get_destination_page_number(entry)) is not None:
                last = writer.add_outline_item(terms.scrub(entry.title or ""), page, parent)

    # These strings have been counted once already.
    counted = terms.found.copy()
    copy_bookmarks(original.outline, None)
    if original.metadata and original.metadata.title:
        writer.add_metadata({"/Title": terms.scrub(str(original.metadata.title))})
    # Without this, hidden layers would show.
    if "/OCProperties" in reader.root_object:
        layers = writer.root_object[NameObject("/OCProperties")] = reader.root_object["/OCProperties"].clone(writer)
        for layer in (item for item in walk(layers) if isinstance(item, dict) and "/Name" in item):
            layer[NameObject("/Name")] = TextStringObject(terms.scrub(str(layer["/Name"])))
    terms.found = counted


def verify(content: bytes, terms: Terms) -> None:
    reader = PdfReader(io.BytesIO(content))
    for number, (page, source) in enumerate(zip(pypdfium2.PdfDocument(content), reader.pages, strict=True), 1):
        for text in (page_text(page), *unshown_text(source)):
            terms.verify_gone(text, f"page {number}")
    for text in strings(reader.trailer):
        terms.verify_gone(text, "the file's structure")


def pages(numbers: list[int]) -> str:
    listed = ", ".join(map(str, numbers[:12])) + (", …" if len(numbers) > 12 else "")
    return f"{count(len(numbers), 'page')} ({listed})"


def unsearched(pdf: Any) -> list[str]:
    scanned, illustrated = [], []
    for number, page in enumerate(pdf, 1):
        kinds = {item.type for item in page.get_objects()}
        if kinds - {pdfium.FPDF_PAGEOBJ_TEXT} and len(page_text(page).strip()) < SCANNED_BELOW:
            scanned.append(number)
        elif pdfium.FPDF_PAGEOBJ_IMAGE in kinds:
            illustrated.append(number)
    kinds_found = (("scans or drawings", scanned), ("pictures", illustrated))
    return [f"{kind} on {pages(numbers)}" for kind, numbers in kinds_found if numbers]
