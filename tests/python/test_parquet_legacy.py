"""Valid files that today's writers do not make. Expected values follow from the specification."""

import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES
from parquet_builder import (
    ALP,
    BIT_PACKED,
    BYTES,
    DOUBLE,
    FLOAT,
    INT32,
    LIST,
    MAP,
    MAP_KEY_VALUE,
    OPTIONAL,
    REPEATED,
    RLE_DICTIONARY,
    Chunk,
    data_page,
    dictionary_page,
    group,
    int32s,
    leaf,
    levels,
    pack_bits,
    packed_run,
    strings,
    thrift,
    write_file,
)


def rows_in_modes(tally, sql):
    first, *others = (tally.rows(sql, **MODES[mode]) for mode in ("default", "small_batches", "baseline_cpu"))
    assert all(rows == first for rows in others)
    return first


@pytest.mark.parametrize(
    ("inside", "leaves", "expected"),
    [
        ([leaf("element", INT32, REPEATED)], 1, [1, 2]),
        ([group("array", 1, REPEATED), leaf("n", INT32)], 1, [{"n": 1}, {"n": 2}]),
        ([group("l_tuple", 1, REPEATED), leaf("n", INT32)], 1, [{"n": 1}, {"n": 2}]),
        ([group("bag", 1, REPEATED), leaf("n", INT32)], 1, [1, 2]),
        ([group("e", 2, REPEATED), leaf("a", INT32), leaf("b", INT32)], 2, [{"a": 1, "b": 1}, {"a": 2, "b": 2}]),
    ],
)
def test_list_layouts(tally, tmp_path, inside, leaves, expected):
    page = data_page(4, levels([0, 1, 0, 0], 1) + levels([2, 2, 1, 0], 2) + int32s(1, 2))
    schema = [group("l", 1, converted=LIST), *inside]
    path = write_file(tmp_path / "t.parquet", schema, 3, [Chunk(INT32, 4, [page])] * leaves)
    assert rows_in_modes(tally, f"FROM '{path}'") == [[expected], [[]], [None]]


@pytest.mark.parametrize("annotation", [MAP, MAP_KEY_VALUE])
def test_maps_with_other_names(tally, tmp_path, annotation):
    schema = [group("m", 1, converted=annotation), group("map", 2, REPEATED), leaf("k", INT32), leaf("v", INT32)]
    shape = levels([0, 1], 1) + levels([2, 2], 2)
    chunks = [Chunk(INT32, 2, [data_page(2, shape + values)]) for values in (int32s(1, 2), int32s(10, 20))]
    path = write_file(tmp_path / "t.parquet", schema, 1, chunks)
    assert tally.rows(f"FROM '{path}'") == [[[[1, 10], [2, 20]]]]


def test_rows_that_span_pages(tally, tmp_path):
    """The second row runs over three pages, which alternate between the dictionary and plain values."""

    def page(repetition, values, encoding=0):
        return data_page(len(repetition), levels(repetition, 1) + levels([1] * len(repetition), 1) + values, encoding)

    pages = [
        dictionary_page(2, strings(b"x", b"y")),
        page([0, 0], strings(b"a", b"b")),
        page([1, 1], b"\1" + packed_run([1, 0], 1), RLE_DICTIONARY),
        page([], b""),
        page([1, 0, 0], strings(b"c", b"d", b"e")),
    ]
    chunks = [Chunk(INT32, 4, [data_page(4, int32s(0, 1, 2, 3))]), Chunk(BYTES, 7, pages)]
    path = write_file(tmp_path / "t.parquet", [leaf("id", INT32), leaf("l", BYTES, REPEATED)], 4, chunks, columns=2)
    sql = f"SELECT l FROM read_parquet('{path}', binary_as_string = true)"
    assert rows_in_modes(tally, sql) == [[["a"]], [["b", "y", "x", "c"]], [["d"]], [["e"]]]
    assert rows_in_modes(tally, sql + " WHERE id = 3") == [[["e"]]]


def test_levels_packed_from_the_most_significant_bit(tally, tmp_path):
    definition = bytes([0b10_01_00_10, 0b10_10_10_10, 0b01_000000])
    page = data_page(9, definition + int32s(1, 2, 3, 4, 5, 6), level_encoding=BIT_PACKED)
    path = write_file(tmp_path / "t.parquet", [group("s", 1), leaf("n", INT32, OPTIONAL)], 9, [Chunk(INT32, 9, [page])])
    expected = [{"n": 1}, {"n": None}, None, *({"n": n} for n in range(2, 7)), {"n": None}]
    assert [row[0] for row in rows_in_modes(tally, f"FROM '{path}'")] == expected


@pytest.mark.parametrize("width", [2, 7, 24, 25, 26, 31, 32])
def test_codes_wider_than_they_need_be(tally, tmp_path, width):
    codes = [i * i % 3 + i % 2 for i in range(43)]
    unpadded = packed_run(codes, width)[: 1 + (len(codes) * width + 7) // 8]
    pages = [dictionary_page(3, int32s(7, 8, 9)), data_page(43, bytes([width]) + unpadded, RLE_DICTIONARY)]
    path = write_file(tmp_path / "t.parquet", [leaf("n", INT32)], 43, [Chunk(INT32, 43, pages)])
    assert rows_in_modes(tally, f"FROM '{path}'") == [[7 + code] for code in codes]


@pytest.mark.parametrize(("stored", "integer", "real"), [(FLOAT, "i", "f"), (DOUBLE, "q", "d")])
def test_alp(tally, tmp_path, stored, integer, real):
    scaled = struct.pack(f"<BBH{integer}B", 2, 1, 1, -15, 6) + pack_bits([0, 5, 0, 15, 20, 25, 30, 40], 6)
    first = scaled + struct.pack(f"<H{real}", 2, float("inf"))
    second = struct.pack(f"<BBH{integer}B", 0, 0, 0, 42, 0)
    body = bytes([0, 0, 3]) + int32s(10, 8, 8 + len(first)) + first + second
    path = write_file(tmp_path / "t.parquet", [leaf("x", stored)], 10, [Chunk(stored, 10, [data_page(10, body, ALP)])])
    expected = [-1.5, -1, "Infinity", 0, 0.5, 1, 1.5, 2.5, 42, 42]
    assert [row[0] for row in rows_in_modes(tally, f"FROM '{path}'")] == expected


def test_a_page_header_longer_than_one_read(tally, tmp_path):
    details = {1: 1, 2: 0, 3: 3, 4: 3, 5: {5: b"z" * 30_000, 6: b"a" * 30_000}}
    page = thrift({1: 0, 2: 4, 3: 4, 5: details}) + int32s(5)
    path = write_file(tmp_path / "t.parquet", [leaf("n", INT32)], 2, [Chunk(INT32, 2, [page, page])])
    assert tally.rows(f"FROM '{path}'") == [[5], [5]]


@pytest.mark.parametrize("depth", [300, 1000, 1001])
def test_the_limit_of_nesting(tally, tmp_path, depth):
    page = data_page(2, levels([depth, depth - 1], depth) + int32s(7))
    schema = [group("s", 1)] * depth + [leaf("n", INT32)]
    path = write_file(tmp_path / "t.parquet", schema, 2, [Chunk(INT32, 2, [page])])
    if depth > 1000:
        assert "deeper than the limit of 1000" in tally.error(f"FROM '{path}'")
        return
    whole, cut = '{"s":' * depth + '{"n":7}' + "}" * depth, '{"s":' * depth + "null" + "}" * depth
    assert tally.output(f"FROM '{path}'").split() == [whole, cut]


def test_rows_sorted_by_nanoseconds_that_are_dropped(tally, tmp_path):
    table = pa.table({"t": pa.array([5, 10, 15], pa.timestamp("ns")), "k": [2, 1, 2]})
    order = [pq.SortingColumn(0), pq.SortingColumn(1)]
    pq.write_table(table, tmp_path / "t.parquet", use_deprecated_int96_timestamps=True, sorting_columns=order)
    assert tally.rows(f"SELECT k, count(*) FROM '{tmp_path}/t.parquet' GROUP BY t, k ORDER BY k") == [[1, 1], [2, 2]]
