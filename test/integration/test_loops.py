"""A problem that the queries of a loop have again and again is one finding."""
from pathlib import Path

import pytest

from conftest import analyze, sparkwatch
from made_logs import Json, write_log
from made_queries import html_report, marked, page_of, small_query
from runs import arrive
from servers import Watch

SLOW_MS = [30_000, 90_000, 0, 40_000]


def loop(path: Path, slow_ms: list[int], in_loop: bool = True) -> Path:
    return write_log(path / "log", *(small_query(number, 0, slow_task_ms=ms, in_loop=in_loop)
                                     for number, ms in enumerate(slow_ms)))


def skews(log: Path) -> list[Json]:
    return [finding for finding in analyze(log)[0]["findings"] if finding["kind"] == "skew"]


def test_a_loop_has_the_first_id_the_worst_words_and_all_the_costs(tmp_path: Path) -> None:
    apart = sorted(skews(loop(tmp_path, SLOW_MS, in_loop=False)), key=lambda each: each["execution_id"])
    assert [each["occurrences"] for each in apart] == [1, 1, 1]
    [whole] = skews(loop(tmp_path, SLOW_MS))
    assert (whole["id"], whole["occurrences"], whole["execution_id"]) == (apart[0]["id"], 3, 1)
    assert whole["summary"] == apart[1]["summary"] + ", in the worst of 3 queries that had this"
    assert whole["lost_seconds"] == pytest.approx(sum(each["lost_seconds"] for each in apart))


def test_reports_show_the_plan_of_the_worst_round(tmp_path: Path) -> None:
    log = loop(tmp_path, SLOW_MS)
    text = sparkwatch("analyze", log).stdout
    assert text.count("[skew]") == 1 and "execution 1, stage 1" in text and "^^^" in text
    assert [each["query_key"] for each in html_report(log)["findings"] if each["kind"] == "skew"] == [1]


def test_watch_agrees_and_its_page_opens_on_the_worst_round(tmp_path: Path) -> None:
    log = loop(tmp_path, SLOW_MS)
    [expected] = skews(log)
    arrive(tmp_path / "logs", log.read_bytes())
    with Watch(tmp_path) as watch:
        [found] = watch.finished(1).findings(kind="skew")
        for key in "id", "summary", "occurrences", "lost_seconds":
            assert found[key] == expected[key]
        assert found["query_key"] == 1 and marked(page_of(watch, found), found)
        # An alert from the first round still links to that.
        assert marked(page_of(watch, found | {"query_key": 0}), found)
