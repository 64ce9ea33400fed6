"""Harbor's agents for Alcove, Pi and Hermes. Each talks to its model through the proxy."""

import asyncio
import contextlib
import json
import shlex
import socket
from abc import abstractmethod
from collections.abc import AsyncIterator, Callable
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar
from urllib.parse import urlsplit

from harbor.agents.base import BaseAgent
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

from .. import ALCOVE, peers
from ..peers import Endpoint, Launch
from ..tasks import web_server
from . import programs
from .arms import Arm, Model
from .calls import Usage, read_calls
from .local import LocalEnvironment
from .proxy import Proxy

# In a trial's folder, where nothing that comes out of the container can overwrite them.
CALLS, ADVISOR_CALLS = "calls.jsonl", "advisor-calls.jsonl"
ANSWER = "answer.txt"


class ModelOutage(Exception):
    """The trial says nothing of the harness, and is run again on resume."""


class ProxiedAgent(BaseAgent):
    """`arm` is an `Arm` as JSON. The harness's last words go to `ANSWER` in its log folder."""

    def __init__(self, logs_dir: Path, *, arm: dict[str, Any], **options: Any) -> None:
        super().__init__(logs_dir, **options)
        self.arm = Arm.model_validate(arm)

    @abstractmethod
    def needs(self) -> list[Path]:
        """What it runs from."""

    @abstractmethod
    async def work(self, instruction: str, endpoint: Endpoint, search: str | None, environment: BaseEnvironment) -> int:
        """Returns the harness's exit status."""

    async def setup(self, environment: BaseEnvironment) -> None:
        if isinstance(environment, LocalEnvironment):
            return
        # Docker has them mounted. A cluster gets copies, at the same paths, which the conda packages need.
        for path in self.needs():
            if (await environment.exec(f"test -e {shlex.quote(str(path))}")).return_code:
                await environment.exec(
                    f"mkdir -p {shlex.quote(str(path if path.is_dir() else path.parent))}", user="root"
                )
                await (environment.upload_dir if path.is_dir() else environment.upload_file)(path, str(path))
                await environment.exec(f"chmod a+rx {shlex.quote(str(path))}", user="root")

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        model = self.arm.model
        search = web_server.ADDRESS if (environment.environment_dir / "web/pages").is_dir() else self.arm.search
        try:
            async with self.proxied(model, CALLS, environment) as url:
                status = await self.work(
                    instruction, Endpoint(url, model.name, model.window, model.vision), search, environment
                )
            context.metadata = {"exit_status": status}
        finally:
            usage, advice = (Usage.of(read_calls(self.logs_dir.parent / log)) for log in (CALLS, ADVISOR_CALLS))
            context.n_input_tokens, context.n_output_tokens = usage.prompt_tokens, usage.output_tokens
            context.n_cache_tokens = usage.cached_tokens
            context.cost_usd = model.cost(usage) + (self.arm.advisor.cost(advice) if self.arm.advisor else 0)

    @contextlib.asynccontextmanager
    async def proxied(self, model: Model, log: str, environment: BaseEnvironment) -> AsyncIterator[str]:
        proxy = Proxy(model.upstream, self.logs_dir.parent / log, vision=model.vision)
        try:
            with environment.socket() if isinstance(environment, LocalEnvironment) else socket.socket() as listener:
                async with proxy.serving(listener, self.arm.proxy_address) as url:
                    yield url
        finally:
            # Even if the time ran out.
            if proxy.outage:
                raise ModelOutage(proxy.outage)

    async def shell(self, environment: BaseEnvironment, script: str, variables: dict[str, str]) -> int:
        logs = self.environment_logs_dir
        try:
            ended = await environment.exec(
                f"exec </dev/null 2>>{logs}/errors.txt; echo $$ >{logs}/pid; {script}", env=variables
            )
        except asyncio.CancelledError:
            # In a container, the harness would work on while it is scored.
            if not isinstance(environment, LocalEnvironment):
                await environment.exec(f"kill -9 -- -$(cat {logs}/pid)")
            raise
        return ended.return_code


class Alcove(ProxiedAgent):
    HOME = "/alcove-home"

    @staticmethod
    def name() -> str:
        return "alcove"

    def version(self) -> None:
        return None

    def needs(self) -> list[Path]:
        return [ALCOVE, programs.LIBRARIES] + [programs.CLASSIFIER] * bool(self.arm.advisor)

    async def work(self, instruction: str, endpoint: Endpoint, search: str | None, environment: BaseEnvironment) -> int:
        async with contextlib.AsyncExitStack() as stack:
            settings = [["trust", self.arm.proxy_address]] * (self.arm.proxy_address != "127.0.0.1")
            flags = ["--server", endpoint.url, "--model", endpoint.model, "--context", str(endpoint.window)]
            flags += ["--vision"] * endpoint.vision + self.arm.flags
            if search:
                settings.append(["enable", "web", "--provider", "searxng", "--url", search, "--approve", "auto"])
                flags += ["--allow", f"host:{urlsplit(search).hostname}"]
            if advisor := self.arm.advisor:
                url = await stack.enter_async_context(self.proxied(advisor, ADVISOR_CALLS, environment))
                price = "/".join(map(str, advisor.price))
                settings.append(
                    ["enable", "advisor", "--model", advisor.name, "--url", url, "--price", price, "--approve", "auto"]
                )
            variables = {"ALCOVE_HOME": self.HOME, "HF_HUB_CACHE": str(programs.HUB_CACHE), "TASK": instruction}
            if await self.shell(environment, self._preparation(settings), variables):
                raise RuntimeError(f"Alcove could not be set up: see {self.logs_dir / 'errors.txt'}")
            return await self.shell(environment, self._run(flags), variables)

    def _preparation(self, settings: list[list[str]]) -> str:
        libraries = shlex.quote(str(programs.LIBRARIES))
        steps = [f"mkdir -p -m 700 {self.HOME} {self.HOME}/runtime", f"ln -s {libraries} {self.HOME}/runtime/programs"]
        return " && ".join(steps + [shlex.join([str(ALCOVE), *command]) for command in settings])

    def _run(self, flags: list[str]) -> str:
        alcove, logs = shlex.quote(str(ALCOVE)), self.environment_logs_dir
        return (
            f'{alcove} run {shlex.join(flags)} -- "$TASK" >{logs}/{ANSWER}; status=$?; '
            f'{alcove} export "$(ls {self.HOME}/conversations)" --format atif >{logs}/trajectory.json; exit $status'
        )


class Peer(ProxiedAgent):
    launch: ClassVar[Callable[[Endpoint], Launch]]

    def needs(self) -> list[Path]:
        return [peers.PEERS, programs.PYTHON, programs.LIBRARIES]

    async def work(self, instruction: str, endpoint: Endpoint, search: str | None, environment: BaseEnvironment) -> int:
        peer = type(self).launch(endpoint)
        settings = PurePosixPath(peer.settings_file)
        script = (
            f"export PATH=$PATH:{shlex.quote(programs.LIBRARY_PATH)}; "
            # Hermes puts its own Python first on PATH, which lacks the libraries, and then reads this file.
            'echo "export PATH=$PATH" >>~/.profile; '
            f"mkdir -p ~/{settings.parent} && printf %s {shlex.quote(json.dumps(peer.settings))} >~/{settings} && "
            f'{shlex.join(peer.command)} "$TASK" >{self.environment_logs_dir}/{ANSWER}'
        )
        return await self.shell(
            environment, script, {"TASK": instruction} | ({"SEARXNG_URL": search} if search else {})
        )


class Pi(Peer):
    launch = peers.pi

    @staticmethod
    def name() -> str:
        return "pi"

    def version(self) -> str:
        return peers.PI.rpartition("@")[2]


class Hermes(Peer):
    launch = peers.hermes

    @staticmethod
    def name() -> str:
        return "hermes"

    def version(self) -> str:
        return peers.HERMES.rpartition("=")[2]
