"""Gives matplotlib the toolbox's fonts for other scripts, if and when it is imported."""

from __future__ import annotations

import os
import sys

# Importing typing would slow the start of every Python.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The proportional CJK font is variable, and matplotlib could only draw its hairline default.
FALLBACKS = (
    "NotoSansMonoCJKsc",
    "NotoSansArabic",
    "NotoSerifDevanagari",
    "NotoSansBengali",
    "NotoSansTamil",
    "NotoSansTelugu",
    "NotoSansThai",
    "NotoSansEthiopic",
)


def add_fallbacks(font_manager: Any) -> None:
    settings = sys.modules["matplotlib"].rcParams
    for name in FALLBACKS:
        path = os.path.join(sys.prefix, "fonts", name + "-VF.ttf")
        if os.path.exists(path):
            # A weight without an entry would log a warning for each fallback.
            for weight in range(100, 1000, 100):
                font_manager.fontManager.ttflist.append(font_manager.FontEntry(fname=path, name=name, weight=weight))
            settings["font.family"] = [*settings["font.family"], name]


class FontHook:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != "matplotlib.font_manager":
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is not None:
            execute = spec.loader.exec_module

            def execute_and_add(module: Any) -> None:
                execute(module)
                add_fallbacks(module)

            spec.loader.exec_module = execute_and_add
        return spec


sys.meta_path.insert(0, FontHook())
