"""What every integration test shares: the binary, and the recorded logs."""
import json
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from browser import Browser
    from buckets import Bucket

ROOT = Path(__file__).resolve().parents[2]
LOGS = ROOT / "test" / "logs"
SAMPLES = LOGS / "samples"
BINARY = Path(os.environ.get("SPARKWATCH", ROOT / "build" / "sparkwatch")).resolve()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--update-snapshots", action="store_true", help="rewrite test/snapshots from what is printed now")
    parser.addoption("--firefox", action="store_true", help="open the pages in Firefox, and not in Chromium")


def sparkwatch(*arguments: object, status: int = 0, **options: Any) -> "subprocess.CompletedProcess[str]":
    """Runs a command to its end and checks its exit status."""
    options.setdefault("stdout", subprocess.PIPE)
    run = subprocess.run([str(BINARY), *map(str, arguments)], stderr=subprocess.PIPE, encoding="utf-8", timeout=120,
                         **options)
    assert run.returncode == status, run.stderr
    return run


def analyze(*arguments: object, status: int = 0) -> list[dict[str, Any]]:
    """The applications in the JSON report."""
    report = json.loads(sparkwatch("analyze", "--format", "json", *arguments, status=status).stdout)
    return list(report["applications"])


def plain_log(path: Path) -> bytes:
    """The lines of a recorded zstd log."""
    return subprocess.run(["zstd", "-dc", str(path)], capture_output=True, check=True).stdout


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    """Keeps a daemon that is given no --state-dir out of the user's own state, and any command off their cluster."""
    for name in "HADOOP_CONF_DIR", "YARN_CONF_DIR":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def bucket() -> Iterator["Bucket"]:
    from buckets import Bucket  # here, since that module imports this one
    with Bucket() as started:
        yield started


@pytest.fixture
def conf(bucket: "Bucket", tmp_path: Path) -> Path:
    """A spark-defaults.conf that reaches the bucket as s3a://logs."""
    from buckets import s3_properties, write_conf
    return write_conf(tmp_path / "spark-defaults.conf", s3_properties(bucket.url))


@pytest.fixture(scope="module")
def started_browser(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Iterator["Browser"]:
    from browser import Chromium, Firefox
    profile = tmp_path_factory.mktemp("profile")
    with Firefox(profile) if request.config.getoption("--firefox", False) else Chromium(profile) as started:
        yield started


@pytest.fixture
def browser(started_browser: "Browser") -> "Browser":
    started_browser.open("about:blank")
    started_browser.resize(1440, 900)
    started_browser.emulate()
    started_browser.errors()
    return started_browser
