#!/usr/bin/python3
"""Tries the manual's Airflow and CI recipes as they are written there, and MCP with the official client."""
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from live_spark import expect, run_checks

from conftest import BINARY, LOGS, ROOT
from made_steps import MadeRun
from runs import SKEW, arrive, run
from servers import Json, Watch, wait_for

DAG = """
from airflow.sdk import dag


@task
def run_job(dag_run=None):
    return dag_run.conf["id"]


@dag
def nightly():
    sparkwatch_verdict.override(poke_interval=1, timeout=5)(run_job())


nightly()
"""


def recipe(page: str, language: str) -> str:
    [block] = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return str(block)


def outcome(work: Path, *command: object, **variables: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(list(map(str, command)), cwd=work, env=os.environ | variables, capture_output=True, text=True,
                          timeout=600)


def guarded_daemon(work: Path) -> Watch:
    """Its login is sparkwatch:a-long-enough-secret."""
    (work / "password").write_text("a-long-enough-secret")
    return Watch(work, config={"server": {"password_file": str(work / "password")}})


def airflow(work: Path) -> None:
    (work / "dags").mkdir()
    (work / "dags/nightly.py").write_text(recipe("integrations.md", "python") + DAG)
    MadeRun(app_id="clean").query().end().write(work / "logs/clean")
    MadeRun(app_id="failed").query("[DIVIDE_BY_ZERO] Division by zero.").end().write(work / "logs/failed")
    arrive(work / "logs", re.sub(rb'"App ID":"[^"]*"', b'"App ID":"skewed"', run(SKEW)))
    with guarded_daemon(work) as watch:
        connection = {"conn_type": "http", "host": watch.url, "login": "sparkwatch", "password": "a-long-enough-secret"}
        settings = {"AIRFLOW_HOME": str(work), "AIRFLOW__CORE__LOAD_EXAMPLES": "false", "no_proxy": "127.0.0.1",
                    "AIRFLOW_CONN_SPARKWATCH": json.dumps(connection)}
        expect(outcome(work, "airflow", "db", "migrate", **settings).returncode == 0, "Airflow makes its database")
        for name, says in {"clean": "Success criteria met", "skewed": "is skewed", "failed": "DIVIDE_BY_ZERO",
                           "unheard-of": "Sensor has timed out"}.items():
            done = outcome(work, "airflow", "dags", "test", "nightly", "--conf", json.dumps({"id": name}), **settings)
            (work / f"{name}.txt").write_text(done.stdout + done.stderr)
            expect((done.returncode == 0) == (name == "clean") and says in done.stdout + done.stderr,
                   f"the DAG for `{name}` exits with {done.returncode} and says `{says}`")


def ci(work: Path) -> None:
    script = recipe("compare.md", "yaml").partition("run: |")[2]
    for base, change, status, says in ("-fixed", "", 1, "Failed"), ("", "", 0, "Passed"):
        for side, suffix in ("base", base), ("change", change):
            arrive(work / "logs" / side, (LOGS / f"pairs/hot-shippers{suffix}.zstd").read_bytes(), "log.zstd")
        done = outcome(work, "bash", "-ec", script, PATH=f"{BINARY.parent}:{os.environ['PATH']}",
                       GITHUB_STEP_SUMMARY=says)
        expect(done.returncode == status and (work / says).read_text().startswith(f"## sparkwatch: {says}"),
               f"the step exits with {status}, and its summary opens with `{says}`")


def mcp(work: Path) -> None:
    shutil.copy(Path(__file__).with_name("mcp_client.mjs"), work)
    installed = outcome(work, "npm", "install", "--prefix", work, "@modelcontextprotocol/sdk@1")
    expect(installed.returncode == 0, "npm installs the client")
    shutil.copytree(LOGS / "demo", work / "logs")
    for name in "before", "after":
        shutil.copy(LOGS / f"changes/{name}.zstd", work / "logs")

    def session(*target: object) -> Json:
        done = outcome(work, "node", "mcp_client.mjs", *target, LOGIN="sparkwatch:a-long-enough-secret")
        expect(done.returncode == 0, f"the client talks to {target[0]} {done.stderr}")
        return dict(json.loads(re.sub(r"\([0-9a-f]{16}\)", "(KEY)", done.stdout)))  # each store has its own keys

    with guarded_daemon(work) as watch:
        url = watch.finished(5).url + "/mcp"
        served = wait_for(lambda: None if "Verdict: running" in json.dumps(answers := session(url)) else answers)
        piped = session(BINARY, "mcp", watch.logs)
    expect(served["errors"] == piped["errors"] == [], "it reports no error of the protocol")
    expect(served["tools"] == list(served["answers"]) and served["refusal"]["isError"], "it lists and calls the tools")
    for name, says in {"rank_jobs": "route-planning", "explain_run": "warning[skew]", "get_plan": "SortMergeJoin",
                       "compare_runs": "spark.driver.memory"}.items():
        text = piped["answers"][name]["content"][0]["text"]
        expect(says in text and served["answers"][name] == piped["answers"][name],
               f"{name} gives the same {len(text)} characters on both transports")


CHECKS = {"airflow": airflow, "ci": ci, "mcp": mcp}


if __name__ == "__main__":
    run_checks(__doc__, CHECKS)
