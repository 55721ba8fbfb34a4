"""A bucket on loopback that speaks as much of S3's and Google Cloud Storage's APIs as rclone needs to read it."""
import json
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit
from xml.sax.saxutils import escape

from servers import Closing

ACCESS_KEY = "sparkwatch-test"
SECRET_KEY = "not-for/any+message"
# No test may fall back on a cloud's default credentials, which end at a metadata address.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def write_conf(path: Path, hadoop: dict[str, str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"spark.hadoop.{key} {value}\n" for key, value in hadoop.items()))
    return path


def s3_properties(endpoint: str) -> dict[str, str]:
    return {"fs.s3a.endpoint": endpoint, "fs.s3a.path.style.access": "true", "fs.s3a.access.key": ACCESS_KEY,
            "fs.s3a.secret.key": SECRET_KEY}


def children_of(pid: int) -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            if f"\nPPid:\t{pid}\n" in status.read_text():
                children.append(int(status.parent.name))
    return children


@dataclass
class Call:
    operation: str  # list, status or read
    key: str  # for a listing, its prefix
    after: str = ""  # where a later page of a listing begins


class Bucket(Closing):
    """The bucket `logs`. `refusal` may answer a call with a status and an error code. `midway` is called halfway
    through each download, with its size, and cuts the connection by returning True."""

    def __init__(self) -> None:
        self.objects: dict[str, tuple[bytes, float]] = {}
        self.calls: list[Call] = []
        self.sent: Counter[str] = Counter()
        self.refusal: Callable[[Call], tuple[int, str] | None] = lambda call: None
        self.midway: Callable[[int], bool] = lambda size: False
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), type("Handler", (Handler,), {"bucket": self}))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def put(self, key: str, content: bytes, ago: float = 0) -> None:
        self.objects[key] = content, time.time() - ago

    def count(self, operation: str, key: str | None = None) -> int:
        return sum(call.operation == operation and key in (None, call.key) for call in list(self.calls))

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()


def iso_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{int(seconds % 1 * 1000):03}Z"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    bucket: Bucket
    PAGE = 1000
    GOOGLE = "/storage/v1/b/"
    TOKEN = "a-token-for-google"

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *arguments: Any) -> None:
        pass

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer_json({"access_token": self.TOKEN, "token_type": "Bearer", "expires_in": 3600})

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        self.google = url.path.startswith(self.GOOGLE)
        name, _, key = unquote(url.path).removeprefix(self.GOOGLE if self.google else "/").partition("/")
        if self.google:
            key = key[2:]
        if not key:
            call = Call("list", query.get("prefix", ""), query.get("pageToken" if self.google else "marker", ""))
        else:
            call = Call("status" if self.command == "HEAD" or query.get("alt") == "json" else "read", key)
        self.bucket.calls.append(call)
        found = self.bucket.objects.get(key)
        if refusal := self.bucket.refusal(call):
            self.refuse(*refusal)
        elif (self.TOKEN if self.google else f"Credential={ACCESS_KEY}/") not in self.headers.get("Authorization", ""):
            self.refuse(403, "InvalidAccessKeyId")
        elif name != "logs":
            self.refuse(404, "NoSuchBucket")
        elif not key:
            self.list_page(call)
        elif not found:
            self.refuse(404, "NoSuchKey")
        elif self.google and call.operation == "status":
            self.answer_json(self.google_item(key, *found))
        else:
            self.send_object(key, *found)

    do_HEAD = do_GET

    def begin(self, status: int, length: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(length)}).items():
            self.send_header(name, value)
        self.end_headers()

    def answer(self, status: int, text: str, kind: str = "xml") -> None:
        self.begin(status, len(text.encode()), {"Content-Type": f"application/{kind}"})
        if self.command != "HEAD":
            self.wfile.write(text.encode())

    def answer_json(self, value: object, status: int = 200) -> None:
        self.answer(status, json.dumps(value), "json")

    def refuse(self, status: int, code: str) -> None:
        """Like some real stores, it repeats what it was sent, and no two answers are alike."""
        message = f"Refused {SECRET_KEY} at {self.bucket.url}/?sig={quote(SECRET_KEY)} as {os.urandom(8).hex()}0"
        if self.google:
            self.answer_json({"error": {"code": status, "message": message, "errors": [{"reason": code}]}}, status)
        else:
            self.answer(status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>")

    def google_item(self, key: str, content: bytes, modified: float) -> dict[str, str]:
        return {"name": key, "size": str(len(content)), "updated": iso_time(modified),
                "mediaLink": f"{self.bucket.url}{self.GOOGLE}logs/o/{quote(key, safe='')}?alt=media"}

    def list_page(self, call: Call) -> None:
        """No folder that is listed by itself here has another in it, so a delimiter changes nothing."""
        rest = sorted(item for item in self.bucket.objects.copy().items()
                      if item[0].startswith(call.key) and item[0] > call.after)
        page, more = rest[:self.PAGE], len(rest) > self.PAGE
        if self.google:
            return self.answer_json({"items": [self.google_item(key, *found) for key, found in page],
                                     "nextPageToken": page[-1][0] if more else ""})
        contents = "".join(f"<Contents><Key>{escape(key)}</Key><LastModified>{iso_time(modified)}</LastModified>"
                           f"<Size>{len(content)}</Size></Contents>" for key, (content, modified) in page)
        self.answer(200, f"<ListBucketResult><IsTruncated>{str(more).lower()}</IsTruncated>{contents}"
                         "</ListBucketResult>")

    def send_object(self, key: str, content: bytes, modified: float) -> None:
        headers = {"Last-Modified": formatdate(int(modified), usegmt=True)}
        if wanted := self.headers.get("Range"):
            first, last = wanted.removeprefix("bytes=").split("-")
            start, end = int(first), min(int(last or len(content)) + 1, len(content))
            if start >= len(content):
                return self.refuse(416, "InvalidRange")
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{len(content)}"
            content = content[start:end]
        self.begin(206 if wanted else 200, len(content), headers)
        if self.command == "HEAD":
            return
        self.bucket.sent[key] += len(content)
        self.wfile.write(content[:len(content) // 2])
        if self.bucket.midway(len(content)):
            self.close_connection = True
        else:
            self.wfile.write(content[len(content) // 2:])
