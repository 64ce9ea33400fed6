"""Runs the lab's commands as a user does, against a scripted model."""

import json
import subprocess
import sys

from alcove_lab.scripted import Reply


def lab(*arguments, fails=False):
    run = subprocess.run([sys.executable, "-m", "alcove_lab", *map(str, arguments)], capture_output=True, text=True)
    assert bool(run.returncode) == fails, run.stdout + run.stderr
    assert "Traceback" not in run.stderr
    return run.stdout + run.stderr


def tool_names(request):
    return [tool["function"]["name"] for tool in request["tools"]]


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def shell(request, command):
    """In whichever harness asked."""
    return Reply(calls=[("bash" if "bash" in tool_names(request) else "terminal", json.dumps({"command": command}))])
