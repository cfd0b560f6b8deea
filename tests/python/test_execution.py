"""Aggregation, sorting and streaming at sizes, and on files, that the SQL tests cannot reach."""

import subprocess

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import TallyError, assert_same

ROWS = 400_000


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Each row group has its own dictionaries, and `label` outgrows them in the second file."""
    folder = tmp_path_factory.mktemp("events")
    rng = np.random.default_rng(1)
    for part, labels in enumerate((40, 100_000)):
        rows = ROWS // 2
        table = pa.table(
            {
                "id": np.arange(part * rows, (part + 1) * rows),
                "wide": pa.array(rng.integers(0, 300_000, rows) * 2**44 - 2**62, mask=rng.random(rows) < 0.3),
                "label": pa.array([f"label {'x' * (n % 70)}{n}" for n in rng.integers(0, labels, rows)]),
                "kind": pa.array(rng.choice(["a", "b", ""], rows), mask=rng.random(rows) < 0.1 * part),
                "small": rng.integers(-3, 4 + 50 * part, rows).astype(np.int16),
                "amount": rng.normal(size=rows),
            }
        )
        pq.write_table(table, folder / f"{part}.parquet", row_group_size=30_000, dictionary_pagesize_limit=50_000)
    return f"'{folder}/*.parquet'"


@pytest.mark.parametrize("batch_size", [64, 2048])
@pytest.mark.parametrize("keys", ["wide", "label", "kind, small", "label, kind, wide", "id // 3", "[small], kind"])
def test_groups(tally, events, keys, batch_size):
    groups = f"""SELECT count(*) AS n, sum(id) AS s, min(label) AS m, count(DISTINCT small) AS d,
        count(wide) FILTER (WHERE amount > 0) AS c FROM {events} GROUP BY {keys}"""
    sql = f"SELECT count(*), sum(n * s), sum(length(m) * s), sum(d * s), sum(c * s) FROM ({groups})"
    assert_same(tally, sql, threads=3, settings={"batch_size": batch_size})


@pytest.mark.parametrize("order", ["wide DESC, id", "kind NULLS FIRST, label DESC, id", "amount"])
@pytest.mark.parametrize("window", ["LIMIT 3000", f"OFFSET {ROWS - 20_000}"])
def test_order(tally, events, order, window):
    assert_same(tally, f"SELECT * FROM {events} ORDER BY {order} {window}", ordered=True, threads=3)


def test_rows_come_in_file_order(tally, events):
    ids = tally.output(f"SELECT id FROM {events} WHERE id % 7 = 0", "csv", threads=4).split()[1:]
    assert list(map(int, ids)) == list(range(0, ROWS, 7))


def test_streaming_needs_little_memory(tally):
    command = [tally.binary, "--threads", "2", "--memory-limit", "24MB", "--format", "csv", "-c"]
    sql = "SELECT repeat('x', 200) || range FROM range(500000)"
    assert subprocess.run([*command, sql], stdout=subprocess.DEVNULL, check=False).returncode == 0


def test_memory_follows_groups_not_rows(tally):
    """The rows that are passed through would need 24 MB if they were not merged along the way."""
    sql = "SELECT count(*), min(n) FROM (SELECT count(*) AS n FROM range(3000000) GROUP BY range * 7919 % 10000)"
    assert tally.rows(sql, threads=1, settings={"batch_size": 32, "memory_limit": "20MB"}) == [[10_000, 300]]


def test_statistics_that_lie_never_merge_groups(tally, tmp_path):
    path = tmp_path / "lies.parquet"
    pq.write_table(pa.table({"k": [1000, 1001, 70_000_000]}), path)
    content = path.read_bytes()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    lying = content[footer:].replace((70_000_000).to_bytes(8, "little"), (1001).to_bytes(8, "little"))
    path.write_bytes(content[:footer] + lying)
    sql = f"SELECT k, count(*) FROM '{path}' GROUP BY k ORDER BY k"
    assert "statistics" in tally.error(sql)
    assert tally.rows(sql, settings={"enable_optimizer": False}) == [[1000, 1], [1001, 1], [70_000_000, 1]]


def test_any_memory_limit_gives_the_answer_or_an_error(tally, events):
    sql = f"""SELECT kind, label, count(DISTINCT small) AS n, max([label]) FROM {events} WHERE id % 5 = 0
        GROUP BY ALL ORDER BY n DESC, kind, label LIMIT 2 OFFSET 2000"""
    expected, outcomes = tally.rows(sql), set()
    for step in range(24):
        try:
            assert tally.rows(sql, threads=2, settings={"memory_limit": f"{int(4 * 1.7**step)}KB"}) == expected
            outcomes.add("answer")
        except TallyError as error:
            assert "out of memory" in str(error)
            outcomes.add("error")
    assert outcomes == {"answer", "error"}


def test_rows_that_a_limit_drops_are_not_projected(tally):
    sql = "SELECT s::INTEGER FROM (VALUES ('x'), ('1'), ('2'), ('y')) t(s) LIMIT 2 OFFSET 1"
    assert tally.rows(sql) == [[1], [2]]


@pytest.mark.parametrize("threads", [1, 16, 64])
def test_the_first_failure_in_row_order_is_reported(tally, threads):
    sql = "SELECT x FROM range(9000000) t(x) WHERE (CASE WHEN x >= 500000 THEN x ELSE 0 END)::TINYINT = 1"
    assert "500000" in tally.error(sql, threads=threads).splitlines()[0]


def test_many_distinct_calls_do_not_each_keep_every_state(tally):
    """Each of the 100 tables feeds 1,000 groups of 800 bytes, which is 80 MB if they are not merged along the way."""
    total = " + ".join(f"count(DISTINCT range * 1000003 + {i})" for i in range(100))
    sql = f"SELECT count(*), min(n), max(n) FROM (SELECT {total} AS n FROM range(2000) GROUP BY range % 1000)"
    assert tally.rows(sql, threads=1, settings={"batch_size": 128, "memory_limit": "50MB"}) == [[1000, 200, 200]]
