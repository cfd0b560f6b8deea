"""Aggregations that are larger than the memory limit give the answers that they give without one."""

import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES, duck_rows

LIMITED = {"threads": 1, "settings": {"memory_limit": "12MiB"}}
PARALLEL = {"threads": 3, "settings": {"memory_limit": "75MiB"}}


def numbers(count, columns):
    return f"(SELECT i, {columns} FROM range({count}) r(i))"


def spread(modulus):
    """Every number below the modulus in turn, in no order."""
    return f"(i * 1000003 % {modulus})"


def text(number):
    return f"('a text that is too long to be kept in a state ' || {number})"


def digest(*columns):
    """Sums that change if a value goes to the wrong group."""
    return ", ".join(["count(*)", *[f"sum(({column})::HUGEINT * (k % 1009 + 1))" for column in columns]])


def many_groups(n):
    return f"""SELECT {digest("a", "b", "c")} FROM (SELECT k, count(*) a, sum(i) b, max(i) c
        FROM {numbers(n, f"{spread(n * 3 // 4)} k")} GROUP BY k)"""


def text_keys(n):
    return f"""SELECT {digest("a")} FROM (SELECT substr(t, 47)::BIGINT k, count(*) a
        FROM {numbers(n // 3, f"{text(spread(n // 4))} t")} GROUP BY t)"""


def half_in_one_group(n):
    return f"""SELECT {digest("a")} FROM (SELECT k, sum(i) a
        FROM {numbers(n * 2, "CASE WHEN i % 2 = 0 THEN 7 ELSE i * 31 END k")} GROUP BY k)"""


def unforeseen_rows(n):
    """The planner takes the list for a short one, so there are far too few partitions."""
    return f"""SELECT {digest("a")} FROM (SELECT i * 101 + j k, sum(j) a
        FROM (SELECT i, unnest(range(100 + i % 3)) j FROM range({n // 100}) r(i)) GROUP BY 1)"""


def kept_texts(n):
    return f"""SELECT {digest("substr(a, 47)", "substr(b, 47)")} FROM (SELECT k, min(t) a, arg_max(t, i) b
        FROM {numbers(n // 4, f"{spread(n // 6)} k, {text('i')} t")} GROUP BY k)"""


def few_large_states(n):
    """The table never fills by its number of groups."""
    return f"""SELECT {digest("a * 2", "b[7]", "length(c)")} FROM (
        SELECT k, median(i) a, list(i ORDER BY i DESC) b, string_agg(i::VARCHAR) c
        FROM {numbers(n, "i % 101 k")} GROUP BY k)"""


def frequencies(n):
    return f"""SELECT {digest("cardinality(a)", "b")} FROM (
        SELECT k, histogram({text("i")}) a, mode(greatest(i, {n // 20})) b
        FROM {numbers(n // 3, "i % 211 k")} GROUP BY k)"""


def distinct_tables(n):
    return f"""SELECT {digest("a", "b", "c", "d")} FROM (SELECT k, count(DISTINCT i * 1000003) a,
        sum(DISTINCT i // 3 * 77) FILTER (WHERE i % 5 > 0) b, count(DISTINCT {text("i // 8")}) c, min(i) d
        FROM {numbers(n // 2, "i % 3 k")} GROUP BY k)"""


def grouping_sets(n):
    return f"""SELECT {digest("a", "b", "c * 2")} FROM (SELECT coalesce(x, 5) + coalesce(y, 77) k, count(*) a,
        count(DISTINCT i // 2) b, median(i) c FROM {numbers(n // 3, f"i % 13 x, {spread(n // 8)} y")}
        GROUP BY GROUPING SETS ((x, y), (x), (y)))"""


def elements(n):
    return f"""SELECT {digest("a")} FROM (SELECT k, sum(i) a
        FROM (SELECT i, unnest([i * 7, i * 7 + 1, i * 7 + 8]) k FROM range({n // 2}) r(i)) GROUP BY k)"""


QUERIES = [
    many_groups,
    text_keys,
    half_in_one_group,
    unforeseen_rows,
    kept_texts,
    few_large_states,
    frequencies,
    distinct_tables,
    grouping_sets,
    elements,
]


def spilled_rows(tally, sql, **options):
    assert tally.counters(sql, **options)["spilled_bytes"] > 0
    return tally.rows(sql, **options)


@pytest.mark.parametrize("query", [many_groups, few_large_states, distinct_tables])
def test_sample(tally, query):
    sql = query(600_000)
    assert spilled_rows(tally, sql, **LIMITED) == duck_rows(sql)


@pytest.mark.parametrize("query", QUERIES)
def test_forced_on_threads(tally, query):
    sql = query(20_000)
    assert tally.rows(sql, threads=3, settings={"force_spill": True, "batch_size": 64}) == duck_rows(sql)


@pytest.mark.long
@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize(("count", "options"), [(1_500_000, LIMITED), (4_000_000, PARALLEL)], ids=["one", "three"])
def test_many_times_the_limit(tally, query, count, options):
    sql = query(count)
    assert spilled_rows(tally, sql, **options) == duck_rows(sql)


def test_rows_keep_their_order_through_splits(tally):
    sql = f"""SELECT count(*), bool_and(l = list_sort(l)), bool_and(f = l[1] AND z = l[-1]), sum(len(l)) FROM (
        SELECT list(i) l, first(i) f, last(i) z
        FROM {numbers(30_000, f"CASE WHEN i % 3 = 0 THEN -1 ELSE {spread(997)} END k")} GROUP BY k)"""
    assert tally.rows(sql, threads=1, settings={"force_spill": True, "batch_size": 16}) == [[998, True, True, 30_000]]


@pytest.mark.parametrize("calls", ["approx_count_distinct(i)", "approx_count_distinct(i::VARCHAR, 8)"])
def test_distinct_sketches_lose_nothing(tally, calls):
    sql = f"SELECT floor(ln(i + 1)) k, {calls} FROM range(40000) r(i) GROUP BY k ORDER BY k"
    assert tally.rows(sql, threads=2, settings={"force_spill": True, "batch_size": 512}) == tally.rows(sql)


def test_rank_sketches_keep_their_accuracy(tally):
    count = 300_000
    sql = f"SELECT approx_quantile({spread(count)}, [0, 0.3, 1]) FROM range({count}) r(i) GROUP BY i % 2 ORDER BY 1"
    rows = tally.rows(sql, threads=1, settings={"force_spill": True, "batch_size": 256})
    assert [(low, high) for ((low, _, high),) in rows] == [(0, count - 2), (1, count - 1)]
    assert all(abs(middle - 0.3 * count) < 0.005 * count for ((_, middle, _),) in rows)


@pytest.mark.long
def test_groups_that_fit_only_one_at_a_time(tally):
    sql = "SELECT i % 6 k, median(i) FROM range(18000000) r(i) GROUP BY k ORDER BY k"
    assert spilled_rows(tally, sql, **PARALLEL) == [[k, 9_000_000 - 3 + k] for k in range(6)]


def test_a_group_that_cannot_fit_is_a_clean_error(tally):
    message = tally.error("SELECT median(i) FROM range(2000000) r(i)", **LIMITED)
    assert re.search(r"Aggregate.*memory_limit", message, re.DOTALL)


@pytest.fixture(scope="module")
def changing_texts(tmp_path_factory):
    """The first row group's texts repeat, so they are interned; the later ones' never do."""
    path = tmp_path_factory.mktemp("texts") / "texts.parquet"
    ids = range(200_000)
    texts = [None if i % 1000 == 7 else f"{i % 3 if i < 10_000 or i % 9 == 0 else i:080}" for i in ids]
    pq.write_table(pa.table({"i": ids, "t": texts}), path, row_group_size=10_000)
    return f"'{path}'"


@pytest.mark.parametrize("options", [LIMITED, {"threads": 3, "settings": {"force_spill": True}}], ids=["one", "three"])
def test_texts_outgrow_their_interner(tally, changing_texts, options):
    sql = f"""SELECT {digest("a", "b")}, count(t) FROM (
        SELECT t, coalesce(t::BIGINT, 5) + m k, sum(i) a, count(DISTINCT i // 50) b
        FROM (SELECT *, i % 2 m FROM {changing_texts}) GROUP BY t, m)"""
    assert spilled_rows(tally, sql, **options) == duck_rows(sql)


@pytest.mark.long
def test_a_morsel_with_more_groups_than_fit(tally, tmp_path):
    path, count = tmp_path / "days.parquet", 800_000
    ids = pa.array(range(count))
    pq.write_table(
        pa.table({"day": [0] * (count // 2) + [1] * (count // 2), "i": ids}), path, row_group_size=count // 2
    )
    sql = f"""SELECT {digest("a", "b")} FROM (
        SELECT day + i * 3 % 399989 k, sum(i) a, max(i) b FROM '{path}' GROUP BY day, i * 3 % 399989)"""
    assert "Aggregate direct" in tally.output(f"EXPLAIN {sql}", **LIMITED)
    assert spilled_rows(tally, sql, **LIMITED) == duck_rows(sql)


def test_trimming_gives_way_when_its_groups_do_not_fit(tally):
    sql = f"""SELECT /*+ aggOptions(is_enable_group_trim='true') */ k, sum(i) s
        FROM {numbers(200_000, f"{spread(150_000)} k")} GROUP BY k ORDER BY s DESC LIMIT 3"""
    settings = {"force_spill": True, "mse_min_group_trim_size": 100_000}
    assert spilled_rows(tally, sql, threads=2, settings=settings) == duck_rows(sql)


@pytest.mark.parametrize("keys", ["k", "k, wide", "wide, k"])
@pytest.mark.parametrize("extremes", [[2**32 - 1], [2**32], [2**31 - 1, None], [2**32 - 1, None]], ids=str)
def test_keys_around_half_a_word(tally, tmp_path, keys, extremes):
    path, values = tmp_path / "keys.parquet", [*range(300), *extremes] * 4
    pq.write_table(pa.table({"k": values, "wide": [i % 2 * 2**62 for i in range(len(values))]}), path)
    sql = f"SELECT {keys}, count(*) FROM '{path}' GROUP BY ALL ORDER BY ALL"
    assert spilled_rows(tally, sql, **MODES["forced_spill"]) == duck_rows(sql)


def test_rows_that_skip_the_table_fill_their_pages(tally):
    """Small batches make many partitions, and many trials of the table between the rows that skip it."""
    sql = "SELECT count(*) FROM (SELECT DISTINCT hash(range) FROM range(2000000))"
    counters = tally.counters(sql, threads=1, settings={"memory_limit": "1GB", "batch_size": 64})
    assert counters["query_peak_bytes"] < 2_000_000 * 8 * 4
