"""Engineering, IT and incidents."""

from . import access_review, advisory_exposure, capacity_forecast, incident_review, service_credits

FAMILIES = [
    family.FAMILY for family in (incident_review, access_review, advisory_exposure, service_credits, capacity_forecast)
]
