"""A reverse proxy that serves a program under a path prefix, as an ingress does."""
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from servers import Closing, Program


class PrefixProxy(Closing):
    """Strips the prefix. It answers 404 outside of it, and 502 while `target` is None."""

    def __init__(self, prefix: str):
        self.target: Program | None = None
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                with suppress(ConnectionError):  # the browser has moved on
                    if not self.path.startswith(prefix + "/"):
                        self.send_error(404)
                    elif target := proxy.target:
                        self.forward(target)
                    else:
                        self.send_error(502)

            def forward(self, target: Program) -> None:
                with closing(HTTPConnection("127.0.0.1", target.port)) as connection:
                    connection.request("GET", self.path.removeprefix(prefix), headers=dict(self.headers))
                    reply = connection.getresponse()
                    self.send_response_only(reply.status)
                    for name, value in reply.getheaders():
                        self.send_header(name, value)
                    self.send_header("Connection", "close")
                    self.end_headers()
                    self.wfile.write(reply.read())

            def log_message(self, *arguments: Any) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}{prefix}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
