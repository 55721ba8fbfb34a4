"""Watching rolling logs whose parts are uploaded out of order, or are very many."""
import os
import time
from pathlib import Path

import pytest
from conftest import analyze
from runs import FANOUT, arrive, run, split_at_skew
from servers import Watch, wait_for


def summary(findings):
    return sorted((finding["id"], finding["summary"]) for finding in findings)


@pytest.mark.parametrize("when", ["while live", "once finished", "while stopped"])
@pytest.mark.parametrize("lost", ["the skewed stage", "one task"])
def test_a_part_that_is_uploaded_again_after_the_next_gives_each_finding_once(tmp_path, when, lost):
    head, tail = split_at_skew(run())
    lines = head.splitlines(True)
    if lost == "one task":
        early = b"".join(lines[:-3] + lines[-2:])
    else:
        early = head[:head.rindex(b'{"Event":"SparkListenerStageSubmitted"')]
    folder = tmp_path / "logs" / "eventlog_v2_app"
    marker = arrive(folder, b"", "appstatus_app" + (".inprogress" if when == "while live" else ""))
    arrive(folder, early, "events_1_app")
    arrive(folder, tail, "events_2_app")

    def read_bytes():
        return watch.metric("read_bytes_total")

    with Watch(tmp_path) as watch:
        wait_for(lambda: read_bytes() == len(early + tail))
        if when != "while live":
            watch.finished(1)
        assert bool(watch.findings(kind="skew")) == (lost == "one task")
        if when != "while stopped":
            arrive(folder, head, "events_1_app")
            wait_for(lambda: read_bytes() == len(early + tail + head + tail), 20)
            marker.rename(marker.with_suffix(""))
            assert watch.finished(1).metric("findings_total", kind="skew") == 1
            assert watch.metric("active_findings", kind="skew") == 1
        printed = watch.printed()
    if when == "while stopped":
        arrive(folder, head, "events_1_app")
    with Watch(tmp_path) as watch:
        wait_for(lambda: when != "while stopped" or read_bytes() == len(head + tail))
        assert summary(watch.finished(1).findings()) == summary(analyze(folder)[0]["findings"])
        assert (printed + watch.printed()).count("warning[skew]") == 1


def cpu_seconds(watch):
    fields = Path(f"/proc/{watch.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_finished_logs_of_many_parts_leave_the_daemon_idle(tmp_path):
    (tmp_path / "part").write_text('{"Event":"SparkListenerLogStart","Spark Version":"4.1.2"}\n')
    for log in range(20):
        folder = tmp_path / "logs" / f"eventlog_v2_{log}"
        arrive(folder, b'{"Event":"SparkListenerApplicationEnd","Timestamp":1}\n', "events_500_app")
        for number in range(1, 500):
            os.link(tmp_path / "part", folder / f"events_{number}_app")
    with Watch(tmp_path, config={"watch": {"poll_interval": "250ms"}}) as watch:
        watch.finished(20)
        before = cpu_seconds(watch)
        time.sleep(2)  # what is measured is a rate
        assert cpu_seconds(watch) - before < 0.06
        arrive(watch.logs, run(FANOUT))
        assert wait_for(lambda: watch.findings(kind="fanout"))
