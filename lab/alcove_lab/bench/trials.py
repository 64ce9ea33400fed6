"""What one trial came to."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from harbor.models.trial.result import TrialResult

from .agents import ADVISOR_CALLS, CALLS
from .arms import Arm
from .calls import Usage, read_calls


@dataclass(frozen=True)
class Outcome:
    folder: Path
    arm: str
    model: str
    task: str
    category: str
    score: float
    steps: int
    tokens: int
    uncached_tokens: int
    seconds: float
    advisor_calls: int
    # For the advisor, or for a model that has a price.
    cost: float
    timed_out: bool
    # Whether the harness came to an end by itself, and said that all was well.
    finished: bool
    # Why it has no score that says anything of the harness.
    error: str | None

    @property
    def summary(self) -> str:
        if self.error:
            return f"{self.task} failed to run: {self.error}"
        figures = f"{self.score:.2f} in {self.steps} steps, {self.tokens:,} tokens, {self.seconds:.0f} s"
        return f"{self.task} scored {figures}{', out of time' * self.timed_out}"


def read_outcome(folder: Path) -> Outcome:
    result = TrialResult.model_validate_json((folder / "result.json").read_text())
    arm = Arm.model_validate(result.config.agent.kwargs["arm"])
    task = result.config.task.get_local_path()
    calls = read_calls(folder / CALLS)
    usage, failure, timing = Usage.of(calls), result.exception_info, result.agent_execution
    timed_out = failure is not None and failure.exception_type == "AgentTimeoutError"
    rewards = result.verifier_result.rewards if result.verifier_result else None
    # An agent can bring either about, by what it does or leaves, so neither takes it out of the figures.
    is_own_doing = timed_out or (failure is not None and failure.exception_type == "VerifierTimeoutError")
    error = None
    if failure and not is_own_doing:
        error = f"{failure.exception_type}: {failure.exception_message}"
    elif not failure and not any(call.status == 200 for call in calls):
        error = f"the model never answered: {calls[-1].text[:200]}" if calls else f"see {folder}/agent/errors.txt"
    elif not failure and not rewards:
        error = "the verifier gave no reward"
    return Outcome(
        folder=folder,
        arm=arm.name,
        model=arm.model.name,
        task=task.name,
        category=tomllib.loads((task / "task.toml").read_text()).get("metadata", {}).get("category", "other"),
        score=(rewards or {}).get("reward", 0),
        steps=usage.steps,
        tokens=usage.prompt_tokens + usage.output_tokens,
        uncached_tokens=usage.prompt_tokens + usage.output_tokens - usage.cached_tokens,
        seconds=(timing.finished_at - timing.started_at).total_seconds()
        if timing and timing.finished_at and timing.started_at
        else 0,
        advisor_calls=len(read_calls(folder / ADVISOR_CALLS)),
        cost=(result.agent_result.cost_usd if result.agent_result else None) or 0,
        timed_out=timed_out,
        finished=bool(result.agent_result and result.agent_result.metadata == {"exit_status": 0}),
        error=error,
    )
