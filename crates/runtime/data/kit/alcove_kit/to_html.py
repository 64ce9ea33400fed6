"""Writes one offline HTML file, laid out as an article or a dashboard."""

import base64
from html import escape
from itertools import groupby
from pathlib import Path

from .blocks import Block, Cards, Chart, Code, Document, Heading, Item, Paragraph, Picture, Quote, Spans, Table, plain
from .chart_svg import chart_figure

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


def to_html(document: Document, layout: str) -> bytes:
    writer = Writer()
    body = writer.body(document.blocks)
    style, script = (Path(__file__).with_name(name).read_text(encoding="utf-8") for name in ("page.css", "tables.js"))
    return (
        '<!DOCTYPE html>\n<html><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(document.title)}</title>\n<style>\n{style}</style></head>\n"
        f'<body class="{layout}"><main>\n{body}\n</main>\n'
        + (f"<script>\n{script}</script>" if layout == "dashboard" else "")
        + "</body></html>\n"
    ).encode()


class Writer:
    def __init__(self) -> None:
        self.footnotes: list[str] = []

    def body(self, blocks: list[Block]) -> str:
        parts = []
        for kind, group in groupby(blocks, lambda block: Chart if isinstance(block, Picture) else type(block)):
            if kind is Item:
                parts.append(self.items([block for block in group if isinstance(block, Item)]))
            else:
                content = "\n".join(map(self.block, group))
                parts.append(f'<div class="figures">{content}</div>' if kind is Chart else content)
        if self.footnotes:
            notes = "".join(f'<li id="note{n}">{note}</li>' for n, note in enumerate(self.footnotes, 1))
            parts.append(f'<ol class="footnotes">{notes}</ol>')
        return "\n".join(parts)

    def block(self, block: Block) -> str:
        match block:
            case Heading(spans, level):
                return f'<h{level} dir="auto">{self.inline(spans)}</h{level}>'
            case Paragraph(spans):
                return f'<p dir="auto">{self.inline(spans)}</p>'
            case Quote(spans):
                return f'<blockquote dir="auto">{self.inline(spans)}</blockquote>'
            case Code(spans):
                return f"<pre>{escape(plain(spans))}</pre>"
            case Table():
                return self.table(block)
            case Chart():
                return chart_figure(block)
            case Picture():
                source = f"data:image/{block.format};base64,{base64.b64encode(block.data).decode()}"
                image = f'<img src="{source}" alt="{escape(block.description)}">'
                return f"<figure>{image}<figcaption>{escape(block.caption)}</figcaption></figure>"
            case Cards(cards):
                card = '<div class="card"><span>{}</span><strong>{}</strong><small>{}</small></div>'
                return f'<div class="cards">{"".join(card.format(*map(escape, parts)) for parts in cards)}</div>'
        return "<hr>"

    def items(self, items: list[Item]) -> str:
        html = ""
        open_lists: list[str] = []
        for item in items:
            tag = "ul" if item.number is None else "ol"
            while len(open_lists) > item.depth + 1 or (
                len(open_lists) == item.depth + 1 and open_lists[-1] != tag and not item.continues
            ):
                html += f"</li></{open_lists.pop()}>"
            if item.continues:
                html += f"<p>{self.inline(item.spans)}</p>"
                continue
            if len(open_lists) <= item.depth:
                open_lists.append(tag)
                html += f'<{tag} dir="auto">'
            else:
                html += "</li>"
            html += ("<li>" if item.number is None else f'<li value="{item.number}">') + self.inline(item.spans)
        return html + "".join(f"</li></{tag}>" for tag in reversed(open_lists))

    def table(self, table: Table) -> str:
        def row(cells: list[Spans], tag: str) -> str:
            pairs = zip(cells, table.aligns, strict=True)
            return f"<tr>{''.join(f'<{tag} class="{align}">{self.inline(cell)}</{tag}>' for cell, align in pairs)}</tr>"

        head, body = row(table.rows[0], "th"), "\n".join(row(cells, "td") for cells in table.rows[1:])
        return f'<div class="table"><table><thead>{head}</thead><tbody>{body}</tbody></table></div>'

    def inline(self, spans: Spans) -> str:
        html = ""
        for span in spans:
            text = escape(span.text).replace("\n", "<br>")
            if span.footnote:
                self.footnotes.append(self.inline(list(span.footnote)))
                text = f'<sup><a href="#note{len(self.footnotes)}">{len(self.footnotes)}</a></sup>'
            for tag, applies in (("code", span.code), ("strong", span.bold), ("em", span.italic), ("s", span.strike)):
                text = f"<{tag}>{text}</{tag}>" if applies else text
            html += f'<a href="{escape(span.link)}">{text}</a>' if span.link else text
        return html
