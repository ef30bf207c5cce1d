"""A web server on loopback that stands in for the services, faults included.

    with serving(tmp_path / "cache") as server:
        url = server.add("/genome.fa.gz", content)
        server.fail("/genome.fa.gz", BUSY, CAPTCHA, CUT_OFF)

Inside the block, this process and its children use that cache, and have the server as their proxy
for every other host. It forwards nothing: such a request is refused, and fails the test.
"""

import os
import threading
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlsplit


@dataclass(frozen=True)
class Fault:
    status: int = 200
    body: bytes | None = None
    """None is the real content."""
    share_sent: float = 1.0
    admit_length: bool = True
    retry_after: int | None = None


BUSY = Fault(429, b"Too many requests", retry_after=0)
BROKEN = Fault(503, b"<html>Service unavailable</html>", retry_after=0)
CAPTCHA = Fault(body=b"<!doctype html><html><body>Checking your browser</body></html>")
CUT_OFF = Fault(share_sent=0.5)
CUT_OFF_SILENTLY = Fault(share_sent=0.5, admit_length=False)


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.strays.append(self.path)
        self.send_error(403)

    def do_GET(self):
        if not self.path.startswith("/"):
            return self.do_CONNECT()
        address = urlsplit(self.path)
        self.server.requests.append(self.path)
        content = self.server.routes.get(address.path)
        if callable(content):
            content = content(dict(parse_qsl(address.query)))
        if content is None:
            return self.send_error(404)
        faults = self.server.faults[address.path]
        fault = faults.pop(0) if faults else Fault()
        body = content if fault.body is None else fault.body
        self.send_response(fault.status)
        if fault.admit_length:
            self.send_header("Content-Length", str(len(body)))
        if fault.retry_after is not None:
            self.send_header("Retry-After", str(fault.retry_after))
        self.end_headers()
        self.wfile.write(body[: int(len(body) * fault.share_sent)])
        return None

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.routes = {}
        self.faults = defaultdict(list)
        self.requests = []
        self.strays = []

    def add(self, path, content):
        """Serve bytes, or a function from the query's parameters to bytes (None is a 404)."""
        self.routes[path] = content
        return self.url + path

    def fail(self, path, *faults):
        """Answer the next requests for this path with these faults, in turn."""
        self.faults[path] += faults


@contextmanager
def serving(cache):
    with Server() as server:
        proxies = dict.fromkeys(["http_proxy", "https_proxy", "all_proxy"], server.url)
        proxies["no_proxy"] = "127.0.0.1"
        proxies |= {name.upper(): value for name, value in proxies.items()}
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            with mock.patch.dict(os.environ, proxies, ONCOSTRAT_CACHE=str(cache)):
                yield server
        finally:
            server.shutdown()
            assert not server.strays, f"asked for other hosts: {server.strays}"
