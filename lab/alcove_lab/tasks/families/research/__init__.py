from ...task import Family
from . import (
    data_room,
    decision_history,
    evidence_review,
    fact_check,
    identify_company,
    market_size,
    ownership_trail,
    policy_in_force,
    regulation_status,
    vendor_shortlist,
)

FAMILIES: list[Family] = [
    data_room.FAMILY,
    decision_history.FAMILY,
    evidence_review.FAMILY,
    fact_check.FAMILY,
    identify_company.FAMILY,
    market_size.FAMILY,
    ownership_trail.FAMILY,
    policy_in_force.FAMILY,
    regulation_status.FAMILY,
    vendor_shortlist.FAMILY,
]
