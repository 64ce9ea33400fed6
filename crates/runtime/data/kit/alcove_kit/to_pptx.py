"""Writes planned slides as a PowerPoint file."""

import io
from typing import Any

from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Pt

from . import theme
from .blocks import Chart, Heading, Item, Picture, Quote, Spans, Table, Text, plain
from .command import shorten
from .measure import column_widths, is_right_to_left
from .pptx_chart import add_chart
from .pptx_theme import COVER_SIZE, COVERS, LAYOUTS, TITLE_SIZE, new_presentation, place, xml
from .slide_plan import (
    CELL_PADDING,
    INDENT,
    OVERFLOW_SIZE,
    TABLE_SIZES,
    TEXT_SIZES,
    Box,
    Slide,
    Visual,
    row_heights,
    size_of,
    table_size,
    text_size,
    title_size,
)

SLIDE_NUMBER = """<p:sp><p:nvSpPr><p:cNvPr id="{identity}" name="Slide Number"/><p:cNvSpPr/>
<p:nvPr><p:ph type="sldNum" sz="quarter" idx="12"/></p:nvPr></p:nvSpPr><p:spPr/><p:txBody><a:bodyPr/><a:p>
<a:fld id="{{C1FF6DA9-008F-8B48-92A6-B652298478BF}}" type="slidenum"><a:t>{number}</a:t></a:fld>
</a:p></p:txBody></p:sp>"""
CAPTION_HEIGHT = 24


def to_pptx(slides: list[Slide], title: str) -> bytes:
    deck = new_presentation(title)
    for number, plan in enumerate(slides, 1):
        add_slide(deck, plan, number)
    content = io.BytesIO()
    deck.save(content)
    return content.getvalue()


def add_slide(deck: Any, plan: Slide, number: int) -> None:
    slide = deck.slides.add_slide(deck.slide_layouts.get_by_name(plan.layout))
    heading, *bodies = slide.placeholders
    is_cover = plan.layout in COVERS
    heading.text = plan.title + (" (continued)" if plan.continued else "")
    usual = COVER_SIZE if is_cover else TITLE_SIZE
    if (size := title_size(heading.text, LAYOUTS[plan.layout][0], usual)) != usual:
        for run in heading.text_frame.paragraphs[0].runs:
            run.font.size = Pt(size)
    if plan.texts:
        body = bodies.pop(0)
        if plan.text_box not in LAYOUTS[plan.layout]:
            place(body, plan.text_box)
        size = text_size(plan.texts, plan.text_box) or TEXT_SIZES[-1]
        fill_text(body.text_frame, plan.texts, min(size, OVERFLOW_SIZE) if plan.continued else size)
    if plan.visual:
        shape = add_visual(slide.shapes, plan.visual, plan.visual_box)
        # The visual takes over the placeholder, as it does when inserted by hand.
        shape.element.xpath("./*/p:nvPr")[0].insert(0, bodies[0].element.ph)
    for unused in bodies:
        unused.element.getparent().remove(unused.element)
    if not is_cover:
        identity = max(shape.shape_id for shape in slide.shapes) + 1
        slide.shapes._spTree.append(xml(SLIDE_NUMBER.format(identity=identity, number=number)))
    if plan.notes:
        slide.notes_slide.notes_text_frame.text = plan.notes


def fill_text(frame: Any, texts: list[Text], size: int) -> None:
    counting: dict[int, tuple[int, int]] = {}
    for index, text in enumerate(texts):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        properties = paragraph._p.get_or_add_pPr()
        depth = min(text.depth, 4) if isinstance(text, Item) else -1
        paragraph.level = max(depth, 0)
        counting = {level: state for level, state in counting.items() if level <= depth}
        if not isinstance(text, Item) or text.continues:
            properties.attrib.update({"marL": str(Pt(INDENT * (depth + 1))), "indent": "0"})
            properties.append(xml("<a:buNone/>"))
        elif text.number is not None:
            # PowerPoint counts on while paragraphs name the same start.
            start, last = counting.get(depth, (0, -2))
            start = start if text.number == last + 1 else max(text.number, 1)
            counting[depth] = (start, text.number)
            properties.append(xml(f'<a:buAutoNum type="arabicPeriod" startAt="{start}"/>'))
        for run in add_runs(paragraph, text.spans, size_of(text, size)):
            if isinstance(text, Heading):
                run.font.bold, run.font.color.theme_color = True, MSO_THEME_COLOR.TEXT_2
            elif isinstance(text, Quote):
                run.font.italic = True


def add_runs(paragraph: Any, spans: Spans, size: float) -> list[Any]:
    if is_right_to_left(plain(spans)):
        paragraph._p.get_or_add_pPr().attrib.update({"rtl": "1", "algn": "r"})
    for span in spans:
        for index, line in enumerate(span.text.split("\n")):
            if index:
                paragraph.add_line_break()
                paragraph._p[-1].get_or_add_rPr().set("sz", str(round(size * 100)))
            if not line:
                continue
            run = paragraph.add_run()
            run.text, run.font.size = line, Pt(size)
            run.font.bold, run.font.italic = span.bold or None, span.italic or None
            if span.strike:
                run.font._element.set("strike", "sngStrike")
            if span.code:
                run.font.name = theme.CODE_FONT
            if span.link:
                run.hyperlink.address = span.link
    if not plain(spans):
        paragraph._p.append(xml(f'<a:endParaRPr sz="{round(size * 100)}"/>'))
    return list(paragraph.runs)


def add_visual(shapes: Any, visual: Visual, box: Box) -> Any:
    if isinstance(visual, Table):
        return add_table(shapes, visual, box)
    shape = add_chart(shapes, visual, box) if isinstance(visual, Chart) else add_picture(shapes, visual, box)
    shape.element.xpath("./*/p:cNvPr")[0].set(
        "descr", visual.title if isinstance(visual, Chart) else visual.description
    )
    return shape


def add_picture(shapes: Any, picture: Picture, box: Box) -> Any:
    room = box.height - (CAPTION_HEIGHT if picture.caption else 0)
    width, height = picture.fitted(box.width, room)
    left, top = box.left + (box.width - width) / 2, box.top + (room - height) / 2
    shape = shapes.add_picture(io.BytesIO(picture.data), *map(Pt, (left, top, width, height)))
    if picture.caption:
        frame = shapes.add_textbox(*map(Pt, (box.left, top + height, box.width, CAPTION_HEIGHT))).text_frame
        frame.text, frame.word_wrap = shorten(picture.caption, int(box.width / 6.5)), True
        frame.paragraphs[0].alignment, frame.paragraphs[0].runs[0].font.size = PP_ALIGN.CENTER, Pt(12)
    return shape


def add_table(shapes: Any, table: Table, box: Box) -> Any:
    size = table_size(table, box) or TABLE_SIZES[-1]
    shape = shapes.add_table(len(table.rows), len(table.aligns), *map(Pt, box))
    for column, width in zip(shape.table.columns, column_widths(table, box.width, size), strict=True):
        column.width = Pt(width)
    heights = row_heights(table, box.width, size)
    airing = min((box.height - sum(heights)) / len(heights), 10)
    for index, (row, cells) in enumerate(zip(shape.table.rows, table.rows, strict=True)):
        row.height = Pt(heights[index] + airing)
        shade = MSO_THEME_COLOR.BACKGROUND_2 if index % 2 else MSO_THEME_COLOR.BACKGROUND_1
        for cell, spans, align in zip(row.cells, cells, table.aligns, strict=True):
            cell.margin_left = cell.margin_right = Pt(size / 2)
            cell.margin_top = cell.margin_bottom = Pt(CELL_PADDING)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.fill.solid()
            cell.fill.fore_color.theme_color = shade if index else MSO_THEME_COLOR.TEXT_2
            paragraph = cell.text_frame.paragraphs[0]
            paragraph.alignment = getattr(PP_ALIGN, align.upper())
            for run in add_runs(paragraph, spans, size):
                if not index:
                    run.font.bold, run.font.color.theme_color = True, MSO_THEME_COLOR.BACKGROUND_1
    return shape
