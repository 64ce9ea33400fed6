"""Makes one offline HTML dashboard from Markdown with kpi, chart and table blocks."""

from . import markdown
from .blocks import Cards, Chart, Table
from .command import Parser, count, input_file, output_file, save
from .to_html import to_html


def run(arguments: list[str]) -> str:
    parser = Parser("dashboard", "IN.md OUT.html", __doc__)
    parser.add_argument("source", metavar="IN")
    parser.add_argument("target", metavar="OUT")
    options = parser.parse_args(arguments)
    source = input_file(options.source, ".md", ".markdown", ".txt")
    target = output_file(options.target, [source], ".html")
    document = markdown.load(source)
    save(target, to_html(document, "dashboard"))
    cards = sum(len(block.cards) for block in document.blocks if isinstance(block, Cards))
    charts, tables = (sum(isinstance(block, kind) for block in document.blocks) for kind in (Chart, Table))
    return f"Wrote {target} ({count(cards, 'card')}, {count(charts, 'chart')}, {count(tables, 'table')})."
