"""Pages that stand alone and show a chart."""

import base64
import io

import pytest
from alcove_lab.grading.web_pages import SelfContained, ShowsChart
from alcove_lab.tasks.making.pictures import bar_chart
from PIL import Image

BARS = '<svg xmlns="http://www.w3.org/2000/svg">' + '<rect width="5" height="5"/>' * 3 + "</svg>"


def embedded(kind, content):
    return f'<img src="data:image/{kind};base64,{base64.b64encode(content).decode()}">'


def scored(check, body, folder):
    (folder / check.path).write_text(f"<!doctype html><html><body><h1>Title</h1>{body}</body></html>")
    return check.score(folder / check.path)


def test_charts_that_show_without_scripts(tmp_path):
    picture = embedded("png", bar_chart("Use", ["a", "b", "c"], [1, 2, 3]))
    for body in (BARS, picture, embedded("svg+xml", BARS.encode()), '<div style="width:40%"></div>' * 3):
        assert scored(ShowsChart("a.html", 3), body, tmp_path) == 1
        assert scored(SelfContained("a.html"), f'{body}<a href="https://a.example">More</a>', tmp_path) == 1


def test_what_is_no_chart(tmp_path):
    Image.new("L", (400, 300), 255).save(blank := io.BytesIO(), "PNG")
    for body in (
        "<canvas></canvas>",
        "<svg></svg>",
        f"<script>show('{BARS}')</script>",
        embedded("png", blank.getvalue()),
    ):
        assert scored(ShowsChart("a.html", 3), body, tmp_path) == 0


@pytest.mark.parametrize(
    "body",
    [
        '<script src="https://a.example/chart.js"></script>',
        '<img src="chart.png">',
        '<link rel="stylesheet" href="a.css">',
        "<style>@import url('https://a.example/font.css');</style>",
    ],
)
def test_a_page_that_needs_another_file(body, tmp_path):
    assert scored(SelfContained("a.html"), body, tmp_path) == 0
