"""The fleet, job, comparison and run pages in a browser, from the daemon and from a one-file report."""
import json
import time
from dataclasses import replace

import pytest
from selenium.webdriver.support.select import Select

from conftest import LOGS
from made_history import DAY, nightly
from made_queries import report, report_data
from made_steps import MadeRun
from runs import arrive, run
from servers import Watch, wait_for

CONFIG = {"prices": {"core_hour": 1000},
          "labels": {"from_patterns": [{"label": "team", "app_name": "(ads|risk)-.*", "value": "\\1"}]}}
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """The address of the daemon's pages and of a report, both on the same logs."""
    home = tmp_path_factory.mktemp("fleet")
    runs = nightly("risk-limits", 20, first=time.time() - 19.5 * DAY)
    runs[15] = replace(runs[15], fails=True)
    runs[-1] = replace(runs[-1].doubled("plan"), settings={"spark.sql.autoBroadcastJoinThreshold": MARKUP})
    with Watch(home, config=CONFIG) as watch:
        for each in runs:
            each.write(watch.logs)
        for hours in 2, 4, 6:
            MadeRun("ads-clicks", ago=hours * 3600).wait(3000).job().end().write(watch.logs / f"clicks-{hours}")
        arrive(watch.logs, run("failures/failed-cast", ago=600))
        wait_for(lambda: watch.finished(24).findings(kind="regression"))
        yield {"daemon": watch.url + "/",
               "report": report(home, "--config", watch.config_file, watch.logs, command="jobs")}


@pytest.fixture(params=["daemon", "report"])
def front_page(request, fleet, browser):
    browser.open(fleet[request.param])
    browser.shows(".ranking a", "risk-limits")
    return browser


def open_job(browser, name):
    browser.click(f".ranking a[title={name}]")
    browser.shows("h1", name)


def choose(browser, label, index):
    Select(browser.driver.find_element("css selector", f"select[aria-label='{label}']")).select_by_index(index)


def edges(browser, selector):
    browser.shows(selector)
    return browser.run("""return [...document.querySelectorAll(arguments[0])].map(each => {
        const {left, right, top, bottom} = each.getBoundingClientRect();
        return {left, right, top, bottom}})""", selector)


def test_the_fleet_puts_a_failure_first_and_ranks_jobs_and_teams(front_page):
    browser = front_page
    browser.shows(".attention li:first-child", "failed-cast")
    assert browser.texts(".attention .application").count("ads-clicks") == 1
    browser.shows(".attention .finding-row .heading", "ads-clicksin 3 runs")
    assert browser.texts(".ranking a")[0] == "ads-clicks" and browser.texts("tbody tr:first-child .trend span")
    browser.shows(".ranking .name", "1 failed1 regression")
    browser.click(".costs button[value=team]")
    browser.shows(".ranking th", "Team")
    assert browser.texts(".ranking a") == ["ads", "risk"]
    browser.click(".ranking a[href$=risk]")
    browser.shows(".chip", "team=risk")
    assert browser.texts(".ranking a") == ["risk-limits"] and browser.texts(".costs dd")[:2] == ["1", "20"]
    assert browser.errors() == []


def test_a_really_failed_run_opens_with_its_error_and_its_failed_stage(front_page):
    browser = front_page
    browser.click(".attention li:first-child a")
    browser.shows(".verdict", "It failed after")
    browser.shows(".verdict li:first-child", "CAST_INVALID_INPUT")
    browser.shows(".run-findings .critical .error-message", "'n/a'")
    browser.shows(".of-queries .span.failed")
    browser.click(".of-path .span.critical, .of-path .span.warning")
    browser.shows("h1", "Total weights")
    browser.shows(".task.failed")
    assert browser.errors() == []


def test_a_jobs_page_marks_its_runs_against_the_usual_range(front_page):
    browser = front_page
    open_job(browser, "risk-limits")
    assert browser.run("return [...document.querySelectorAll('.run-chart a')].map(each => each.className)") == \
        [""] * 15 + ["failed"] + [""] * 3 + ["warning replanned"]
    [band], [point] = edges(browser, ".run-chart .warning i"), edges(browser, ".run-chart .warning b")
    assert point["bottom"] < band["top"] < band["bottom"]
    browser.shows(".job-sizing", "kept 8 cores 95% busy")
    browser.click(".run-chart .failed")
    browser.shows(".verdict", "It failed after")
    browser.click("nav a[href$=fleet]")
    open_job(browser, "ads-clicks")
    browser.shows(".standing .finding-row", "in 3 runs")
    browser.click(".standing .finding-row")
    browser.has_in_view(".run-findings .finding")
    assert browser.errors() == []


def test_any_two_runs_are_compared_in_one_click(front_page):
    browser = front_page
    open_job(browser, "risk-limits")
    browser.click(".runs tr:first-child .button")
    browser.shows(".query-change .changes", "BroadcastHashJoin → SortMergeJoin")
    browser.shows(".settings", f"not set → {MARKUP}")
    browser.shows(".headline", "more")
    assert browser.texts("img") == []

    browser.driver.back()
    browser.shows(".runs select")
    choose(browser, "Compare with", 5)
    wait_for(lambda: not browser.texts(".runs tr:nth-child(5) .button"))
    browser.click(".runs tr:nth-child(9) .button")
    browser.shows(".headline", "The second run failed")
    browser.shows(".query-change .badge", "failed after")
    browser.shows(".banner", "not compared")
    assert browser.texts(".moved, .settings") == []
    choose(browser, "After", 0)
    browser.shows(".query-change .changes", "SortMergeJoin")
    assert browser.errors() == []


def test_every_view_fits_a_phone(front_page):
    browser = front_page
    browser.resize(390, 740)
    for click, part in [("h1", ".attention"), (".ranking a[title=risk-limits]", ".run-chart"),
                        (".runs tr:first-child .button", ".query-change"), (".side a", ".of-queries .span")]:
        browser.click(click)
        assert all(0 <= each["left"] and each["right"] <= 390 for each in edges(browser, part)) and browser.fits(), part


def test_a_pair_that_had_no_room_in_the_report_still_has_its_totals(browser, tmp_path):
    for each in nightly("orders", 40):
        each.write(tmp_path / "logs")
    url = report(tmp_path, tmp_path / "logs", command="jobs")
    [(key, job)] = report_data((tmp_path / "report.html").read_text())["jobs"].items()
    browser.open(f"{url}#/compare?job={key}&before={job['runs'][-1]['key']}&after={job['runs'][0]['key']}")
    browser.shows(".banner code", "sparkwatch compare")
    assert browser.texts(".totals tbody th")[:2] == ["Duration", "Held"]


def test_idle_cores_line_up_with_the_queries_also_on_paper(browser, tmp_path):
    made = MadeRun().wait(40)
    number = made.begin("Load")
    made.job(tasks=2, seconds=30, properties={"spark.sql.execution.id": str(number)}).finish(number).wait(30).end()
    browser.open(report(tmp_path, made.write(tmp_path / "log")))
    browser.shows(".over-time .legend", "idle: too few tasks")
    browser.shows(".critical-path tr:first-child", "30 s30%")
    for width, media in (1440, ""), (720, "print"):
        browser.resize(width, 900)
        browser.emulate(media)
        [plot], [query] = edges(browser, ".core-chart"), edges(browser, ".of-queries .span")
        across = plot["right"] - plot["left"]
        assert [(query[edge] - plot["left"]) / across for edge in ("left", "right")] == \
            pytest.approx([0.4, 0.7], abs=0.01)
        colours = browser.run("""return arguments[0].map(([x, y]) =>
            [...document.querySelectorAll('.area')].reverse().find(area => area.isPointInFill(new DOMPoint(x, y)))
                .classList[1])""", [[0.2, 0.1], [0.5, 0.1], [0.5, 0.9], [0.9, 0.5]])
        assert colours == ["part-no_job", "part-busy", "part-few_tasks", "part-no_job"]


def test_a_running_streams_charts_follow_its_batches(browser, tmp_path):
    made = MadeRun(ago=300).start_stream(MARKUP)
    for number in range(10):
        made.batch(1, trigger=2, state=100 * number, backlog=0)
    with Watch(tmp_path) as watch:
        log = made.write(watch.logs / "orders.inprogress")
        browser.open(watch.url + "/#/applications")
        browser.click(".list a")
        browser.shows(".stream header", "10 batches")
        written = len(made.events)
        made.batch(9, state=5000, backlog=700)
        with log.open("a") as stream:
            stream.writelines(json.dumps(event) + "\n" for event in made.events[written:])
        browser.shows(".stream header", "11 batches")
        assert browser.texts(".stream figcaption b")[:3] == ["9.0 s", "700", "5,000"] and not browser.texts("img")
        assert browser.errors() == []


def test_a_recorded_stream_has_its_batch_times_and_its_state(browser, tmp_path):
    browser.open(report(tmp_path, LOGS / "cases/stream-hot-key.zstd"))
    browser.shows(".stream header", "15 batches")
    assert {"Batch time", "Rows a second", "State: rows"} <= set(browser.texts(".stream h3"))
    [curve] = edges(browser, ".stream figure:first-child .curve")
    assert curve["bottom"] - curve["top"] > 10 and curve["right"] - curve["left"] > 200
