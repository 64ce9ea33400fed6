"""Makes, in the current folder, the files that the built-in skills' examples name."""

import random
import tempfile
from pathlib import Path

from alcove_kit import convert
from openpyxl import Workbook
from PIL import Image
from pypdf import PdfWriter

CONTRACT = """# Supply agreement
This agreement is between Acme Ltd and Jane Doe (jane@example.com).

## 1. Payment
Acme Ltd must be paid within 30 days.

## 2. Liability
Liability is unlimited.
"""
TEXTS = {
    "big.log": "".join(f"request {n}: {'ok' if n % 50 else 'timeout'}\n" for n in range(400)),
    "by_region.csv": "Region,Revenue\nNorth,5000\nSouth,3200\nEast,1800\n",
    "regions.csv": "Region,Manager\nNorth,Ana\nSouth,Ben\nEast,Chi\n",
    "interviews/one.txt": "We left because deliveries were slow.\n",
    "interviews/two.txt": "We left because of the price.\n",
    "prices.py": "def average(values):\n    return sum(values) // len(values)\n",
    "transcript.txt": "Operations meeting, 7 July 2025\nBen: So we change carrier.\n"
    "Ana: Yes. I will get three quotes by Friday.\nBen: Someone must tell the warehouse. Do we need more space?\n",
}


def from_markdown(text, target):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "source.md")
        source.write_text(text)
        convert.run([str(source), str(target)])


def make_report():
    report = PdfWriter()
    pages = (
        "# Half-year report\nPrices did not change. Churn was 5% in the first quarter.",
        "## Customers\nChurn rose to 8% in the second quarter. The main reason given was slow delivery.",
    )
    with tempfile.TemporaryDirectory() as folder:
        for number, page in enumerate(pages):
            from_markdown(page, Path(folder, f"{number}.pdf"))
            report.append(Path(folder, f"{number}.pdf"))
    report.write("report.pdf")


def make_tables():
    chance = random.Random(1)
    rows = [
        f"2025-{month:02}-{day:02},{region},{chance.randint(1, 40)},{chance.choice((9.5, 12.25, 20))}\n"
        for month in range(1, 7)
        for day in (3, 12, 21)
        for region in ("North", "South", "East")
    ]
    Path("sales.csv").write_text("Date,Region,Units,Price\n" + "".join(rows))
    budget = Workbook()
    budget.active.title = "Budget"
    for row in (("Item", "Cost"), ("Rent", 1200), ("Power", 300), ("Total", "=SUM(B2:B3)")):
        budget.active.append(row)
    budget.save("budget.xlsx")


if __name__ == "__main__":
    for name, text in TEXTS.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    make_report()
    make_tables()
    Image.linear_gradient("L").resize((640, 400)).save("photo.png")
    from_markdown(CONTRACT, "contract.docx")
    from_markdown(CONTRACT.replace("30 days", "60 days"), "contract-v2.docx")
    from_markdown(CONTRACT, "contracts/acme.pdf")
    from_markdown(CONTRACT.replace("Acme", "Birch"), "contracts/birch.docx")
    from_markdown("# Spring launch\nOur plan\n\n## The Spring launch is on track\n- Stock is ready", "pitch.pptx")
