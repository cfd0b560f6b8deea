"""COPY to Parquet of Variants: what is shredded, and that Tally and DuckDB read back the same values."""

import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import Tally, duck
from written_samples import random_texts

DOCUMENTS = "SELECT parse_json(text) AS v FROM 'in.parquet'"
SHREDDINGS = [
    "SHREDDING true",
    "SHREDDING 'none'",
    "SHREDDING_MAX_LEAVES 3",
    "ROW_GROUP_SIZE 7",
    "SHREDDING {'v': 'STRUCT(n TINYINT, price DECIMAL(4,1), o VARIANT, items STRUCT(qty DOUBLE, tags VARCHAR[])[])'}",
    "SHREDDING {'v': 'DECIMAL(30,2)[]'}",
]


@pytest.fixture
def here(tmp_path):
    return Tally(cwd=tmp_path)


def write(here, texts, options="SHREDDING true", query=DOCUMENTS):
    """Checks that Tally reads back what it wrote."""
    pq.write_table(pa.table({"text": pa.array(texts, pa.string())}), here.cwd / "in.parquet")
    here.output(f"COPY ({query}) TO 'out.parquet' ({options})")
    assert here.output("FROM 'out.parquet'") == here.output(query)
    return here.cwd / "out.parquet"


def typed_leaves(path):
    leaves = [column for column in pq.read_metadata(path).schema if column.name == "typed_value"]
    return {
        column.path.replace(".typed_value", "").replace(".list.element", "[]"): (
            f"DECIMAL({column.precision},{column.scale})"
            if column.logical_type.type == "DECIMAL"
            else column.physical_type
        )
        for column in leaves
    }


def parsed(text):
    return text and json.loads(text, parse_float=Decimal)


@pytest.mark.parametrize("options", SHREDDINGS)
@pytest.mark.parametrize("key_count", [5, 100_000])
def test_documents(here, options, key_count):
    texts = random_texts(random.Random(options), 400, key_count)
    path = write(here, texts, options)
    assert bool(typed_leaves(path)) == ("none" not in options)
    theirs = duck().sql(f"SELECT v::JSON FROM '{path}'").fetchall()
    assert [parsed(text) for (text,) in theirs] == [parsed(text) for text in texts]
    assert pq.read_table(path).num_rows == len(texts)


@pytest.mark.parametrize("options", ["SHREDDING true", "SHREDDING false", "SHREDDING {'s.v': 'STRUCT(n BIGINT)'}"])
def test_variants_within_other_types(here, options):
    columns = """IF(length(text) % 5 > 0, {'v': v}, NULL) AS s, IF(length(text) % 3 > 0, [v, NULL, v.o], []) AS l,
        MAP {'k': [v]} AS m"""
    query = f"SELECT {columns} FROM (SELECT text, parse_json(text) AS v FROM 'in.parquet')"
    path = write(here, random_texts(random.Random(3), 200, 5), options, query)
    assert ({"s.v.n", "l[].n", "m.key_value.value[].n"} <= set(typed_leaves(path))) == ("false" not in options)
    for part in ("s.v", "l[1]", "m['k'][1]"):
        theirs = duck().sql(f"SELECT {part}::JSON FROM '{path}'").fetchall()
        ours = here.rows(f"SELECT to_json({part}) FROM '{path}'")
        assert [parsed(text) for (text,) in theirs] == [parsed(text) for (text,) in ours]


SCALARS = {
    "BOOLEAN": ["true"],
    "TINYINT": ["-128"],
    "SMALLINT": ["300"],
    "INTEGER": ["70000"],
    "BIGINT": ["1", "9223372036854775807"],
    "FLOAT": ["1", "0.1"],
    "DOUBLE": ["1", "-0.0", "NaN", "1e300"],
    "DECIMAL(9,2)": ["-1.25"],
    "DECIMAL(18,12)": ["0.000000000001"],
    "DECIMAL(38,3)": ["12345678901234567890123456789.5"],
    "VARCHAR": ["", "x" * 64],
    "BLOB": ["\\x00\\x01"],
    "UUID": ["f0112233-4455-6677-8899-aabbccddeeff"],
    "DATE": ["1969-12-31"],
    "TIME": ["01:02:03.4"],
    "TIMESTAMP": ["2026-01-01 01:02:03", "9999-01-01"],
    "TIMESTAMP_NS": ["2026-01-01 01:02:03.000000004"],
    "TIMESTAMPTZ": ["2026-01-01 01:02:03+02"],
}


@pytest.mark.parametrize("shredding", ["VARIANT", *SCALARS])
def test_no_typed_column_changes_a_value(here, shredding):
    values = ", ".join(f"('{text}'::{kind}::VARIANT)" for kind, texts in SCALARS.items() for text in texts)
    query = f"FROM (VALUES {values}) t(v)"
    path = write(here, [], f"SHREDDING {{'v': '{shredding}'}}", query)
    assert here.rows("SELECT variant_typeof(v) FROM 'out.parquet'") == here.rows(f"SELECT variant_typeof(v) {query}")
    group = pq.read_metadata(path).row_group(0)
    assert group.column(group.num_columns - 1).statistics.null_count < group.num_rows


def event(i):
    return {
        "id": i,
        "mostly_text": "x" if i % 10 else 1,
        "price": i / 4 if i % 2 else i,
        "maybe": None if i % 3 else True,
        "items": [{"deep": [[i]]}] * (i % 3),
        "counts": {f"user{i * 7 + j}": 1 for j in range(3)},
        "name" if i % 4 else "NAME": "n",
        **({"sometimes": 1} if i % 10 == 0 else {}),
        **({"rare": 1} if i % 500 == 0 else {}),
    }


def test_choices(here):
    texts = [json.dumps(event(i)) for i in range(1000)]
    assert typed_leaves(write(here, texts)) == {
        "v.id": "INT64",
        "v.mostly_text": "BYTE_ARRAY",
        "v.price": "DECIMAL(18,2)",
        "v.maybe": "BOOLEAN",
        "v.items[].deep[][]": "INT64",
        "v.name": "BYTE_ARRAY",
        "v.sometimes": "INT64",
    }
    for path in ("v.id::BIGINT", "v.maybe::BOOLEAN", "v.items[1].deep[1][1]::BIGINT"):
        assert here.counters(f"SELECT max({path}) FROM 'out.parquet'")["variant_leaf_row_groups"] == 1
    capped = typed_leaves(write(here, texts, "SHREDDING_MAX_LEAVES 6"))
    assert set(capped) == {"v.id", "v.mostly_text", "v.price", "v.maybe", "v.name"}


def test_large_and_deep(here):
    wide = json.dumps({f"k{i}": list(range(i % 2 * 300)) for i in range(400)})
    write(here, [wide, json.dumps(["x" * 70_000] * 2)], "SHREDDING false")
    for opening, closing in [("[", "]"), ('{"a":', "}")]:
        assert len(typed_leaves(write(here, [opening * 25 + "1" + closing * 25]))) == 1
        assert pq.read_table(write(here, [opening * 900 + "1" + closing * 900])).num_rows == 1
