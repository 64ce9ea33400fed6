"""Parses Markdown into blocks, forgiving the slips that are commonly made in it."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from .blocks import Document, Heading, Item, Paragraph, Quote, Rule, Span, Spans, Table, plain
from .command import Mistake, read_text
from .fences import load_picture, make_table, parse_fence

NOTES = re.compile(r"[*_]{0,2}(?:Speaker n|N)otes[*_]{0,2}:[*_]{0,2}\s*")
FOOTNOTE = re.compile(r"\[\^([\w-]+)\]")
FRONT_MATTER = re.compile(r"\A---\n((?:\w+:.*\n)+)---\n")
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f]")
STYLES: dict[str, dict[str, Any]] = {"strong": {"bold": True}, "em": {"italic": True}, "s": {"strike": True}}
WRAPPED_LINE = 60


def load(path: Path) -> Document:
    source = FRONT_MATTER.sub(front_matter_as_title, CONTROLS.sub("", read_text(path)))
    reader = Reader(source, path.parent)
    for node in SyntaxTreeNode(reader.parser.parse(source, reader.footnotes)).children:
        reader.add(node)
    if not reader.document.blocks:
        raise Mistake(f"{path} is empty. Write the Markdown first.")
    return reader.document


def front_matter_as_title(found: re.Match[str]) -> str:
    fields = {key: value.strip("\"' ") for key, _, value in (line.partition(":") for line in found[1].splitlines())}
    title = fields.pop("title", "")
    if not title or re.search(r"^# ", found.string, re.MULTILINE):
        return ""
    return f"# {title}\n" + " · ".join(fields[key] for key in ("subtitle", "author", "date") if key in fields) + "\n\n"


def source_line(state: Any, line: int) -> str:
    return str(state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]])


def footnote_rule(state: Any, line: int, end: int, silent: bool) -> bool:
    found = re.match(FOOTNOTE.pattern + r":\s*(.+)", source_line(state, line))
    if found and not silent:
        state.env[f"^{found[1]}"] = found[2]
        state.line = line + 1
    return bool(found)


def notes_rule(state: Any, line: int, end: int, silent: bool) -> bool:
    """Lets `Notes:` end a list or table without a blank line."""
    return silent and bool(NOTES.match(source_line(state, line)))


class Reader:
    def __init__(self, source: str, folder: Path) -> None:
        self.lines = source.split("\n")
        self.folder = folder
        self.document = Document()
        self.footnotes: dict[str, Any] = {}
        self.parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
        for name, rule in (("footnote", footnote_rule), ("notes", notes_rule)):
            self.parser.block.ruler.before("reference", name, rule, {"alt": ["paragraph", "blockquote"]})

    def add(self, node: Any, depth: int = 0, quoted: bool = False) -> None:
        blocks = self.document.blocks
        match node.type:
            case "heading":
                blocks.append(Heading(self.spans(node.children[0]), int(node.tag[1])))
                self.add_pictures(node)
            case "paragraph":
                if spans := self.spans(node.children[0]):
                    blocks.append(
                        Item(spans, depth - 1, None, True) if depth else (Quote if quoted else Paragraph)(spans)
                    )
                self.add_pictures(node)
            case "bullet_list" | "ordered_list":
                self.add_list(node, depth)
            case "blockquote":
                for child in node.children:
                    self.add(child, quoted=True)
            case "table":
                blocks.append(self.table(node))
                self.add_pictures(node)
            case "fence" | "code_block":
                blocks.append(parse_fence(node.info, node.content, self.folder))
            case "hr":
                blocks.append(Rule())

    def add_list(self, node: Any, depth: int) -> None:
        blocks = self.document.blocks
        # Two spaces under "1." are too few for CommonMark, but the intent is plain.
        if not depth and blocks and isinstance(blocks[-1], Item) and self.lines[node.map[0]].startswith("  "):
            depth = 1
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            children, spans = list(item.children), []
            lead = children.pop(0) if children and children[0].type == "paragraph" else None
            if lead:
                spans = self.spans(lead.children[0])
            if spans and (box := re.match(r"\[([ xX])\] ", spans[0].text)):
                spans[0] = replace(spans[0], text=("☐ " if box[1] == " " else "☑ ") + spans[0].text[4:])
            blocks.append(Item(spans, depth, number if node.type == "ordered_list" else None))
            if lead:
                self.add_pictures(lead)
            for child in children:
                self.add(child, depth + 1)

    def add_pictures(self, parent: Any) -> None:
        for node in parent.walk():
            if node.type == "image":
                self.document.blocks.append(load_picture(node.attrs["src"], plain(self.spans(node)), self.folder))
            elif node.type == "text" and (found := re.search(r"!\[[^]]*\]\(([^)]* [^)]*\.\w+)\)", node.content)):
                raise Mistake(f"an image's name has a space. Write it as ![caption](<{found[1]}>).")

    def table(self, node: Any) -> Table:
        rows = [row.children for section in node.children for row in section.children]
        cells = [[self.spans(cell.children[0]) for cell in row] for row in rows]
        broken = [[[replace(s, text=re.sub(r"<br ?/?>", "\n", s.text)) for s in cell] for cell in row] for row in cells]
        return make_table(broken, [cell.attrs.get("style", "").partition(":")[2] for cell in rows[0]])

    def spans(self, inline: Any) -> Spans:
        spans: Spans = []
        self.gather(inline, Span(""), spans)
        while spans and not spans[-1].text.strip() and not spans[-1].footnote:
            spans.pop()
        return spans

    def gather(self, parent: Any, style: Span, spans: Spans) -> None:
        line_start = len(spans)
        for node in parent.children:
            if node.type == "text":
                self.gather_text(node.content, style, spans)
            elif node.type == "code_inline":
                spans.append(replace(style, text=node.content, code=True))
            elif node.type in ("softbreak", "hardbreak"):
                # Short lines, as in an address or a memo's head, were broken on purpose.
                labelled = any(n.type == "strong" for n in following(node))
                wrapped = node.type == "softbreak" and len(plain(spans[line_start:])) >= WRAPPED_LINE and not labelled
                spans.append(replace(style, text=" " if wrapped else "\n"))
                line_start = len(spans)
            elif node.type == "link":
                address = node.attrs["href"]
                self.gather(node, replace(style, link="" if address.startswith("#") else address), spans)
            elif node.type in STYLES:
                self.gather(node, replace(style, **STYLES[node.type]), spans)

    def gather_text(self, text: str, style: Span, spans: Spans) -> None:
        for index, part in enumerate(FOOTNOTE.split(text)):
            if index % 2 and f"^{part}" in self.footnotes:
                note = SyntaxTreeNode(self.parser.parseInline(FOOTNOTE.sub("", self.footnotes[f"^{part}"])))
                spans.append(Span("", footnote=tuple(self.spans(note.children[0]))))
            elif part:
                spans.append(replace(style, text=f"[^{part}]" if index % 2 else part))


def following(node: Any) -> list[Any]:
    """The next sibling that is not empty text, if there is one."""
    while (node := node.next_sibling) is not None:
        if node.type != "text" or node.content:
            return [node]
    return []
