"""The Helm chart and the sidecar."""
import json
import os
import re
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from deploy_cluster import Cluster, Node, control_plane
from deploy_container import (DEPLOY, SPARK, alerts_at, folder, get_signed_in, main_job, needs_password, spark_writes,
                              tool)
from live_spark import expect

from servers import Json, Program, Webhook, get, wait_for

INSTALL = ["upgrade", "--install", "sparkwatch", DEPLOY / "helm/sparkwatch"]
DAEMONS, ARCHIVE = "app.kubernetes.io/component=daemon", "app.kubernetes.io/component=archive"
JOBS = {f"job-{letter}" for letter in "abcdefghijkl"}


def add_operator_kinds(cluster: Cluster) -> None:
    """Their names only: the Prometheus Operator's schemas are not here."""
    for kind in "ServiceMonitor", "PrometheusRule":
        plural, schema = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        cluster.create("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.monitoring.coreos.com", spec={
            "group": "monitoring.coreos.com", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}]})
    cluster.kubectl("wait", "--for=condition=established", "crd", "--all")


def refuses(cluster: Cluster, values: Json, message: str) -> None:
    try:
        said = cluster.helm(*INSTALL, values=values)
    except RuntimeError as refusal:
        said = str(refusal)
    expect(message in said, f"{json.dumps(values)} is refused with `{message}`")


def pod_behind(cluster: Cluster, url: str) -> str:
    (rule,) = (rule for rule in cluster.get("ingress", "sparkwatch")["spec"]["rules"]
               if rule["host"] == urlsplit(url).hostname)
    assert {(each["path"], each["pathType"]) for each in rule["http"]["paths"]} == {("/", "Exact"), ("/api", "Prefix")}
    selector = cluster.get("service", rule["http"]["paths"][0]["backend"]["service"]["name"])["spec"]["selector"]
    return str(cluster.pods(",".join(map("=".join, selector.items())), 1)[0]["metadata"]["name"])


def chart(work: Path) -> None:
    with control_plane(work) as cluster, Webhook() as peer, ExitStack() as running:
        add_operator_kinds(cluster)
        refuses(cluster, {}, "say where the event logs are")
        refuses(cluster, {"logs": {"claim": "events"}, "shard": 2}, "'shard' not allowed")
        refuses(cluster, {"logs": {"claim": "events"}, "shards": 2, "externalUrl": "http://x"}, "must hold {shard}")
        emptied = {"logs": {"claim": "events"}, "config": None, "podSecurityContext": None}
        expect('{"supplementalGroups":[185]}' in cluster.helm("template", INSTALL[-1], values=emptied),
               "a section of the values may be null")
        values = {"logs": {"claim": "events", "subPath": "spark", "labels": {"cluster": "eu"}}, "shards": 3,
                  "alertmanagers": [peer.url], "ingress": {"host": "watch.example.com", "tlsSecret": "tls"},
                  "allowFrom": [{"podSelector": {}}], "podSecurityContext": {"supplementalGroups": [7]},
                  "serviceMonitor": {"enabled": True},
                  "prometheusRule": {"enabled": True, "findings": True}, "dashboards": {"enabled": True}}
        cluster.helm(*INSTALL, values=values)
        password, node = cluster.secret("sparkwatch")["password"], Node(cluster, work)
        for name in JOBS:
            spark_writes(work / "events/spark", name)
        daemons = {}
        for pod in cluster.pods(DAEMONS, 3):
            (container, command), name = node.container(pod), pod["metadata"]["name"]
            daemons[name] = running.enter_context(container.start(work / name, *command))
            for probe in "startupProbe", "livenessProbe", "readinessProbe":
                path = pod["spec"]["containers"][0][probe]["httpGet"]["path"]
                wait_for(lambda: get(daemons[name].url + path)[0] == 200)
        wait_for(lambda: alerts_at(peer).keys() == JOBS)
        expect(all(alert["labels"]["cluster"] == "eu" for alert in alerts_at(peer).values()),
               "three admitted pods start, pass their probes and alert on each of 12 logs")
        needs_password(daemons["sparkwatch-0"], password)
        holders = {job: [name for name, daemon in daemons.items() if json.loads(get_signed_in(
            f"{daemon.url}/api/v1/findings?app_name={job}", password))["findings"]] for job in JOBS}
        linked = {job: [pod_behind(cluster, alert["annotations"]["sparkwatch_url"])]
                  for job, alert in alerts_at(peer).items()}
        expect(linked == holders, "each link leads through the Ingress and a Service to the one pod with its findings")

        rules = json.dumps(cluster.get("prometheusrule", "sparkwatch")["spec"])
        (work / "rules.json").write_text(rules)
        job = cluster.get("servicemonitor", "sparkwatch")["spec"]["endpoints"][0]["relabelings"][0]["replacement"]
        expect("SUCCESS" in tool("promtool", "check", "rules", work / "rules.json") and "SparkFinding" in rules
               and set(re.findall(r'job=~?\\"(.*?)\\"', rules)) == {job}, f"the rules are valid, and keep to {job}")
        shipped = cluster.get("configmap", "sparkwatch-dashboards")["data"]
        expect(shipped == {path.name: path.read_text() for path in DEPLOY.glob("grafana/dashboards/*.json")},
               "the ConfigMap has both dashboards")

        cluster.helm(*INSTALL, values=values | {"archive": {"shards": 4, "reportClaim": "reports"}})
        expect(cluster.secret("sparkwatch")["password"] == password, "an upgrade keeps the password")
        for pod in cluster.pods(ARCHIVE, 4):
            node.finish_job(pod)
        reported = [app["name"] for path in work.glob("reports/shard-*-of-4.json")
                    for app in json.loads(path.read_text())["applications"]]
        expect(sorted(reported) == sorted(JOBS), "the Indexed Job's four pods report each log once")

        def settings() -> str:
            return str(cluster.get("configmap", "sparkwatch")["data"]["sparkwatch.yaml"])

        before = settings()
        cluster.helm(*INSTALL, "--set=logs.subPath=other", values=values)
        expect("/logs/events/spark" in before and "/logs/events/other" in settings(),
               "other logs get another path, and so a first scan")


def bucket(work: Path) -> None:
    spark_writes(work / "store/events/spark", "orders")
    keys = {"AWS_ACCESS_KEY_ID": "reader", "AWS_SECRET_ACCESS_KEY": "reader-secret"}
    serve: list[object] = ["rclone", "serve", "s3", "--config=", "--addr=127.0.0.1:0",
                           f"--auth-key={','.join(keys.values())}", work / "store"]
    with control_plane(work) as cluster, Webhook() as peer, Program(work / "s3", serve, r"127\.0\.0\.1:(\d+)") as store:
        cluster.create("v1", "Secret", "bucket", stringData=keys)
        cluster.create("v1", "Secret", "own", stringData={"password": "chosen"})
        settings = {"AWS_ENDPOINT_URL": store.url, "AWS_EC2_METADATA_DISABLED": "true"}
        cluster.helm(*INSTALL, values={
            "logs": {"url": "s3a://events/spark"}, "alertmanagers": [peer.url], "archive": {"shards": 1},
            "env": [{"name": name, "value": value} for name, value in settings.items()],
            "envFrom": [{"secretRef": {"name": "bucket"}}], "serviceAccount": {"annotations": {"role": "reader"}},
            "auth": {"existingSecret": "own", "trustedProxies": ["127.0.0.0/8"]}})
        node, (pod,) = Node(cluster, work), cluster.pods(DAEMONS, 1)
        account = cluster.get("serviceaccount", pod["spec"]["serviceAccountName"])
        expect(account["metadata"]["annotations"]["role"] == "reader", "the pod's account has the annotations")
        container, command = node.container(pod)
        with container.start(work / "daemon", *command) as daemon:
            expect(wait_for(lambda: alerts_at(peer)).keys() == {"orders"}, "a log in a bucket became an alert")
            expect(get(daemon.url)[0] == 200, "a trusted proxy needs no password")
        expect("warning[skew]" in node.finish_job(cluster.pods(ARCHIVE, 1)[0]), "the Job reads the bucket too")


def history_server_on_two_nodes(cluster: Cluster) -> None:
    for name in "one", "two":
        room = {"cpu": "4", "memory": "8Gi", "pods": "10"}
        cluster.create("v1", "Node", name, status={"capacity": room, "allocatable": room})
        cluster.kubectl("label", "node", name, f"kubernetes.io/hostname={name}")
    for name, mode in ("events", "ReadOnlyMany"), ("state", "ReadWriteOnce"):
        cluster.create("v1", "PersistentVolume", name, spec={"accessModes": [mode], "capacity": {"storage": "2Gi"},
                                                             "hostPath": {"path": f"/{name}"}})
    cluster.create("v1", "PersistentVolumeClaim", "events",
                   spec={"accessModes": ["ReadOnlyMany"], "resources": {"requests": {"storage": "1Gi"}}})
    cluster.create("v1", "ConfigMap", "spark",
                   data={"spark-defaults.conf": "spark.history.fs.logDirectory /spark-events"})
    pod = {"securityContext": {"runAsNonRoot": True, "runAsUser": SPARK, "fsGroup": SPARK,
                               "seccompProfile": {"type": "RuntimeDefault"}},
           "containers": [{"name": "history", "image": "spark",
                           "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}}],
           "volumes": [{"name": "spark-conf", "configMap": {"name": "spark"}},
                       {"name": "spark-events", "persistentVolumeClaim": {"claimName": "events", "readOnly": True}}]}
    labels = {"app": "history"}
    # No pod ever becomes ready here, and by default that would stall the second rollout.
    cluster.create("apps/v1", "Deployment", "history", spec={
        "selector": {"matchLabels": labels}, "strategy": {"rollingUpdate": {"maxSurge": 2}},
        "template": {"metadata": {"labels": labels}, "spec": pod}})


def sidecar(work: Path) -> None:
    with control_plane(work) as cluster, Webhook() as peer:
        history_server_on_two_nodes(cluster)
        own = Path(shutil.copytree(DEPLOY / "sidecar", work / "sidecar"))
        settings = own / "sparkwatch.yaml"
        settings.write_text(settings.read_text().replace("alertmanagers: []", f"alertmanagers: [{peer.url}]"))
        cluster.pods("app=history", 1)

        def apply() -> None:
            (own / "history-server.yaml").write_text(cluster.kubectl("get", "deployment", "history", "--output=yaml"))
            cluster.kubectl("apply", "--server-side", "--force-conflicts", "--kustomize", own)

        apply()
        (old,) = cluster.pods("sparkwatch=sidecar", 1)
        first, added = old["spec"]["containers"]
        expect(first["name"] == "history" and not any(key.endswith("Probe") for key in added),
               "the patched pod is admitted, with the History Server first and no probe on the sidecar")

        def placed() -> list[str]:
            return [pod["spec"].get("nodeName") for pod in cluster.get("pods", "-l", "sparkwatch=sidecar")["items"]]

        wait_for(lambda: all(placed()), 120)
        settings.write_text(settings.read_text() + "alerts: {hold: 20m}\n")
        apply()
        (new,) = (pod for pod in cluster.pods("sparkwatch=sidecar", 2)
                  if pod["metadata"]["name"] != old["metadata"]["name"])
        wait_for(lambda: all(placed()), 120)
        expect(len(set(placed())) == 1, "a rollout's new pod is placed on the old one's node")

        node, logs = Node(cluster, work), folder(work / "events", SPARK, SPARK, 0o770)
        (container, command), (successor, _) = node.container(old), node.container(new)
        with ExitStack() as running, ThreadPoolExecutor() as background:
            before = container.start(work / "old", *command)
            running.callback(before.stop)  # killing the shell would leave its daemon
            main_job(before, logs, peer)
            password = (work / "sparkwatch-state/password").read_text().strip()
            needs_password(before, password)
            os.kill(int(tool("pgrep", "--parent", before.process.pid)), signal.SIGKILL)
            wait_for(lambda: before.log().count("keeping state") == 2)
            expect(before.process.poll() is None, "a killed daemon starts again, and its container never exits")

            said = folder(work / "new") / "stderr"
            starting = background.submit(successor.start, said.parent, *command)
            wait_for(lambda: said.exists() and "another sparkwatch is using it" in said.read_text())
            expect(before.stop() == 0, "the new sidecar waits for the old one, which stops cleanly")
            running.callback((after := starting.result()).stop)
            main_job(after, logs, peer, "invoices")
            expect("orders" in get_signed_in(f"{after.url}/api/v1/findings", password)
                   and "orders" not in (said.parent / "stdout").read_text(),
                   "it has the old findings and password, and reports nothing twice")
