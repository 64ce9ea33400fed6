"""The parts of redaction that keep a workbook or chart valid: values, formulas and names."""

import re
from typing import Any

from lxml import etree

from .command import Mistake
from .package import S, local_name, remove
from .terms import MARK, NAME_MARK, Terms

FORMULAS = ("f", "formula", "formula1", "formula2", "definedName", "calculatedColumnFormula", "totalsRowFormula")
# Text and column names; then a quoted sheet's name; then cell references and functions, which are not words.
FORMULA_PARTS = re.compile(
    r"""(?P<text>"[^"]*"|\[[^][]*\])|(?P<sheet>'[^']*')"""
    r"|(?P<syntax>(?<![\w.])\$?[A-Z]{1,3}\$?\d+\b(?!!)|[\w.]+\()|[\w.]+"
)


def is_sheet_data(element: Any) -> bool:
    """Whether this is an index into the shared strings, or a truth value."""
    return bool(element.tag == S + "v" and element.getparent().get("t") in ("s", "b"))


def scrub_formula(formula: str, terms: Terms) -> str:
    def scrub(found: re.Match[str]) -> str:
        return found[0] if found["syntax"] else terms.scrub(found[0], MARK if found["text"] else NAME_MARK)

    return FORMULA_PARTS.sub(scrub, formula)


def scrub_values(root: Any, terms: Terms) -> None:
    """Turns a cell whose number or result holds a term into plain text, and empties such a point of a chart."""
    for value in list(root.iter("{*}v")):
        if is_sheet_data(value) or not terms.matches(value.text or ""):
            continue
        holder = value.getparent()
        if holder.tag == S + "c":
            drop_shared_formula(root, holder.find(S + "f"))
            holder[:] = []
            holder.set("t", "inlineStr")
            etree.SubElement(etree.SubElement(holder, S + "is"), S + "t").text = terms.scrub(value.text)
        elif local_name(holder.getparent().tag) in ("numCache", "numLit"):
            terms.spans(value.text)
            remove(holder)


def drop_shared_formula(root: Any, formula: Any) -> None:
    """Cells that share a formula cannot outlive the one that defines it, so they keep only their values."""
    if formula is not None and formula.get("t") == "shared" and formula.get("ref"):
        for other in [other for other in root.iter(S + "f") if other.get("si") == formula.get("si")]:
            remove(other)


def verify_names(root: Any) -> None:
    for group in root.iter(S + "sheets", S + "tableColumns", S + "definedNames"):
        names = [(child.get("name"), child.get("localSheetId")) for child in group]
        if len(set(names)) < len(names):
            raise Mistake("two sheets, columns or ranges would get the same name. Rename them first, then redact.")
