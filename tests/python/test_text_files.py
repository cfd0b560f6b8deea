"""What CSV and JSON share: compression, encodings, pipes, pieces, restarts and bad rows."""

import gzip
import json
import os
import signal
import subprocess

import pyarrow as pa
import pytest

from harness import BINARY, MODES, Tally

COUNT = 60_000
PADDING = "x" * 70  # Makes a file too large to be sampled whole.


@pytest.fixture
def here(tmp_path):
    return Tally(cwd=tmp_path)


def text_of(kind, values):
    if kind == "csv":
        return "i,v,p\n" + "".join(f"{i},{value},{PADDING}\n" for i, value in enumerate(values))
    return "".join(
        json.dumps({"i": i, "v": value, "p": PADDING}, ensure_ascii=False) + "\n" for i, value in enumerate(values)
    )


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def piped(data, sql):
    done = subprocess.run([BINARY, "--format", "csv", "-c", sql], input=data, capture_output=True, check=False)
    return done.returncode, done.stdout.decode().splitlines()[1:], done.stderr.decode()


IN_ORDER = "SELECT count(*), bool_and(i = n - 1), sum(v) FROM (SELECT *, row_number() OVER () AS n FROM {})"


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@pytest.mark.parametrize(("ending", "compress"), [("", bytes), (".gz", gzip.compress), (".zst", zstd)])
def test_one_file_in_pieces(here, tmp_path, kind, ending, compress):
    values = [i * 2654435761 % 2**32 for i in range(COUNT)]
    data = text_of(kind, values).encode()
    (tmp_path / f"t.{kind}{ending}").write_bytes(compress(data[:1001]) + compress(data[1001:]))
    for options in ({"threads": 4}, {"threads": 3, "settings": {"batch_size": 64}}, MODES["baseline_cpu"]):
        assert here.rows(IN_ORDER.format(f"'t.{kind}{ending}'"), **options) == [[COUNT, True, sum(values)]]


@pytest.mark.parametrize("compress", [gzip.compress, zstd])
def test_damaged_compression(here, tmp_path, compress):
    data = compress(text_of("csv", range(COUNT)).encode())
    for damaged, words in ((data[:-20], "cut short"), (data + b"junk and more", "damaged")):
        (tmp_path / "t.csv.gz").write_bytes(damaged)
        message = here.error("SELECT count(*) FROM read_csv('t.csv.gz', ignore_errors = true)")
        assert words in message
        assert "t.csv.gz" in message


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(here, tmp_path, kind, encoding):
    (tmp_path / f"t.{kind}").write_bytes(text_of(kind, ["é😀"] * 5000).encode(encoding))
    assert here.rows(f"SELECT v, count(i) FROM 't.{kind}' GROUP BY v") == [["é😀", 5000]]


def test_other_encodings(here, tmp_path):
    (tmp_path / "late.csv").write_bytes(text_of("csv", ["a"] * COUNT + ["5 €"]).encode("cp1252"))
    assert here.rows("SELECT min(v) FROM 'late.csv'") == [["5 €"]]
    (tmp_path / "t.csv").write_bytes(text_of("csv", ["東京"]).encode("shift_jis"))
    assert here.rows("SELECT v FROM read_csv('t.csv', encoding = 'shift_jis')") == [["東京"]]
    assert "no encoding" in here.error("FROM read_csv('t.csv', encoding = 'klingon')")


def test_many_files_with_partitions(here, tmp_path):
    for day in range(40):
        (tmp_path / f"logs/day={day}").mkdir(parents=True)
        value = "x" if day == 39 else day
        (tmp_path / f"logs/day={day}/a.csv.gz").write_bytes(gzip.compress(text_of("csv", [value] * 1000).encode()))
    assert here.rows("SELECT count(*), max(v), sum(day) FROM 'logs'", threads=2) == [[40_000, "x", 780_000]]
    one_day = "SELECT DISTINCT v, filename FROM 'logs/*/*' WHERE day = 7"
    assert here.rows(one_day) == [[7, "logs/day=7/a.csv.gz"]]
    assert here.counters(one_day)["files_pruned"] == 39


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_every_kind_of_statement_starts_again(here, tmp_path, kind):
    (tmp_path / f"t.{kind}").write_text(text_of(kind, [1] * COUNT + [0.5]))
    total = [[COUNT + 0.5]]
    assert here.rows(f"SELECT sum(v) FROM 't.{kind}'") == total
    assert here.rows(f"SELECT v FROM 't.{kind}' WHERE i = {COUNT}") == [[0.5]]
    assert here.rows(f"CREATE TABLE t AS FROM 't.{kind}'; SELECT sum(v) FROM t") == total
    assert here.rows(f"CREATE VIEW t AS FROM 't.{kind}'; SELECT sum(v) FROM t") == total
    assert here.rows(f"COPY 't.{kind}' TO 'out/' (FORMAT parquet); SELECT sum(v) FROM 'out'") == total
    assert here.counters(f"SELECT sum(v) FROM 't.{kind}'")["files_read"] == 1


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_too_late_to_start_again(here, tmp_path, kind):
    data = text_of(kind, [1] * COUNT + [0.5]).encode()
    (tmp_path / f"t.{kind}").write_bytes(data)
    assert "sample_size" in here.error(f"FROM 't.{kind}'", threads=1)
    assert "sample_size" in here.error(
        f"COPY 't.{kind}' TO '/dev/null' (ROW_GROUP_SIZE 2048, FORMAT parquet)", threads=1
    )
    status, _, message = piped(data, "SELECT sum(v) FROM '/dev/stdin'")
    assert status == 1
    assert "sample_size" in message
    reader = "read_csv" if kind == "csv" else "read_json"
    assert piped(data, f"SELECT sum(v) FROM {reader}('/dev/stdin', sample_size = -1)")[:2] == (0, [f"{COUNT}.5"])


def test_a_name_that_the_sample_lacks(here, tmp_path):
    (tmp_path / "t.jsonl").write_text(text_of("jsonl", [1] * COUNT) + '{"late": 7}\n')
    assert here.rows("SELECT sum(late) FROM 't.jsonl'") == [[7]]
    assert here.rows("FROM 't.jsonl' WHERE i IS NULL") == [[None, None, None, 7]]
    assert len(here.rows("SELECT i FROM 't.jsonl'")) == COUNT + 1
    assert 'mean "late"' in here.error("SELECT lat FROM 't.jsonl'")


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_pipes(kind):
    data = text_of(kind, range(COUNT)).encode()
    assert piped(gzip.compress(data), IN_ORDER.format("'/dev/stdin'"))[:2] == (0, [f"{COUNT},true,{sum(range(COUNT))}"])
    twice = "SELECT count(*) FROM '/dev/stdin' a JOIN '/dev/stdin' b USING (i)"
    assert piped(text_of(kind, range(5)).encode(), twice)[:2] == (0, ["5"])
    assert "only once" in piped(data, twice)[2]


@pytest.mark.parametrize(("kind", "reader", "bad"), [("csv", "read_csv", "1,2,3,4"), ("jsonl", "read_json", '{"i": ]')])
def test_bad_rows(here, tmp_path, kind, reader, bad):
    lines = text_of(kind, range(COUNT)).splitlines()
    for line in (40_000, 40_001, 55_000):
        lines.insert(line - 1, bad)
    (tmp_path / f"t.{kind}").write_text("\n".join(lines))
    message = here.error(f"SELECT count(*) FROM 't.{kind}'", threads=1)
    assert f"'t.{kind}': line 40000: " in message
    assert bad in message
    done = here.run("--format", "csv", "-c", f"SELECT count(*) AS n FROM {reader}('t.{kind}', ignore_errors = true)")
    assert done.stdout == f"n\n{COUNT}\n"
    assert "skipped 3 bad rows" in done.stderr
    assert "line 40000" in done.stderr


def test_a_named_pipe_is_waited_for_and_can_be_given_up(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    command = [BINARY, "--format", "csv", "-c", "SELECT sum(v) AS n FROM 'pipe'"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        (tmp_path / "pipe").write_text(text_of("csv", [1, 2]))
        assert process.stdout.read() == b"n\n3\n"
    with subprocess.Popen(command, cwd=tmp_path) as process, open(tmp_path / "pipe", "wb"):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
