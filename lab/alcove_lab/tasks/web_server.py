"""web_server.py PAGES: a task's local web, with a search that answers as SearXNG does.

It runs beside the agent's container, from a copy, so it needs the standard library alone.
"""

import html
import json
import mimetypes
import re
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

PORT = 8080
ADDRESS = f"http://127.0.0.1:{PORT}"
_QUERY = """SELECT url, title, snippet(pages, 2, '', '', '…', 24) FROM pages WHERE pages MATCH ?
            ORDER BY bm25(pages, 0, 4, 1) LIMIT 10 OFFSET ?"""


def plain_text(markup: str) -> str:
    bare = re.sub(r"<[^>]+>", "", re.sub(r"(?s)<(script|style)\b.*?</\1>", "", markup))
    return " ".join(html.unescape(bare).split())


class Search:
    """Over the HTML pages. Other files are reached by their links."""

    def __init__(self, pages: dict[str, bytes]) -> None:
        self._index = sqlite3.connect(":memory:")
        self._index.execute("CREATE VIRTUAL TABLE pages USING fts5(url UNINDEXED, title, text, tokenize=porter)")
        for path, content in pages.items():
            if path.endswith(".html"):
                markup = re.sub(r"</(t[dh]|li)>", " ", content.decode())
                title, text = (markup.partition(f"<{t}>")[2].partition(f"</{t}>")[0] for t in ("title", "main"))
                row = (ADDRESS + path, plain_text(title), plain_text(text))
                self._index.execute("INSERT INTO pages VALUES (?, ?, ?)", row)

    def __call__(self, query: str, page: int = 1) -> list[dict[str, object]]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query))
        rows = self._index.execute(_QUERY, (words, 10 * (page - 1))) if words else []
        return [
            {"url": url, "title": title, "content": content, "score": 1 / rank}
            for rank, (url, title, content) in enumerate(rows, 1)
        ]


def serve(folder: Path) -> None:
    pages = {f"/{file.relative_to(folder)}": file.read_bytes() for file in sorted(folder.rglob("*")) if file.is_file()}
    search = Search(pages)

    class Handler(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            url = urlsplit(self.path)
            path, fields = unquote(url.path), {key: values[0] for key, values in parse_qs(url.query).items()}
            if path == "/search":
                query, page = fields.get("q", ""), fields.get("pageno", "")
                results = search(query, int(page) if page.isdecimal() else 1)
                self.reply(json.dumps({"query": query, "results": results}).encode(), "application/json")
            elif path in pages:
                self.reply(pages[path], mimetypes.guess_type(path)[0] or "application/octet-stream")
            else:
                self.send_error(404)

        def reply(self, body: bytes, kind: str) -> None:
            self.send_response(200)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    HTTPServer.request_queue_size = 128
    HTTPServer(("127.0.0.1", PORT), Handler).serve_forever()


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
