"""Files from pyarrow and DuckDB, over types, encodings, codecs and shapes, read as DuckDB reads them."""

import functools
import itertools
import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES, assert_same, difference, duck, duck_rows, exact_rows
from parquet_samples import SCALARS, nested_table, scalar_table

SMALL_PAGES = {"data_page_size": 200, "write_batch_size": 37}
INTEGERS = ["id", "i8", "i32", "i64", "u32", "u64", "few", "day", "ts_ms"]
LAYOUTS = {
    "dictionary": {},
    "plain": {"use_dictionary": False, **SMALL_PAGES},
    "fallback": {"dictionary_pagesize_limit": 300, **SMALL_PAGES},
    "version_2": {"data_page_version": "2.0", "use_dictionary": False, "write_page_checksum": True, **SMALL_PAGES},
    "indexed": {"data_page_version": "2.0", "write_page_index": True, "row_group_size": 250, **SMALL_PAGES},
}
ENCODED = {
    "delta": {
        **dict.fromkeys(INTEGERS, "DELTA_BINARY_PACKED"),
        **dict.fromkeys(["text", "fixed", "d38"], "DELTA_BYTE_ARRAY"),
        "bytes": "DELTA_LENGTH_BYTE_ARRAY",
        "flag": "RLE",
    },
    "split": {
        **dict.fromkeys([*INTEGERS, "f32", "f64", "fixed", "d18", "uid"], "BYTE_STREAM_SPLIT"),
        "text": "DELTA_LENGTH_BYTE_ARRAY",
    },
}
# Scattered rows, and rows so far apart that parts of pages and whole pages are skipped.
FILTERS = ["id % 7 = 3", "id % 211 = 210", "id BETWEEN 300 AND 310 OR id > 590"]

scalars = functools.cache(scalar_table)
nested = functools.cache(nested_table)


def assert_same_in_modes(tally, *queries):
    expected = [row for sql in queries for row in duck_rows(sql)]
    for mode in ("default", "small_batches", "baseline_cpu"):
        assert difference(exact_rows(tally, ";".join(queries), **MODES[mode]), expected, ordered=True) is None, mode


def assert_reads(tally, path):
    assert_same_in_modes(tally, f"FROM '{path}'", *(f"FROM '{path}' WHERE {condition}" for condition in FILTERS))


@pytest.mark.parametrize("nulls", [0, 0.3])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("table", [scalars, nested], ids=["scalars", "nested"])
def test_layouts(tally, tmp_path, table, layout, nulls):
    pq.write_table(table(600, nulls), tmp_path / "t.parquet", **LAYOUTS[layout])
    assert_reads(tally, tmp_path / "t.parquet")


@pytest.mark.parametrize("nulls", [0.005, 0.98, 1])
@pytest.mark.parametrize("table", [scalars, nested], ids=["scalars", "nested"])
def test_rare_and_ubiquitous_nulls(tally, tmp_path, table, nulls):
    pq.write_table(table(600, nulls), tmp_path / "t.parquet", **LAYOUTS["fallback"])
    assert_reads(tally, tmp_path / "t.parquet")


@pytest.mark.parametrize("pages", [{}, SMALL_PAGES], ids=["one_page", "small_pages"])
@pytest.mark.parametrize("encodings", ENCODED)
def test_encodings(tally, tmp_path, encodings, pages):
    table = scalars(600, 0.3)
    pq.write_table(table, tmp_path / "t.parquet", use_dictionary=False, column_encoding=ENCODED[encodings], **pages)
    pq.write_table(table, tmp_path / "plain.parquet")  # DuckDB does not read every one of these.
    for condition in ["true", *FILTERS]:
        expected = duck_rows(f"FROM '{tmp_path}/plain.parquet' WHERE {condition}")
        for mode in ("default", "small_batches"):
            rows = exact_rows(tally, f"FROM '{tmp_path}/t.parquet' WHERE {condition}", **MODES[mode])
            assert difference(rows, expected, ordered=True) is None


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "zstd", "lz4"])
def test_codecs(tally, tmp_path, codec, version):
    pq.write_table(nested(100, 0.3), tmp_path / "t.parquet", compression=codec, data_page_version=version)
    assert_same(tally, f"FROM '{tmp_path}/t.parquet'", ordered=True)


@pytest.mark.parametrize("seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.long) for seed in range(4, 60))])
def test_random_layouts(tally, tmp_path, seed):
    """Enough rows for whole batches, cut by pages and row groups at arbitrary places."""
    rng = random.Random(seed)
    table = [scalars, nested][seed % 2](7000, rng.choice([0, 0.001, 0.3]))
    path = tmp_path / "t.parquet"
    pq.write_table(
        table,
        path,
        row_group_size=rng.randrange(2000, 9000),
        max_rows_per_page=rng.choice([100, 2048, 3001, 9000]),
        data_page_size=rng.choice([1000, 1 << 20]),
        write_batch_size=rng.randrange(1, 2000),
        dictionary_pagesize_limit=rng.choice([1, 5000, 1 << 20]),
        data_page_version=rng.choice(["1.0", "2.0"]),
        write_page_index=rng.random() < 0.5,
    )
    low = rng.randrange(7000)
    for condition in ("id % 5 = 1", f"id % 4500 = {low % 4500}", f"id BETWEEN {low} AND {low + 300}"):
        sql = f"FROM '{path}' WHERE {condition}"
        assert_same(tally, sql, ordered=True, settings={"batch_size": rng.choice([63, 1000, 2048])})


def test_types_are_duckdbs(tally, tmp_path):
    extra = {"half": pa.array(np.float16([1.5])), "time_ns": pa.array([1], pa.time64("ns")), "nothing": pa.nulls(1)}
    extra["huge"] = pa.array([Decimal("-1e45")], pa.decimal256(50, 2))
    tables = [scalars(1, 0), nested(1, 0), pa.table(extra)]
    for number, table in enumerate(tables):
        pq.write_table(table, tmp_path / f"{number}.parquet")
        sql = f"DESCRIBE FROM '{tmp_path}/{number}.parquet'"
        expected = [[name, kind.replace('"', "")] for name, kind, *_ in duck_rows(sql)]
        assert [row[:2] for row in tally.rows(sql)] == expected
    assert_same(tally, f"SELECT half, nothing, huge FROM '{tmp_path}/2.parquet'")


@pytest.mark.parametrize(
    "options", [{"use_deprecated_int96_timestamps": True}, {"store_decimal_as_integer": True}, {"version": "2.4"}]
)
def test_other_storage_of_types(tally, tmp_path, options):
    table = scalars(200, 0.3).drop_columns("ts_ns")
    pq.write_table(table, tmp_path / "t.parquet", **options)
    assert_same(tally, f"FROM '{tmp_path}/t.parquet'", ordered=True)


def test_required_columns(tally, tmp_path):
    table = scalars(600, 0)
    table = table.cast(pa.schema([column.with_nullable(False) for column in table.schema]))
    pq.write_table(table, tmp_path / "t.parquet", **LAYOUTS["fallback"])
    assert_reads(tally, tmp_path / "t.parquet")


def in_runs(rng, count, choices):
    """Stretches of one choice, from a single item to more than are decoded at once."""
    lengths = rng.choice([1, 1, 1, 2, 7, 9, 30, 70, 600, 20_000], count // 8 + 1, p=[0.111] * 9 + [0.001])
    return np.resize(np.repeat(rng.choice(choices, len(lengths)), lengths), count)


@pytest.mark.parametrize(("version", "page_bytes"), [("1.0", 2**20), ("2.0", 3000)])
def test_runs_of_levels(tally, tmp_path, version, page_bytes):
    """Levels of one to four bits, in runs that start at any bit of a word, and lists that outlast a page."""
    rng, rows = np.random.default_rng(5), 9000

    def lists(items, count, nullable, items_nullable):
        lengths = in_runs(rng, count, [0, 1, 1, 2, 5])
        lengths[count // 2] = 17_000
        nulls = in_runs(rng, count, [False, False, nullable])
        offsets = np.concatenate([[0], np.cumsum(lengths * ~nulls)]).astype(np.int32)
        values = items(int(offsets[-1]), items_nullable)
        kind = pa.list_(pa.field("element", values.type, items_nullable))
        return pa.ListArray.from_arrays(offsets, values, kind, mask=pa.array(nulls))

    def numbers(count, nullable):
        return pa.array(rng.integers(0, 50, count), mask=in_runs(rng, count, [False, False, nullable]))

    def structs(count, nullable):
        nulls = pa.array(in_runs(rng, count, [False, False, nullable]))
        return pa.StructArray.from_arrays([numbers(count, True), inner_lists(count, True)], ["n", "l"], mask=nulls)

    def inner_lists(count, nullable):
        return lists(numbers, count, nullable, True)

    fields, columns = [pa.field("id", pa.int64())], [pa.array(range(rows))]
    for items, nullable, items_nullable in [
        *itertools.product([numbers], [False, True], [False, True]),
        (inner_lists, False, False),
        (structs, True, True),
    ]:
        columns.append(lists(items, rows, nullable, items_nullable))
        fields.append(pa.field(f"c{len(fields)}", columns[-1].type, nullable))
    columns.append(lists(lambda count, nullable: lists(structs, count, nullable, True), rows, True, True))
    fields.append(pa.field("deep", columns[-1].type))
    table = pa.table(columns, schema=pa.schema(fields))
    pq.write_table(table, tmp_path / "t.parquet", data_page_version=version, data_page_size=page_bytes)
    texts = ", ".join(f"md5({name}::VARCHAR)" for name in table.column_names[1:])
    sql = f"SELECT {texts} FROM '{tmp_path}/t.parquet'"
    assert_same_in_modes(tally, sql, f"{sql} WHERE id % 4500 = 4499")


@pytest.mark.parametrize("version", ["V1", "V2"])
@pytest.mark.parametrize("table", [scalars, nested], ids=["scalars", "nested"])
def test_files_written_by_duckdb(tally, tmp_path, table, version):
    pq.write_table(table(600, 0.3), tmp_path / "in.parquet")
    select = f"SELECT *, INTERVAL (id) MONTH + INTERVAL (id * 1000) SECOND AS span FROM '{tmp_path}/in.parquet'"
    duck().execute(f"COPY ({select}) TO '{tmp_path}/t.parquet' (PARQUET_VERSION {version})")
    assert_reads(tally, tmp_path / "t.parquet")


def test_codes_of_every_width(tally, tmp_path):
    rng = np.random.default_rng(1)
    table = pa.table({f"w{width}": rng.integers(0, 1 << width, 70_000, np.int32) for width in range(18)})
    pq.write_table(table, tmp_path / "t.parquet")
    sums = ", ".join(f"sum({name}::BIGINT * (file_row_number % 97))" for name in table.column_names)
    for mode in ("default", "baseline_cpu"):
        assert_same(tally, f"SELECT {sums} FROM '{tmp_path}/t.parquet'", **MODES[mode])


def test_parts_of_nested_columns(tally, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(nested(600, 0.3), path, **LAYOUTS["indexed"])
    parts = [
        "pair IS NULL, deep.s IS NULL, len(items), len(cube)",
        "pair.b, deep.s.l, items[1].n, solid_items[2].k",
        "items[1] IS NULL, len(items[1].v), len(cube[1]), solid_items[1] IS NULL",
        "deep.y, deep.s IS NULL, lookup IS NULL",
    ]
    conditions = ["true", "pair.a > 50", "deep.s.x IS NULL AND len(words) > 1"]
    assert_same_in_modes(tally, *(f"SELECT {a} FROM '{path}' WHERE {b}" for a in parts for b in conditions))


def test_grouping_by_every_type(tally, tmp_path):
    """Dictionaries change identity between row groups, at the first NULL, and on falling back to plain pages."""
    path = tmp_path / "t.parquet"
    pq.write_table(scalars(600, 0.005), path, row_group_size=250, **LAYOUTS["fallback"])
    names = [name for name in SCALARS if name not in ("f32", "f64")]
    assert_same_in_modes(tally, *(f"SELECT {name}, sum(id) FROM '{path}' GROUP BY 1 ORDER BY 1" for name in names))


@pytest.mark.parametrize("indexed", [False, True])
def test_one_large_row_group_is_shared_by_threads(tally, tmp_path, indexed):
    ids = np.arange(300_000)
    offsets = np.concatenate([[0], np.cumsum(ids % 3)]).astype(np.int32)
    lists = pa.ListArray.from_arrays(offsets, np.arange(offsets[-1]) % 1000)
    path = tmp_path / "t.parquet"
    pq.write_table(
        pa.table({"id": ids, "text": pa.array(ids).cast("string"), "list": lists}), path, write_page_index=indexed
    )
    assert_same(tally, f"SELECT sum(id), sum(text::INT * (id % 5)), sum(list[2] * (id % 7)) FROM '{path}'", threads=3)
    assert_same(tally, f"SELECT *, file_row_number FROM '{path}' WHERE id % 9973 = 2", ordered=True, threads=3)
    assert_same(tally, f"FROM '{path}' LIMIT 3 OFFSET 200000", ordered=True, threads=3)
    assert tally.counters(f"SELECT sum(id) FROM '{path}'", threads=3)["row_groups_read"] == 1


def test_long_values_and_lists_fit_in_little_memory(tally, tmp_path):
    rng = random.Random(1)
    texts = [rng.randbytes(8).hex() * 4000 for _ in range(1000)]
    pq.write_table(pa.table({"t": texts}), tmp_path / "wide.parquet", use_dictionary=False, write_batch_size=8)
    sql = f"SELECT sum(length(t)), max(t[:16]) FROM '{tmp_path}/wide.parquet'"
    assert tally.rows(sql, threads=1, settings={"memory_limit": "32MB"}) == [[64_000_000, max(texts)[:16]]]

    pq.write_table(pa.table({"l": [[1], list(range(200_000)), None, [2]]}), tmp_path / "long.parquet")
    assert_same(tally, f"SELECT len(l), l[-1] FROM '{tmp_path}/long.parquet'", ordered=True)


def test_no_rows(tally, tmp_path):
    pq.write_table(nested(0, 0), tmp_path / "t.parquet")
    assert tally.rows(f"FROM '{tmp_path}/t.parquet'") == []
    assert tally.rows(f"SELECT count(*), max(id) FROM '{tmp_path}/t.parquet'") == [[0, None]]


def test_repeated_and_empty_names(tally, tmp_path):
    pq.write_table(pa.table([[1], [2], [3], [4]], names=["a", "A", "a", ""]), tmp_path / "t.parquet")
    assert tally.output(f"FROM '{tmp_path}/t.parquet'") == '{"a":1,"A_1":2,"a_2":3,"C3":4}\n'


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_the_last_value_of_a_repeated_key_stands(tally, tmp_path, use_dictionary):
    maps = [[("a", 1), ("b", 2), ("a", 3)], None, [("b", 4), ("a", 5)], [], [("a", 6), ("a", 7), ("a", None)]]
    maps.append([(str(i % 700), i) for i in range(1400)])
    column = pa.array(maps, pa.map_(pa.string(), pa.int32()))
    pq.write_table(pa.table({"m": column}), tmp_path / "t.parquet", use_dictionary=use_dictionary)
    long = [[str(i - 700), i] for i in range(700, 1400)]
    for settings in ({}, {"batch_size": 2}):
        rows = tally.rows(f"SELECT m, m['a'] FROM '{tmp_path}/t.parquet'", settings=settings)
        assert rows == [
            [[["b", 2], ["a", 3]], 3],
            [None, None],
            [[["b", 4], ["a", 5]], 5],
            [[], None],
            [[["a", None]], None],
            [long, None],
        ]
    assert tally.rows(f"SELECT cardinality(m) FROM '{tmp_path}/t.parquet'") == [[2], [None], [2], [0], [1], [700]]


def test_repeated_keys_of_nested_maps(tally, tmp_path):
    kind = pa.list_(pa.map_(pa.struct({"x": pa.int8(), "y": pa.int8()}), pa.list_(pa.int8())))
    one, two = {"x": 1, "y": 1}, {"x": 1, "y": 2}
    column = pa.array([[[(one, [1]), (two, [2, 3]), (one, [4, 5])], [(one, [6])]]], kind)
    pq.write_table(pa.table({"l": column}), tmp_path / "t.parquet")
    assert tally.rows(f"SELECT map_values(l[1]), map_values(l[2]) FROM '{tmp_path}/t.parquet'") == [
        [[[2, 3], [4, 5]], [[6]]]
    ]
