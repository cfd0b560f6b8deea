"""Which subqueries become plain joins, and when rows are shared. What they give is tested in tests/sql/subquery."""

import pytest

TABLES = "CREATE TABLE a AS SELECT range AS k, range AS x FROM range(9); CREATE TABLE b AS SELECT k, x AS y FROM a;"


def operators(tally, sql):
    return [line.strip() for (line,) in tally.rows(f"{TABLES} EXPLAIN {sql}")]


def count(lines, start):
    return sum(line.startswith(start) for line in lines)


@pytest.mark.parametrize(
    "condition",
    [
        "EXISTS (FROM b WHERE b.k = a.k AND y <> x)",
        "NOT EXISTS (SELECT DISTINCT y FROM b WHERE b.k = a.k LIMIT 1)",
        "x NOT IN (SELECT y + x FROM b WHERE b.k = a.k)",
        "x < (SELECT 0.2 * avg(y) FROM b WHERE b.k = a.k)",
        "0 = (SELECT count(*) FROM b WHERE b.k + 1 = a.k AND x > 2)",
        "x = (SELECT min(c.y) FROM b JOIN b AS c ON b.y = c.y AND b.k = a.k)",
        "x = (SELECT y FROM b WHERE b.k = a.k ORDER BY y LIMIT 1)",
        "x IN (SELECT rank() OVER (ORDER BY y) FROM b WHERE b.k = a.k)",
        "k IN (SELECT k FROM b WHERE y > (SELECT sum(y) FROM b AS c WHERE c.k = b.k))",
    ],
)
def test_equalities_need_no_copy_of_the_outer_side(tally, condition):
    lines = operators(tally, f"FROM a WHERE {condition}")
    assert count(lines, "HashJoin")
    assert not count(lines, "NestedLoopJoin")
    assert not count(lines, "With")
    assert count(lines, "Scan a") == 1


def test_other_correlations_share_the_outer_side_once_it_is_filtered(tally):
    lines = operators(tally, "FROM a WHERE 1 < (SELECT count(*) FROM b WHERE y < x) AND k > 5")
    assert count(lines, "With outer") == 1
    assert [line.split(";")[0] for line in lines[-2:]] == ["Filter k > 5", "Scan a"]


@pytest.mark.parametrize(
    ("definition", "uses", "scans"),
    [
        ("(SELECT k + 1 FROM a WHERE x > 1)", 2, 2),
        ("MATERIALIZED (FROM a)", 2, 1),
        ("(SELECT DISTINCT k FROM a)", 2, 1),
        ("(FROM a LIMIT 2)", 2, 1),
        ("(FROM a WHERE random() < 0.5)", 2, 1),
        ("NOT MATERIALIZED (SELECT DISTINCT k FROM a)", 2, 2),
        ("(SELECT DISTINCT k FROM a)", 1, 1),
    ],
)
def test_a_cte_is_shared_when_that_saves_work(tally, definition, uses, scans):
    lines = operators(tally, f"WITH t AS {definition} {' UNION ALL '.join(['FROM t'] * uses)}")
    assert count(lines, "Scan a") == scans
    assert count(lines, "With t") == (scans < uses)


@pytest.mark.parametrize("condition", ["k IN (SELECT k FROM b)", "EXISTS (FROM b WHERE b.k = a.k)"])
@pytest.mark.parametrize(("strategy", "exchange"), [("hash", "Exchange hash"), ("lookup", "Exchange broadcast")])
def test_a_join_hint_reaches_the_joins_of_subqueries(tally, condition, strategy, exchange):
    lines = operators(tally, f"SELECT /*+ joinOptions(join_strategy='{strategy}') */ x FROM a WHERE {condition}")
    assert count(lines, exchange) == count(lines, "Exchange") > 0
