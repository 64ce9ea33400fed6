"""Whether a workbook's formulas are live."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .content import Rows, heading
from .values import holds


@dataclass(frozen=True)
class Recalculates(Rows):
    """The table has these rows once new figures are typed over some of its cells."""

    # For each key, what is typed in its other columns.
    typed: dict[str, dict[str, float]]

    def score(self, file: Path) -> float:
        import openpyxl

        book = openpyxl.load_workbook(file)
        for sheet in book.worksheets:
            self._type_into(sheet)
        with tempfile.TemporaryDirectory() as folder:
            # Saving drops the stored values, so every formula is calculated afresh.
            book.save(changed := Path(folder, "changed.xlsx"))
            return super().score(changed)

    def _type_into(self, sheet: Any) -> None:
        wanted = {heading(self.key), *(heading(column) for row in self.typed.values() for column in row)}
        header: list[str] = []
        waiting: list[str] = []
        for row in sheet.iter_rows():
            names = [heading(str(cell.value)) for cell in row]
            if wanted <= set(names):
                header, waiting = names, list(self.typed)
            elif header:
                label = str(row[header.index(heading(self.key))].value)
                # Only the table's own row is typed over, not a note or a working below that names it.
                for key in [key for key in waiting if holds(label, key)]:
                    waiting.remove(key)
                    for column, value in self.typed[key].items():
                        row[header.index(heading(column))].value = value
