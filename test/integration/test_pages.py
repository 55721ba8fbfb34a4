"""The pages in a browser, from the daemon and from a one-file report."""
import json
import re
import subprocess

from selenium.webdriver import Keys

from conftest import LOGS, sparkwatch
from made_logs import SQL, execution, operator, write_log
from made_queries import report, report_data
from made_runs import Cluster, Query, Stage
from made_steps import MadeRun
from prefix_proxy import PrefixProxy
from runs import append, arrive, run, split_at_skew
from servers import Alertmanager, Watch, Webhook, get, wait_for

NAME = "<img src=x onerror=alert(1)> & </script><!--<marquee>"
DESCRIPTION = "</title><marquee onstart='alert(2)'>&amp;</marquee>"
COLUMN = "<marquee>key</marquee>"
SELECTED = ".node[aria-selected=true]"


def skew_full_of_html():
    log = run(name=NAME).replace(b"Parcels by country and tier", DESCRIPTION.encode())
    return log.replace(b"merchant_id", COLUMN.encode())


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
    browser.click(".crumbs a")
    shows_as_text(".crumbs", "Fleet")
    browser.click("nav a[href$=fleet]")
    shows_as_text(".list a", "onerror")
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
    browser.resize(360, 740)
    browser.open(report(tmp_path, LOGS / "samples", LOGS / "cases/straggler-executor.zstd") + "#/findings")
    browser.shows(".finding-row", "Fan-out")
    offered = browser.run("return [...document.querySelector('[aria-label=Kind]').options].map(each => each.value)")
    assert set(offered) == {"", *re.findall(r"^## ([a-z_]+)$", sparkwatch("explain", "--markdown").stdout, re.M)}
    browser.press("main", "/")
    browser.press("input:focus", "HOST slow")
    browser.shows(".finding-list li:only-child", "slow executor")
    assert browser.fits()

    browser.click(".finding-row")
    browser.shows(".legend .series-0", "executor 2")
    browser.shows(".task")
    heights = browser.run("return [...document.querySelectorAll('.task')].map(each => [each.getBBox().y, "
                          "each.matches('.series-0')])")
    assert [blamed for _, blamed in sorted(heights)] == [True] * 4 + [False] * 92
    browser.shows(SELECTED, "Scan parquet")
    assert browser.fits()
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


def test_a_runs_page_opens_with_the_text_reports_verdict_and_account(browser, tmp_path):
    log = Cluster(heap_used=2**28, settings={"spark.executor.memory": "8g"}).run(
        tmp_path / "log", Query([Stage([20] * 63 + [60])], pause=200))
    (tmp_path / "config.yaml").write_text("prices: {core_hour: 2, currency: EUR}\nalerts: {min_lost: 7m}")
    flags = "--config", tmp_path / "config.yaml"
    text = " ".join(sparkwatch("analyze", *flags, log).stdout.split())
    with Watch(tmp_path / "watch", config={"prices": {"core_hour": 2, "currency": "EUR"},
                                           "alerts": {"min_lost": "7m"}}) as watch:
        arrive(watch.logs, log.read_bytes())
        [listed] = json.loads(get(watch.finished(1).url + "/api/v1/applications")[1])["applications"]
        for url in report(tmp_path, *flags, log), f"{watch.url}/#/application?application={listed['key']}":
            browser.resize(390, 740)
            browser.open(url)
            browser.shows(".verdict", re.search(r"would save about .*? EUR\)", text)[0])
            browser.shows(".account", re.search(r"(\d+% no query)", text)[1])
            browser.shows(".account", "Busy " + re.search(r"busy (\d+%)", text)[1])
            browser.shows(".memory", re.search(r"memory (8.0 GiB of heap .*? was \d+ MiB)", text)[1])
            browser.shows(".sizes", "128 cores" + re.search(r"(\d+m \d+s) on 128 cores", text)[1])
            assert browser.fits()
            browser.shows(".finding-row .cost", "core-hours")
            browser.click(".finding-row")
            browser.has_in_view(".run-findings .finding")
            browser.shows(".alert-note", "sends no alert")
    assert browser.errors() == []


def test_a_mostly_idle_run_gets_no_all_clear(browser, tmp_path):
    url = report(tmp_path, Cluster(executors=1).run(tmp_path / "log", Query([Stage([1] * 8)], pause=5)))
    browser.open(url)
    browser.shows(".verdict", "but it was mostly idle")
    browser.open(url + "#/findings")
    browser.shows(".notice", "That is no all-clear")


def test_a_streams_finding_shows_on_the_batch_that_it_names(browser, tmp_path):
    browser.open(report(tmp_path, LOGS / "cases/stream-hot-key.zstd"))
    browser.shows(".list .badge", "worst skew")
    assert len(browser.texts(".list .tag")) == 15
    browser.click(".of-stages .span.warning")
    browser.shows(".crumbs", "batch 0")
    browser.shows(".finding .summary", "in batch 0")
    browser.shows(".span.selected.warning")


def test_a_stage_and_its_operator_stay_selected_and_the_zoom_outlasts_a_change_of_view(browser, tmp_path):
    browser.open(report(tmp_path, LOGS / "samples/skewed-join.zstd"))
    browser.click(".finding-row")
    browser.shows(SELECTED, "SortMergeJoin")
    browser.press("select[aria-label=Stage]", Keys.HOME)
    browser.shows(SELECTED, "Scan")
    stage = re.search(r"stage=[\d.]+", browser.driver.current_url)[0]
    browser.press(".frame", Keys.UP + "--")
    wait_for(lambda: "node=" in browser.driver.current_url)
    assert stage in browser.driver.current_url
    zoom = "return document.querySelector('.canvas').style.transform"
    before = browser.run(zoom)
    for view in "outline", "both", "graph":
        browser.click(f"button[value={view}]")
        browser.shows(f".showing-{view} .canvas")
    assert browser.run(zoom) == before


def test_a_selected_operator_is_followed_when_its_running_query_is_planned_again(browser, tmp_path):
    made, scan = MadeRun(), operator("Filter isnotnull(needle#1)", operator("Range (0, 9)"))
    number = made.begin(plan=operator("Sort [id#2 ASC]", scan))
    made.job(seconds=30, spill=2**33, properties={"spark.sql.execution.id": str(number)}).wait(5).job()
    with Watch(tmp_path) as watch:
        log = made.write(watch.logs / "orders.inprogress")
        browser.open(watch.url + "/#/findings?kind=spill")
        browser.click(".finding-row")
        browser.press(".find input", "needle" + Keys.ENTER)
        browser.shows(SELECTED, "needle")
        written = len(made.events)
        made.add(SQL + "SQLAdaptiveExecutionUpdate", executionId=number,
                 sparkPlanInfo=operator("Sort [id#2 ASC]", operator("Coalesce 1", scan))).finish(number).end()
        append(log, "".join(json.dumps(event) + "\n" for event in made.events[written:]).encode())
        browser.shows(".node", "Coalesce")
        browser.shows(SELECTED, "needle")


def test_a_large_plan_leads_to_its_joins_and_tables_and_can_be_read_on_a_phone_and_on_paper(browser, tmp_path):
    plan = operator("Range (0, 1000)")
    for number in range(30):
        side = operator("Scan parquet shop.item[id#1]") | {"nodeName": "Scan parquet shop.item"}
        plan = operator(f"BroadcastHashJoin [item_{number}#2], [id#1], Inner, BuildRight", plan,
                        operator("Range (0, 9)") if number else side)
    fused = operator("WholeStageCodegen (1)", operator("Project [id#1]", plan))
    fused["metrics"] = [{"name": "duration", "accumulatorId": 1, "metricType": "timing"}]
    browser.open(report(tmp_path, write_log(tmp_path / "log", execution(0, fused, values={1: 900}))))
    browser.click(".list a")
    browser.click(".hottest button")
    browser.shows(".node-details h3", "BroadcastHashJoin")
    browser.shows("aside:focus", "Operators of codegen 1")
    browser.press(".find input", "item" + Keys.ENTER)
    browser.shows(SELECTED, "Scan parquet")

    browser.resize(390, 740)
    browser.click("button[value=outline]")
    browser.shows(".line")
    assert browser.run("""return [...document.querySelectorAll('.line b')].every(name =>
        name.getBoundingClientRect().right <= name.parentNode.getBoundingClientRect().right)""")

    browser.resize(720, 1000)
    browser.emulate("print", "dark")
    browser.run("dispatchEvent(new Event('beforeprint'))")
    assert len(browser.texts(".printed .line")) == 62
    assert browser.run("""const outline = document.querySelector('.printed .outline');
        return [outline.clientHeight > 62 * 20, getComputedStyle(document.body).backgroundColor]""") == \
        [True, "rgb(255, 255, 255)"]


def test_a_task_that_speculation_beat_is_in_the_plot(browser, tmp_path):
    browser.open(report(tmp_path, LOGS / "cases/straggler-transient.zstd"))
    browser.click(".finding-row")
    browser.shows(".scatter .note", "killed after 15 s")
    browser.shows(".task-plot figcaption", "97 attempts of 96 tasks")


def test_back_finds_a_list_as_it_was_left_and_no_rows_stay_under_another_filter(browser, tmp_path):
    with PrefixProxy("/ui") as proxy, Watch(tmp_path) as watch:
        proxy.target = watch
        for attempt in range(1, 61):
            MadeRun("" if attempt == 1 else "Économie", app_id="app-7", attempt=attempt, ago=9000 - 60 * attempt) \
                .end().write(watch.logs / f"log-{attempt}")
        watch.finished(60)
        browser.resize(390, 740)
        browser.open(f"{proxy.url}/#/applications")
        browser.click(".more")
        browser.shows("tr:nth-child(60)", "app-7, attempt 1 ")
        assert "h ago" in browser.driver.find_element("css selector", "tr:nth-child(60)").text
        place = browser.run("scrollTo(0, 1e6); return scrollY")
        browser.click("tr:nth-child(60) a")
        browser.shows("h1", "app-7")
        proxy.target = None
        browser.driver.back()
        browser.shows(".banner.stale", "loaded earlier")
        assert len(browser.texts("tbody tr")) == 60 and browser.run("return scrollY") == place > 0

        browser.press("input", "éCONOMIE")
        browser.shows(".notice", "could not be loaded")
        assert browser.texts("tbody tr") == []
        proxy.target = watch
        browser.shows("tr:last-child", "app-7, attempt 2 ")


def test_a_run_that_died_does_not_look_as_if_it_were_running(browser, tmp_path):
    made = MadeRun(ago=9000)
    made.job(tasks=24, done=8, ends=False, properties={"spark.sql.execution.id": str(made.begin())})
    with Watch(tmp_path) as watch:
        made.write(watch.logs / "orders.inprogress", silent=8000)
        browser.open(watch.finished(1).url + "/#/applications")
        browser.click(".list a")
        browser.shows(".list .badge.unfinished")
        assert browser.texts(".badge.running") == []


def test_a_missing_directory_is_named_and_search_finds_the_words_that_rows_show(browser, tmp_path):
    with Watch(tmp_path) as watch:
        arrive(watch.logs, run("samples/join-fanout"))
        watch.finished(1).logs.rename(tmp_path / "moved")
        for url in watch.url + "/", report(tmp_path, tmp_path / "moved"):
            browser.open(url + "#/findings?search=WARNING+fan-out")
            browser.shows(".finding-row", "Fan-out")
        browser.open(watch.url + "/#/findings?kind=absent")
        browser.shows(".banner code", str(watch.logs))
        browser.shows(".notice code", "kind")
        (tmp_path / "moved").rename(watch.logs)
        wait_for(lambda: not browser.texts(".banner"))


def test_a_finding_whose_query_had_no_room_in_the_report_opens_and_says_so(browser, tmp_path):
    url = report(tmp_path, LOGS / "samples/skewed-join.zstd")
    page = (tmp_path / "report.html").read_text()
    for key in report_data(page)["queries"]:  # as in a report of hundreds of logs
        page = page.replace(f'"{key}":', '"left out":')
    (tmp_path / "report.html").write_text(page)
    browser.open(url)
    browser.click(".finding-row")
    browser.shows(".finding .advice", "merchant_id")
    browser.shows(".notice", "only its costliest queries")
