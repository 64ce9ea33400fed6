"""Writes a DataFrame as a styled worksheet with live formulas."""

import datetime
import re
from collections.abc import Mapping, Sequence
from typing import Any

from . import theme

CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
UNGROUPED = re.compile(r"(?i)(^|[\W_])(year|id|no|number|code|zip)($|[\W_])")
DECIMAL = "#,##0.00"
AGGREGATES = ("SUM", "AVERAGE", "MIN", "MAX", "COUNT", "COUNTA", "MEDIAN")


def add_sheet(
    workbook: Any,
    name: str,
    frame: Any,
    formulas: Mapping[str, str] | None = None,
    totals: Sequence[str] | Mapping[str, str] = (),
    formats: Mapping[str, str] | None = None,
) -> Any:
    """Adds `frame` to an openpyxl workbook, with its header in row 1, and returns the sheet.

    formulas: more columns, as {"Revenue": "={Units}*{Price}"}. {Units} is that column's cell in the same row,
        {Data!Units} is all the data of a column on a sheet added before, and {row} is the row's number.
    totals: the columns to sum in a last row, or {"Price": "AVERAGE", "Margin": "={Profit}/{Revenue}"}.
    formats: number formats, as {"Margin": "0.0%"}.
    """
    import pandas

    if name.lower() in map(str.lower, workbook.sheetnames) and not is_unused(workbook, name):
        raise ValueError(f"there is a sheet {name!r} already. Choose another name, or first: del workbook[{name!r}]")
    if len(name) > 31:
        raise ValueError(f"{name!r} is too long for a sheet's name. Use at most 31 characters.")
    frame = pandas.DataFrame(frame)
    if any(frame.index.names) or not pandas.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index()
    formulas, formats = formulas or {}, formats or {}
    totals = [totals] if isinstance(totals, str) else totals
    headers = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else str(c) for c in frame.columns]
    if repeated := set(headers) & set(formulas):
        raise ValueError(f"{repeated.pop()!r} is both a column and a formula. Drop the column, or rename the formula.")
    headers += formulas
    for column in (*totals, *formats):
        position(headers, column)
    if is_unused(workbook, "Sheet"):
        del workbook["Sheet"]
    sheet = workbook.create_sheet(name)
    write_values(sheet, [headers, *frame.astype(object).where(frame.notna(), None).itertuples(index=False)])
    last = len(frame) + 1
    sheet.auto_filter.ref = f"A1:{sheet.cell(last, len(headers)).coordinate}"
    dates = {head.value for head, *cells in sheet.iter_cols() if "yy" in natural_format(head.value, cells)}
    for column, formula in formulas.items():
        if gives_date(formula, dates):
            dates.add(column)
            formats = {column: "yyyy-mm-dd", **formats}
        template = resolve(formula, sheet, headers)
        for row in range(2, last + 1):
            sheet.cell(row, position(headers, column), template.replace("{row}", str(row)))
    if totals and len(frame):
        write_totals(sheet, headers, totals if isinstance(totals, Mapping) else dict.fromkeys(totals, "SUM"), last)
    style_sheet(sheet, formats, last)
    return sheet


def is_unused(workbook: Any, name: str) -> bool:
    """Whether this is the empty sheet that a new workbook comes with."""
    return bool(workbook.sheetnames == [name] == ["Sheet"] and not workbook[name]._cells)


def position(headers: list[str], column: str) -> int:
    if column not in headers:
        raise ValueError(f"there is no column {column!r}. The columns are: {', '.join(headers)}")
    return headers.index(column) + 1


def storable(value: Any) -> Any:
    from openpyxl.cell.cell import KNOWN_TYPES

    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None)
    # A spreadsheet has no infinity, and keeps only 15 digits.
    if isinstance(value, int | float) and abs(value) >= (1e15 if isinstance(value, int) else float("inf")):
        return str(value)
    return CONTROLS.sub("", str(value)) if isinstance(value, str) or not isinstance(value, KNOWN_TYPES) else value


def write_values(sheet: Any, rows: list[Any]) -> None:
    for row, values in enumerate(rows, 1):
        for column, value in enumerate(values, 1):
            cell = sheet.cell(row, column, storable(value))
            if cell.data_type in ("f", "e"):
                cell.data_type, cell.quotePrefix = "s", True


def resolve(formula: str, sheet: Any, headers: list[str]) -> str:
    from openpyxl.utils import get_column_letter, quote_sheetname, range_boundaries

    def reference(found: re.Match[str]) -> str:
        if found[1] is None or (found[1] == "row" and "row" not in headers):
            return found[0]
        if found[1] in headers or "!" not in found[1]:
            return f"{get_column_letter(position(headers, found[1]))}{{row}}"
        name, _, column = found[1].partition("!")
        if name not in sheet.parent.sheetnames:
            raise ValueError(f"there is no sheet {name!r} yet. Add it before the sheet that refers to it.")
        other = sheet.parent[name]
        letter = get_column_letter(position([str(cell.value) for cell in other[1]], column))
        last = range_boundaries(other.auto_filter.ref or other.dimensions)[3]
        return f"{quote_sheetname(name)}!${letter}$2:${letter}${last}"

    # Quoted text and array constants such as {1,2} are left alone.
    return "=" + re.sub(r'"[^"]*"|\{[\d.]+[,;][\d.,;]+\}|\{([^{}"]+)\}', reference, formula.removeprefix("="))


def write_totals(sheet: Any, headers: list[str], totals: Mapping[str, str], last: int) -> None:
    sheet.cell(last + 1, 1, "Total")
    for column, how in totals.items():
        cell = sheet.cell(last + 1, position(headers, column))
        if how.upper() in AGGREGATES:
            cell.value = f"={how.upper()}({cell.column_letter}2:{cell.column_letter}{last})"
        elif how.startswith("="):
            cell.value = resolve(how, sheet, headers).replace("{row}", str(last + 1))
        else:
            raise ValueError(f"{how!r} is not a total. Give a formula, or one of: {', '.join(AGGREGATES)}")


def gives_date(formula: str, dates: set[str]) -> bool:
    """Whether it is a date moved by some days, or a function that makes one."""
    shift = re.search(r"[=,]\s*\{([^{}]+)\}\s*[-+]\s*(?:\{([^{}]+)\}|\d+)\s*(?:$|\)$|,\s*\")", formula)
    is_shifted = shift is not None and shift[1] in dates and shift[2] not in dates
    return is_shifted or bool(re.fullmatch(r"(?i)=?(DATE|EDATE|EOMONTH|WORKDAY)\([^()]*\)", formula))


def natural_format(header: str, cells: Sequence[Any]) -> str:
    values = [cell.value for cell in cells if cell.value is not None]
    if any(cell.data_type == "f" for cell in cells):
        return "#,##0" if str(values[0]).upper().startswith("=COUNT") else DECIMAL
    if values and all(isinstance(value, datetime.date) for value in values):
        timed = any(isinstance(value, datetime.datetime) and value.time() != datetime.time() for value in values)
        return "yyyy-mm-dd hh:mm" if timed else "yyyy-mm-dd"
    if not values or not all(cell.data_type == "n" for cell in cells):
        return ""
    if all(value == int(value) for value in values):
        return "0" if UNGROUPED.search(header) else "#,##0"
    return DECIMAL if max(map(abs, values)) >= 0.1 else "0.0000"


def style_sheet(sheet: Any, formats: Mapping[str, str], last: int) -> None:
    from openpyxl.styles import Alignment, Border, Font, PatternFill, Side

    from .measure import ems

    wrapped, at_left = Alignment(wrap_text=True, vertical="top"), Alignment("left")
    for header, *cells in sheet.iter_cols():
        number_format = formats.get(header.value) or natural_format(header.value, cells[: last - 1])
        header.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
        header.fill = PatternFill("solid", fgColor=theme.NAVY)
        is_dated = "yy" in number_format
        is_amount = bool(number_format) and not is_dated
        # The indent keeps the name clear of the filter's button.
        header.alignment = Alignment("right", "center", indent=2) if is_amount else Alignment("left", "center")
        longest = max((ems(shown(cell, number_format)) for cell in cells[:2000]), default=0) * 1.9
        sheet.column_dimensions[header.column_letter].width = max(min(longest + 2, 60), ems(header.value) * 1.9 + 5)
        for cell in cells:
            if number_format:
                cell.number_format = number_format
            if longest > 58 or is_dated:
                cell.alignment = at_left if is_dated else wrapped
        for total in cells[last - 1 :]:
            total.font = Font(name="Calibri", size=11, bold=True)
            total.fill, total.border = PatternFill("solid", fgColor=theme.TINT), Border(top=Side("thin"))
    sheet.row_dimensions[1].height = 22
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0


def shown(cell: Any, number_format: str) -> str:
    """Text about as wide as the cell will show."""
    if cell.data_type == "f":
        return "000,000,000.00"
    if cell.data_type == "d":
        return "0" * max(len(number_format), 8)
    return "" if cell.value is None else f"${cell.value:,.2f}" if cell.data_type == "n" else str(cell.value)
