"""Formats that are text: Markdown, CSV, web pages and mail."""

import base64
import csv
import datetime
import email.policy
import email.utils
import hashlib
import html
import io
import mimetypes
from collections.abc import Mapping, Sequence
from email.message import EmailMessage

from ..world import Person
from .blocks import Block, Heading, Picture, Rows, Table


def markdown(blocks: Sequence[Block]) -> str:
    def one(block: Block) -> str:
        match block:
            case Heading(text, level):
                return f"{'#' * level} {text}"
            case Table(rows):
                lines = [f"| {' | '.join(map(str, row))} |" for row in rows]
                return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])
            case Picture():
                raise ValueError("Markdown cannot hold a picture")
        return block

    return "\n\n".join(map(one, blocks)) + "\n"


def delimited(rows: Rows, separator: str = ",") -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def page(title: str, blocks: Sequence[Block], *, site: str = "", links: Mapping[str, str] | None = None) -> str:
    """With the menus and small print of a real one. `links` has a label for each path on the local web."""

    def one(block: Block) -> str:
        match block:
            case Heading(text, level):
                return f"<h{level + 1}>{html.escape(text)}</h{level + 1}>"
            case Table(rows):
                cells = ["".join(f"<{t}>{html.escape(str(c))}</{t}>" for c in row) for t, row in _tagged(rows)]
                return "<table>\n" + "".join(f"<tr>{row}</tr>\n" for row in cells) + "</table>"
            case Picture(png):
                return f'<img alt="Figure" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
        return f"<p>{html.escape(block)}</p>"

    related = "".join(f'<li><a href="/{path}">{html.escape(text)}</a></li>' for path, text in (links or {}).items())
    menu = "".join(f'<li class="menu-item"><a href="#{name.lower()}">{name}</a></li>' for name in _MENU)
    article = "\n".join([f"<h1>{html.escape(title)}</h1>", *map(one, blocks), f"<ul>{related}</ul>" if related else ""])
    return (
        f'<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n<title>{html.escape(title)}</title>\n'
        f"<style>{_STYLE}</style></head>\n<body><header><b>{html.escape(site)}</b><nav><ul>{menu}</ul></nav></header>\n"
        f"<main><article>\n{article}\n</article></main>\n"
        f"<footer><p>This site uses cookies. All rights reserved.</p></footer></body></html>\n"
    )


_MENU = ("Home", "News", "Topics", "Events", "About", "Contact", "Subscribe")
_STYLE = "body{font:16px/1.5 sans-serif;max-width:46em;margin:auto}nav li{display:inline;margin-right:1em}"


def _tagged(rows: Rows) -> list[tuple[str, Sequence[object]]]:
    return [("td" if number else "th", row) for number, row in enumerate(rows)]


def mail(
    sender: Person,
    to: Sequence[Person],
    sent: datetime.datetime,
    subject: str,
    body: str,
    *,
    cc: Sequence[Person] = (),
    attachments: Mapping[str, bytes] | None = None,
) -> bytes:
    """An .eml file. A time with no zone is UTC."""
    message = EmailMessage(email.policy.default)
    digest = hashlib.sha256(f"{sender.email} {sent} {subject}".encode()).hexdigest()[:20]
    for header, people in (("From", [sender]), ("To", to), ("Cc", cc)):
        if people:
            message[header] = ", ".join(f"{person.name} <{person.email}>" for person in people)
    message["Date"] = email.utils.format_datetime(sent.replace(tzinfo=sent.tzinfo or datetime.UTC))
    message["Subject"] = subject
    message["Message-ID"] = f"<{digest}@{sender.company.domain}>"
    message.set_content(body)
    for name, content in (attachments or {}).items():
        kind, subkind = (mimetypes.guess_type(name)[0] or "application/octet-stream").split("/")
        message.add_attachment(content, maintype=kind, subtype=subkind, filename=name)
        message.set_boundary(f"part-{digest}")
    return message.as_bytes()
