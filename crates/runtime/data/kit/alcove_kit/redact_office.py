"""Redacts every part of a Word, PowerPoint or Excel file, and of the files embedded in it."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from .command import count
from .package import CONTENT_TYPES, RELATIONS, Package, S, W, local_name, remove
from .redact_sheet import FORMULAS, is_sheet_data, scrub_formula, scrub_values, verify_names
from .runs import set_text
from .terms import MARK, NAME_MARK, Terms

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".emf", ".wmf", ".wdp", ".webp")
EMBEDDED = (".docx", ".pptx", ".xlsx", ".xlsm")
PARAGRAPHS = {"p", "si", "is", "text"}
BREAKS = {"br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}
# A term can be whole in the text as it is, as it was, as it shows with its changes, or in a field's code.
VIEWS = (({"t"}, ""), ({"t", "delText"}, "ins"), ({"t", "delText"}, ""), ({"instrText", "delInstrText"}, ""))


def names(words: str) -> set[str]:
    return set(words.split())


# The format's own vocabulary, which would break if a term happened to match it.
STRUCTURAL_TEXT = names(
    "posOffset align col row colOff rowOff pctWidth pctHeight tableStyleId created modified lastPrinted revision "
    "TotalTime Pages Words Characters CharactersWithSpaces Lines Paragraphs Slides Notes HiddenSlides MMClips "
    "DocSecurity AppVersion ScaleCrop LinksUpToDate SharedDoc HyperlinksChanged i4 bool filetime Anchor Row Column "
    "AutoFill attrName sqref"
)
STRUCTURAL_ATTRIBUTES = names(
    "Type ContentType uri Ignorable style path sqref ref typeface ascii hAnsi eastAsia cs fmla eqn coordsize "
    "schemaLocation namespaceUri prefixMappings xpath gfxdata hashValue saltValue d transform viewBox points"
)
NAMING_ATTRIBUTES = names("anchor location displayName sheet href")
TEXT_ATTRIBUTES = NAMING_ATTRIBUTES | names(
    "name descr title alt author initials userId userName tooltip instr display string prompt promptTitle error "
    "errorTitle caption displayText refreshedBy url v totalsRowLabel comment"
)
TEXT_VALUES = names("alias tag default listEntry docVar listItem helpText statusText tblCaption tblDescription filter")
FIXED_NAMES = names("compatSetting lsdException font gd cond attr tableStyleInfo cellStyle")


def redact_office(content: bytes, name: str, terms: Terms) -> tuple[bytes, list[str]]:
    """Also says what could not be searched."""
    unsearched: list[str] = []
    result = scrub_package(Package(content, name), terms, unsearched)
    verify_package(Package(result, name), terms)
    pictures = sum(part.lower().endswith(PICTURES) for part in unsearched)
    kinds = [
        count(n, noun) for n, noun in ((pictures, "picture"), (len(unsearched) - pictures, "embedded object")) if n
    ]
    return result, kinds


def parsed(package: Package, part: str) -> Any:
    try:
        return package.tree(part)
    except etree.XMLSyntaxError:
        return None


def scrub_package(package: Package, terms: Terms, unsearched: list[str]) -> bytes:
    # Neither can be searched, and neither is missed.
    for part in package.related("", "thumbnail") + [part for part in package.parts if "/printerSettings/" in part]:
        package.drop(part)
    for part, data in package.parts.items():
        if part.lower().endswith(EMBEDDED):
            package.parts[part] = scrub_package(Package(data, part), terms, unsearched)
        elif (root := parsed(package, part)) is None:
            if "/fonts/" not in part:
                unsearched.append(part)
        elif part != CONTENT_TYPES:
            scrub_tree(root, terms)
    return package.to_bytes()


def scrub_tree(root: Any, terms: Terms) -> None:
    etree.strip_elements(root, etree.Comment, etree.ProcessingInstruction, with_tail=False)
    for setup in root.iter(S + "pageSetup"):
        setup.attrib.pop(f"{{{RELATIONS}}}id", None)
    scrub_values(root, terms)
    for view in VIEWS:
        scrub_runs(run_text(root, *view), terms)
    for element in root.iter("*"):
        # This holds a zipped second copy of a shape.
        for key in [key for key in element.attrib if local_name(key) == "gfxdata"]:
            del element.attrib[key]
        name = local_name(element.tag)
        if holds_text(element) and name in FORMULAS:
            element.text = scrub_formula(element.text, terms)
        elif holds_text(element):
            element.text = terms.scrub(element.text)
        if element.tail:
            element.tail = terms.scrub(element.tail)
        for key in text_attributes(element):
            is_name = local_name(key) in NAMING_ATTRIBUTES or (local_name(key) == "name" and name != "tableColumn")
            if key == "Target" and terms.spans(element.get(key)):
                element.set(key, "about:blank")
            else:
                element.set(key, terms.scrub(element.get(key), NAME_MARK if is_name else MARK))
    verify_names(root)


def holds_text(element: Any) -> bool:
    return bool(element.text) and local_name(element.tag) not in STRUCTURAL_TEXT and not is_sheet_data(element)


def text_attributes(element: Any) -> Iterator[str]:
    owner = local_name(element.tag)
    for key, value in element.items():
        name = local_name(key)
        if name == "Target":
            is_text = element.get("TargetMode") == "External"
        elif name in STRUCTURAL_ATTRIBUTES or owner in FIXED_NAMES or value.startswith("_xlnm."):
            is_text = False
        else:
            is_prose = not re.fullmatch(r"[\w./:#{}+=,%$-]*", value, re.ASCII)
            is_text = is_prose or name in TEXT_ATTRIBUTES or (name in ("val", "value") and owner in TEXT_VALUES)
        if is_text:
            yield key


def run_text(root: Any, wanted: set[str], skipped: str) -> list[tuple[Any, str]]:
    """A part's text in order, each piece with its element. The breaks between paragraphs have none."""
    pieces: list[tuple[Any, str]] = []
    for element in root.iter("*"):
        name = local_name(element.tag)
        if name in PARAGRAPHS:
            # Words may run on into the next paragraph, but not into an unrelated cell.
            pieces.append((None, "\n" if name == "p" else "\0"))
        elif name in BREAKS:
            pieces.append((None, BREAKS[name]))
        elif name in wanted and element.text and not (skipped and list(element.iterancestors(W + skipped))):
            pieces.append((element, element.text))
    return pieces


def scrub_runs(pieces: list[tuple[Any, str]], terms: Terms) -> None:
    letters = list("".join(text for _, text in pieces))
    spans = terms.spans("".join(letters))
    if not spans:
        return
    owners = [element for element, text in pieces for _ in text]
    for start, end in spans:
        letters[start:end] = [""] * (end - start)
        letters[next((n for n in range(start, end) if owners[n] is not None), start)] = MARK
    offset = 0
    for element, text in pieces:
        scrubbed = "".join(letters[offset : offset + len(text)])
        offset += len(text)
        if element is not None and scrubbed != text:
            set_text(element, scrubbed)
            # A Japanese cell also spells out how its words sound.
            for item in element.iterancestors(S + "si", S + "is"):
                for reading in item.findall(S + "rPh"):
                    remove(reading)


def verify_package(package: Package, terms: Terms) -> None:
    for part, data in package.parts.items():
        if part.lower().endswith(EMBEDDED):
            verify_package(Package(data, part), terms)
        elif (root := parsed(package, part)) is None:
            terms.verify_gone(readable_strings(data, part.lower().endswith(PICTURES)), part)
        elif part != CONTENT_TYPES:
            texts = ["".join(text for _, text in run_text(root, *view)) for view in VIEWS]
            for element in root.iter("*"):
                texts += [element.get(key) for key in text_attributes(element)]
                if holds_text(element) and local_name(element.tag) not in FORMULAS:
                    texts.append(element.text)
            for text in texts:
                terms.verify_gone(text, part)


def readable_strings(data: bytes, is_picture: bool) -> str:
    """The stretches of a binary part that are too long to be text by chance."""
    narrow = re.findall(rb"[ -~]{%d,}" % (24 if is_picture else 8), data)
    wide = [text[::2] for text in re.findall(rb"(?:[ -~]\0){4,}", data)]
    # The addresses of XMP's vocabularies and JPEG's standard code tables are not the document's words.
    return re.sub(r'xmlns:\w+="[^"]*"|\d+:CDEFGHIJ\w+', "", b"\0".join(narrow + wide).decode())
