"""Data, finance and procurement."""

from . import invoice_match

FAMILIES = [invoice_match.FAMILY]
