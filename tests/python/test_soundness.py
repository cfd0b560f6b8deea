"""Statements on which a careless rewrite would take quadratic or exponential time."""

import pytest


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
