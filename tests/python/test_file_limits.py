"""Each limit on files and on values, from both sides and under caps; and the memory that codecs take."""

import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parquet_builder as build
from caps import CappedTally
from growth_cases import each, wide_csv, wide_json, wide_parquet
from variant_builder import encode_container, encode_metadata, primitive

LONG = pytest.mark.long


@pytest.fixture
def tally():
    return CappedTally("1GB", 30)


def two_files(n, folder):
    (folder / str(n)).mkdir()
    for name, numbers in (("a", range(n // 2)), ("b", range(n // 2, n))):
        (folder / str(n) / f"{name}.csv").write_text(each("c#", numbers, ",") + "\n" + each("#", numbers, ",") + "\n")
    return f"'{folder}/{n}/*.csv'"


@pytest.mark.parametrize(
    "table",
    [wide_csv, wide_json, pytest.param(wide_parquet, marks=LONG), pytest.param(two_files, marks=LONG)],
    ids=["csv", "json", "parquet", "two_files"],
)
def test_columns(tally, tmp_path, table):
    assert tally.rows(f"SELECT max(c99999) FROM {table(100_000, tmp_path)}") == [[99_999]]
    assert "limit of 100000" in tally.error(f"SELECT count(*) FROM {table(100_001, tmp_path)}")


@LONG
def test_columns_of_a_join(tally, tmp_path):
    half = wide_csv(50_000, tmp_path)
    assert tally.rows(f"FROM {half} a, {half} b") == [[*range(50_000)] * 2]
    assert "limit of 100000 columns" in tally.error(f"FROM {half} a, {half} b, range(1)")


@LONG
def test_leaves_that_are_written(tally, tmp_path):
    def copy(n):
        return f"COPY (SELECT t AS s, 1 AS one FROM {wide_csv(n - 1, tmp_path)} t) TO '{tmp_path}/out.parquet';"

    assert tally.rows(f"{copy(100_000)} SELECT s.c99998 FROM '{tmp_path}/out.parquet'") == [[99_998]]
    assert "limit of 100000" in tally.error(copy(100_001))


def nested_json(opening, closing, depth):
    return opening * depth + "1" + closing * depth


def json_file(function):
    def make(text, folder):
        (folder / "t.json").write_text(text)
        return f"FROM {function}('{folder}/t.json', format = 'unstructured')"

    return make


@pytest.mark.parametrize("brackets", [("[", "]"), ('{"a":', "}")])
@pytest.mark.parametrize(
    "query",
    [json_file("read_json"), json_file("read_json_objects"), lambda text, _: f"SELECT parse_json('{text}')"],
    ids=["read_json", "read_json_objects", "parse_json"],
)
def test_nesting_of_json(tally, tmp_path, query, brackets):
    assert nested_json(*brackets, 999) in tally.output(query(nested_json(*brackets, 1000), tmp_path))
    for depth in (1001, 100_000):
        assert "nesting limit of 1000" in tally.error(query(nested_json(*brackets, depth), tmp_path))


def test_nesting_of_a_stored_variant(tally, tmp_path):
    def query(depth):
        value = primitive(3, b"\1")
        for _ in range(depth):
            value = encode_container([value], None)
        column = pa.StructArray.from_arrays([[encode_metadata([])], [value]], ["metadata", "value"])
        pq.write_table(pa.table({"v": column}), tmp_path / "t.parquet")
        return f"FROM '{tmp_path}/t.parquet'"

    assert tally.output(query(1000)).strip() == f'{{"v":{nested_json("[", "]", 1000)}}}'
    assert "limit of 1000" in tally.error(query(1001))


@pytest.mark.parametrize("repetition", [build.OPTIONAL, build.REPEATED])
def test_nesting_of_a_parquet_schema(tally, tmp_path, repetition):
    def query(depth):
        groups = depth // 2 if repetition == build.REPEATED else depth  # Each is then a list of structs.
        schema = [build.group("s", 1, repetition)] * groups + [build.leaf("n", build.INT32)]
        levels = build.levels([0], groups) * (repetition == build.REPEATED) + build.levels([groups], groups)
        chunk = build.Chunk(build.INT32, 1, [build.data_page(1, levels + build.int32s(7))])
        return f"FROM '{build.write_file(tmp_path / 't.parquet', schema, 1, [chunk])}'"

    assert '{"n":7}' in tally.output(query(1000))
    for depth in (1002, 20_000):
        assert "limit of 1000" in tally.error(query(depth))


MOST_BYTES = 2**31
HALF = f"(SELECT repeat('a', {MOST_BYTES // 2} + range) AS s FROM range(1))"

# Each gives a value of MOST_BYTES + # bytes.
LARGE_VALUES = {
    "repeat": f"strlen(repeat(left(s, 1), {MOST_BYTES} + #))",
    "lpad": f"strlen(lpad(s, {MOST_BYTES} + #, 'ab'))",
    "concatenation": "strlen(concat(s, s, repeat('b', #)))",
    "replace": "strlen(replace('aa' || repeat('b', #), 'a', s))",
    "regexp_replace": "strlen(regexp_replace('aa' || repeat('b', #), 'a', s, 'g'))",
    "printf": "strlen(printf('%s%s%s', s, s, repeat('b', #)))",
    "array_to_string": "strlen(array_to_string([s, s], repeat('b', #)))",
    "hex": "strlen(hex(s || repeat('b', #)))",
    "string_agg": "(SELECT strlen(string_agg(x, '')) FROM unnest([s, s, repeat('b', #)]) t(x))",
}


@LONG
@pytest.mark.parametrize("way", LARGE_VALUES)
def test_the_largest_value(way):
    tally = CappedTally("16GB", 100)
    sql = f"SELECT {LARGE_VALUES[way]} FROM {HALF}"
    assert tally.rows(sql.replace("#", "0"), threads=1) == [[MOST_BYTES]]
    assert "2 GB" in tally.error(sql.replace("#", "1"), threads=1)


@LONG
@pytest.mark.parametrize("value", ["strlen(@::VARCHAR)", "strlen(to_json(@))", "length(variant_typeof(@::VARIANT))"])
def test_the_largest_encoded_value(value):
    tally = CappedTally("16GB", 100)
    sql = f"SELECT {value.replace('@', f'[s, repeat(chr(98), {MOST_BYTES // 2} - #)]')} > 0 FROM {HALF}"
    assert tally.rows(sql.replace("#", "16"), threads=1) == [[True]]
    assert "limit of 2 GB" in tally.error(sql.replace("#", "0"), threads=1)


def zstd_frame(window_log, blocks):
    """Each block is bytes, or the length of a run of the letter a."""
    frame = struct.pack("<IBB", 0xFD2FB528, 0, window_log - 10 << 3)
    for number, block in enumerate(blocks, 1):
        is_run = isinstance(block, int)
        header = (block if is_run else len(block)) << 3 | is_run << 1 | (number == len(blocks))
        frame += header.to_bytes(3, "little") + (b"a" if is_run else block)
    return frame


@LONG
@pytest.mark.parametrize(
    ("kind", "before", "after"), [("csv", b"s\n", b"\n"), ("json", b'{"s":"', b'"}\n')], ids=["csv", "json"]
)
def test_the_largest_record(tmp_path, kind, before, after):
    def query(length):
        runs = [1 << 17] * (length >> 17) + [length % (1 << 17)]
        (tmp_path / "t.zst").write_bytes(zstd_frame(17, [before, *runs, after]))
        options = "header = true, auto_detect = false" if kind == "csv" else "format = 'nd'"
        return f"SELECT strlen(s) FROM read_{kind}('{tmp_path}/t.zst', columns = {{s: 'VARCHAR'}}, {options})"

    tally = CappedTally("16GB", 100)
    assert tally.rows(query(MOST_BYTES - 16), threads=1) == [[MOST_BYTES - 16]]
    assert "limit of 2 GB" in tally.error(query(MOST_BYTES + 1), threads=1)


def test_a_zstd_window_is_charged(tmp_path):
    (tmp_path / "t.json.zst").write_bytes(zstd_frame(28, [json.dumps({"a": 1}).encode()]))
    assert CappedTally("1GB", 30).rows(f"FROM '{tmp_path}/t.json.zst'") == [[1]]
    assert "memory_limit" in CappedTally("200MB", 30).error(f"FROM '{tmp_path}/t.json.zst'")


def test_a_brotli_window_is_charged(tmp_path):
    # A window of 16 MB, and then a block that claims to be as long.
    header = (0b1111 | 0b10 << 5 | (1 << 24) - 1 << 7 | 1 << 31).to_bytes(4, "little")
    page = build.thrift({1: 0, 2: 4, 3: 8, 5: {1: 1, 2: 0, 3: 3, 4: 3}}) + header + bytes(4)
    chunk = build.Chunk(build.INT32, 1, [page], {4: 4})
    path = build.write_file(tmp_path / "t.parquet", [build.leaf("n", build.INT32)], 1, [chunk])
    assert "damaged brotli data" in CappedTally("100MB", 30).error(f"FROM '{path}'", threads=1)
    assert "memory_limit" in CappedTally("10MB", 30).error(f"FROM '{path}'", threads=1)
