#!/usr/bin/python3
"""Kills the daemon at random while logs grow and a real Alertmanager comes and goes.

Every finding must end up stored once, and every alert must reach the webhook exactly once.
The binary is $SPARKWATCH, or build/sparkwatch.
"""
import argparse
import json
import random
import signal
import string
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from conftest import analyze  # noqa: E402
from runs import FANOUT, SKEW, SPILL, append, run  # noqa: E402
from servers import Alertmanager, Gate, Watch, Webhook, wait_for  # noqa: E402

LIVE_LOGS = 3


class Cluster(threading.Thread):
    """Keeps a few applications writing, each a job of its own, in pieces that are cut at any byte."""

    def __init__(self, directory: Path, seed: int):
        super().__init__(daemon=True)
        self.directory = directory
        self.random = random.Random(seed)
        self.unwritten: dict[Path, bytes] = {}
        self.draining = threading.Event()

    def run(self) -> None:
        while self.unwritten or not self.draining.is_set():
            if len(self.unwritten) < LIVE_LOGS and not self.draining.is_set():
                name = "".join(self.random.choices(string.ascii_lowercase, k=12))
                text = run(self.random.choice([SKEW, SPILL, FANOUT]), name=name)
                self.unwritten[self.directory / f"{name}.inprogress"] = text
            path = self.random.choice(list(self.unwritten))
            text, size = self.unwritten.pop(path), self.random.randrange(1, 300_000)
            append(path, text[:size])
            if text[size:]:
                self.unwritten[path] = text[size:]
            else:
                path.rename(path.with_suffix(""))
            time.sleep(0.01)


def check(home: Path, kills: int, seed: int, servers: ExitStack) -> None:
    chance = random.Random(seed)
    webhook = servers.enter_context(Webhook())
    alertmanager = servers.enter_context(Alertmanager(home / "alertmanager", webhook))
    gate = servers.enter_context(Gate(alertmanager))
    config = {"alertmanagers": [gate.url], "alerts": {"max_new_per_hour": 100_000}, "metrics": {"max_app_names": 10}}
    cluster = Cluster(home / "logs", seed)
    cluster.directory.mkdir()
    cluster.start()

    outages = 0
    counted = 0.0
    for kill in range(1, kills + 1):
        if chance.random() < 0.25:
            outages += gate.target is not None
            gate.target = None if gate.target else alertmanager
        with Watch(home, config=config) as watch:
            time.sleep(chance.uniform(0, 0.25))
            if chance.random() < 0.5:
                counted += watch.metric("findings_total", severity="warning")
            assert watch.stop(signal.SIGKILL) == -signal.SIGKILL, watch.log()
        if kill % 50 == 0:
            # It forgets its alerts. It must first have noted what it sent, or it would repeat that by itself.
            gate.target = None
            wait_for(lambda: len(webhook.alerts()) >= len(alertmanager.alerts()))
            time.sleep(1)
            alertmanager.stop()
            alertmanager = servers.enter_context(Alertmanager(home / "alertmanager", webhook))

    cluster.draining.set()
    cluster.join()
    gate.target = alertmanager
    applications = analyze(cluster.directory)
    expected = [(app, finding) for app in applications for finding in app["findings"]]
    warnings = [app["name"] for app, finding in expected if finding["severity"] == "warning"]
    with Watch(home, config=config) as watch:
        stored = watch.finished(len(applications)).findings(limit=1000)
        counted += watch.metric("findings_total", severity="warning")
        wait_for(lambda: watch.metric("alerts_sent_total") >= len(warnings) <= len(webhook.alerts()))
        time.sleep(1.5)  # a second notification would come within the group_interval of 1 s

    assert sorted((each["application_id"], each["id"], each["summary"]) for each in stored) == sorted(
        (app["id"], finding["id"], finding["summary"]) for app, finding in expected)
    notified = Counter(alert["labels"]["app_name"] for alert in webhook.alerts())
    assert notified == Counter(warnings), (notified - Counter(warnings), Counter(warnings) - notified)
    assert webhook.alerts("resolved") == [] and counted <= len(warnings)
    print(json.dumps({"seed": seed, "kills": kills, "outages": outages, "applications": len(applications),
                      "findings": len(stored), "alerts": len(warnings), "notifications": notified.total()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ExitStack() as servers:
        check(Path(home), arguments.kills, arguments.seed, servers)


if __name__ == "__main__":
    main()
