import base64
import io
from collections.abc import Mapping

from matplotlib.figure import Figure

from .scripted import Json

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#999999", "#f0e442")


def bars(title: str, series: Mapping[str, Mapping[str, Json]]) -> bytes:
    """A PNG. Each series has a `mean` for each group, and perhaps an `interval`."""
    groups = list(dict.fromkeys(group for values in series.values() for group in values))
    figure = Figure(figsize=(10, 4.2), dpi=120, layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        places = [groups.index(group) - 0.4 + width * (number + 0.5) for group in values]
        axes.bar(places, [value["mean"] for value in values.values()], width, label=name, color=_COLOURS[number % 8])
        for place, value in zip(places, values.values(), strict=True):
            if interval := value.get("interval"):
                axes.plot([place, place], interval, color="#222", linewidth=1)
    is_crowded = len(groups) > 9
    axes.set_xticks(range(len(groups)), groups, rotation=35 * is_crowded, ha="right" if is_crowded else "center")
    axes.set_title(title)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    file = io.BytesIO()
    figure.savefig(file, format="png")
    return file.getvalue()


def as_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"
