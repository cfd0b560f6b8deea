"""The hive_types option of read_parquet."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def select(tmp_path):
    folder = tmp_path / "at=2026-01-01 10%3A00%3A00" / "n=7" / "zip=123"
    folder.mkdir(parents=True)
    pq.write_table(pa.table({"x": [1]}), folder / "a.parquet")
    return lambda types: f"SELECT \"at\", typeof(n), zip FROM read_parquet('{tmp_path}', hive_types = {types})"


def test_chosen_types(tally, select):
    rows = tally.rows(select("{'at': TIMESTAMPTZ, 'N': 'smallint', 'zip': VARCHAR}"), settings={"timezone": "+02"})
    assert rows == [["2026-01-01 10:00:00+02:00", "SMALLINT", "123"]]


@pytest.mark.parametrize(
    ("types", "message"),
    [
        ("{'zip': DATE}", "cannot convert the partition value '123'"),
        ("{'x': DATE}", "not a partition column"),
        ("{'n': 'NUMBER'}", "cannot have the type 'NUMBER'"),
        ("1", "must be a struct"),
    ],
)
def test_errors(tally, select, types, message):
    assert message in tally.error(select(types))
