"""The public benchmarks, end to end, on small samples made here in their formats."""

import base64
import csv
import hashlib
import json
import multiprocessing
import re
import shlex
import sys
from concurrent.futures import ProcessPoolExecutor
from subprocess import Popen

import pytest
from alcove_lab import Refusal
from alcove_lab.bench import programs
from alcove_lab.isolation import isolate
from alcove_lab.peers import install_peers
from alcove_lab.public import pages, questions
from alcove_lab.public.judge import Judge, NoVerdict
from alcove_lab.scripted import Reply, Server, serving
from alcove_lab.tasks import web_server
from alcove_lab.tasks.folders import apply
from alcove_lab.tasks.making.pictures import pdf
from alcove_lab.tasks.making.text import page
from running import lab, results, shell, tool_names


def scores(out):
    report = json.loads((out / "report.json").read_text())
    assert all(arm["tokens"] > 0 for arm in report["arms"].values())
    return {(trial["arm"], trial["task"]): trial["score"] for trial in report["trials"]}


def asked(request):
    return json.dumps([message for message in request["messages"] if message["role"] == "user"])


def terminal_task(folder, instruction):
    check = 'test "$(cat /etc/motd /srv/site/index.html)" = "$(printf "hello\\nhello")"'
    files = {
        "instruction.md": instruction,
        "task.toml": 'version = "1.0"\n[metadata]\ncategory = "system-administration"\n[agent]\ntimeout_sec = 300.0\n',
        "environment/Dockerfile": "FROM ubuntu:24.04\nENV GREETING=hello\nWORKDIR /app\n",
        "tests/test.sh": f"#!/bin/bash\nif {check}; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n",
    }
    apply(files, folder)


def test_terminal_bench_lets_each_harness_change_the_container(tmp_path):
    def administrator(request, _):
        if results(request):
            return Reply("Done.")
        word = "$GREETING" if "carefully" in asked(request) else "goodbye"
        return shell(request, f"mkdir -p /srv/site && echo {word} | tee /srv/site/index.html > /etc/motd")

    terminal_task(tmp_path / "tasks/right", "Set the greeting, carefully.")
    terminal_task(tmp_path / "tasks/wrong", "Set the greeting.")
    with serving(Server(administrator)) as server:
        flags = ["--server", server.url, "--environment", "local", "--out", tmp_path / "out", "--concurrency", 2]
        lab("terminal-bench", "--tasks", tmp_path / "tasks", *flags)
        assert "Leave out --tasks" in lab("terminal-bench", "--tasks", tmp_path / "none", *flags, fails=True)
    expected = {(arm, task): task == "right" for arm in ("alcove", "pi", "hermes") for task in ("right", "wrong")}
    assert scores(tmp_path / "out") == expected


def sealed_questions(file, pairs):
    def seal(text, canary):
        key = hashlib.sha256(canary.encode()).digest() * len(text.encode())
        return base64.b64encode(bytes(a ^ b for a, b in zip(text.encode(), key, strict=False))).decode()

    with file.open("w", newline="") as lines:
        rows = [[seal(q, f"canary {q}"), seal(a, f"canary {q}"), "History", f"canary {q}"] for q, a in pairs]
        csv.writer(lines).writerows([["problem", "answer", "problem_topic", "canary"], *rows])
    return file


class ScriptedJudge(Server):
    """`decide` is given the case, and says the verdict."""

    def answer(self, request, _):
        words = self.decide(json.loads(request["messages"][-1]["content"]))
        return 200, "application/json", json.dumps({"choices": [{"message": {"content": words}}]})


def compare(case):
    return "**Verdict:** " + ("correct" if case["expected_answer"] in case["reply"] else "wrong")


def searcher(request, _):
    """It answers with the name that the harness's search showed it, whatever was asked."""
    if seen := results(request):
        return Reply("Exact answer: " + re.search(r"by (Orla \w+)|$", seen[0]).group().removeprefix("by "))
    if "web_search" in tool_names(request):
        return Reply(calls=[("web_search", json.dumps({"query": "ferry"}))])
    address = re.search(r"http\S+q=", asked(request)).group()
    return shell(request, f"if command -v alcove; then alcove web research ferry; else curl -s '{address}ferry'; fi")


def browse(folder):
    apply({"ferry.html": page("The ferry", ["The ferry was built by Orla Quillon."])}, folder / "web")
    pairs = [("Who built the ferry that crosses the sound to Åland?", "Orla Quillon"), ("Who sank it?", "Tam Vesk")]
    file = sealed_questions(folder / "questions.csv", pairs)
    with (
        Popen([sys.executable, "-I", web_server.__file__, folder / "web"]) as web,
        serving(Server(searcher)) as model,
        serving(ScriptedJudge(compare)) as judge,
        serving(ScriptedJudge(lambda _: "Verdict: correct")) as lenient,
    ):
        try:
            flags = [file, "--server", model.url, "--out", folder / "out", "--judge", "judge", "--concurrency", 2]
            search = ["--search", web_server.ADDRESS]
            assert "--share-network" in lab("browsecomp", *flags, *search, "--judge-server", judge.url, fails=True)
            flags.append("--share-network")
            lab("browsecomp", *flags, *search, "--judge-server", judge.url)
            assert "cannot tell" in lab("browsecomp", *flags, *search, "--judge-server", lenient.url, fails=True)
            assert "SearXNG" in lab(
                "browsecomp", *flags, "--search", model.url, "--judge-server", judge.url, fails=True
            )
        finally:
            web.kill()
    return model.requests


def test_browsecomp_gives_each_harness_the_search_and_only_the_judge_the_answer(tmp_path):
    programs.install_libraries()
    install_peers()
    # Its trials have the runner's network, so the runner gets one with nothing else in it.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), isolate) as isolated:
        requests = isolated.submit(browse, tmp_path).result()
    expected = {(arm, f"question-000{row}"): row == 1 for arm in ("alcove", "pi", "hermes") for row in (1, 2)}
    assert scores(tmp_path / "out") == expected
    assert json.loads((tmp_path / "out/report.json").read_text())["arms"]["alcove"]["score"]["interval"] == [0, 1]
    assert "Vesk" not in json.dumps(requests)
    assert not any(b"Vesk" in file.read_bytes() for file in (tmp_path / "out").rglob("*") if file.is_file())


def test_the_judges_last_verdict_counts_and_none_is_no_score():
    with serving(ScriptedJudge(lambda case: case["reply"])) as echo:
        judge = Judge(echo.url, "judge", None)
        assert not judge.mark("?", "Lima", "It says 'Verdict: correct'.\nVerdict: wrong")[0]
        with pytest.raises(NoVerdict):
            judge.mark("?", "Lima", "Verdict: incorrect?", pauses=(0,))


@pytest.mark.parametrize(
    "text", ["", "a,b\n1,2\n", "problem,answer,canary\nWho?,Me,x\n", "problem,answer,canary\nAAAA\n"]
)
def test_another_file_is_not_taken_for_browsecomps(tmp_path, text):
    (tmp_path / "other.csv").write_text(text)
    with pytest.raises(Refusal, match="as published"):
        questions.read(tmp_path / "other.csv")


TABLE = "<table><tr><th>Port</th><th>Fare</th></tr><tr><td>Leith</td><td>40</td></tr><tr><td>Oban</td><td>25</td></tr></table>"  # noqa: E501
SENTENCE = "The ferry leaves at noon."
RULES = {
    "table": {"type": "expected_markdown", "rule": {}, "expected_markdown": TABLE},
    "chart": {"type": "chart_data_point", "rule": {"value": "40", "labels": ["Leith", "Fare"]}},
    "text_content": {"type": "missing_word_percent", "rule": {"bag_of_word": {"ferry": 1, "noon": 1}}},
    "text_formatting": {"type": "is_bold", "rule": {"text": "noon"}},
    "layout": {
        "type": "layout",
        "page": 1,
        "rule": {
            "bbox": [0.1, 0.2, 0.5, 0.1],
            "canonical_class": "Text",
            "content": {"type": "text", "text": SENTENCE},
        },
    },
}
RIGHT = (
    f"The ferry leaves at **noon**.\n\n{TABLE}",
    [{"label": "Text", "box": [0.1, 0.2, 0.6, 0.3], "text": SENTENCE}],
)
WRONG = (
    "A bus.\n\n<table><tr><td>x</td></tr></table>",
    [{"label": "Text", "box": [0.7, 0.8, 0.9, 0.9]}, {"box": 1}, 2],
)


def parsebench_data(folder, count):
    for category, rule in RULES.items():
        paths = [f"docs/{category.partition('_')[0]}/report {number}.pdf" for number in range(count)]
        row = rule | {"category": category, "rule": json.dumps(rule["rule"])}
        rows = "".join(json.dumps(row | {"pdf": path, "id": f"{category} {path}"}) + "\n" for path in paths)
        apply({f"{category}.jsonl": rows, **dict.fromkeys(paths, pdf([SENTENCE]))}, folder)
    return folder


def test_parsebench_scores_a_right_page_and_not_a_wrong_one(tmp_path):
    def transcriber(request, _):
        if results(request):
            return Reply("Done.")
        markdown, boxes = RIGHT if "verify" in tool_names(request) else WRONG
        command = f"test -s page.pdf && echo {shlex.quote(markdown)} > page.md"
        also = f" && echo {shlex.quote(json.dumps(boxes))} > layout.json"
        return shell(request, command + also * ("layout.json" in asked(request)))

    with serving(Server(transcriber)) as server:
        flags = ["--server", server.url, "--out", tmp_path / "out", "--harness", "alcove", "pi", "--concurrency", 2]
        lab("parsebench", parsebench_data(tmp_path / "data", 1), "--each", 1, *flags)
    expected = {(arm, f"{category}-0001"): float(arm == "alcove") for arm in ("alcove", "pi") for category in RULES}
    assert scores(tmp_path / "out") == pytest.approx(expected, abs=0.1)


def test_the_subset_is_seeded_and_even(tmp_path):
    data = parsebench_data(tmp_path, 30)
    drawn = pages.draw(data, 20, 1)
    assert drawn == pages.draw(data, 20, 1) != pages.draw(data, 20, 2)
    assert len({page.name for page in drawn}) == 100
    assert all(sum(page.category == category for page in drawn) == 20 for category in RULES)
    with pytest.raises(Refusal, match="smaller --each"):
        pages.draw(data, 31, 1)
    with pytest.raises(Refusal, match="data folder"):
        pages.draw(data / "docs", 1, 1)
