"""Each way in which a DISTINCT table can hold its values and work out its masks, beside DuckDB."""

import functools
import re

import pytest

from harness import MODES, difference, duck, duck_rows, exact_rows

ALL_MODES = {**MODES, "unmerged": {"settings": {"merge_distinct_aggregates": False}}}
COLUMNS = {
    "g": "nullif(range % 4, 3)",
    "many": "range % 997",
    "dense": "nullif(range * 7 % 500, 13) - 100",
    "sparse": "nullif(range % 700, 5) * 1000000007",
    "word": "'w' || nullif(range % 40, 9)",
    "unique_text": "'u' || range * 31 % 2900",
    "moment": "TIMESTAMP '2026-01-01' + INTERVAL (range % 600) HOUR",
    "level": "nullif(range * 13 % 350, 7)",
    "share": "CASE range % 50 WHEN 0 THEN 'nan' WHEN 1 THEN '-0.0' WHEN 2 THEN NULL ELSE range * 17 % 400 / 4 END",
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("distinct") / "t.parquet"
    columns = ", ".join(f"{expr} AS {name}" for name, expr in COLUMNS.items())
    duck().execute(f"COPY (SELECT {columns} FROM range(3000)) TO '{path}' (ROW_GROUP_SIZE 2048)")
    return f"'{path}'"


@functools.cache
def expected_rows(sql):
    """DuckDB takes minutes over hundreds of distinct counts, so it counts the distinct items of lists."""
    counts = r"count\(DISTINCT ((?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)(?: FILTER \(([^()]*)\))?"
    return duck_rows(re.sub(counts, lambda m: f"list_unique(list(IF({m[2] or 'true'}, {m[1]}, NULL)))", sql))


def assert_same(tally, sql, **options):
    assert difference(exact_rows(tally, sql, **options), expected_rows(sql), ordered=False) is None


@pytest.mark.parametrize("mode", ["default", "small_batches", "baseline_cpu"])
@pytest.mark.parametrize("count", [1, 8, 9, 17, 33, 63, 64, 65, 300])
def test_every_width_of_mask(tally, table, count, mode):
    for value, keys in (("sparse", "g"), ("dense % 20", "g"), ("word", "g"), ("sparse", "many % 60")):
        calls = [f"count(DISTINCT {value}) FILTER (level >= {i} AND dense % 3 <> {i % 4})" for i in range(count)]
        calls.append(f"min(DISTINCT {value}), count(DISTINCT {value})" if count % 2 else "count(*)")
        assert_same(tally, f"SELECT {keys}, {', '.join(calls)} FROM {table} GROUP BY 1", **MODES[mode])


@pytest.mark.parametrize("mode", ALL_MODES)
@pytest.mark.parametrize("keys", ["g", "many % 300", "g, word", "()"])
def test_arguments_share_streams(tally, table, keys, mode):
    calls = ["sum(level)", "count(DISTINCT [g, level]) FILTER (level > 100)"]
    for i, value in enumerate(["dense", "sparse", "moment", "word", "unique_text", "share", "[g]", "level > 9"]):
        calls += [f"count(DISTINCT IF(level % 9 = {j}, {value}, NULL))" for j in range(i * 3 % 10)]
        calls.append(f"list(DISTINCT {value} ORDER BY {value})[1:3] " if i < 5 else f"count(DISTINCT {value})")
    calls += ["sum(DISTINCT dense) FILTER (g = 1)", "avg(DISTINCT IF(level < 30, NULL, sparse))"]
    assert_same(tally, f"SELECT {', '.join(calls)} FROM {table} GROUP BY {keys}", **ALL_MODES[mode])


@pytest.mark.parametrize("mode", ALL_MODES)
@pytest.mark.parametrize("column", ["level", "share", "level + dense", "moment::DATE - DATE '2026-01-01'"])
def test_comparisons_with_many_constants(tally, table, column, mode):
    conditions = [f"{column} {op} {n}" for op in ("=", "<>", "<", "<=", ">", ">=") for n in (0, 7, 8, 349)]
    conditions += [f"{n} < {column} AND {column} < {n + 20}" for n in range(5)]
    calls = ", ".join(f"count(DISTINCT sparse) FILTER ({condition})" for condition in conditions)
    assert_same(tally, f"SELECT g, {calls} FROM {table} GROUP BY g", **ALL_MODES[mode])


@pytest.mark.parametrize("mode", ALL_MODES)
def test_guards_hold(tally, mode):
    rows = "SELECT range % 2 AS g, range % 3 = 0 AS ok, IF(ok, (range % 30)::VARCHAR, 'bad') AS s FROM range(600)"
    calls = """count(DISTINCT IF(ok, s::INT, NULL)), sum(DISTINCT s::INT) FILTER (ok AND s::INT > 20),
        count(DISTINCT g) FILTER (ok AND s::INT < 0),
        count(DISTINCT CASE WHEN NOT ok THEN NULL WHEN s::INT > 3 THEN s END)"""
    sql = f"SELECT g, {calls} FROM ({rows}) GROUP BY g ORDER BY g"
    assert tally.rows(sql, **ALL_MODES[mode]) == [[0, 5, 24, 0, 4], [1, 5, 48, 0, 4]]
    assert "bad" in tally.error(f"SELECT count(DISTINCT g) FILTER (s::INT > 1 AND g = 0) FROM ({rows})")


@pytest.mark.parametrize("mode", ALL_MODES)
def test_groups_without_a_bit_still_appear(tally, table, mode):
    for share in (1, 50, 99):
        sql = f"SELECT many, count(DISTINCT sparse) FILTER (many % 100 < {share}) FROM {table} GROUP BY many"
        assert_same(tally, sql, **ALL_MODES[mode])


@pytest.mark.parametrize("threads", [1, 3])
def test_a_bitmap_that_overflows_counts_nothing_twice(tally, threads):
    """The planner expects few groups from the first branch of a union, and strings are always tried."""
    rows = "SELECT 1::VARCHAR AS g, 1 AS v UNION ALL SELECT (range % 97)::VARCHAR, range % 1009 FROM range(200000)"
    sql = f"SELECT g, count(DISTINCT v::VARCHAR), count(DISTINCT v::VARCHAR) FILTER (v < 9) FROM ({rows}) GROUP BY g"
    assert "bitmaps=1" in tally.output(f"EXPLAIN {sql}")
    for batch_size in (4, 2048):
        assert_same(tally, sql, threads=threads, settings={"batch_size": batch_size})


def test_many_calls_take_linear_time_and_little_memory(tally):
    calls = " + ".join(f"count(DISTINCT (a + {i}) % 3 * 1000000007)" for i in range(200))
    sql = f"SELECT min(n), max(n) FROM (SELECT {calls} AS n FROM range(20000) t(a) GROUP BY a % 2000)"
    assert tally.rows(sql, threads=2, settings={"memory_limit": "400MB"}) == [[600, 600]]
