#!/usr/bin/python3
"""Measures the time from a skewed stage's completion reaching a live log to the alert's POST, at default settings.

The binary is $SPARKWATCH, or build/sparkwatch.
"""
import random
import statistics
import string
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from runs import append, run, split_at_skew  # noqa: E402
from servers import Watch, Webhook, wait_for  # noqa: E402

RUNS = 50


@dataclass
class LiveLog:
    name: str
    path: Path
    completion: bytes  # the line that it still lacks


def live_log(watch: Watch, chance: random.Random) -> LiveLog:
    """One that the daemon has read up to its skewed stage's end."""
    name = "".join(chance.choices(string.ascii_lowercase, k=12))
    *earlier, completion = split_at_skew(run(name=name))[0].splitlines(True)
    log = LiveLog(name, watch.logs / f"{name}.inprogress", completion)
    read = watch.metric("read_bytes_total") + sum(map(len, earlier))
    append(log.path, b"".join(earlier))
    wait_for(lambda: watch.metric("read_bytes_total") == read)
    return log


def delay(log: LiveLog, peer: Webhook, chance: random.Random) -> float:
    time.sleep(chance.random() / 2)  # to fall anywhere between two polls
    appended_at = time.time()
    append(log.path, log.completion)
    return wait_for(lambda: [at for at, _, body in list(peer.posts) if log.name in str(body)])[0] - appended_at


def main() -> None:
    chance = random.Random(1)
    with (tempfile.TemporaryDirectory() as home, Webhook() as peer,
          Watch(Path(home), "--alertmanager", peer.url, config={"watch": {}}) as watch):
        delays = [delay(live_log(watch.ready(), chance), peer, chance) * 1000 for _ in range(RUNS)]
    print(f"{RUNS} runs: least {min(delays):.0f} ms, median {statistics.median(delays):.0f} ms, "
          f"most {max(delays):.0f} ms")


if __name__ == "__main__":
    main()
