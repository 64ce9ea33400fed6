"""Dashboards, software and visualisation."""

from . import delivery_dashboard, energy_chart, format_converter, report_repair

FAMILIES = [delivery_dashboard.FAMILY, energy_chart.FAMILY, report_repair.FAMILY, format_converter.FAMILY]
