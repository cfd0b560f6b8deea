"""Which Parquet groups are Variants, what departures from the specification are read, and what is an error."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parquet_builder as build
from harness import duck
from parquet_builder import BYTES, INT32, OPTIONAL, REQUIRED, UTF8, Chunk, data_page, group, leaf, strings
from variant_builder import Shredder, encode_container, encode_metadata, encode_value

NO_KEYS, A_B = encode_metadata([]), encode_metadata(["a", "b"])
ONE, TWO = encode_value(1, []), encode_value(2, [])
BOTH_WAYS = [{"variant_leaf_projection": setting} for setting in (True, False)]


def write(path, column):
    pq.write_table(pa.table({"id": range(len(column)), "doc": column}), path, store_schema=False)
    return f"'{path}'"


def unshredded(metadata, value):
    return pa.array([{"metadata": metadata, "value": value}])


def shredded_as(typed):
    encoded = [pa.array([A_B]), pa.nulls(1, pa.binary())]
    return pa.StructArray.from_arrays([*encoded, typed], ["metadata", "value", "typed_value"])


def assert_refused(tally, file, words, select="doc"):
    for settings in BOTH_WAYS:
        error = tally.error(f"SELECT {select} FROM {file}", settings=settings)
        assert all(part in error for part in (file, 'column "doc', "Variant", words)), error
    assert tally.rows(f"SELECT count(*), max(id) FROM {file}") == [[1, 0]]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"metadata": NO_KEYS, "value": ONE}, "VARIANT"),
        ({"typed_value": {"a": {"value": ONE}}, "value": ONE, "metadata": NO_KEYS}, "VARIANT"),
        ({"k": [{"value": ONE, "metadata": NO_KEYS}]}, "STRUCT(k VARIANT[])"),
        ({"metadata": "m", "value": "v"}, "STRUCT(metadata VARCHAR, value VARCHAR)"),
        ({"metadata": NO_KEYS, "value": 1}, "STRUCT(metadata BLOB, value BIGINT)"),
        ({"Metadata": NO_KEYS, "Value": ONE}, "STRUCT(Metadata BLOB, Value BLOB)"),
        ({"metadata": NO_KEYS, "value": ONE, "n": 1}, "STRUCT(metadata BLOB, value BLOB, n BIGINT)"),
        ({"metadata": NO_KEYS, "typed_value": 1}, "STRUCT(metadata BLOB, typed_value BIGINT)"),
    ],
)
def test_groups_without_an_annotation(tally, tmp_path, row, expected):
    assert tally.rows(f"DESCRIBE SELECT doc FROM {write(tmp_path / 't.parquet', pa.array([row]))}")[0][1] == expected


def test_a_row_is_no_variant(tally, tmp_path):
    pq.write_table(pa.table({"metadata": [b"\1"], "value": [b"\2"]}), tmp_path / "t.parquet")
    assert tally.rows(f"FROM '{tmp_path}/t.parquet'") == [["0x01", "0x02"]]


def annotated(path, fields, version=None):
    """One row. Each field is its schema element and its PLAIN value."""
    schema = [leaf("id", INT32), group("doc", len(fields), REQUIRED) | {10: {16: {1: version}}}]
    schema += [field for field, _ in fields]
    bodies = [(INT32, build.int32s(0)), *((field[1], body) for field, body in fields)]
    chunks = [Chunk(stored, 1, [data_page(1, body)]) for stored, body in bodies]
    return f"'{build.write_file(path, schema, 1, chunks, columns=2)}'"


METADATA, VALUE = (leaf("metadata", BYTES), strings(NO_KEYS)), (leaf("value", BYTES), strings(ONE))
UNKNOWN_UNIT = {10: {8: {1: True, 2: {4: {}}}}}


@pytest.mark.parametrize(
    "fields",
    [
        [METADATA, (leaf("typed_value", INT32), build.int32s(1))],
        [METADATA, (leaf("value", BYTES, converted=UTF8), strings(ONE))],
        [(leaf("metadata", BYTES, OPTIONAL), build.levels([1], 1) + strings(NO_KEYS)), VALUE],
    ],
)
def test_annotated_groups(tally, tmp_path, fields):
    assert tally.rows(f"SELECT doc FROM {annotated(tmp_path / 't.parquet', fields)}") == [[1]]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ([VALUE], "has no metadata"),
        ([METADATA], "neither a value nor a typed_value"),
        ([METADATA, VALUE, VALUE], "does not belong"),
        ([METADATA, VALUE, (leaf("other", BYTES), strings(b""))], '"doc.other" does not belong'),
        ([METADATA, (leaf("value", INT32), build.int32s(1))], "is not binary"),
        ([METADATA, (leaf("typed_value", build.INT64) | UNKNOWN_UNIT, bytes(8))], "cannot be shredded"),
    ],
)
def test_annotated_groups_of_the_wrong_shape(tally, tmp_path, fields, words):
    assert_refused(tally, annotated(tmp_path / "t.parquet", fields), words)


def test_versions_of_the_annotation(tally, tmp_path):
    assert tally.rows(f"SELECT doc FROM {annotated(tmp_path / 't.parquet', [METADATA, VALUE], 1)}") == [[1]]
    assert_refused(tally, annotated(tmp_path / "t.parquet", [METADATA, VALUE], 2), "version of the specification")


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        *(
            (pa.nulls(1, kind), "cannot be shredded")
            for kind in (pa.uint8(), pa.uint64(), pa.float16(), pa.binary(4), pa.timestamp("ms"), pa.time64("ns"))
        ),
        (pa.nulls(1, pa.decimal256(40, 0)), "cannot be shredded"),
        (pa.nulls(1, pa.map_(pa.string(), pa.int8())), "cannot be shredded"),
        (pa.array([[1]]), "neither a value nor a typed_value"),
        (pa.array([{"a": 1}]), '"doc.typed_value.a" holds neither'),
        (pa.array([{"a": {"value": 1}}]), "is not binary"),
        (pa.StructArray.from_arrays([pa.array([{"value": ONE}])] * 2, ["a", "a"]), "shredded twice"),
    ],
)
def test_wrong_typed_values(tally, tmp_path, typed, words):
    assert_refused(tally, write(tmp_path / "t.parquet", shredded_as(typed)), words, "doc.a")


def nested_arrays(depth):
    value = ONE
    for _ in range(depth):
        value = encode_container([value], None)
    return value


@pytest.mark.parametrize(
    ("metadata", "value", "words"),
    [
        (b"\2" + A_B[1:], encode_container([ONE], [0]), "version 2"),
        (b"", encode_container([ONE], [0]), "no metadata"),
        (A_B[:-1], encode_container([ONE], [0]), "metadata is cut short"),
        (A_B, b"", "empty"),
        (A_B, encode_container([ONE], [0])[:-1], "cut short"),
        (A_B, encode_container([ONE], [2]), "field id 2"),
        (A_B, encode_container([ONE, TWO], [0, 0]), '"a" twice'),
        (A_B, encode_container([b"\5\xff"], [0]), "UTF-8"),
        (A_B, encode_container([b"\xfc"], [0]), "primitive type 63"),
        pytest.param(A_B, encode_container([nested_arrays(1001)], [0]), "nested deeper", id="deep"),
    ],
)
def test_wrong_bytes(tally, tmp_path, metadata, value, words):
    file = write(tmp_path / "t.parquet", unshredded(metadata, value))
    for select in ("doc", "doc.a", "TRY_CAST(doc.a AS INTEGER)"):
        assert_refused(tally, file, words, select)


@pytest.mark.parametrize(
    ("value", "typed", "select", "words"),
    [
        (ONE, 1, "doc", "both value and typed_value"),
        (ONE, [{"value": ONE}], "doc", "both value and typed_value"),
        (None, {"a": {"value": ONE, "typed_value": 1}}, "doc.a::INTEGER", "both value and typed_value"),
        (ONE, {"a": {"value": ONE}}, "doc", "not an object"),
        (encode_container([ONE], [0]), {"a": {"value": TWO}}, "doc", '"a" is also in'),
    ],
)
def test_value_against_typed_value(tally, tmp_path, value, typed, select, words):
    parts = [pa.array([A_B]), pa.array([value], pa.binary()), pa.array([typed])]
    column = pa.StructArray.from_arrays(parts, ["metadata", "value", "typed_value"])
    assert_refused(tally, write(tmp_path / "t.parquet", column), words, select)


@pytest.mark.parametrize(
    "column",
    [
        unshredded(A_B, encode_container([TWO, ONE], [1, 0])),
        unshredded(b"\x11" + encode_metadata(["b", "a"])[1:], encode_container([ONE, TWO], [1, 0])),
        unshredded(encode_metadata(["a", "b", "a"]), encode_container([ONE, TWO], [2, 1])),
        unshredded(A_B + b"\0", encode_container([ONE, TWO], [0, 1]) + b"\0"),
        shredded_as(pa.array([{"b": {"value": TWO, "typed_value": None}, "a": {"typed_value": 1}}])),
        Shredder(optional_wrappers=True).column([{"a": 1, "b": 2}], {"a": "decimal_whole", "c": "string"}),
    ],
    ids=["unsorted fields", "falsely sorted keys", "repeated keys", "spare bytes", "NULL type", "optional groups"],
)
def test_harmless_departures(tally, tmp_path, column):
    sql = f"SELECT doc.a, doc.b::INTEGER, doc.c IS NULL FROM {write(tmp_path / 't.parquet', column)} WHERE doc.a = 1"
    for settings in BOTH_WAYS:
        assert tally.rows(sql, settings=settings) == [[1, 2, True]]


def test_binary_stays_binary(tally, tmp_path):
    file = write(tmp_path / "t.parquet", Shredder().column([b"\xff", 1], "binary"))
    assert tally.rows(f"SELECT doc FROM read_parquet({file}, binary_as_string = true)") == [["0xff"], [1]]


def test_many_files(tally, tmp_path):
    write(tmp_path / "a.parquet", Shredder().column([{"k": 1, "K": 2}], {"k": "int8", "K": "int64"}))
    write(tmp_path / "b.parquet", Shredder().column([{"k": "x"}], ["string"]))
    pq.write_table(pa.table({"id": [0]}), tmp_path / "c.parquet")
    assert tally.rows(f"SELECT doc.k, doc.K FROM '{tmp_path}'") == [[1, 2], ["x", None], [None, None]]
    write(tmp_path / "d.parquet", pa.array([{"k": 1}]))
    assert 'column "doc" is VARIANT in' in tally.error(f"SELECT doc FROM '{tmp_path}'")


def test_files_that_duckdb_shreds(tally, tmp_path):
    rows = "SELECT {'n': i, 'l': [i, NULL], 'o': {'s': IF(i < 2, 'x', NULL)}}::VARIANT AS doc FROM range(3) t(i)"
    duck().execute(f"COPY ({rows} UNION ALL SELECT 'other'::VARIANT) TO '{tmp_path}/t.parquet'")
    documents = [{"l": [i, None], "n": i, "o": {"s": "x" if i < 2 else None}} for i in range(3)]
    assert tally.rows(f"FROM '{tmp_path}/t.parquet'") == [[document] for document in [*documents, "other"]]
    assert tally.rows(f"SELECT doc.l[1] FROM '{tmp_path}/t.parquet' WHERE doc.o.s = 'x'") == [[0], [1]]
