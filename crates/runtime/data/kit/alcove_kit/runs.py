"""Reads and changes a Word or PowerPoint paragraph's text by offset, however it is split into runs."""

import re
from copy import deepcopy
from typing import Any

from .package import A, W, namespace, remove

CHARACTERS = {W + "tab": "\t", W + "br": "\n", W + "cr": "\n", W + "noBreakHyphen": "\u2011", A + "br": "\n"}
PRESERVE = "{http://www.w3.org/XML/1998/namespace}space"


def pieces(paragraph: Any) -> list[Any]:
    """The elements that hold its text, without tracked deletions or the text boxes inside it."""
    found = []
    for element in paragraph.iter(W + "t", A + "t", *CHARACTERS):
        owner = next(element.iterancestors(W + "p", A + "p", W + "pPr", W + "del", W + "moveFrom"))
        if owner is paragraph:
            found.append(element)
    return found


def piece_text(piece: Any) -> str:
    return CHARACTERS.get(piece.tag) or piece.text or ""


def paragraph_text(paragraph: Any) -> str:
    return "".join(map(piece_text, pieces(paragraph)))


def set_text(piece: Any, text: str) -> None:
    piece.text = text
    if namespace(piece) != A:
        piece.set(PRESERVE, "preserve")


def runs_between(paragraph: Any, start: int, end: int) -> list[Any]:
    """Splits runs as needed, and returns those that hold exactly this stretch and nothing else."""
    runs, offset = [], 0
    for piece in pieces(paragraph):
        length = len(piece_text(piece))
        low, high = max(start - offset, 0), min(end - offset, length)
        offset += length
        if low < high:
            run = isolate(piece)
            if high < length:
                split(run, high)
            runs.append(split(run, low) if low else run)
    return runs


def isolate(piece: Any) -> Any:
    """Gives a piece a run of its own."""
    run = piece.getparent()
    if run.tag != W + "r":
        return piece if piece.tag == A + "br" else run
    content = [child for child in run if child.tag != W + "rPr"]
    index = content.index(piece)
    for others, attach in ((content[:index], run.addprevious), (content[index + 1 :], run.addnext)):
        if others:
            sibling = empty_like(run)
            sibling.extend(others)
            attach(sibling)
    return run


def split(run: Any, offset: int) -> Any:
    """Cuts a run of one piece in two, and returns the second."""
    second = deepcopy(run)
    first_piece, second_piece = (part.find(namespace(run) + "t") for part in (run, second))
    set_text(first_piece, first_piece.text[:offset])
    set_text(second_piece, second_piece.text[offset:])
    for revision in list(second.iter(W + "rPrChange")):
        remove(revision)
    run.addnext(second)
    return second


def empty_like(model: Any, tag: str = "r") -> Any:
    prefix = namespace(model)
    run = model.makeelement(prefix + tag)
    if (properties := model.find(prefix + "rPr")) is not None:
        run.append(deepcopy(properties))
        for revision in run[0].findall(W + "rPrChange"):
            remove(revision)
    return run


def runs_like(model: Any, text: str) -> list[Any]:
    """New runs with the formatting of `model`."""
    prefix, runs = namespace(model), []
    for part in filter(None, re.split(r"([\n\t\u2011])" if prefix == W else r"(\n)", text)):
        run = empty_like(model, "br" if prefix == A and part == "\n" else "r")
        if run.tag != A + "br":
            special = next((tag for tag, letter in CHARACTERS.items() if letter == part and prefix == W), None)
            run.append(run.makeelement(special or prefix + "t"))
            if not special:
                set_text(run[-1], part)
        runs.append(run)
    return runs


def replace_text(paragraph: Any, start: int, end: int, text: str) -> None:
    old = runs_between(paragraph, start, end)
    model = old[0] if old else runs_between(paragraph, max(start - 1, 0), max(start, 1))[0]
    new = runs_like(model, text)
    if start == end == 0:
        for run in new:
            model.addprevious(run)
    else:
        for run in reversed(new):
            model.addnext(run)
    for run in old:
        remove(run)
