"""The multi-value aggregate at sizes and in plans that SQL files cannot show, and trimming on several threads."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES, difference, duck_rows, exact_rows

ROWS = 40_000
PARTIAL = ["Aggregate final", "Exchange hash", "MvAggregate"]


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Each user is in one file of `events`, and `day` tells the files apart."""
    directory = tmp_path_factory.mktemp("multi_value")
    for day in range(4):
        ids = range(day * ROWS // 4, (day + 1) * ROWS // 4)
        events = {
            "day": [day for _ in ids],
            "user": [day + 4 * (i % 500) for i in ids],
            "campaign": [i % 23 for i in ids],
            "tags": [None if i % 31 == 0 else [f"t{i * j % 41}" for j in range(i % 5)] for i in ids],
        }
        pq.write_table(pa.table(events), directory / f"events-{day}.parquet", row_group_size=3000)
    campaigns = {"id": range(20), "topics": [[i % 3, i % 4][: i % 3] for i in range(20)]}
    pq.write_table(pa.table(campaigns), directory / "campaigns.parquet")
    return f"'{directory}/events-*.parquet'", f"'{directory}/campaigns.parquet'"


def operators(tally, sql, **options):
    """Of aggregates, exchanges, joins and unnests, from the top."""
    lines = (line.split() for (line,) in tally.rows(f"EXPLAIN {sql}", threads=2, **options))
    paired = ("Aggregate", "Exchange", "LocalExchange")
    names = (f"{w[0]} {w[1].rstrip(':')}" if w[0] in paired else w[0] for w in lines)
    return [name for name in names if name not in ("Project", "Scan", "Filter", "Exchange broadcast")]


def assert_rows(tally, sql, oracle, **options):
    assert difference(exact_rows(tally, sql, **options), duck_rows(oracle), ordered=False) is None


@pytest.mark.parametrize("hint", ["is_skip_leaf_stage_group_by", "is_partitioned_by_group_by_keys"])
def test_arrays_are_never_hashed(tally, tables, hint):
    sql = f"SELECT /*+ aggOptions({hint}='true') */ day, ARRAY_TO_MV(tags), count(*) FROM {tables[0]} GROUP BY ALL"
    assert operators(tally, sql, settings={"enable_local_exchange_before_streaming_agg": True}) == PARTIAL
    rows = f"SELECT day, unnest(coalesce(tags, [NULL])) AS tag FROM {tables[0]}"
    assert_rows(tally, sql, f"SELECT day, tag, count(*) FROM ({rows}) GROUP BY ALL")


@pytest.mark.parametrize("mode", MODES)
def test_leaves_finish_their_own_groups(tally, tables, mode):
    hint = "/*+ aggOptions(is_leaf_return_final_result='true') */"
    sql = f"SELECT {hint} ARRAY_TO_MV(tags), count(DISTINCT user) FROM {tables[0]} GROUP BY 1"
    assert operators(tally, sql) == ["Aggregate final", "Exchange hash", "Aggregate partial", "MvAggregate"]
    rows = f"SELECT user, unnest(coalesce(tags, [NULL])) AS tag FROM {tables[0]}"
    assert_rows(tally, sql, f"SELECT tag, count(DISTINCT user) FROM ({rows}) GROUP BY 1", **MODES[mode])


def test_a_small_side_is_expanded_after_the_large_one_is_aggregated(tally, tables):
    joined = f"FROM {tables[0]} LEFT JOIN {tables[1]} ON campaign = id"
    sql = f"SELECT ARRAY_TO_MV(topics), count(*), avg(user) {joined} GROUP BY 1"
    plan = operators(tally, sql)
    assert plan.index("MvAggregate") < plan.index("HashJoin") < plan.index("Aggregate partial")
    rows = f"SELECT user, unnest(coalesce(topics, [NULL])) AS topic {joined}"
    assert_rows(tally, sql, f"SELECT topic, count(*), avg(user) FROM ({rows}) GROUP BY 1")


@pytest.mark.parametrize(("setting", "has_unnest"), [("true", False), ("auto", False), ("false", True)])
def test_the_setting_chooses_the_plan(tally, tables, setting, has_unnest):
    sql = f"SELECT ARRAY_TO_MV(tags), count(*) FROM {tables[0]} GROUP BY 1"
    plan = operators(tally, sql, settings={"use_mv_aggregate": setting})
    assert ("Unnest" in plan, "MvAggregate" in plan) == (has_unnest, not has_unnest)


@pytest.mark.parametrize("mode", MODES)
def test_more_groups_than_a_table_holds(tally, mode):
    """Pairs that do not reduce are passed on as rows, with their arguments."""
    count = 2000 if mode == "small_batches" else 60_000
    table = f"(SELECT n, [2 * n, 2 * n + 1, n // 2] AS a FROM range({count}) r(n))"
    calls = "count(*) AS c, sum(n) FILTER (n % 3 = 0) AS s, max(n::VARCHAR) AS m"
    totals = "SELECT count(*), sum(c * x), sum(s), count(DISTINCT m) FROM ({} GROUP BY x)"
    sql = totals.format(f"SELECT ARRAY_TO_MV(a) AS x, {calls} FROM {table}")
    assert_rows(tally, sql, totals.format(f"SELECT x, {calls} FROM {table}, unnest(a) u(x)"), **MODES[mode])


@pytest.mark.parametrize("length", [100, pytest.param(1300, marks=pytest.mark.long)])
def test_one_row_with_a_huge_product(tally, length):
    """The long case has more than 2^31 combinations."""
    keys = ", ".join(f"ARRAY_TO_MV(list_transform(range({length}), x -> x % 2 + {i}))" for i in range(3))
    rows = tally.rows(f"SELECT count(*) GROUP BY {keys}", settings={"memory_limit": "32MB"})
    assert rows == [[length**3 // 8]] * 8


def test_a_long_argument_goes_through_a_local_exchange_once(tally):
    table = "(SELECT n, range(n % 900) AS a FROM range(3000) r(n) LIMIT 2500)"
    sql = f"SELECT n, countMV(a) FROM {table} GROUP BY n"
    assert "LocalExchange hash" in operators(tally, sql)
    assert_rows(tally, sql, f"SELECT n, len(a) FROM {table}", threads=3, settings={"batch_size": 3})


@pytest.mark.parametrize("key", ["user", "user::VARCHAR", "day, user"])
@pytest.mark.parametrize("mode", MODES)
def test_admitted_groups_are_whole(tally, tables, key, mode):
    sql = f"{key}, count(*), count(DISTINCT campaign) FROM {tables[0]} GROUP BY ALL"
    rows = tally.rows(f"SELECT /*+ aggOptions(num_groups_limit='700') */ {sql}", **MODES[mode])
    assert len(rows) == 700
    assert {tuple(row) for row in rows} < {tuple(row) for row in duck_rows(f"SELECT {sql}")}


@pytest.mark.parametrize("key", ["k", "k::VARCHAR, k % 2"])
def test_trimming_keeps_the_heavy_groups(tally, key):
    """Half of the rows are in five groups, and each of the others is in its own."""
    table = "(SELECT IF(n % 2 = 0, -1 - n // 2 % 5, n) AS k FROM range(200000) r(n))"
    sql = f"SELECT {key}, count(*) AS c FROM {table} GROUP BY ALL ORDER BY c DESC, 1 LIMIT 5"
    settings = {"is_enable_group_trim": True, "mse_min_group_trim_size": 40, "batch_size": 64}
    assert tally.rows(sql, threads=3, settings=settings) == duck_rows(sql)
    lines = [line for (line,) in tally.rows(f"EXPLAIN ANALYZE {sql}", threads=3, settings=settings)]
    (partial,) = (line for line in lines if "Aggregate partial" in line)
    assert "trim: 40" in partial
    assert int(partial.split("rows=")[1].split()[0]) <= 3 * 40
