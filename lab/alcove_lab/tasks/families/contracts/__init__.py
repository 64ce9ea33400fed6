"""Contracts, evidence and compliance."""

from . import audit_evidence, dispute_chronology, draft_review, renewal_calendar, subject_access

FAMILIES = [
    family.FAMILY for family in (renewal_calendar, draft_review, subject_access, audit_evidence, dispute_chronology)
]
