"""A state as release 0.1.0 left it (schema 1), with what that release answered and sent.

To record it again: SPARKWATCH=the/binary/of/613e431 python3 test/integration/released_state.py
"""
import json
import lzma
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from conftest import LOGS
from made_queries import ask
from runs import SKEW, SPILL, arrive, recorded, split_at_skew
from servers import Json, Watch, Webhook, wait_for

STATE = LOGS / "states/schema-1.db.xz"
ANSWERS = LOGS / "states/schema-1.json.xz"
PASSWORD = b"hunter2"
# A state knows its directories by path, and this one is the same everywhere. The hold keeps the alerts firing.
CONFIG = {"directories": ["/proc/self/cwd/logs"], "alerts": {"hold": "36500d"}}
UNFINISHED = "nightly.inprogress"


def leaky(log: str) -> bytes:
    """With a password in its name, a description and every path."""
    text = recorded(log).replace(b"file:/data/", b"s3a://key:%s@bucket/" % PASSWORD)
    text = text.replace(b"Parcels by country and tier", b"CREATE TABLE t USING jdbc OPTIONS (password '%s')" % PASSWORD)
    text = text.replace(b'"App Name":"', b'"App Name":"leaky jdbc:mysql://db/shop?password=%s ' % PASSWORD)
    return text.replace(b'"App ID":"', b'"App ID":"leaky-')


def put_logs(directory: Path) -> int:
    logs = {"spill": recorded(SPILL), "rdd": recorded("cases/skewed-rdd"), "stream": recorded("cases/stream-hot-key"),
            "failure": recorded("cases/out-of-memory"), "leaky-join": leaky(SKEW),
            "leaky-scans": leaky("cases/wasteful-scans"), UNFINISHED: split_at_skew(recorded(SKEW))[0]}
    for name, text in logs.items():
        arrive(directory, text, name)
    return len(logs)


def answers_of(watch: Watch) -> Json:
    """Every answer of the API, by its application's id."""
    answers = {}
    for each in ask(watch, "applications")["applications"]:
        detail = ask(watch, "application", application=each["key"])
        answers[each["id"]] = detail | {
            "found": watch.findings(application_id=each["id"], order="worst"),
            "pages": [ask(watch, "query", application=each["key"], query=query["key"])
                      for query in detail["queries"] if query["kept"]]}
        for page in answers[each["id"]]["pages"]:  # a batch also shows the findings of others that name it
            page["findings"] = [finding for finding in page["findings"] if finding["query_key"] == page["key"]]
    return answers


def sent_to(peer: Webhook) -> list[Json]:
    """The latest of each alert."""
    return list({str(alert["labels"]): alert for _, _, body in list(peer.posts) for alert in body}.values())


def restore(home: Path, peer: Webhook) -> Any:
    """Returns `answers` and `alerts` as they were. The alerts' queue is moved to `peer`."""
    (home / "state").mkdir()
    (home / "state/state.db").write_bytes(lzma.decompress(STATE.read_bytes()))
    earlier = json.loads(lzma.decompress(ANSWERS.read_bytes()))
    with closing(sqlite3.connect(home / "state/state.db")) as state, state:
        state.execute("UPDATE alerts SET peer = replace(peer, ?, ?)", (earlier["peer"], peer.url))
    put_logs(home / "logs")
    return earlier


def record(home: Path) -> None:
    with Webhook() as peer, Watch(home, "--alertmanager", peer.url, "--external-url", "https://watch.example",
                                  "--history-server", "https://history.example", config=CONFIG, cwd=home) as watch:
        watch.finished(put_logs(watch.ready().logs) - 1)
        wait_for(lambda: len(watch.findings(kind="skew", app_name="nightly-orders")) == 1)
        wait_for(lambda: len(sent_to(peer)) == watch.metric("active_findings"))
        earlier = {"answers": answers_of(watch), "alerts": sent_to(peer), "peer": peer.url}
    ANSWERS.write_bytes(lzma.compress(json.dumps(earlier).encode()))
    STATE.write_bytes(lzma.compress((home / "state/state.db").read_bytes()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch))
