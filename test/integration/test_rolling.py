"""Watching rolling logs whose parts are uploaded out of order, or are very many."""
import os
import time
from pathlib import Path

from runs import FANOUT, arrive, run
from servers import Watch, wait_for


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
