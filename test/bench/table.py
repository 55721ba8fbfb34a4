"""The benchmark's one table."""
from dataclasses import dataclass

from costs import Cost
from measured_daemon import MB

COLUMNS = "{:<36} {:>8} {:>8} {:>6} {:>8} {:>7}  {:<32} {:<9} {}"


@dataclass(frozen=True)
class Target:
    text: str
    met: bool


@dataclass(frozen=True)
class Row:
    work: str
    cost: Cost | None = None
    size: int = 0  # of the logs' text
    result: str = ""
    target: Target | None = None


class Unavailable(Exception):
    """A program that some rows need is missing. The message says how to get it."""


def at_least(value: float, least: float) -> Target:
    return Target(f">= {least:g}x", value >= least)


def at_most(value: float, most: float, unit: str) -> Target:
    return Target(f"<= {most:g}{unit}", value <= most)


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.1 else 1}f} ms"


def megabytes(amount: float | None) -> str:
    return f"{amount:,.{0 if amount >= 10 else 1}f} MB" if amount else ""


def heading() -> str:
    return COLUMNS.format("work", "log", "time", "MB/s", "CPU", "memory", "result", "target", "met")


def row_text(row: Row) -> str:
    figures = [""] * 4
    if cost := row.cost:
        speed = f"{row.size / MB / cost.seconds:,.0f}" if row.size else ""
        figures = [duration(cost.seconds), speed, duration(cost.cpu_seconds), megabytes(cost.peak_mb)]
    target = (row.target.text, "yes" if row.target.met else "NO") if row.target else ("", "")
    return COLUMNS.format("  " + row.work, megabytes(row.size / MB), *figures, row.result, *target).rstrip()
