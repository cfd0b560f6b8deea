"""Many files as one table: paths, matching columns, partitions and options."""

import datetime
import os
import resource
import subprocess
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import BINARY, MODES, Tally, assert_same, duck_rows


@pytest.fixture
def here(tmp_path):
    """Tally, run in a directory of the test's own."""
    return Tally(cwd=tmp_path)


@pytest.fixture
def write(tmp_path):
    def write_file(name, **columns):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / name).open("wb") as file:
            pq.write_table(pa.table(columns or {"name": [name]}), file)

    return write_file


def described(tally, source):
    return [tuple(row[:2]) for row in tally.rows(f"DESCRIBE FROM {source}")]


TREE = ["a1.parquet", "a2.parquet", "b[1].parquet", "b1.parquet", "d/e/z.parquet", "d/y.parquet", "é.parquet"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("a*.parquet", ["a1.parquet", "a2.parquet"]),
        ("?.parquet", ["é.parquet"]),
        ("[a-b]1.parquet", ["a1.parquet", "b1.parquet"]),
        ("[!b]?.parquet", ["a1.parquet", "a2.parquet"]),
        ("b[1].parquet", ["b[1].parquet"]),
        ("b[[]*", ["b[1].parquet"]),
        ("*/*.parquet", ["d/y.parquet"]),
        ("*/e/z.parquet", ["d/e/z.parquet"]),
        ("d/**", ["d/e/z.parquet", "d/y.parquet"]),
        ("**/[ay]*.parquet", ["a1.parquet", "a2.parquet", "d/y.parquet"]),
        ("d", ["d/e/z.parquet", "d/y.parquet"]),
        ("d/", ["d/e/z.parquet", "d/y.parquet"]),
        ("~/d/y*", ["d/y.parquet"]),
        (".", sorted(TREE)),
    ],
)
def test_paths(here, write, tmp_path, pattern, expected):
    for name in TREE:
        write(name)
    (tmp_path / "d/e/loop").symlink_to(tmp_path / "d")
    assert here.rows(f"FROM '{pattern}'", env={"HOME": str(tmp_path)}) == [[name] for name in expected]


def test_spark_spelling_of_a_path(here, write):
    write("d/a b.parquet")
    write("parquet.parquet")
    assert here.rows("SELECT t.name FROM parquet.`d/a b.parquet` t") == [["d/a b.parquet"]]
    assert here.rows("FROM PARQUET.`d`") == [["d/a b.parquet"]]
    assert here.rows("FROM parquet.parquet") == [["parquet.parquet"]]


def test_lists_keep_their_order(here, write):
    for name in TREE:
        write(name)
    rows = here.rows("SELECT filename FROM parquet_scan(['b1.parquet', 'a*', 'b1.parquet'])")
    assert rows == [["b1.parquet"], ["a1.parquet"], ["a2.parquet"], ["b1.parquet"]]


def test_directories_leave_out_what_writers_keep_there(here, write, tmp_path):
    for name in ("t/_k=1/000000_0", "t/_k=2/000000_0", "t/_temporary/0/a.parquet", "t/.staging/b.parquet"):
        write(name)
    for name in ("_SUCCESS", "_metadata", ".000000_0.crc", "_k=1/000000_0.crc"):
        (tmp_path / "t" / name).write_text("x")
    assert here.rows("SELECT _k FROM 't'") == [[1], [2]]
    write("u/part.parquet")
    (tmp_path / "u/README.md").write_text("x")
    assert here.rows("FROM 'u'") == [["u/part.parquet"]]


@pytest.mark.parametrize("pattern", ["t/*", "t/**"])
def test_globs_leave_out_summaries_and_markers(here, write, tmp_path, pattern):
    write("t/_part.parquet")
    footer = pq.read_metadata(tmp_path / "t/_part.parquet")
    footer.set_file_path("_part.parquet")
    footer.write_metadata_file(tmp_path / "t/_metadata")
    for name in ("_SUCCESS", "_common_metadata", "._part.parquet.crc"):
        (tmp_path / "t" / name).write_text("x")
    assert here.rows(f"SELECT count(*) FROM '{pattern}'") == [[1]]
    assert here.rows(f"FROM '{pattern}'") == [["t/_part.parquet"]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("'nope.parquet'", "cannot open 'nope.parquet': no such file"),
        ("'nope/*.parquet'", "no files match 'nope/*.parquet'"),
        ("'empty'", "no files in the directory 'empty'"),
        ("read_parquet('pipe')", "not a regular file"),
        ("'**/x/**'", "more than one '**'"),
        ("''", "no such file"),
        ("read_parquet(['a.parquet', 'b*'])", "no files match 'b*'"),
        ("read_parquet([])", "the list of files is empty"),
        ("read_parquet(NULL)", "a path must be a string, not NULL"),
        ("read_parquet([1])", "a path must be a string, not INTEGER"),
        ("read_parquet()", "takes one path"),
        ("read_parquet('a.parquet', 'a.parquet')", "takes one path"),
        ("read_parquet('a.parquet', filenam = true)", 'Did you mean "filename"?'),
        ("read_parquet('a.parquet', union_by_name = 'perhaps')", "must be true or false"),
        ("read_parquet('a.parquet', filename = true, filename = true)", "given twice"),
        ("read_parquet('a.parquet', filename = 'NAME')", 'already have a column named "NAME"'),
    ],
)
def test_bad_sources(here, write, tmp_path, source, message):
    write("a.parquet")
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe")
    assert message in here.error(f"FROM {source}")


@pytest.mark.parametrize("mode", MODES)
def test_columns_match_by_name(here, write, mode):
    write("1.parquet", a=pa.array([1], "int8"), s=[{"x": 1, "y": "p"}], l=[[{"u": 1}]], none=[None])
    write("2.parquet", S=[{"Y": "q", "z": 2.5}, None], b=["b", "c"], A=[2**40, None], none=[[1], None])
    write("3.parquet", l=[[{"v": True}, None]], s=[None])
    assert described(here, "'*.parquet'") == [
        ("a", "BIGINT"),
        ("s", "STRUCT(x BIGINT, y VARCHAR, z DOUBLE)"),
        ("l", "STRUCT(u BIGINT, v BOOLEAN)[]"),
        ("none", "BIGINT[]"),
        ("b", "VARCHAR"),
    ]

    def rows(sql):
        return here.rows(sql, **MODES[mode])

    assert rows("FROM '*.parquet'") == [
        [1, {"x": 1, "y": "p", "z": None}, [{"u": 1, "v": None}], None, None],
        [2**40, {"x": None, "y": "q", "z": 2.5}, None, [1], "b"],
        [None, None, None, None, "c"],
        [None, None, [{"u": None, "v": True}, None], None, None],
    ]
    assert rows("SELECT s.x, s IS NULL FROM '*.parquet'") == [[1, False], [None, False], [None, True], [None, True]]
    assert rows("SELECT count(*) FROM '*.parquet' WHERE s.z IS NULL AND b IS NULL") == [[2]]
    assert rows("SELECT a, count(*) FROM '*.parquet' GROUP BY a ORDER BY a") == [[1, 1], [2**40, 1], [None, 2]]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (pa.array([-5], "int32"), pa.array([2**32 - 1], "uint32")),
        (pa.array([-5], "int64"), pa.array([2**64 - 1], "uint64")),
        (pa.array([1.5], "float32"), pa.array([2.25], "float64")),
        (pa.array([3], "int64"), pa.array([4.5], "float64")),
        (pa.array([Decimal("1.25")]), pa.array([Decimal("12345678901234567890.5")])),
        (pa.array([7], "int32"), pa.array([Decimal("8.25")])),
        (pa.array([datetime.date(1970, 1, 1)]), pa.array([5], pa.timestamp("ms"))),
        (pa.array([1], pa.timestamp("ms")), pa.array([2_000_001], pa.timestamp("ns"))),
        (pa.array([1], pa.timestamp("us")), pa.array([2], pa.timestamp("us", "UTC"))),
        (pa.array([1], pa.time64("us")), pa.array([2001], pa.time64("ns"))),
        (pa.array(["a"]), pa.array([b"b"])),
    ],
    ids=lambda values: str(values.type),
)
@pytest.mark.parametrize("copies", [1, 9], ids=["flat", "dictionary"])
def test_types_widen(tally, write, tmp_path, first, second, copies):
    for name, values in (("1.parquet", first), ("2.parquet", second)):
        write(name, x=pa.concat_arrays([values] * copies + [pa.nulls(1, values.type)]))
    source = f"read_parquet('{tmp_path}/*.parquet', union_by_name = true)"
    ((_, kind, *_),) = duck_rows(f"DESCRIBE FROM {source}")
    assert described(tally, source) == [("x", kind)]
    assert_same(tally, f"FROM {source}", ordered=True)
    ((least,),) = duck_rows(f"SELECT min(x)::VARCHAR FROM {source}")
    sql = f"SELECT count(*) FROM {source} WHERE x = '{least}'::{kind}"
    assert tally.rows(sql) == [[copies]]
    assert tally.counters(sql)["row_groups_pruned"] == 1


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (pa.array([2**24 + 1], "int32"), pa.array([0.5], "float32"), ["16777217.0", "0.5"]),
        (pa.array([Decimal("123456789.12")]), pa.array([0.5], "float32"), ["123456789.12", "0.5"]),
        (pa.array([Decimal(7)], pa.decimal128(38, 0)), pa.array([Decimal("1.125")]), ["7.000", "1.125"]),
    ],
)
def test_widening_loses_no_digits(here, write, first, second, expected):
    write("1.parquet", x=first)
    write("2.parquet", x=second)
    for files, step in (("'1.parquet', '2.parquet'", 1), ("'2.parquet', '1.parquet'", -1)):
        assert here.rows(f"SELECT x::VARCHAR FROM read_parquet([{files}])") == [[text] for text in expected[::step]]


def test_a_decimal_too_large_for_the_common_type_is_an_error(here, write):
    write("1.parquet", x=[Decimal("9" * 38)])
    write("2.parquet", x=[Decimal("1.125")])
    for sql in ("FROM '*.parquet'", "SELECT max(x) FROM '*.parquet'", "FROM '*.parquet' WHERE x > 2"):
        assert "'1.parquet'" in here.error(sql)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        (1, "a", "column \"x\" is BIGINT in '1.parquet' but VARCHAR in '3.parquet'"),
        (True, 1, "column \"x\" is BOOLEAN in '1.parquet' but BIGINT in '3.parquet'"),
        ([1], 1, "column \"x\" is BIGINT[] in '1.parquet' but BIGINT in '3.parquet'"),
        ([{"f": 1}], [{"F": "a"}], "column \"x.f\" is BIGINT in '1.parquet' but VARCHAR in '3.parquet'"),
    ],
)
def test_conflicts_name_both_files(here, write, first, second, message):
    write("0.parquet", other=[1])
    write("1.parquet", x=[first])
    write("2.parquet", x=[None])
    write("3.parquet", x=[second])
    assert message in here.error("FROM '*.parquet'")


@pytest.mark.parametrize(
    "values",
    [
        ["1", "-20", "0"],
        ["01", "2"],
        ["1.5"],
        ["true"],
        ["99999999999999999999"],
        ["2020-01-01", "2021-3-4"],
        ["2020-01-01", "2020-13-01"],
        ["2020-01", "2020-02"],
        ["2020-01-01 10:00:00", "2020-01-01T11:00:00"],
        ["2020-01-01 10%3A00%3A00"],
        ["2020-01-01", "1"],
        ["NULL", "null", "1"],
        ["NULL", "null", "a"],
        ["__HIVE_DEFAULT_PARTITION__"],
        ["__HIVE_DEFAULT_PARTITION__", "3"],
        ["a%20b", "a+b", "%zz", "50%", "%C3%A9%2F"],
        ["", "1"],
    ],
    ids=" ".join,
)
def test_partitions_are_typed_as_in_duckdb(tally, write, tmp_path, values):
    for value in values:
        write(f"k={value}/f.parquet")
    source = f"'{tmp_path}/*/*.parquet'"
    assert described(tally, source) == [tuple(row[:2]) for row in duck_rows(f"DESCRIBE FROM {source}")]
    assert_same(tally, f"FROM {source}")


@pytest.mark.parametrize(
    "options",
    [
        "",
        ", filename = true, file_row_number = true",
        ", filename = 'origin'",
        ", hive_partitioning = false",
        ", hive_partitioning = 1, hive_types_autocast = false",
        ", binary_as_string = true",
    ],
)
def test_options(tally, write, tmp_path, options):
    for b in (1, 2):
        write(f"z=7/b={b}/a=x/f.parquet", b=["stored", "too"], raw=[b"p", b"q"])
    source = f"read_parquet('{tmp_path}/**/*.parquet'{options})"
    assert described(tally, source) == [tuple(row[:2]) for row in duck_rows(f"DESCRIBE FROM {source}")]
    assert_same(tally, f"FROM {source}", ordered=True)


def test_paths_with_different_keys(here, write):
    write("a=1/f.parquet")
    write("b=1/f.parquet")
    assert described(here, "'.'") == [("name", "VARCHAR")]
    assert "different partition keys" in here.error("FROM read_parquet('.', hive_partitioning = true)")


@pytest.mark.parametrize(
    "condition",
    ["day < '2026-01-03'", "extract(day FROM day) % 3 <> 0", "day IN ('2026-01-01', '2026-01-02') AND n > 0"],
)
def test_partitions_are_pruned_before_files_are_opened(here, write, tmp_path, condition):
    for day in (1, 2, 3):
        write(f"t/day=2026-01-0{day}/f.parquet", n=[day])
    (tmp_path / "t/day=2026-01-03/f.parquet").write_text("not Parquet")
    sql = f"SELECT sum(n) FROM 't' WHERE {condition}"
    assert here.rows(sql) == [[3]]
    assert here.counters(sql)["files_pruned"] == 1


def test_other_filters_on_files(here, write):
    for k in (1, 2, "__HIVE_DEFAULT_PARTITION__"):
        write(f"t/k={k}/f.parquet", n=[1, 2])
    for sql, rows, pruned in [
        ("SELECT count(*), max(n) FROM 't' WHERE k = 9", [[0, None]], 3),
        ("SELECT count(*) FROM 't' WHERE k IS NULL", [[2]], 2),
        ("SELECT count(*) FROM 't' WHERE k = 1 OR n = 2", [[4]], 0),
        ("SELECT count(*) FROM (FROM 't') WHERE k = 2", [[2]], 2),
        ("SELECT DISTINCT filename FROM 't' WHERE filename LIKE '%=2%'", [["t/k=2/f.parquet"]], 2),
        ("SELECT count(*) FROM 't' WHERE n = 5 AND 1 // (k - 1) = 1", [[0]], 1),
    ]:
        assert here.rows(sql) == rows
        assert here.counters(sql)["files_pruned"] == pruned, sql


def test_a_stored_column_hides_filename(here, write):
    write("events.parquet", filename=["mine"])
    assert here.rows("SELECT events.filename FROM 'events.parquet'") == [["mine"]]


def test_more_files_than_descriptors(write, tmp_path):
    write("0.parquet", n=[1, 2])
    for number in range(1, 500):
        (tmp_path / f"{number}.parquet").write_bytes((tmp_path / "0.parquet").read_bytes())
    done = subprocess.run(
        [BINARY, "--threads", "4", "--format", "jsonl", "-c", f"SELECT sum(n) AS s FROM '{tmp_path}'"],
        capture_output=True,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24)),
    )
    assert done.stdout == b'{"s":1500}\n'


@pytest.mark.parametrize("change", ["truncate", "rewrite", "replace the next"])
def test_a_file_that_changes_during_the_query(write, tmp_path, change):
    """The query waits on a full pipe while the file is changed."""
    write("1.parquet", n=np.arange(400_000))
    write("2.parquet", n=[1])
    command = [BINARY, "--threads", "1", "--format", "csv", "-c", f"FROM '{tmp_path}'"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        if change == "truncate":
            os.truncate(tmp_path / "1.parquet", 1000)
        elif change == "rewrite":
            write("1.parquet", n=np.arange(500_000) * 77)
        else:
            write("new", n=[2])
            (tmp_path / "new").replace(tmp_path / "2.parquet")
        _, error = process.communicate()
    assert process.returncode == 1
    assert b"the file changed while it was being read" in error


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
@pytest.mark.parametrize("size", [1000, 60_000_000])
def test_text_that_changes_its_size_during_the_query(tally, tmp_path, name, size):
    tally.output(f"COPY (SELECT range AS n, repeat('x', 200) AS s FROM range(100000)) TO '{tmp_path / name}'")
    command = [BINARY, "--threads", "1", "--format", "csv", "-c", f"FROM '{tmp_path / name}'"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        os.truncate(tmp_path / name, size)
        _, error = process.communicate()
    assert process.returncode == 1
    assert b"the file changed while it was being read" in error
