"""The daemon and the real servers around it, each on a loopback port that the system chose."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self, TypeVar

from conftest import BINARY

Json = dict[str, Any]
Value = TypeVar("Value")


def wait_for(condition: Callable[[], Value | None], seconds: float = 180) -> Value:
    """The condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {seconds} s")
        time.sleep(0.02)
    return result


def get(url: str) -> tuple[int, str]:
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()


class Closing:
    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class Program(Closing):
    """A server that says on standard error where it listens. Its output goes to files in `home`."""

    def __init__(self, home: Path, command: list[object], address: str, **options: Any):
        home.mkdir(parents=True, exist_ok=True)
        self.home = home
        environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        with open(home / "stdout", "w") as output, open(home / "stderr", "w") as errors:
            self.process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment,
                                            **options)
        try:
            wait_for(lambda: re.search(address, self.log()) or self.process.poll() is not None)
            found = re.search(address, self.log())
            assert found, self.log()
        except BaseException:
            self.close()
            raise
        self.port = int(found[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def log(self) -> str:
        return (self.home / "stderr").read_text(errors="replace")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.process.wait(30)

    def close(self) -> None:
        self.stop(signal.SIGKILL)


def alerting_on_short_logs(config: Json) -> Json:
    """The tests' logs lose seconds, which by default notify nobody."""
    return config | {"alerts": {"min_lost": "0s"} | config.get("alerts", {})}


class Watch(Program):
    """`sparkwatch watch` on home/logs, with its state in home/state. `config` is the YAML file's content."""

    def __init__(self, home: Path, *flags: object, config: Json | None = None, **options: Any):
        self.logs = home / "logs"
        self.logs.mkdir(parents=True, exist_ok=True)
        self.config_file = home / "config.yaml"
        self.write_config(config or {})
        super().__init__(home, [BINARY, "watch", "--config", self.config_file, "--state-dir", home / "state",
                                "--listen", "127.0.0.1:0", *flags], r"127\.0\.0\.1:(\d+)/metrics", **options)

    def close(self) -> None:
        """A clean stop, so that a sanitizer's report fails the test."""
        try:
            assert self.process.returncode is not None or self.stop() == 0, self.log()
        finally:
            super().close()

    def write_config(self, config: Json) -> None:
        standard = {"directories": [str(self.logs)], "watch": {"poll_interval": "20ms"}}
        self.config_file.write_text(json.dumps(standard | alerting_on_short_logs(config), ensure_ascii=False, indent=1))

    def ready(self) -> Self:
        wait_for(lambda: get(self.url + "/-/ready")[0] == 200)
        return self

    def reload(self, config: Json) -> None:
        def answers() -> int:
            return len(re.findall("reloaded the configuration|keeping the old configuration", self.log()))
        before = answers()
        self.write_config(config)
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: answers() > before)

    def printed(self) -> str:
        return (self.home / "stdout").read_text()

    def scrape(self) -> str:
        return get(self.url + "/metrics")[1]

    def series(self, name: str) -> list[tuple[dict[str, str], float]]:
        """The labels and value of each series of sparkwatch_NAME."""
        return [(dict(re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', labels)), float(value))
                for labels, value in re.findall(rf"^sparkwatch_{name}(\{{.*\}})? (\S+)$", self.scrape(), re.MULTILINE)]

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series that have these labels."""
        return sum(value for has, value in self.series(name) if labels.items() <= has.items())

    def finished(self, logs: int) -> Self:
        wait_for(lambda: self.metric("logs", state="finished") == logs)
        return self

    def findings(self, **filters: object) -> list[Json]:
        """From every page."""
        found: list[Json] = []
        while True:
            page = json.loads(get(f"{self.url}/api/v1/findings?{urllib.parse.urlencode(filters)}")[1])
            found += page["findings"]
            if not page["next_cursor"]:
                return found
            filters["cursor"] = page["next_cursor"]


class Webhook(Closing):
    """Keeps every POST as (time, headers, JSON body), and answers with `status`."""

    def __init__(self) -> None:
        self.posts: list[tuple[float, dict[str, str], Any]] = []
        self.status = 200
        webhook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = webhook.status
                webhook.posts.append((time.time(), dict(self.headers), body))
                self.send_response(status)
                self.end_headers()

            def log_message(self, *arguments: Any) -> None:
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def alerts(self, status: str = "firing") -> list[Json]:
        """The alerts in the notifications that an Alertmanager has sent here."""
        return [alert for _, _, body in list(self.posts) for alert in body["alerts"] if alert["status"] == status]

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()


LISTENING = r'Listening on" address="?127\.0\.0\.1:(\d+)'


class Alertmanager(Program):
    """Notifies the webhook of each alert on its own, at once. Started again on `home`, it knows what it has sent."""

    def __init__(self, home: Path, webhook: Webhook, *flags: object):
        home.mkdir(parents=True, exist_ok=True)
        (home / "config.yaml").write_text(json.dumps({
            "route": {"receiver": "hook", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s"},
            "receivers": [{"name": "hook", "webhook_configs": [{"url": webhook.url}]}]}))
        super().__init__(home, [shutil.which("prometheus-alertmanager") or "alertmanager",
                                f"--config.file={home}/config.yaml", f"--storage.path={home}/data",
                                "--web.listen-address=127.0.0.1:0", "--cluster.listen-address=", *flags], LISTENING)

    def alerts(self) -> list[Json]:
        """Those that are firing."""
        return list(json.loads(get(self.url + "/api/v2/alerts")[1]))


class Prometheus(Program):
    def __init__(self, home: Path, target: Program):
        home.mkdir(parents=True, exist_ok=True)
        (home / "config.yaml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "sparkwatch", "scrape_interval": "1s",
            "static_configs": [{"targets": [f"127.0.0.1:{target.port}"]}]}]}))
        super().__init__(home, ["prometheus", f"--config.file={home}/config.yaml", f"--storage.tsdb.path={home}/data",
                                "--web.listen-address=127.0.0.1:0"], LISTENING)

    def query(self, expression: str) -> list[Json]:
        status, body = get(f"{self.url}/api/v1/query?query={urllib.parse.quote(expression)}")
        assert status in (200, 503), body
        return list(json.loads(body)["data"]["result"]) if status == 200 else []


class Gate(Closing):
    """A fixed address in front of a server. While `target` is None it drops every connection, as in an outage."""

    def __init__(self, target: Program | None = None):
        self.target = target
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self.connect, args=[self.listener.accept()[0]], daemon=True).start()

    def connect(self, client: socket.socket) -> None:
        with client, suppress(OSError):
            if target := self.target:
                with socket.create_connection(("127.0.0.1", target.port)) as server:
                    threading.Thread(target=self.relay, args=[server, client], daemon=True).start()
                    self.relay(client, server)

    def relay(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while (data := source.recv(65536)) and self.target:
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
