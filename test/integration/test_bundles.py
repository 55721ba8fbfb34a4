"""Zip and tar files of logs, and rolling logs under another name."""
import io
import json
import os
import random
import shutil
import subprocess
import tarfile
import zipfile

import pytest
from conftest import LOGS, SAMPLES, analyze, plain_log, sparkwatch
from servers import Watch, wait_for

ROLLING = LOGS / "formats" / "eventlog_v2_local-1798884000000"


def pack(path, folder, how):
    if how == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as bundle:
            for file in sorted(folder.rglob("*"), reverse=True):
                bundle.write(file, file.relative_to(folder))
    elif how == "zst":
        subprocess.run(["tar", "--zstd", "-cf", path, "-C", folder, "."], check=True)
    else:
        with tarfile.open(path, f"w:{how}") as bundle:
            bundle.add(folder, ".")
    return path


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    logs = tmp_path_factory.mktemp("bundles") / "logs"
    shutil.copytree(ROLLING, logs / ROLLING.name)
    (logs / ("größe-" + "long" * 40)).write_bytes(plain_log(SAMPLES / "skewed-join.zstd"))
    shutil.copy(SAMPLES / "join-fanout.zstd", logs)
    return logs


@pytest.mark.parametrize("name, how", [("a.ZIP", "zip"), ("a.tar", ""), ("a.Tar.GZ", "gz"), ("a.tgz", "gz"),
                                       ("a.tar.bz2", "bz2"), ("a.txz", "xz"), ("a.tar.zst", "zst")])
def test_a_bundle_gives_what_its_folder_gives(tmp_path, logs, name, how):
    bundle = pack(tmp_path / name, logs, how)
    expected = analyze(logs)
    assert len(expected) == 3 and analyze(tmp_path) == expected
    assert analyze(bundle.rename(tmp_path / "download")) == analyze(logs)


@pytest.mark.parametrize("name, how", [("a.zip", "zip"), ("a.tar", ""), ("a.tgz", "gz")])
def test_a_bundle_that_is_cut_short_is_refused(tmp_path, logs, name, how):
    bundle = pack(tmp_path / name, logs, how)
    os.truncate(bundle, bundle.stat().st_size // 2)
    assert "cut short" in sparkwatch("analyze", bundle, status=3).stderr


def test_only_a_compressed_tar_file_needs_a_temporary_folder(tmp_path, logs):
    environment = os.environ | {"TMPDIR": str(tmp_path / "missing")}
    sparkwatch("analyze", pack(tmp_path / "a.zip", logs, "zip"), pack(tmp_path / "a.tar", logs, ""), env=environment)
    assert "TMPDIR" in sparkwatch("analyze", pack(tmp_path / "a.tgz", logs, "gz"), env=environment, status=3).stderr


def test_a_tar_gz_of_many_logs_in_any_order_is_fetched_twice_and_no_more(bucket, conf):
    names = [f"job-{number:03}" for number in range(300)]
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as bundle:
        for name in random.Random(1).sample(names, len(names)):
            text = json.dumps({"Event": "SparkListenerApplicationStart", "App Name": name, "App ID": name,
                               "Timestamp": 1}).encode()
            (entry := tarfile.TarInfo(name)).size = len(text)
            bundle.addfile(entry, io.BytesIO(text))
    bucket.put("events/all.tar.gz", packed.getvalue())
    assert [application["name"] for application in analyze("s3a://logs/events", "--spark-conf", conf)] == names
    assert bucket.count("read", "events/all.tar.gz") == 2


def test_watch_reads_a_bundle_once_it_is_whole(tmp_path, logs):
    packed = pack(tmp_path / "a.tgz", logs, "gz").read_bytes()
    with Watch(tmp_path) as watch:
        (watch.logs / "a.tgz").write_bytes(packed[:len(packed) // 2])
        wait_for(lambda: "cut short" in watch.log(), 20)
        (watch.logs / "a.tgz").write_bytes(packed)
        assert {"skew", "fanout"} <= {finding["kind"] for finding in watch.finished(3).findings()}


def test_a_renamed_rolling_folder_is_one_application(tmp_path):
    renamed = shutil.copytree(ROLLING, tmp_path / "logs" / "slow run")
    expected = analyze(ROLLING)
    assert analyze(renamed) == analyze(renamed.parent) == analyze(pack(tmp_path / "a.zip", renamed, "zip")) == expected
    assert sparkwatch("analyze", renamed).stderr == ""
    shutil.copy(SAMPLES / "join-fanout.zstd", renamed)
    assert len(analyze(renamed)) == 2


def test_a_tar_file_under_another_name_is_not_taken_for_one_log(tmp_path):
    shutil.copy(SAMPLES / "join-fanout.zstd", tmp_path)
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain" / "app").write_bytes(plain_log(SAMPLES / "skewed-join.zstd"))
    pack(tmp_path / "download.gz", tmp_path / "plain", "gz")
    shutil.rmtree(tmp_path / "plain")
    assert "it is a zip or tar file" in sparkwatch("analyze", tmp_path).stderr
    assert len(analyze(tmp_path)) == 1
