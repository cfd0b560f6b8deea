"""Lambdas and searches on Parquet lists, whose elements come in dictionaries and, after a filter, with gaps."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import assert_same

ROW_COUNT = 3000

EXPRESSIONS = [
    "list_transform(tags, lambda t: upper(t))",
    "list_transform(tags, lambda t, i: concat(t, i, name))",
    "list_transform(tags, lambda t: CASE WHEN t < 't3' THEN 'low' ELSE 'high' END)",
    "list_transform(tags, lambda t: [t, name])",
    "list_transform(numbers, lambda n: name)",
    "list_transform([1, 2], lambda n: n || name)",
    "list_filter(tags, lambda t: t LIKE '%1%')",
    "list_filter(numbers, lambda n, i: n > id % 40 AND i < 9)",
    "list_transform(nested, lambda l: list_filter(l, lambda t: t IN tags))",
    "list_transform(nested, lambda l: list_reduce(l, lambda s, t: concat(s, t), name))",
    "list_transform(list_filter(items, lambda s: s.n > 10), lambda s: s.t)",
    "list_reduce(numbers, lambda s, n, i: s + coalesce(n, id) * i, 0)",
    "list_reduce(nested, lambda s, l: list_concat(l, s), tags)",
    "[t[2:]::INT FOR t IN tags[2:] IF t <> name]",
    "list_contains(tags, 't1')",
    "list_contains(numbers, 7)",
    "list_contains(nested, ['t1'])",
    "list_contains(tags[2:2], 't1')",
    "list_contains(['t1', NULL, 't2', 't3', 't5', 't8'], name)",
    "list_has_any(tags, ['t1', NULL])",
    "list_has_any([1, 2, 3, 5, 8, 13, NULL], numbers)",
    "list_has_any(numbers, []::BIGINT[])",
    "list_has_any(tags, (SELECT list('t' || range) FROM range(9, 500)))",
    "list_has_any(numbers, CASE WHEN id < 1000 THEN [1, 2] WHEN id < 2000 THEN [3, 4] END)",
    "list_has_all(tags, ['t1', 't2'])",
    "list_has_all(numbers, numbers[2:] || [7])",
    "list_sort(list_distinct(tags))",
    "list_unique(nested)",
    "list_unique(numbers || numbers)",
    "list_sort(list_intersect(numbers, range(id % 9)))",
    "list_sum(numbers)",
    "tags[-1:1:-2]",
]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    rng = random.Random(5)

    def tag():
        return f"t{rng.randrange(12)}" if rng.random() < 0.95 else None

    def number():
        return rng.randrange(40) if rng.random() < 0.95 else None

    def list_of(make, lengths=(0, 1, 2, 3, 4)):
        return [make() for _ in range(rng.choice(lengths))] if rng.random() < 0.9 else None

    rows = [
        {
            "id": row,
            "name": tag(),
            "tags": list_of(tag),
            "numbers": list_of(number, (0, 1, 8, 9, 20)),
            "nested": list_of(lambda: list_of(tag)),
            "items": list_of(lambda: {"n": number(), "t": tag()} if rng.random() < 0.9 else None),
        }
        for row in range(ROW_COUNT)
    ]
    file = tmp_path_factory.mktemp("lists") / "lists.parquet"
    pq.write_table(pa.Table.from_pylist(rows), file, row_group_size=ROW_COUNT // 3)
    return file


@pytest.mark.parametrize("condition", ["true", "id % 2 = 0", "id % 17 = 0"])
@pytest.mark.parametrize("batch_size", [2, 2048])
def test_expressions(tally, path, condition, batch_size):
    items = ", ".join(f"({expression})::VARCHAR" for expression in EXPRESSIONS)
    sql = f"SELECT id, {items} FROM '{path}' WHERE {condition} ORDER BY id"
    assert_same(tally, sql, ordered=True, settings={"batch_size": batch_size})


def test_body_fails_only_on_elements_that_a_row_has(tally, tmp_path):
    file = tmp_path / "texts.parquet"
    texts = [["1", "2"], ["bad"], ["3"]] * 100
    pq.write_table(pa.table({"id": range(len(texts)), "texts": texts}), file)
    sql = f"SELECT sum(list_sum(list_transform(texts, lambda t: t::INT))) FROM '{file}'"
    assert tally.rows(f"{sql} WHERE id % 3 <> 1") == [[600]]
    assert "bad" in tally.error(sql)


def test_long_constant_list_takes_little_memory(tally):
    """A batch has 20 million elements."""
    sql = "SELECT sum(len(list_filter(range(10000), lambda x, i: i = n + 1 AND x = n))) FROM range(2048) t(n)"
    done = tally.run("--memory-limit", "16MB", "--format", "csv", "-c", sql)
    assert done.stdout.split()[-1:] == ["2048"], done.stderr
