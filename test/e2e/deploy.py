#!/usr/bin/python3
"""Tries each way of deploying sparkwatch that docs/deploy.md gives. It needs root, for chroot."""
import shutil
import subprocess
from pathlib import Path

from live_spark import expect, run_checks

import deploy_history
import deploy_kubernetes
import deploy_packages
from deploy_container import DEPLOY, tool


def dashboards(work: Path) -> None:
    copy = shutil.copytree(DEPLOY / "grafana", work / "grafana", ignore=shutil.ignore_patterns("sparkwatch-*.json"))
    tool("sh", "-ec", "npm install; npm run build", cwd=copy)
    expect(not tool("diff", "--recursive", DEPLOY / "grafana/dashboards", copy / "dashboards"),
           "the committed JSON is what the source gives")
    tool("npm", "run", "check", cwd=copy)
    fleet = copy / "dashboards/sparkwatch-fleet.json"
    fleet.write_text(fleet.read_text().replace('"drawStyle": "bars"', '"drawStyle": "bar"'))
    expect(subprocess.run(["npm", "run", "check"], cwd=copy, capture_output=True).returncode != 0,
           "it fits Grafana's schema, which refuses a misspelt option")


CHECKS = {"chart": deploy_kubernetes.chart, "bucket": deploy_kubernetes.bucket, "sidecar": deploy_kubernetes.sidecar,
          "compose": deploy_history.compose, "links": deploy_history.links, "dashboards": dashboards,
          "deb": deploy_packages.deb, "source": deploy_packages.source, "image": deploy_packages.image}


if __name__ == "__main__":
    run_checks(__doc__, CHECKS)
