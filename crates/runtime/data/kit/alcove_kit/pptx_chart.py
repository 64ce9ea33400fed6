"""Adds a native, editable chart to a slide."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_LEGEND_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.util import Pt

from . import theme
from .blocks import Chart
from .slide_plan import Box


@contextmanager
def open_sheet(file: io.BytesIO) -> Iterator[tuple[Any, Any]]:
    """The chart's workbook, in which a label that begins with = stays text."""
    with xlsxwriter.Workbook(file, {"in_memory": True, "strings_to_formulas": False}) as workbook:
        yield workbook, workbook.add_worksheet()


def add_chart(shapes: Any, chart: Chart, box: Box) -> Any:
    digits = "#,##0" + ("." + "0" * chart.decimals if chart.decimals else "")
    number_format = "".join(f"\\{sign}" for sign in chart.prefix) + digits + ("\\%" if chart.suffix else "")
    data = CategoryChartData(number_format)
    data._workbook_writer._open_worksheet = open_sheet
    data.categories = chart.labels
    for name, values in chart.series:
        data.add_series(name, values)
    bars = XL_CHART_TYPE.BAR_CLUSTERED if chart.horizontal else XL_CHART_TYPE.COLUMN_CLUSTERED
    kind = {"bar": bars, "line": XL_CHART_TYPE.LINE, "pie": XL_CHART_TYPE.PIE}[chart.kind]
    shape = shapes.add_chart(kind, *map(Pt, box), data)
    native = shape.chart
    native.font.size, native.font.color.rgb = Pt(13), RGBColor.from_string(theme.MUTED)
    native.has_title = bool(chart.title)
    if chart.title:
        run = native.chart_title.text_frame.paragraphs[0].add_run()
        run.text, run.font.size, run.font.bold = chart.title, Pt(15), True
    native.has_legend = chart.kind == "pie" or len(chart.series) > 1
    if native.has_legend:
        native.legend.position, native.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    plot = native.plots[0]
    plot.vary_by_categories = chart.kind == "pie"
    if chart.kind == "pie":
        for index, point in enumerate(plot.series[0].points):
            paint(point.format.fill, index)
    else:
        style_series(plot, chart)
        style_axes(native, chart, number_format)
    if chart.kind == "pie" or chart.labelled:
        for series in plot.series:
            labels = series.data_labels
            labels.show_value, labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
            labels.number_format, labels.number_format_is_linked = number_format, False
    return shape


def paint(fill: Any, index: int) -> None:
    fill.solid()
    fill.fore_color.rgb = RGBColor.from_string(theme.series_colour(index))


def style_series(plot: Any, chart: Chart) -> None:
    for index, series in enumerate(plot.series):
        if chart.kind == "line":
            paint(series.format.line.fill, index)
            series.format.line.width, series.smooth = Pt(2.5), False
        else:
            paint(series.format.fill, index)
            series.invert_if_negative, plot.gap_width = False, 60


def style_axes(native: Any, chart: Chart, number_format: str) -> None:
    names, amounts = native.category_axis, native.value_axis
    names.major_tick_mark = amounts.major_tick_mark = XL_TICK_MARK.NONE
    names.tick_label_position, names.reverse_order = XL_TICK_LABEL_POSITION.LOW, chart.horizontal
    names.format.line.color.rgb = RGBColor.from_string(theme.RULE)
    amounts.tick_labels.number_format = number_format if max(map(abs, chart.values)) >= 10 else "General"
    amounts.format.line.fill.background()
    amounts.visible = amounts.has_major_gridlines = not chart.labelled
    if not chart.labelled:
        amounts.major_gridlines.format.line.color.rgb = RGBColor.from_string(theme.RULE)
    if chart.kind == "bar" and min(chart.values) >= 0:
        amounts.minimum_scale = 0
