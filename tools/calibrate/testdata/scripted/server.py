"""The Python service that `make calibrate` profiles."""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

UNITS = 250
AUDIT_UNITS = UNITS * int(os.environ.get("AUDIT_PCT", "0")) // 100


def work(units: int) -> list[str]:
    return [json.loads(json.dumps({"id": i, "name": f"item-{i}", "tags": ["new", "sale"]}))["name"] for i in range(units)]


def audit() -> None:
    """The function that a profile should name."""
    work(AUDIT_UNITS)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        body = work(UNITS)[-1].encode()
        audit()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


ThreadingHTTPServer(("", 8080), Handler).serve_forever()
