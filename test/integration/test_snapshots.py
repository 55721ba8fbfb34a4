"""Whole text reports, as users see them. After a change, run `./dev test --update-snapshots` and read the diff."""
import pytest

from conftest import LOGS, ROOT, sparkwatch

SNAPSHOTS = ROOT / "test" / "snapshots"
COMMANDS = {
    **{f"analyze/{log.stem}": ["analyze", log.relative_to(LOGS)]
       for folder in ("cases", "samples") for log in sorted((LOGS / folder).glob("*.zstd"))},
    **{f"plan/{log.stem}": ["plan", log.relative_to(LOGS)] for log in sorted((LOGS / "samples").glob("*.zstd"))},
    "plan/workload": ["plan", "--all", "formats/workload.zstd"],
    "compare/fixed": ["compare", "changes/before.zstd", "changes/after.zstd"],
    "compare/undone": ["compare", "changes/after.zstd", "changes/before.zstd"],
    "compare/repeated": ["compare", "changes/before.zstd", "changes/repeat.zstd"],
    "explain/kinds": ["explain"],
    "explain/skew": ["explain", "skew"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_text_is_as_last_read(name, request):
    text, snapshot = sparkwatch(*COMMANDS[name], cwd=LOGS).stdout, SNAPSHOTS / f"{name}.txt"
    if request.config.getoption("--update-snapshots", False):
        snapshot.parent.mkdir(parents=True, exist_ok=True)
        snapshot.write_text(text, encoding="utf-8")
    assert text == snapshot.read_text(encoding="utf-8")


def test_no_snapshot_is_left_over():
    assert {str(path.relative_to(SNAPSHOTS).with_suffix("")) for path in SNAPSHOTS.rglob("*.txt")} == set(COMMANDS)
