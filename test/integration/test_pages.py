"""The pages in Chromium, from the daemon and from a one-file report."""
import re
import subprocess

import pytest
from selenium.webdriver import Keys

from browser import Browser
from conftest import LOGS, sparkwatch
from made_logs import execution, operator, write_log
from prefix_proxy import PrefixProxy
from runs import append, arrive, run, split_at_skew
from servers import Alertmanager, Watch, Webhook, get, wait_for

NAME = "<img src=x onerror=alert(1)> & </script><!--<marquee>"
DESCRIPTION = "</title><marquee onstart='alert(2)'>&amp;</marquee>"
COLUMN = "<marquee>key</marquee>"
SELECTED = ".node[aria-selected=true]"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def browser(chromium):
    chromium.open("about:blank")
    chromium.resize(1440, 900)
    chromium.errors()
    return chromium


def skew_full_of_html():
    log = run(name=NAME).replace(b"Parcels by country and tier", DESCRIPTION.encode())
    return log.replace(b"merchant_id", COLUMN.encode())


def report(directory, *logs):
    path = directory / "report.html"
    path.write_text(sparkwatch("analyze", "--format", "html", *logs).stdout)
    return path.as_uri()


def check_the_skew_and_that_html_stays_text(browser):
    """From the query's page, through every other page."""
    def shows_as_text(selector, text):
        browser.shows(selector, text)
        assert browser.texts("img, marquee") == []

    browser.shows(f"{SELECTED}.marked", "SortMergeJoin")
    assert len(browser.texts(".node.marked")) == 1
    for part in f"{SELECTED} .flag", ".finding .summary", ".advice", ".span.selected":
        browser.has_in_view(part)
    browser.shows(".scatter .note", "task 11: 22 s, 153 MiB")
    shows_as_text("h1", DESCRIPTION)
    for part in SELECTED, ".finding .summary", ".advice", ".node-details":
        shows_as_text(part, COLUMN)
    assert NAME in browser.driver.title
    browser.click("button[value=outline]")
    shows_as_text(".line[aria-selected=true]", COLUMN)

    browser.click(".crumbs a")
    shows_as_text("h1", NAME)
    shows_as_text(".list", DESCRIPTION)
    browser.click("nav a[href$=applications]")
    shows_as_text(".list a", NAME)
    browser.press("input", "onerror absent")
    browser.shows(".notice", "No application matches")
    browser.click("nav a[href$=findings]")
    shows_as_text(".finding-row .application", NAME)
    shows_as_text(".finding-row .summary", COLUMN)
    assert browser.errors() == []


def test_an_alerts_link_leads_through_a_proxy_and_a_password_to_the_marked_node(browser, tmp_path):
    hashed = subprocess.run(["openssl", "passwd", "-6", "secret"], capture_output=True, text=True, check=True).stdout
    (tmp_path / "users").write_text(f"reader:{hashed}")
    with Webhook() as webhook, Alertmanager(tmp_path / "am", webhook) as alertmanager, \
            PrefixProxy("/tools/sparkwatch") as proxy, \
            Watch(tmp_path, "--alertmanager", alertmanager.url, "--external-url", proxy.url, "--history-server",
                  f"{proxy.url}/history", config={"server": {"credentials_file": "users"}}) as watch:
        proxy.target = watch
        arrive(watch.logs, skew_full_of_html())
        [alert, *_] = wait_for(webhook.alerts)
        link = alert["annotations"]["sparkwatch_url"]
        assert link.startswith(proxy.url + "/#/query?") and get(link)[0] == 401
        watch.finished(1)

        # Signs in as at the browser's prompt, which a test cannot reach.
        browser.open(proxy.url.replace("://", "://reader:secret@") + "/")
        browser.shows(".finding-row")
        browser.open(link)
        browser.shows(".page-head", "37 s")
        assert browser.texts(f".page-head a[href='{alert['annotations']['history_query_url']}']")
        check_the_skew_and_that_html_stays_text(browser)


def test_html_stays_text_in_a_report(browser, tmp_path):
    browser.open(report(tmp_path, arrive(tmp_path / "logs", skew_full_of_html())))
    browser.click(".finding-row")
    check_the_skew_and_that_html_stays_text(browser)


def test_pages_follow_a_running_job_and_say_what_they_cannot_show(browser, tmp_path):
    with PrefixProxy("/ui") as proxy, Watch(tmp_path) as watch:
        proxy.target = watch.ready()
        browser.open(f"{proxy.url}/#/findings?app_name=orders")
        browser.shows(".notice", "No finding matches")
        arrive(watch.logs, run(name="another job"))
        watch.finished(1)
        start, rest = split_at_skew(run(name="orders 2027-01-02"))
        log = arrive(watch.logs, start, "orders.inprogress")
        browser.shows(".finding-row", "orders 2027-01-02")
        assert len(browser.texts(".finding-row")) == 1

        browser.click(".finding-row")
        browser.shows("h1 .badge", "running")
        browser.shows(f"{SELECTED}.marked", "SortMergeJoin")
        append(log, rest)
        browser.shows("h1 .badge[hidden]", "completed")
        browser.shows(f"{SELECTED}.marked", "SortMergeJoin")
        assert browser.errors() == []

        proxy.target = None
        browser.shows(".banner", "status 502")
        assert browser.texts(SELECTED)
        proxy.target = watch
        browser.open(re.sub(r"finding=\w+", "finding=0123456789abcdef", browser.driver.current_url))
        browser.shows(".banner", "withdrawn")
        browser.open(f"{proxy.url}/#/query?application=0123456789abcdef&query=2")
        browser.shows(".notice", "This link has expired")


def test_a_reports_findings_are_filtered_and_a_slow_executor_stands_out_on_a_phone(browser, tmp_path):
    def fits():
        return browser.run("return document.documentElement.scrollWidth <= innerWidth")

    browser.resize(360, 740)
    browser.open(report(tmp_path, LOGS / "samples", LOGS / "cases/straggler-executor.zstd"))
    browser.shows(".finding-row", "Fan-out")
    offered = browser.run("return [...document.querySelector('[aria-label=Kind]').options].map(each => each.value)")
    assert set(offered) == {"", *re.findall(r"^## ([a-z_]+)$", sparkwatch("explain", "--markdown").stdout, re.M)}
    browser.press("main", "/")
    browser.press("input:focus", "HOST slow")
    browser.shows(".finding-list li:only-child", "slow executor")
    assert fits()

    browser.click(".finding-row")
    browser.shows(".legend .series-0", "executor 2")
    browser.shows(".task")
    heights = browser.run("return [...document.querySelectorAll('.task')].map(each => [each.getBBox().y, "
                          "each.matches('.series-0')])")
    assert [blamed for _, blamed in sorted(heights)] == [True] * 4 + [False] * 92
    browser.shows(SELECTED, "Scan parquet")
    assert fits()
    browser.click(".advice .copy button:last-child")
    browser.press(".find input", Keys.CONTROL + "v")
    wait_for(lambda: browser.run("return document.activeElement.value") == "--conf spark.speculation=true")
    assert browser.errors() == []


def test_a_spill_is_given_by_one_measure_and_its_size_on_disk_is_named(browser, tmp_path):
    browser.open(report(tmp_path, LOGS / "samples/spilling-sort.zstd"))
    browser.click(".finding-row")
    for part in SELECTED, ".page-head", ".tasks":
        browser.shows(part, "912 MiB")
    browser.shows(".tasks", "Spill on disk")


def test_the_keyboard_walks_a_large_plan_whose_shared_subplan_is_drawn_once(browser, tmp_path):
    small = operator("Filter isnotnull(needle#1)", operator("Range (0, 9)"))
    shared = operator("BroadcastExchange mode", small, rows=1)
    plan = operator("Range (0, 1000)")
    for number in range(50):
        side = operator("ReusedExchange", shared) if number else shared
        plan = operator(f"BroadcastHashJoin [key_{number}#2], [id#1], Inner, BuildRight", plan, side)
    browser.open(report(tmp_path, write_log(tmp_path / "log", execution(0, plan, values={1: 9}))))
    browser.click(".list a")
    browser.shows(".node.folded", "shared ×50")
    assert len(browser.texts(".node.pointer")) == 49 and "needle" not in str(browser.texts(".node"))

    browser.press(".find input", "needle" + Keys.ENTER)
    browser.shows(SELECTED, "needle")
    browser.has_in_view(SELECTED)
    for key, reached in (Keys.UP, "BroadcastExchange"), (Keys.ENTER, "2 more"), (Keys.UP, "key_0"), (Keys.UP, "key_1"):
        browser.press(".frame", key)
        browser.shows(SELECTED, reached)
    browser.click("button[value=outline]")
    browser.press(".outline", Keys.HOME)
    browser.shows(".node-details", "key_49")
    assert str(browser.texts(".line")).count("needle") == 1
    assert browser.errors() == []


def test_a_report_of_input_that_was_not_read_gives_no_all_clear(browser, tmp_path):
    (tmp_path / "report.html").write_text(sparkwatch("analyze", "--format", "html", tmp_path / "gone", status=3).stdout)
    browser.open((tmp_path / "report.html").as_uri())
    browser.shows(".notice", "That is no all-clear")
