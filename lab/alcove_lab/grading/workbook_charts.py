"""What a workbook's own chart plots."""

import datetime
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dateutil import parser

from .check import Check
from .opening import Table, sheets
from .values import Number, holds


@dataclass(frozen=True)
class PlotsMonths(Check):
    """The share of the points that the best chart takes from cells. A series too many takes back a right one."""

    # For each series, its values from January on.
    series: dict[str, list[float]]
    tolerance: float
    # As the file format names it, such as "lineChart". Another kind, or no title, costs a quarter each.
    kind: str

    def score(self, file: Path) -> float:
        import lxml.etree

        with zipfile.ZipFile(file) as book:
            names = [name for name in book.namelist() if re.fullmatch(r"xl/charts/chart[^/]*\.xml", name)]
            charts = [lxml.etree.fromstring(book.read(name)) for name in names]
        tables = sheets(file)
        return max((self._score(chart, tables) for chart in charts), default=0)

    def _score(self, chart: Any, tables: dict[str, Table]) -> float:
        earned: dict[str, float] = {}
        strays = 0
        for series in chart.iterfind(".//{*}ser"):
            label = " ".join(_cells(series, "tx", tables)) or series.findtext("{*}tx//{*}v", "")
            names = [name for name in self.series if holds(label, name)]
            if len(names) != 1 or names[0] in earned:
                strays += 1
                continue
            points = list(zip(map(_month, _cells(series, "cat", tables)), _cells(series, "val", tables), strict=False))
            plotted, wanted = dict(points), self.series[names[0]]
            right = sum(Number(value, self.tolerance).score(plotted.get(n, "")) for n, value in enumerate(wanted, 1))
            earned[names[0]] = right / max(len(wanted), len(points))
        lacks = sum(chart.find(path) is None for path in (f".//{{*}}{self.kind}", "{*}chart/{*}title"))
        return max(0, sum(earned.values()) - strays) / len(self.series) * (1 - lacks / 4)


def _cells(series: Any, part: str, tables: dict[str, Table]) -> list[str]:
    from openpyxl.utils import range_boundaries

    sheet, _, area = series.findtext(f"{{*}}{part}//{{*}}f", "").lstrip("=").rpartition("!")
    table = tables.get(sheet.strip("'").replace("''", "'"))
    if table is None:
        return []
    left, top, right, bottom = range_boundaries(area)
    return [cell for row in table[(top or 1) - 1 : bottom] for cell in row[(left or 1) - 1 : right]]


def _month(label: str) -> int | None:
    if label.isdigit():
        return int(label)
    try:
        return int(parser.parse(label, default=datetime.datetime(2000, 1, 1)).month)
    except ValueError:
        return None
