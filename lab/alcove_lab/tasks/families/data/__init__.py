"""Data, finance and procurement."""

from . import (
    bank_reconciliation,
    budget_variance,
    customer_merge,
    expense_audit,
    invoice_match,
    landed_cost,
    receivables_ageing,
    spend_questions,
)

FAMILIES = [
    invoice_match.FAMILY,
    bank_reconciliation.FAMILY,
    landed_cost.FAMILY,
    budget_variance.FAMILY,
    expense_audit.FAMILY,
    receivables_ageing.FAMILY,
    customer_merge.FAMILY,
    spend_questions.FAMILY,
]
