"""The Debian package, `cmake --install` and the image, each on a minimal Debian that has nothing else."""
import json
import os
import platform
import re
import shutil
from pathlib import Path

from deploy_container import SPARK, Container, folder, main_job, tool
from live_spark import expect

from conftest import ROOT
from servers import Webhook, get

THIS_RELEASE = platform.freedesktop_os_release()["VERSION_CODENAME"]
IMAGE_RELEASE = "trixie"


def minimal_debian(release: str) -> Path:
    """Made once, and kept with the build."""
    base = ROOT / "build" / f"debian-{release}"
    if not base.exists():
        tool("debootstrap", "--variant=minbase", release, draft := base.with_suffix(".draft"))
        tool("chroot", draft, "apt-get", "clean")
        draft.rename(base)
    return base.resolve()


def clean_machine(work: Path) -> Container:
    tool("cp", "--archive", minimal_debian(THIS_RELEASE), work / "root")
    return Container(work / "root", environment={"HOME": "/root", "DEBIAN_FRONTEND": "noninteractive"},
                     read_only=False)


def run_main_job(work: Path, container: Container, *command: str) -> None:
    logs = folder(work / "logs", SPARK, SPARK, 0o770)
    container.mounts.append((logs, "/logs", True))
    with Webhook() as peer, container.start(work, *command, "--alertmanager", peer.url, host="127.0.0.1") as daemon:
        main_job(daemon, logs, peer)
        expect("<script" in get(daemon.url)[1], "the pages are served")
        expect(daemon.stop() == 0, f"{container.shell('sparkwatch --version').strip()} stops cleanly")


def deb(work: Path) -> None:
    package, machine = Path(tool(ROOT / "dev", "package").strip()), clean_machine(work)
    shutil.copy(package, machine.root / "tmp")
    install = f"apt-get install -qq --no-install-recommends /tmp/{package.name}"
    machine.shell(f"apt-get update -qq; {install}")
    machine.shell(f"groupadd --gid {SPARK} spark; usermod --append --groups spark sparkwatch")
    config = machine.root / "etc/sparkwatch/sparkwatch.yaml"
    config.write_text(config.read_text().replace("directories: []", "directories: [/logs]"))
    machine.shell(f"{install} --reinstall")
    expect("[/logs]" in config.read_text(),
           f"the {package.stat().st_size / 1e6:.1f} MB package installs, and keeps edits")

    # systemd cannot start in a chroot, so this stands in for it.
    unit = machine.root / "usr/lib/systemd/system/sparkwatch.service"
    settings = re.findall(r"^(\w+)=(.*)", unit.read_text(), re.MULTILINE)
    user, group, *groups = map(int, machine.shell("id -u sparkwatch; id -G sparkwatch").split())
    own = [(folder(work / key, user, group, 0o700), f"{parent}/{dict(settings)[key]}", False)
           for key, parent in (("StateDirectory", "/var/lib"), ("RuntimeDirectory", "/run"))]
    environment = dict(value.split("=") for key, value in settings if key == "Environment")
    service = Container(machine.root, f"{user}:{group}", groups, environment, own)
    run_main_job(work, service, *dict(settings)["ExecStart"].replace("$ARGS", "").split())

    machine.shell("apt-get install -qq --no-install-recommends systemd")
    expect(not machine.shell("systemctl enable sparkwatch 2>/dev/null; systemd-analyze verify sparkwatch.service 2>&1"),
           "systemd finds nothing wrong with the unit")
    exposure = machine.shell("systemd-analyze security --offline=true --threshold=25 sparkwatch.service")
    print(" ", exposure.splitlines()[-1])

    machine.shell("apt-get purge -qq sparkwatch")
    expect(not config.exists() and not (machine.root / "var/lib/sparkwatch").exists(), "purging it leaves nothing")


def source(work: Path) -> None:
    machine = clean_machine(work)
    tool("git", "clone", f"file://{ROOT}", machine.root / "src")
    machine.shell("cd /src; ./dev build; cmake --install build; rm -rf /src")
    run_main_job(work, machine, "sparkwatch", "watch", "/logs")


def image(work: Path) -> None:
    os.environ["BUILDAH_ISOLATION"] = "chroot"

    def buildah(*arguments: object) -> str:
        storage = "--storage-driver=vfs", f"--root={work}/images", f"--runroot={work}/run"
        return tool("buildah", *storage, *arguments).strip()

    parts = {"base": (minimal_debian(IMAGE_RELEASE), "/"), "rclone": (shutil.which("rclone"), "/usr/local/bin/rclone")}
    for name, (content, place) in parts.items():
        buildah("add", draft := buildah("from", "scratch"), content, place)
        buildah("commit", "--rm", "--disable-compression", draft, name)
    buildah("build", "--pull-never", "--build-arg=BASE=localhost/base", "--build-arg=RCLONE=localhost/rclone",
            "--tag=sparkwatch", ROOT)
    config = json.loads(buildah("inspect", "--type=image", "sparkwatch"))["OCIv1"]["config"]
    root = Path(buildah("mount", buildah("from", "--pull-never", "sparkwatch")))
    total, rclone = (tool("du", "-sm", "--apparent-size", path).split()[0] for path in (root, parts["rclone"][0]))
    print(f"  {total} MiB unpacked, of which rclone is {rclone}")

    tool("cp", "--archive", root / "var/lib/sparkwatch", work / "state")  # as Docker fills a new volume
    container = Container(root, config["User"], [SPARK], dict(each.split("=", 1) for each in config["Env"]),
                          [(work / "state", "/var/lib/sparkwatch", False)])
    expect(container.shell("id -u").strip() != "0" and not (root / "usr/bin/g++").exists(),
           f"it is not root, has no compiler, and has {container.shell('rclone version').splitlines()[0]}")
    expect((root / "etc/ssl/certs/ca-certificates.crt").exists(), "it has CA certificates")
    run_main_job(work, container, *config["Entrypoint"], *config["Cmd"][:-1])  # all but --listen
