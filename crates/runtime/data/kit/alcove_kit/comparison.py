"""Marks a Word document's differences from an older one as tracked changes."""

from copy import deepcopy
from typing import Any

from .command import shorten
from .differences import Entry, Pair, align, word_changes
from .package import RELATIONS, W, remove
from .runs import CHARACTERS, paragraph_text, piece_text, pieces, runs_between, runs_like
from .tracking import Tracker

WRAPPERS = (W + "sdt", W + "sdtContent", W + "customXml")


def children(parent: Any, *names: str) -> list[Any]:
    """Those with these names, looking through content controls."""
    found = []
    for child in parent:
        if child.tag in WRAPPERS:
            found += children(child, *names)
        elif child.tag in [W + name for name in names]:
            found.append(child)
    return found


def all_text(element: Any) -> str:
    if element.tag == W + "p":
        return paragraph_text(element)
    return " ".join(map(paragraph_text, element.iter(W + "p")))


def entry(element: Any) -> Entry:
    # Rows can be compared cell by cell only if they have as many.
    return element.tag + str(len(children(element, "tc"))), all_text(element)


class Comparison:
    def __init__(self, tracker: Tracker, lists: set[str]) -> None:
        self.tracker = tracker
        self.lists = lists
        """The numbering that the new document defines."""
        self.changes: list[str] = []

    def compare(self, old: Any, new: Any) -> None:
        if new.tag == W + "p":
            self.compare_paragraphs(old, new)
        elif new.tag == W + "tr":
            for cells in zip(children(old, "tc"), children(new, "tc"), strict=True):
                self.compare(*cells)
        else:
            self.compare_children(old, new)

    def compare_children(self, old: Any, new: Any) -> None:
        before, after = children(old, "p", "tbl", "tr"), children(new, "p", "tbl", "tr")
        pairs = align(list(map(entry, before)), list(map(entry, after)))
        end_in_paragraphs = before and after and before[-1].tag == after[-1].tag == W + "p"
        if end_in_paragraphs and not only_paragraphs_follow_last_pair(pairs, before, after):
            pairs = pair_last(pairs, len(before) - 1, len(after) - 1)
        merged: list[tuple[Any, str]] = []
        for i, j in pairs:
            if i is not None and j is not None:
                self.compare(before[i], after[j])
                merged.append((after[j], ""))
            elif j is not None:
                merged.append((after[j], "ins"))
            elif i is not None:
                copy = self.text_only(before[i])
                if merged:
                    merged[-1][0].addnext(copy)
                elif after:
                    after[0].addprevious(copy)
                else:
                    new.insert(0, copy)
                merged.append((copy, "del"))
        self.mark_all(merged)

    def mark_all(self, merged: list[tuple[Any, str]]) -> None:
        ends = [kind for _, kind in merged]
        # Word cannot remove a last paragraph mark, so changed paragraphs at the end each use the one before.
        start = len(merged)
        while start and merged[start - 1][1] and merged[start - 1][0].tag == W + "p":
            start -= 1
        if start and merged[start - 1][0].tag == W + "p":
            ends[start - 1 :] = [*ends[start:], ""]
        for (element, kind), end in zip(merged, ends, strict=True):
            if kind:
                self.changes.append(f"{'added' if kind == 'ins' else 'removed'} {shorten(all_text(element))!r}")
                self.mark_content(element, kind)
            if end and element.tag == W + "p":
                self.tracker.mark_paragraph_end(element, end)

    def mark_content(self, element: Any, kind: str) -> None:
        for row in element.iter(W + "tr"):
            if row.find(W + "trPr") is None:
                row.insert(len(row.findall(W + "tblPrEx")), row.makeelement(W + "trPr"))
            row.find(W + "trPr").append(self.tracker.mark(kind))
        for paragraph in element.iterdescendants(W + "p"):
            self.tracker.mark_paragraph_end(paragraph, kind)
        self.tracker.wrap(list(element.iter(W + "r")), kind)

    def text_only(self, element: Any) -> Any:
        """A copy without the pictures, links, notes and sections that belong to the old file."""
        copy = deepcopy(element)
        for paragraph in list(copy.iter(W + "p")):
            runs = [run for piece in pieces(paragraph) for run in runs_like(piece.getparent(), piece_text(piece))]
            paragraph[:] = paragraph.findall(W + "pPr") + runs
            paragraph.attrib.clear()
        for node in list(copy.iterdescendants(W + "*")):
            foreign = any(RELATIONS in name for name in node.attrib)
            unknown_list = node.tag == W + "numId" and node.get(W + "val") not in self.lists
            if foreign or unknown_list or node.tag in (W + "sectPr", W + "bookmarkStart", W + "bookmarkEnd"):
                remove(node)
        return copy

    def compare_paragraphs(self, old: Any, new: Any) -> None:
        before, after = paragraph_text(old), paragraph_text(new)
        changes = [] if before == after else word_changes(before, after)
        for old_start, old_end, new_start, new_end in changes:
            lead = " ".join(after[:new_start].split()[-3:])
            gone, come = shorten(before[old_start:old_end], 50), shorten(after[new_start:new_end], 50)
            self.changes.append(f"{gone!r} -> {come!r}" + (f" after {shorten(lead, 40)!r}" if lead else ""))
        for old_start, old_end, new_start, new_end in reversed(changes):
            removed = [copy for run in runs_between(old, old_start, old_end) for copy in runs_like(run, run_text(run))]
            added = runs_between(new, new_start, new_end)
            if added or not new_start:
                following = added or runs_between(new, 0, 1)
                anchor = outermost(following[0]) if following else None
                for run in removed:
                    (new.append if anchor is None else anchor.addprevious)(run)
            else:
                anchor = runs_between(new, new_start - 1, new_start)[0]
                for run in reversed(removed):
                    anchor.addnext(run)
            self.tracker.wrap(removed, "del")
            self.tracker.wrap(added, "ins")


def run_text(run: Any) -> str:
    return "".join(map(piece_text, run.iter(W + "t", *CHARACTERS)))


def outermost(run: Any) -> Any:
    return run.getparent() if run.getparent().tag == W + "ins" else run


def pair_last(pairs: list[Pair], old_last: int, new_last: int) -> list[Pair]:
    """Pairs the two last paragraphs, since Word can neither insert nor delete a last paragraph's mark."""
    freed = [(None if i == old_last else i, None if j == new_last else j) for i, j in pairs]
    return [*(pair for pair in freed if pair != (None, None)), (old_last, new_last)]


def only_paragraphs_follow_last_pair(pairs: list[Pair], before: list[Any], after: list[Any]) -> bool:
    for i, j in reversed(pairs):
        if (after[j] if j is not None else before[i or 0]).tag != W + "p":
            return False
        if i is not None and j is not None:
            return True
    return False
