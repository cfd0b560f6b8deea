"""Joins, exchanges and shared rows that do not fit in memory give the answers of those that do."""

import re
import time

import pytest

from harness import MODES, assert_same, duck, duck_rows

FORCED = MODES["forced_spill"]
HASH, LOOKUP = (f"/*+ joinOptions(join_strategy='{name}') */" for name in ("hash", "lookup"))
KINDS = ("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")


def limited(megabytes, threads=2):
    return {"threads": threads, "settings": {"memory_limit": f"{megabytes}MB"}}


def spilled_by(tally, sql, operator, **options):
    lines = [line for (line,) in tally.rows(f"EXPLAIN ANALYZE {sql}", **options) if operator in line]
    return sum(int(count) for line in lines for count in re.findall(r"spilled_bytes=(\d+)", line))


def all_of(queries):
    return " UNION ALL ".join(f"SELECT {i}, * FROM ({sql})" for i, sql in enumerate(queries))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """In `b` a third of the rows have one key, so some partitions are divided again and some cannot be."""
    directory = tmp_path_factory.mktemp("small")
    keys = {"a": "nullif(id * 7 % 90, 11)", "b": "IF(id % 3 = 0, 14, nullif(id * 5 % 120, 20))"}
    for name, key in keys.items():
        columns = f"id, {key} AS k, id * 37 % 211 AS t, 'v' || (id * 37 % 211) AS s, [id, NULL] AS l"
        duck().execute(f"COPY (SELECT {columns} FROM range(200) r(id)) TO '{directory}/{name}.parquet'")
    return [f"'{directory}/{name}.parquet' {name}" for name in keys]


@pytest.mark.parametrize("hint", [HASH, LOOKUP])
@pytest.mark.parametrize(
    "on", ["a.k = b.k", "a.k IS NOT DISTINCT FROM b.k AND a.t < b.t", "a.t BETWEEN b.t AND b.t + 1", "a.t + b.k = 30"]
)
def test_every_kind_in_blocks(tally, small, on, hint):
    a, b = small
    shown = {kind: "NULL, NULL" if kind in ("SEMI", "ANTI") else "b.s, b.l" for kind in KINDS}
    sql = all_of(f"SELECT {hint} a.id, {shown[kind]} FROM {a} {kind} JOIN {b} ON {on}" for kind in KINDS)
    assert_same(tally, sql, **FORCED)


@pytest.mark.parametrize("keys", ["", "a.k = b.k AND"])
@pytest.mark.parametrize("column", ["t", "s"])
def test_asof_finds_the_nearest_of_all_blocks(tally, small, keys, column):
    a, b = small
    sql = all_of(
        f"SELECT a.id, b.id FROM {a} ASOF {kind} JOIN {b} ON {keys} a.{column} {op} b.{column}"
        for kind in ("", "LEFT", "RIGHT", "FULL")
        for op in ("<", "<=", ">", ">=")
    )
    assert_same(tally, sql, **FORCED)


@pytest.mark.parametrize("kept", ["true", "b.k IS NOT NULL", "b.id < 9"])
def test_marks_know_of_nulls_in_other_partitions(tally, small, kept):
    a, b = small
    tests = [
        f"a.k IN (SELECT b.k FROM {b} WHERE {kept})",
        f"a.k IN (SELECT b.k FROM {b} WHERE {kept} AND a.t % 3 = b.t % 3)",
        f"a.k > ALL (SELECT b.k - 50 FROM {b} WHERE {kept})",
    ]
    marks = [f"SELECT a.id, {test} FROM {a}" for test in tests]
    assert_same(tally, all_of(marks + [f"SELECT a.id, true FROM {a} WHERE NOT ({test})" for test in tests]), **FORCED)


@pytest.mark.parametrize("kind", ["SEMI", "ANTI"])
def test_one_key_on_both_sides_is_not_quadratic(tally, kind):
    """Were each block of right rows to keep its repeats, all the left rows would pass by thousands of blocks."""
    side = "(SELECT IF(i % 4 = 0, i + {}, 1) AS k FROM range(40000) r(i))"
    sql = f"SELECT count(*) FROM {side.format(0)} a {kind} JOIN {side.format(2)} b USING (k)"
    settings = {"force_spill": True, "batch_size": 2, "enable_optimizer": False}
    assert tally.rows(sql, threads=1, settings=settings) == [[30000 if kind == "SEMI" else 10000]]


def test_a_second_match_in_another_block_is_an_error(tally, small):
    a, b = small
    sql = f"SELECT a.id, (SELECT b.t FROM {b} WHERE b.k = a.k AND b.id % {{}} = a.id + 1) FROM {a}"
    assert_same(tally, sql.format(1000), **FORCED)
    assert "more than one row" in tally.error(sql.format(150), **FORCED)


# What the plan relies on


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    directory = tmp_path_factory.mktemp("days")
    for day in range(8):
        rows = f"SELECT {day} AS day, (id * 7 + {day}) % 50 AS k, id FROM range(60) r(id)"
        duck().execute(f"COPY ({rows}) TO '{directory}/{day}.parquet'")
    return f"'{directory}/*.parquet'"


@pytest.mark.parametrize(
    "left",
    [
        "{days}",
        "(SELECT day, k, sum(id) AS id FROM (FROM {days} UNION ALL FROM {days}) GROUP BY day, k)",
        "(SELECT day, k, rank() OVER (PARTITION BY day, k ORDER BY id) AS id FROM {days})",
    ],
)
def test_an_aggregate_still_finds_each_group_in_one_morsel(tally, days, left):
    sql = f"""SELECT {LOOKUP} day, a.k, count(*), sum(b.range), count(c.range) FROM {left.format(days=days)} a
        JOIN range(90) b ON a.id % 40 = b.range % 40 LEFT JOIN range(30) c ON b.range = c.range GROUP BY day, a.k"""
    plan = [line.strip() for (line,) in tally.rows(f"EXPLAIN {sql}", **FORCED)]
    steps = [line for line in plan if not line.startswith("Project")]
    assert steps[0].startswith("Aggregate direct") and steps[1].startswith("HashJoin"), plan
    assert spilled_by(tally, sql, "HashJoin", **FORCED) > 0
    assert_same(tally, sql, **FORCED)


def test_a_sort_keeps_its_order_through_subqueries(tally, small):
    a, b = small
    sql = f"""SELECT id, (SELECT max(b.t) FROM {b} WHERE b.k = a.k), a.t IN (SELECT b.k FROM {b})
        FROM (FROM {a} ORDER BY t DESC) a"""
    assert [row[0] for row in tally.rows(sql, **FORCED)] == [row[0] for row in duck_rows(f"FROM {a} ORDER BY t DESC")]
    assert_same(tally, sql, **FORCED)


# Real limits


def rows(count, key, name):
    return f"(SELECT id, {key} AS k, repeat('x', 90) || id AS s FROM range({count}) r(id)) {name}"


def summary(left, kind, right, on="a.k = b.k", hint=LOOKUP):
    shown = "count(*), sum(a.id)" if kind in ("SEMI", "ANTI") else "count(*), sum(a.id), sum(b.id), max(b.s)"
    return f"SELECT {hint} {shown} FROM {left} {kind} JOIN {right} ON {on}"


def check_limited(tally, sql, operator, options):
    assert tally.rows(sql, **options) == tally.rows(sql)
    assert spilled_by(tally, sql, operator, **options) > 0


def long(*values):
    return pytest.param(*values, marks=pytest.mark.long)


@pytest.mark.parametrize(("kind", "hint"), [("FULL", LOOKUP), long("INNER", HASH), long("ANTI", LOOKUP)])
def test_a_table_that_does_not_fit(tally, kind, hint):
    on = "a.k = b.k AND a.s <> b.s"
    sql = summary(rows(100_000, "id * 3", "a"), kind, rows(200_000, "id * 2", "b"), on, hint)
    check_limited(tally, sql, "HashJoin", limited(16))


@pytest.mark.parametrize("kind", ["LEFT", long("RIGHT"), long("SEMI")])
def test_one_key_that_does_not_fit(tally, kind):
    right = rows(200_000, "IF(id % 10 = 0, id, 5)", "b")
    sql = summary(rows(30_000, "id", "a"), kind, right, "a.k = b.k AND a.s <> b.s")
    check_limited(tally, sql, "HashJoin", limited(16))


@pytest.mark.long
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    ("kind", "on", "operator"),
    [
        ("FULL", "a.k BETWEEN b.k AND b.k + 2", "NestedLoopJoin"),
        ("LEFT", "a.k BETWEEN b.k AND b.k + 2", "NestedLoopJoin"),
        ("ASOF LEFT", "a.k > b.k", "AsofJoin"),
        ("ASOF", "a.id % 3 = b.id % 3 AND a.s <= b.s", "AsofJoin"),
    ],
)
def test_joins_that_cannot_be_partitioned(tally, kind, on, operator, threads):
    sql = summary(rows(5000, "id * 151", "a"), kind, rows(500_000, "id * 2", "b"), on)
    check_limited(tally, sql, operator, limited(50 if threads > 1 else 24, threads))


@pytest.mark.long
def test_a_chain_of_joins_shares_the_room(tally):
    joins = " ".join(f"JOIN {rows(150_000, 'id', f't{i}')} ON t{i}.k = (a.k + {i}) % 150000" for i in range(8))
    shown = ", ".join(f"max(t{i}.s)" for i in range(8))
    check_limited(tally, f"SELECT {LOOKUP} {shown} FROM {rows(200_000, 'id', 'a')} {joins}", "HashJoin", limited(64))


@pytest.mark.long
def test_many_joins_at_once_share_the_room(tally):
    branch = summary(rows(40_000, "id", "a"), "INNER", rows(40_000, "id", "b"))
    check_limited(tally, all_of([branch] * 30) + " ORDER BY 1", "HashJoin", limited(128))


def test_a_table_is_freed_after_its_last_probe(tally):
    """Each join is built from the one before it, and there is room for two tables but not for all."""
    sql = "SELECT range AS k FROM range(100000)"
    for _ in range(12):
        sql = f"SELECT {LOOKUP} a.range AS k FROM range(100000) a JOIN ({sql}) b ON a.range * 99991 = b.k * 99991"
    sql = f"SELECT sum(k) FROM ({sql})"
    options = {"threads": 1, "settings": {"memory_limit": "24MB", "temp_directory": ""}}
    assert tally.rows(sql, **options) == [[sum(range(100_000))]]


def test_shared_rows(tally):
    sql = f"""WITH t AS MATERIALIZED (FROM {rows(250_000, "[id, 1]", "a")})
        SELECT sum(k[1]), max(s) FROM t UNION ALL SELECT sum(id), min(s) FROM t"""
    check_limited(tally, sql, "With", limited(16))


@pytest.mark.long
def test_a_hash_exchange(tally):
    grouped = f"""SELECT /*+ aggOptions(is_skip_leaf_stage_group_by='true') */ k, max(s) AS s
        FROM {rows(500_000, "id % 1000", "a")} GROUP BY k"""
    check_limited(tally, f"SELECT sum(k), min(s) FROM ({grouped})", "Exchange hash", limited(24))


@pytest.mark.parametrize(
    "join",
    [
        "range(3000000) a JOIN range(3000000) b ON (a.range + b.range) % 2 = 2",
        "range(3000000) a JOIN range(3000000) b ON a.range % 2 = b.range % 2 AND a.range + b.range < 0",
    ],
)
@pytest.mark.parametrize("megabytes", [32, 1000])
def test_a_join_that_gives_no_rows_can_be_stopped(tally, join, megabytes):
    began = time.monotonic()
    settings = {"memory_limit": f"{megabytes}MB", "statement_timeout": "150ms"}
    assert "statement_timeout" in tally.error(f"SELECT count(*) FROM {join}", threads=2, settings=settings)
    assert time.monotonic() - began < 10
