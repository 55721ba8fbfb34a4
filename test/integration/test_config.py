"""The configuration file: its effect, its errors, and the annotated default."""
import re
import textwrap

import pytest

from conftest import ROOT, SAMPLES, analyze, sparkwatch
from made_stages import Task, query_log

DEFAULT = ROOT / "config" / "sparkwatch.yaml"
SKEWED = SAMPLES / "skewed-join.zstd"


@pytest.fixture
def config(tmp_path):
    def write(text, encoding="utf-8"):
        path = tmp_path / "sparkwatch.yaml"
        path.write_bytes(text.encode(encoding))
        return path
    return write


def finds_skew(path):
    return any(finding["kind"] == "skew" for finding in analyze("--config", path, SKEWED)[0]["findings"])


def test_the_annotated_default_is_current():
    assert DEFAULT.read_text() == sparkwatch("default-config").stdout, "run ./dev generate"


def test_the_annotated_default_changes_nothing():
    assert sparkwatch("check-config", DEFAULT).stdout == f"{DEFAULT} is valid\n"
    assert analyze("--config", DEFAULT, SAMPLES) == analyze(SAMPLES)


def test_the_examples_are_valid(config):
    in_default = re.findall(r"(?:^#   .*\n)+", DEFAULT.read_text(), re.MULTILINE)
    in_manual = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs" / "configuration.md").read_text(), re.DOTALL)
    assert in_default and in_manual
    for example in in_default + in_manual:
        sparkwatch("check-config", config(textwrap.dedent(re.sub("(?m)^#", "", example))))


@pytest.mark.parametrize("text, found", [
    ("", True),
    ("# nothing yet\ndetectors:\n", True),
    ("detectors: {skew: {enabled: false}}", False),
    ("# old line ends\rdetectors:\r  skew: {enabled: false}\r", False),
    ("detectors: {skew: {enabled: No}}", False),
    ("detectors: {skew: {overrun: 1h}}", False),
    ("detectors: {skew: {overrun: 1.5 s}}", True),
    ("detectors: {skew: {data_ratio: 100_000x}}", False),
    ("overrides: [{app_name: 'nightly-.*', detectors: {skew: {overrun: 1h}}}]", False),
    ("overrides: [{app_name: nightly, detectors: {skew: {overrun: 1h}}}]", True),
    ("overrides: [{app_name: '.*orders.*', detectors: {skew: {enabled: true}}}]\n"
     "detectors: {skew: {enabled: false}}", True),
    ("overrides: [{app_name: '.*', detectors: {skew: {overrun: 1h}}},"
     " {app_name: 'n.*', detectors: {skew: {overrun: 1s}}}]", True),
])
def test_thresholds_switches_and_overrides(config, text, found):
    assert finds_skew(config(text)) == found


@pytest.mark.parametrize("name, found", [("orders", False), ("orders-2027-01-02", False), ("order", True)])
def test_an_override_matches_the_name_on_the_alert_as_well_as_the_raw_one(config, tmp_path, name, found):
    log = query_log(tmp_path / "log", [Task(1)] * 15 + [Task(100, 6400, rows=10**8)])
    log.write_text(log.read_text().replace("made-up", "orders-2027-01-02"))
    path = config(f"overrides: [{{app_name: {name}, detectors: {{skew: {{enabled: false}}}}}}]")
    assert ("skew" in [finding["kind"] for finding in analyze("--config", path, log)[0]["findings"]]) == found


def test_severity_limits_apply(config):
    path = config("severity: {critical_loss: 1s}")
    sparkwatch("analyze", "--config", path, "--fail-on", "critical", SKEWED, status=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(config, encoding):
    assert not finds_skew(config("detectors:\r\n  skew:\r\n    enabled: false\r\n", encoding))


def test_a_relative_directory_starts_from_the_file(config, tmp_path):
    (tmp_path / "logs").symlink_to(SAMPLES)
    assert len(analyze("--config", config("directories: [logs]"))) == 3


@pytest.mark.parametrize("text, line, message", [
    ("\n\ndetector: {}", 3, "unknown key; the nearest valid one is `detectors`"),
    ("detectors:\n  skew:\n    data_ration: 3", 3, "detectors.skew.data_ration: unknown key; the nearest valid one is "
                                                   "`data_ratio`"),
    ("detectors:\n  fan_out: {}", 2, "`fanout`"),
    ("watch:\n  poll: 1s", 2, "`poll_interval`"),
    ("alerts:\n  hold: 5m\n  hold: 6m", 3, "alerts.hold: already set on line 2"),
    ("alerts:\n  hold: 5", 2, "expected a duration with its unit"),
    ("alerts:\n  hold: 0", 2, "must be above zero"),
    ("alerts:\n  hold: -5m", 2, "not `-5m`"),
    ("alerts:\n  hold:\n", 2, "not nothing"),
    ("alerts:\n  hold:5m", 1, "a space after each colon"),
    ("alerts:\n  kinds:\n    - skew\n    - spil", 4, "the nearest valid one is `spill`"),
    ("alerts: {min_severity: warn}", 1, "`warning`"),
    ("retention: {max_size: 5 apples}", 1, "expected a size"),
    ("severity: {warning_share: 20}", 1, "a percentage such as 20%"),
    ("metrics: {max_app_names: 1.000}", 1, "expected a whole number"),
    ("detectors: {skew: {data_ratio: .nan}}", 1, "expected a factor"),
    ("detectors: {skew: {enabled: maybe}}", 1, "expected true or false"),
    ("overrides:\n  - detectors: {}", 2, "needs `app_name`"),
    ("overrides:\n  - app_name: (", 2, "not a valid regular expression"),
    ("overrides:\n  - app_name: etl-*", 2, "looks like a shell pattern"),
    ("labels: {from_properties: {my-team: spark.team}}", 1, "labels.from_properties.my-team"),
    ("labels:\n  app_name_rules:\n    - pattern: (", 3, "labels.app_name_rules"),
    ("directories:\n  - ftp://host/logs", 2, "cannot read ftp://"),
    ("alertmanagers:\n  - localhost:9093", 2, "expected a URL"),
    ("alertmanagers:\n  - {url: 'http://localhost', username: me}", 2, "`username` and `password_file` go together"),
    ("\nserver: {tls_key_file: key.pem}", 2, "go together"),
    ("alerts:\n\thold: 5m", 2, "spaces, not tabs"),
    ("alerts:\n  hold:\u00a05m\n  kinds: []", 3, "no-break space"),
    ("alerts: {}\n---\nwatch: {}", 3, "a second YAML document"),
    ("alerts:\n  kinds: [skew\nwatch: {}", 3, "not valid YAML"),
])
def test_an_error_names_its_line_and_cause(config, text, line, message):
    path = config(text)
    run = sparkwatch("check-config", path, status=2)
    assert run.stderr.startswith(f"error: {path}:{line}: ") and message in run.stderr


def test_an_unreadable_file_is_named(tmp_path):
    assert "gone.yaml: No such file" in sparkwatch("check-config", tmp_path / "gone.yaml", status=2).stderr
    assert "Is a directory" in sparkwatch("analyze", "--config", tmp_path, SKEWED, status=2).stderr
