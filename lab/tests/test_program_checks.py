"""Scripts that are run on unseen inputs."""

import pytest
from alcove_lab.grading import programs
from alcove_lab.grading.check import Part, grade
from alcove_lab.grading.programs import Prints

JSON = '[{"id": "007", "amount": 1.5}]'


def reward(source, output, folder):
    (folder / "a.py").write_text(source)
    return grade([Part(Prints("a.py", ["in/b.txt"], {"in/b.txt": "1.5"}, output))], folder).reward


@pytest.mark.parametrize(
    ("printed", "output", "score"),
    [
        ('[ {"amount": 1.50, "more": 1,\n "id": "007"} ]', JSON, 1),
        ('[{"id": 7, "amount": 1.5}]', JSON, 0),
        ('[{"id": "007", "amount": 1.5}, {"id": "007", "amount": 15}]', JSON, 0),
        ('"a",b\r\nx, 1.50\r\n', "a,b\nx,1.5\n", 1),
        ("a,b\nx,1.6", "a,b\nx,1.5\n", 0),
        ("", JSON, 0),
    ],
)
def test_output_is_compared_by_meaning(printed, output, score, tmp_path):
    assert reward(f"print({printed!r})", output, tmp_path) == score


def test_it_reads_its_input_in_a_copy(tmp_path):
    assert reward("import sys; open('left', 'w'); print(open(sys.argv[1]).read())", "1.5", tmp_path) == 1
    assert [file.name for file in tmp_path.iterdir()] == ["a.py"]


@pytest.mark.parametrize("ending", ["raise SystemExit(1)", "import time; time.sleep(60)"])
def test_it_must_end_well_and_in_time(ending, tmp_path, monkeypatch):
    monkeypatch.setattr(programs, "_SECONDS", 0.5)
    assert reward(f"print(1.5, flush=True)\n{ending}", "1.5", tmp_path) == 0
