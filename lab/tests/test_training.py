"""What training is made of, without PyTorch: rows, selection, splits, configurations and the rollouts' plumbing."""

import collections
import dataclasses
import json
import random
import subprocess
import tomllib

import pytest
from alcove_lab import ALCOVE
from alcove_lab.bench import programs
from alcove_lab.bench.calls import Call
from alcove_lab.scripted import Reply, Server, serving
from alcove_lab.statistics import difference, estimate
from alcove_lab.tasks.drawing import Ticket, sample
from alcove_lab.tasks.families import FAMILIES
from alcove_lab.training import config
from alcove_lab.training.episode import Episode, read_episodes
from alcove_lab.training.rollouts import Policy, exploring, roll_out
from alcove_lab.training.rows import IGNORED, one_row, rows
from alcove_lab.training.run import Run
from alcove_lab.training.selection import best, is_mixed
from running import lab, results, shell


def call(prompt, output):
    logprobs = [-token / 1000 for token in output]
    counts = {"prompt_tokens": len(prompt), "output_tokens": len(output)}
    return Call(0, [], prompt_ids=prompt, output_ids=output, logprobs=logprobs, **counts)


def test_loss_falls_on_the_model_s_own_tokens_alone():
    (row,) = rows([call([1, 2], [30, 31]), call([1, 2, 30, 31, 4, 5], [32])])
    assert row.ids == [1, 2, 30, 31, 4, 5, 32]
    assert row.labels == [IGNORED, IGNORED, 30, 31, IGNORED, IGNORED, 32]
    assert (row.weights, row.logprobs) == ([1, 1, 0, 0, 1], [-0.03, -0.031, 0, 0, -0.032])


def test_a_reply_that_comes_back_as_other_tokens_is_learnt_as_it_was_sampled():
    first, second = rows([call([1], [30, 31]), call([1, 3031, 4], [32])])
    assert (first.labels, second.labels) == ([IGNORED, 30, 31], [IGNORED] * 3 + [32])


def test_examples_are_cut_from_the_prompts():
    (row,) = rows([call([1, 8, 9, 2], [30]), call([1, 8, 9, 2, 30, 8, 9], [31])], examples=[8, 9])
    assert row.ids == [1, 2, 30, 8, 9, 31]
    with pytest.raises(ValueError, match="examples"):
        rows([call([1, 2], [30])], examples=[8, 9])
    with pytest.raises(ValueError, match="line up"):
        rows([dataclasses.replace(call([1], [30, 31]), logprobs=[-1])])


@pytest.mark.parametrize("seed", range(200))
def test_every_sampled_token_is_learnt_once_after_the_very_tokens_that_it_followed(seed):
    chance, calls, history = random.Random(seed), [], [0]

    def some():
        return chance.choices(range(1, 4), k=chance.randint(1, 4))

    for _ in range(chance.randint(1, 12)):
        kind = chance.choice(["step", "step", "step", "compaction", "aside", "retry"])
        if kind == "compaction":
            history = history[: chance.randint(1, len(history))] + some()
        calls.append(call(some() if kind == "aside" else history, some()))
        if kind in ("step", "compaction"):
            history = history + calls[-1].output_ids + some()

    sampled = [(c.prompt_ids + c.output_ids[: n + 1], p) for c in calls for n, p in enumerate(c.logprobs)]
    learnt = [
        (row.prompt_ids + row.completion_ids[: n + 1], row.logprobs[n])
        for row in rows(calls)
        for n, weight in enumerate(row.weights)
        if weight
    ]
    assert sorted(learnt) == sorted(sampled)


def test_one_row_of_a_compacted_episode_weighs_each_token_once_on_average():
    made, chance, total = (
        rows([call([1], [30, 31]), call([2], [32]), call([3], [33])]),
        random.Random(1),
        collections.Counter(),
    )
    for _ in range(6000):
        row = one_row(made, chance)
        total.update(dict(zip(row.completion_ids, row.weights, strict=True)))
    assert [total[token] / 6000 for token in range(30, 34)] == pytest.approx([1] * 4, abs=0.06)


def episode(task, attempt, score, length):
    return Episode(task, task.partition("-")[0], attempt, score, [call([1] * length, [2])])


def test_selection_goes_by_score_then_brevity_and_balances_families():
    rules = config.load("smoke").rft.model_copy(update={"least_score": 0.8, "per_family": 4, "most_repeats": 3})
    attempts = [episode("rare-1", n, *pair) for n, pair in enumerate([(0.9, 1), (1, 50), (1, 20), (0, 1)])]
    common = [episode(f"common-{n}", 0, 0.85 if n < 5 else 1, 10) for n in range(9)]
    chosen = best([*attempts, *common, episode("failed-1", 0, 0.7, 1)], rules)
    assert chosen == [*common[5:], *[attempts[2]] * 3]


def test_length_costs_a_little_but_never_makes_a_group_mixed():
    short, long, failed = episode("a-1", 0, 1, 100), episode("a-1", 1, 1, 300), episode("a-1", 2, 0, 10)
    assert short.reward(0.1) > long.reward(0.1) > failed.reward(0.1)
    assert (is_mixed([short, long]), is_mixed([long, failed])) == (False, True)


def test_an_episode_that_never_stops_is_not_rewarded():
    stopped = episode("a-1", 0, 1, 100)
    endless = dataclasses.replace(stopped, finished=False)
    assert endless.reward(0.1) < 0 and is_mixed([stopped, endless])


def test_the_stages_share_no_task_wording_or_name(tmp_path):
    run = Run(config.load("cpu"), 1, tmp_path)
    stages = [
        run.training_tasks("collection", 300) + run.training_tasks("step 0", 100),
        run.validation_tasks,
        run.test_tasks,
    ]
    made = [[ticket.make() for ticket in tickets] for tickets in stages]
    names = [{path.partition(".")[0].partition("/")[0] for task in tasks for path in task.files} for tasks in made]
    assert len(set.union(*names)) == sum(map(len, names))
    assert not any(ticket.family.test_only for ticket in stages[0] + stages[1] + stages[2][:200])
    assert all(ticket.family.test_only for ticket in stages[2][200:])
    assert len({ticket.name for ticket in stages[2]}) == 260
    wordings = tomllib.loads((config.PRESETS.parents[1] / "tasks/families/steps/wordings.toml").read_text())
    every = [wording for family in wordings.values() for split in family.values() for wording in split]
    assert len(set(every)) == len(every)


def test_a_mix_weighs_the_categories():
    drawn = collections.Counter(
        t.family.category for t in sample("train", 1, 2000, [3], {"data": 3, "people": 1, "research": 0})
    )
    assert (drawn["data"] / 2000, drawn["research"]) == (pytest.approx(0.75, abs=0.03), 0)


def test_a_paired_test_tells_a_gain_from_noise():
    gain, noise = difference([0] * 30 + [1] * 10, [1] * 40), difference([0, 1] * 20, [1, 0] * 20)
    assert gain.p < 0.001 and gain.interval[0] > 0.5
    assert noise.p == 1 and noise.interval[0] < 0 < noise.interval[1]
    assert estimate([0, 1] * 50).interval == pytest.approx((0.4, 0.6), abs=0.015)


@pytest.mark.parametrize("preset", ["smoke", "cpu", "gpu", "cluster"])
def test_each_preset_draws_its_tasks(preset, tmp_path):
    run = Run(config.load(preset), 1, tmp_path)
    run.begin()
    assert Run.open(tmp_path) == run
    assert {ticket.grade for ticket in run.validation_tasks} == set(run.config.episodes.grades)


def test_bad_configurations_are_explained(tmp_path):
    def refusal(*flags):
        return lab("train", "--out", tmp_path / "out", *flags, fails=True)

    assert "none of the presets: cluster, cpu, gpu, smoke" in refusal("--preset", "tpu")
    (tmp_path / "mix.toml").write_text("poetry = 1")
    assert "episodes.mix.poetry" in refusal("--preset", "cpu", "--mix", tmp_path / "mix.toml")
    Run(config.load("smoke"), 1, tmp_path / "out").begin()
    assert "another configuration or seed" in refusal("--preset", "smoke", "--seed", 2)


def test_rollouts_of_a_model_with_tool_calls_are_scored_recorded_and_resumed(tmp_path):
    """The `gpu` preset, against a server that numbers its tokens as vLLM's replies do."""

    class Numbering(Server):
        def answer(self, request, arrived_at):
            status, kind, body = super().answer(request, arrived_at)
            reply = json.loads(body) | {"prompt_token_ids": [1, 7, 2][: 1 + 2 * len(results(request))]}
            reply["choices"][0] |= {"token_ids": [7], "logprobs": {"content": [{"logprob": -0.5}]}}
            return status, kind, json.dumps(reply)

    ticket = Ticket(next(f for f in FAMILIES if f.name == "make-folder"), "train", 1, 1, 1)
    (folder,) = ticket.make().reference
    settings, log = config.load("gpu"), tmp_path / "log.jsonl"
    programs.install_libraries()
    with serving(
        Numbering(lambda request, _: Reply("Done.") if results(request) else shell(request, f"mkdir {folder}"))
    ) as server:
        policy = Policy(server.url, "step-3", exploring(0.9))
        roll_out(settings, policy, [ticket], 1, log)
        with log.open("a") as cut:
            cut.write('{"task": "cut sh')
        (group,) = roll_out(settings, policy, [ticket], 2, log)
    assert len(server.requests) == 4
    assert [server.requests[0][key] for key in ("model", "temperature", "top_k")] == ["step-3", 0.9, -1]
    assert read_episodes(log) == group
    assert [(episode.credit, rows(episode.calls)[0].weights) for episode in group] == [(1, [1, 0, 1])] * 2


def test_a_mix_holds_counts_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setenv("ALCOVE_HOME", str(tmp_path / "home"))
    (tmp_path / "work").mkdir()
    assert "No conversation" in lab("mix", fails=True)
    requests = ["Reconcile the Heron invoices", "What is over budget?", "When is the next meeting?", "Hello"]
    with serving(Server(lambda *_: Reply("I cannot tell."))) as server:
        for request in requests:
            subprocess.run([ALCOVE, "run", "--server", server.url, request], cwd=tmp_path / "work", capture_output=True)
    (tmp_path / "mix.toml").write_text(printed := lab("mix"))
    assert "Heron" not in printed
    assert {name: n for name, n in config.load("cpu", tmp_path / "mix.toml").episodes.mix.items() if n} == {
        "data": 2,
        "people": 1,
    }
