"""Removes words from a PDF, Word, PowerPoint, Excel or text file for good, and verifies that they are gone."""

from pathlib import Path

from .command import Mistake, Parser, input_file, output_file, read_text, save, shorten
from .terms import Terms

# These look like text, but can hold words in encodings that a search would miss.
ENCODED = (".eml", ".mbox", ".mht", ".rtf")


def run(arguments: list[str]) -> str:
    parser = Parser("redact", "IN OUT TERM... [--regex] [--keep-pictures]", __doc__)
    parser.add_argument("source", metavar="IN")
    parser.add_argument("target", metavar="OUT")
    parser.add_argument("terms", metavar="TERM", nargs="+", help="found in any case, and inside longer words too")
    parser.add_argument("--regex", action="store_true", help="the terms are Python regular expressions")
    parser.add_argument("--keep-pictures", action="store_true", help="pictures were looked at, and show no term")
    options = parser.parse_intermixed_args(arguments)
    source = input_file(options.source)
    kind = source.suffix.lower()
    target = output_file(options.target, [source], kind)
    terms = Terms(options.terms, options.regex)
    remarks: list[str] = []
    unsearched: list[str] = []
    if kind == ".pdf":
        from .redact_pdf import redact_pdf

        content, remark, unsearched = redact_pdf(source.read_bytes(), terms)
        remarks.append(remark)
    elif kind in (".docx", ".pptx", ".xlsx"):
        from .redact_office import redact_office

        content, unsearched = redact_office(source.read_bytes(), source.name, terms)
    else:
        content = redact_text(source, terms)
    doubts = [f"{' and '.join(unsearched)} could not be searched, and may show a term."] * bool(unsearched)
    if missing := [repr(term) for term in terms.patterns if not terms.found[term]]:
        advice = "Nothing was written. Check the spelling with `alcove read --find`, or leave it out."
        raise Mistake(" ".join([f"not found: {', '.join(missing)}.", advice, *doubts]))
    if doubts and not options.keep_pictures:
        raise Mistake(
            f"{doubts[0]} Nothing was written. Look at them, or ask the user to; if none does, add --keep-pictures."
        )
    remarks += [f"WARNING: {doubt} Tell the user." for doubt in doubts]
    if terms.matches(target.name):
        remarks.append("WARNING: the output's name holds a term. Rename it.")
    save(target, content)
    counts = ", ".join(f"{shorten(term, 30)!r} x{terms.found[term]}" for term in terms.patterns)
    return "\n".join([f"Wrote {target}: removed {counts}, and found none in its text afterwards.", *remarks])


def redact_text(source: Path, terms: Terms) -> bytes:
    content = source.read_bytes()
    if source.suffix.lower() in ENCODED or b"\0" in content:
        raise Mistake(f"{source} cannot be redacted safely. Use a pdf, docx, pptx, xlsx or plain UTF-8 text.")
    read_text(source)
    text = terms.scrub(content.decode())
    terms.verify_gone(text, "the text")
    return text.encode()
