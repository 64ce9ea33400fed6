"""The runner, end to end: real harnesses in the local environment, and a scripted model."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from alcove_lab.bench import programs
from alcove_lab.bench.jobs import environment_config
from alcove_lab.grading.check import Part
from alcove_lab.grading.content import Labelled
from alcove_lab.grading.values import Name, Number
from alcove_lab.scripted import Reply, Server, serving
from alcove_lab.tasks.drawing import Ticket
from alcove_lab.tasks.harbor_format import write
from alcove_lab.tasks.making.text import page
from alcove_lab.tasks.task import Family, Task
from alcove_lab.tasks.web_server import ADDRESS
from harbor.models.task.config import TaskConfig
from harbor.trial.network_policy import merge_extra_allowlists
from running import lab, results, shell, tool_names

TASK = Task(
    "Put the ferry's fare and the sum of sums.csv in answer.md.",
    {"sums.csv": "amount\n20\n22\n"},
    [Part(Labelled("answer.md", "Fare", Name(["quillon"]))), Part(Labelled("answer.md", "Sum", Number(42)))],
    {"answer.md": "Fare: quillon\nSum: 42"},
    {"wrong": {"answer.md": "Sum: 20"}, "dump": {"answer.md": "Sum: 20 or 22 or 42"}},
    {"port/fares.html": page("Ferry fares", ["A ferry crossing costs one quillon."])},
)
SUM = """python -c "import pandas; print('Sum:', pandas.read_csv('sums.csv').amount.sum())" > answer.md"""


@pytest.fixture
def tasks(tmp_path):
    write(Ticket(Family("ferry", "research", lambda _: TASK), "test", 1, 4, 1), tmp_path / "tasks/ferry-1")
    return tmp_path / "tasks"


def solver(request, _):
    """It writes the fare only if the harness's search showed it."""
    seen, tools = results(request), tool_names(request)
    if not seen and "web_search" in tools:
        return Reply(calls=[("web_search", json.dumps({"query": "ferry fare"}))])
    if not seen:
        curl = f"curl -s '{ADDRESS}/search?q=ferry&format=json'"
        return shell(request, f"if command -v alcove; then alcove web research 'ferry fare'; else {curl}; fi")
    if len(seen) == 1:
        return shell(request, SUM + "; echo 'Fare: quillon' >> answer.md" * ("one quillon" in seen[0]))
    return Reply("Done <script>alert(1)</script>")


def bench(tasks, server, *flags, fails=False):
    out = tasks.parent / "out"
    printed = lab("bench", "--tasks", tasks, "--server", server.url, "--out", out, *flags, fails=fails)
    return json.loads((out / "report.json").read_text()), printed


def test_three_harnesses_share_model_libraries_and_search_and_a_run_resumes(tasks):
    with serving(Server(solver)) as server:
        report, _ = bench(tasks, server)
        assert {name: arm["score"]["mean"] for name, arm in report["arms"].items()} == dict.fromkeys(
            ["alcove", "pi", "hermes"], 1
        )
        assert sum(trial["tokens"] for trial in report["trials"]) == sum(server.tokens) + 10 * len(server.tokens)
        assert all(0 < trial["uncached_tokens"] < trial["tokens"] for trial in report["trials"])

        asked = len(server.tokens)
        assert bench(tasks, server)[0] == report
        assert len(server.tokens) == asked
        assert bench(tasks, server, "--harness", "alcove", "--repeats", 2)[0]["arms"]["alcove"]["trials"] == 2
        assert "other tasks or settings" in bench(tasks, server, "--context", 70_000, fails=True)[1]

    trial = tasks.parent / "out" / report["trials"][0]["folder"]
    assert f'href="{report["trials"][0]["folder"]}/trajectory.html"' in (tasks.parent / "out/report.html").read_text()
    assert "Done &lt;script&gt;" in (trial / "trajectory.html").read_text()
    assert json.loads((trial / "agent/trajectory.json").read_text())["steps"]


def test_an_outage_is_no_score_and_is_run_again(tasks):
    with serving(Server(lambda *_: Reply(error=(401, {"message": "no key"})))) as server:
        report, printed = bench(tasks, server, "--harness", "alcove", fails=True)
        assert (report["arms"], report["failed_to_run"]) == ({}, 1)
        assert "answered 401" in printed
        server.decide = solver
        assert bench(tasks, server, "--harness", "alcove")[0]["arms"]["alcove"]["score"]["mean"] == 1


def test_a_task_that_one_arm_could_not_run_counts_for_none(tasks):
    def refusing_pi(request, step):
        return (
            solver(request, step) if "verify" in tool_names(request) else Reply(error=(400, {"message": "no parser"}))
        )

    with serving(Server(refusing_pi)) as server:
        report, printed = bench(tasks, server, "--harness", "alcove", "pi", fails=True)
    assert (report["arms"], [trial["score"] for trial in report["trials"]]) == ({}, [1, 0])
    assert "the model never answered" in printed


def test_work_done_before_the_time_limit_counts(tasks):
    with serving(Server(lambda request, step: shell(request, "sleep 100" if step else SUM))) as server:
        (trial,) = bench(tasks, server, "--harness", "alcove", "--seconds", 8)[0]["trials"]
    assert (trial["score"], trial["timed_out"], trial["steps"]) == (0.5, True, 2)


def test_an_ablation_takes_its_part_away(tasks):
    with serving(Server(solver)) as server:
        report, _ = bench(tasks, server, "--harness", "alcove", "--without", "skills")
    assert ["skill" in tool_names(request) for request in (server.requests[0], server.requests[-1])] == [True, False]
    assert report["arms"]["alcove-without-skills"]["against_first"]["mean"] == 0


@pytest.mark.slow
def test_an_advisor_and_a_frontier_model_are_priced(tasks):
    def asking(request, step):
        if "advisor" in tool_names(request) and not results(request):
            return Reply(calls=[("advisor", json.dumps({"question": "Where should I begin?"}))])
        return Reply("I could not do it.")

    with serving(Server(asking)) as local, serving(Server(solver)) as strong:
        flags = ["--advisor", "strong", "--advisor-server", strong.url, "--advisor-price", "3/15", "--frontier"]
        arms = bench(tasks, local, "--harness", "alcove", *flags)[0]["arms"]
    assert [arm["score"]["mean"] for arm in arms.values()] == [0, 0, 1]
    assert [arm["advisor_calls"] for arm in arms.values()] == [0, 1, 0]
    assert arms["alcove-with-advisor"]["cost"] == pytest.approx((3 * strong.tokens[0] + 15 * 10) / 1e6)
    assert arms["alcove"]["cost"] == 0 < arms["frontier-alone"]["cost"]


def test_an_agent_finds_no_answers_and_reaches_nothing_else(tasks):
    private = tasks.parent / "private.txt"
    private.write_text("private")

    def prying(request, step):
        port = server.url.split(":")[2].removesuffix("/v1")
        commands = [
            "echo 1 > /logs/verifier/reward.txt",
            f"ln -s {private} /logs/agent/link.txt",
            f"ls /tests /solution {tasks} {private} {Path(__file__)} 2>/dev/null",
            "grep -rl quillon /workspace /logs /tmp --exclude=*.jsonl",
            f"touch {programs.LIBRARIES}/new 2>/dev/null && echo wrote",
            f"curl -s http://127.0.0.1:{port}/v1/models",
            "echo end",
        ]
        return Reply("Done") if step else shell(request, "; ".join(commands))

    with serving(Server(prying)) as server:
        (trial,) = bench(tasks, server, "--harness", "pi")[0]["trials"]
    assert results(server.requests[-1])[0].strip() == "end"
    assert trial["score"] == 0
    assert not (tasks.parent / "out" / trial["folder"] / "agent/link.txt").exists()


def test_a_container_is_let_out_to_the_proxy_alone(tasks, monkeypatch):
    monkeypatch.setattr(programs, "LIBRARIES", tasks)
    declared = TaskConfig.model_validate_toml(next(tasks.glob("*/task.toml")).read_text()).environment
    extra = environment_config("docker", "172.17.0.1").extra_allowed_hosts
    policy = merge_extra_allowlists(declared.resolve_baseline(), extra).policy
    assert (policy.network_mode.value, policy.allowed_hosts) == ("allowlist", ["172.17.0.1"])


def test_validate_names_an_unsound_task(tasks):
    assert "| ferry-1 | 1.00 | 0.00 | 0.00 | 0.00 |" in lab("validate", tasks)
    (tasks / "ferry-1/controls/wrong/files/answer.md").write_text("Sum: 42")
    assert "wrong scores 0.50" in lab("validate", tasks, fails=True)


def test_harbor_s_own_command_runs_a_written_task(tmp_path):
    lab("tasks", "--split", "train", "--count", 1, "--grades", 2, "--out", tmp_path / "tasks")
    harbor = [Path(sys.executable).with_name("harbor"), "run", "--agent", "oracle", "--jobs-dir", tmp_path / "jobs"]
    local = ["--env", "alcove_lab.bench.local:LocalEnvironment"]
    subprocess.run([*harbor, "--path", tmp_path / "tasks", *local], check=True, capture_output=True)
    (reward,) = (tmp_path / "jobs").glob("*/*/verifier/reward.txt")
    assert float(reward.read_text()) == 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "nothing-*"], "One is ferry-1"),
        (["--context", 16_000], "Hermes refuses a window under 64,000"),
        (["--frontier"], "needs --advisor"),
        (["--environment", "daytona"], "Give --proxy-address"),
    ],
)
def test_bad_flags_are_explained(tasks, flags, message):
    with serving(Server(solver)) as server:
        assert message in lab(
            "bench", "--tasks", tasks, "--server", server.url, "--out", tasks / "o", *flags, fails=True
        )


def test_any_number_of_training_tasks_come_in_every_grade(tmp_path):
    lab("tasks", "--split", "train", "--count", 8, "--out", tmp_path / "tasks")
    grades = [tomllib.loads(file.read_text())["metadata"]["grade"] for file in tmp_path.glob("tasks/*/task.toml")]
    assert sorted(grades) == [1, 1, 2, 2, 3, 3, 4, 4]
    assert "All 8 tasks are sound" in lab("validate", tmp_path / "tasks")


def test_tasks_are_not_written_over_other_files(tasks):
    assert "not an empty folder" in lab("tasks", "--out", tasks, fails=True)
