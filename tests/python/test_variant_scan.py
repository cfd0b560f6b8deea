"""What a scan reads, rebuilds and prunes of a Variant, and that the planner carries paths through every operator."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from variant_builder import MISSING, Shredder

GROUP_ROWS, PAGE_ROWS = 100, 10
SHREDDING = {
    "seq": "int64",
    "k": "string",
    "o": {"a": "int32", "b": {"c": "string"}},
    "tags": ["string"],
    "items": [{"s": "string", "q": "int32", "l": ["int32"]}],
}
REBUILDING = {"variant_leaf_projection": False}


def document(i):
    items = [{"s": "uv"[j % 2], "q": i % 5 + j, "l": list(range(j))} for j in range(i % 3)]
    return {
        "seq": i,
        "k": "abc"[i % 3],
        "o": {"a": i, "b": {"c": str(i % 4)}},
        "tags": ["p", "q"][: i % 3],
        "items": items,
    }


def write(path, documents, **columns):
    table = pa.table({"id": range(len(documents)), "v": Shredder().column(documents, SHREDDING), **columns})
    pq.write_table(table, path, row_group_size=GROUP_ROWS, max_rows_per_page=PAGE_ROWS, write_page_index=True)
    return f"'{path}'"


@pytest.fixture(scope="module")
def groups(tmp_path_factory):
    """Four row groups: one clean, and then one each with a misfit, a Variant null and a field that is not shredded."""
    documents = [document(i) for i in range(4 * GROUP_ROWS)]
    documents[150]["o"]["a"] = "7"
    documents[151]["items"][0]["q"] = 2.5
    documents[250]["o"]["a"] = None
    documents[350]["o"]["extra"] = 1
    return write(tmp_path_factory.mktemp("variant_scan") / "groups.parquet", documents)


def accesses(counters):
    return [counters[f"variant_{kind}_row_groups"] for kind in ("leaf", "residual", "full")]


@pytest.mark.parametrize(
    ("query", "paths", "expected", "rebuilt"),
    [
        ("SELECT v.k::VARCHAR, v.o.b.c FROM {}", 2, [4, 0, 0], 0),
        ("SELECT sum(v.o.a::INT) FROM {}", 1, [3, 1, 0], 0),
        ("SELECT v.o.a = 1 FROM {}", 1, [3, 1, 0], 0),
        ("SELECT v.o.a FROM {}", 1, [2, 2, 0], 0),
        ("SELECT v.o.extra FROM {}", 1, [3, 1, 0], 0),
        ("SELECT v.items[1].s, v.tags[-1] FROM {}", 2, [4, 0, 0], 0),
        ("SELECT count(v.o), count(v) FROM {}", 0, [3, 1, 0], 0),
        ("SELECT i.s FROM {} LATERAL VIEW explode(v.items) x AS i", 1, [4, 0, 0], 0),
        ("SELECT sum(i.q::DOUBLE) FROM {} LATERAL VIEW explode(v.items) x AS i", 1, [3, 1, 0], 0),
        ("SELECT ARRAY_TO_MV(v.tags), count(*) FROM {} GROUP BY 1", 1, [4, 0, 0], 0),
        ("SELECT v.o.b, v.o.b.c FROM {}", 1, [0, 4, 0], 400),
        ("SELECT v, v.k FROM {}", 0, [0, 0, 4], 400),
        ("SELECT v FROM {} WHERE v.k = 'a'", 0, [0, 0, 4], 134),
    ],
)
def test_each_row_group_chooses_its_way(tally, groups, query, paths, expected, rebuilt):
    sql = query.format(groups)
    counters = tally.counters(sql)
    assert accesses(counters) == expected
    assert counters["variant_leaf_projections"] == paths
    assert counters["variant_rows_rebuilt"] == rebuilt
    assert accesses(tally.counters(sql, settings=REBUILDING)) == [0, 0, 4]


@pytest.mark.parametrize(
    ("condition", "count", "groups_pruned"),
    [
        ("v.seq = 120", 1, 3),
        ("v.seq::BIGINT BETWEEN 90 AND 110", 21, 2),
        ("TRY_CAST(v.seq AS SMALLINT) > 398", 1, 3),
        ("variant_get(v, '$.seq', 'int') IN (1, 399)", 2, 2),
        ("2.5 > v.seq", 3, 3),
        ("v.seq = 'x'", 0, 4),
        ("v.seq::VARCHAR = '7'", 1, 0),  # The cast keeps no order.
        ("v.o.a::INT = 7", 2, 1),  # Only the Variant null is no reason to read.
        ("v.o.a IS NULL", 0, 2),
        ("v.nothing = 1", 0, 4),
        ("ARRAY_TO_MV(v.items).q = 2.5", 1, 3),
        ("ARRAY_TO_MV(v.items).q > 100", 0, 3),
    ],
)
def test_pruning(tally, groups, condition, count, groups_pruned):
    sql = f"SELECT count(*) FROM {groups} WHERE {condition}"
    assert tally.rows(sql) == tally.rows(sql, settings=REBUILDING) == [[count]]
    assert tally.counters(sql)["row_groups_pruned"] == groups_pruned


def test_only_pages_with_a_residual_on_the_path_are_read(tally, groups):
    counters = tally.counters(f"SELECT v FROM {groups} WHERE id >= 100 AND v.o.a::INT = 7")
    assert counters["row_groups_read"] == 2
    assert counters["variant_rows_rebuilt"] == 1
    assert counters["pages_pruned"] >= 18


def test_a_threshold_and_a_join_prune(tally, groups):
    top = f"SELECT id, v.k FROM {groups} ORDER BY v.seq::BIGINT DESC LIMIT 1"
    assert tally.rows(top) == [[399, "a"]]
    assert tally.counters(top, threads=1)["row_groups_pruned"] == 3
    join = f"SELECT id FROM {groups} JOIN range(5, 6) r(i) ON i = v.seq::BIGINT"
    assert tally.rows(join) == [[5]]
    assert tally.counters(join)["row_groups_pruned"] == 3


def test_a_path_reads_fewer_bytes(tally, groups):
    def bytes_read(item):
        return tally.counters(f"SELECT {item} FROM {groups}")["bytes_read"]

    assert bytes_read("v.o.b.c") < bytes_read("v.o") < bytes_read("v")


def test_explain_lists_the_paths(tally, groups):
    def columns(items):
        return tally.rows(f"EXPLAIN SELECT {items} FROM {groups}")[-1][0].partition("columns: ")[2]

    assert columns("v.o.a, v.o.b.c, v.tags[1], v.tags['1']") == "v.o.a, v.o.b.c, v.tags[1], v.tags['1']"
    assert columns("v.o.a, v.o") == "v.o"
    assert columns("v.o.a, v") == "v"
    assert columns("explode(v.items).s") == "v.items"


def test_a_cast_fails_only_on_rows_that_reach_it(tally, tmp_path):
    docs = write(tmp_path / "odd.parquet", [{"seq": 1}, {"seq": "bad"}, {"seq": 1000}, {"seq": None}])
    sql = f"SELECT v.seq::TINYINT FROM {docs} JOIN (VALUES ({{}}), (3)) k(n) ON id + n = 2 * n ORDER BY id"
    assert tally.rows(sql.format(0)) == [[1], [None]]
    assert "bad" in tally.error(sql.format(1))
    assert "1000" in tally.error(sql.format(2))


@pytest.fixture(scope="module")
def dirty(tmp_path_factory):
    """From row 200 on, any part may be of another kind or missing."""
    draw = random.Random(1)

    def spoil(value):
        if draw.random() < 0.1:
            return draw.choice([None, "x", "77", 2.5, True, [1, "a"], {"a": 1}, 7])
        if isinstance(value, dict):
            return {key: spoil(item) for key, item in value.items() if draw.random() > 0.05}
        return list(map(spoil, value)) if isinstance(value, list) else value

    documents = [MISSING if i % 97 == 0 else spoil(document(i)) if i >= 200 else document(i) for i in range(400)]
    return write(tmp_path_factory.mktemp("variant_scan") / "dirty.parquet", documents, g=[i % 7 for i in range(400)])


PROJECTED = [
    "SELECT a.id, b.v.k, a.v.o.a FROM d a LEFT JOIN d b ON a.id = b.id - 150 AND b.v.k = 'a'",
    "SELECT a.v.k, b.v.k, count(*) FROM d a FULL JOIN (FROM d WHERE g > 3) b ON a.id = b.id + 1 GROUP BY ALL",
    "SELECT a.id, b.id FROM d a JOIN d b ON a.v.seq = b.v.items[1].q",
    "SELECT a.id, b.v.k FROM (FROM d WHERE id < 50) a ASOF JOIN d b ON a.id + 300 >= b.id",
    "WITH c AS MATERIALIZED (SELECT id, v.o AS o, v FROM d) SELECT x.o.a, y.o.b, y.v.k FROM c x JOIN c y USING (id)",
    "SELECT p.a FROM (SELECT v AS p FROM d UNION ALL SELECT parse_json('{\"a\": 1}') UNION ALL SELECT v.o FROM d)",
    "SELECT v.k FROM (FROM d ORDER BY id DESC LIMIT 10)",
    "SELECT v.k, v.o.a FROM (FROM d LIMIT 50 OFFSET 300) WHERE v.seq IS NOT NULL",
    "SELECT id, v.k, sum(TRY_CAST(v.seq AS INT)) OVER (PARTITION BY v.k), count(*) OVER (PARTITION BY g) FROM d",
    "SELECT id, v.o FROM d QUALIFY row_number() OVER (PARTITION BY v.k ORDER BY id) = 1",
    "SELECT DISTINCT ON (g) g, v.k FROM d ORDER BY g, id",
    "SELECT ARRAY_TO_MV(v.items).s, sum(TRY_CAST(ARRAY_TO_MV(v.items).q AS INT)) FROM d GROUP BY ROLLUP (1)",
    "SELECT id FROM d WHERE ARRAY_TO_MV(v.items).q > 3 AND ARRAY_TO_MV(v.tags) != 'q'",
    "SELECT id, i.s, i, i IS NULL FROM d LATERAL VIEW OUTER explode(v.items) x AS i",
    "SELECT i.s, e, count(*) FROM d LATERAL VIEW explode(v.items) x AS i LATERAL VIEW explode(i.l) y AS e GROUP BY ALL",
    "SELECT id, unnest(v.items).s, unnest(v.tags) FROM d",
    "SELECT id, e.* FROM d, LATERAL variant_explode(v.o) AS e",
    "SELECT id, list_transform(list_filter(v.items, x -> x.q > 2), (x, i) -> [x.s, x.l[i], v.k]) FROM d",
    "SELECT id FROM d WHERE len(list_filter(v.items, x -> x.q < v.o.a)) > 1",
    "SELECT id, (SELECT max(e.v.k) FROM d e WHERE e.v.seq = d.id) FROM d",
    "SELECT id FROM d WHERE v.seq NOT IN (SELECT v.o.a FROM d WHERE v.o.a > 100)",
    "SELECT id, v.k FROM d ORDER BY TRY_CAST(v.seq AS BIGINT) DESC NULLS FIRST, id LIMIT 40",
]
WHOLE = [
    "SELECT p.k, count(*) FROM (SELECT v AS p FROM d UNION SELECT v FROM d) GROUP BY ALL",
    "WITH RECURSIVE r(n, p) AS (SELECT 0, v FROM d UNION ALL SELECT n + 1, p.o FROM r WHERE n < 2) SELECT p.a FROM r",
    "SELECT id, v[CASE WHEN g = 1 THEN 'k' ELSE 'seq' END], coalesce(v.nothing, v.o).a FROM d",
]


@pytest.mark.parametrize("query", PROJECTED + WHOLE)
def test_paths_pass_through_operators(tally, dirty, query):
    sql = f"CREATE VIEW d AS FROM {dirty}; {{}}"

    def lines(**settings):
        return sorted(tally.output(sql.replace("{}", query), settings=settings).splitlines())

    expected = lines(enable_optimizer=False)
    assert expected
    assert lines() == lines(batch_size=4) == expected
    plan = tally.output(sql.replace("{}", f"EXPLAIN ANALYZE {query}"))
    assert ("variant_full_row_groups=4" in plan) == (query in WHOLE)
