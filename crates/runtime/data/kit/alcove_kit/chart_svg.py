"""Draws a chart as inline SVG, with each value as a tooltip."""

import math
from html import escape

from . import theme
from .blocks import Chart
from .command import shorten
from .measure import ems

WIDTH = 560
FONT_SIZE = 13


def chart_figure(chart: Chart) -> str:
    height = max(280, 40 + 20 * len(chart.values)) if chart.horizontal else 280
    names = [name for name, _ in chart.series]
    if chart.kind == "pie":
        marks = draw_pie(chart)
    else:
        plot = Plot(chart, height)
        marks = plot.axes() + "".join(plot.series(index) for index in range(len(names)))
    keys = (
        f'<span><i style="background:#{theme.series_colour(n)}"></i>{escape(s)}</span>' for n, s in enumerate(names)
    )
    legend = f'<div class="legend">{"".join(keys)}</div>' if len(names) > 1 else ""
    return (
        f'<figure class="chart"><figcaption>{escape(chart.title)}</figcaption><svg viewBox="0 0 {WIDTH} {height}" '
        f'font-size="{FONT_SIZE}" role="img" aria-label="{escape(chart.title)}">{marks}</svg>{legend}</figure>'
    )


def text(x: float, y: float, words: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" dy=".35em" text-anchor="{anchor}">{escape(words)}</text>'


def draw_pie(chart: Chart) -> str:
    marks, turned = "", 0.0
    for index, (label, value) in enumerate(zip(chart.labels, chart.series[0][1], strict=True)):
        share, colour = (value or 0) / sum(chart.values), theme.series_colour(index)
        amount = f"{chart.show(value or 0)} ({share:.0%})"
        y = 140 + 28 * (index - (len(chart.labels) - 1) / 2)
        marks += (
            f'<circle cx="130" cy="140" r="90" fill="none" stroke="#{colour}" stroke-width="56" pathLength="1" '
            f'stroke-dasharray="{share:.4f} 2" transform="rotate({turned * 360 - 90:.2f} 130 140)">'
            f"<title>{escape(label)}: {amount}</title></circle>"
            f'<rect x="276" y="{y - 6}" width="12" height="12" rx="2" fill="#{colour}"/>'
        ) + text(296, y, f"{shorten(label, 22)}: {amount}", "start")
        turned += share
    return marks


def round_ticks(low: float, high: float) -> list[float]:
    if low == high:
        high += abs(high) or 1
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 6 >= high - low)
    return [step * n for n in range(math.floor(low / step), math.ceil(high / step) + 1)]


class Plot:
    def __init__(self, chart: Chart, height: int) -> None:
        self.chart = chart
        low, high = min(chart.values), max(chart.values)
        # Only lines may leave zero out, since a bar's length is its value.
        narrow = chart.kind == "line" and low > high / 2
        self.ticks = round_ticks(low, high) if narrow else round_ticks(min(low, 0), max(high, 0))
        self.names = [shorten(label, 28) for label in chart.labels]
        beside = self.names if chart.horizontal else [chart.show_tick(tick) for tick in self.ticks]
        self.left = max(map(ems, beside)) * FONT_SIZE + 12
        self.right = WIDTH - (ems(chart.show(high)) * FONT_SIZE + 10 if chart.horizontal else 28)
        self.top, self.bottom = 20, height - 28

    def point(self, place: float, value: float) -> tuple[float, float]:
        along = (place + 0.5) / len(self.names)
        up = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        x, y = (up, along) if self.chart.horizontal else (along, 1 - up)
        return round(self.left + x * (self.right - self.left), 1), round(self.top + y * (self.bottom - self.top), 1)

    def label(self, place: float, value: float, words: str, at_left: bool) -> str:
        x, y = self.point(place, value)
        return text(self.left - 8, y, words, "end") if at_left else text(x, self.bottom + 16, words, "middle")

    def axes(self) -> str:
        marks, lying = "", self.chart.horizontal
        for tick in self.ticks:
            (x1, y1), (x2, y2) = self.point(-0.5, tick), self.point(len(self.names) - 0.5, tick)
            marks += f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{"#9AA5B1" if tick == 0 else "#E4E7EB"}"/>'
            marks += self.label(0, tick, self.chart.show_tick(tick), not lying)
        needed = len(self.names) * (max(map(ems, self.names)) + 0.5) * FONT_SIZE
        for place in range(0, len(self.names), 1 if lying else math.ceil(needed / (self.right - self.left))):
            marks += self.label(place, self.ticks[0], self.names[place], lying)
        return marks

    def series(self, index: int) -> str:
        chart, colour = self.chart, theme.series_colour(index)
        name, values = chart.series[index]
        marks, path, pen = "", "", "M"
        for place, value in enumerate(values):
            if value is None:
                pen = "M"
                continue
            tip = f"<title>{escape(chart.labels[place])}, {escape(name)}: {chart.show(value)}</title>"
            if chart.kind == "bar":
                marks += self.bar(index, place, value, tip)
                continue
            x, y = self.point(place, value)
            path, pen = f"{path}{pen}{x} {y}", "L"
            fill = f"#{colour}" if len(values) <= 40 else "transparent"
            marks += f'<circle cx="{x}" cy="{y}" r="3.5" fill="{fill}">{tip}</circle>'
        return (f'<path d="{path}" fill="none" stroke="#{colour}" stroke-width="2.2"/>' if path else "") + marks

    def bar(self, index: int, place: int, value: float, tip: str) -> str:
        thickness = 0.7 / len(self.chart.series)
        start = place - 0.35 + thickness * index
        (x1, y1), (x2, y2) = self.point(start, 0), self.point(start + thickness, value)
        mark = f'<path d="M{x1} {y1}H{x2}V{y2}H{x1}Z" fill="#{theme.series_colour(index)}">{tip}</path>'
        if not self.chart.labelled:
            return mark
        x, y = self.point(start + thickness / 2, max(value, 0))
        shown = self.chart.show(value)
        return mark + (text(x + 5, y, shown, "start") if self.chart.horizontal else text(x, y - 10, shown, "middle"))
