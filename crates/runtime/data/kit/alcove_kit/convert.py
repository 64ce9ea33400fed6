"""Makes a Word, PDF, PowerPoint or HTML file from Markdown."""

from . import markdown
from .command import Parser, count, input_file, output_file, save

A4 = (595.3, 841.9)
LETTER = (612.0, 792.0)


def run(arguments: list[str]) -> str:
    parser = Parser("convert", "IN.md OUT.{docx,pdf,pptx,html} [--letter] [--landscape]", __doc__)
    parser.add_argument("source", metavar="IN")
    parser.add_argument("target", metavar="OUT")
    parser.add_argument("--letter", action="store_true", help="US Letter paper instead of A4")
    parser.add_argument("--landscape", action="store_true", help="turn the paper, for wide tables")
    options = parser.parse_args(arguments)
    source = input_file(options.source, ".md", ".markdown", ".txt")
    target = output_file(options.target, [source], ".docx", ".pdf", ".pptx", ".html")
    document = markdown.load(source)
    width, height = LETTER if options.letter else A4
    paper = (height, width) if options.landscape else (width, height)
    size = ""
    match target.suffix.lower():
        case ".docx":
            from .to_docx import to_docx

            content = to_docx(document, paper)
        case ".pdf":
            from .to_pdf import to_pdf

            content, pages = to_pdf(document, paper)
            size = f" ({count(pages, 'page')})"
        case ".pptx":
            from .slide_plan import plan_slides
            from .to_pptx import to_pptx

            slides = plan_slides(document)
            content = to_pptx(slides, document.title)
            continued = sum(slide.continued for slide in slides)
            size = f" ({count(len(slides), 'slide')}{f', {continued} added to hold overflow' if continued else ''})"
        case _:
            from .to_html import to_html

            content = to_html(document, "article")
    save(target, content)
    return f"Wrote {target}{size}."
