"""Statements on which a careless rewrite would take quadratic or exponential time."""

import pytest

from harness import duck


def test_many_conditions_pass_a_join(tally):
    conditions = " AND ".join(f"a.range <> {i}" for i in range(2, 20000))
    assert tally.rows(f"SELECT count(*) FROM range(5) a JOIN range(5) b USING (range) WHERE {conditions}") == [[2]]


@pytest.mark.parametrize("on", ["{b} = {a} * 1 AND {b} = {a} + 0", "{b} = greatest({a}, {a})"])
def test_a_condition_does_not_double_at_each_join(tally, on):
    joins = " ".join(f"JOIN range(5) t{i + 1} ON " + on.format(a=f"t{i}.range", b=f"t{i + 1}.range") for i in range(40))
    assert tally.rows(f"SELECT count(*) FROM range(5) t0 {joins} WHERE t40.range > 2") == [[2]]


def test_the_leaf_hint_does_not_cover_boolean_calls(tally):
    sql = "SELECT /*+ aggOptions(is_leaf_return_final_result='true') */ bool_or(range > 1) FROM range(3)"
    assert "is_leaf_return_final_result is ignored" in tally.run("-c", sql).stderr


def with_nulls(rows, step, null_every):
    x = f"CASE WHEN range % {null_every} <> 1 THEN range * {step} END"
    y = f"CASE WHEN range % {null_every + 2} <> 2 THEN range * {step} % 4000 END"
    return f"(SELECT {x} AS x, {y} AS y, range % 1500 AS g FROM range({rows}))"


@pytest.mark.parametrize("null_every", [7, 501])
@pytest.mark.parametrize(
    ("operand", "select", "where", "differs"),
    [
        ("(a.x, a.y)", "b.x, b.y", "b.x IS NOT NULL OR b.y IS NOT NULL", "a.x <> b.x OR a.y <> b.y"),
        ("a.x", "b.x", "b.g = a.g", "a.x <> b.x"),
        ("(a.x, a.y)", "b.x, b.y", "b.g = a.g AND b.y < a.g * 2", "a.x <> b.x OR a.y <> b.y"),
    ],
)
def test_a_large_not_in_is_hashed(tally, operand, select, where, differs, null_every):
    a, b = with_nulls(9000, 1, null_every), with_nulls(5000, 3, null_every + 4)
    sql = (
        f"SELECT count(*), sum(x), sum(y) FROM {a} a WHERE {operand} NOT IN (SELECT {select} FROM {b} b WHERE {where})"
    )
    assert "HashJoin anti" in tally.run("-c", f"EXPLAIN {sql}").stdout
    plain = f"NOT EXISTS (FROM {b} b WHERE ({where}) AND ({differs}) IS NOT TRUE)"
    assert [tuple(row) for row in tally.rows(sql)] == duck().execute(
        f"SELECT count(*), sum(x), sum(y) FROM {a} a WHERE {plain}"
    ).fetchall()
