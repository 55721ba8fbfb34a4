"""A standalone cluster with one worker per loopback address, for jobs that need several hosts."""
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .session import QUICK_START, free_port, is_listening, spark_home, wait_until


@dataclass
class Cluster:
    url: str
    workers: list[subprocess.Popen[bytes]] = field(default_factory=list)

    def freeze(self, worker: int, seconds: float) -> None:
        """Stops a worker and its executor for a while."""
        os.killpg(self.workers[worker].pid, signal.SIGSTOP)
        time.sleep(seconds)
        os.killpg(self.workers[worker].pid, signal.SIGCONT)


def _daemon(name: str, *arguments: str, **env: str) -> subprocess.Popen[bytes]:
    options = f"{QUICK_START} -Dspark.master.rest.enabled=false"
    return subprocess.Popen(
        [str(spark_home() / "bin/spark-class"), f"org.apache.spark.deploy.{name}", "--webui-port", "0", *arguments],
        env={**os.environ, "SPARK_DAEMON_JAVA_OPTS": options, **env}, start_new_session=True)


@contextmanager
def standalone(cores: Sequence[int], scratch: Path) -> Iterator[Cluster]:
    """Tasks can read their worker's number, from 0, in the environment variable WORKER."""
    port = free_port()
    cluster = Cluster(f"spark://127.0.0.1:{port}")
    master = _daemon("master.Master", "--host", "127.0.0.1", "--port", str(port))
    try:
        wait_until(lambda: is_listening(port), "the master")
        for number, count in enumerate(cores):
            cluster.workers.append(_daemon(
                "worker.Worker", "--host", f"127.0.0.{number + 1}", "--cores", str(count), "--memory", "8g",
                "--work-dir", str(scratch / f"worker{number}"), cluster.url,
                WORKER=str(number), SPARK_LOCAL_DIRS=str(scratch)))
        yield cluster
    finally:
        for process in (*cluster.workers, master):
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
