"""Checks of a web page that must stand alone."""

import base64
import io
import re
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .check import Check

_LOADED = "//@src | //@srcset | //object/@data | //link[contains(@rel, 'stylesheet')]/@href | //image/@href"
_SHAPES = ".//rect | .//path | .//circle | .//line | .//polygon | .//polyline"


def _parsed(markup: bytes) -> Any:
    import lxml.html

    return lxml.html.document_fromstring(markup, lxml.html.HTMLParser(huge_tree=True))


@dataclass(frozen=True)
class SelfContained(Check):
    """For a guard: it loads no other file. Links that a reader may follow are fine."""

    def score(self, file: Path) -> float:
        page = _parsed(file.read_bytes())
        styles = " ".join(page.xpath("//style/text() | //@style"))
        loaded = page.xpath(_LOADED) + re.findall(r"""(?:url\(\s*["']?|@import\s*["'])([^"')]+)""", styles)
        return float(all(address.strip().startswith(("data:", "#")) for address in loaded))


@dataclass(frozen=True)
class ShowsChart(Check):
    """With scripts off: a drawing or styled bars with this many marks, or an embedded picture that is not blank."""

    marks: int

    def score(self, file: Path) -> float:
        page = _parsed(file.read_bytes())
        bars = [style for style in page.xpath("//div/@style | //span/@style") if re.search("width|height", style)]
        pictures = page.xpath("//img/@src[starts-with(., 'data:')]")
        return float(self._drawn(page) or len(bars) >= self.marks or any(map(self._pictured, pictures)))

    def _drawn(self, page: Any) -> bool:
        lines = [len(points.split()) for points in page.xpath("//svg//polyline/@points")]
        return any(count >= self.marks for count in [*lines, *(len(svg.xpath(_SHAPES)) for svg in page.iter("svg"))])

    def _pictured(self, address: str) -> bool:
        from PIL import Image

        kind, _, data = address.partition(",")
        content = base64.b64decode(data) if kind.endswith("base64") else urllib.parse.unquote_to_bytes(data)
        if "svg" in kind:
            return self._drawn(_parsed(content))
        image = Image.open(io.BytesIO(content)).convert("L")
        return min(image.size) >= 100 and image.entropy() > 0.1
