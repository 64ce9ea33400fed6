"""An empty Word document with the kit's styles, page and footer."""

from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.section import WD_ORIENT
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Pt, RGBColor

from . import theme

MARGIN = 68
INDENT = 360
# Size, colour, bold, and the points before and after.
PARAGRAPH_STYLES = {
    "Normal": (10.5, theme.INK, False, 0, 8),
    "Title": (24, theme.NAVY, True, 0, 14),
    "Heading 1": (15, theme.NAVY, True, 18, 6),
    "Heading 2": (12.5, theme.NAVY, True, 14, 4),
    **{f"Heading {level}": (10.5, theme.NAVY, True, 12, 3) for level in range(3, 7)},
    **{f"List {kind}": (10.5, theme.INK, False, 0, 4) for kind in ("Bullet", "Number", "Continue")},
    "Quote": (10.5, theme.MUTED, False, 6, 10),
    "Caption": (9, theme.MUTED, False, 0, 12),
    "Footer": (8.5, theme.MUTED, False, 0, 0),
    "Figure": (10.5, theme.INK, False, 8, 6),
    "Code": (9, theme.INK, False, 4, 10),
    "Table Text": (9.5, theme.INK, False, 0, 0),
    "Table Heading": (9.5, "FFFFFF", True, 0, 0),
    "footnote text": (8.5, theme.MUTED, False, 0, 2),
}
TABLE_STYLE = f"""<w:style w:type="table" w:customStyle="1" w:styleId="ReportTable"><w:name w:val="Report Table"/>
<w:basedOn w:val="TableNormal"/><w:tblPr><w:tblStyleRowBandSize w:val="1"/><w:tblBorders>
<w:bottom w:val="single" w:sz="4" w:color="{theme.RULE}"/><w:insideH w:val="single" w:sz="4" w:color="{theme.RULE}"/>
</w:tblBorders><w:tblCellMar><w:top w:w="70" w:type="dxa"/><w:left w:w="100" w:type="dxa"/>
<w:bottom w:w="70" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar></w:tblPr>
<w:tblStylePr w:type="firstRow"><w:tcPr><w:shd w:val="clear" w:fill="{theme.NAVY}"/></w:tcPr></w:tblStylePr>
<w:tblStylePr w:type="band2Horz"><w:tcPr><w:shd w:val="clear" w:fill="{theme.TINT}"/></w:tcPr></w:tblStylePr>
</w:style>"""


def xml(source: str) -> Any:
    """Parses an element written with the w: and r: prefixes."""
    return parse_xml(f"<w:body {nsdecls('w', 'r')}>{source}</w:body>")[0]


def border(side: str, eighths: int, colour: str) -> Any:
    return xml(f'<w:pBdr><w:{side} w:val="single" w:sz="{eighths}" w:space="8" w:color="{colour}"/></w:pBdr>')


def new_document(title: str, paper: tuple[float, float]) -> Any:
    document = docx.Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = title[:255], "", ""
    properties.created = properties.modified = datetime.now(UTC)
    relations = document.part.package.rels
    for key in [key for key, relation in relations.items() if relation.reltype.endswith("thumbnail")]:
        del relations[key]
    for mode in document.settings.element.xpath(".//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(f"{{{mode.nsmap['w']}}}val", "15")
    section = document.sections[0]
    section.page_width, section.page_height = map(Pt, paper)
    section.orientation = WD_ORIENT.LANDSCAPE if paper[0] > paper[1] else WD_ORIENT.PORTRAIT
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Pt(MARGIN)
    section.footer.paragraphs[0]._p.append(xml('<w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>'))
    set_paragraph_styles(document.styles)
    set_other_styles(document.styles)
    return document


def set_paragraph_styles(styles: Any) -> None:
    for name, (size, colour, bold, before, after) in PARAGRAPH_STYLES.items():
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, builtin=name.islower()).base_style = styles["Normal"]
        style = styles[name]
        for old in style.element.xpath("w:rPr | w:pPr/w:contextualSpacing | w:pPr/w:pBdr"):
            old.getparent().remove(old)
        font, layout = style.font, style.paragraph_format
        font.name = theme.CODE_FONT if name == "Code" else theme.FONT
        font.size, font.color.rgb, font.bold = Pt(size), RGBColor.from_string(colour), bold
        layout.space_before, layout.space_after = Pt(before), Pt(after)
        layout.line_spacing = 1.15 if size == 10.5 and name != "Figure" else 1
    for name in ("Caption", "Footer", "Figure"):
        styles[name].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    styles["Quote"].paragraph_format.left_indent = Pt(14)
    styles["Table Heading"].paragraph_format.keep_with_next = True
    for name, decoration in (
        ("Title", border("bottom", 10, theme.ACCENT)),
        ("Quote", border("left", 18, theme.ACCENT)),
        ("Code", xml(f'<w:shd w:val="clear" w:fill="{theme.TINT}"/>')),
    ):
        styles[name].element.pPr.spacing.addprevious(decoration)


def set_other_styles(styles: Any) -> None:
    link = styles.add_style("Hyperlink", WD_STYLE_TYPE.CHARACTER, builtin=True).font
    link.color.rgb, link.underline = RGBColor.from_string(theme.ACCENT), True
    styles.add_style("Inline Code", WD_STYLE_TYPE.CHARACTER).font.name = theme.CODE_FONT
    styles.add_style("footnote reference", WD_STYLE_TYPE.CHARACTER, builtin=True).font.superscript = True
    styles.element.append(xml(TABLE_STYLE))


def add_numbering(document: Any, start: int | None) -> int:
    """A new list that counts from `start`, or has bullets."""
    numbering = document.part.numbering_part.element
    identity = max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId"))) + 1
    levels = ""
    for level in range(9):
        kind, marker = ("bullet", "•\u2013"[level % 2]) if start is None else ("decimal", f"%{level + 1}.")
        levels += (
            f'<w:lvl w:ilvl="{level}"><w:start w:val="{1 if start is None else start}"/><w:numFmt w:val="{kind}"/>'
            f'<w:lvlText w:val="{marker}"/><w:lvlJc w:val="left"/>'
            f'<w:pPr><w:ind w:left="{INDENT * (level + 1)}" w:hanging="{INDENT}"/></w:pPr></w:lvl>'
        )
    definition = xml(f'<w:abstractNum w:abstractNumId="{identity}">{levels}</w:abstractNum>')
    numbering.xpath("w:abstractNum")[-1].addnext(definition)
    return int(numbering.add_num(identity).numId)
