"""Spark shreds documents into Parquet files, and Tally gives Spark's answers on them."""

import json
import random
import re
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from harness import exact_rows
from variant_builder import MISSING
from variant_queries import Queries, quoted
from variant_samples import Noise, Sample, random_document

pytestmark = pytest.mark.long

SHAPE = {
    "n": "int64",
    "price": "decimal4",
    "ok": "boolean",
    "o": {"s": "string", "é": "int8", "deep": {"x": "int32"}},
    "items": [{"sku": "string", "qty": "int16", "tags": ["string"]}],
}
SHREDDINGS = {
    "inferred": {"spark.sql.variant.inferShreddingSchema": "true"},
    "forced": {
        "spark.sql.variant.forceShreddingSchemaForTest": "n int, price double, o struct<s string, deep variant>, "
        "items array<struct<qty decimal(5,1), tags array<string>>>"
    },
    "unannotated": {
        "spark.sql.variant.forceShreddingSchemaForTest": "n string, ok boolean, items array<variant>",
        "spark.sql.parquet.variant.annotateLogicalType.enabled": "false",
    },
    "unshredded": {"spark.sql.variant.writeShredding.enabled": "false"},
}
# Spark's spelling of a type, and an expression that both engines show in the same way.
TARGETS = {
    **dict.fromkeys(["boolean", "tinyint", "int", "bigint", "double", "decimal(6,1)", "string", "date"], "{}"),
    "timestamp": "CAST(CAST({} AS DATE) AS STRING)",
    "timestamp_ntz": "CAST(CAST({} AS DATE) AS STRING)",
    "array<int>": "{}",
    "array<string>": "{}",
    "struct<a:int>": "{}",
}
SCALARS = [
    *["null", "true", "false", "0", "1", "-1", "127", "128", "2147483648", "9223372036854775807", "1e19", "1.5e0"],
    *["9223372036854775808", "0.5", "1.5", "2.5", "-2.55", "99999.95", "1e-5", "1e7", "[]", '[1,"2",null]', '["x"]'],
    *["{}", '{"a":"3"}', '{"A":1}', '{"a":[1]}'],
    *map(json.dumps, ["", "77", " 77 ", "+7", "1.5", "1e2", "1d", "NaN", "-inf", "true", "Y", "no", "0x10", "[1]"]),
    *map(
        json.dumps, ["2026", "2026-02", "2026-2-3", "2026-02-30", "2026-02-03 04:05:06.7", "2026-02-03T23:30:00-05:00"]
    ),
]


def write_with_spark(spark, folder, texts, settings):
    """Gives the files, quoted for Tally. In Spark, the view `t` has the same rows from before they were shredded."""
    source = folder / "source.jsonl"
    source.write_text("".join(json.dumps({"id": row, "text": text}) + "\n" for row, text in enumerate(texts)))
    table = spark.read.json(str(source), schema="id bigint, text string").selectExpr("id", "parse_json(text) AS v")
    table.createOrReplaceTempView("t")
    for name, value in settings.items():
        spark.conf.set(name, value)
    table.write.option("maxRecordsPerFile", 100).parquet(str(folder / "out"))
    for name in settings:
        spark.conf.unset(name)
    schemas = "".join(str(pq.read_metadata(path).schema) for path in folder.glob("out/*.parquet"))
    assert ("typed_value" in schemas) == (settings is not SHREDDINGS["unshredded"])
    return f"'{folder}/out'"


def plain(value):
    """A value from either engine, in one form. JSON text is compared by its meaning, and a number's text by its value,
    since Tally keeps no trailing zeros."""
    if isinstance(value, str) and re.fullmatch(r"[\[{].*[\]}]|-?\d+\.\d+(E-?\d+)?", value):
        return plain(json.loads(value, parse_float=Decimal))
    if hasattr(value, "asDict") or isinstance(value, dict):
        return {key: plain(item) for key, item in (value if isinstance(value, dict) else value.asDict()).items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return Decimal(repr(value)) if abs(value) < float("inf") else json.dumps(value)
    if isinstance(value, bool):
        return ("boolean", value)
    return value if value is None or isinstance(value, int | Decimal) else str(value)


def differences(spark, tally, files, sql):
    theirs = [[plain(value) for value in row] for row in spark.sql(sql).collect()]
    found = []
    for by_leaves in (True, False):
        ours = exact_rows(
            tally, f"CREATE VIEW t AS FROM {files}; {sql}", settings={"variant_leaf_projection": by_leaves}
        )
        assert len(ours) == len(theirs), sql
        found += [(sql, a, b) for a, b in zip(map(plain, ours), theirs, strict=True) if a != b]
    return found


def json_of(value):
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{json_of(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(json_of, value)) + "]"
    is_json = value is None or isinstance(value, int | str)
    return json.dumps(value) if is_json else f"{value:f}" if isinstance(value, Decimal) else '"other"'


@pytest.mark.parametrize("shredding", SHREDDINGS)
def test_paths(spark, tally, tmp_path, shredding):
    rng = random.Random(shredding)
    noises = [Noise(), Noise(missing=0.1, null=0.1), Noise(0.1, 0.1, 0.1, 0.3)]
    documents = [random_document(rng, SHAPE, row, noises[row // 100]) for row in range(300)] + [MISSING]
    texts = [None if document is MISSING else json_of(document) for document in documents]
    files = write_with_spark(spark, tmp_path, texts, SHREDDINGS[shredding])
    queries = Queries(rng, Sample(files, "v", SHAPE, documents))
    paths = sorted({path for _ in range(30) if (path := queries.spark_path(queries.steps())) and "''" not in path})
    statements = [
        "SELECT id, to_json(v), to_json(v:items[0].sku), is_variant_null(v:o.s) FROM t ORDER BY id",
        "SELECT id, pos, key, to_json(value) FROM t, LATERAL variant_explode(v:items) AS e ORDER BY id, pos",
        "SELECT id, pos, key, to_json(value) FROM t, LATERAL variant_explode(v:o.deep) AS e ORDER BY id, pos",
        "SELECT id FROM t WHERE try_variant_get(v, '$.n', 'int') BETWEEN 90 AND 210 ORDER BY id",
    ]
    for path in paths:
        casts = ", ".join(f"try_variant_get(v, {path}, '{kind}')" for kind in ("int", "double", "string", "boolean"))
        statements.append(f"SELECT id, to_json(variant_get(v, {path})), {casts} FROM t ORDER BY id")
    assert [found for sql in statements for found in differences(spark, tally, files, sql)] == []


@pytest.mark.parametrize("shredded_as", ["bigint", "string", "decimal(9,2)", "double"])
def test_casts(spark, tally, tmp_path, shredded_as):
    settings = {"spark.sql.variant.forceShreddingSchemaForTest": f"x {shredded_as}"}
    files = write_with_spark(spark, tmp_path, [f'{{"x":{text}}}' for text in SCALARS], settings)
    found = []
    for kind, shown in TARGETS.items():
        cast = shown.format(f"try_variant_get(v, '$.x', {quoted(kind)})")
        rows = differences(spark, tally, files, f"SELECT id, {cast} FROM t ORDER BY id")
        found += [f"{SCALARS[ours[0]]} as {kind}: {ours[1]}, but Spark has {theirs[1]}" for _, ours, theirs in rows]
    assert not found, "\n".join(dict.fromkeys(found))
