"""A search engine, its pages, Gmail, Google Calendar, GitHub and an MCP server, faked on one loopback port."""

import datetime
import json
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from ..scripted import Json
from . import inputs

PAGES_A_WEB_PAGE = 4
FIRST_DAY = datetime.date(2032, 1, 1)
EVENTS_A_DAY = 5


def _results(query: str, origin: str) -> Json:
    pages = (f"{origin}/page/{zlib.crc32(query.encode())}-{rank}" for rank in range(10))
    return {"results": [{"url": page, "title": "Report", "content": inputs.prose(0, 1)[0]} for page in pages]}


def _mail(name: str) -> Json:
    headers = {"From": "billing@supplier.example", "To": "me@home.example", "Subject": f"Invoice {name}"}
    payload = {"headers": [{"name": header, "value": value} for header, value in headers.items()]}
    return {"id": name, "internalDate": "1790000000000", "labelIds": ["INBOX"], "payload": payload}


def _events(until: str) -> Json:
    def event(number: int) -> Json:
        day, hour = FIRST_DAY + datetime.timedelta(number // EVENTS_A_DAY), 10 + number % EVENTS_A_DAY
        start, end = ({"dateTime": f"{day}T{hour}:{minute}:00Z"} for minute in ("00", "45"))
        return {"id": f"event{number}", "summary": f"Review {number}", "start": start, "end": end}

    days = (datetime.datetime.fromisoformat(until).date() - FIRST_DAY).days
    return {"items": [event(number) for number in range(days * EVENTS_A_DAY)]}


def _issue(number: int) -> Json:
    facts = {"state": "open", "user": {"login": "me"}, "updated_at": "2026-11-16T09:00:00Z", "comments": 2}
    return {"number": number, "title": f"Fault {number}", "body": inputs.prose(number, 1)[0]} | facts


def _get(path: str, fields: dict[str, str], origin: str) -> object:
    match path.split("/")[1:]:
        case ["search"]:
            return _results(fields["q"], origin)
        case ["page", _]:
            return inputs.document("html", PAGES_A_WEB_PAGE)
        case ["gmail", *_, "profile"]:
            return {"emailAddress": "me@home.example"}
        case ["gmail", *_, "messages"]:
            return {"messages": [{"id": str(number)} for number in range(int(fields["maxResults"]))]}
        case ["gmail", *_, "messages", name]:
            return _mail(name)
        case ["calendar", *_, "events"]:
            return _events(fields["timeMax"])
        case ["user"]:
            return {"login": "me"}
        case ["repos", _, _, "issues"]:
            return [_issue(number + 1) for number in range(int(fields["per_page"]))]
    return None


def _mcp(request: Json) -> Json | None:
    """Its one tool gives a text of so many pages."""
    result: Json
    match request["method"]:
        case "initialize":
            server = {"name": "reports", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": server}
        case "tools/list":
            schema = {"type": "object", "properties": {"pages": {"type": "integer"}}}
            result = {"tools": [{"name": "report", "inputSchema": schema}]}
        case "tools/call":
            report = inputs.document("txt", request["params"]["arguments"]["pages"])
            result = {"content": [{"type": "text", "text": report.decode()}]}
        case _ if "id" in request:
            return {"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32601, "message": "Method not found"}}
        case _:
            return None
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        self._reply(_get(url.path, dict(parse_qsl(url.query)), f"http://{self.headers['Host']}"), otherwise=405)

    def do_POST(self) -> None:
        self._reply(_mcp(json.loads(self.rfile.read(int(self.headers["Content-Length"])))), otherwise=202)

    def _reply(self, content: object, otherwise: int) -> None:
        body = content if isinstance(content, bytes) else b"" if content is None else json.dumps(content).encode()
        self.send_response(200 if body else otherwise)
        self.send_header("Content-Type", "text/html" if isinstance(content, bytes) else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def serving_the_outside() -> Iterator[str]:
    with _Server(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
