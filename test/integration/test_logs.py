"""Logs as they are found: in every layout, saved by other programs, cut, damaged and with events missing."""
import gzip
import json
import lzma
import random
import shutil
import zipfile

import pytest

from conftest import LOGS, SAMPLES, analyze, plain_log, sparkwatch
from made_logs import SQL, execution, operator, write_log

FORMATS = LOGS / "formats"
ROLLING = FORMATS / "eventlog_v2_local-1798884000000"
TEXT = plain_log(SAMPLES / "skewed-join.zstd")
LINES = TEXT.splitlines(keepends=True)


def report(path):
    (application,) = analyze(path)
    return {key: value for key, value in application.items() if key != "path"}


def report_of(tmp_path, content):
    (tmp_path / "log").write_bytes(content)
    return report(tmp_path / "log")


@pytest.fixture(scope="module")
def clean():
    return report(SAMPLES / "skewed-join.zstd")


def rewritten(change, **options):
    return b"".join(json.dumps(change(json.loads(line)), **options).encode() + b"\n" for line in LINES)


def extended(value):
    """As a vendor would: with keys in another order, and more of them."""
    if isinstance(value, list):
        return [extended(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {"vendor": {"ID": [1, {"Event": None}]}, **{key: extended(value[key]) for key in reversed(value)}}


@pytest.mark.parametrize("saved", [
    pytest.param(lambda: TEXT.replace(b"\n", b"\r\n"), id="crlf"),
    pytest.param(lambda: b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"  \n\n"), id="mark, spaces and blank lines"),
    pytest.param(lambda: TEXT.rstrip(), id="no last line feed"),
    pytest.param(lambda: gzip.compress(TEXT), id="gzip under no suffix"),
    pytest.param(lambda: rewritten(lambda event: event, sort_keys=True), id="sorted keys and spaces"),
    pytest.param(lambda: rewritten(extended, separators=(",", ":")), id="vendor keys"),
    pytest.param(lambda: TEXT.replace(b"\n", b'\n{"Event":"com.example.Heartbeat","Stage ID":"x"}\n'), id="unknown"),
])
def test_a_log_saved_another_way_gives_the_same_report(tmp_path, clean, saved):
    assert report_of(tmp_path, saved()) == clean


DECOYS = [{"Stage ID": 99, "Number of Tasks": 5}, [{"RDD Info": [{}]}], "}", '{"ID":1}', "1}", {"Stage IDs": [{}]},
          [{"ID": 1, "Name": "internal.metrics.x", "Count Failed Values": True}], {"inner": {"deep": 1}}, "{"]


def disturbed(value, chance):
    """Mostly as Spark writes it, which is what trimming looks for, but here and there reordered or extended."""
    if isinstance(value, list):
        return [disturbed(item, chance) for item in value]
    if not isinstance(value, dict):
        return value
    members = [(key, disturbed(member, chance)) for key, member in value.items()]
    if chance.random() < 0.2 and members:
        members.insert(chance.randrange(len(members)), members.pop(chance.randrange(len(members))))
    if chance.random() < 0.2:
        members.insert(chance.randint(0, len(members)), ("vendor", chance.choice(DECOYS)))
    return dict(members)


@pytest.mark.parametrize("seed", range(8))
def test_members_that_are_moved_or_added_anywhere_change_nothing(tmp_path, clean, seed):
    chance = random.Random(seed)
    assert report_of(tmp_path, rewritten(lambda event: disturbed(event, chance), separators=(",", ":"))) == clean


def test_a_history_server_zip_gives_each_attempt_in_it(tmp_path, clean):
    with zipfile.ZipFile(tmp_path / "logs", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(SAMPLES / "skewed-join.zstd", "app_1.zstd.inprogress")
        for part in sorted(ROLLING.iterdir(), reverse=True):
            archive.write(part, f"{ROLLING.name}/{part.name}")
    single, rolling = analyze(tmp_path / "logs")
    assert (single["findings"], rolling["executions"]) == (clean["findings"], report(ROLLING)["executions"])
    (tmp_path / "cut.zip").write_bytes((tmp_path / "logs").read_bytes()[:-500])
    assert "zip file" in sparkwatch("analyze", tmp_path / "cut.zip", status=3).stderr
    with zipfile.ZipFile(tmp_path / "flipped.zip", "w") as archive:
        archive.writestr("app", TEXT)
    (tmp_path / "flipped.zip").write_bytes((tmp_path / "flipped.zip").read_bytes().replace(b"parcels", b"parcelz"))
    assert "CRC" in sparkwatch("analyze", tmp_path / "flipped.zip", status=3).stderr


@pytest.mark.parametrize("start, separator, method, zip64", [
    ("", "/", zipfile.ZIP_DEFLATED, True), ("", "\\", zipfile.ZIP_DEFLATED, False),
    ("./", "/", zipfile.ZIP_STORED, False), ("/", "/", zipfile.ZIP_BZIP2, False)])
def test_a_zip_from_another_program_gives_the_same(tmp_path, monkeypatch, start, separator, method, zip64):
    if zip64:
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 100)  # sizes and offsets as they are written past 4 GB
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        for part in ROLLING.iterdir():
            archive.writestr(zipfile.ZipInfo(start + ROLLING.name + separator + part.name), part.read_bytes(), method)
    assert report(tmp_path / "logs.zip")["executions"] == report(ROLLING)["executions"]


def test_rolling_parts_are_read_in_the_order_of_their_numbers_from_zero(tmp_path, clean):
    folder = tmp_path / "sparklogs" / "eventlog_v2_run"
    folder.mkdir(parents=True)
    for number in range(12):
        (folder / f"events_{number}_run").write_bytes(b"".join(LINES[number * 60:(number + 1) * 60]))
    assert len(LINES) <= 12 * 60
    assert report(tmp_path) == report(f"{folder}/") == clean


def test_reading_begins_at_the_compact_part_even_if_the_old_ones_remain(tmp_path):
    compacted = FORMATS / "compacted" / ROLLING.name
    for source in (ROLLING, compacted):
        shutil.copytree(source, tmp_path / ROLLING.name, dirs_exist_ok=True)
    assert report(tmp_path) == report(compacted) != report(ROLLING)


def test_two_attempts_of_one_application_are_two_reports_with_their_own_findings(tmp_path):
    for attempt in (b"1", b"2"):
        (tmp_path / f"app_{attempt.decode()}").write_bytes(
            TEXT.replace(b'"App ID":', b'"App Attempt ID":"' + attempt + b'","App ID":'))
    first, second = analyze(tmp_path)
    assert (first["attempt"], second["attempt"]) == ("1", "2")
    assert first["findings"][0]["id"] != second["findings"][0]["id"]


@pytest.mark.parametrize("codec", ["zstd", "lz4", "lzf", "snappy"])
def test_a_log_cut_at_any_byte_is_reported_as_far_as_it_goes(tmp_path, codec):
    stored = (FORMATS / f"workload.{codec}").read_bytes()
    sizes = sorted([1, 3, 9, 30, *random.Random(7).sample(range(100, len(stored) - 100), 8)])
    for number, size in enumerate(sizes):
        (tmp_path / f"{number:02}").write_bytes(stored[:size])
    reports = analyze(tmp_path)
    stages = [len(application["stages"]) for application in reports]
    assert len(reports) == len(sizes) and stages == sorted(stages) and stages[-1] > 0
    assert all(application["gaps"] and application["skipped_lines"] == 0 for application in reports)


@pytest.mark.parametrize("bad", [b"not json\n", b"[1, 2]\n", b'{"no": "event"}\n', b"\0\0\0\n", LINES[40][:200] + b"\n",
                                 b'{"Event":"SparkListenerTaskEnd","Stage ID":"four"}\n',
                                 b'{"Event":"SparkListenerStageCompleted"}\n', LINES[40].rstrip() + LINES[40]])
def test_a_bad_line_is_named_and_costs_nothing_else(tmp_path, clean, bad):
    assert report_of(tmp_path, b"".join([*LINES[:30], bad, *LINES[30:]])) == {**clean, "skipped_lines": 1}
    assert f"{tmp_path}/log:31:" in sparkwatch("analyze", tmp_path / "log").stderr


def test_a_bad_final_plan_gives_way_to_the_one_before(tmp_path):
    events = execution(0, operator("Range"), final=operator("Filter", operator("Range")))
    broken = {"Event": SQL + "SQLAdaptiveExecutionUpdate", "executionId": 0, "sparkPlanInfo": {"children": 7}}
    application = report(write_log(tmp_path / "log", [*events[:2], broken, events[2]]))
    assert [node["name"] for node in application["executions"][0]["nodes"]] == ["Filter", "Range"]
    assert application["skipped_lines"] == 1


@pytest.mark.parametrize("written, read", [("größe-夜間".encode(), "größe-夜間"),
                                           (b"\\ud83d\\ude00 caf\xe9", "😀 caf\ufffd"),
                                           (b"cut \\ud83d \\\\ud83d", "cut \ufffd \\ud83d")])
def test_text_that_will_not_decode_does_not_cost_its_event(tmp_path, clean, written, read):
    text = TEXT.replace(b"nightly-orders-2027-01-02", written).replace(b"tier#", written + b"#")
    application = report_of(tmp_path, text)
    assert (application["name"], application["skipped_lines"]) == (read, 0)
    assert application["executions"][-1]["nodes"] == clean["executions"][-1]["nodes"]


@pytest.mark.parametrize("event", ["SQLExecutionStart", "SQLExecutionEnd", "JobStart", "JobEnd", "StageSubmitted",
                                   "StageCompleted", "TaskStart", "ApplicationStart", "ExecutorAdded"])
def test_the_skew_is_still_found_when_spark_dropped_every_event_of_a_type(tmp_path, clean, event):
    kept = [line for line in LINES if f'SparkListener{event}"'.encode() not in line[:100]]
    assert len(kept) < len(LINES)
    application = report_of(tmp_path, b"".join(kept))
    (finding,) = application["findings"]
    assert (finding["cause"], finding["node"]) == ("join_key", "SortMergeJoin")
    assert application["stages"] == clean["stages"] or event == "StageCompleted"


def test_a_task_end_after_its_execution_counts_for_its_stage():
    application = report(LOGS / "cases" / "straggler-transient.zstd")
    ends = [json.loads(line) for line in plain_log(LOGS / "cases" / "straggler-transient.zstd").splitlines()
            if line.startswith(b'{"Event":"SparkListenerTaskEnd"')]
    assert any(end["Task End Reason"]["Reason"] == "TaskKilled" for end in ends)
    assert (sum(stage["input_bytes"] for stage in application["stages"])
            == sum(end["Task Metrics"]["Input Metrics"]["Bytes Read"] for end in ends))


def deep_plan_line(depth):
    opening, closing = '{"nodeName":"Project","simpleString":"Project","children":[', "]}"
    return f'{{"Event":"{SQL}SQLExecutionStart","executionId":9,"sparkPlanInfo":{opening * depth}{closing * depth}}}\n'


def test_a_plan_thousands_deep_works_and_one_past_the_limit_is_skipped(tmp_path):
    assert len(report_of(tmp_path, TEXT + deep_plan_line(15_000).encode())["executions"][-1]["nodes"]) == 15_000
    refused = report_of(tmp_path, TEXT + deep_plan_line(25_000).encode())
    assert refused["skipped_lines"] == 1 and "20,000 operators deep" in refused["gaps"][0]


def test_a_line_of_tens_of_megabytes_works_and_one_past_the_limit_is_skipped(tmp_path, clean):
    def with_line_of(megabytes):
        padding = b'"physicalPlanDescription":"' + b"x" * (megabytes << 20)
        return report_of(tmp_path, TEXT.replace(b'"physicalPlanDescription":"', padding, 1))

    assert with_line_of(40) == clean
    refused = with_line_of(257)
    assert refused["skipped_lines"] == 1 and "256 MiB" in refused["gaps"][0]
    assert refused["findings"] == clean["findings"]


def test_past_the_limit_of_open_executions_the_quietest_are_let_go(tmp_path):
    starts = [execution(number, operator("Range"))[:1] for number in range(2100)]
    application = report(write_log(tmp_path / "log", *starts))
    assert len(application["executions"]) == 2100 and "2,000 executions" in application["gaps"][0]


@pytest.mark.parametrize("content, cause", [
    (b"", "empty"), (b"id,name\n1,x\n", "not a Spark event log"), (TEXT[:5000].decode().encode("utf-16"), "UTF-16"),
    (lzma.compress(LINES[0]), "compressed with xz"), (gzip.compress(gzip.compress(TEXT)), "gzip and gzip"),
    (rewritten(lambda event: event, indent=2), "`jq -c . FILE"),
    (json.dumps([json.loads(line) for line in LINES], indent=4).encode(), "`jq -c '.[]' FILE"),
], ids=["empty", "csv", "utf-16", "xz", "twice", "pretty-printed", "array"])
def test_another_kind_of_file_is_refused_by_name_but_passed_over_in_a_directory(tmp_path, content, cause):
    (tmp_path / "other").write_bytes(content)
    assert cause in sparkwatch("analyze", tmp_path / "other", status=3).stderr
    shutil.copy(SAMPLES / "join-fanout.zstd", tmp_path)
    assert [application["name"] for application in analyze(tmp_path)] == ["join-fanout"]


def test_a_frame_past_the_window_limit_is_counted_and_what_came_before_it_is_kept(tmp_path, clean):
    frame_with_window_of_a_gigabyte = bytes.fromhex("28b52ffd00a0210000") + b"abc\n"
    application = report_of(tmp_path, (SAMPLES / "skewed-join.zstd").read_bytes() + frame_with_window_of_a_gigabyte)
    assert (application["findings"], application["skipped_lines"]) == (clean["findings"], 1)
    assert "too much memory" in application["gaps"][0]


@pytest.mark.parametrize("printed", [b"", rb'\"', rb"\\", rb'a\\\",\"sparkPlanInfo\":{}\\'])
def test_quotes_and_backslashes_in_a_plans_printed_form_change_nothing(tmp_path, clean, printed):
    before_tree = b'","sparkPlanInfo"'
    assert report_of(tmp_path, TEXT.replace(before_tree, printed + before_tree)) == clean
