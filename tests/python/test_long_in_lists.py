"""Lists long enough to be kept as sets: the same answers, and the same pruning, as short ones."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from growth_cases import each
from harness import duck_rows
from variant_builder import Shredder

ROWS = 600
NUMBERS = each("#", [7, 130, 131, 132, *range(200, 300), *range(5000, 1000, -3), -1])
TEXTS = ", ".join(f"'k{number:0>4}'" for number in NUMBERS.split(", "))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    numbers = [None if n % 97 == 5 or 400 <= n < 450 else n for n in range(ROWS)]
    columns = {
        "id": range(ROWS),
        "n": numbers,
        "step": [n // 50 * 50 for n in range(ROWS)],
        "even": [n * 2 % ROWS for n in range(ROWS)],
        "s": [n and f"k{n:04}" for n in numbers[1:]] + [None],
        "f": [float("nan") if n == 20 else n for n in numbers],
        "l": [n and [n, None][: n % 3] for n in numbers[1:]] + [None],
        "v": Shredder().column([{"a": n} for n in numbers], {"a": "int64"}),
    }
    path = tmp_path_factory.mktemp("lists") / "t.parquet"
    options = {"write_page_index": True, "bloom_filter_options": {"even": {"ndv": 50, "fpp": 0.0001}}}
    pq.write_table(pa.table(columns), path, row_group_size=50, max_rows_per_page=10, **options)
    return f"'{path}'"


CONDITIONS = [
    "n IN (#)",
    "n IN (NULL, #)",
    "step IN (#)",
    "step IN (#, NULL)",
    "even IN (#)",
    "f IN (#)",
    "f IN ('NaN'::DOUBLE, NULL, #)",
    "s IN (@)",
    "list_contains([#, NULL], n)",
    "n = ANY([#, NULL])",
    "list_has_any(l, [NULL, #])",
    "list_has_any([#], l)",
]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_answers(tally, table, condition):
    condition = condition.replace("#", NUMBERS).replace("@", TEXTS)
    forms = {True: condition, False: f"NOT ({condition})", None: f"({condition}) IS NULL"}
    sql = ";".join(f"SELECT id, {json.dumps(truth)} FROM {table} WHERE {form}" for truth, form in forms.items())
    assert sorted(tally.rows(sql)) == duck_rows(f"SELECT id, {condition} AS c FROM {table}")


@pytest.mark.parametrize("operand", ["v.a", "v.a::BIGINT"])
def test_variants(tally, table, operand):
    expected = tally.rows(f"SELECT id FROM {table} WHERE n IN ({NUMBERS})")
    assert tally.rows(f"SELECT id FROM {table} WHERE {operand} IN ({NUMBERS})") == expected


def test_elements(tally, table):
    expected = tally.rows(f"SELECT id FROM {table} WHERE l[1] IN ({NUMBERS})")
    assert tally.rows(f"SELECT id FROM {table} WHERE ARRAY_TO_MV(l) IN ({NUMBERS})") == expected


def test_pruning(tally, table):
    assert tally.counters(f"SELECT sum(id) FROM {table} WHERE n IN ({NUMBERS})")["row_groups_pruned"] == 8
    odd = each("#", range(-3001, 3000, 2))
    assert tally.counters(f"SELECT sum(id) FROM {table} WHERE even IN ({odd})")["row_groups_pruned"] == 12


def test_sets_that_differ_are_not_shared(tally):
    calls = ", ".join(f"count(*) FILTER (range IN ({NUMBERS}, {extra}))" for extra in (7, 8, 7))
    assert tally.rows(f"SELECT {calls} FROM range(10)") == [[1, 2, 1]]
