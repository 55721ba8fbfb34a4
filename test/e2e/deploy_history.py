"""The Compose file, and alerts' links into a real History Server."""
import json
import re
from pathlib import Path

from deploy_container import DEPLOY, SPARK, Container, alerts_at, folder, main_job, needs_password, tool
from live_spark import expect

from recorder.history import history_server
from runs import FANOUT, SKEW, SPILL, arrive, run
from servers import Watch, Webhook, get, wait_for


def compose(work: Path) -> None:
    logs = folder(work / "logs", SPARK, SPARK, 0o770)
    services = json.loads(tool("env", f"SPARK_LOGS={logs}", "docker-compose", "config", "--format=json",
                               cwd=DEPLOY / "compose"))["services"]
    binds = [Path(mount["source"]) for each in services.values() for mount in each["volumes"]
             if mount["type"] == "bind"]
    expect(len(services) == 5 and all(path.exists() for path in binds), "Compose accepts it, and its files exist")
    expect({port["host_ip"] for each in services.values() for port in each["ports"]} == {"127.0.0.1"},
           "every port is on loopback")
    service, container = services["sparkwatch"], Container.like_this_machine(work / "root")
    container.user, container.groups = "65532:65532", list(map(int, service["group_add"]))
    state = folder(work / "state", 65532, 65532)
    container.mounts += [(Path(mount["source"]) if mount["type"] == "bind" else state, mount["target"],
                          mount.get("read_only", False)) for mount in service["volumes"]]
    with (Webhook() as peer,
          container.start(work, "sparkwatch", *service["command"], "--alertmanager", peer.url) as daemon):
        main_job(daemon, logs, peer)
        needs_password(daemon, (state / "password").read_text().strip())


def links(work: Path) -> None:
    runs = {"skew": run(SKEW, name="skew"), "spill": run(SPILL, name="spill"),
            "fanout": run(FANOUT, name="fanout").replace(b'"App ID":', b'"App Attempt ID":"2","App ID":')}
    logs = [arrive(work / "written", text, name) for name, text in runs.items()]
    with history_server(logs, work) as history, Webhook() as peer:
        flags = ["--spark-conf", work / "history.conf", "--history-server", f"http://127.0.0.1:{history.port}"]
        with Watch(work / "watch", *flags, "--alertmanager", peer.url, config={"directories": []}) as watch:
            wait_for(lambda: alerts_at(peer).keys() == runs.keys())
            findings = {kind: watch.findings(app_name=kind, kind=kind)[0] for kind in runs}
        for kind, finding in findings.items():
            annotations = alerts_at(peer)[kind]["annotations"]
            query, stage = (get(annotations[f"history_{page}_url"])[1] for page in ("query", "stage"))
            application = "/".join(filter(None, ["applications", finding["application_id"], finding["attempt"]]))
            (execution_id,), (stage_id,) = (set(re.findall(rf"Details for {title} (\d+)", page))
                                            for title, page in (("Query", query), ("Stage", stage)))
            jobs = history.get(f"{application}/sql/{execution_id}")["successJobIds"]
            stages = [each for job in jobs for each in history.get(f"{application}/jobs/{job}")["stageIds"]]
            expect(int(execution_id) == finding["execution_id"] and finding["node"] in query,
                   f"{annotations['history_query_url']} opens the query with the {finding['node']}")
            expect(int(stage_id) == finding["stage_ids"][0] and int(stage_id) in stages,
                   f"{annotations['history_stage_url']} opens the {kind}'s stage, which Spark has in that query")
