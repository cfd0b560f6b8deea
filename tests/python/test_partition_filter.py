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
        ("SELECT range FROM range(10, 11) LEFT JOIN {} ON n = range WHERE p IS NULL", []),
        ("SELECT range FROM {} FULL JOIN range(10, 11) ON n = range WHERE p IS NULL", []),
        ("SELECT count(*) FROM {} LEFT JOIN range(1) ON p = 1", [[2]]),
        ("SELECT count(*) FROM {} ANTI JOIN range(1) ON p = 1", [[1]]),
        ("SELECT p FROM (SELECT 25 AS n) ASOF JOIN {} USING (n) WHERE p = 1", []),
        ("SELECT p FROM (SELECT 5 AS p) SEMI JOIN {} ON n = 20 WHERE p = 5", [[5]]),
        ("SELECT count(*) FROM (FROM (SELECT 1 AS p), {}) WHERE p = 1", [[2]]),
        ("SELECT count(*) FROM ((SELECT 1 AS p) CROSS JOIN {}) j WHERE p = 1", [[2]]),
        ("SELECT count(*) FROM {0} s, {0} t WHERE s.p = 1", [[2]]),
        ("SELECT c FROM (SELECT p, count(*) OVER () AS c FROM {}) WHERE p = 2", [[2]]),
        ("SELECT p FROM (FROM {} QUALIFY rank() OVER (ORDER BY n) = 1) WHERE p = 2", []),
        ("SELECT p FROM (SELECT DISTINCT ON (n > 0) p FROM {} ORDER BY n) WHERE p = 2", []),
        ("SELECT p FROM (SELECT * REPLACE (n AS p) FROM {}) WHERE p = 20", [[20]]),
        ("SELECT p FROM (SELECT * EXCLUDE (p) RENAME (n AS p) FROM {}) WHERE p = 20", [[20]]),
        ("SELECT p FROM (SELECT p FROM {0} UNION ALL SELECT n FROM {0}) WHERE p = 20", [[20]]),
        ("WITH t AS (SELECT DISTINCT p FROM {}) SELECT (SELECT count(*) FROM t) FROM t WHERE p = 1", [[2]]),
        ("WITH t(p) AS (FROM {}) SELECT p FROM t WHERE p = 20", [[20]]),
        ("CREATE VIEW v(p, q) AS SELECT n, p FROM {}; SELECT q FROM v WHERE p = 20", [[2]]),
        ("SELECT (SELECT count(*) FROM {} WHERE o.p = 9) FROM (SELECT 9 AS p) o", [[2]]),
        ("SELECT (SELECT late FROM {} WHERE p = 1) FROM (SELECT 'outer' AS late)", [[None]]),
        ("SELECT count(*) FROM {} NATURAL JOIN (SELECT 10 AS n, 'y' AS late) WHERE (p = 1 AND n > 0)", [[0]]),
    ],
)
def test_pruning_keeps_the_answer(tally, table, sql, expected):
    assert tally.rows(sql.format(table)) == expected


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT p, sum(n) FROM {} GROUP BY ROLLUP (p) HAVING p IS NULL",
        "FROM (SELECT p, sum(n) FROM {} GROUP BY p WITH CUBE) WHERE coalesce(p, 1) = 1 AND p IS DISTINCT FROM 1",
    ],
)
def test_a_total_counts_every_partition(tally, tmp_path, sql):
    for part in (1, 2):
        (tmp_path / f"p={part}").mkdir()
        pq.write_table(pa.table({"n": [part * 10]}), tmp_path / f"p={part}" / "f.parquet")
    assert tally.rows(sql.format(f"'{tmp_path}'")) == [[None, 30]]


def test_stars_over_different_partitions_line_up(tally, tmp_path):
    for part, name in {1: "a", 2: "b"}.items():
        (tmp_path / f"p={part}").mkdir()
        pq.write_table(pa.table({name: [part * 10]}), tmp_path / f"p={part}" / "f.parquet")
    sql = f"FROM '{tmp_path}' WHERE p = 1 UNION ALL FROM '{tmp_path}' WHERE p = 2 ORDER BY p"
    assert tally.rows(sql) == [[10, None, 1], [None, 20, 2]]


def test_a_view_opens_only_the_partitions_that_its_use_wants(tally, tmp_path):
    for part in (1, 2):
        (tmp_path / f"p={part}").mkdir()
        pq.write_table(pa.table({"n": [part * 10]}), tmp_path / f"p={part}" / "f.parquet")
    view = f"CREATE VIEW v AS FROM '{tmp_path}';"
    plan = tally.output(f"{view} EXPLAIN ANALYZE FROM v WHERE p = 2")
    assert "files_read=1 files_pruned=1" in plan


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
        ("SELECT s.n, t.n FROM {0} s, {0} t WHERE s.p = 1 AND t.p = 2", [[10, 20]]),
        ("SELECT n FROM {} LEFT JOIN (SELECT 20 AS n) USING (n) WHERE p = 2", [[20]]),
        ("SELECT n FROM range(1) LEFT JOIN {} ON p = 2", [[20]]),
        ("SELECT (SELECT n FROM {0} WHERE p = 1) FROM {0} WHERE p = 2", [[10]]),
        ("SELECT sum(n) FROM (FROM {0} WHERE p = 1 UNION ALL FROM {0} WHERE p = 2)", [[30]]),
        ("SELECT n FROM {} WHERE p = 2 QUALIFY rank() OVER () = 1", [[20]]),
        ("WITH t AS (FROM {}) SELECT (SELECT n FROM t WHERE p = 1), n FROM t WHERE t.p = 2", [[10, 20]]),
        ("SELECT n FROM (SELECT * EXCLUDE (n), n FROM {}) WHERE p = 2", [[20]]),
        ("SELECT n, late FROM {} WHERE p = 1", [[10, None]]),
    ],
)
def test_a_damaged_file_in_a_dropped_partition_does_no_harm(tally, damaged, sql, expected):
    assert tally.rows(sql.format(damaged)) == expected


def test_a_damaged_file_is_blamed_only_when_it_is_needed(tally, damaged):
    assert 'no column named "ltae"' in tally.error(f"SELECT ltae FROM {damaged} WHERE p = 1")
    assert "p=0/f.parquet" in tally.error(f"SELECT n FROM (FROM {damaged}) WHERE p < 2")
    assert "p=0/f.parquet" in tally.error(f"SELECT n FROM {damaged[:-1]}/p=0' WHERE p = 1")
