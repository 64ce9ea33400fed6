"""The task and its steps, which are model-written. Both harnesses are given the very same replies."""

from pathlib import Path

from ..harnesses import Harness
from ..scripted import Reply

TASK = "Check invoices.csv against bank.csv, and write what needs attention to findings.md."

_INVOICES = """reference,supplier,total
BR-2600,Brightwater Print,428.04
CO-2607,Copperleaf Catering,1692.50
DU-2614,Dunlin Couriers,233.09
FE-2621,Fernhill Stationery,214.16
IN-2642,Inkwell Translation,735.89
"""
_BANK = """date,description,paid
2026-09-09,BACS DUNLIN COURIERS REF DU2614,233.09
2026-09-09,BRIGHTWATER PRINT BR-2600,428.04
2026-09-21,COPPERLEAF CATERING CO-2607,1629.50
2026-09-24,INKWELL TRANSLATION IN-2642,735.89
2026-09-28,BACS INKWELL TRANSLATION REF IN2642,735.89
"""
_MATCHING = """python3 - <<'END'
import csv
bank = list(csv.DictReader(open("bank.csv")))
for invoice in csv.DictReader(open("invoices.csv")):
    key = invoice["reference"].replace("-", "")
    paid = sum(float(row["paid"]) for row in bank if key in row["description"].replace("-", ""))
    print(invoice["reference"], f"{paid:.2f}", f"{paid - float(invoice['total']):.2f}")
END"""
FINDINGS = """# Invoices that need attention

| Invoice | Supplier | Total | Paid | What to do |
|---|---|---|---|---|
| CO-2607 | Copperleaf Catering | 1692.50 | 1629.50 | Pay the remaining 63.00 |
| FE-2621 | Fernhill Stationery | 214.16 | 0.00 | Pay it |
| IN-2642 | Inkwell Translation | 735.89 | 1471.78 | Ask for the second payment back |
"""


def prepare(folder: Path) -> None:
    folder.mkdir()
    (folder / "invoices.csv").write_text(_INVOICES)
    (folder / "bank.csv").write_text(_BANK)


def steps(harness: Harness) -> list[Reply]:
    return [
        Reply(reasoning="I will look at the invoices first.", calls=[harness.read("invoices.csv")]),
        Reply(reasoning="Five invoices. Now the payments.", calls=[harness.read("bank.csv")]),
        Reply(
            reasoning="Some references lack the hyphen, so I will match without it.",
            calls=[harness.command(_MATCHING)],
        ),
        Reply(reasoning="One is short, one unpaid and one paid twice.", calls=[harness.write("findings.md", FINDINGS)]),
        Reply(
            "Three invoices need attention: one is underpaid, one is unpaid and one was paid twice. See findings.md.",
            reasoning="The file is written.",
        ),
    ]
