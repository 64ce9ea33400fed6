"""Draws a chart as a PNG, for Word and PDF."""

import io
import math
import warnings
from typing import Any

from . import theme
from .blocks import Chart, Picture
from .measure import ems

DPI = 200


def chart_picture(chart: Chart) -> Picture:
    import matplotlib
    from matplotlib.figure import Figure

    height = max(2.6, 1 + 0.2 * len(chart.values)) if chart.horizontal else 3.4
    data = io.BytesIO()
    with matplotlib.rc_context({"text.parse_math": False, "font.size": 9.5}), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(7.2, min(height, 8)), layout="constrained")
        axes = figure.subplots()
        (draw_pie if chart.kind == "pie" else draw_series)(axes, chart)
        figure.suptitle(chart.title, x=0.01, ha="left", fontsize=11.5, wrap=True)
        figure.savefig(data, format="png", dpi=DPI)
    width, height = figure.get_size_inches() * DPI
    return Picture(data.getvalue(), "png", round(width), round(height), "", chart.title or f"A {chart.kind} chart")


def draw_pie(axes: Any, chart: Chart) -> None:
    values = [value or 0 for value in chart.series[0][1]]
    colours = [f"#{colour}" for colour in theme.SERIES]
    wedges = axes.pie(values, colors=colours, startangle=90, counterclock=False, wedgeprops={"edgecolor": "white"})[0]
    names = [f"{name}: {chart.show(v)} ({v / sum(values):.0%})" for name, v in zip(chart.labels, values, strict=True)]
    axes.legend(wedges, names, loc="center left", bbox_to_anchor=(1, 0.5))


def draw_series(axes: Any, chart: Chart) -> None:
    places = range(len(chart.labels))
    thickness = 0.7 / len(chart.series)
    for index, (name, known) in enumerate(chart.series):
        values = [math.nan if value is None else value for value in known]
        style = {"label": name, "color": f"#{theme.series_colour(index)}"}
        if chart.kind == "line":
            axes.plot(places, values, marker="o" if len(places) <= 24 else "", markersize=4, **style)
            continue
        shifted = [place - 0.35 + thickness * (index + 0.5) for place in places]
        bars = (axes.barh if chart.horizontal else axes.bar)(shifted, values, thickness, **style)
        if chart.labelled:
            axes.bar_label(bars, ["" if value is None else chart.show(value) for value in known], padding=3)
    names, amounts = (axes.yaxis, axes.xaxis) if chart.horizontal else (axes.xaxis, axes.yaxis)
    step = 1 if chart.horizontal else math.ceil(len(places) * (max(map(ems, chart.labels)) + 1) / 48)
    names.set_ticks(places[::step], chart.labels[::step])
    names.grid(False)
    amounts.grid(True)
    amounts.set_major_formatter(lambda value, _: chart.show_tick(value))
    axes.tick_params(length=0, pad=6)
    axes.margins(**{"x" if chart.horizontal else "y": 0.12})
    axes.spines["bottom" if chart.horizontal else "left"].set_visible(False)
    if chart.horizontal:
        axes.invert_yaxis()
    if len(chart.series) > 1:
        axes.figure.legend(loc="outside lower center", ncols=min(len(chart.series), 4))
