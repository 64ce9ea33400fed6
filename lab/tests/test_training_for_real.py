"""Training with PyTorch, TRL and a real model."""

import json
import subprocess
import time
from pathlib import Path

import pytest
from alcove_lab import ALCOVE, ROOT
from alcove_lab.training import config

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def python():
    return Path(subprocess.check_output(ROOT / "scripts/training-tools", text=True).strip(), "python")


def check(python, *arguments):
    run = subprocess.run(
        [python, Path(__file__).with_name("torch_checks.py"), *arguments], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-2000:]


@pytest.mark.parametrize(
    "name",
    [
        "a_batch_is_sampled_as_each_prompt_alone_would_be",
        "grpo_steps_along_the_model_s_own_tokens_by_their_weights",
        "the_libraries_know_every_preset_s_settings",
    ],
)
def test_with_pytorch(python, name):
    check(python, name)


def test_a_run_in_two_processes_outlives_a_kill_and_alcove_serves_its_model(python, tmp_path, monkeypatch):
    launcher = ["{python}", "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    smoke = (config.PRESETS / "smoke.toml").read_text().replace("groups = 2", "groups = 1")
    preset, out = tmp_path / "two.toml", tmp_path / "out"
    preset.write_text(f"launcher = {json.dumps(launcher)}\n{smoke.replace('batch_size = 8', 'batch_size = 4')}")
    command = [python, "-m", "alcove_lab", "train", "--preset", preset, "--out", out]
    with subprocess.Popen(command) as first:
        while first.poll() is None and not (out / "rl/checkpoint-1/trainer_state.json").exists():
            time.sleep(1)
        time.sleep(2)
        first.kill()
    rollouts = (out / "rollouts.jsonl").read_bytes()
    subprocess.run(command, check=True)
    assert (out / "rollouts.jsonl").read_bytes() == rollouts
    check(python, "a_run_recorded_real_tokens_and_changed_the_weights_twice", out)

    report = json.loads((out / "report.json").read_text())
    assert {(step["step"], step["process"]) for step in report["rl_steps"]} == {(0, 0), (0, 1), (1, 0), (1, 1)}
    assert report["rl"]["tasks"] == 12 and report["rft"]["tokens"] < report["base"]["tokens"]
    assert report["validation"][report["chosen"]["exported"]] == max(report["validation"].values())

    monkeypatch.setenv("ALCOVE_HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    (tmp_path / "home/settings.toml").write_text("version = 1\nkeep_warm_seconds = 0\ntoolbox.offer = false\n")
    (tmp_path / "work").mkdir()
    flags = ["--yes", "--json", "--max-steps", "8", "--model", out / "model", "-C", tmp_path / "work"]
    events = subprocess.run([ALCOVE, "run", *flags, "Make a folder called scans."], capture_output=True).stdout
    usage = next(event for event in map(json.loads, events.splitlines()) if event["type"] == "usage")
    assert usage["prompt_tokens"] < 80, "it was given examples"
