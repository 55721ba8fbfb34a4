#!/usr/bin/python3
"""Times sparkwatch through each of its interfaces, and prints one table with the targets."""
import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[1] / folder) for folder in ("e2e", "integration", "logs")]

import command_rows  # noqa: E402
import daemon_rows  # noqa: E402
import fleet_day  # noqa: E402
import peer_rows  # noqa: E402
import remote_rows  # noqa: E402
import replay_rows  # noqa: E402
import serving_rows  # noqa: E402
from bench_logs import Logs  # noqa: E402
from conftest import BINARY  # noqa: E402
from costs import Bench  # noqa: E402
from measured_daemon import MB  # noqa: E402
from table import Unavailable, heading, row_text  # noqa: E402

GROUPS = {
    "history": peer_rows.history_rows, "duckdb": peer_rows.duckdb_rows, "limit": peer_rows.limit_rows,
    "analyze": command_rows.analyze_rows, "codecs": command_rows.codec_rows, "small-logs": command_rows.small_log_rows,
    "plan": command_rows.plan_rows, "compare": command_rows.compare_rows, "jobs": command_rows.jobs_rows,
    "mcp": command_rows.mcp_rows, "replay": replay_rows.replay_rows,
    "catch-up": daemon_rows.catch_up_rows, "alerts": daemon_rows.alert_rows,
    "small-state": serving_rows.small_state_rows, "serving": serving_rows.serving_rows,
    "fleet-day": fleet_day.fleet_day_rows, "remote": remote_rows.remote_rows, "extra": command_rows.extra_rows}


def existing(text: str) -> Path:
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"{text} does not exist")
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="groups of rows:\n" + "".join(f"  {name:<12}{rows.__doc__}\n" for name, rows in GROUPS.items()))
    parser.add_argument("groups", nargs="*", metavar="GROUP", help="default: all")
    parser.add_argument("--quick", action="store_true", help="short logs and one round, to check the benchmark itself")
    parser.add_argument("--log", type=existing, action="append", default=[], metavar="PATH",
                        help="also time the commands on this log or directory; may be repeated")
    for shape in peer_rows.SPEED_TARGETS:
        parser.add_argument(f"--{shape}", type=existing, metavar="LOG",
                            help=f"a plain or zstd log to use as `{shape}` in every row")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.groups if name not in GROUPS]:
        parser.error(f"there is no group `{unknown[0]}`; the groups are {', '.join(GROUPS)}")
    chosen = set(arguments.groups or GROUPS) - {"extra"} | ({"extra"} if arguments.log else set())
    arguments.groups = [name for name in GROUPS if name in chosen]
    return arguments


def machine() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    names = re.findall(r"model name\s*: (.*)", processor)[:1] + [
        name for name, flag in (("AVX-512", "avx512_vbmi2"), ("AVX2", "avx2")) if flag in processor][:1]
    return f"{len(os.sched_getaffinity(0))} cores ({', '.join(names)}), load {os.getloadavg()[0]:.1f} at the start"


def main() -> None:
    arguments, start = parse_arguments(), time.monotonic()
    home = BINARY.parent / "bench" / ("quick" if arguments.quick else "full")
    given = {shape: log for shape in peer_rows.SPEED_TARGETS if (log := getattr(arguments, shape))}
    logs = Logs(home, *((10 * MB, 200) if arguments.quick else (240 * MB, 12_000)), given)
    print(machine(), heading(), sep="\n\n")
    targets, skipped = [], []
    for name in arguments.groups:
        print(f"\n{name}: {GROUPS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as scratch:  # beside the logs, so that they can be linked
            try:
                for row in GROUPS[name](Bench(logs, Path(scratch), arguments.log, arguments.quick)):
                    print(row_text(row), flush=True)
                    targets += [row.target.met] if row.target else []
            except Unavailable as remedy:
                print(f"  not run: {remedy}")
                skipped.append(name)
    print(f"\n{sum(targets)} of {len(targets)} targets met, in {time.monotonic() - start:.0f} s."
          + f" Not run: {', '.join(skipped)}." * bool(skipped)
          + " With --quick the figures mean nothing." * arguments.quick)


if __name__ == "__main__":
    main()
