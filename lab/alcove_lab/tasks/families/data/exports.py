"""Tables as accounting systems export them."""

import datetime
from random import Random

from ...making.blocks import Rows
from ...making.text import delimited
from ...task import Draw


def export(draw: Draw, title: str, rows: Rows) -> bytes | str:
    """Clean below grade 4. At grade 4: a title, semicolons, Windows encoding, and continental numbers and dates."""
    if draw.grade < 4:
        return delimited([[f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row] for row in rows])
    banner = [f"{draw.world.home.name}: {title} (amounts in €, dates as day.month.year)"]
    return delimited([banner, [], *([_continental(cell) for cell in row] for row in rows)], ";").encode("cp1252")


def _continental(cell: object) -> object:
    if isinstance(cell, float):
        return f"{cell:,.2f}".translate(str.maketrans(",.", ".,"))
    return f"{cell:%d.%m.%Y}" if isinstance(cell, datetime.date) else cell


def day_between(random: Random, first: datetime.date, last: datetime.date) -> datetime.date:
    return first + datetime.timedelta(random.randint(0, (last - first).days))


def morning(day: datetime.date) -> datetime.datetime:
    return datetime.datetime.combine(day, datetime.time(9, 20))
