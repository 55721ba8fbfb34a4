"""Logs on HDFS, against a mock of WebHDFS. test/e2e/hdfs.py has the real one, and Kerberos."""
import json
import threading
from dataclasses import replace

import pytest
from conftest import LOGS, SAMPLES, analyze, sparkwatch
from hadoop_conf import write_site
from runs import HOUR, run, split_at_skew
from servers import Watch, wait_for
from webhdfs_mock import STANDBY, MockHdfs, Node, Reply, exception

QUICK = {"poll_interval": "20ms", "remote_poll_interval": "20ms"}
OPEN_LOG = "/logs/app.inprogress"


@pytest.fixture
def hdfs(tmp_path, monkeypatch):
    with MockHdfs() as mock:
        write_site(tmp_path / "conf/core-site.xml", {"fs.defaultFS": "hdfs://prod"})
        write_site(tmp_path / "conf/hdfs-site.xml", {
            "dfs.nameservices": "prod", "dfs.ha.namenodes.prod": "a,b", "dfs.http.client.failover.max.attempts": 0,
            **{f"dfs.namenode.http-address.prod.{name}": node.address for name, node in zip("ab", mock.name_nodes)}})
        monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "conf"))
        yield mock


def watching(tmp_path, **settings):
    return Watch(tmp_path, config={"directories": ["hdfs:///logs"], "watch": QUICK | settings}).ready()


def complaint(*arguments, status=3):
    return sparkwatch("analyze", *arguments, status=status).stderr


def spark_conf(tmp_path, text):
    (tmp_path / "spark-defaults.conf").write_text(text)
    return "--spark-conf", tmp_path / "spark-defaults.conf"


def locally(tmp_path, text):
    (tmp_path / "local").write_bytes(text)
    return analyze(tmp_path / "local")


def has_read(watch, text):
    wait_for(lambda: watch.metric("read_bytes_total") == len(text))


def test_every_format_reads_as_it_does_from_a_disk(hdfs):
    for file in (LOGS / "formats").rglob("[!.]*"):
        if file.is_file():
            hdfs.put(f"/a b+%41é#/{file.relative_to(LOGS / 'formats')}", file.read_bytes())
    hdfs.put("/a b+%41é#/half._COPYING_", run()[:50_000])
    expected = analyze(LOGS / "formats")
    assert len(expected) >= 7
    for root in hdfs.url, "hdfs://prod", "hdfs://", "hdfs:", "webhdfs://prod":
        assert analyze(root + "/a b+%41é#/") == expected


def test_other_commands_take_a_url_too(hdfs):
    hdfs.put("/logs/app.zstd", (SAMPLES / "skewed-join.zstd").read_bytes())
    local = sparkwatch("plan", SAMPLES / "skewed-join.zstd").stdout
    assert sparkwatch("plan", "hdfs:///logs/app.zstd").stdout.splitlines()[1:] == local.splitlines()[1:]
    assert "nightly-orders" in sparkwatch("compare", "hdfs:///logs/app.zstd", hdfs.url + "/logs/app.zstd").stdout
    assert "from 1 application" in sparkwatch("backtest", "hdfs:///logs").stdout


def test_a_spark_conf_finds_its_directory_where_spark_would(hdfs, tmp_path, monkeypatch):
    hdfs.put(f"{tmp_path}/events/app", run(name="on-hdfs"))
    (tmp_path / "events").mkdir()
    (tmp_path / "events/app").write_bytes(run(name="on-disk"))

    def found(text):
        return [application["name"] for application in analyze(*spark_conf(tmp_path, text))]
    history = f"spark.history.fs.logDirectory {tmp_path}/events\n"
    assert found(history) == ["on-hdfs"]
    assert found(f"spark.history.fs.logDirectory file:{tmp_path}/events") == ["on-disk"]
    assert found(f"spark.eventLog.dir {tmp_path}/events") == ["on-disk"]
    assert found(history + "spark.hadoop.fs.defaultFS file:///") == ["on-disk"]
    monkeypatch.delenv("HADOOP_CONF_DIR")
    assert found(history) == ["on-disk"]
    assert found(history + f"spark.hadoop.fs.defaultFS {hdfs.url}") == ["on-hdfs"]


@pytest.mark.parametrize("path", [OPEN_LOG, "/logs/eventlog_v2_app/events_1_app"])
def test_an_open_file_is_followed_past_its_listed_length_and_not_read_over_again(hdfs, tmp_path, path):
    text = run()
    head, _ = split_at_skew(text)
    if path != OPEN_LOG:
        hdfs.put("/logs/eventlog_v2_app/appstatus_app.inprogress")
    lines = head.splitlines(True)
    hdfs.write(path, lines[0])
    with watching(tmp_path) as watch:
        for start in range(1, len(lines), 10):
            hdfs.write(path, b"".join(lines[start:start + 10]))
            has_read(watch, hdfs.files[path].data)
        assert hdfs.files[path].listed < len(head)
        wait_for(lambda: watch.metric("active_findings", kind="skew") == 1)
        asked = len(hdfs.data_nodes[0].requests)
        wait_for(lambda: len(hdfs.data_nodes[0].requests) > asked + 5)
        assert hdfs.data_nodes[0].bytes_offered < 2.2 * len(head)  # once to learn the length, and once to read
        assert watch.metric("store_requests_total") > 0
        assert "error" not in watch.log()


def test_a_long_running_log_is_live_though_its_file_looks_old_and_wakes_after_idling(hdfs, tmp_path):
    head, tail = split_at_skew(run())
    hdfs.write(OPEN_LOG, head[:100])
    hdfs.write(OPEN_LOG, head[100:])
    hdfs.files[OPEN_LOG].modified -= 5 * HOUR * 1000
    with watching(tmp_path) as watch:
        wait_for(lambda: watch.metric("active_findings", kind="skew") == 1)
        hdfs.write(OPEN_LOG, tail)
        has_read(watch, head + tail)  # and not from its start again
    hdfs.files.clear()
    hdfs.write(OPEN_LOG, head[:head.index(b"\n") + 1])
    hdfs.write(OPEN_LOG, head[head.index(b"\n") + 1:5000])
    with watching(tmp_path / "idle", idle_timeout="1s") as watch:
        watch.finished(1)
        hdfs.write(OPEN_LOG, head[5000:])
        wait_for(lambda: watch.findings(kind="skew"))


def test_a_log_that_is_renamed_between_two_requests_is_read_on(hdfs, tmp_path):
    text = run()
    hdfs.write(OPEN_LOG, text)

    def rename_after_redirect(query, reply):
        if reply.status == 307 and OPEN_LOG in hdfs.files:
            hdfs.put(OPEN_LOG, rename_to="/logs/app")
        return reply
    hdfs.name_nodes[0].fault = rename_after_redirect
    assert analyze("hdfs://" + OPEN_LOG) == locally(tmp_path, text)


def test_a_read_that_keeps_breaking_off_goes_on_from_where_it_was(hdfs, tmp_path):
    text = run()
    hdfs.put("/logs/app", text)
    hdfs.data_nodes[0].fault = lambda query, reply: replace(reply, cut_at=300_000)
    assert analyze("hdfs:///logs") == locally(tmp_path, text)
    assert sum(query["offset"] != "0" for query in hdfs.data_nodes[0].requests) >= 1
    hdfs.data_nodes[0].fault = lambda query, reply: replace(reply, cut_at=1000)
    assert "the DataNode broke off" in complaint("hdfs:///logs")


@pytest.mark.parametrize("fault", ["refuses", "hangs"])
def test_another_data_node_stands_in_for_one_that_fails(hdfs, tmp_path, fault):
    hdfs.put("/logs/app", text := run())
    over = threading.Event()
    hdfs.data_nodes[0].fault = lambda query, reply: (fault == "refuses" or over.wait()) and Reply(500)
    try:
        flags = spark_conf(tmp_path, "spark.hadoop.dfs.webhdfs.socket.read-timeout 5s")
        assert analyze("hdfs:///logs/", *flags) == locally(tmp_path, text)
    finally:
        over.set()


def test_a_failover_is_waited_for(hdfs, tmp_path):
    hdfs.put("/logs/app", text := run())
    first, second = hdfs.name_nodes
    first.answer_all(STANDBY)
    assert f"NameNode http://{first.address} and http://{second.address}: a standby" in complaint("hdfs:///logs")
    first.requests.clear()
    second.fault = lambda query, reply: reply if len(first.requests) > 1 else STANDBY
    flags = spark_conf(tmp_path, "spark.hadoop.dfs.http.client.failover.max.attempts 100")
    assert analyze("hdfs:///logs", *flags) == locally(tmp_path, text)
    assert len(first.requests) == 2


def test_an_outage_in_the_middle_of_a_log_loses_and_repeats_nothing(hdfs, tmp_path):
    head, tail = split_at_skew(text := run())
    hdfs.write(OPEN_LOG, head)
    with watching(tmp_path) as watch:
        wait_for(lambda: watch.findings(kind="skew"))
        for node in hdfs.data_nodes:
            node.fault = lambda query, reply: replace(reply, cut_at=2000)
        hdfs.write(OPEN_LOG, tail)
        wait_for(lambda: "the DataNode broke off" in watch.log())
        hdfs.name_nodes[0].answer_all(Reply(503))
        wait_for(lambda: "HTTP 503" in watch.log())
        hdfs.put(OPEN_LOG, rename_to="/logs/app")
        for node in *hdfs.data_nodes, hdfs.name_nodes[1]:
            node.answer_all(None)
        expected = [finding["id"] for finding in locally(tmp_path, text)[0]["findings"]]
        assert sorted(finding["id"] for finding in watch.finished(1).findings()) == sorted(expected)
        assert watch.metric("findings_total") == len(expected)
        assert watch.printed().count("warning[skew]") == 1


BAD_LISTINGS = {
    "bytes remaining": lambda reply: replace(reply, cut_at=len(reply.body) // 2),
    "cut short": lambda reply: replace(reply, body=reply.body[:reply.body.index(b"}") + 1], has_length=False),
    "not what WebHDFS sends": lambda reply: Reply(200, b"<html>Sign in</html>"),
    "is not what WebHDFS": lambda reply: Reply(200, b'{"FileStatuses": {}}'),
    "HTTP 404, and not as WebHDFS does": lambda reply: Reply(404, b"no such route"),
    "RPC port": lambda reply: Reply(404, b"It looks like you are making an HTTP request to a Hadoop IPC port."),
    "not ready: Namenode is in startup": lambda reply: exception("RetriableException", "Namenode is in startup mode"),
    "user=eve; this user needs": lambda reply: exception("AccessControlException", "Permission denied: user=eve"),
    "larger than 1048576 bytes": lambda reply: Reply(500, b"x" * (2 << 20)),
    "set HADOOP_USER_NAME": lambda reply: Reply(401),
}


@pytest.mark.parametrize("cause", BAD_LISTINGS)
def test_a_bad_listing_is_an_error_and_never_an_empty_folder(hdfs, cause):
    for name in "ab":
        hdfs.put(f"/logs/{name}", run())
    hdfs.name_nodes[0].fault = lambda query, reply: BAD_LISTINGS[cause](reply) if query["op"] == "LISTSTATUS" else reply
    said = complaint("hdfs:///logs")
    assert cause in said and "No such file" not in said and "no event logs" not in said


def test_wrong_locations_and_settings_name_their_cause(hdfs, tmp_path, monkeypatch):
    monkeypatch.setenv("HADOOP_USER_NAME", "spark & co")
    assert "hdfs:///nowhere: No such file or directory" in complaint("hdfs:///nowhere")
    assert hdfs.name_nodes[0].requests[0]["user.name"] == "spark & co"
    (tmp_path / "conf/core-site.xml").write_text("<configuration><property>")
    assert "core-site.xml is not well-formed XML" in complaint("hdfs:///logs", status=2)
    monkeypatch.delenv("HADOOP_CONF_DIR")
    assert "set HADOOP_CONF_DIR" in complaint("hdfs:///logs", status=2)


def test_kerberos_without_a_ticket_says_what_to_do(hdfs, tmp_path, monkeypatch):
    (tmp_path / "krb5.conf").write_text(
        "[libdefaults]\ndns_lookup_kdc = false\ndefault_client_keytab_name = /dev/null\n")
    monkeypatch.setenv("KRB5_CONFIG", str(tmp_path / "krb5.conf"))
    monkeypatch.setenv("KRB5CCNAME", f"FILE:{tmp_path}/tickets")
    monkeypatch.delenv("KRB5_CLIENT_KTNAME", raising=False)
    hdfs.name_nodes[0].answer_all(Reply(401, headers={"WWW-Authenticate": "Negotiate"}))
    assert "run kinit, or set KRB5_CLIENT_KTNAME" in complaint(hdfs.url + "/logs")
    flags = spark_conf(tmp_path, f"spark.history.kerberos.keytab {tmp_path}/gone.keytab")
    assert f"read the keytab {tmp_path}/gone.keytab" in complaint(hdfs.url + "/logs", *flags)


def test_one_token_serves_until_it_expires_and_is_never_shown(hdfs, tmp_path):
    hdfs.tokens = []
    head, tail = split_at_skew(run())
    hdfs.write(OPEN_LOG, head)
    with watching(tmp_path) as watch:
        has_read(watch, head)
        assert len(hdfs.tokens) == 1 < len(hdfs.data_nodes[0].requests)
        hdfs.expired_tokens = 1
        hdfs.write(OPEN_LOG, tail)
        has_read(watch, head + tail)
        assert len(hdfs.tokens) == 2 and "error" not in watch.log()
        for node in hdfs.data_nodes:
            node.fault = lambda query, reply: exception("IOException", f"bad ?delegation={query['delegation']}&x")
        wait_for(lambda: "DataNode 127.0.0.1: bad ?(token)&x" in watch.log())
        assert "HAAE" not in watch.log() + watch.scrape() + json.dumps(watch.findings())


def test_a_gateway_that_serves_the_data_itself(hdfs, tmp_path):
    text = run()
    hdfs.write(OPEN_LOG, text[:100])
    hdfs.write(OPEN_LOG, text[100:])
    hdfs.name_nodes[0].fault = lambda query, reply: replace(
        hdfs.as_data_node(query["path"], query), has_length=False) if query["op"] == "OPEN" else reply
    assert analyze(hdfs.url + "/logs") == locally(tmp_path, text)
    assert not hdfs.data_nodes[0].requests


def test_loopback_is_not_reached_through_a_proxy(hdfs, monkeypatch):
    hdfs.put("/logs/app", run())
    with Node(lambda path, query: Reply(502)) as proxy:
        monkeypatch.setenv("http_proxy", f"http://{proxy.address}")
        for name in "no_proxy", "NO_PROXY":
            monkeypatch.delenv(name, raising=False)
        assert len(analyze("hdfs:///logs")) == 1
        assert not proxy.requests
