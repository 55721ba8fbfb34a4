"""Takes the recording machine out of a log, and checks that nothing of it is left."""
import getpass
import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

from .session import SOURCES, USER, spark_home

KEPT_SYSTEM_PROPERTIES = ("file.encoding", "java.version", "os.name", "user.name")
MACHINE_PATH = r"(?<![\w.])/(?:home|root|Users|tmp|var|usr|mnt|opt(?!/(?:spark|java|python|jobs)\b))/"
OUTSIDE_ADDRESS = r"(?<![\w.-])(?!127\.)\d{1,3}(?:\.\d{1,3}){3}(?![\w.-])"


def read_zstd(path: Path) -> str:
    return subprocess.run(["zstd", "-dc"], input=path.read_bytes(), stdout=subprocess.PIPE, check=True).stdout.decode()


def _without_environment(line: str) -> str:
    if not line.startswith('{"Event":"SparkListenerEnvironmentUpdate"'):
        return line
    event = json.loads(line)
    system = {key: value for key, value in event["System Properties"].items() if key in KEPT_SYSTEM_PROPERTIES}
    event |= {"Hadoop Properties": {}, "Classpath Entries": {}, "System Properties": system}
    return json.dumps(event, separators=(",", ":"), ensure_ascii=False)


def scrub(text: str, work: Path) -> str:
    neutral = {str(spark_home()): "/opt/spark", os.environ["JAVA_HOME"]: "/opt/java", sys.prefix: "/opt/python",
               str(SOURCES): "/opt/jobs", str(work): "/data"}
    neutral |= dict.fromkeys(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)), "/opt/python/lib")
    for path in sorted(neutral, key=len, reverse=True):  # one may lie inside another
        text = text.replace(path, neutral[path])
    text = "\n".join(map(_without_environment, text.split("\n")))
    names = {getpass.getuser(), socket.gethostname()} - {USER, "localhost"}
    # As whole words only: Spark itself writes "execution.root.id", "execution-root-id" and, in Connect plans, "root {".
    traces = [MACHINE_PATH, OUTSIDE_ADDRESS, *(rf"(?<![\w.-]){re.escape(name)}(?![\w.-]| {{)" for name in names)]
    if trace := re.search("|".join(traces), text):
        raise ValueError(f"the log still names this machine: {text[max(0, trace.start() - 80):trace.end() + 80]}")
    return text


def publish(raw: Path, target: Path, work: Path) -> None:
    """Writes a scrubbed copy of a zstd log, or of a rolling directory of them."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if raw.is_dir():
        for part in raw.glob("[!.]*"):
            publish(part, target / part.name, work)
    elif raw.name.startswith("appstatus_"):
        target.touch()
    else:
        subprocess.run(["zstd", "-19", "-qf", "-o", target], input=scrub(read_zstd(raw), work).encode(), check=True)
