"""Compares two versions of a document, and writes the differences as tracked changes on the new one."""

import hashlib
import io
from pathlib import Path
from typing import Any

from .command import Parser, count, input_file, output_file, read_text, save
from .comparison import Comparison, all_text
from .convert import A4
from .package import RELATIONS, Package, W, relations_of, target_of
from .tracking import Tracker, accept_all, story_parts

SHOWN = 10


def run(arguments: list[str]) -> str:
    parser = Parser("redline", "OLD NEW OUT.docx [--author NAME]", __doc__)
    parser.add_argument("old", metavar="OLD", help="a .docx, .md or .txt")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("target", metavar="OUT")
    parser.add_argument("--author", metavar="NAME", default="Alcove")
    options = parser.parse_args(arguments)
    sources = [input_file(name, ".docx", ".md", ".txt") for name in (options.old, options.new)]
    target = output_file(options.target, sources, ".docx")
    old, new = (Package(as_word(source), source.name) for source in sources)
    remarks = []
    for source, package in zip(sources, (old, new), strict=True):
        if any([accept_all(package.tree(part)) for part in story_parts(package)]):
            remarks.append(f"{source} had tracked changes, which were taken as accepted.")
    stories, unmarked = pair_stories(old, new)
    if unmarked:
        remarks.append(f"These also differ, and are NOT marked: {', '.join(unmarked)}. Compare them yourself.")
    numbering = (new.tree(part) for part in new.related(new.main, "numbering"))
    lists = {number.get(W + "numId") for root in numbering for number in root.iter(W + "num")}
    comparison = Comparison(Tracker(new, options.author), lists)
    for pair in stories:
        comparison.compare(*pair)
    save(target, new.to_bytes())
    changes = comparison.changes
    more = [f"and {len(changes) - SHOWN} more: alcove read {target}"] if len(changes) > SHOWN else []
    return "\n".join([f"Wrote {target} with {count(len(changes), 'change')}.", *changes[:SHOWN], *more, *remarks])


def as_word(source: Path) -> bytes:
    if source.suffix.lower() == ".docx":
        return source.read_bytes()
    from . import markdown
    from .docx_styles import new_document
    from .to_docx import to_docx

    if source.suffix.lower() == ".md":
        return to_docx(markdown.load(source), A4)
    document, content = new_document("", A4), io.BytesIO()
    for line in read_text(source).splitlines() or [""]:
        document.add_paragraph(markdown.CONTROLS.sub("", line)).paragraph_format.space_after = 0
    document.save(content)
    return content.getvalue()


def pair_stories(old: Package, new: Package) -> tuple[list[tuple[Any, Any]], list[str]]:
    """The bodies, headers and notes to compare, and the names of what differs but cannot be paired."""
    pairs = [(old.tree(old.main).find(W + "body"), new.tree(new.main).find(W + "body"))]
    unmarked = []
    for kind, find in (("header", margins), ("footer", margins), ("footnote", notes), ("endnote", notes)):
        before, after = find(old, kind), find(new, kind)
        if len(before) == len(after):
            pairs += zip(before, after, strict=True)
        elif "".join(map(all_text, before)) != "".join(map(all_text, after)):
            unmarked.append(f"{kind}s")
    for name, describe in (("text boxes", text_boxes), ("pictures", pictures)):
        if describe(old) != describe(new):
            unmarked.append(name)
    return pairs, unmarked


def margins(package: Package, kind: str) -> list[Any]:
    relations = relations_of(package.main)
    parts = []
    for section in package.tree(package.main).iter(W + "sectPr"):
        for reference in sorted(section.iter(f"{W}{kind}Reference"), key=lambda element: element.get(W + "type", "")):
            found = package.tree(relations).xpath("*[@Id=$id]", id=reference.get(f"{{{RELATIONS}}}id"))
            parts += [target_of(relations, relation) for relation in found]
    return [package.tree(part) for part in dict.fromkeys(parts)]


def notes(package: Package, kind: str) -> list[Any]:
    roots = map(package.tree, package.related(package.main, f"{kind}s"))
    return [note for root in roots for note in root if note.get(W + "type", "normal") == "normal"]


def text_boxes(package: Package) -> set[str]:
    return {all_text(box) for part in story_parts(package) for box in package.tree(part).iter(W + "txbxContent")}


def pictures(package: Package) -> set[bytes]:
    return {hashlib.sha256(package.parts[part]).digest() for part in package.related(package.main, "image")}
