"""variant_paths, over files that are shredded differently."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES

METADATA = bytes([1, 1, 0, 3]) + b"a b"
NULL, TRUE, TEXT = b"\x00", b"\x04", b"\x05x"
ODD_KEY = bytes([2, 1, 0, 0, 1]) + TRUE  # {"a b": true}


def wrapper(typed, *more):
    return pa.struct([*more, ("value", pa.binary()), ("typed_value", typed)])


def variant(typed):
    return wrapper(typed, ("metadata", pa.binary()))


def document(value=None, **fields):
    return {"metadata": METADATA, "value": value, "typed_value": fields}


@pytest.fixture
def folder(tmp_path):
    tags = wrapper(pa.list_(wrapper(pa.string())))
    first = [
        document(n={"typed_value": 1}, tags={"typed_value": [{"typed_value": "p"}, {"typed_value": "q"}]}),
        document(ODD_KEY, n={"value": TEXT}, tags={"typed_value": [{"value": NULL}]}),
        None,
    ]
    first_type = variant(pa.struct([("n", wrapper(pa.int32())), ("tags", tags)]))
    second = [document(n={"typed_value": "y"}), {"metadata": METADATA, "value": TRUE}]
    second_type = variant(pa.struct([("n", wrapper(pa.string()))]))
    pq.write_table(pa.table({"v": pa.array(first, first_type)}), tmp_path / "1.parquet", row_group_size=1)
    pq.write_table(pa.table({"V": pa.array(second, second_type)}), tmp_path / "2.parquet")
    pq.write_table(pa.table({"id": [1]}), tmp_path / "3.parquet")
    return tmp_path


@pytest.mark.parametrize("mode", MODES)
def test_paths_of_several_files(tally, folder, mode):
    assert tally.rows(f"SELECT * FROM variant_paths('{folder}', 'v')", **MODES[mode]) == [
        ["$", "OBJECT", 3, 0.75, True],
        ["$", "BOOLEAN", 1, 0.25, False],
        ["$.n", "VARCHAR", 2, 0.5, False],
        ["$.n", "INT64", 1, 0.25, True],
        ["$.tags", "ARRAY", 2, 0.5, True],
        ["$.tags[*]", "VARCHAR", 2, 0.25, True],
        ["$.tags[*]", "VARIANT_NULL", 1, 0.25, False],
        ["$['a b']", "BOOLEAN", 1, 0.25, False],
    ]


def test_chosen_files_and_columns(tally, folder):
    paths = f"variant_paths(['{folder}/2.parquet', '{folder}/3.*'], 'v')"
    assert tally.rows(f"SELECT shredded, count FROM {paths} WHERE path = '$.n'") == [[True, 1]]
    assert tally.rows(f"SELECT count(*) FROM {paths}") == [[3]]


def test_within_other_types(tally, tmp_path):
    kind = variant(pa.int64())
    one, text = {"metadata": METADATA, "typed_value": 1}, {"metadata": METADATA, "value": TEXT}
    columns = {
        "s": pa.array([{"k": 1, "l": [one, None, one]}, None], pa.struct([("k", pa.int8()), ("l", pa.list_(kind))])),
        "m": pa.array([[("a", text)], []], pa.map_(pa.string(), kind)),
    }
    pq.write_table(pa.table(columns), tmp_path / "t.parquet")
    assert tally.rows(f"FROM variant_paths('{tmp_path}', 's.l')") == [["$", "INT64", 2, 1.0, True]]
    assert tally.rows(f"FROM variant_paths('{tmp_path}', 'm')") == [["$", "VARCHAR", 1, 1.0, False]]


def test_errors(tally, folder):
    assert "is BIGINT, not VARIANT" in tally.error(f"FROM variant_paths('{folder}', 'id')")
    assert 'no file has a column named "payload"' in tally.error(f"FROM variant_paths('{folder}', 'payload')")
    assert "Usage: variant_paths(" in tally.error(f"FROM variant_paths('{folder}')")
    assert "Usage: variant_paths(" in tally.error("FROM variant_paths(1, 'v')")
    broken = pa.array([{"metadata": METADATA, "value": b"\x02\x09"}], variant(pa.int64()))
    pq.write_table(pa.table({"v": broken}), folder / "4.parquet")
    message = tally.error(f"FROM variant_paths('{folder}', 'v')")
    assert all(part in message for part in ("Variant", "4.parquet", '"v"'))
