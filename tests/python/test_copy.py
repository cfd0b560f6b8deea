"""Where COPY puts its rows, and that a failure or a kill leaves what was there."""

import gzip
import os
import resource
import signal
import subprocess
import time

import pyarrow.parquet as pq
import pytest

from harness import BINARY, Tally, duck

ROWS = "(SELECT i, i % 3 AS k FROM range({}, {}) r(i))"
FAILING = "(SELECT i, i % 3 AS k, CASE WHEN i = 400000 THEN error('stop') END AS e FROM range(500000) r(i))"


@pytest.fixture
def here(tmp_path):
    return Tally(cwd=tmp_path)


def tree(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def names(root):
    return sorted(str(path.relative_to(root)) for path in root.rglob("*"))


@pytest.mark.parametrize("name", ["t.parquet", "t.csv", "t.tsv", "t.json", "t.jsonl.gz", "t.csv.zst"])
@pytest.mark.parametrize("threads", [1, 4])
def test_rows_keep_their_order(here, tmp_path, name, threads):
    assert here.output(f"COPY {ROWS.format(0, 300_000)} TO '{name}'", threads=threads) == ""
    assert names(tmp_path) == [name]
    check = f"SELECT count(*), bool_and(i = n - 1) FROM (SELECT i, row_number() OVER () AS n FROM '{tmp_path / name}')"
    assert here.rows(check) == [[300_000, True]]
    assert duck().sql(check).fetchall() == [(300_000, True)]


def test_forms_of_the_statement(here, tmp_path):
    here.output(
        "CREATE TABLE t AS SELECT 1 AS a, 2 AS b; COPY t TO 'x' WITH (FORMAT 'csv', HEADER false, COMPRESSION gzip)"
    )
    assert gzip.decompress((tmp_path / "x").read_bytes()) == b"1,2\n"
    here.output("COPY (SELECT 1 AS a, 2 AS A) TO 'a.csv'; COPY 'a.csv' TO 'a.parquet'")
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == [{"a": 1, "A_1": 2}]
    assert here.output("COPY (SELECT 1 AS a) TO '/dev/stdout'; SELECT 2 AS b") == 'a\n1\n{"b":2}\n'


def test_no_rows(here, tmp_path):
    for target in ("'t.parquet'", "'t.csv.gz'", "'parts' (PARTITION_BY k)"):
        here.output(f"COPY {ROWS.format(0, 0)} TO {target}")
    assert names(tmp_path) == ["parts", "t.csv.gz", "t.parquet"]
    assert pq.read_table(tmp_path / "t.parquet").shape == (0, 2)
    assert gzip.decompress((tmp_path / "t.csv.gz").read_bytes()) == b"i,k\n"


def test_partition_values_stay_inside_and_read_back(here, tmp_path):
    values = ["../../x", "..", "/", "a=b", "%2F", "", " ", "é\n", "NULL", "__HIVE_DEFAULT_PARTITION__", None, "a\\b"]
    rows = ", ".join(f"({i}, {'NULL' if v is None else chr(39) + v + chr(39)})" for i, v in enumerate(values))
    here.output(f'COPY (FROM (VALUES {rows}) t(i, "../k")) TO \'out\' (FORMAT parquet, PARTITION_BY "../k")')
    assert [name.count("/") for name in tree(tmp_path)] == [2] * len(values)
    assert here.rows("FROM 'out' ORDER BY i") == [list(row) for row in enumerate(values)]


def test_many_partitions_in_little_memory(tmp_path):
    rows = "SELECT i, i % 300 AS k, md5(i::VARCHAR) AS s FROM range(600000) r(i)"
    command = [BINARY, "--threads", "2", "--memory-limit", "64MB", "-c"]

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))

    copy = f"COPY ({rows}) TO 'out' (FORMAT parquet, PARTITION_BY k)"
    subprocess.run([*command, copy], cwd=tmp_path, check=True, preexec_fn=few_descriptors)
    assert len(tree(tmp_path)) == 300
    assert pq.read_table(tmp_path / "out/k=7/data_0.parquet")["i"].to_pylist() == list(range(7, 600_000, 300))
    assert {pq.read_metadata(path).num_row_groups for path in tmp_path.glob("out/*/*")} == {1}


@pytest.mark.parametrize("format_name", ["parquet", "csv"])
def test_rows_that_are_put_off_keep_their_order(here, format_name):
    """One partition has half the rows, and the others are told apart only after several passes."""
    rows = "SELECT i, IF(i % 2 = 0, 0, i * 7 % 61) AS k FROM range(900) r(i)"
    copy = f"COPY ({rows}) TO 'out' (FORMAT {format_name}, PARTITION_BY k)"
    here.output(copy, settings={"force_spill": True, "batch_size": 4})
    read = here.rows("SELECT i, k FROM 'out'")
    assert sorted(read, key=lambda row: row[1]) == here.rows(f"{rows} ORDER BY k, i")


@pytest.mark.long
def test_thousands_of_partitions(here, tmp_path):
    rows = "SELECT i, i * 7 % 3000 AS k, repeat('x', 100) || i AS s, [i] AS l FROM range(500000) r(i)"
    here.output(f"COPY ({rows}) TO 'out' (FORMAT parquet, PARTITION_BY k)", settings={"memory_limit": "32MB"})
    assert {pq.read_metadata(path).num_row_groups for path in tmp_path.glob("out/*/*")} == {1}
    summary = "SELECT count(DISTINCT k), sum(i * k), max(s), sum(l[1]) FROM"
    assert here.rows(f"{summary} 'out'") == here.rows(f"{summary} ({rows})")


@pytest.mark.parametrize("name", ["t.parquet", "t.csv", "t.jsonl"])
def test_groups_are_sized_to_the_room(here, name):
    rows = "SELECT repeat('x', 300) || i AS s FROM range(70000) r(i)"
    here.output(f"COPY ({rows}) TO '{name}'", settings={"memory_limit": "16MB"})
    assert here.rows(f"SELECT count(*), max(s) FROM '{name}'") == [[70000, "x" * 300 + "9999"]]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("APPEND", [0, 1, 2, 3, 4, 5, 9, 10]),
        ("OVERWRITE_PARTITIONS", [2, 5, 9, 10]),
        ("OVERWRITE", [9, 10]),
    ],
)
@pytest.mark.parametrize("from_inside", [False, True])
def test_a_directory_that_is_not_empty(here, tmp_path, mode, expected, from_inside):
    here.output(f"COPY {ROWS.format(0, 6)} TO 'out' (PARTITION_BY k)")
    before = tree(tmp_path)
    writer, target = (Tally(cwd=tmp_path / "out"), ".") if from_inside else (here, "out")
    assert "OVERWRITE_PARTITIONS" in writer.error(f"COPY {ROWS.format(9, 11)} TO '{target}' (PARTITION_BY k)")
    assert "stop" in writer.error(f"COPY {FAILING} TO '{target}' (PARTITION_BY k, {mode})")
    assert tree(tmp_path) == before
    writer.output(f"COPY {ROWS.format(9, 11)} TO '{target}' (PARTITION_BY k, {mode})")
    assert here.rows("SELECT list(i ORDER BY i) FROM 'out'") == [[expected]]
    assert not [name for name in names(tmp_path) if ".tally" in name]


@pytest.mark.parametrize("target", ["'t.parquet'", "'t' (FORMAT parquet, PARTITION_BY k, OVERWRITE)"])
def test_a_query_overwrites_its_input(here, target):
    path = target.split()[0]
    here.output(f"COPY {ROWS.format(0, 300_000)} TO {target}; COPY (SELECT i + 1 AS i, k FROM {path}) TO {target}")
    assert here.rows(f"SELECT count(*), min(i) FROM {path}") == [[300_000, 1]]


def test_a_file_keeps_its_link_and_its_mode(here, tmp_path):
    (tmp_path / "real.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    here.output("COPY (SELECT 1 AS a) TO 'link.csv'")
    assert (tmp_path / "real.csv").read_text() == "a\n1\n"
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600


TARGETS = ["'t.csv'", "'t' (PARTITION_BY k, OVERWRITE)", "'t' (PARTITION_BY k, APPEND)"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_write_that_fails(here, tmp_path, target):
    def small_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    here.output(f"COPY {ROWS.format(0, 6)} TO {target}")
    before = names(tmp_path), tree(tmp_path)
    command = [BINARY, "-c", f"COPY {ROWS.format(0, 500_000)} TO {target}"]
    done = subprocess.run(
        command, cwd=tmp_path, preexec_fn=small_files, restore_signals=False, capture_output=True, check=False
    )
    assert done.returncode == 1
    assert b"too large" in done.stderr
    assert (names(tmp_path), tree(tmp_path)) == before


def test_a_full_device(here):
    assert "the disk is full" in here.error("COPY (SELECT 1) TO '/dev/full'")


def bytes_written(process):
    with open(f"/proc/{process.pid}/io", encoding="ascii") as counts:
        return int(dict(line.split(": ") for line in counts)["wchar"])


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_kill_leaves_what_was_there(here, tmp_path, target, stop):
    here.output(f"COPY {ROWS.format(0, 6)} TO {target}")
    before = tree(tmp_path)
    with subprocess.Popen([BINARY, "-c", f"COPY {ROWS.format(0, 10**9)} TO {target}"], cwd=tmp_path) as process:
        while process.poll() is None and bytes_written(process) < 100_000:
            time.sleep(0.01)
        process.send_signal(stop)
    assert process.returncode == (-9 if stop == signal.SIGKILL else 130)
    assert {name: text for name, text in tree(tmp_path).items() if name.endswith(".csv")} == before
    assert here.rows("SELECT count(*) FROM read_csv('**')") == [[6]]
    here.output(f"COPY {ROWS.format(0, 6)} TO {target}")
    assert len(os.listdir(tmp_path)) == 1


def test_the_order_is_declared(here, tmp_path):
    here.output(f"COPY (FROM {ROWS.format(0, 9)} ORDER BY k, i DESC) TO 'out' (FORMAT parquet, PARTITION_BY k)")
    here.output(f"COPY (FROM {ROWS.format(0, 9)} ORDER BY k NULLS FIRST, -i, i) TO 't.parquet'")

    def order(name):
        return pq.read_metadata(tmp_path / name).row_group(0).sorting_columns

    assert order("out/k=0/data_0.parquet") == (pq.SortingColumn(0, descending=True),)
    assert order("t.parquet") == (pq.SortingColumn(1, nulls_first=True),)


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("'x' (FORMAT orc)", "'parquet'"),
        ("'x' (PARTITION_BY kk)", 'mean "k"'),
        ("'x' (PARTITION_BY (i, k))", "WRITE_PARTITION_COLUMNS"),
        ("'x' (PARTITION_BY (k, k))", "twice"),
        ("'x' (APPEND, OVERWRITE)", "only one"),
        ("'x' (OVERWRITE_PARTITIONS)", "needs PARTITION_BY"),
        ("'x.parquet' (HEADER)", 'no option "HEADER"'),
        ("'x.csv.gz' (COMPRESSION_LEVEL 20)", "at most"),
        ("'missing/x.csv'", "no such file or directory"),
        ("'s3://bucket/x.csv'", "only local files"),
        ("''", "needs a path"),
    ],
)
def test_refusals(here, tmp_path, rest, words):
    assert words in here.error(f"COPY {ROWS.format(0, 3)} TO {rest}")
    assert names(tmp_path) == []
