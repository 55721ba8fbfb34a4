"""Plans, node metrics and stage figures agree with what Spark's History Server said of the same logs."""
import functools
import gzip
import json
import re
from fractions import Fraction

import pytest
from conftest import LOGS, analyze

ANSWERS = {answer["log"]: answer
           for answer in (json.loads(gzip.decompress(path.read_bytes())) for path in LOGS.glob("answers/*.json.gz"))}
# These hold the same text in another codec.
ANSWERS |= {f"formats/workload.{codec}": ANSWERS["formats/workload.zstd"] for codec in ("lz4", "lzf", "snappy")}

SCALES = {"": 1, "B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "ms": 1, "s": 1000, "m": 60_000}
each_log = pytest.mark.parametrize("log", sorted(ANSWERS))


@functools.cache
def application_in(log):
    (application,) = analyze(LOGS / log)
    return application


def by_id(items):
    return {item["id"]: item for item in items}


def prints_as(value, unit, printed):
    """Whether Spark could round `value` to the text `printed`, such as "1.5 MiB" or "12,000"."""
    number, _, suffix = printed.replace(",", "").partition(" ")
    if unit == "ns":
        value //= 1_000_000
    step = Fraction(1, 10 ** len(number.partition(".")[2]))
    return abs(Fraction(str(value)) / SCALES[suffix] - Fraction(number)) <= step / 2


def statistics(text, unit):
    """Takes apart "7 ms", or a legend line and then "9 ms (1 ms, 3 ms, 5 ms (stage 2.0: task 8))"."""
    figures = re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?(?: \w+)?", re.split(r"\((?:stage|driver)", text.split("\n")[-1])[0])
    if len(figures) == 1:
        return {"max" if unit == "ratio" else "total": figures[0]}
    return dict(zip(("total", "min", "median", "max")[-len(figures):], figures, strict=True))


def agrees(metric, text):
    return all(metric.get(name) is not None and prints_as(metric[name], metric["unit"], printed)
               for name, printed in statistics(text, metric["unit"]).items())


@pytest.mark.parametrize("metric, text, expected", [
    ({"unit": "count", "total": 12000}, "12,000", True),
    ({"unit": "count", "total": 12001}, "12,000", False),
    ({"unit": "bytes", "total": 1_600_000}, "1.5 MiB", True),
    ({"unit": "bytes", "total": 1_700_000}, "1.5 MiB", False),
    ({"unit": "ns", "total": 7_900_000}, "7 ms", True),
    ({"unit": "ms", "total": 9, "min": 1, "median": 3, "max": 5}, "\n9 ms (1 ms, 3 ms, 5 ms (driver))", True),
    ({"unit": "ms", "total": 9, "min": 1, "median": 4, "max": 5}, "\n9 ms (1 ms, 3 ms, 5 ms (driver))", False),
    ({"unit": "ratio", "min": 1, "median": 1.1, "max": 1.4}, "\n(1, 1.1, 1.4 (stage 2.0: task 8))", True),
    ({"unit": "ratio", "min": 1, "median": 1.1}, "\n(1, 1.1, 1.4 (stage 2.0: task 8))", False),
])
def test_the_comparison_allows_only_sparks_rounding(metric, text, expected):
    assert agrees(metric, text) == expected


@each_log
def test_executions_have_the_same_status_and_graph(log):
    ours, theirs = by_id(application_in(log)["executions"]), by_id(ANSWERS[log]["executions"])
    assert ours.keys() == theirs.keys()
    for number, expected in theirs.items():
        found, where = ours[number], f"execution {number}"
        assert found["status"] == expected["status"], where
        assert ({node["id"]: node["name"] for node in found["nodes"]}
                == {node["id"]: node["name"] for node in expected["nodes"]}), where
        assert {(edge["from"], edge["to"]) for edge in found["edges"]} == set(map(tuple, expected["edges"])), where


@each_log
def test_nodes_have_the_same_metrics(log):
    ours, differences = by_id(application_in(log)["executions"]), []
    for execution in ANSWERS[log]["executions"]:
        nodes = by_id(ours[execution["id"]]["nodes"])
        for node in execution["nodes"]:
            for name, text in node["metrics"]:
                found = [metric for metric in nodes[node["id"]]["metrics"] if metric["name"] == name]
                if not any(agrees(metric, text) for metric in found):
                    differences.append(f"execution {execution['id']}, node {node['id']}, {name}: {found} != {text!r}")
    assert differences == []


@each_log
def test_stages_have_the_same_totals(log):
    ours = {(stage["id"], stage["attempt"]): stage for stage in application_in(log)["stages"]}
    for expected in ANSWERS[log]["stages"]:
        found = ours[expected["id"], expected["attempt"]]
        times = {name: found["task_run_time_ms"][name] for name in expected["task_run_time_ms"]}
        assert {key: found[key] for key in expected} | {"task_run_time_ms": times} == expected
