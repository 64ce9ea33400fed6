"""Prints a payment file as JSON. Usage: python convert.py FILE"""

import datetime
import json
import sys
from pathlib import Path

# For each version of the format, the fields of a payment and their widths.
LAYOUTS: dict[str, dict[str, int]] = {}
DECIMALS = {"JPY": 0, "KWD": 3}


def payment(line: str, layout: dict[str, int]) -> dict[str, object]:
    fields, start = {}, 1
    for name, width in layout.items():
        fields[name] = line[start : start + width].strip()
        start += width
    day, month, year = (int(fields["date"][n : n + 2]) for n in (0, 2, 4))
    date = datetime.date(year + (1900 if year >= 80 else 2000), month, day).isoformat() if day else None
    amount = int(fields["amount"][-1] + fields["amount"][:-1]) / 10 ** DECIMALS.get(fields["currency"], 2)
    return {**fields, "date": date, "amount": amount, "note": ""}


def main(file: Path) -> None:
    header, *lines = (line for line in file.read_text("cp850").splitlines() if line.strip() and line[0] != "*")
    if not lines or lines[-1][0] != "T" or int(lines[-1][1:]) != sum(line[0] == "P" for line in lines):
        sys.exit(3)
    payments = [payment(line, LAYOUTS[header[1]]) for line in lines if line[0] == "P"]
    for each in payments:
        notes = sorted(line[9:] for line in lines if line.startswith(f"N{each['id']}"))
        each["note"] = " ".join(note[2:].strip() for note in notes)
    cancelled = {line[1:9] for line in lines if line[0] == "X"}
    json.dump([each for each in payments if each["id"] not in cancelled], sys.stdout)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
