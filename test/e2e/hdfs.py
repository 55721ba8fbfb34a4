#!/usr/bin/python3
"""Checks reading from a real HDFS: open files, outages, live Spark, failover and Kerberos."""
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from live_spark import (JOIN_CONF, JOIN_TABLES, PATIENCE, build_tables, check_each, chosen, driver, expect, pause,
                        run_query, skewed_join, workspace)

from conftest import BINARY, LOGS, analyze, sparkwatch
from hadoop_cluster import REALM, Cluster, Kdc, call
from runs import run, split_at_skew
from servers import Watch, wait_for

TICKET_SECONDS = 10
TOKEN_SECONDS = 6


@contextmanager
def hdfs(work: Path, kdc: Kdc | None = None) -> Iterator[Cluster]:
    with Cluster(work / "hdfs", kdc, {"dfs.namenode.delegation.token.renew-interval": TOKEN_SECONDS * 1000}) as cluster:
        os.environ["HADOOP_CONF_DIR"] = str(cluster.conf)
        cluster.do("mkdir", "/logs", "777")
        yield cluster


def watching(work: Path, *flags: object) -> Watch:
    config = {"directories": ["hdfs:///logs"], "watch": {"remote_poll_interval": "200ms"}}
    return Watch(work / "watch", *flags, config=config).ready()


def complaint(*arguments: object) -> str:
    said = sparkwatch("analyze", *arguments, status=3).stderr
    print(f"    {said.strip()}")
    return said


def grow(cluster: Cluster, watch: Watch, path: str, text: bytes) -> None:
    before = watch.metric("read_bytes_total")
    cluster.write(path, text)
    wait_for(lambda: watch.metric("read_bytes_total") >= before + len(text), 120)


def expect_each_finding_once(work: Path, watch: Watch, *texts: bytes) -> None:
    files = [work / f"copy-{number}" for number in range(len(texts))]
    for file, text in zip(files, texts):
        file.write_bytes(text)
    expected = sorted((app["id"], finding["id"]) for app in analyze(*files) for finding in app["findings"])
    wait_for(lambda: watch.metric("logs", state="finished") == len(texts), 120)
    found = sorted((finding["application_id"], finding["id"]) for finding in watch.findings())
    expect(found == expected and watch.metric("findings_total") == len(expected) > 0,
           f"the daemon has the same findings as analyze on a local copy ({len(expected)}), and counted each once")


def large_log() -> bytes:
    """The skewed query comes after 200 MB of events that nothing reads."""
    lines = run().splitlines(True)
    padding = b'{"Event":"com.example.Padding","text":"%s"}\n' % (b"x" * 1000)
    return b"".join(lines[:6]) + padding * 200_000 + b"".join(lines[6:])


def check_reading(work: Path) -> None:
    with hdfs(work) as cluster:
        for file in (LOGS / "formats").rglob("[!.]*"):
            if file.is_file():
                cluster.put(f"/formats é/{file.relative_to(LOGS / 'formats')}", file.read_bytes())
        rpc, web, _ = cluster.ports["nn1"]
        local = sparkwatch("analyze", "--format", "json", LOGS / "formats").stdout
        for root in "hdfs://", f"hdfs://localhost:{rpc}", f"webhdfs://localhost:{web}":
            report = sparkwatch("analyze", "--format", "json", f"{root}/formats é").stdout
            expect(report == local, f"{root} gives byte for byte the local report of every log format")
        cluster.do("mkdir", "/private", "700")
        os.environ["HADOOP_USER_NAME"] = "outsider"
        expect("Permission denied: user=outsider" in complaint("hdfs:///private"), "a refusal names the user")
        del os.environ["HADOOP_USER_NAME"]
        expect("RPC port" in complaint(f"webhdfs://localhost:{rpc}/logs"), "the wrong port is named")

        head, tail = split_at_skew(text := run())
        log = "/logs/app.inprogress"
        with watching(work) as watch:
            lines = head.splitlines(True)
            for start in range(0, len(lines), 10):
                grow(cluster, watch, log, b"".join(lines[start:start + 10]))
            wait_for(lambda: watch.metric("active_findings", kind="skew") == 1)
            listed = cluster.listed_length(log)
            expect(listed < len(head), f"the skew was found in an open file of {len(head)} bytes, listed as {listed}")
            cluster.put(log, tail)
            cluster.do("rename", log, "/logs/app")
            expect_each_finding_once(work, watch, text)
            expect(watch.metric("read_bytes_total") == len(text), "each byte was read once")
            expect("error" not in watch.log(), "the daemon logged no error")


def check_outage(work: Path) -> None:
    with hdfs(work) as cluster:
        text = large_log()
        for start in range(0, len(text), 10 << 20):
            cluster.write("/large", text[start:start + (10 << 20)])
        cluster.do("close", "/large")
        with watching(work) as watch:
            cluster.do("rename", "/large", "/logs/large")
            wait_for(lambda: watch.metric("read_bytes_total") > 0, 120)
            for server in cluster.servers.values():
                server.stop(signal.SIGKILL)
            wait_for(lambda: watch.metric("logs", state="unreadable") == 1, 120)
            read = watch.metric("read_bytes_total")
            expect(read < len(text) and not watch.findings(),
                   f"the NameNode and DataNode were killed {read / 1e6:.0f} MB into a log of {len(text) / 1e6:.0f} MB")
            for name in cluster.servers:
                cluster.start(name)
            expect_each_finding_once(work, watch, text)
            print("".join(f"    {line}" for line in watch.log().splitlines(True)[1:]), end="")


def check_spark(work: Path) -> None:
    with hdfs(work) as cluster, watching(work) as watch, driver(work) as spark:
        spark.run(build_tables, work, JOIN_TABLES)
        conf = {**JOIN_CONF, "eventLog.dir": f"hdfs://localhost:{cluster.ports['nn1'][0]}/logs",
                "hadoop.dfs.replication": 1}
        query = f"select *, {pause('2500')} from ({skewed_join('tier')})"
        job = spark.start(run_query, work, "skewed-join", work / "unused", conf, 4, query)
        wait_for(lambda: watch.findings(kind="skew") or job.ready(), PATIENCE)
        found_at = time.monotonic()
        job.get(PATIENCE)
        lead = time.monotonic() - found_at
        expect(lead > 1, f"the skew in a log that Spark was writing to HDFS was found {lead:.1f} s before its end")
        (application,) = analyze("hdfs:///logs")
        found = {finding["id"] for finding in watch.finished(1).findings()}
        expect(found == {finding["id"] for finding in application["findings"]}, "analyze agrees with the daemon")
        expect("error" not in watch.log(), "the daemon logged no error")


def check_logins(work: Path, kdc: Kdc, cluster: Cluster) -> None:
    cluster.put("/one/app", run())
    tickets = work / "tickets"
    os.environ["KRB5CCNAME"] = f"FILE:{tickets}"
    expect("SSL_CERT_FILE" in complaint("hdfs:///one"), "an unknown certificate authority is refused")
    os.environ["SSL_CERT_FILE"] = str(cluster.certificate)
    expect("run kinit" in complaint("hdfs:///one"), "without a ticket, the message says what to do")
    keytab = kdc.keytab("person")
    call("kinit", "-kt", keytab, "person")
    expect(analyze("hdfs:///one") == analyze("swebhdfs://prod/one") != [], "a ticket cache logs in")
    tickets.unlink()
    command = [str(BINARY), "analyze", "hdfs:///one"]
    call(*command, env={**os.environ, "KRB5_CLIENT_KTNAME": str(keytab)})
    expect(not tickets.exists(), "KRB5_CLIENT_KTNAME logs in, and leaves no ticket on disk")
    call("kadmin.local", "delprinc", "-force", "person")
    said = subprocess.run(command, env={**os.environ, "KRB5_CLIENT_KTNAME": str(keytab)}, capture_output=True).stderr
    expect(b"not found in Kerberos database" in said, f"a keytab that is out of date is named: {said.decode().strip()}")


def check_kerberos(work: Path) -> None:
    with Kdc(work / "kdc") as kdc, hdfs(work, kdc) as cluster:
        check_logins(work, kdc, cluster)
        (work / "spark.conf").write_text(f"""
            spark.history.kerberos.principal watcher@{REALM}
            spark.history.kerberos.keytab {kdc.keytab("watcher", life=f"{TICKET_SECONDS}s")}""")
        lines = (text := run()).splitlines(True)
        log = "/logs/app.inprogress"
        with watching(work, "--spark-conf", work / "spark.conf") as watch:
            start = time.monotonic()
            while time.monotonic() - start < 3 * TICKET_SECONDS:
                grow(cluster, watch, log, lines.pop(0))
                reads = watch.metric("store_requests_total")
                wait_for(lambda: watch.metric("store_requests_total") > reads + 3)
            logins = len(set(re.findall(r"authtime (\d+).* watcher@\S+ for krbtgt", kdc.log())))
            tokens = len(re.findall(r"Creating password for identifier.* for watcher", cluster.servers["nn1"].log()))
            expect(logins > 1 and tokens > 1 and "error" not in watch.log(),
                   f"it read on for three ticket lives, with {watch.metric('store_requests_total'):.0f} requests, "
                   f"{logins} tickets, {tokens} delegation tokens and no error")
            cluster.make_active("nn2", instead_of="nn1")
            grow(cluster, watch, log, lines.pop(0))
            print("  ok: it followed a planned failover", flush=True)
            cluster.servers["nn2"].stop(signal.SIGKILL)
            cluster.make_active("nn1")
            cluster.put(log, b"".join(lines))
            cluster.do("rename", log, "/logs/app")
            expect_each_finding_once(work, watch, text)
            print("  ok: that was after the active NameNode was killed", flush=True)
            expect(not re.search(r"delegation=|[\w-]{80}", watch.log()), "its log holds no token")
            print("".join(f"    {line}" for line in watch.log().splitlines(True)[1:]), end="")


CASES = {"reading": check_reading, "outage": check_outage, "spark": check_spark, "kerberos": check_kerberos}


def main() -> None:
    names = chosen(__doc__, CASES)
    if "HADOOP_JARS" not in os.environ:
        sys.exit("set HADOOP_JARS")
    with workspace() as work:
        def check(name: str) -> None:
            print(name, flush=True)
            (work / name).mkdir()
            CASES[name](work / name)
        check_each(names, check)


if __name__ == "__main__":
    main()
