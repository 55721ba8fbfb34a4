"""Usage errors, help, `explain`, and finding the logs from Spark's own configuration."""
import re

import pytest
import yaml

from conftest import ROOT, SAMPLES, analyze, sparkwatch

KEY = "spark.history.fs.logDirectory"


@pytest.mark.parametrize("arguments, message", [
    ([], "name a command"),
    (["analyse", "x"], "the nearest is `analyze`"),
    (["analyze"], "no logs to read"),
    (["analyze", ""], "a path is empty"),
    (["analyze", "--format", "xml", "x"], "expected text|json|markdown|html, not `xml`"),
    (["analyze", "--fail-on", "error", "x"], "expected info|warning|critical, not `error`"),
    (["analyze", "--verbose", "x"], "--verbose"),
    (["analyze", "s3a://key:secret@bucket/logs"], "must not hold a key"),
    (["analyze", "file://var/logs"], "three slashes"),
    (["plan", "--execution", "last", "x"], "--execution"),
    (["watch", "x", "--listen", "18090"], "expected HOST:PORT"),
    (["watch", "x", "--listen", "localhost:70000"], "expected HOST:PORT"),
    (["watch", "x", "--alertmanager", "localhost:9093"], "expected a URL"),
    (["watch", "x", "--alertmanager", "http://user:secret@localhost"], "must not hold a password"),
    (["explain", "fan-out"], "the nearest is `fanout`"),
])
def test_bad_usage(arguments, message):
    run = sparkwatch(*arguments, status=2)
    assert message in run.stderr and "secret" not in run.stderr
    assert run.stdout == ""


def test_version():
    assert re.fullmatch(r"sparkwatch \d+\.\d+\.\d+\n", sparkwatch("--version").stdout)


def test_every_command_and_flag_is_in_the_manual():
    manual = (ROOT / "docs" / "commands.md").read_text()
    commands = re.findall(r"^  ([a-z][a-z-]+) ", sparkwatch("--help").stdout, re.MULTILINE)
    assert {"watch", "analyze", "plan"} < set(commands)
    for command in commands:
        assert f"`{command}" in manual
        for flag in re.findall(r"--[a-z-]+", sparkwatch(command, "--help").stdout):
            assert flag in manual


def test_every_kind_is_explained_with_its_thresholds():
    listed = sparkwatch("explain").stdout
    for kind, settings in yaml.safe_load(sparkwatch("default-config").stdout)["detectors"].items():
        assert re.search(rf"^{kind}  +\w", listed, re.MULTILINE)
        entry = sparkwatch("explain", kind).stdout
        assert all(re.search(rf"\n{title}\n  \S", entry) for title in ("What it checks", "Why it hurts", "What to do"))
        assert re.search(r"\nExample\n  - Before: \S.*\n  - After: \S", entry, re.DOTALL)
        condition = entry.partition("Why it hurts")[0]
        assert set(re.findall(r"\d\S*\s+\(`(\w+)`\)", condition)) == set(settings) - {"enabled"}
        assert all(f"\n  {name}: " in entry for name in settings)


def test_the_detectors_page_is_current():
    written = (ROOT / "docs" / "detectors.md").read_text()
    assert written == sparkwatch("explain", "--markdown").stdout, "run ./dev generate"


@pytest.mark.parametrize("text", [
    "{key} {path}",
    "{key}={path}\n",
    "\ufeff  {key} \t= file:{path}  \r\n",
    "# {key} /elsewhere \\\n{key}: file://{path}\n! {key} /elsewhere\n",
    "{key} /elsewhere\n{key} \\\n    file\\://localhost{path}\n",
    "spark.eventLog.dir {path}\n",
    "{key} {path}\nspark.eventLog.dir hdfs:///logs\n",
])
def test_spark_conf_supplies_the_path(tmp_path, text):
    conf = tmp_path / "spark-defaults.conf"
    conf.write_bytes(text.format(key=KEY, path=SAMPLES).encode())
    assert len(analyze("--spark-conf", conf)) == 3


def test_a_path_on_the_command_line_wins_over_spark_conf(tmp_path):
    conf = tmp_path / "spark-defaults.conf"
    conf.write_text(f"{KEY} ftp://host/logs\n")
    assert len(analyze("--spark-conf", conf, f"file://{SAMPLES}/skewed-join.zstd")) == 1
    assert f"{KEY}: cannot read ftp://" in sparkwatch("analyze", "--spark-conf", conf, status=2).stderr
    conf.write_text("spark.master yarn\n")
    assert f"sets neither {KEY}" in sparkwatch("analyze", "--spark-conf", conf, status=2).stderr
