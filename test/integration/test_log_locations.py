"""The forms of spark.history.fs.logDirectory that name more, or less, than they seem to."""
from conftest import SAMPLES, analyze, sparkwatch
from runs import run
from servers import Watch, wait_for
from webhdfs_mock import MockHdfs

# As Dataproc lays out a bucket that several clusters share.
CLUSTERS = {"one/spark-job-history/app": "single", "two/spark-job-history/eventlog_v2_a/events_1_a": "rolling",
            "two/yarn-logs/app": "beside", "deeper/still/spark-job-history/app": "below", "stray": "above"}


def names(*arguments):
    return sorted(application["name"] for application in analyze(*arguments))


def test_a_star_stands_for_one_name_in_each_kind_of_store(bucket, conf, tmp_path, monkeypatch):
    (tmp_path / "rclone.conf").write_text(f"[disk]\ntype = alias\nremote = {tmp_path}/disk\n")
    monkeypatch.setenv("RCLONE_CONFIG", str(tmp_path / "rclone.conf"))
    with MockHdfs() as hdfs:
        for key, name in CLUSTERS.items():
            bucket.put(key, text := run(name=name))
            hdfs.put("/" + key, text)
            (tmp_path / "disk" / key).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "disk" / key).write_bytes(text)
        for top in "s3a://logs/", "disk:", hdfs.url + "/":
            assert names(top + "*/spark-job-history/", "--spark-conf", conf) == ["rolling", "single"]
    assert names("s3a://logs/two/*/a*", "--spark-conf", conf) == ["beside"]
    assert "holds no event logs" in sparkwatch("analyze", "s3a://logs/*/other", "--spark-conf", conf, status=3).stderr


def test_a_daemon_says_that_it_sees_no_logs_and_takes_up_a_new_clusters(bucket, conf, tmp_path):
    url = "s3a://logs/*/spark-job-history"
    with Watch(tmp_path, url, "--spark-conf", conf, config={"watch": {"remote_poll_interval": "30ms"}}) as watch:
        assert f"warning: {url} holds no event logs yet" in watch.ready().log()
        for key, name in CLUSTERS.items():
            bucket.put(key, run(name=name))
        wait_for(lambda: {labels["app_name"] for labels, held in watch.series("active_findings") if held}
                 == {"rolling", "single"})
        assert watch.log().count("holds no event logs") == 1


def test_references_are_filled_in_as_spark_does(tmp_path, monkeypatch):
    conf = tmp_path / "conf"
    conf.write_text("spark.history.fs.logDirectory ${spark.eventLog.dir}\nspark.eventLog.dir file:${env:TOP}/samples\n")
    monkeypatch.setenv("TOP", str(SAMPLES.parent))
    assert names("--spark-conf", conf) == names(SAMPLES)
    monkeypatch.delenv("TOP")
    assert "refers to ${env:TOP}, which is not set" in sparkwatch("analyze", "--spark-conf", conf, status=2).stderr
    conf.write_text("spark.eventLog.dir ${spark.eventLog.dir}/x\n")
    assert "refers to itself" in sparkwatch("analyze", "--spark-conf", conf, status=2).stderr
