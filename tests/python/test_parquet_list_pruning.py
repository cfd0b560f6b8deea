"""What a condition on a list's elements leaves unread, and that it never leaves out a row that is wanted."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parquet_builder as build
from harness import duck

ROWS, GROUP_ROWS, PAGE_ROWS = 4000, 1000, 100


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    """Only its statistics tell where `near` has a value, its Bloom filter for `even`, and its dictionary for `tags`."""
    ids = range(ROWS)
    table = pa.table(
        {
            "noise": np.random.default_rng(1).integers(0, 2**62, ROWS),
            "near": pa.array([[[i, None, i], [], None, [i]][i % 4] for i in ids], pa.list_(pa.int32())),
            "even": [[i * 7 % ROWS * 2] for i in ids],
            "tags": [["a", f"m{i // GROUP_ROWS}", "z", None][: i % 5] for i in ids],
            "late": [[[], None, [None]][i % 3] if i < 3000 else [1] for i in ids],
            "box": [{"sizes": [i // 10]} for i in ids],
        }
    )
    path = tmp_path_factory.mktemp("list_pruning") / "events.parquet"
    pq.write_table(
        table,
        path,
        row_group_size=GROUP_ROWS,
        max_rows_per_page=PAGE_ROWS,
        use_dictionary=["tags.list.element"],
        write_page_index=True,
        bloom_filter_options={"even.list.element": {"ndv": GROUP_ROWS, "fpp": 0.0001}},
    )
    return path


@pytest.mark.parametrize(
    ("condition", "count", "groups_pruned", "pages_pruned"),
    [
        ("ARRAY_TO_MV(near) = 1200", 1, 3, 9),
        ("ARRAY_TO_MV(near) >= 2000", 1000, 2, 0),
        ("ARRAY_TO_MV(near) < 0", 0, 4, 0),
        ("ARRAY_TO_MV(near) IN (4, 3999)", 2, 2, 18),
        ("ARRAY_TO_MV(near) BETWEEN 1100 AND 1299", 100, 3, 8),
        ("ARRAY_TO_MV(near) = 1200::BIGINT", 1, 3, 9),
        ("ARRAY_TO_MV(near) = 4 OR ARRAY_TO_MV(near) = 904", 2, 3, 8),
        ("ARRAY_TO_MV(box.sizes) = 250", 10, 3, 9),
        ("ARRAY_TO_MV(late) = 1", 1000, 3, 0),
        ("ARRAY_TO_MV(even) = 4001", 0, 4, 0),
        ("ARRAY_TO_MV(tags) = 'm2'", 600, 3, 0),
        ("ARRAY_TO_MV(tags) IN ('b', 'm0', 'm3')", 1200, 2, 0),
        ("ARRAY_TO_MV(tags) LIKE '%1'", 600, 3, 0),
        ("ARRAY_TO_MV(tags) BETWEEN 'b' AND 'c'", 0, 4, 0),
        ("list_contains(near, 1200)", 1, 3, 9),
        ("list_contains(near, 1200::BIGINT)", 1, 3, 9),
        ("list_contains(even, 4001)", 0, 4, 0),
        ("contains(tags, 'm2')", 600, 3, 0),
        ("list_has_any(near, [4, NULL, 3999])", 2, 2, 18),
        ("list_has_any(['m1', 'q'], tags)", 600, 3, 0),
        # Bounds never show that every list has an element, nor that none is NULL.
        ("ARRAY_TO_MV(near) >= 0", 2000, 0, 0),
        ("ARRAY_TO_MV(near) <> -1", 3000, 0, 0),
        ("ARRAY_TO_MV(late) <> 1", 2000, 0, 0),
        ("ARRAY_TO_MV(tags) NOT IN ('m2')", 3400, 0, 0),
        ("(ARRAY_TO_MV(near) = -1) IS NULL", 1000, 0, 0),
        ("NOT list_contains(near, -1)", 3000, 0, 0),
        ("list_contains(near, NULL) IS NULL", 3000, 0, 0),
        ("NOT list_has_any(near, [NULL])", 3000, 0, 0),
    ],
)
def test_counters(tally, events, condition, count, groups_pruned, pages_pruned):
    sql = f"SELECT count(noise) FROM '{events}' WHERE {condition}"
    assert tally.rows(sql) == [[count]]
    counters = tally.counters(sql)
    assert (counters["row_groups_pruned"], counters["pages_pruned"]) == (groups_pruned, pages_pruned)


def outcome(tally, source, condition):
    """The rows that pass, and the row groups that were pruned."""
    sql = f"SELECT count(*) FROM '{source}' WHERE {condition}"
    return tally.rows(sql)[0][0], tally.counters(sql)["row_groups_pruned"]


def test_a_dictionary_spares_the_other_columns(tally, events):
    counters = tally.counters(f"SELECT sum(noise) FROM '{events}' WHERE ARRAY_TO_MV(tags) = 'b'")
    assert counters["bytes_read"] - pq.read_metadata(events).serialized_size < GROUP_ROWS * 8


def test_a_dictionary_that_gives_way_to_plain_pages_proves_nothing(tally, tmp_path):
    table = pa.table({"tags": [["a", f"m{i}", "z"] for i in range(2000)]})
    pq.write_table(table, tmp_path / "t.parquet", dictionary_pagesize_limit=200, write_batch_size=30)
    assert outcome(tally, tmp_path / "t.parquet", "ARRAY_TO_MV(tags) = 'm1999'") == (1, 0)


@pytest.mark.parametrize(("has_plain_page", "expected"), [(False, (0, 1)), (True, (1, 0))])
def test_page_headers_tell_what_the_footer_does_not(tally, tmp_path, has_plain_page, expected):
    levels = build.levels([0], 1) + build.levels([1], 1)
    coded = build.data_page(1, levels + b"\x01" + build.packed_run([0], 1), build.RLE_DICTIONARY)
    last = build.data_page(1, levels + build.int32s(5)) if has_plain_page else coded
    chunk = build.Chunk(build.INT32, 2, [build.dictionary_page(1, build.int32s(7)), coded, last])
    path = build.write_file(tmp_path / "t.parquet", [build.leaf("x", build.INT32, build.REPEATED)], 2, [chunk])
    assert outcome(tally, path, "ARRAY_TO_MV(x) = 5") == expected
    assert outcome(tally, path, "ARRAY_TO_MV(x) <> 5") == (2 - has_plain_page, 0)


def test_a_file_from_duckdb(tally, tmp_path):
    rows = "SELECT if(i % 9 = 0, NULL, ['a', 'm' || i // 2048, 'z', NULL][:i % 5]) AS tags FROM range(6144) t(i)"
    duck().execute(f"COPY ({rows}) TO '{tmp_path}/t.parquet' (ROW_GROUP_SIZE 2048)")
    count = sum(i % 9 != 0 and i % 5 >= 2 for i in range(2048, 4096))
    assert outcome(tally, tmp_path / "t.parquet", "ARRAY_TO_MV(tags) LIKE '%1'") == (count, 2)


@pytest.mark.parametrize("use_dictionary", [False, True])
@pytest.mark.parametrize(("test", "count"), [("> 5", 1), ("= 'NaN'::DOUBLE", 1), ("= 0", 1), ("<> 1", 1), ("< 0", 0)])
def test_nan_and_zeros_hide_behind_bounds(tally, tmp_path, use_dictionary, test, count):
    table = pa.table({"x": [[1.0, math.nan], [-0.0], [1.0]]})
    pq.write_table(table, tmp_path / "t.parquet", row_group_size=1, use_dictionary=use_dictionary)
    assert outcome(tally, tmp_path / "t.parquet", f"ARRAY_TO_MV(x) {test}")[0] == count


def test_files_that_differ(tally, tmp_path):
    files = {
        "narrow": pa.table({"x": pa.array([[1, 9], []], pa.list_(pa.int8()))}),
        "wide": pa.table({"x": [[0.5, 5.0, 9.5]]}),
        "lacking": pa.table({"y": [1]}),
        "null_lists": pa.table({"x": [None]}),
        "null_elements": pa.table({"x": [[None], []]}),
    }
    for name, table in files.items():
        pq.write_table(table, tmp_path / f"{name}.parquet")
    assert outcome(tally, tmp_path, "ARRAY_TO_MV(x) = 5") == (1, 4)
    assert outcome(tally, tmp_path, "ARRAY_TO_MV(x) = 9") == (1, 4)
    assert outcome(tally, tmp_path, "ARRAY_TO_MV(x) <> 5") == (4, 2)
    assert outcome(tally, tmp_path, "(ARRAY_TO_MV(x) = 5) IS NULL")[0] == 2
