"""Tracked changes in a Word file."""

import datetime
from typing import Any, Literal

from docx.oxml import OxmlElement
from docx.oxml.ns import qn


def track(
    paragraph: Any, kind: Literal["ins", "del"], text: str, author: str, day: datetime.date | None = None
) -> None:
    """Adds the text to the end of the paragraph, as inserted or deleted."""
    # Comments count their identifiers from 0.
    number = 1000 + len(paragraph._p.xpath("//w:ins | //w:del"))
    stamp = {"id": str(number), "author": author} | ({"date": f"{day}T10:00:00Z"} if day else {})
    change = OxmlElement(f"w:{kind}", {qn(f"w:{name}"): value for name, value in stamp.items()})
    run = paragraph.add_run(text).element
    run.addprevious(change)
    change.append(run)
    if kind == "del":
        run[0].tag = qn("w:delText")
