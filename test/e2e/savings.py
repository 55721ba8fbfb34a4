#!/usr/bin/python3
"""Compares what the replay predicts with real reruns: of a job with its problem fixed, and on other numbers of cores.

The binary is $SPARKWATCH, or build/sparkwatch.
"""
import json
import statistics
import sys
from pathlib import Path

from recorded_events import LOGS, Json

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "integration"))

from conftest import analyze  # noqa: E402

MEDIAN_SAVING_ERROR = 0.05
WORST_SCALING_ERROR = 0.15
UNITS = ("seconds", "core_seconds")
HEADING = f"{'':26}{'seconds':>10}{'predicted':>10}{'error':>7}{'core-seconds':>16}{'predicted':>10}{'error':>7}"


def labels(folder: str) -> list[Json]:
    return list(json.loads((LOGS / folder / "labels.json").read_text()))


def application(folder: str, name: str) -> Json:
    return analyze(LOGS / folder / f"{name}.zstd")[0]


def compare(name: str, measured: Json, predicted: Json, run: Json) -> dict[str, float]:
    """Prints a row, and returns the size of the error in each unit as a share of `run`."""
    errors = {unit: (predicted[unit] - measured[unit]) / run[unit] for unit in UNITS}
    print(f"{name:26}" + "      ".join(f"{measured[unit]:10.1f}{predicted[unit]:10.1f}{errors[unit]:+7.1%}"
                                       for unit in UNITS))
    return {unit: abs(error) for unit, error in errors.items()}


def check_pairs() -> bool:
    print(f"What a fix saved\n{HEADING}")
    errors = []
    for pair in labels("pairs"):
        problem, fixed = application("pairs", pair["name"]), application("pairs", f"{pair['name']}-fixed")
        predicted = {unit: problem[f"lost_{unit}"] - fixed[f"lost_{unit}"] for unit in UNITS}
        errors.append(compare(pair["name"], {unit: pair[f"saved_{unit}"] for unit in UNITS}, predicted, pair))
    medians = [statistics.median(error[unit] for error in errors) for unit in UNITS]
    print(f"The median error is {medians[0]:.1%} of the run's time and {medians[1]:.1%} of its core time; "
          f"the limit is {MEDIAN_SAVING_ERROR:.0%}.\n")
    return max(medians) <= MEDIAN_SAVING_ERROR


def check_scaling() -> bool:
    print(f"The same job on other cores\n{HEADING}")
    errors: list[float] = []
    for job in labels("scaling"):
        first, *reruns = job["runs"]
        run = application("scaling", f"{job['name']}-{first['cores']}")
        entries = {entry["cores"]: entry for entry in run["account"]["scaling"]}
        # A prediction is for the whole run, and a label only for the span of its queries.
        extra_seconds = run["duration_seconds"] - first["seconds"]
        extra_per_core = (run["account"]["allocated_core_seconds"] - first["core_seconds"]) / first["cores"]
        for rerun in reruns:
            cores = rerun["cores"]
            predicted = {"seconds": entries[cores]["seconds"] - extra_seconds,
                         "core_seconds": entries[cores]["core_seconds"] - extra_per_core * cores}
            errors += compare(f"{job['name']}, {first['cores']} to {cores}", rerun, predicted, rerun).values()
    print(f"The largest error is {max(errors):.1%} of the rerun; the limit is {WORST_SCALING_ERROR:.0%}.")
    return max(errors) <= WORST_SCALING_ERROR


if __name__ == "__main__":
    sys.exit(0 if all([check_pairs(), check_scaling()]) else 1)
