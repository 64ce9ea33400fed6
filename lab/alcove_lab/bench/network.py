"""One trial's own network, with nothing in it but what the runner puts there."""

import asyncio
import os
import socket
import subprocess
import sys
from pathlib import Path

from .. import Refusal, isolation
from ..tasks import web_server


class Network:
    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._processes = [subprocess.Popen([sys.executable, "-IS", isolation.__file__], stdin=theirs.fileno())]
        try:
            self.socket().close()
        except (OSError, IndexError):
            raise Refusal("This machine lets you make no network namespace. Use --environment docker.") from None
        user = ["--user", "--preserve-credentials"] if os.geteuid() else []
        # Goes before a command that is to run inside.
        self.enter = ["nsenter", f"--target={self._processes[0].pid}", "--net", *user]

    def socket(self) -> socket.socket:
        self._channel.send(b".")
        return socket.socket(fileno=socket.recv_fds(self._channel, 1, 1)[1][0])

    async def serve_web(self, pages: Path) -> None:
        # It must not outlive a runner that is killed.
        command = [
            *self.enter,
            "setpriv",
            "--pdeathsig",
            "KILL",
            sys.executable,
            "-IS",
            web_server.__file__,
            str(pages),
        ]
        self._processes.append(server := subprocess.Popen(command))
        while server.poll() is None:
            with self.socket() as probe:
                if probe.connect_ex(("127.0.0.1", web_server.PORT)) == 0:
                    return
            await asyncio.sleep(0.02)
        raise RuntimeError(f"The web server for {pages} did not start")

    def close(self) -> None:
        self._channel.close()
        for process in self._processes:
            process.kill()
            process.wait()
