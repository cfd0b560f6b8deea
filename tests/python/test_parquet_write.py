"""COPY to Parquet: Tally, pyarrow and DuckDB read back what was written, and the metadata is right."""

import math
import random
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import Tally, duck

CODECS = ["snappy", "zstd", "gzip", "lz4", "lz4_raw", "brotli", "uncompressed", "none"]
DAY_MICROS = 86_400_000_000


def integers(low, high):
    return lambda rng: rng.choice([low, high, rng.randint(low, high), rng.randint(0, min(high, 100))])


def decimals(precision, scale):
    digits = integers(1 - 10**precision, 10**precision - 1)
    return lambda rng: Decimal(f"{digits(rng)}e-{scale}")


def reals(rng):
    return rng.choice([0.0, -0.0, math.inf, -math.inf, rng.randint(-999, 999) / 8, rng.random()])


def texts(rng):
    return "".join(rng.choices("ab\0\x7fé¿€😀", k=rng.choice([0, 1, 3, 9, 70])))


SCALARS = {
    pa.bool_(): lambda rng: rng.random() < 0.5,
    **{pa.type_for_alias(f"int{n}"): integers(-(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)},
    **{pa.type_for_alias(f"uint{n}"): integers(0, 2**n - 1) for n in (8, 16, 32, 64)},
    **{pa.decimal128(p, s): decimals(p, s) for p, s in [(4, 1), (9, 9), (10, 0), (18, 6), (19, 2), (38, 10)]},
    pa.float32(): reals,
    pa.float64(): reals,
    pa.string(): texts,
    pa.binary(): lambda rng: bytes(rng.choices([0, 1, 127, 255], k=rng.choice([0, 2, 8, 70]))),
    pa.date32(): integers(-700_000, 2_000_000),
    pa.time64("us"): integers(0, DAY_MICROS - 1),
    pa.time64("ns"): integers(0, DAY_MICROS * 1000 - 1),
    **{pa.timestamp("us", zone): integers(-(10**16), 10**17) for zone in (None, "UTC")},
    **{pa.timestamp("ns", zone): integers(-(2**62), 2**62) for zone in (None, "UTC")},
}


def random_type(rng, depth):
    shape = rng.choice(["list", "list", "struct", "map", "scalar"]) if depth else "scalar"
    if shape == "list":
        return pa.list_(random_type(rng, depth - 1))
    if shape == "struct":
        return pa.struct([(f"f{i}", random_type(rng, depth - 1)) for i in range(rng.randint(1, 3))])
    if shape == "map":
        return pa.map_(pa.string(), random_type(rng, depth - 1))
    return rng.choice(list(SCALARS))


def random_value(rng, kind, nulls):
    if rng.random() < nulls:
        return None
    if pa.types.is_struct(kind):
        return {field.name: random_value(rng, field.type, nulls) for field in kind}
    if pa.types.is_map(kind):
        return [(f"k{i}", random_value(rng, kind.item_type, nulls)) for i in range(rng.randint(0, 2))]
    if pa.types.is_list(kind):
        return [random_value(rng, kind.value_type, nulls) for _ in range(rng.choice([0, 1, 1, 2, 2, 9]))]
    return SCALARS[kind](rng)


def random_column(rng, kind, count):
    nulls = rng.choice([0, 0, 0.02, 0.3, 0.3, 1])
    pool = [random_value(rng, kind, nulls) for _ in range(rng.choice([1, 5, count]))]
    run = rng.choice([1, 1, 60])
    picks = rng.choices(pool, k=count // run + 1)
    return pa.array([picks[i // run] for i in range(count)], kind)


@pytest.fixture
def here(tmp_path):
    return Tally(cwd=tmp_path)


def copy(here, query, options="", **run):
    here.output(f"COPY ({query}) TO 'out.parquet' (FORMAT parquet{options and ', ' + options})", **run)
    return here.cwd / "out.parquet"


def chunks(path, leaf=0):
    metadata = pq.read_metadata(path)
    return [metadata.row_group(i).column(leaf) for i in range(metadata.num_row_groups)]


def assert_all_read(here, table, path):
    source = here.cwd / "in.parquet"
    assert here.output(f"FROM '{path}'") == here.output(f"FROM '{source}'")
    assert pq.read_table(path).equals(table)
    ours, theirs = (duck().sql(f"SELECT COLUMNS(*)::VARCHAR FROM '{file}'").fetchall() for file in (path, source))
    assert ours == theirs


def check_round_trip(here, seed):
    rng = random.Random(seed)
    count = rng.choice([1, 70, 300])
    kinds = [*SCALARS, *(random_type(rng, rng.randint(1, 4)) for _ in range(6))]
    table = pa.table({f"c{i}": random_column(rng, kind, count) for i, kind in enumerate(kinds)})
    pq.write_table(table, here.cwd / "in.parquet", store_schema=False)
    options = f"COMPRESSION {CODECS[seed % len(CODECS)]}, ROW_GROUP_SIZE {rng.choice([33, 100, 5000])}"
    path = copy(here, "FROM 'in.parquet'", options, settings={"batch_size": rng.choice([2, 7, 2048])})
    assert_all_read(here, table, path)


@pytest.mark.parametrize("seed", range(len(CODECS)))
def test_round_trip(here, seed):
    check_round_trip(here, seed)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 200))
def test_many_round_trips(here, seed):
    check_round_trip(here, seed)


@pytest.mark.parametrize("codec", ["snappy", "none"])
def test_encodings_across_pages(here, codec):
    rng, rows = random.Random(1), range(45_000)
    columns = {
        "serial": pa.array(rows, pa.int64()),
        "wrapping": pa.array([(i * 3_000_001 + rng.randrange(9)) % 2**32 for i in rows], pa.uint32()),
        "wide": pa.array([(i * 2**50 + rng.randrange(2**36)) % 2**64 - 2**63 for i in rows]),
        "late": pa.array([i if i > 30_000 else None for i in rows]),
        "few": pa.array([f"name {rng.randrange(3000)}" for _ in rows]),
        "unique": pa.array([rng.randbytes(4).hex() * (100_000 if i == 7 else 5) for i in rows]),
        "lists": pa.array([list(range(i % 4)) if i != 9 else [1] * 50_000 for i in rows]),
    }
    table = pa.table(columns)
    pq.write_table(table, here.cwd / "in.parquet")
    path = copy(here, "FROM 'in.parquet'", f"CODEC {codec}")
    assert_all_read(here, table, path)
    encodings = [chunks(path, leaf)[0].encodings[-1] for leaf in range(len(columns))]
    assert encodings == ["DELTA_BINARY_PACKED"] * 4 + ["RLE_DICTIONARY", "PLAIN", "RLE_DICTIONARY"]
    for row in (9, 20_480, 44_999):
        query = f"SELECT few, lists, late FROM '{{}}.parquet' WHERE serial = {row}"
        assert here.rows(query.format("out")) == here.rows(query.format("in"))


def test_types_that_arrow_does_not_make(here):
    key, most = "f0112233-4455-6677-8899-aabbccddeeff", 10**38 - 1
    query = f"""SELECT '{key}'::UUID AS u, '-{most}'::HUGEINT AS h, INTERVAL '14 months 3 days 1.5 seconds' AS i,
        NULL AS n, [NULL] AS nulls, 'NaN'::DOUBLE AS nan"""
    path = copy(here, query)
    assert here.output("FROM 'out.parquet'") == here.output(query)
    expected = (uuid.UUID(key), -most, "1 year 2 months 3 days 00:00:01.5", None, [None], True)
    assert duck().sql(f"SELECT u, h, i::VARCHAR, n, nulls, isnan(nan) FROM '{path}'").fetchall() == [expected]
    row = pq.read_table(path).to_pylist()[0]
    assert (row["u"], row["h"], row["n"]) == (uuid.UUID(key), -most, None)


def test_no_rows(here):
    path = copy(here, "SELECT 1 AS a, ['x'] AS b, parse_json('1') AS v WHERE false")
    assert here.rows("SELECT count(*) FROM 'out.parquet'") == [[0]]
    assert pq.read_table(path).column_names == duck().sql(f"FROM '{path}'").columns == ["a", "b", "v"]


@pytest.mark.parametrize(
    ("value", "options", "message"),
    [
        (f"'{10**38}'::HUGEINT", "", 'column "x": a HUGEINT is stored as DECIMAL(38,0)'),
        ("[INTERVAL '-1 day']", "", 'column "x": Parquet cannot store an INTERVAL with a negative part'),
        ("INTERVAL '1 microsecond'", "", "a fraction of a millisecond"),
        ("INTERVAL '1200 hours'", "", "more than 1,193 hours"),
        (f"'{10**38}'::HUGEINT::VARIANT", "", "an integer of 39 digits"),
        ("'01:02:03.000000004'::TIME_NS::VARIANT", "", "a time of day with nanoseconds"),
        ("1", "COMPRESSION lzo", "snappy"),
        ("1", "COMPRESSION_LEVEL 3", "needs the compression zstd, gzip or brotli"),
        ("1", "COMPRESSION gzip, COMPRESSION_LEVEL 13", "from 0 to 12"),
        ("1", "ROW_GROUP_SIZE 0", "from 1 to"),
        ("1", "SHREDDING {'x': 'BIGINT'}", 'names "x", which is not a VARIANT column'),
        ("1::VARIANT", "SHREDDING {'x': 'STRUCT(a UBIGINT)'}", "cannot be shredded as UBIGINT"),
        ("1::VARIANT", "SHREDDING 'some'", "true or false"),
    ],
)
def test_refusals(here, value, options, message):
    assert message in here.error(
        f"COPY (SELECT {value} AS x) TO 'out.parquet' (FORMAT parquet{options and ', ' + options})"
    )
    assert not list(here.cwd.iterdir())


def test_options(here):
    options = (
        "PARQUET_VERSION v1, DICTIONARY_SIZE_LIMIT 0, KV_METADATA {'by': 'me', 'n': 7}, CODEC zstd, COMPRESSION_LEVEL 9"
    )
    path = copy(here, "SELECT range AS a, 'x' AS b FROM range(1000)", options)
    assert [chunks(path, leaf)[0].encodings for leaf in (0, 1)] == [("RLE", "PLAIN")] * 2
    assert chunks(path)[0].compression == "ZSTD"
    assert pq.read_metadata(path).metadata == {b"by": b"me", b"n": b"7"}


def test_statistics_are_those_of_pyarrow(here):
    rng = random.Random(2)
    columns = {f"c{i}": random_column(rng, kind, 200) for i, kind in enumerate(SCALARS)}
    pq.write_table(pa.table(columns), here.cwd / "in.parquet", row_group_size=50, store_decimal_as_integer=True)
    path = copy(here, "FROM 'in.parquet'", "ROW_GROUP_SIZE 50")
    for leaf in range(len(columns)):
        for chunk, model in zip(chunks(path, leaf), chunks(here.cwd / "in.parquet", leaf), strict=True):
            ours, theirs = chunk.statistics, model.statistics
            assert (ours.null_count, ours.has_min_max) == (theirs.null_count, theirs.has_min_max)
            assert chunk.has_column_index
            assert chunk.has_offset_index
            if ours.has_min_max and chunk.physical_type == "BYTE_ARRAY":
                assert ours.min_raw == theirs.min_raw[: len(ours.min_raw)]
                assert ours.max_raw == theirs.max_raw if len(theirs.max_raw) <= 64 else ours.max_raw > theirs.max_raw
            elif ours.has_min_max:
                assert repr((ours.min_raw, ours.max_raw)) == repr((theirs.min_raw, theirs.max_raw))


def test_long_strings_have_short_bounds(here):
    path = copy(here, "SELECT 'a' || repeat('€', 100) AS s, repeat('¿', 40) AS unraisable")
    columns = "stats_min_value, stats_max_value, min_is_exact, max_is_exact"
    assert duck().sql(f"SELECT {columns} FROM parquet_metadata('{path}')").fetchall() == [
        ("a" + "€" * 21, "a" + "€" * 20 + "₭", False, False),
        ("¿" * 32, "¿" * 40, False, True),
    ]


def test_nan_is_not_pruned(here):
    path = copy(here, "SELECT IF(range = 3, 'NaN'::DOUBLE, range) AS x FROM range(20)", "ROW_GROUP_SIZE 10")
    query = f"SELECT count(*) FROM '{path}' WHERE x > 100"
    assert here.rows(query)[0][0] == duck().sql(query).fetchall()[0][0] == 1
    assert here.counters(query)["row_groups_pruned"] == 1


@pytest.mark.parametrize("condition", ["n = 70000", "s = 'k1070000'", "coded = 'k170' AND n % 1000 = 0"])
def test_groups_and_pages_prune(here, condition):
    columns = "range AS n, 'k' || (range + 1000000) AS s, 'k' || (range // 1000 + 100) AS coded"
    copy(here, f"SELECT {columns} FROM range(120000)", "ROW_GROUP_SIZE 60000")
    query = f"SELECT n FROM 'out.parquet' WHERE {condition}"
    assert here.rows(query) == [[70000]]
    counters = here.counters(query)
    assert counters["row_groups_pruned"] == 1
    assert counters["pages_pruned"] >= 2


def test_sort_order(here):
    query = "SELECT {'a': 1, 'b': 2} AS s, range % 3 AS k, range AS n FROM range(10)"
    path = copy(here, f"{query} ORDER BY k DESC NULLS FIRST, n, s")
    assert pq.read_metadata(path).row_group(0).sorting_columns == (
        pq.SortingColumn(2, descending=True, nulls_first=True),
        pq.SortingColumn(3),
    )
    assert not pq.read_metadata(copy(here, f"{query} ORDER BY s, n")).row_group(0).sorting_columns


def test_fields_without_names_get_some(tally, tmp_path):
    tally.output(f"COPY (SELECT [row(1, 'x')] AS r) TO '{tmp_path}/t.parquet'")
    assert pq.read_table(tmp_path / "t.parquet").to_pylist() == [{"r": [{"element1": 1, "element2": "x"}]}]
