"""What must not exhaust memory or descriptors, flood the daemon's own log, or be misled by its clock."""
import contextlib
import json
import resource
import signal
import socket

import pytest

from conftest import sparkwatch
from own_clock import watch_with_own_clock
from runs import append, arrive, run
from servers import Watch, wait_for

MB = 1_000_000


def capped():
    """A cap on CPU time, which bounds memory too, and which a sanitizer's address space does not trip."""
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))


def alias_bomb():
    levels = [f"  - &a{level} [{', '.join([f'*a{level - 1}'] * 10)}]\n" for level in range(1, 12)]
    return "directories:\n  - &a0 logs\n" + "".join(levels)


@pytest.mark.parametrize("text, message", [
    ('{\n"alerts": {}\n},\n', ":3: not valid YAML: a stray comma"),
    (",", ":1: not valid YAML: a stray comma"),
    ("alerts: {}\n---\n[a],", ":3: not valid YAML: a stray comma"),
    (alias_bomb(), ":7: not valid YAML: too many values"),
    (f"directories: [&a {'x' * 200_000}{', *a' * 50_000}]", ":1: not valid YAML: too many values"),
    ("directories: &a [*a]", ":1: not valid YAML: an alias inside"),
    ("[" * 100_000, ":1: not valid YAML: nested over 32 deep"),
    ("- " * 100_000, ":1: not valid YAML: nested over 32 deep"),
    ("[" * 4 * MB, "is over 512 KiB"),
], ids=["comma after JSON", "lone comma", "comma in a second document", "alias bomb", "long alias", "alias cycle",
        "deep flow", "deep block", "large"])
def test_a_configuration_that_would_never_load_is_refused(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    assert message in sparkwatch("check-config", tmp_path / "config.yaml", status=2, preexec_fn=capped).stderr


def test_aliases_still_work(tmp_path):
    (tmp_path / "config.yaml").write_text("overrides:\n- {app_name: a, detectors: &off {skew: {enabled: false}}}\n"
                                          "- {app_name: b, detectors: *off}\n")
    sparkwatch("check-config", tmp_path / "config.yaml")


def test_a_stray_comma_on_sighup_keeps_the_old_configuration(tmp_path):
    with Watch(tmp_path, preexec_fn=capped) as watch:
        append(watch.ready().config_file, b",")
        watch.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "stray comma" in watch.log() or watch.process.poll() is not None)
        assert watch.metric("config_last_reload_successful") == 0


def test_a_growing_file_that_is_no_log_is_warned_of_once(tmp_path):
    with Watch(tmp_path) as watch:
        for count in range(1, 5):
            append(watch.logs / "driver.out", b"INFO something happened\n")
            arrive(watch.logs, run())
            watch.finished(count + 1)
        assert watch.log().count("not a Spark event log") == 1


def test_slow_clients_leave_descriptors_for_reading_and_room_for_a_scrape(tmp_path):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
    with Watch(tmp_path, preexec_fn=few_files) as watch, contextlib.ExitStack() as clients:
        watch.ready()
        for _ in range(200):
            client = clients.enter_context(socket.create_connection(("127.0.0.1", watch.port)))
            client.sendall(b"POST /metrics HTTP/1.1\r\nContent-Length: 100\r\n")
        arrive(watch.logs, run())
        wait_for(lambda: "skew" in watch.printed() or "Too many open files" in watch.log())
        assert "Too many open files" not in watch.log()
        assert watch.finished(1).metric("findings_total", kind="skew") == 1


def test_a_step_of_the_clock_makes_no_live_log_silent_or_idle(tmp_path):
    offset = tmp_path / "offset"
    offset.write_text("+0")
    lines = run("cases/straggler-compute").splitlines(True)
    ends = [number for number, line in enumerate(lines) if b'TaskEnd","Stage ID":3,' in line]
    watch = watch_with_own_clock(tmp_path)

    def clock():
        return watch.metric("last_good_poll_timestamp_seconds")
    with watch:
        # The second log is first seen after a step, with a date from before it.
        for count, step in enumerate(["+10m", "+40d"], 1):
            text = b"".join(lines[:ends[89] + 1]).replace(b'"App ID":"', b'"App ID":"%d' % count)
            arrive(watch.logs, text, f"{count}.inprogress")
            wait_for(lambda: watch.metric("read_bytes_total") >= count * len(text))
            before = clock()
            arrive(tmp_path, step.encode(), offset.name)
            # Silence is judged once a second.
            stepped = wait_for(lambda: (at := clock()) > before + 500 and at)
            wait_for(lambda: clock() > stepped + 1.2)
            assert "straggler" not in json.dumps(watch.findings()) + watch.printed()
            assert watch.metric("logs", state="live") == count
