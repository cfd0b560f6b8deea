"""Which conditions the binder may hand to a source for pruning: only those that mean its partition columns."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    root = tmp_path_factory.mktemp("partitioned")
    for part, columns in {1: {"n": [10]}, 2: {"n": [20], "late": ["x"]}}.items():
        (root / f"p={part}").mkdir()
        pq.write_table(pa.table(columns), root / f"p={part}" / "f.parquet")
    return f"'{root}/*/*.parquet'"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT n FROM {} t WHERE t.p = 2", [[20]]),
        ("SELECT n FROM {} WHERE p = 1 OR n = 20", [[10], [20]]),
        ("SELECT n AS p FROM {} WHERE p = 1", [[10]]),
        ("SELECT p + 1 AS q FROM {} WHERE q = 2", [[2]]),
        ("SELECT p FROM {} t(p) WHERE p = 20", [[20]]),
        ("SELECT n FROM {} t WHERE t::VARCHAR LIKE '%20%'", [[20]]),
        ("SELECT n, late FROM {} WHERE p = 1", [[10, None]]),
        ("SELECT count(n) FROM {} WHERE p = 3", [[0]]),
        ("SELECT n FROM {} WHERE n > 10 AND 1 // (p - 1) = 1", [[20]]),
    ],
)
def test_pruning_keeps_the_answer(tally, table, sql, expected):
    assert tally.rows(sql.format(table)) == expected


def test_unknown_column_is_still_an_error(tally, table):
    assert 'Did you mean "late"?' in tally.error(f"SELECT ltae FROM {table} WHERE p = 1")
