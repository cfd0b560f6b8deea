"""Each way in which a join can run, beside DuckDB, and what its run-time filters save."""

import functools
import re

import pytest

from harness import MODES, assert_same, difference, duck, duck_rows, exact_rows

KINDS = ("INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI")
HINTS = ("", "/*+ joinOptions(join_strategy='hash') */", "/*+ joinOptions(join_strategy='lookup') */")

# test_spill_joins.py has a sample of the same with forced spill.
SHORT_MODES = ("default", "small_batches")
EACH_MODE = [pytest.param(mode, marks=[pytest.mark.long] * (mode not in SHORT_MODES)) for mode in MODES]

# One for each way of finding a key: an array, packed words, and hashes of several layouts.
KEYS = {
    "dense": "n::INTEGER",
    "sparse": "n * 1000000007 - 5000000000",
    "whole_range": "CASE n WHEN 1 THEN 9223372036854775807 WHEN 2 THEN -9223372036854775808 ELSE n END",
    "unsigned": "18446744073709551615::UBIGINT - n::UBIGINT",
    "wide": "n::DECIMAL(30, 2)",
    "real": "CASE n WHEN 1 THEN 'nan'::DOUBLE WHEN 2 THEN IF(id % 2 = 0, '0', '-0.0')::DOUBLE ELSE n / 4 - 9.1 END",
    "text": "'key ' || n",
    "nested": "IF(n IS NULL, NULL, [n, n % 3])",
}


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """`few` has each n once and `many` has repeats. Each has NULLs, and values that the other lacks."""
    directory = tmp_path_factory.mktemp("joins")
    keys = ", ".join(f"{expr} AS {name}" for name, expr in KEYS.items())
    paths = {}
    for name, count, n in (("few", 90, "nullif(id, 7)"), ("many", 600, "nullif(id * 37 % 71 * 2 % 101, 30)")):
        paths[name] = f"'{directory}/{name}.parquet'"
        rows = f"SELECT range AS id, {n} AS n, 'tag ' || nullif(id % 4, 3) AS tag FROM range({count})"
        duck().execute(f"COPY (SELECT *, {keys} FROM ({rows})) TO {paths[name]}")
    return paths


# Each mode asks for the same answer in turn.
expected_rows = functools.lru_cache(maxsize=16)(duck_rows)


def compare(tally, queries, **options):
    """One statement for all, since starting a process costs more than they do."""
    sql = " UNION ALL ".join(f"SELECT {i}, * FROM ({sql})" for i, sql in enumerate(queries))
    assert difference(exact_rows(tally, sql, **options), expected_rows(sql), ordered=False) is None, sql


def join(tables, left, kind, right, on, hint=""):
    shown = "NULL::BIGINT, NULL::VARCHAR, NULL" if kind in ("SEMI", "ANTI") else "b.id, b.tag, b.nested"
    return f"SELECT {hint} a.id, {shown} FROM {tables[left]} a {kind} JOIN {tables[right]} b ON {on}"


SIDES = (("many", "few"), ("few", "many"))


@pytest.mark.parametrize("mode", ["default", "small_batches"])
@pytest.mark.parametrize("key", KEYS)
def test_keys(tally, tables, key, mode):
    conditions = (f"a.{key} = b.{key}", f"a.{key} IS NOT DISTINCT FROM b.{key} AND a.tag IS NOT DISTINCT FROM b.tag")
    queries = [join(tables, a, kind, b, on, HINTS[2]) for a, b in SIDES for kind in KINDS for on in conditions]
    compare(tally, queries, **MODES[mode])


@pytest.mark.parametrize("mode", EACH_MODE)
@pytest.mark.parametrize(
    "on",
    [
        "a.dense = b.dense AND a.id % 5 < b.id % 7",
        "a.text = b.text",
        "a.dense IS NOT DISTINCT FROM b.dense AND a.id % 3 = b.id % 3",
        "a.n BETWEEN b.n - 2 AND b.n + b.id % 3",
        "b.real > a.real AND b.real < a.real + 1",
        "a.tag = b.tag AND b.n >= a.n AND b.n <= a.n + 1",
        "a.n > b.n + 85",
        "a.n + b.n = 20 OR a.id = b.id",
        "a.n = b.n AND b.id < 0",
    ],
)
def test_conditions(tally, tables, on, mode):
    compare(tally, [join(tables, a, k, b, on, h) for a, b in SIDES for k in KINDS for h in HINTS[:2]], **MODES[mode])


@pytest.mark.parametrize("mode", EACH_MODE)
@pytest.mark.parametrize("key", ["dense", "real", "text", "wide"])
def test_asof(tally, tables, key, mode):
    queries = [
        join(tables, "many", f"ASOF {kind}", "few", f"{equal} a.{key} {op} b.{key}")
        for kind in ("", "LEFT", "RIGHT", "FULL")
        for equal in ("", "a.tag = b.tag AND")
        for op in ("<", "<=", ">", ">=")
    ]
    compare(tally, queries, **MODES[mode])


@pytest.mark.parametrize("mode", EACH_MODE)
@pytest.mark.parametrize("key", ["dense", "text"])
def test_in_is_null_aware(tally, tables, key, mode):
    filters = ("true", "b.n > 20", "b.n IS NULL", "b.id < 0", "b.tag = a.tag", "b.id < a.id % 40")
    tests = [f"a.{key} NOT IN (SELECT {key} FROM {tables['few']} b WHERE {where})" for where in filters]
    queries = [f"SELECT id, {test} FROM {tables['many']} a" for test in tests]
    queries += [f"SELECT id, true FROM {tables['many']} a WHERE {test}" for test in tests]
    compare(tally, queries, **MODES[mode])


# A join that has spilled reads both sides before it gives a row.
@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "forced_spill"])
def test_a_limit_ends_a_join_that_owes_right_rows(tally, mode):
    sql = "SELECT count(*) FROM (FROM range(10000000000) a FULL JOIN range(100) b ON a.range % 50 = b.range LIMIT 5)"
    assert tally.rows(sql, **MODES[mode]) == [[5]]


@pytest.mark.parametrize("mode", ["default", "no_optimizer"])
def test_an_empty_right_side_ends_the_probe(tally, mode):
    sql = "SELECT count(*) FROM range(100000000000) a(k) SEMI JOIN (FROM range(9) WHERE range % 10 = 9) b(k) USING (k)"
    assert tally.rows(sql, **MODES[mode]) == [[0]]


def test_a_join_guards_a_condition_that_can_fail(tally):
    texts = "(SELECT range AS k, IF(range % 2 = 0, range::VARCHAR, 'odd') AS s FROM range(100))"
    evens = "(SELECT range * 2 AS k FROM range(50))"
    sql = f"SELECT count(*) FROM {texts} a, {evens} b, range(100) c(k) WHERE a.k = c.k AND b.k = c.k AND s::INT > 89"
    assert tally.rows(sql) == [[5]]


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    path = tmp_path_factory.mktemp("facts")
    rows = "SELECT range AS id, id * 2654435761 % 1000000007 AS far, 'u' || far AS name, id // 25000 AS part"
    options = "FORMAT parquet, PARTITION_BY part, ROW_GROUP_SIZE 4096"
    duck().execute(f"COPY ({rows} FROM range(100000)) TO '{path}/t' ({options})")
    return f"'{path}/t/*/*.parquet'"


def scanned(tally, sql):
    """The counters of the scan that join filters reach."""
    (line,) = (line for (line,) in tally.rows(f"EXPLAIN ANALYZE {sql}") if "join filters" in line)
    return {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)\b(?!\.)", line)}


@pytest.mark.parametrize("hint", HINTS[:2])
@pytest.mark.parametrize(
    ("key", "values", "counter", "most"),
    [
        pytest.param("part", "VALUES (2), (7)", "files_read", 1, id="a list prunes files"),
        pytest.param("id", "VALUES (5), (99999)", "row_groups_read", 2, id="a list prunes row groups"),
        pytest.param("id", "FROM range(30000, 30500)", "row_groups_read", 2, id="so does a range"),
        pytest.param("id", "FROM range(0, 100000, 100)", "rows", 1000, id="a bitmap is exact"),
        pytest.param("far", "SELECT range * 2654435761 % 1000000007 FROM range(1000)", "rows", 4000, id="Bloom"),
        pytest.param("name", "SELECT 'u' || range * 2654435761 % 1000000007 FROM range(1000)", "rows", 4000, id="text"),
        pytest.param("id", "FROM range(10) WHERE range % 20 = 19", "bytes_read", 20_000, id="no keys"),
    ],
)
def test_run_time_filters(tally, facts, hint, key, values, counter, most):
    sql = f"SELECT {hint} count(*), sum(id) FROM {facts} f WHERE {key} IN (SELECT k FROM ({values}) t(k))"
    assert scanned(tally, sql)[counter] <= most
    assert_same(tally, sql)


def test_a_scalar_subquery_prunes(tally, facts):
    sql = f"SELECT count(*) FROM {facts} WHERE id > (SELECT max(range) FROM range(99000))"
    assert scanned(tally, sql)["row_groups_read"] <= 2
    assert tally.rows(sql) == [[1000]]
