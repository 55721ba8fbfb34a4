"""Runs a command as a container would: as another user, on a read-only root with mounts. And the main job in it."""
import base64
import os
import shlex
import shutil
import subprocess
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path

from live_spark import expect

from conftest import BINARY, ROOT
from runs import arrive, run
from servers import Json, Program, Webhook, get, wait_for

DEPLOY = ROOT / "deploy"
SPARK = 185  # the user and group of Apache's images


def tool(*command: object, cwd: Path | None = None, stdin: str = "") -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, input=stdin, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"{shlex.join(map(str, command))}\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def folder(path: Path, user: int = 0, group: int = 0, mode: int = 0o755) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    os.chown(path, user, group)
    path.chmod(mode)
    return path


def spark_writes(logs: Path, name: str) -> None:
    """A run with skew that is costly enough to alert, with the owner and mode that Spark gives its log."""
    draft = arrive(folder(logs, SPARK, SPARK, 0o770), run("demo/merchant-billing", name=name), ".log")
    os.chown(draft, SPARK, SPARK)
    draft.chmod(0o660)
    draft.rename(logs / name)


@dataclass
class Container:
    root: Path
    user: str = "0:0"
    groups: list[int] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    mounts: list[tuple[Path, str, bool]] = field(default_factory=list)  # source, target, and whether read-only
    read_only: bool = True

    @classmethod
    def like_this_machine(cls, root: Path) -> "Container":
        """Its programs and libraries, with the binary under test."""
        programs = folder(root / "opt/bin")
        for name in "bin", "lib", "lib64":
            (root / name).symlink_to(f"usr/{name}")
        shutil.copy(BINARY, programs / "sparkwatch")
        shutil.copy(shutil.which("rclone") or "rclone", programs)
        return cls(root, environment={"PATH": "/opt/bin:/usr/bin"},
                   mounts=[(Path(path), path, True) for path in ("/usr", "/etc/alternatives", "/etc/ssl")])

    def command(self, *arguments: object) -> list[object]:
        """The mounts are private to the command, and end with it."""
        mounts = [(Path("/dev"), "/dev", False), (Path("/proc"), "/proc", False), *self.mounts]
        steps = [["mount", "--bind", "-o", "ro" if self.read_only else "rw", str(self.root), str(self.root)]]
        for source, target, read_only in mounts:
            point = self.root / target.lstrip("/")
            folder(point if source.is_dir() else point.parent)
            if source.is_file():
                point.touch()
            steps.append(["mount", "--bind", "-o", "ro" if read_only else "rw", str(source), str(point)])
        environment = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin"} | self.environment
        return ["unshare", "--mount", "sh", "-ec", "\n".join([*map(shlex.join, steps), 'exec "$@"']), "sh",
                "chroot", f"--userspec={self.user}", f"--groups={','.join(map(str, self.groups))}", self.root,
                "env", "-i", *(f"{name}={value}" for name, value in environment.items()), *arguments]

    def shell(self, script: str) -> str:
        return tool(*self.command("sh", "-ec", script))

    def start(self, home: Path, *arguments: object, host: str = "0.0.0.0") -> Program:
        """Containers here share one network, so each daemon takes a free port in place of its own."""
        return Program(home, self.command(*arguments, f"--listen={host}:0"), r":(\d+)/metrics")


def alerts_at(peer: Webhook) -> dict[str, Json]:
    return {alert["labels"]["app_name"]: alert for _, _, body in list(peer.posts) for alert in body}


def get_signed_in(url: str, password: str) -> str:
    login = base64.b64encode(f"sparkwatch:{password}".encode()).decode()
    request = urllib.request.Request(url, headers={"Authorization": f"Basic {login}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
        return str(reply.read().decode())


def main_job(daemon: Program, logs: Path, peer: Webhook, name: str = "orders") -> Json:
    wait_for(lambda: get(daemon.url + "/-/ready")[0] == 200)
    spark_writes(logs, name)
    alert = wait_for(lambda: alerts_at(peer).get(name))
    expect(alert["labels"]["alertname"] == "SparkSkew" and f'app_name="{name}"' in get(daemon.url + "/metrics")[1],
           "a skewed run's 0660 log became an alert and metrics")
    return alert


def needs_password(daemon: Program, password: str) -> None:
    expect(get(daemon.url)[0] == 401 and "<script" in get_signed_in(daemon.url, password),
           "the pages open with the generated password, and not without it")
