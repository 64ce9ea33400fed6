"""Runs arms over tasks, as one Harbor job for each arm and repeat, so that more of either can be added later."""

import asyncio
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harbor.job import Job
from harbor.models.environment_type import EnvironmentType
from harbor.models.job.config import JobConfig
from harbor.models.trial.config import AgentConfig, EnvironmentConfig, ServiceVolumeConfig, TaskConfig, VerifierConfig
from harbor.trial.hooks import TrialHookEvent

from .. import Refusal
from ..peers import install_peers
from . import agents, programs
from .arms import Arm
from .local import LocalEnvironment
from .trials import Outcome, read_outcome


@dataclass(frozen=True)
class Plan:
    out: Path
    # "local", or any of Harbor's.
    environment: str = "local"
    repeats: int = 1
    concurrency: int = 1
    # Replaces each task's own limit.
    seconds: float | None = None
    # Gives the local environment this machine's network.
    internet: bool = False
    # Scores outside the container, in place of each task's tests.
    verifier: VerifierConfig | None = None


def find_tasks(folder: Path, patterns: Sequence[str] = ()) -> list[Path]:
    found = [file.parent.resolve() for file in sorted([*folder.glob("task.toml"), *folder.glob("*/task.toml")])]
    if not found:
        raise Refusal(f"{folder} holds no task. `lab/run tasks --out {folder}` writes them.")
    if unmatched := [pattern for pattern in patterns if not any(task.match(pattern) for task in found)]:
        raise Refusal(f"No task in {folder} is called {unmatched[0]}. One is {found[0].name}.")
    return [task for task in found if not patterns or any(map(task.match, patterns))]


def agent_config(arm: Arm, seconds: float | None = None) -> AgentConfig:
    agent = {"alcove": agents.Alcove, "pi": agents.Pi, "hermes": agents.Hermes}[arm.harness]
    options = {"arm": arm.model_dump(mode="json")}
    return AgentConfig(import_path=agent.import_path(), kwargs=options, override_timeout_sec=seconds)


def environment_config(name: str, proxy_address: str, *, internet: bool = False) -> EnvironmentConfig:
    """A task that declares no network still reaches the proxy."""
    if name == "local":
        path = f"{LocalEnvironment.__module__}:{LocalEnvironment.__name__}"
        return EnvironmentConfig(import_path=path, kwargs={"internet": internet})
    if name not in EnvironmentType:
        raise Refusal(f"Harbor has no environment called {name}. Use local, or one of {', '.join(EnvironmentType)}.")
    # A container's tools are not their owner.
    subprocess.run(["chmod", "-R", "a+rX", programs.LIBRARIES], check=True)
    mounts = [ServiceVolumeConfig(type="bind", source=p, target=p, read_only=True) for p in map(str, programs.lent())]
    return EnvironmentConfig(
        type=EnvironmentType(name), mounts=mounts if name == "docker" else None, extra_allowed_hosts=[proxy_address]
    )


def run(arms: Sequence[Arm], tasks: Sequence[Path], plan: Plan) -> list[Outcome]:
    """Trials that have a score are kept, and the rest are run."""
    programs.install_libraries(classifier=any(arm.advisor for arm in arms))
    if any(arm.harness != "alcove" for arm in arms):
        install_peers()
    outcomes = []
    for repeat in range(1, plan.repeats + 1):
        for arm in arms:
            config = JobConfig(
                job_name=f"{arm.name}-{repeat}",
                jobs_dir=plan.out.resolve() / "jobs",
                n_concurrent_trials=plan.concurrency,
                quiet=True,
                agents=[agent_config(arm, plan.seconds)],
                environment=environment_config(plan.environment, arm.proxy_address, internet=plan.internet),
                verifier=plan.verifier or VerifierConfig(),
                tasks=[TaskConfig(path=task) for task in tasks],
            )
            outcomes += asyncio.run(_run_job(config))
    return outcomes


async def _run_job(config: JobConfig) -> list[Outcome]:
    folder = config.jobs_dir / config.job_name
    for trial in folder.glob("*/"):
        if not (trial / "result.json").exists() or read_outcome(trial).error:
            shutil.rmtree(trial)

    async def tell(event: TrialHookEvent) -> None:
        print(f"{config.job_name}: {read_outcome(folder / event.config.trial_name).summary}", flush=True)

    try:
        job = await Job.create(config)
        await job.on_trial_ended(tell).run()
    except FileExistsError:
        raise Refusal(
            f"{folder} was run with other tasks or settings, or another build of Alcove. Choose another --out."
        ) from None
    return [read_outcome(result.parent) for result in sorted(folder.glob("*/result.json"))]
