"""Spark reads the Parquet that Tally writes."""

import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from written_samples import random_texts

pytestmark = pytest.mark.long

# Each is valid in both engines, over a table of `id`.
COLUMNS = [
    "id",
    "id % 3 = 0",
    "CAST(id % 100 AS TINYINT)",
    "CAST(id % 999 AS SMALLINT)",
    "CAST(IF(id % 7 = 0, NULL, id * 13) AS INTEGER)",
    "CAST(id AS FLOAT)",
    "id / 8",
    "CAST(-id AS DECIMAL(9,2))",
    "CAST(id AS DECIMAL(18,2))",
    "CAST(-id AS DECIMAL(38,2))",
    "concat('é', id)",
    "IF(id % 5 = 0, NULL, concat('k', id % 9))",
    "DATE '2026-01-01' + CAST(id AS INTEGER)",
]
# Tally's spelling, and Spark's.
SPELLINGS = [
    ("IF(id % 4 = 0, NULL, [[id, NULL], []])", "IF(id % 4 = 0, NULL, array(array(id, NULL), array()))"),
    ("{'a': id, 'b': ['x']}", "named_struct('a', id, 'b', array('x'))"),
    ("MAP {'k': id}", "map('k', id)"),
    ("'ab'::BLOB", "CAST('ab' AS BINARY)"),
    ("id::UBIGINT", "CAST(id AS DECIMAL(20,0))"),
    ("TIMESTAMP '2026-01-02 03:04:05.6'", "TIMESTAMP_NTZ '2026-01-02 03:04:05.6'"),
    ("TIMESTAMPTZ '2026-01-02 03:04:05+02'", "TIMESTAMP '2026-01-02 01:04:05'"),
]


@pytest.mark.parametrize(
    ("codec", "count"), [("snappy", 25_000), ("zstd", 500), ("gzip", 500), ("lz4", 500), ("none", 500)]
)
def test_plain_columns(tally, spark, tmp_path, codec, count):
    ours, theirs = zip(*[(column, column) for column in COLUMNS], *SPELLINGS, strict=True)
    columns = ", ".join(f"{column} AS c{i}" for i, column in enumerate(ours))
    path = tmp_path / "out.parquet"
    tally.output(f"COPY (SELECT {columns} FROM range({count}) t(id) ORDER BY c0) TO '{path}' (CODEC {codec})")
    written, expected = spark.read.parquet(str(path)), spark.range(count).selectExpr(*theirs)
    assert [kind for _, kind in written.dtypes] == [kind for _, kind in expected.dtypes]
    assert list(map(tuple, written.collect())) == list(map(tuple, expected.collect()))
    assert [row.c0 for row in written.where(f"c0 >= {count - 2} AND c10 > 'é2'").collect()] == [count - 2, count - 1]


@pytest.mark.parametrize(
    "options", ["SHREDDING true", "SHREDDING false", "SHREDDING {'v': 'STRUCT(n INT, o VARIANT)'}"]
)
@pytest.mark.parametrize("key_count", [5, 100_000])
def test_variants(tally, spark, tmp_path, options, key_count):
    texts = random_texts(random.Random(key_count), 500, key_count)
    source, path = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pq.write_table(pa.table({"text": texts}), source)
    query = f"SELECT parse_json(text) AS v, {{'inner': [v]}} AS s FROM '{source}'"
    tally.output(f"COPY ({query}) TO '{path}' ({options})")
    rows = spark.read.parquet(str(path)).selectExpr("to_json(v)", "to_json(s.inner[0])").collect()
    for column in zip(*rows, strict=True):
        assert [text and json.loads(text, parse_float=Decimal) for text in column] == [
            text and json.loads(text, parse_float=Decimal) for text in texts
        ]
    part = "try_variant_get(v, '$.items[0].qty', 'int')"
    theirs = spark.read.parquet(str(path)).selectExpr(part).collect()
    assert list(map(list, theirs)) == tally.rows(f"SELECT {part} FROM '{path}'")
