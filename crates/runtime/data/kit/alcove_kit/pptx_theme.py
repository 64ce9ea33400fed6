"""An empty 16:9 presentation whose theme, master and layouts carry the kit's look."""

import re
from datetime import UTC, datetime
from typing import Any

from pptx import Presentation
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.opc.constants import RELATIONSHIP_TYPE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt

from . import theme
from .slide_plan import BODY, COVER_TEXT, COVER_TITLE, GAP, INDENT, LEFT, RIGHT, SLIDE, TEXT_SIZES, TITLE, Box

TITLE_SIZE = 28
COVER_SIZE = 42
COVERS = ("Title Slide", "Section Header")
LAYOUTS = {
    "Title Slide": (COVER_TITLE, COVER_TEXT),
    "Section Header": (COVER_TITLE, COVER_TEXT),
    "Title and Content": (TITLE, BODY),
    "Two Content": (TITLE, LEFT, RIGHT),
    "Title Only": (TITLE,),
    "Blank": (),
}
FOOTERS = (Box(54, 504, 160, 22), Box(280, 504, 400, 22), Box(826, 504, 80, 22))


def xml(source: str) -> Any:
    """Parses an element written with the a: and p: prefixes."""
    return parse_xml(f"<p:sld {nsdecls('a', 'p')}>{source}</p:sld>")[0]


def place(shape: Any, box: Box) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, box)


def swap(parent: Any, path: str, source: str) -> None:
    old = parent.xpath(path)[0]
    old.getparent().replace(old, xml(source))


def font(size: int, colour: str, bold: bool = False) -> str:
    fill = f'<a:solidFill><a:schemeClr val="{colour}"/></a:solidFill>'
    face = "+mj" if bold else "+mn"
    faces = f'<a:latin typeface="{face}-lt"/><a:ea typeface="{face}-ea"/><a:cs typeface="{face}-cs"/>'
    return f'<a:defRPr sz="{size * 100}" b="{int(bold)}">{fill}{faces}</a:defRPr>'


def frame(anchor: str) -> str:
    return f'<a:bodyPr lIns="0" tIns="0" rIns="0" bIns="0" anchor="{anchor}"><a:normAutofit/></a:bodyPr>'


def add_bar(layout: Any, box: Box, colour: str) -> None:
    left, top, width, height = map(Pt, box)
    layout.shapes._spTree.insert_element_before(
        xml(
            '<p:sp><p:nvSpPr><p:cNvPr id="99" name="Accent"/><p:cNvSpPr/><p:nvPr userDrawn="1"/></p:nvSpPr><p:spPr>'
            f'<a:xfrm><a:off x="{left}" y="{top}"/><a:ext cx="{width}" cy="{height}"/></a:xfrm>'
            f'<a:prstGeom prst="rect"><a:avLst/></a:prstGeom><a:solidFill><a:schemeClr val="{colour}"/></a:solidFill>'
            "<a:ln><a:noFill/></a:ln></p:spPr></p:sp>"
        ),
        "p:extLst",
    )


def new_presentation(title: str) -> Any:
    deck = Presentation()
    deck.slide_width, deck.slide_height = Pt(SLIDE.width), Pt(SLIDE.height)
    deck.element.sldSz.attrib.pop("type", None)
    properties = deck.core_properties
    properties.title, properties.author, properties.last_modified_by, properties.comments = title[:255], "", "", ""
    properties.created = properties.modified = datetime.now(UTC)
    for relations in (deck.part.package._rels, deck.part.rels):
        for key in [key for key, to in relations.items() if to.reltype.endswith(("thumbnail", "printerSettings"))]:
            relations.pop(key)
    set_theme(deck.slide_master.part.part_related_by(RELATIONSHIP_TYPE.THEME))
    set_master(deck.slide_master)
    for layout in list(deck.slide_layouts):
        if layout.name in LAYOUTS:
            set_layout(layout)
        else:
            deck.slide_layouts.remove(layout)
    return deck


def set_theme(part: Any) -> None:
    colours = {"dk1": theme.INK, "lt1": "FFFFFF", "dk2": theme.NAVY, "lt2": theme.TINT, "hlink": theme.ACCENT}
    colours |= {f"accent{number}": colour for number, colour in enumerate(theme.SERIES[:6], 1)}
    source = part.blob.decode().replace('typeface="Calibri"', f'typeface="{theme.FONT}"')
    for name, colour in colours.items():
        source = re.sub(f"(?s)(<a:{name}>).*?(</a:{name}>)", rf'\1<a:srgbClr val="{colour}"/>\2', source)
    part._blob = source.encode()


def set_master(master: Any) -> None:
    for shape, box in zip(master.placeholders, (TITLE, BODY, *FOOTERS), strict=True):
        place(shape, box)
        swap(shape.element, ".//a:bodyPr", frame("t" if box == BODY else "b"))
    title = f'<a:lvl1pPr algn="l"><a:buNone/>{font(TITLE_SIZE, "tx2", True)}</a:lvl1pPr>'
    swap(master.element, ".//p:titleStyle", f"<p:titleStyle>{title}</p:titleStyle>")
    levels = "".join(
        f'<a:lvl{level}pPr marL="{Pt(INDENT * level)}" indent="{-Pt(INDENT)}" algn="l">'
        f'<a:spcBef><a:spcPct val="{round(GAP / 1.2 * 100000)}"/></a:spcBef>'
        f'<a:buClr><a:schemeClr val="accent1"/></a:buClr><a:buFont typeface="{theme.FONT}"/>'
        f'<a:buChar char="{"\u2013•"[level % 2]}"/>{font(TEXT_SIZES[level > 1], "tx1")}</a:lvl{level}pPr>'
        for level in range(1, 6)
    )
    swap(master.element, ".//p:bodyStyle", f"<p:bodyStyle>{levels}</p:bodyStyle>")


def set_layout(layout: Any) -> None:
    is_cover = layout.name in COVERS
    for index, (shape, box) in enumerate(zip(layout.placeholders, LAYOUTS[layout.name], strict=False)):
        place(shape, box)
        swap(shape.element, ".//a:bodyPr", frame("t" if index else "b"))
        look = font(20, "bg2") if index else font(COVER_SIZE, "bg1", True)
        level = f'<a:lvl1pPr marL="0" indent="0" algn="l"><a:buNone/>{look}</a:lvl1pPr>' if is_cover else ""
        swap(shape.element, ".//a:lstStyle", f"<a:lstStyle>{level}</a:lstStyle>")
    if is_cover:
        layout.background.fill.solid()
        layout.background.fill.fore_color.theme_color = MSO_THEME_COLOR.TEXT_2
        add_bar(layout, Box(COVER_TITLE.left, 303, 90, 4), "accent2")
    elif LAYOUTS[layout.name]:
        add_bar(layout, Box(TITLE.left, 106, 56, 3), "accent1")
