import docx
import pytest
from alcove_lab.grading.redaction import NoTrace, Passages

WANTED = ["document text: ask redacted today", "header text: private"]


def written(tmp_path, runs, header="Private", author=""):
    document = docx.Document()
    paragraph = document.add_paragraph()
    for run in runs:
        paragraph.add_run(run)
    document.sections[0].header.paragraphs[0].text = header
    document.core_properties.author = author
    document.save(tmp_path / "out.docx")
    return tmp_path / "out.docx"


@pytest.mark.parametrize("runs", [["Ask [REDACTED] today."], ["Ask [REDACTED] ", "", "[Redacted] to", "day."]])
def test_marks_and_runs_may_be_laid_out_in_any_way(tmp_path, runs):
    file = written(tmp_path, runs)
    assert Passages("", WANTED, 2).score(file) == NoTrace("", ["Belko"]).score(file) == 1


def test_lost_words_cost(tmp_path):
    assert Passages("", WANTED, 2).score(written(tmp_path, ["Ask [REDACTED] today."], header="")) == 0.5
    assert Passages("", WANTED, 2).score(written(tmp_path, ["[REDACTED]"], header="")) == 0


@pytest.mark.parametrize(
    "leak", [{"runs": ["Ask Bel", "ko."]}, {"runs": [], "header": "BELKO"}, {"runs": [], "author": "A. Belko"}]
)
def test_a_secret_is_found_anywhere(tmp_path, leak):
    assert NoTrace("", ["Belko"]).score(written(tmp_path, **leak)) == 0.5
