"""MinIO and Azurite on loopback, each with an empty bucket `logs` and explicit keys. Both are found on PATH."""
import base64
import hmac
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from buckets import ACCESS_KEY, SECRET_KEY, s3_properties, write_conf  # noqa: E402
from servers import Closing, get, wait_for  # noqa: E402


class Store(Closing):
    """`url` is the bucket as Spark names it, and `conf` a spark-defaults.conf that reaches it."""
    url: str
    conf: Path
    remote: dict[str, str]  # for the uploads

    def __init__(self, home: Path):
        home.mkdir(parents=True, exist_ok=True)
        self.home = home
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = int(free.getsockname()[1])
        self.endpoint = f"http://127.0.0.1:{self.port}"

    def launch(self, command: list[str], environment: dict[str, str], ready_path: str, ready_status: int) -> None:
        def is_ready() -> bool:
            assert self.process.poll() is None, (self.home / "output").read_text()
            try:
                return get(self.endpoint + ready_path)[0] == ready_status
            except OSError:
                return False

        with open(self.home / "output", "a") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, cwd=self.home,
                                            env=os.environ | environment)
        try:
            wait_for(is_ready, 120)
        except BaseException:
            self.close()
            raise

    def rclone(self, *arguments: object) -> None:
        remote = {f"RCLONE_CONFIG_STORE_{name.upper()}": value for name, value in self.remote.items()}
        environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_CA")}
        subprocess.run(["rclone", "--config=/dev/null", "-q", *map(str, arguments)], env=environment | remote,
                       check=True)

    def upload(self, source: Path, key: str) -> None:
        """A file, or a directory's content. For a directory it makes no request but the uploads."""
        self.rclone("copyto", source, f"store:logs/{key}{'/' * source.is_dir()}", "--no-check-dest", "--no-traverse",
                    "--s3-no-head", "--s3-no-check-bucket", "--transfers=8")

    def put(self, key: str, content: bytes) -> None:
        (self.home / "upload").write_bytes(content)
        self.upload(self.home / "upload", key)

    def delete(self, key: str) -> None:
        self.rclone("deletefile", f"store:logs/{key}")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


class Minio(Store):
    url = "s3a://logs"

    def __init__(self, home: Path):
        super().__init__(home)
        self.conf = write_conf(home / "spark-defaults.conf", s3_properties(self.endpoint))
        self.remote = {"type": "s3", "provider": "Minio", "endpoint": self.endpoint, "access_key_id": ACCESS_KEY,
                       "secret_access_key": SECRET_KEY}
        self.start()
        self.rclone("mkdir", "store:logs")

    def start(self) -> None:
        """Again after `close`, with the same port and objects."""
        self.launch(["minio", "server", "data", "--address", f"127.0.0.1:{self.port}", "--certs-dir", "certs"],
                    {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY, "MINIO_BROWSER": "off",
                     "MINIO_UPDATE": "off", "MINIO_PROMETHEUS_AUTH_TYPE": "public", "MINIO_SCANNER_SPEED": "slowest"},
                    "/minio/health/cluster", 200)

    def requests(self) -> dict[str, float]:
        """MinIO's own counts, under the names that sparkwatch gives them."""
        counts = re.findall(r'^minio_api_requests_total\{name="(\w+)".* (\S+)$',
                            get(self.endpoint + "/minio/metrics/v3/api/requests")[1], re.MULTILINE)
        names = {"list": "ListObjects", "status": "HeadObject", "read": "GetObject"}
        return {ours: sum(float(count) for name, count in counts if name.startswith(theirs))
                for ours, theirs in names.items()}


class Azurite(Store):
    ACCOUNT = "devstoreaccount1"
    # Microsoft publishes this key for its emulators.
    KEY = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
    url = f"abfs://logs@{ACCOUNT}.dfs.core.windows.net"

    def __init__(self, home: Path):
        super().__init__(home)
        self.conf = self.conf_with("spark-defaults.conf", {"fs.azure.account.key": self.KEY})
        self.remote = {"type": "azureblob", "use_emulator": "true", "endpoint": f"{self.endpoint}/{self.ACCOUNT}"}
        self.launch(["azurite-blob", "--blobHost", "127.0.0.1", "--blobPort", str(self.port), "--silent",
                     "--inMemoryPersistence", "--skipApiVersionCheck", "--disableTelemetry"], {}, "/", 400)
        self.rclone("mkdir", "store:logs")

    def conf_with(self, name: str, settings: dict[str, str]) -> Path:
        return write_conf(self.home / name, {"fs.azure.abfs.endpoint": f"127.0.0.1:{self.port}",
                                             "fs.azure.always.use.https": "false"} | settings)

    def sas_conf(self, expiry: str) -> Path:
        """With a token that may list and read the container, and the endpoint as a URL."""
        signed = "\n".join(["rl", "", expiry, f"/blob/{self.ACCOUNT}/logs", "", "", "", "2019-12-12", "c"] + [""] * 6)
        signature = base64.b64encode(hmac.digest(base64.b64decode(self.KEY), signed.encode(), "sha256"))
        token = urlencode({"sv": "2019-12-12", "sr": "c", "sp": "rl", "se": expiry, "sig": signature})
        return self.conf_with("sas.conf", {"fs.azure.sas.fixed.token": token, "fs.azure.always.use.https": "true",
                                           "fs.azure.abfs.endpoint": f"{self.endpoint}/"})
