"""Real HDFS, and a real KDC, on loopback."""
import base64
import json
import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from live_spark import PATIENCE

from hadoop_conf import write_site
from servers import Closing, Program, get, wait_for

REALM = "SPARKWATCH.TEST"
PASSWORD = "only-a-test"
HDFS = "org.apache.hadoop.hdfs"
DEBIAN_JARS = ["jersey1-core", "jersey1-server", "jersey1-servlet", "jsr311-api", "asm"]


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]
    return ports


def call(*command: object, **options: Any) -> str:
    run = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                         timeout=PATIENCE, **options)
    assert run.returncode == 0, run.stdout
    return str(run.stdout)


class Kdc(Program):
    """Sets KRB5_CONFIG for this process and its children."""

    def __init__(self, home: Path):
        home.mkdir()
        (port,) = free_ports(1)
        self.conf = home / "krb5.conf"
        self.conf.write_text(f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
qualify_shortname = ""
udp_preference_limit = 1
[realms]
{REALM} = {{
  kdc = 127.0.0.1:{port}
  kdc_listen = 127.0.0.1:{port}
  kdc_tcp_listen = 127.0.0.1:{port}
  database_name = {home}/principals
  key_stash_file = {home}/stash
}}
[logging]
default = STDERR
""")
        os.environ.update(KRB5_CONFIG=str(self.conf), KRB5_KDC_PROFILE=str(self.conf))
        call("kdb5_util", "create", "-s", "-P", PASSWORD)
        super().__init__(home, ["krb5kdc", "-n"], r"set up (\d+) sockets(?s:.*)commencing operation")

    def keytab(self, name: str, *principals: str, life: str = "10h") -> Path:
        keytab = self.home / f"{name}.keytab"
        for principal in principals or [name]:
            call("kadmin.local", "addprinc", "-randkey", "-maxlife", life, principal)
            call("kadmin.local", "ktadd", "-k", keytab, principal)
        return keytab


class Cluster(Closing):
    """One DataNode, and one NameNode. With a KDC: two NameNodes as the name service `prod`, Kerberos and HTTPS."""

    def __init__(self, home: Path, kdc: Kdc | None = None, settings: dict[str, object] | None = None):
        self.home, self.kdc = home, kdc
        self.conf = home / "conf"
        self.servers: dict[str, Program] = {}
        self.writer: subprocess.Popen[str] | None = None
        self.name_nodes = ["nn1", "nn2"] if kdc else ["nn1"]
        self.ports = {name: free_ports(3) for name in [*self.name_nodes, "dn"]}
        self.environment = {**os.environ, "KRB5CCNAME": f"FILE:{home}/tickets"}
        self.configure(settings or {})
        try:
            self.boot()
        except BaseException:
            self.close()
            raise

    def configure(self, settings: dict[str, object]) -> None:
        web = "https" if self.kdc else "http"
        core: dict[str, object] = {"hadoop.tmp.dir": f"{self.home}/${{node}}"}
        hdfs: dict[str, object] = {
            "dfs.replication": 1, "dfs.blocksize": 1 << 20, "dfs.namenode.safemode.extension": 0,
            "dfs.heartbeat.interval": 1, "dfs.datanode.hostname": "localhost", **settings}
        for kind, port in zip(["", "ipc.", f"{web}."], self.ports["dn"]):
            hdfs[f"dfs.datanode.{kind}address"] = f"127.0.0.1:{port}"
        for name in self.name_nodes:
            for kind, port in zip(["rpc", web], self.ports[name]):
                hdfs[f"dfs.namenode.{kind}-address" + (f".prod.{name}" if self.kdc else "")] = f"localhost:{port}"
        core["fs.defaultFS"] = "hdfs://prod" if self.kdc else f"hdfs://localhost:{self.ports['nn1'][0]}"
        if self.kdc:
            core["hadoop.security.authentication"] = "kerberos"
            hdfs |= self.failover_settings() | self.security_settings(self.kdc)
        write_site(self.conf / "core-site.xml", core)
        write_site(self.conf / "hdfs-site.xml", hdfs)
        (self.conf / "log4j.properties").write_text(
            "log4j.rootLogger=INFO,err\nlog4j.appender.err=org.apache.log4j.ConsoleAppender\n"
            "log4j.appender.err.target=System.err\nlog4j.appender.err.layout=org.apache.log4j.SimpleLayout\n")
        (self.conf / "webapps/static").mkdir(parents=True)
        for app in "hdfs", "datanode":
            (self.conf / "webapps" / app / "WEB-INF").mkdir(parents=True)
            (self.conf / "webapps" / app / "WEB-INF/web.xml").write_text("<web-app/>")

    def failover_settings(self) -> dict[str, object]:
        (self.home / "edits").mkdir(parents=True)
        return {"dfs.nameservices": "prod", "dfs.ha.namenodes.prod": "nn1,nn2", "dfs.ha.namenode.id": "${node}",
                "dfs.namenode.shared.edits.dir": f"file://{self.home}/edits",
                "dfs.client.failover.proxy.provider.prod": f"{HDFS}.server.namenode.ha.ConfiguredFailoverProxyProvider"}

    def security_settings(self, kdc: Kdc) -> dict[str, object]:
        keytab = kdc.keytab("hdfs", "hdfs/localhost", "HTTP/localhost")
        call("kinit", "-kt", keytab, "hdfs/localhost", env=self.environment)
        self.certificate, key, store = (self.home / name for name in ["certificate.pem", "key.pem", "store.p12"])
        call("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-addext",
             "subjectAltName=DNS:localhost", "-keyout", key, "-out", self.certificate)
        call("openssl", "pkcs12", "-export", "-in", self.certificate, "-inkey", key, "-out", store, "-passout",
             f"pass:{PASSWORD}")
        write_site(self.conf / "ssl-server.xml", {
            "ssl.server.keystore.type": "pkcs12", "ssl.server.keystore.location": store,
            "ssl.server.keystore.password": PASSWORD, "ssl.server.keystore.keypassword": PASSWORD})
        settings: dict[str, object] = {
            "dfs.http.policy": "HTTPS_ONLY", "hadoop.ssl.enabled.protocols": "TLSv1.2",
            "dfs.block.access.token.enable": "true", "dfs.data.transfer.protection": "authentication",
            "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
            "dfs.web.authentication.kerberos.keytab": keytab}
        for role in "namenode", "datanode":
            settings |= {f"dfs.{role}.keytab.file": keytab, f"dfs.{role}.kerberos.principal": f"hdfs/localhost@{REALM}"}
        return settings

    def java(self, node: str, *arguments: object, program: str = "java") -> list[object]:
        # Spark's Jersey is too new for this WebHDFS.
        jars = [jar for jar in Path(os.environ["HADOOP_JARS"]).glob("*.jar")
                if not jar.name.startswith(("jersey", "javax.ws.rs", "spark", "hive"))]
        path = [self.conf, *jars, *(f"/usr/share/java/{name}.jar" for name in DEBIAN_JARS)]
        flags = ["-Xmx400m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Dnode={node}",
                 "-Djava.net.preferIPv4Stack=true",
                 *(f"--add-opens=java.security.jgss/sun.security.{part}=ALL-UNNAMED" for part in ["krb5", "jgss"])]
        if self.kdc:
            flags.append(f"-Djava.security.krb5.conf={self.kdc.conf}")
        return [Path(os.environ["JAVA_HOME"], "bin", program), "-cp", ":".join(map(str, path)),
                *(flags if program == "java" else []), *arguments]

    def name_node(self, name: str, *arguments: str) -> list[object]:
        return self.java(name, f"{HDFS}.server.namenode.NameNode", *arguments)

    def boot(self) -> None:
        call(*self.name_node("nn1", "-format"))
        for name in self.name_nodes[1:]:
            shutil.copytree(self.home / "nn1", self.home / name)
        for name in self.ports:
            self.start(name)
        if self.kdc:
            self.make_active("nn1")
        call(*self.java("client", "-d", self.conf, Path(__file__).with_name("HdfsWriter.java"), program="javac"))
        wait_for(lambda: "Successfully sent block report" in self.servers["dn"].log(), PATIENCE)
        with open(self.home / "writer.log", "w") as log:
            self.writer = subprocess.Popen(list(map(str, self.java("client", "HdfsWriter"))), stdin=subprocess.PIPE,
                                           stdout=subprocess.PIPE, stderr=log, text=True, env=self.environment)

    def start(self, name: str) -> None:
        command = self.java(name, f"{HDFS}.server.datanode.DataNode") if name == "dn" else self.name_node(name)
        self.servers[name] = Program(self.home / f"{name}-output", command, r"IPC Server listener on (\d+): starting")

    def make_active(self, name: str, instead_of: str | None = None) -> None:
        admin = self.java("client", f"{HDFS}.tools.DFSHAAdmin")
        if instead_of:
            call(*admin, "-transitionToStandby", instead_of, env=self.environment)
        call(*admin, "-transitionToActive", "--forceactive", name, env=self.environment)

    def do(self, *words: str) -> None:
        assert self.writer and self.writer.stdin and self.writer.stdout
        print(*words, sep="\t", file=self.writer.stdin, flush=True)
        assert self.writer.stdout.readline() == "done\n", (self.home / "writer.log").read_text()

    def write(self, path: str, data: bytes) -> None:
        """Leaves the file open."""
        self.do("write", path, base64.b64encode(data).decode())

    def put(self, path: str, data: bytes) -> None:
        self.write(path, data)
        self.do("close", path)

    def listed_length(self, path: str) -> int:
        _, body = get(f"http://localhost:{self.ports['nn1'][1]}/webhdfs/v1{path}?op=GETFILESTATUS")
        return int(json.loads(body)["FileStatus"]["length"])

    def close(self) -> None:
        if self.writer:
            self.writer.kill()
            self.writer.wait()
        for server in self.servers.values():
            server.close()
