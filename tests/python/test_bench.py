"""The benchmark's own arithmetic and checks, on which the published figures rest."""

import json
import subprocess
import sys

import pytest

from harness import BINARY, ROOT
from measure import same_answer
from report import Figure, Result, speed_against, speed_against_fastest
from spellings import spellings
from workload import Query


@pytest.mark.parametrize(
    ("ours", "theirs", "sql", "expected"),
    [
        ([[1], [2]], [[2], [1]], "SELECT x FROM t", True),
        ([[1], [2]], [[2], [1]], "SELECT x FROM t ORDER BY x", False),
        ([[1], [2]], [[2], [1]], "SELECT rank() OVER (ORDER BY abs(x)) FROM t", True),
        ([[1]], [[1], [1]], "SELECT x FROM t", False),
        ([[10**15 + 1]], [[10**15]], "SELECT x FROM t", False),
        ([[0.1 + 0.2]], [[0.3]], "SELECT x FROM t", True),
        ([[0.3001]], [[0.3]], "SELECT x FROM t", False),
        ([[None]], [[0.0]], "SELECT x FROM t", False),
    ],
)
def test_answers_are_compared(ours, theirs, sql, expected):
    assert same_answer(ours, theirs, sql) == expected


def test_a_stopped_peer_counts_as_finished_and_a_failed_one_not_at_all():
    def took(seconds):
        return Figure(seconds, 0, 0)

    results = [
        Result("f.a", took(1), 0, {"A": took(2), "B": "over 20", "C": "fails"}),
        Result("f.b", took(2), 0, {"A": took(16), "B": took(1), "C": "differs"}),
    ]
    assert speed_against(results, "A") == pytest.approx(4)
    assert speed_against(results, "B") == pytest.approx(10**0.5)
    assert speed_against(results, "C") is None
    assert speed_against_fastest(results) == pytest.approx(1)


def test_each_peer_gets_its_own_conditional_count():
    query = Query("f.a", {"sql": "SELECT count(DISTINCT IF(q > 1, u, NULL)) FROM {t}"})
    assert spellings(query, "ClickHouse") == ["SELECT uniqExactIf(u, q > 1) FROM {t}"]
    assert spellings(query, "DuckDB") == [
        "SELECT count(DISTINCT u) FILTER (WHERE q > 1) FROM {t}",
        "SELECT count(DISTINCT CASE WHEN q > 1 THEN u END) FROM {t}",
    ]


def test_a_run_beside_two_peers(tmp_path):
    data, results = tmp_path / "events", tmp_path / "results.json"
    subprocess.run([sys.executable, ROOT / "bench/generate.py", "--rows", "20000", data], check=True)
    options = ["--data", data, "--tally", BINARY, "--results", results, "--peers", "DuckDB,Polars", "--runs", "1"]
    subprocess.run([sys.executable, ROOT / "bench/run.py", "core.filtered", *options], check=True)
    [result] = json.loads(results.read_text())
    assert [name for name, figure in result["peers"].items() if figure["seconds"] > 0] == ["DuckDB", "Polars"]
    assert result["floor_seconds"] > 0
