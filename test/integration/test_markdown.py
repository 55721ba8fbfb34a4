"""`--format markdown`, as GitHub's own parser reads it, and the gate on a rise."""
import html
import re
import subprocess
from dataclasses import replace

import pytest
from conftest import LOGS, SAMPLES, sparkwatch
from made_history import MONDAY, MadeRun

BASE = MadeRun("orders", MONDAY)
HOSTILE = "<img src=x> [a](http://b.example) www.c.example @team #12 **d** | e ``` </details> f@g.example"


def rendered(command, *arguments, status=0):
    markdown = sparkwatch(command, "--format", "markdown", *arguments, status=status).stdout
    assert len(markdown) < 65_536
    return subprocess.run(["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"],
                          input=markdown, capture_output=True, encoding="utf-8", check=True).stdout


def heading(page):
    return re.match("<h2>sparkwatch: (.*)</h2>", page)[1]


def test_analyze_opens_with_the_verdict_and_has_the_worst_run_first(tmp_path):
    healthy = BASE.write(tmp_path)
    assert heading(rendered("analyze", healthy)) == "No problems found in 1 run"
    page = rendered("analyze", healthy, SAMPLES / "skewed-join.zstd", "--fail-on", "warning", status=1)
    assert re.fullmatch(r"1 warning.* in 2 runs", heading(page))
    assert re.findall("<h3>(.*)</h3>", page)[1] == "orders"
    assert "<code>merchant_id</code>" in page and "<li>Fix: " in page


def test_what_was_not_read_is_no_all_clear(tmp_path):
    assert heading(rendered("analyze", replace(BASE, has_end=False).write(tmp_path))) == (
        "No findings in 1 run, 1 failed or incomplete")
    page = rendered("analyze", BASE.write(tmp_path), tmp_path / "missing", status=3)
    assert "No problems" not in page and "Could not read" in page
    assert "1 input could not be read" in rendered("jobs", BASE.write(tmp_path), tmp_path / "missing", status=3)


def test_compare_opens_with_the_gate():
    fixed, skewed = LOGS / "pairs/hot-shippers-fixed.zstd", LOGS / "pairs/hot-shippers.zstd"
    page = rendered("compare", fixed, skewed, "--fail-on", "warning", status=1)
    assert heading(page).startswith("Failed. ") and "<strong>new warning</strong> <code>skew</code>" in page
    assert re.findall(r"<tr>\n<td>(.*)</td>", page) == ["time", "core time", "shuffle"]
    assert heading(rendered("compare", skewed, skewed, "--fail-on", "warning")).startswith("Passed. No new findings")
    assert heading(rendered("compare", skewed, skewed)).startswith("No new findings")


@pytest.mark.parametrize("command", ["analyze", "compare", "jobs"])
def test_text_from_a_log_stays_text(tmp_path, command):
    log = MadeRun(HOSTILE, MONDAY, hot_task=6, tables=("orders", "x`<b>`@y``<i>")).write(tmp_path / "after")
    page = rendered(command, *[BASE.write(tmp_path / "before")] * (command == "compare"), log)
    assert set(re.findall(r"<(\w+)", page)) <= {"h2", "h3", "p", "ul", "li", "strong", "code", "pre", "table", "thead",
                                                "tbody", "tr", "th", "td", "details", "summary"}
    assert page.count("</details>") == (command == "compare")
    assert not re.search(r"[@#]\w", re.sub(r"<code.*?</code>", "", page, flags=re.DOTALL))
    assert HOSTILE.partition("//")[2] in html.unescape(page).replace("\u2060", "")


def test_many_long_names_fit_in_a_comment(tmp_path):
    for number in range(40):
        run = MadeRun(f"job{number}x" + "@" * 5000, MONDAY, hot_task=6, tables=(f"t{number}x" * 200, "d"))
        run.write(tmp_path / "after")
    assert "the other 30 runs" in rendered("analyze", tmp_path / "after")
    assert "the first 25 of 40" in rendered("jobs", tmp_path / "after")
    assert rendered("compare", BASE.write(tmp_path), tmp_path / "after").endswith("</details>\n")


@pytest.mark.parametrize(("after", "limit", "reason"), [
    (replace(BASE, slowness=1.3), "time=20%", "time rose from 10m 0s to 13m 0s"),
    (replace(BASE, slowness=1.1), "time=20%", None),
    (replace(BASE, slowness=1.001), "time=0%", None),  # under 2 s
    (replace(BASE, executors=4), "time=20%", None),
    (replace(BASE, executors=4), "core-time=20%", "core time rose"),
    (replace(BASE, slowness=0.5, fails=True), "time=20%", "failed"),
], ids=range(6))
def test_compare_gates_on_a_rise(tmp_path, after, limit, reason):
    run = sparkwatch("compare", "--max-rise", limit, BASE.write(tmp_path / "a"), after.write(tmp_path / "b"),
                     status=int(reason is not None))
    assert reason in run.stderr if reason else run.stderr == ""


def test_compare_gates_on_shuffle_and_refuses_a_bad_limit():
    small, large = LOGS / "formats/workload.zstd", SAMPLES / "skewed-join.zstd"
    limits = "--max-rise", "time=1e6%", "--max-rise", "shuffle=50%"
    assert "shuffle rose" in sparkwatch("compare", small, large, *limits, status=1).stderr
    sparkwatch("compare", large, large, *limits)
    for limit in "time=20", "time", "time=%", "time=-1%", "time=nan%", "spill=20%":
        assert "`time=20%`" in sparkwatch("compare", small, large, "--max-rise", limit, status=2).stderr
