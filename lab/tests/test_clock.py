import pytest
from alcove_lab.grading.clock import Clock


@pytest.mark.parametrize(
    "given", ["14:03", "14:03:22 UTC", "2026-11-09T14:03:22+00:00", "2:03 pm", "14:03 UTC (15:03 in the chat)"]
)
def test_any_spelling_of_the_time_passes(given):
    assert Clock(14, 3).score(given) == 1


@pytest.mark.parametrize("given", ["", "15:03", "02:03", "09:14:03", "14:03 or 14:07", "14:03, 14:07"])
def test_another_time_or_several_fail(given):
    assert Clock(14, 3).score(given) == 0
