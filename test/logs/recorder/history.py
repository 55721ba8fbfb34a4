"""Spark's History Server on loopback."""
import http.client
import json
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .scrub import read_zstd
from .session import Conf, clean_environment, free_port, is_listening, spark_home, wait_until


@dataclass
class History:
    port: int
    pid: int

    def get(self, path: str) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            connection.request("GET", f"/api/v1/{path}")
            response = connection.getresponse()
            if response.status != http.client.OK:
                raise RuntimeError(f"the History Server answered {response.status} to {path}")
            return json.load(response)

    @staticmethod
    def application_of(log: Path) -> str:
        """The path of a log's application in the REST API."""
        events = map(json.loads, read_zstd(log).splitlines())
        return "applications/" + next(str(event["App ID"]) for event in events if "App ID" in event)


@contextmanager
def history_server(logs: Sequence[Path], scratch: Path, conf: Conf | None = None,
                   memory: str = "1g") -> Iterator[History]:
    """Serves copies of `logs`, once it has listed them all."""
    port, served, settings = free_port(), scratch / "logs", scratch / "history.conf"
    served.mkdir()
    for log in logs:
        shutil.copy(log, served)
    conf = {"history.fs.logDirectory": served, "history.ui.port": port, **(conf or {})}
    settings.write_text("".join(f"spark.{key} {value}\n" for key, value in conf.items()))
    command = [str(spark_home() / "bin/spark-class"), "org.apache.spark.deploy.history.HistoryServer",
               "--properties-file", str(settings)]
    environment = clean_environment(scratch) | {"SPARK_DAEMON_MEMORY": memory}
    with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as server:
        history = History(port, server.pid)  # the script becomes the JVM
        try:
            wait_until(lambda: is_listening(history.port), "the History Server")
            wait_until(lambda: len(history.get("applications")) == len(logs), "the History Server to list the logs")
            yield history
        finally:
            server.terminate()
