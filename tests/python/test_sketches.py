"""The errors that docs/funnels.md states for approx_count_distinct and approx_quantile."""

import math
import statistics

import pytest

from harness import MODES

STANDARD_ERROR = 0.0081
RANK_ERROR = 0.005
FRACTIONS = [0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999]


def count_errors(tally, value, count, trials, option=""):
    """Each trial is a group with `count` values of `i` that are its own."""
    sql = f"SELECT approx_count_distinct({value}{option}) FROM range({count * trials}) t(i) GROUP BY i % {trials}"
    return [estimate / count - 1 for (estimate,) in tally.rows(sql)]


def check_errors(errors, standard_error):
    """Each bound allows four standard deviations of its statistic."""
    assert abs(statistics.fmean(errors)) < 4 * standard_error / math.sqrt(len(errors))
    assert math.sqrt(statistics.fmean(e * e for e in errors)) < standard_error * (1 + 4 / math.sqrt(2 * len(errors)))
    assert max(map(abs, errors)) < 4.5 * standard_error


@pytest.mark.parametrize(
    ("count", "trials"),
    [(1100, 400), (10_000, 200), (45_000, 100), (200_000, 40), pytest.param(5_000_000, 100, marks=pytest.mark.long)],
)
def test_count_error_at_each_size(tally, count, trials):
    check_errors(count_errors(tally, "i", count, trials), STANDARD_ERROR)


@pytest.mark.parametrize(
    "value", ["i << 40", "i / 8", "'user' || i", "i::HUGEINT << 64", "to_seconds(i)", "[i // 100, i % 100]", "(1, i)"]
)
def test_count_error_of_each_type(tally, value):
    check_errors(count_errors(tally, value, 20_000, 30), STANDARD_ERROR)


@pytest.mark.parametrize(("option", "standard_error"), [("0.05", 0.05), ("0.002", 0.002), ("12", 1.04 / 2**6)])
def test_count_error_as_asked(tally, option, standard_error):
    errors = count_errors(tally, "i", 50_000, 60, f", {option}")
    check_errors(errors, standard_error)
    assert statistics.pstdev(errors) > standard_error / 4


def test_small_counts_are_exact(tally):
    rows = tally.rows("SELECT n, ndv(i // 2) FROM range(1025) a(n), range(2048) b(i) WHERE i < 2 * n GROUP BY n")
    assert sorted(rows) == [[n, n] for n in range(1, 1025)]


@pytest.mark.parametrize("mode", MODES)
def test_count_depends_only_on_the_values(tally, mode):
    sizes = "(VALUES (3), (4), (13), (1024), (1025), (9000)) s(n)"
    query = "SELECT n, ndv({}) FROM range(30000) t(i), " + sizes + " GROUP BY ROLLUP (n) ORDER BY n"
    assert tally.rows(query.format("(29999 - i) * 7 % n"), **MODES[mode]) == tally.rows(query.format("i % n"))


@pytest.mark.parametrize("column", ["country", "qty", "amount", "page.path", "tags"])
@pytest.mark.parametrize("key", ["()", "device"])
def test_small_counts_of_dictionaries(tally, column, key):
    calls = [f"ndv({column}){rows} - count(DISTINCT {column}){rows}" for rows in ("", " FILTER (user_id % 90 = 1)")]
    rows = tally.rows(f"SELECT {', '.join(calls)} FROM 'examples/events.parquet' GROUP BY {key}")
    assert set(map(tuple, rows)) == {(0, 0)}


def test_memory_is_bounded(tally):
    sql = "SELECT ndv(i), approx_quantile(i, 0.5) FROM range(8000000) t(i)"
    ((count, median),) = tally.rows(sql, threads=2, settings={"memory_limit": "16MB"})
    assert count == pytest.approx(8e6, rel=4 * STANDARD_ERROR)
    assert median == pytest.approx(4e6, abs=8e6 * RANK_ERROR)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("order", ["{i}", "{n} - 1 - {i}", "{i} * 1000003 % {n}"], ids=["up", "down", "mixed"])
@pytest.mark.parametrize(
    ("count", "trials"),
    [(2049, 50), (33_000, 20), (2_200_000, 2), pytest.param(20_000_000, 10, marks=pytest.mark.long)],
)
def test_rank_error(tally, count, trials, order, threads):
    """A group holds each number below `count` once, after an offset of its own, so a value is its rank."""
    value = order.format(i=f"(i // {trials})", n=count)
    call = f"approx_quantile({value} + i % {trials}, {[0, *FRACTIONS, 1]})"
    rows = tally.rows(f"SELECT i % {trials} AS k, {call} FROM range({count * trials}) t(i) GROUP BY k", threads=threads)
    assert len(rows) == trials
    for offset, (least, *found, greatest) in rows:
        assert (least, greatest) == (offset, offset + count - 1)
        assert [(value - offset) / count for value in found] == pytest.approx(FRACTIONS, abs=RANK_ERROR)


def test_rank_error_after_merging_sketches_of_all_sizes(tally):
    count = 3_000_000
    call = f"percentile_approx(-1 / (i + 1), {FRACTIONS})"
    sql = f"SELECT floor(ln(i + 1) * 8) AS k, {call} FROM range({count}) t(i) GROUP BY ROLLUP (k) ORDER BY k"
    found = tally.rows(sql)[-1][1]
    assert [-1 / value / count for value in found] == pytest.approx(FRACTIONS, abs=RANK_ERROR)


def test_quantiles_that_are_exact(tally):
    pairs = "approx_quantile(i / 7, 0.3) = quantile_cont(i / 7, 0.3), approx_percentile(-i, 0.3) = quantile(-i, 0.3)"
    assert tally.rows(f"SELECT {pairs} FROM range(2048) t(i)") == [[True, True]]
    assert tally.rows("SELECT percentile_approx(i, 0.5, 10000) FROM range(100001) t(i)") == [[50000]]
