"""Commands that make and change documents, and `add_sheet` for workbooks."""

from .sheets import add_sheet

__all__ = ["add_sheet"]
