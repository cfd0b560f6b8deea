"""What a scan leaves unread, and that it never leaves out a row that is wanted."""

import struct

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parquet_builder as build
from harness import MODES, assert_same, duck
from parquet_samples import SCALARS, scalar_table

ROWS, GROUP_ROWS, PAGE_ROWS = 40_000, 10_000, 1000


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    rng, ids = np.random.default_rng(1), np.arange(ROWS)
    noise = rng.integers(0, 2**62, ROWS)
    table = pa.table(
        {
            "id": ids,
            "name": [f"n{i:05}" for i in ids],
            "even": rng.permutation(ROWS) * 2,
            "late": pa.array(ids, mask=ids < 25_000),
            "noise": noise,
            "s": pa.StructArray.from_arrays([pa.array(ids // 100), pa.array(noise)], ["bucket", "noise"]),
            "list": pa.ListArray.from_arrays(np.arange(ROWS + 1, dtype=np.int32), noise),
        }
    )
    path = tmp_path_factory.mktemp("pruning") / "events.parquet"
    pq.write_table(
        table,
        path,
        row_group_size=GROUP_ROWS,
        max_rows_per_page=PAGE_ROWS,
        use_dictionary=False,
        write_page_index=True,
        bloom_filter_options={"even": {"ndv": GROUP_ROWS, "fpp": 0.0001}},
    )
    return path


def bytes_beyond_footer(tally, sql, path):
    return tally.counters(sql)["bytes_read"] - tally.counters(f"SELECT count(*) FROM '{path}'")["bytes_read"]


def stored_bytes(path, column):
    metadata = pq.read_metadata(path)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
    return sum(chunk.total_compressed_size for chunk in chunks if chunk.path_in_schema == column)


@pytest.mark.parametrize(
    ("condition", "count", "groups_pruned", "pages_pruned"),
    [
        ("id = 12345", 1, 3, 9),
        ("id >= 20000", 20_000, 2, 0),
        ("id < 0", 0, 4, 0),
        ("id IN (5, 39999)", 2, 2, 18),
        ("name BETWEEN 'n10500' AND 'n12499'", 2000, 3, 7),
        ("late IS NULL", 25_000, 1, 5),
        ("late IS NOT NULL", 15_000, 2, 5),
        ("s.bucket = 250", 100, 3, 9),
        ("id = 100 OR name = 'n09000'", 2, 3, 16),
        ("file_row_number >= 30000", 10_000, 3, 0),
        ("even = 20001", 0, 4, 0),
        ("even = 20000", 1, 3, 0),
        (f"even IN ({', '.join(str(n) for n in range(30_001, 30_041, 2))})", 0, 4, 0),
        ("id % 2 = 0", 20_000, 0, 0),
    ],
)
def test_counters(tally, events, condition, count, groups_pruned, pages_pruned):
    sql = f"SELECT count(noise), count(list[1]) FROM '{events}' WHERE {condition}"
    assert tally.rows(sql) == [[count, count]]
    counters = tally.counters(sql)
    assert (counters["row_groups_pruned"], counters["pages_pruned"]) == (groups_pruned, pages_pruned)


def test_count_reads_only_the_footer(tally, events):
    footer_bytes = pq.read_metadata(events).serialized_size + 12
    assert tally.counters(f"SELECT count(*) FROM '{events}'")["bytes_read"] == footer_bytes
    assert tally.counters(f"SELECT count(*) FROM '{events}' WHERE id >= 20000")["bytes_read"] == footer_bytes


@pytest.mark.parametrize("leaf", ["noise", "s.noise"])
def test_only_the_leaves_in_use_are_read(tally, events, leaf):
    assert bytes_beyond_footer(tally, f"SELECT sum({leaf}) FROM '{events}'", events) == stored_bytes(events, leaf)


def test_a_shape_comes_from_the_smallest_leaf(tally, events):
    sql = f"SELECT sum((s IS NULL)::INT) FROM '{events}'"
    assert 0 < bytes_beyond_footer(tally, sql, events) <= stored_bytes(events, "s.bucket")


@pytest.mark.parametrize(("column", "leaf"), [("noise", "noise"), ("list", "list.list.element")])
def test_pages_without_a_surviving_row_are_not_read(tally, events, column, leaf):
    sql = f"SELECT {column} FROM '{events}' WHERE id % 40000 = 17500"
    assert bytes_beyond_footer(tally, sql, events) < stored_bytes(events, "id") + stored_bytes(events, leaf) / 5


def test_limit_stops_early(tally, events):
    assert bytes_beyond_footer(tally, f"SELECT noise FROM '{events}' LIMIT 5", events) < PAGE_ROWS * 8 * 2


@pytest.mark.parametrize(
    ("order", "groups_pruned"),
    [
        ("id DESC", 3),
        ("name", 3),
        ("s.bucket DESC, id", 3),
        ("late", 3),
        ("late DESC NULLS FIRST, id", 0),  # The threshold is NULL, which the scan is not told.
        ("file_row_number DESC", 3),
        ("even", 0),
    ],
)
def test_a_top_n_prunes_with_its_threshold(tally, events, order, groups_pruned):
    sql = f"SELECT id, list FROM '{events}' WHERE id % 3 = 1 ORDER BY {order} LIMIT 5 OFFSET 2"
    for mode in ("default", "small_batches"):
        assert_same(tally, sql, ordered=True, **MODES[mode])
    assert tally.counters(sql, threads=1)["row_groups_pruned"] == groups_pruned


@pytest.mark.parametrize("order", ["x", "x DESC", "x NULLS FIRST", "x DESC NULLS FIRST"])
def test_a_top_n_finds_nans_and_nulls(tally, tmp_path, order):
    values = [float(i % 50) for i in range(6000)] + [1.0, float("nan"), 2.0, None, -1.0]
    table = pa.table({"x": values, "id": range(len(values))})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=3000)
    duck().execute(f"CREATE OR REPLACE TEMP TABLE unpruned AS FROM '{tmp_path}/t.parquet'")
    expected = duck().sql(f"SELECT id FROM unpruned ORDER BY {order}, id LIMIT 3").fetchall()
    rows = tally.rows(f"SELECT id FROM '{tmp_path}/t.parquet' ORDER BY {order}, id LIMIT 3", threads=1)
    assert rows == [list(row) for row in expected]


def test_a_filter_that_can_fail_sees_only_rows_that_passed(tally, tmp_path):
    table = pa.table({"ok": [True, False] * 500, "text": ["7", "seven"] * 500})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=100)
    assert tally.rows(f"SELECT count(*) FROM '{tmp_path}/t.parquet' WHERE ok AND text::INT < 0") == [[0]]


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb"])
def test_every_type_finds_its_own_values(tally, tmp_path, writer):
    """Sorted values give tight bounds, and each is asked of the statistics, the Bloom filter and the page index."""
    table = scalar_table(60, 0.1)
    table = pa.table({name: table[name] if name == "uid" else table[name].sort() for name in SCALARS})
    path = tmp_path / "t.parquet"
    blooms = {name: {"ndv": 20} for name in SCALARS if name != "flag"}
    pq.write_table(
        table, path, row_group_size=20, max_rows_per_page=5, write_page_index=True, bloom_filter_options=blooms
    )
    if writer == "duckdb":
        duck().execute(
            f"COPY (SELECT t.* FROM '{path}' t, range(10)) TO '{tmp_path}/d.parquet' (DICTIONARY_SIZE_LIMIT 999)"
        )
        path = tmp_path / "d.parquet"
    duck().execute(f"CREATE OR REPLACE TEMP TABLE unpruned AS FROM '{path}'")
    conditions = [
        f"{name} {operator} '{text}'::{kind}"
        for name, kind, *_ in duck().sql("DESCRIBE unpruned").fetchall()
        for (text,) in duck().sql(f"SELECT DISTINCT {name}::VARCHAR FROM unpruned ORDER BY 1").fetchall()[::7]
        for operator in ("=", "<", ">=", "<>")
        if text is not None and "'" not in text
    ]
    counts = ", ".join(f"count(*) FILTER ({condition})" for condition in conditions)
    rows = tally.rows(";".join(f"SELECT count(*) FROM '{path}' WHERE {condition}" for condition in conditions))
    expected = duck().sql(f"SELECT {counts} FROM unpruned").fetchall()[0]
    assert [c for c, (ours,), theirs in zip(conditions, rows, expected, strict=True) if ours != theirs] == []


@pytest.mark.parametrize(
    ("condition", "count"),
    [("x > 5", 1), ("x = 'NaN'::DOUBLE", 1), ("x <> 1", 3), ("x <= 1", 5), ("x = 0", 2), ("NOT (x < 5)", 1)],
)
def test_nan_and_zeros_hide_behind_bounds(tally, tmp_path, condition, count):
    table = pa.table({"x": [1.0, float("nan"), -0.0, -0.0, 1.0, 1.0]})
    pq.write_table(
        table, tmp_path / "t.parquet", row_group_size=2, write_page_index=True, bloom_filter_options={"x": {}}
    )
    assert tally.rows(f"SELECT count(*) FROM '{tmp_path}/t.parquet' WHERE {condition}") == [[count]]


def doubles(*values):
    return struct.pack(f"<{len(values)}d", *values)


ORDERED = {7: [build.TYPE_ORDER]}
TEXT = build.leaf("x", build.BYTES, converted=build.UTF8), build.strings(b"a", "é".encode())
UNSIGNED = build.leaf("x", build.INT32, converted=build.UINT_32), build.int32s(2, -1)
DECIMAL = build.leaf("x", build.FIXED_BYTES, converted=build.DECIMAL) | {2: 2, 7: 0, 8: 4}, b"\0\x01\0\x80"
MISLEADING = {
    "deprecated text": (*TEXT, {1: b"a", 2: b"a"}, ORDERED, "x = 'é'"),
    "deprecated unsigned": (*UNSIGNED, {1: build.int32s(2), 2: build.int32s(2)}, ORDERED, "x > 5"),
    "no column order": (*TEXT, {5: b"a", 6: b"a"}, {}, "x = 'é'"),
    "unknown column order": (*TEXT, {5: b"a", 6: b"a"}, {7: [{9: {}}]}, "x = 'é'"),
    "old parquet-mr": (*TEXT, {5: b"a", 6: b"a"}, ORDERED | {6: "parquet-mr version 1.7.0 (build x)"}, "x = 'é'"),
    "old decimals": (*DECIMAL, {5: b"\0\x01", 6: b"\0\x01"}, ORDERED | {6: "parquet-cpp version 1.5.1"}, "x = 128"),
    "bounds reversed": (*TEXT, {5: b"a", 6: "é".encode()}, ORDERED, "x = 'a'"),
    "cut within a character": (*TEXT, {5: b"\xc3", 6: b"a"}, ORDERED, "x = 'é'"),
    "cut and raised": (*TEXT, {5: "ê".encode(), 6: b"", 7: False, 8: False}, ORDERED, "x = 'é'"),
    "wrong size": (*UNSIGNED, {5: b"\x02", 6: b"\x02"}, ORDERED, "x > 5"),
    "NaN bound": (build.leaf("x", build.DOUBLE), doubles(1, 2), {5: doubles(np.nan), 6: doubles(2)}, ORDERED, "x < 2"),
}


@pytest.mark.parametrize("case", MISLEADING)
def test_statistics_that_cannot_be_trusted(tally, tmp_path, case):
    column, values, statistics, footer, condition = MISLEADING[case]
    chunk = build.Chunk(column[1], 2, [build.data_page(2, values)], {12: statistics})
    path = build.write_file(tmp_path / "t.parquet", [column], 2, [chunk], footer=footer)
    assert tally.rows(f"SELECT count(*) FROM '{path}' WHERE {condition}") == [[1]]


def test_deprecated_statistics_of_signed_numbers_prune(tally, tmp_path):
    statistics = {1: build.int32s(5), 2: build.int32s(-5)}
    chunk = build.Chunk(build.INT32, 2, [build.data_page(2, build.int32s(-5, 5))], {12: statistics})
    path = build.write_file(tmp_path / "t.parquet", [build.leaf("x", build.INT32)], 2, [chunk])
    assert tally.counters(f"FROM '{path}' WHERE x > 5")["row_groups_pruned"] == 1


def test_a_page_flagged_null_for_want_of_bounds(tally, tmp_path):
    page = build.data_page(2, build.levels([1, 1], 1) + build.int32s(3, 4))
    index = {1: [True], 2: [b""], 3: [b""], 4: 0, 5: [-1]}
    chunk = build.Chunk(build.INT32, 2, [page], first_rows=[0], column_index=index)
    path = build.write_file(tmp_path / "t.parquet", [build.leaf("x", build.INT32, build.OPTIONAL)], 2, [chunk])
    assert tally.rows(f"FROM '{path}' WHERE x = 4") == [[4]]


@pytest.mark.parametrize(
    ("writer", "condition", "count"),
    [
        ("parquet-cpp version 1.5.1-SNAPSHOT", "x IS NULL", 1),
        ("parquet-cpp-arrow version 5.0.0", "x IS NULL", 1),
        ("parquet-cpp-arrow version 10.0.1", "x = 'z'", 1),
        ("Arrow2 - Native Rust implementation of Arrow", "x IS NULL", 1),
        ("parquet-cpp-arrow version 11.0.0", "x IS NULL OR x = 'z'", 0),  # This one is believed.
    ],
)
def test_dictionaries_that_old_writers_described_wrongly(tally, tmp_path, writer, condition, count):
    codes = build.levels([1, 0, 1], 1) + b"\1" + build.packed_run([0, 1], 1)
    pages = [build.dictionary_page(2, build.strings(b"a", b"z")), build.data_page(3, codes, build.RLE_DICTIONARY)]
    metadata = {2: [build.PLAIN, build.RLE_DICTIONARY], 12: {3: 0, 5: b"a", 6: b"a"}}
    column, chunk = (
        build.leaf("x", build.BYTES, build.OPTIONAL, build.UTF8),
        build.Chunk(build.BYTES, 3, pages, metadata),
    )
    path = build.write_file(tmp_path / "t.parquet", [column], 3, [chunk], footer=ORDERED | {6: writer})
    assert tally.rows(f"SELECT count(*) FROM '{path}' WHERE {condition}") == [[count]]
