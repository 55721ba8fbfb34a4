"""Reading from an object store."""
import shutil
from collections.abc import Iterator

from bench_logs import size_of
from costs import Bench
from daemons import link_all
from store_servers import Minio
from table import Row, Unavailable, duration


def remote_rows(bench: Bench) -> Iterator[Row]:
    """analyze --format json, from MinIO on the same cores; CPU includes rclone's, and memory is the larger process's"""
    if not shutil.which("minio"):
        raise Unavailable("run `micromamba create -p ENV -c conda-forge minio-server`, and add ENV/bin to PATH")
    logs, count = bench.logs, bench.logs.small_count // 10
    some = link_all(sorted(logs.small_logs().iterdir())[:count], bench.scratch / "some")
    cases = [("small, zstd", logs.stored("small", "zstd"), logs.plain("small")),
             ("tasks, zstd", logs.stored("tasks", "zstd"), logs.plain("tasks")),
             ("tasks, rolling", logs.stored("tasks", "rolling"), logs.plain("tasks")),
             ("tasks, plain", logs.plain("tasks"), logs.plain("tasks")),
             (f"{count:,} small logs", some, some)]
    with Minio(bench.scratch / "minio") as minio:
        for name, stored, text in cases:
            minio.upload(stored, stored.name)
            remote = bench.analyze(f"{minio.url}/{stored.name}", "--spark-conf", minio.conf)
            disk = bench.analyze(stored).seconds
            yield Row(name, remote, size_of(text), f"{remote.seconds / disk:.1f}x a disk's {duration(disk)}")
