"""Seeded queries with unnest beside DuckDB, on inline values and on Parquet, with and without the multi-value plan."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES, assert_same, difference, duck_rows, exact_rows

WORDS = ["a", "B", "b", "cc", "", "a longer word than sixteen bytes"]
SCHEMA = pa.schema(
    [
        ("id", pa.int32()),
        ("k", pa.int32()),
        ("v", pa.int32()),
        ("ns", pa.list_(pa.int32())),
        ("ms", pa.list_(pa.int32())),
        ("ws", pa.list_(pa.string())),
        ("nested", pa.list_(pa.list_(pa.int32()))),
        ("items", pa.list_(pa.struct([("sku", pa.string()), ("n", pa.int32())]))),
    ]
)
TYPES = ["INT", "INT", "INT", "INT[]", "INT[]", "VARCHAR[]", "INT[][]", "STRUCT(sku VARCHAR, n INT)[]"]


def make_rows(rng, count):
    def maybe(value):
        return None if rng.random() < 0.15 else value

    def number():
        return maybe(rng.randrange(6))

    def several(make):
        return maybe([make() for _ in range(rng.choice([0, 1, 1, 2, 3, 4, 11]))])

    def word():
        return maybe(rng.choice(WORDS))

    def item():
        return maybe({"sku": word(), "n": number()})

    makers = [number, number, word, lambda: several(number), item]
    return [[i, number(), number(), *(several(make) for make in makers)] for i in range(count)]


def literal(value):
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"'{name}': {literal(field)}" for name, field in value.items()) + "}"
    return "NULL" if value is None else repr(value)


def inline_table(rng):
    rows = [", ".join(f"{literal(v)}::{kind}" for v, kind in zip(row, TYPES, strict=True)) for row in make_rows(rng, 9)]
    return f"SELECT * FROM (VALUES ({'), ('.join(rows)})) r({', '.join(SCHEMA.names)})"


def parquet_table(rng, path):
    rows = [dict(zip(SCHEMA.names, row, strict=True)) for row in make_rows(rng, 120)]
    table = pa.Table.from_pylist(rows, SCHEMA)
    pq.write_table(table, path, row_group_size=rng.choice([25, 500]), use_dictionary=rng.random() < 0.8)
    return f"SELECT * FROM '{path}'"


# Each part of a query is a pair: Tally's spelling, and DuckDB's.
def same(text):
    return text, text


def list_of_numbers(rng):
    return rng.choice(
        [
            *["ns", "ms"] * 3,
            "coalesce(ns, [NULL])",
            "ms[2:]",
            "[k, v]",
            "nested[1]",
            "range(k)",
            "CASE WHEN k > 2 THEN ns ELSE ms END",
            "[3, 1, 3]",
        ]
    )


def condition(rng):
    terms = ["x > 1", "x IS NULL", "x <> k", "x + v < 6", "k < 4", "k * v > 2", "x IN (0, 5) OR v = 1", "x IS NOT NULL"]
    return " AND ".join(f"({term})" for term in rng.sample(terms, rng.choice([1, 1, 2])))


def expansion(rng):
    """A FROM clause with the columns id, k, v, a number x and some y."""
    a, on = list_of_numbers(rng), condition(rng)
    b = rng.choice(["ws", "ms", "items"])
    zipped = f"(SELECT id, k, v, unnest({a}) AS x, unnest({b}) AS y FROM t)"
    product = f"t, unnest({a}) u(x), unnest({b}) w(y)"
    numbered = f"unnest({a}) WITH ORDINALITY u(x, y)"
    outer = f"t LEFT JOIN unnest({a}) u(x) ON true LEFT JOIN unnest({b}) w(y) ON true"
    from_zero = f"(SELECT id, k, v, x, y - 1 AS y FROM t LEFT JOIN {numbered} ON true)"
    return rng.choice(
        [
            same(zipped),
            same(product),
            same(outer),
            same(f"(SELECT id, k, v * 2 AS v, unnest({a}) + 1 AS x, k AS y FROM t WHERE v IS DISTINCT FROM 2)"),
            same(f"(SELECT id, k, v, x, unnest({b}) AS y FROM (SELECT *, unnest({a}) AS x FROM t))"),
            same("(SELECT id, k, v, unnest(nested, recursive := true) AS x, unnest(ws) AS y FROM t)"),
            same("(SELECT id, k, v, i.n AS x, i.sku AS y FROM t, unnest(items) u(i))"),
            same("t, unnest(nested) w(y), unnest(y) u(x)"),
            same(f"t CROSS JOIN {numbered}"),
            same(f"t JOIN {numbered} ON {on}"),
            same(f"t, LATERAL (SELECT unnest({a}) AS x, v + 1 AS y)"),
            same(f"t LEFT JOIN LATERAL (SELECT unnest({a}) AS x, 7 AS y) ON true"),
            same(f"t LEFT JOIN LATERAL (SELECT x, k AS y FROM unnest({a}) u(x) WHERE {on}) ON true"),
            same(f"t LEFT JOIN LATERAL (SELECT * FROM {numbered} WHERE {on}) ON true"),
            same(f"t, LATERAL (SELECT * FROM {numbered} ORDER BY x, y LIMIT 2)"),
            same(f"t, unnest({a}) u(x) JOIN range(4) r(y) ON x >= y"),
            same(f"t CROSS JOIN unnest({a}) u(x) JOIN range(4) r(y) ON k = y"),
            same(f"t CROSS JOIN unnest({a}) u(x) LEFT JOIN range(4) r(y) ON x = y"),
            same(f"t CROSS JOIN unnest({a}) u(x) RIGHT JOIN range(8) r(y) ON k = y"),
            same(f"range(4) r(y) LEFT JOIN t ON k = y + 3 CROSS JOIN unnest({a}) u(x)"),
            same("t, range(k) r(x), generate_series(x, v) s(y)"),
            (f"t CROSS JOIN UNNEST({a}, {b}) AS u(x, y)", zipped),
            (f"t LATERAL VIEW explode({a}, {b}) u AS x, y", zipped),
            (f"t LATERAL VIEW explode({a}) u AS x LATERAL VIEW explode({b}) AS y", product),
            (f"t LATERAL VIEW OUTER explode({a}) u AS x LATERAL VIEW explode_outer({b}) w AS y", outer),
            (f"t LATERAL VIEW OUTER posexplode({a}) u AS y, x", from_zero),
            (f"(SELECT id, k, v, posexplode_outer({a}) AS (y, x) FROM t)", from_zero),
            (
                f"(SELECT *, 1 AS y FROM t LEFT JOIN unnest({a}) u(x) ON {on})",
                f"(SELECT *, 1 AS y FROM t LEFT JOIN LATERAL (FROM unnest({a}) u(x) WHERE {on}) ON true)",
            ),
        ]
    )


def calls(rng):
    choices = ["count(*)", "sum(v)", "sum(x)", "count(y)", "count(DISTINCT k)", "max(x + v)", "count(DISTINCT x)"]
    return ", ".join(rng.sample([*choices, "count(*) FILTER (x > k)", "list(v ORDER BY v)"], rng.randint(1, 3)))


def over_expansion(rng):
    where = rng.choice(["", "", f"WHERE {condition(rng)}", "WHERE k IN (SELECT v FROM t WHERE id % 3 = 0)"])
    keys = ", ".join(rng.sample(["x", "x", "y", "k", "x % 2", "coalesce(x, k)"], rng.randint(1, 3)))
    grouping = rng.choice([keys, keys, f"ROLLUP ({keys})", f"x, CUBE ({keys})"])
    template = rng.choice(
        [
            "SELECT id, x, y FROM {}",
            f"SELECT DISTINCT {keys} FROM {{}}",
            f"SELECT {calls(rng)} FROM {{}}",
            *[f"SELECT {keys}, {calls(rng)} FROM {{}} GROUP BY {grouping}"] * 4,
        ]
    )
    return [template.format(f"{source} {where}") for source in expansion(rng)]


def within_subquery(rng):
    rows = f"FROM unnest({list_of_numbers(rng)}) u(x) {rng.choice(['', f'WHERE {condition(rng)}'])}"
    call = rng.choice(["sum(x)", "count(*)", "max(x + k)", "count(DISTINCT x)"])
    test = rng.choice([f"EXISTS (SELECT 1 {rows})", f"v IN (SELECT x {rows})", f"v < ALL (SELECT x + 1 {rows})"])
    return same(
        rng.choice(
            [
                f"SELECT id, {test} FROM t",
                f"SELECT id FROM t WHERE {rng.choice(['', 'NOT'])} {test}",
                f"SELECT id, (SELECT {call} {rows}) FROM t",
                f"SELECT id, (SELECT x {rows} ORDER BY x LIMIT 1) FROM t",
                f"SELECT id, x, n FROM t, LATERAL (SELECT x, count(*) AS n {rows} GROUP BY x)",
                "SELECT id, (SELECT sum(x) FROM (SELECT unnest(ns) AS x FROM t s WHERE s.k = t.v)) FROM t",
            ]
        )
    )


def in_select_list(rng):
    a = list_of_numbers(rng)
    return same(
        rng.choice(
            [
                f"SELECT unnest({a}) AS x, k, count(*), sum(v) FROM t GROUP BY x, k HAVING x IS DISTINCT FROM 1",
                f"SELECT unnest({a}) AS x, unnest(ws) AS y, count(*) FROM t GROUP BY 1, 2",
                "SELECT k, count(*), unnest(list(v)) FROM t GROUP BY k",
                f"SELECT row_number() OVER (ORDER BY id), unnest({a}) * k, generate_subscripts(ws, 1) FROM t",
                "SELECT id, unnest(items, recursive := true) FROM t WHERE k > 1",
            ]
        )
    )


def by_elements(rng):
    """ARRAY_TO_MV under grouping sets, which DuckDB is asked set by set."""
    lists = {"x": rng.choice(["ns", "ms[2:]"]), "y": "ws"}
    sets = [rng.sample(["x", "y", "k"], rng.randint(0, 3)) for _ in range(rng.randint(1, 3))]
    keys = sorted({key for keys in sets for key in keys} | {"x"})
    sets.append(keys)
    where = rng.choice(["true", "k > 2", "k > 9"])
    spelt = {key: f"ARRAY_TO_MV({lists[key]})" if key in lists else key for key in keys}
    written = ", ".join(f"({', '.join(spelt[key] for key in one)})" for one in sets)
    ours = f"""SELECT {", ".join(spelt.values())}, grouping({spelt["x"]}), count(*), sum(v), sum(ARRAY_TO_MV(ns))
        FROM t WHERE {where} GROUP BY GROUPING SETS ({written})"""
    parts = []
    for one in sets:
        unnests = "".join(f", unnest(coalesce({lists[key]}, [NULL])) {key}s({key})" for key in one if key in lists)
        shown = ", ".join(key if key in one else "NULL" for key in keys)
        parts.append(
            f"""SELECT {shown}, {int("x" not in one)}, count(*), sum(v), sum(list_sum(ns))
            FROM t{unnests} WHERE {where} GROUP BY ({", ".join(one)})"""
        )
    return ours, " UNION ALL ".join(parts)


def compare(tally, seed, directory, query_count):
    rng = random.Random(seed)
    table = parquet_table(rng, directory / "t.parquet") if seed % 2 else inline_table(rng)
    for _ in range(query_count):
        ours, theirs = rng.choice([*[over_expansion] * 6, within_subquery, in_select_list, by_elements])(rng)
        expected = duck_rows(f"WITH t AS ({table}) {theirs}")
        for mode, switch in [("default", "auto"), (rng.choice(list(MODES)), rng.choice(["true", "false"]))]:
            options = {**MODES[mode], "settings": {**MODES[mode].get("settings", {}), "use_mv_aggregate": switch}}
            why = difference(exact_rows(tally, f"CREATE VIEW t AS {table}; {ours}", **options), expected, False)
            assert why is None, f"{why}\n{mode}, use_mv_aggregate = {switch}\n{ours}\n{table}"


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_matches_duckdb(tally, tmp_path, seed):
    compare(tally, seed, tmp_path, 25)


@pytest.mark.parametrize(
    ("query", "leaves"),
    [
        ("SELECT unnest(items).sku FROM t", "items[].sku"),
        ("SELECT i.n, count(*) FROM t, unnest(items) u(i) GROUP BY ALL", "items[].n"),
        ("SELECT k FROM t, unnest(items)", "k, items (shape)"),
        ("SELECT list_transform(items, lambda i: i.n) FROM t", "items[].n"),
        ("SELECT len(list_filter(items, lambda i: i.sku = 'a')) FROM t", "items[].sku"),
        ("SELECT unnest(list_filter(items, lambda i: i.sku = 'a')).n FROM t", "items[].sku, items[].n"),
    ],
)
def test_only_the_leaves_that_are_used_are_read(tally, tmp_path, query, leaves):
    query = f"WITH t AS ({parquet_table(random.Random(0), tmp_path / 't.parquet')}) {query}"
    assert tally.rows(f"EXPLAIN {query}")[-1][0].endswith(f"; columns: {leaves}")
    assert_same(tally, query)


def test_nested_filters_are_pruned_in_linear_time(tally):
    assert tally.rows(f"SELECT l{'.filter(x -> x = 1)' * 60} FROM (VALUES ([1, 2])) t(l)") == [[[1]]]


@pytest.mark.parametrize("threads", [1, 4])
def test_elements_are_gathered_again_in_their_order(tally, threads):
    query = """SELECT count(*), count(*) FILTER (l = [0, 1, 2]) FROM (SELECT list(x) AS l
        FROM (SELECT hash(i) AS i, unnest([0, 1, 2]) AS x FROM range(70000) r(i)) GROUP BY i)"""
    assert tally.rows(query, threads=threads, settings={"batch_size": 16}) == [[70000, 70000]]


def test_a_field_that_takes_a_partition_columns_name_prunes_no_file(tally, tmp_path):
    for day in (1, 2):
        (tmp_path / f"day={day}").mkdir()
        pq.write_table(pa.table({"s": [{"day": 3 - day}]}), tmp_path / f"day={day}" / "part.parquet")
    assert tally.rows(f"FROM (SELECT unnest(s), day FROM '{tmp_path}') WHERE day = 1") == [[1, 2]]


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 160))
def test_many_match_duckdb(tally, tmp_path, seed):
    compare(tally, seed, tmp_path, 50)
