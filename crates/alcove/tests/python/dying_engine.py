"""Plays llama-server. Each start takes the next word of a plan, which says how it will end."""

import json
import os
import resource
import signal
import socketserver
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

plan = Path(sys.argv[1])
fate, *later = plan.read_text().split() or ["live"]
plan.write_text(" ".join(later))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if fate == "load":
    sys.exit("error loading model: tensor data is not within the file")


class Engine(BaseHTTPRequestHandler):
    def begin(self, status: int) -> None:
        self.send_response(status)
        self.end_headers()

    def stream(self, **choice: Any) -> None:
        self.wfile.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())

    def do_GET(self) -> None:
        self.begin(200 if self.path == "/health" else 404)
        self.wfile.write(b"{}")

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/chat/completions"):
            self.begin(404)
            return
        self.begin(200)
        if not any(message["role"] == "tool" for message in request["messages"]):
            function = {"name": "bash", "arguments": json.dumps({"command": "echo once >> made"})}
            calls = [{"index": 0, "id": "first", "function": function}]
            self.stream(delta={"tool_calls": calls}, finish_reason="tool_calls")
        elif fate == "live":
            self.stream(delta={"content": "The whole answer."}, finish_reason="stop")
        else:
            self.stream(delta={"content": "Half an ans"})
            os.kill(os.getpid(), signal.Signals[fate])

    def log_message(self, *_: Any) -> None:
        pass


socketserver.ThreadingUnixStreamServer(sys.argv[sys.argv.index("--host") + 1], Engine).serve_forever()
