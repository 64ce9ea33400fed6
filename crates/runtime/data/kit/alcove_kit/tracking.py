"""Word's tracked changes and comments."""

from datetime import UTC, datetime
from itertools import count
from typing import Any

from lxml import etree

from .package import Package, W, remove
from .runs import paragraph_text, runs_between, runs_like

INSERTIONS = (W + "ins", W + "moveTo")
DELETED_FORMS = {W + "t": W + "delText", W + "instrText": W + "delInstrText"}


def story_parts(package: Package) -> list[str]:
    return [package.main, *package.related(package.main, "header", "footer", "footnotes", "endnotes")]


class Tracker:
    def __init__(self, package: Package, author: str) -> None:
        self.package = package
        self.signature = {W + "author": author, W + "date": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
        parts = story_parts(package) + package.related(package.main, "comments")
        used = (element.get(W + "id", "") for part in parts for element in package.tree(part).iter(W + "*"))
        self.identities = count(max((int(identity) for identity in used if identity.isdigit()), default=0) + 1)

    def mark(self, kind: str) -> Any:
        return etree.Element(W + kind, {W + "id": str(next(self.identities)), **self.signature}, {"w": W[1:-1]})

    def wrap(self, runs: list[Any], kind: str) -> Any:
        """Marks runs as `ins` or `del`, and returns the last wrapper."""
        wrapper = None
        for run in runs:
            if wrapper is None or run.getprevious() is not wrapper:
                wrapper = self.mark(kind)
                run.addprevious(wrapper)
            wrapper.append(run)
            if kind == "del":
                for piece in run:
                    piece.tag = DELETED_FORMS.get(piece.tag, piece.tag)
        return wrapper

    def outside_insertion(self, element: Any, after: bool) -> Any:
        """An element beside which an insertion may go. Those cannot nest, so one around it is cut there."""
        parent = element.getparent()
        if parent.tag not in INSERTIONS:
            return element
        others = list(element.itersiblings()) if after else list(element.itersiblings(preceding=True))[::-1]
        if others:
            rest = parent.makeelement(parent.tag, {**parent.attrib, W + "id": str(next(self.identities))})
            rest.extend(others)
            (parent.addnext if after else parent.addprevious)(rest)
        return parent

    def replace_text(self, paragraph: Any, start: int, end: int, text: str) -> None:
        old = runs_between(paragraph, start, end)
        model = old[0] if old else runs_between(paragraph, max(start - 1, 0), max(start, 1))[0]
        anchor = self.wrap(old, "del") if old else model
        if text:
            insertion = self.mark("ins")
            insertion.extend(runs_like(model, text))
            anchor = self.outside_insertion(anchor, after=end > 0)
            (anchor.addnext if end else anchor.addprevious)(insertion)

    def mark_paragraph_end(self, paragraph: Any, kind: str) -> None:
        if paragraph.find(W + "pPr") is None:
            paragraph.insert(0, paragraph.makeelement(W + "pPr"))
        properties = paragraph.find(W + "pPr")
        if properties.find(W + "rPr") is None:
            later = properties.findall(W + "sectPr") + properties.findall(W + "pPrChange")
            properties.insert(len(properties) - len(later), properties.makeelement(W + "rPr"))
        properties.find(W + "rPr").insert(0, self.mark(kind))

    def comment(self, paragraph: Any, start: int, end: int, text: str) -> None:
        package = self.package
        part = next(iter(package.related(package.main, "comments")), None) or package.add_word_part("comments")
        comment = self.mark("comment")
        package.tree(part).append(comment)
        for line in text.split("\n"):
            etree.SubElement(comment, W + "p").extend(runs_like(comment, line))
        identity = {W + "id": comment.get(W + "id")}
        runs = runs_between(paragraph, start, end)
        reference = paragraph.makeelement(W + "r")
        etree.SubElement(reference, W + "commentReference", identity)
        first, last = self.outside_insertion(runs[0], after=False), self.outside_insertion(runs[-1], after=True)
        first.addprevious(paragraph.makeelement(W + "commentRangeStart", identity))
        last.addnext(reference)
        last.addnext(paragraph.makeelement(W + "commentRangeEnd", identity))


def accept_all(root: Any) -> bool:
    """Accepts the tracked changes, and says whether there were any."""
    deletions = list(root.iter(W + "del", W + "moveFrom"))
    had_changes = bool(deletions) or next(root.iter(*INSERTIONS), None) is not None
    ended = []
    for deletion in deletions:
        parent = deletion.getparent()
        if parent.tag == W + "rPr" and parent.getparent().tag == W + "pPr":
            ended.append(parent.getparent().getparent())
        remove(parent.getparent() if parent.tag == W + "trPr" else deletion)
    for table in [table for table in root.iter(W + "tbl") if table.find(f".//{W}tr") is None]:
        remove(table)
    for paragraph in ended:
        following = next(paragraph.itersiblings(W + "p", W + "tbl"), None)
        if following is not None and following.tag == W + "p":
            start = len(following.findall(W + "pPr"))
            following[start:start] = [child for child in paragraph if child.tag != W + "pPr"]
        if following is not None and not paragraph_text(paragraph):
            remove(paragraph)
    etree.strip_tags(root, *INSERTIONS)
    etree.strip_elements(root, *(f"{W}move{way}Range{end}" for way in ("From", "To") for end in ("Start", "End")))
    etree.strip_elements(root, *(f"{W}{kind}PrChange" for kind in ("r", "p", "tbl", "tr", "tc", "sect")))
    return had_changes
