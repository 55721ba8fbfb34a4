"""Credentials in a log reach no output, and ordinary literals do."""
import json
import re

import pytest
from conftest import analyze, sparkwatch
from made_logs import SQL, operator, write_log
from made_queries import page_of, small_query
from made_steps import MadeRun
from runs import arrive
from servers import Watch, get

STATEMENT = ("CREATE TABLE t USING jdbc OPTIONS (password 'HUNTER2') "
             "AS SELECT aes_encrypt(a, 'HUNTER2') WHERE b = 'kept'")
SCAN = "abfss://data@lake.dfs.core.windows.net/orders?sv=1&sig=HUNTER2"


def secret_log(path, description=STATEMENT, literal="kept", settings=None, session=None):
    """One skewed query with a credential in each place that takes text."""
    events = list(small_query(0, 1000, slow_task_ms=600_000, text=f"b#2 = {literal}"))
    start = events[0]
    scan = operator(f"Scan [a#1,b#2] Location: [{SCAN}]") | {
        "nodeName": "Scan JDBCRelation((SELECT decrypt(a, 'HUNTER2')))", "metadata": {"Location": f"Index[{SCAN}]"}}
    start["sparkPlanInfo"]["children"] = [scan]
    project = operator("Project [aesEncrypt(a#1, 0xHUNTER2, GCM, DEFAULT) AS c#3]", start["sparkPlanInfo"])
    save = operator("Execute Save Map(url -> jdbc:oracle:thin:app/HUNTER2@db, token -> HUNTER2)", project)
    start |= {"description": description, "modifiedConfigs": session or {}, "sparkPlanInfo": save}
    stage = events[1]["Stage Infos"][0] | {"Stage Name": "load at https://app:HUNTER2@git/job.py:1", "RDD Info": []}
    events.insert(2, {"Event": "SparkListenerStageSubmitted", "Stage Info": stage})
    environment = {"Event": "SparkListenerEnvironmentUpdate",
                   "Spark Properties": {"spark.source": "jdbc:mysql://db/shop?password=HUNTER2", **(settings or {})}}
    return write_log(path, [environment], events, name="load.py --password HUNTER2")


def everything_shown(log, *options):
    commands = [["analyze", "--format", form] for form in ("text", "json", "html")]
    commands += [["plan", "--all"], ["compare", log]]
    return "".join(sparkwatch(*command, *options, log).stdout for command in commands)


def test_no_command_shows_a_credential(tmp_path):
    shown = everything_shown(secret_log(tmp_path / "log"))
    assert "HUNTER2" not in shown
    for kept in ("password '***'", "b = 'kept'", "lake.dfs.core.windows.net/orders?***", "load.py --password ***"):
        assert kept in shown


def test_the_daemon_neither_serves_nor_stores_a_credential(tmp_path):
    with Watch(tmp_path, config={"labels": {"from_properties": {"source": "spark.source"}}}) as watch:
        arrive(watch.ready().logs, secret_log(tmp_path / "made").read_bytes())
        [finding] = watch.finished(1).findings(kind="skew")
        served = json.dumps([finding, page_of(watch, finding)]) + get(f"{watch.url}/metrics")[1]
    assert "HUNTER2" not in served and "b = 'kept'" in served and "jdbc:mysql://db/shop?***" in served
    stored = b"".join(path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file())
    assert b"skew" in stored and b"HUNTER2" not in stored


@pytest.mark.parametrize("where", ["settings", "session"])
@pytest.mark.parametrize(("setting", "pattern", "description", "literal"), [
    ("spark.redaction.regex", r"(?i)\.pin$|door_?code", "OPTIONS (DoorCode 'ZX81')", "a"),
    ("spark.redaction.regex", r"Z.\d+", "SELECT 'ZX81'", "ZX81"),
    ("spark.sql.redaction.options.regex", "(?i)door", "OPTIONS (door 'ZX81')", "a"),
    ("spark.sql.redaction.string.regex", "ZX81", "SELECT 'ZX81'", "ZX81"),
    ("spark.sql.redaction.string.regex", r"(?<=card )\w++(?!x)", "SELECT 'card ZX81'", "card ZX81"),
])
def test_the_logs_own_patterns_apply(tmp_path, where, setting, pattern, description, literal):
    assert "ZX81" in everything_shown(secret_log(tmp_path / "log", description, literal))
    log = secret_log(tmp_path / "log", description, literal, **{where: {setting: pattern}})
    assert "ZX81" not in everything_shown(log)


def test_a_pattern_that_spark_has_hidden_is_passed_over_and_an_unreadable_one_is_named(tmp_path):
    log = secret_log(tmp_path / "log", settings={"spark.redaction.regex": "*********(redacted)",
                                                 "spark.sql.redaction.string.regex": r"(a)\1"})
    shown = sparkwatch("analyze", "--format", "json", log).stdout
    assert "spark.sql.redaction.string.regex" in shown and "spark.redaction.regex" not in shown


def test_the_configurations_patterns_apply_to_a_plan_whose_start_was_dropped(tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(r"redaction: {patterns: ['\d{3}-\d{4}'], option_names: ['(?i)door']}")
    log = secret_log(tmp_path / "log", "SELECT '555-0100' OPTIONS (door 'ZX81')", "555-0100")
    shown = everything_shown(log, "--config", config)
    assert "555-0100" not in shown and "ZX81" not in shown and "(door '***')" in shown

    log.write_text(log.read_text().replace(SQL + "SQLExecutionStart", SQL + "SQLAdaptiveExecutionUpdate"))
    shown = everything_shown(log, "--config", config)
    assert "555-0100" not in shown and "= ***" in shown


@pytest.mark.parametrize("command", [
    "mysql -uroot -p{} -P3306 shop", "/usr/bin/mysqldump -h db -p'{} {}' shop", 'mariadb -e "use a; select 1" -p{}',
    "Command '['mysql', '-uroot', '-p{} {}', 'shop']' returned 1", "Command 'mariadb-dump -p{}' returned 1",
    "sshpass -p {} ssh -p 22 db mysql -p{}", "['sshpass', '-p', '{}', 'ssh', '-p', '22']", "sshpass -v -p{} scp -p a b",
    "curl -sS -u {}:{} host/a", "curl --user-agent job --user '{}:{}' host/a", "['curl', '--user', '{}:{}']",
    "redis-cli -h db -a {} ping", "beeline -n mysql -p {} -f a.sql; mkdir -p dir", 'sqlcmd -S db -P "{}" -p',
    "mongodump -p {} && mkdir -p dir", '["mysql","-uroot","-p{}","shop"]', '["curl","-u","{}:{}"]',
    '["mysql","-p","shop"]',
    "mkdir -p dir", "ssh -p 22 db", "find /var/lib/mysql -print", "mysql -p shop", "['mysql', '-p', 'shop']",
    "sshpass -e ssh -p 22 db", "curl host/a | sort -u names", "Command 'beeline -f a' failed; 'mkdir -p dir' too",
])
def test_a_password_in_a_command_line_is_masked_and_nothing_else(tmp_path, command):
    text = command.replace("{}", "HUNTER2")
    run = MadeRun()
    log = run.finish(run.begin(text), f"java.io.IOException: {text}").end().write(tmp_path / "log")
    [failure] = analyze(log)[0]["findings"]
    assert failure["evidence"]["message"].endswith(re.sub(r"\{}([ :]\{})?", "***", command))
    assert "HUNTER2" not in everything_shown(log)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_command_goes_on_after_a_backslash_and_ends_with_its_line(tmp_path, newline):
    text = "mysql -h db \\\n  -pHUNTER2\nmkdir -pKEPT".replace("\n", newline)
    run = MadeRun()
    shown = everything_shown(run.finish(run.begin(text), "java.io.IOException").end().write(tmp_path / "log"))
    assert "HUNTER2" not in shown and "-pKEPT" in shown
