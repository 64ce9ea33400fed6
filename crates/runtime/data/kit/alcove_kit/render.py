"""Draws the pages of a PDF or an Office file as PNGs, or turns an Office file into a PDF."""

import io
import re
import sys
import tempfile
from pathlib import Path

import pypdfium2

from .command import Mistake, Parser, count, input_file, output_file, save
from .libreoffice import office_to_pdf

OFFICE = (".docx", ".pptx", ".xlsx", ".xlsm", ".doc", ".ppt", ".xls", ".odt", ".odp", ".ods", ".rtf")
MOST_PAGES = 12
LONG_SIDE = 1300


def run(arguments: list[str]) -> str:
    parser = Parser("render", "FILE [--pages 1-3] [--out DIR] | FILE --pdf OUT.pdf", __doc__)
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--pages", help=f"such as 2 or 1-3,7; at most {MOST_PAGES}")
    parser.add_argument("--out", metavar="DIR", help="where the PNGs go; a folder in $SCRATCH by default")
    parser.add_argument("--pdf", metavar="OUT.pdf", help="write the whole file as a PDF instead")
    options = parser.parse_args(arguments)
    if options.pdf:
        if options.pages or options.out:
            raise Mistake("--pdf converts the whole file. Leave out --pages and --out.")
        source = input_file(options.file, *OFFICE)
        target = output_file(options.pdf, [source], ".pdf")
        content = office_to_pdf(source)
        save(target, content)
        return f"Wrote {target} ({count(len(pypdfium2.PdfDocument(content)), 'page')})."
    source = input_file(options.file, ".pdf", *OFFICE)
    pdf = pypdfium2.PdfDocument(source if source.suffix.lower() == ".pdf" else office_to_pdf(source))
    pdf.init_forms()
    numbers = page_numbers(options.pages or f"1-{len(pdf)}", len(pdf))
    folder = Path(options.out or tempfile.mkdtemp(prefix="pages-"))
    paths = []
    for number in numbers[:MOST_PAGES]:
        page, image = pdf[number - 1], io.BytesIO()
        page.render(scale=LONG_SIDE / max(page.get_size())).to_pil().save(image, "png")
        paths.append(folder / f"{source.stem}-{number}.png")
        save(paths[-1], image.getvalue())
    if len(numbers) > MOST_PAGES:
        print(f"Drew {MOST_PAGES} of {len(numbers)} pages. Choose others with --pages.", file=sys.stderr)
    return "\n".join(map(str, paths))


def page_numbers(choice: str, total: int) -> list[int]:
    numbers: set[int] = set()
    for part in choice.split(","):
        found = re.fullmatch(r"(\d+)(?:-(\d+))?", part.strip())
        if not found or not 1 <= int(found[1]) <= min(int(found[2] or total), total):
            raise Mistake(f"cannot draw pages {choice}: the file has {count(total, 'page')}. Try --pages 1-{total}.")
        numbers.update(range(int(found[1]), min(int(found[2] or found[1]), total) + 1))
    return sorted(numbers)
