"""Editable charts on slides."""

from collections.abc import Mapping
from typing import Any

from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches


def add_chart(slide: Any, name: str, values: Mapping[str, float]) -> None:
    """In place of the slide's bullets."""
    bullets = slide.placeholders[1].element
    bullets.getparent().remove(bullets)
    data = CategoryChartData()
    data.categories = list(values)
    data.add_series(name, list(values.values()))
    slide.shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, Inches(0.5), Inches(1.6), Inches(9), Inches(5), data)
