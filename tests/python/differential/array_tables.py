"""Random tables with arrays of many types, as Parquet files or as VALUES. Each prefixes its columns' names."""

import itertools
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa

from differential.tables import COLUMNS, Column, Table, between, list_of, make_array, write_file
from harness import duck

BY_NAME = {column.name: column for column in COLUMNS}
ELEMENT_COLUMNS = [
    BY_NAME[name]
    for name in ["i32", "w64", "u8", "f32", "odd", "d9", "d30", "flag", "phrase", "raw", "dt", "ts", "nums"]
]

# By the kind of an array, that of its elements.
ELEMENT_KINDS = {"ints": "int", "texts": "text", "points": "point"} | {f"{c.kind}[]": c.kind for c in ELEMENT_COLUMNS}

COMMON_COLUMNS = [
    Column("key", "int", pa.int64(), between(-1, 12)),
    *(BY_NAME[name] for name in ["i8", "f64", "flag", "word", "nums", "tags", "pts", "box"]),
]


def list_column(element: Column) -> Column:
    return Column(f"{element.name}_list", f"{element.kind}[]", pa.list_(element.arrow_type), list_of(element.make))


def literal(value: Any, kind: Any) -> str:
    """Of a value that DuckDB returned as type `kind`."""
    if value is None:
        return f"NULL::{kind}"
    if kind.id == "list":
        return f"[{', '.join(literal(item, kind.children[0][1]) for item in value)}]::{kind}"
    if kind.id == "struct":
        return "{" + ", ".join(f"'{name}': {literal(value[name], child)}" for name, child in kind.children) + "}"
    text = "".join(f"\\x{byte:02x}" for byte in value) if isinstance(value, bytes) else str(value)
    return "'" + text.replace("'", "''") + f"'::{kind}"


def as_values(data: Any) -> str:
    relation = duck().from_arrow(data)
    rows = ", ".join(f"({', '.join(map(literal, row, relation.types))})" for row in relation.fetchall())
    return f"(FROM (VALUES {rows}) AS inline({', '.join(data.column_names)}))"


def make_array_table(rng: Random, name: str, row_count: int, directory: Path | None) -> Table:
    """Without a directory, the rows are written out in the query."""
    columns = COMMON_COLUMNS + [list_column(element) for element in rng.sample(ELEMENT_COLUMNS, 5)]
    arrays = {f"{name}_{c.name}": make_array(rng, c, row_count, rng.choice([0.2, 0.2, 0.2, 1])) for c in columns}
    data = pa.table(arrays | {f"{name}_id": pa.array(range(row_count), pa.int64())})
    kinds = {f"{name}_{column.name}": column.kind for column in columns} | {f"{name}_id": "int"}
    if not directory:
        return Table(name, as_values(data), data, kinds)
    cuts = [0, *sorted(rng.randint(0, row_count) for _ in range(rng.choice([0, 1, 3]))), row_count]
    for number, (start, end) in enumerate(itertools.pairwise(cuts)):
        write_file(rng, data.slice(start, end - start), directory / name / f"{number}.parquet")
    return Table(name, f"'{directory / name}/*.parquet'", data, kinds)
