import re

from alcove_lab.features.command import cell
from alcove_lab.features.interfaces import Cost
from running import lab


def test_each_interface_does_its_job_and_is_given_a_time_and_a_size():
    table = lab("features", "--only", "read text", "list", "github", "--repeats", 1)
    rows = {row.split(" | ")[0]: row.split("|")[3:6] for row in table.splitlines()[2:]}
    measured = {name: [bool(re.search(r"ms .* → [1-9]\d* MB", one)) for one in cells] for name, cells in rows.items()}
    assert measured == {
        "| read text": [True, True, False],
        "| list a folder": [False, False, True],
        "| github": [True, True, False],
    }
    assert "read PDF" in lab("features", "--only", "raed", fails=True)


def test_what_grows_faster_than_its_job_is_marked():
    def is_marked(seconds, megabytes, job_grows):
        return cell(Cost(1, 10), Cost(seconds, megabytes), job_grows).startswith("**")

    assert not is_marked(10, 100, True) and is_marked(30, 10, True) and is_marked(1, 300, True)
    assert not is_marked(1.1, 11, False) and is_marked(3, 10, False)
