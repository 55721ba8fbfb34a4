"""WebHDFS as a real Hadoop 2.7.3 was seen to behave, with faults on demand."""
import itertools
import json
import threading
import time
import urllib.parse
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from servers import Closing, Json

Query = dict[str, str]
FILE_IDS = itertools.count(16386)
BLOCK = 1 << 20


def now_ms() -> int:
    return int(time.time() * 1000)


@dataclass
class HdfsFile:
    data: bytes = b""
    listed: int = 0  # while it is open, as far as the first flush into its last block
    modified: int = field(default_factory=now_ms)  # when it was created, until it is closed
    file_id: int = field(default_factory=lambda: next(FILE_IDS))


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    cut_at: int | None = None  # the connection is closed after this much of the body
    has_length: bool = True


def json_reply(content: Json, status: int = 200) -> Reply:
    return Reply(status, json.dumps(content).encode(), {"Content-Type": "application/json"})


def exception(name: str, message: str, status: int = 403) -> Reply:
    return json_reply({"RemoteException": {"exception": name, "javaClassName": name, "message": message}}, status)


def missing(path: str) -> Reply:
    return exception("FileNotFoundException", f"File does not exist: {path}", 404)


STANDBY = exception("StandbyException", "Operation category READ is not supported in state standby")


class Node(Closing):
    """One server. `fault` sees each request's query and reply, and gives the reply to send."""

    def __init__(self, answer: Callable[[str, Query], Reply], host: str = "127.0.0.1"):
        self.fault: Callable[[Query, Reply], Reply] = lambda query, reply: reply
        self.requests: list[Query] = []
        self.bytes_offered = 0
        node = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                url = urllib.parse.urlsplit(self.path)
                path = urllib.parse.unquote(url.path.removeprefix("/webhdfs/v1"))
                query = dict(urllib.parse.parse_qsl(url.query))
                reply = node.fault(query | {"path": path}, answer(path, query))
                node.requests.append(query | {"path": path})
                node.bytes_offered += len(reply.body)
                with suppress(OSError):
                    self.send_response(reply.status)
                    for name, value in reply.headers.items():
                        self.send_header(name, value)
                    if reply.has_length:
                        self.send_header("Content-Length", str(len(reply.body)))
                    self.end_headers()
                    self.wfile.write(reply.body[:reply.cut_at])

            def log_message(self, *arguments: Any) -> None:
                pass

        self.server = ThreadingHTTPServer((host, 0), Handler, bind_and_activate=False)
        self.server.request_queue_size = 128
        self.server.server_bind()
        self.server.server_activate()
        self.host, self.address = host, f"{host}:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def answer_all(self, reply: Reply | None) -> None:
        self.fault = lambda query, right: reply or right

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()


class MockHdfs(Closing):
    """Two NameNodes, of which the first is active, and two DataNodes. A folder exists while it has a file."""

    def __init__(self) -> None:
        self.files: dict[str, HdfsFile] = {}
        self.lock = threading.Lock()
        self.tokens: list[str] | None = None  # with security on, each one that was made; None with it off
        self.expired_tokens = 0
        self.name_nodes = [Node(self.as_name_node), Node(self.as_name_node)]
        self.data_nodes = [Node(self.as_data_node), Node(self.as_data_node, "127.0.0.2")]
        self.name_nodes[1].answer_all(STANDBY)
        self.url = f"webhdfs://{self.name_nodes[0].address}"

    def write(self, path: str, data: bytes) -> None:
        """Flushes, and leaves the file open."""
        with self.lock:
            file = self.files.setdefault(path, HdfsFile())
            file.data += data
            if file.listed <= len(file.data) // BLOCK * BLOCK:
                file.listed = len(file.data)

    def put(self, path: str, data: bytes = b"", rename_to: str | None = None) -> None:
        """Writes, and closes."""
        with self.lock:
            file = self.files.pop(path, HdfsFile())
            file.data += data
            file.listed, file.modified = len(file.data), now_ms()
            self.files[rename_to or path] = file

    def status(self, path: str, name: str) -> Json | None:
        if file := self.files.get(path):
            return {"pathSuffix": name, "type": "FILE", "length": file.listed, "modificationTime": file.modified,
                    "fileId": file.file_id}
        inside = [file.modified for other, file in self.files.items() if other.startswith(path.rstrip("/") + "/")]
        return {"pathSuffix": name, "type": "DIRECTORY", "length": 0, "modificationTime": max(inside),
                "fileId": 1} if inside else None

    def has_expired(self, query: Query) -> bool:
        return query.get("delegation") in (self.tokens or [])[:self.expired_tokens]

    def as_name_node(self, path: str, query: Query) -> Reply:
        with self.lock:
            if not (status := self.status(path, "")):
                return missing(path)
            if query["op"] == "GETFILESTATUS":
                return json_reply({"FileStatus": status})
            if query["op"] == "LISTSTATUS":
                folder = path.rstrip("/") + "/"
                names = {other.removeprefix(folder).split("/")[0] for other in self.files if other.startswith(folder)}
                listing = [self.status(folder + name, name) for name in sorted(names)] or [status]
                return json_reply({"FileStatuses": {"FileStatus": listing}})
            if 0 < status["length"] <= int(query["offset"]):
                return exception("IOException", f"Offset={query['offset']} out of the range [0, {status['length']})")
            if self.tokens is not None and "delegation" not in query:
                self.tokens.append(f"HAAEaGRmcwRoZGZz{len(self.tokens)}")
                query = query | {"delegation": self.tokens[-1]}
            node = next(node for node in self.data_nodes if node.host != query.get("excludedatanodes"))
            location = f"http://{node.address}/webhdfs/v1{urllib.parse.quote(path)}?{urllib.parse.urlencode(query)}"
            return Reply(307, headers={"Location": location})

    def as_data_node(self, path: str, query: Query) -> Reply:
        with self.lock:
            if self.has_expired(query):
                return exception("InvalidToken", "token (HDFS_DELEGATION_TOKEN token 1 for spark) is expired")
            if path not in self.files:
                return missing(path)
            data, offset = self.files[path].data, int(query["offset"])
            if offset > len(data):
                return exception("EOFException", "Cannot seek after EOF")
            return Reply(200, data[offset:])

    def close(self) -> None:
        for node in self.name_nodes + self.data_nodes:
            node.close()
