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
        ("SELECT n FROM {} WHERE (p = 1 AND n = 0) OR n = 20", [[20]]),
        ("SELECT n FROM (FROM {} LIMIT 1) WHERE p = 2", []),
        ("SELECT n FROM (FROM {} OFFSET 1) WHERE p = 2", [[20]]),
        ("SELECT n FROM (SELECT n AS p, * FROM {}) WHERE p = 20", [[20]]),
        ("SELECT n FROM (SELECT *, p AS n FROM {}) WHERE n = 20", [[20]]),
        ("SELECT n FROM (SELECT n, n, p AS n_1 FROM {}) WHERE n_1 = 20", [[20]]),
        ("SELECT p FROM (SELECT n, p FROM {}) t(p, n) WHERE p = 20", [[20]]),
        ("SELECT p FROM (FROM {}) t(p) WHERE p = 20", [[20]]),
        ("SELECT p FROM (SELECT s.* FROM (SELECT p, struct_pack(p := n) AS s FROM {})) WHERE p = 20", [[20]]),
        ("SELECT p FROM (SELECT max(p) AS p FROM {}) WHERE p = 1", []),
        ("SELECT sum(n) AS p FROM {} HAVING p = 30", [[30]]),
        ("SELECT column_name FROM (DESCRIBE FROM {} WHERE 1 = 0)", [["n"], ["late"], ["p"]]),
        ("SELECT late FROM (FROM {}) WHERE p = 1", [[None]]),
    ],
)
def test_pruning_keeps_the_answer(tally, table, sql, expected):
    assert tally.rows(sql.format(table)) == expected


def test_unknown_column_is_still_an_error(tally, table):
    assert 'Did you mean "late"?' in tally.error(f"SELECT ltae FROM {table} WHERE p = 1")


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    root = tmp_path_factory.mktemp("damaged")
    for part in range(4):
        (root / f"p={part}").mkdir()
    (root / "p=0" / "f.parquet").write_bytes(b"not a Parquet file")
    for part, columns in {1: {"n": [10]}, 2: {"n": [20]}, 3: {"n": [30], "late": ["x"]}}.items():
        pq.write_table(pa.table(columns), root / f"p={part}" / "f.parquet")
    return f"'{root}'"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT n FROM (FROM {}) WHERE p = 2", [[20]]),
        ("SELECT n FROM (SELECT t.*, n + 1 FROM (FROM {} WHERE p < 2) t) u WHERE u.p > 0", [[10]]),
        ("SELECT n FROM (SELECT DISTINCT n, p AS q FROM {} ORDER BY n) WHERE q = 2", [[20]]),
        ("SELECT a FROM (SELECT n, p FROM {}) t(a, b) WHERE b = 2", [[20]]),
        ("FROM (SELECT p, sum(n) FROM {} GROUP BY ALL) WHERE p = 2", [[2, 20]]),
        ("SELECT sum(n) FROM {} GROUP BY p HAVING p = 2 AND count(*) = 1", [[20]]),
        ("SELECT n FROM {} WHERE (p = 1 AND n = 0) OR (p = 2 AND n = 20)", [[20]]),
        ("SELECT count(n) FROM {} WHERE p = 9", [[0]]),
        ("SELECT n, late FROM {} WHERE p = 1", [[10, None]]),
    ],
)
def test_a_damaged_file_in_a_dropped_partition_does_no_harm(tally, damaged, sql, expected):
    assert tally.rows(sql.format(damaged)) == expected


def test_a_damaged_file_is_blamed_only_when_it_is_needed(tally, damaged):
    assert 'no column named "ltae"' in tally.error(f"SELECT ltae FROM {damaged} WHERE p = 1")
    assert "p=0/f.parquet" in tally.error(f"SELECT n FROM (FROM {damaged}) WHERE p < 2")
    assert "p=0/f.parquet" in tally.error(f"SELECT n FROM {damaged[:-1]}/p=0' WHERE p = 1")
