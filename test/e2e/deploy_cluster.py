"""A real Kubernetes control plane on loopback. It has no kubelet, so `Node` runs the pods that its controllers make."""
import base64
import json
import re
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from deploy_container import Container, folder, tool

from recorder.session import free_port
from servers import Json, wait_for

NAMESPACE = "spark"


@dataclass
class Cluster:
    config: Path

    def kubectl(self, *arguments: object, stdin: str = "") -> str:
        return tool("kubectl", f"--kubeconfig={self.config}", f"--cache-dir={self.config.parent}/cache", *arguments,
                    stdin=stdin)

    def helm(self, *arguments: object, values: Json) -> str:
        return tool("helm", f"--kubeconfig={self.config}", *arguments, "--values=-", stdin=json.dumps(values))

    def create(self, version: str, kind: str, name: str, **rest: object) -> None:
        self.kubectl("create", "-f-", stdin=json.dumps({"apiVersion": version, "kind": kind, "metadata": {"name": name},
                                                        **rest}))

    def get(self, *what: str) -> Json:
        return dict(json.loads(self.kubectl("get", "-ojson", *what)))

    def pods(self, selector: str, count: int) -> list[Json]:
        """A pod exists only if the `restricted` level admitted it."""
        wait_for(lambda: len(self.get("pods", "-l", selector)["items"]) == count, 120)
        return list(self.get("pods", "-l", selector)["items"])

    def secret(self, name: str) -> dict[str, str]:
        return {key: base64.b64decode(value).decode() for key, value in self.get("secret", name)["data"].items()}

    def is_ready(self) -> bool:
        with suppress(RuntimeError):
            return self.kubectl("get", "--raw=/readyz") == "ok"
        return False


@contextmanager
def control_plane(work: Path) -> Iterator[Cluster]:
    home, token, port = folder(work / "cluster"), secrets.token_hex(), free_port()
    etcd, etcd_peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (home / "tokens").write_text(f"{token},admin,admin,system:masters\n")
    tool("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-addext",
         "subjectAltName=IP:127.0.0.1", "-keyout", "key", "-out", "certificate", cwd=home)
    cluster = Cluster(home / "kubeconfig")
    cluster.config.touch(0o600)
    cluster.config.write_text(json.dumps({
        "clusters": [{"name": "test", "cluster": {"server": f"https://127.0.0.1:{port}",
                                                  "certificate-authority": "certificate"}}],
        "users": [{"name": "test", "user": {"token": token}}], "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": NAMESPACE}}]}))
    with ExitStack() as running:
        def start(*command: str) -> None:
            log = running.enter_context(open(home / f"{command[0]}.log", "w"))
            running.callback(running.enter_context(subprocess.Popen(command, cwd=home, stdout=log, stderr=log)).kill)

        start("etcd", "--unsafe-no-fsync", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}",
              f"--listen-peer-urls={etcd_peer}")
        start("kube-apiserver", f"--etcd-servers={etcd}", "--bind-address=127.0.0.1", f"--secure-port={port}",
              "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--token-auth-file=tokens",
              "--tls-cert-file=certificate", "--tls-private-key-file=key", "--service-account-key-file=key",
              "--service-account-signing-key-file=key", "--service-account-issuer=test",
              "--service-cluster-ip-range=10.0.0.0/24", "--disable-admission-plugins=TaintNodesByCondition")
        wait_for(cluster.is_ready, 180)
        client = [f"--kubeconfig={cluster.config}", "--leader-elect=false", "--secure-port=0"]
        start("kube-controller-manager", *client,
              "--controllers=deployment,replicaset,statefulset,job,serviceaccount,persistentvolume-binder")
        start("kube-scheduler", *client)
        cluster.kubectl("create", "namespace", NAMESPACE)
        cluster.kubectl("label", "namespace", NAMESPACE, "pod-security.kubernetes.io/enforce=restricted")
        yield cluster


@dataclass
class Node:
    """Keeps each claim's volume in a folder of its name."""
    cluster: Cluster
    work: Path

    def volume(self, pod: Json, volume: Json) -> Path:
        if claim := volume.get("persistentVolumeClaim"):
            path: Path = self.work / claim["claimName"]
            return path if claim.get("readOnly") else folder(path, 0, pod["spec"]["securityContext"]["fsGroup"], 0o2775)
        path = folder(self.work / pod["metadata"]["name"] / volume["name"], mode=0o777)
        if "configMap" in volume or "secret" in volume:
            files = (self.cluster.secret(volume["secret"]["secretName"]) if "secret" in volume
                     else self.cluster.get("configmap", volume["configMap"]["name"])["data"])
            for name, text in files.items():
                (path / name).write_text(text)
        return path

    def container(self, pod: Json) -> tuple[Container, list[str]]:
        """The pod's sparkwatch container, and its command."""
        (spec,) = (each for each in pod["spec"]["containers"] if each["name"] == "sparkwatch")
        security = pod["spec"]["securityContext"] | spec["securityContext"]
        container = Container.like_this_machine(self.work / pod["metadata"]["name"] / "root")
        container.user = f"{security['runAsUser']}:{security['runAsGroup']}"
        container.groups = [security["fsGroup"], *security.get("supplementalGroups", [])]
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        container.mounts += [(self.volume(pod, volumes[mount["name"]]) / mount.get("subPath", ""), mount["mountPath"],
                              mount.get("readOnly", False)) for mount in spec["volumeMounts"]]
        for source in spec.get("envFrom", []):
            container.environment |= self.cluster.secret(source["secretRef"]["name"])
        for variable in spec.get("env", []):
            if "valueFrom" in variable:
                field = variable["valueFrom"]["fieldRef"]["fieldPath"]
                ((section, key),) = re.findall(r"metadata\.(\w+)\['(.*)'\]", field)
                variable["value"] = pod["metadata"][section][key]
            container.environment[variable["name"]] = variable["value"]
        command: list[str] = spec.get("command", ["sparkwatch"]) + spec["args"]
        for name, value in container.environment.items():
            command = [word.replace(f"$({name})", value) for word in command]
        return container, command

    def finish_job(self, pod: Json) -> str:
        container, command = self.container(pod)
        return tool(*container.command(*command))
