"""Amounts, live formulas and native charts."""

import datetime

import openpyxl
import pytest
from alcove_lab.grading.amounts import Amount
from alcove_lab.grading.recalculation import Recalculates
from alcove_lab.grading.workbook_charts import PlotsMonths
from openpyxl.chart import BarChart, LineChart, Reference


@pytest.mark.parametrize(
    ("expected", "given", "score"),
    [
        (Amount(0), "", 1),
        (Amount(0), "-", 1),
        (Amount(5), "", 0),
        (Amount(-1200.5), "(1,200.50)", 1),
        (Amount(1200.5), "(1,200.50)", 0),
        (Amount(1200.5, signed=False), "-1200.5", 1),
        (Amount(5), "5 or 6", 0),
    ],
)
def test_amounts(expected, given, score):
    assert expected.score(given) == score


def book_of(rows):
    book = openpyxl.Workbook()
    book.active.title = "Our figures"
    for row in rows:
        book.active.append(row)
    return book


@pytest.mark.parametrize(
    ("formula", "score"), [("=D3-C3", 1), ("=ROUND(SUM(D3,-$C$3),2)", 1), (2, 0), ("=7-5", 0), ("=C3-D3", 0)]
)
def test_only_a_live_formula_recalculates(formula, score, tmp_path):
    rows = [["Report"], [None, "Site", "Budget (EUR)", "Actual", "Variance"], [None, "North", 5, "=3+4", formula]]
    book_of(rows).save(file := tmp_path / "a.xlsx")
    check = Recalculates("a.xlsx", "Site", {"North": {"Variance": Amount(30)}}, {"North": {"Budget": 10, "Actual": 40}})
    assert check.score(file) == score


def plotted(folder, rows, *, kind=LineChart, title="Use", across=False):
    book = book_of(zip(*rows, strict=True) if across else rows)
    sheet, chart = book.active, kind()
    chart.title = title
    data, months = ((1, 2, 3, sheet.max_row), (2, 1, 3, 1)) if across else ((2, 1, sheet.max_column, 3), (1, 2, 1, 3))
    chart.add_data(Reference(sheet, *data), from_rows=across, titles_from_data=True)
    chart.set_categories(Reference(sheet, *months))
    sheet.add_chart(chart)
    book.save(folder / "a.xlsx")
    return PlotsMonths("a.xlsx", {"North": [1.5, 2]}, 0.01, "lineChart").score(folder / "a.xlsx")


@pytest.mark.parametrize("across", [False, True])
@pytest.mark.parametrize(
    "months",
    [
        ("Jan", "Feb"),
        ("2026-01", "2026-02"),
        ("Jan-26", "February 2026"),
        (1, 2),
        (datetime.date(2026, 1, 1), datetime.date(2026, 2, 28)),
    ],
)
def test_a_chart_may_be_laid_out_in_many_ways(months, across, tmp_path):
    assert plotted(tmp_path, [["Month", "North (MWh)"], [months[0], 1.5], [months[1], "=1+1"]], across=across) == 1


def test_a_chart_loses_for_what_is_wrong(tmp_path):
    assert plotted(tmp_path, [["", "North"], ["Jan", 1.5], ["Feb", 2]], kind=BarChart, title=None) == 0.5
    assert plotted(tmp_path, [["", "North"], ["Feb", 1.5], ["Jan", 2]]) == 0
    assert plotted(tmp_path, [["", "North", "North too"], ["Jan", 1.5, 3], ["Feb", 2, 4]]) == 0
