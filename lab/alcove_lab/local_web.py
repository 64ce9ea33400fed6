"""Folders of HTML as a small web: each page on loopback behind a delay, and a real searx over them."""

import os
import random
import re
import socket
import sqlite3
import subprocess
import threading
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from .tasks.web_server import plain_text

SEARX_PORT = 8888


@dataclass
class Web:
    url: str = ""
    # For each request, its path and the seconds that it was held up.
    delays: list[tuple[str, float]] = field(default_factory=list)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


def _index(pages: dict[str, Path], url: str, database: Path) -> None:
    with sqlite3.connect(database) as connection:
        connection.execute("CREATE VIRTUAL TABLE pages USING fts5(url, title, text, tokenize=porter)")
        for path, file in pages.items():
            markup = file.read_text()
            title = re.search(r"(?s)<title>(.*?)</title>", markup)
            row = (url + path, plain_text(title[1]) if title else "", plain_text(markup))
            connection.execute("INSERT INTO pages VALUES (?, ?, ?)", row)


@contextmanager
def serve(folders: list[Path], scratch: Path) -> Iterator[Web]:
    """The search is at /search. Its replies are kept, so that searx's own work is not timed twice."""
    files = ((number, folder, file) for number, folder in enumerate(folders) for file in folder.rglob("*.html"))
    pages = {f"/{n}/{file.relative_to(folder)}": file for n, folder, file in files if "index" not in file.name[:8]}
    web, searches = Web(), dict[str, bytes]()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            is_search = self.path.startswith("/search")
            if is_search and self.path not in searches:
                searches[self.path] = urllib.request.urlopen(f"http://127.0.0.1:{SEARX_PORT}{self.path}").read()
            body = searches[self.path] if is_search else pages[self.path].read_bytes()
            # Half a second at the median, with a long tail.
            delay = random.Random(self.path).lognormvariate(-0.7, 0.6)
            web.delays.append((self.path, delay))
            time.sleep(delay)
            self.send_response(200)
            self.send_header("Content-Type", "application/json" if is_search else "text/html")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    server = _Server(("127.0.0.1", 8000), Handler)
    web.url = "http://127.0.0.1:8000"
    _index(pages, web.url, scratch / "pages.db")
    settings = Path(__file__).with_name("searx.yml").read_text().replace("PORT", str(SEARX_PORT))
    (scratch / "searx.yml").write_text(settings.replace("DATABASE", str(scratch / "pages.db")))
    environment = {"PATH": os.defpath, "SEARX_SETTINGS_PATH": str(scratch / "searx.yml")}
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with subprocess.Popen(["searx-run"], env=environment, stderr=subprocess.DEVNULL) as searx:
        try:
            while searx.poll() is None and not _listens(SEARX_PORT):
                time.sleep(0.1)
            yield web
        finally:
            searx.terminate()
            server.shutdown()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
