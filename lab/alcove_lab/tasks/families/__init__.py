"""Every family of tasks, by category."""

from . import contracts, dashboards, data, documents, engineering, people, research, steps

FAMILIES = [
    family
    for package in (research, data, documents, engineering, contracts, dashboards, people, steps)
    for family in package.FAMILIES
]
