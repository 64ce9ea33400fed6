"""Harbor's environment for a machine with no Docker: bubblewrap over an empty root, in a network of its own."""

import asyncio
import io
import os
import shlex
import shutil
import socket
import subprocess
import tarfile
import tempfile
from pathlib import Path, PurePosixPath
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

from .. import Refusal
from ..tasks.harbor_format import VERIFIER
from . import dockerfile, programs
from .network import Network

_SYSTEM = "/usr /bin /sbin /lib /lib64 /etc/alternatives /etc/ld.so.cache /etc/ssl/certs /etc/fonts".split()
_NAME_SERVICE = ["/etc/resolv.conf"]
_OWN_FILES = {"passwd": "root:x:0:0::/root:/bin/bash\n", "group": "root:x:0:\n", "hosts": "127.0.0.1 localhost\n"}


class LocalEnvironment(BaseEnvironment):
    """A command's processes end with it. Files cross as archives, so a link that an agent left leads nowhere."""

    def __init__(self, *arguments: Any, internet: bool = False, **options: Any) -> None:
        self._internet = internet
        self._network: Network | None = None
        self._root: Path | None = None
        super().__init__(*arguments, **options)

    @staticmethod
    def type() -> str:
        return "local"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities(disable_internet=not self._internet)

    def _validate_definition(self) -> None:
        self._image = dockerfile.read(self.environment_dir / "Dockerfile")
        self._pages = self.environment_dir / "web" / "pages"
        if (self.environment_dir / "docker-compose.yaml").exists() and (self._internet or not self._pages.is_dir()):
            raise Refusal(f"{self.environment_dir} has services of its own. Use --environment docker.")

    async def start(self, force_build: bool) -> None:
        self._root = root = Path(tempfile.mkdtemp(prefix="alcove-trial-"))
        self._workdir = self.task_env_config.workdir or str(self._image.workdir)
        for folder in ["/tmp", "/root", "/etc", "/opt", self._workdir, *self._mount_targets()]:
            (root / folder.lstrip("/")).mkdir(parents=True, exist_ok=True)
        for folder in ("agent", "verifier", "artifacts"):
            (root / "logs" / folder).mkdir(parents=True, exist_ok=True)
        for name, text in _OWN_FILES.items():
            (root / "etc" / name).write_text(text)
        if not self._internet:
            self._network = Network()
            if self._pages.is_dir():
                await self._network.serve_web(self._pages)
        for source, target in self._image.copies:
            await (self.upload_dir if source.is_dir() else self.upload_file)(source, str(target))

    async def stop(self, delete: bool) -> None:
        if self._network:
            self._network.close()
        if self._root:
            subprocess.run(["chmod", "-R", "u+rwX", self._root], check=False)
            shutil.rmtree(self._root)
        self._network = self._root = None

    def socket(self) -> socket.socket:
        """One whose loopback is the agent's."""
        return self._network.socket() if self._network else socket.socket()

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        status, out, errors = await asyncio.wait_for(self._run(command, cwd or self._workdir, env), timeout_sec)
        return ExecResult(
            stdout=out.decode(errors="replace"), stderr=errors.decode(errors="replace"), return_code=status
        )

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        target = PurePosixPath(target_path)
        await self._unpack(Path(source_path), target.name, str(target.parent))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        await self._unpack(Path(source_dir), ".", target_dir)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        Path(target_path).write_bytes(await self._must(f"cat -- {shlex.quote(source_path)}"))

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        def plain(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo | None:
            return tarfile.data_filter(member, folder) if member.isfile() or member.isdir() else None

        packed = await self._must(f"tar -c -C {shlex.quote(source_dir)} .")
        with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
            archive.extractall(target_dir, filter=plain)

    async def _unpack(self, source: Path, name: str, folder: str) -> None:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w") as archive:
            archive.add(source.resolve(), name)
        folder = shlex.quote(folder)
        await self._must(f"mkdir -p {folder} && tar -x --no-same-owner --touch -C {folder}", packed.getvalue())

    async def _must(self, command: str, given: bytes = b"") -> bytes:
        status, out, errors = await self._run(command, "/", None, given)
        if status:
            raise RuntimeError(f"`{command}` failed: {errors.decode(errors='replace')}")
        return out

    async def _run(
        self, command: str, folder: str, variables: dict[str, str] | None, given: bytes = b""
    ) -> tuple[int, bytes, bytes]:
        pipe = subprocess.PIPE
        line = [*(self._network.enter if self._network else []), *self._confinement(variables), "--chdir", folder]
        process = await asyncio.create_subprocess_exec(
            *line, "/bin/bash", "-c", command, stdin=pipe, stdout=pipe, stderr=pipe
        )
        try:
            out, errors = await process.communicate(given)
        except asyncio.CancelledError:
            process.kill()
            await process.wait()
            raise
        return process.returncode or 0, out, errors

    def _confinement(self, variables: dict[str, str] | None) -> list[str]:
        path = f"{programs.LIBRARY_PATH}:/usr/bin:/bin:/usr/sbin"
        given = {"PATH": path, "HOME": "/root", "LANG": "C.UTF-8", "container": "bubblewrap"}
        given |= self._image.variables | (self._merge_env(variables) or {})
        line = [shutil.which("bwrap", path=f"{programs.PYTHON}/bin:{os.environ['PATH']}") or "bwrap"]
        line += ["--unshare-all", "--share-net", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL"]
        line += ["--die-with-parent", "--new-session", "--clearenv", "--bind", str(self._root), "/"]
        line += ["--proc", "/proc", "--dev", "/dev", "--ro-bind", str(programs.PYTHON), VERIFIER]
        for shown in [*_SYSTEM, *_NAME_SERVICE * self._internet, *map(str, programs.lent())]:
            line += ["--ro-bind-try", shown, shown]
        return line + [word for name, value in given.items() for word in ("--setenv", name, value)]
