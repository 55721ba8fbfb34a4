"""Starts real Spark on loopback, from SPARK_HOME and JAVA_HOME."""
import importlib
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Spark = Any  # a SparkSession; PySpark is loaded at run time, so the project's checks do not need it
Conf = Mapping[str, object]  # Spark properties without their "spark." prefix

SOURCES = Path(__file__).resolve().parents[1]
USER = "spark"
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"


def spark_home() -> Path:
    return Path(os.environ["SPARK_HOME"])


def spark_version() -> str:
    (core,) = spark_home().glob("jars/spark-core_*.jar")
    return core.stem.rpartition("-")[2]


def clean_environment(home: Path) -> dict[str, str]:
    """All that a driver needs, and nothing else of the caller's environment."""
    libraries = [SOURCES, *sorted(spark_home().glob("python/lib/*.zip")), os.environ.get("PYTHONPATH")]
    return {"PATH": os.defpath, "HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC",
            "JAVA_HOME": os.environ["JAVA_HOME"], "SPARK_HOME": str(spark_home()),
            "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost",
            "SPARK_USER": USER, "HADOOP_USER_NAME": USER, "PYSPARK_PYTHON": sys.executable,
            "PYTHONPATH": os.pathsep.join(str(path) for path in libraries if path)}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def wait_until(condition: Callable[[], object], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def session(app_name: str, scratch: Path, events: Path | None = None, conf: Conf | None = None,
            master: str = "local[2]") -> Iterator[Spark]:
    """A session that keeps its files in `scratch` and logs to `events`, in its version's default format."""
    settings: dict[str, object] = {
        "driver.host": "127.0.0.1", "driver.memory": "6g", "ui.enabled": "false", "ui.showConsoleProgress": "false",
        "driver.extraJavaOptions": f"-Duser.name={USER} -Duser.home={scratch} -Djava.io.tmpdir={scratch}",
        "local.dir": scratch, "sql.warehouse.dir": scratch / "warehouse"}
    scratch.mkdir(parents=True, exist_ok=True)
    if events:
        events.mkdir(parents=True, exist_ok=True)
        settings |= {"eventLog.enabled": "true", "eventLog.dir": events}
    builder = importlib.import_module("pyspark.sql").SparkSession.builder.master(master).appName(app_name)
    for key, value in {**settings, **(conf or {})}.items():
        builder = builder.config(f"spark.{key}", str(value))
    with builder.getOrCreate() as spark:
        yield spark
