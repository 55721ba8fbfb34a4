"""Reading from buckets and rclone remotes: the same results as from a disk, and messages that name the cause."""
import io
import json
import os
import re
import shutil
import signal
import subprocess
import zipfile

import pytest
from buckets import SECRET_KEY, children_of, write_conf
from conftest import BINARY, LOGS, SAMPLES, analyze, sparkwatch
from runs import run

URL = "s3a://logs/events"


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Every layout and codec, a zip, and names that need escaping."""
    logs = tmp_path_factory.mktemp("stores") / "events"
    shutil.copytree(LOGS / "formats", logs)
    shutil.copytree(SAMPLES, logs / "a b" / "100% [sure]+&#?é")
    with zipfile.ZipFile(logs / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for name in "first", "second":
            download.writestr(name, run())
    return logs


def fill(bucket, logs):
    for file in logs.rglob("*"):
        if file.is_file():
            bucket.put(str(file.relative_to(logs.parent)), file.read_bytes())
    for marker in "events/", "events/a b/", "events/a b_$folder$", "events///odd":
        bucket.put(marker, b"")


def report(root, *flags, **options):
    done = sparkwatch("analyze", "--format", "json", root, *flags, **options)
    return [text.replace(str(root).rstrip("/"), "ROOT") for text in (done.stdout, done.stderr)]


def test_s3_gives_the_same_report_as_a_directory_for_one_listing_and_one_read_of_each_file(bucket, conf, logs):
    fill(bucket, logs)
    local = report(logs)
    assert '"kind":"skew"' in local[0].replace(" ", "")
    assert report(URL + "/", "--spark-conf", conf) == local
    assert bucket.count("list") == 1
    assert {bucket.count("read", key) for key in bucket.sent if not key.endswith(".zip")} == {1}


def test_google_cloud_storage_with_a_key_file(bucket, logs, tmp_path):
    fill(bucket, logs)
    key = subprocess.run(["openssl", "genrsa", "2048"], capture_output=True, text=True, check=True).stdout
    (tmp_path / "key.json").write_text(json.dumps({"type": "service_account", "client_email": "reader@example.com",
                                                   "private_key": key, "token_uri": bucket.url + "/token"}))
    conf = write_conf(tmp_path / "conf", {"fs.gs.storage.root.url": bucket.url,
                                          "google.cloud.auth.service.account.json.keyfile": tmp_path / "key.json"})
    assert report("gs://logs/events", "--spark-conf", conf) == report(logs)
    assert "the bucket `wrong` does not exist" in report("gs://wrong", "--spark-conf", conf, status=3)[1]
    inline = write_conf(tmp_path / "inline", {
        "fs.gs.storage.root.url": bucket.url, "fs.gs.token.server.url": bucket.url + "/token",
        "fs.gs.auth.service.account.email": "reader@example.com",
        "fs.gs.auth.service.account.private.key": key.replace("\n", r"\\n")})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "missing"))  # so that no default can be found
        assert report("gs://logs/events", "--spark-conf", inline) == report(logs)
    bucket.refusal = lambda call: (403, "forbidden")
    assert "access is denied" in report("gs://logs", "--spark-conf", conf, status=3)[1]


def test_a_remote_from_the_users_rclone_configuration(logs, tmp_path, monkeypatch):
    (tmp_path / "rclone.conf").write_text(f"[s3]\ntype = alias\nremote = {logs}\n[disk]\ntype = local\n")
    monkeypatch.setenv("RCLONE_CONFIG", str(tmp_path / "rclone.conf"))
    monkeypatch.chdir(tmp_path)
    local = report(logs)
    assert report(f"disk:{logs}") == report("s3:") == local
    assert len(analyze("s3:download.zip")) == 2
    assert "s3:missing: No such file" in sparkwatch("analyze", "s3:missing", status=3).stderr
    assert "rclone has no remote of that name" in sparkwatch("analyze", "other:logs", status=3).stderr
    (tmp_path / "s3:download.zip").write_bytes(run())
    assert len(analyze("s3:download.zip")) == 1


def test_every_command_takes_a_url_from_wherever_it_takes_a_path(bucket, conf, tmp_path):
    bucket.put("events/app", run())
    (tmp_path / "config.yaml").write_text(f"directories: [{{path: '{URL}', labels: {{cluster: eu}}}}]\n"
                                          "alerts: {min_lost: 0s}")
    assert "1 notification" in sparkwatch("backtest", "--config", tmp_path / "config.yaml", URL + "/", "--spark-conf",
                                          conf).stdout
    assert "skew" in sparkwatch("analyze", "--config", tmp_path / "config.yaml", "--spark-conf", conf).stdout
    bucket.refusal = lambda call: (403, "AccessDenied") if call.operation == "list" else None
    assert "Join" in sparkwatch("plan", "S3://logs//events/app", "--spark-conf", conf).stdout
    conf.write_text(conf.read_text() + f"spark.history.fs.logDirectory {URL}/app\n")
    assert len(analyze("--spark-conf", conf)) == 1


@pytest.mark.parametrize("operation, status, code, cause", [
    ("list", 503, "SlowDown", "is throttling requests"),
    ("list", 400, "ExpiredToken", "the credentials have expired"),
    ("list", 403, "SignatureDoesNotMatch", "does not accept the credentials"),
    ("list", 403, "RequestTimeTooSkewed", "clock is wrong"),
    ("list", 404, "NoSuchBucket", "the bucket `logs` does not exist"),
    ("list", 409, "Unheard", "rclone says: .*Unheard"),
    ("status", 400, "ExpiredToken", "credentials have expired"),
    ("read", 403, "AccessDenied", "events/app: access is denied"),
    ("read", 403, "InvalidObjectState", "in an archive tier"),
])
def test_a_refusal_is_named_without_secrets(bucket, conf, operation, status, code, cause):
    bucket.put("events/app", run())
    bucket.refusal = lambda call: (status, code) if call.operation == operation else None
    message = sparkwatch("analyze", URL, "--spark-conf", conf, status=3).stderr
    assert re.search(cause, message) and message.count("\n") == 1 and SECRET_KEY[:7] not in message
    if code == "Unheard":  # the daemon tells of an error once, for as long as its words stay the same
        assert sparkwatch("analyze", URL, "--spark-conf", conf, status=3).stderr == message


def test_a_store_that_is_down(bucket, conf):
    bucket.close()
    assert "cannot be reached" in sparkwatch("analyze", URL, "--spark-conf", conf, status=3).stderr


def test_an_endpoint_without_its_scheme_that_speaks_plain_http(bucket, conf):
    conf.write_text(conf.read_text().replace("http://", ""))
    assert "give it with http://" in sparkwatch("analyze", URL, "--spark-conf", conf, status=3).stderr


def test_without_rclone_paths_work_and_a_url_says_what_to_install(conf, tmp_path):
    done = sparkwatch("analyze", SAMPLES, URL, "--spark-conf", conf, status=3, env={"PATH": str(tmp_path)})
    assert "warning[skew]" in done.stdout and f"{URL}: reading this needs rclone" in done.stderr


def test_a_feature_of_a_later_rclone_is_named(bucket, tmp_path):
    if "v1.60" not in subprocess.run(["rclone", "version"], capture_output=True, text=True).stdout:
        pytest.skip("this rclone has the feature")
    conf = write_conf(tmp_path / "conf", {"fs.azure.abfs.endpoint": bucket.url.removeprefix("http://"),
                                          "fs.azure.account.key": "a2V5"})
    done = sparkwatch("analyze", "abfs://logs@account.dfs.core.windows.net", "--spark-conf", conf, status=3)
    assert "needs rclone 1.61 or later, not 1.60" in done.stderr


@pytest.mark.parametrize("fault", ["the store breaks off", "rclone is killed"])
@pytest.mark.parametrize("name", ["app", "app.zip"])
def test_a_read_that_breaks_goes_on_at_the_same_byte(bucket, conf, tmp_path, fault, name):
    first, rest = run().split(b"\n", 1)
    text = first + b"\n" + b'{"Event":"Padding","Text":"%s"}\n' % (b"x" * 1000) * 30_000 + rest
    if name.endswith(".zip"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as download:
            download.writestr("app", text)
        text = packed.getvalue()
    (tmp_path / name).write_bytes(text)
    bucket.put(f"events/{name}", text)
    faults = []

    def midway(size):
        if size < len(text) / 8 or len(faults) == 2:
            return False
        faults.append(size)
        if fault == "rclone is killed":
            os.kill(*children_of(reader.pid), signal.SIGKILL)
        return True

    bucket.midway = midway
    reader = subprocess.Popen([BINARY, "analyze", "--format", "json", f"{URL}/{name}", "--spark-conf", conf],
                              stdout=subprocess.PIPE, text=True)
    output = reader.communicate(timeout=120)[0]
    assert reader.returncode == 0 and output.replace(f"{URL}/{name}", "ROOT") == report(tmp_path / name)[0]
    assert len(faults) == 2 and (name != "app" or faults[1] < len(text))
