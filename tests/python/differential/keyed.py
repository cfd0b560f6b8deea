"""Random tables whose keys meet often, in files that are arranged by the column `lead_key`.

The planner has aggregates of its own for partitioned, disjoint and sorted files, and these are their inputs.
"""

import datetime as dt
import itertools
import math
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from random import Random
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from differential.tables import COLUMNS, Column, Table, between, make_array, write_file

LEAD_KEY = "lead_key"
LONG_PREFIX = "a prefix that is longer than the bounds which some writers keep in their statistics "

# Of different types, but with values in common.
NUMBER_KEYS = [
    Column("k8", "int", pa.int8(), between(-2, 9)),
    Column("k64", "int", pa.int64(), between(-2, 30)),
    Column("ku", "wide", pa.uint16(), between(0, 12)),
    Column("kf", "real", pa.float64(), lambda rng: rng.choice([-0.0, rng.randint(-4, 20) / 2])),
    Column("kd", "decimal", pa.decimal128(9, 2), lambda rng: Decimal(rng.randint(-4, 20)) / 2),
]
VALUES = [
    c for c in COLUMNS if c.name in ("i16", "w64", "odd", "d30", "flag", "word", "phrase", "dt", "ts", "nums", "pt")
]

LEAD_KEYS = [
    Column(LEAD_KEY, "int", pa.int64(), between(-3, 12)),
    Column(LEAD_KEY, "int", pa.int32(), between(-1000, 1000)),
    Column(LEAD_KEY, "text", pa.string(), lambda rng: rng.choice(["", "é", LONG_PREFIX]) + str(rng.randrange(20))),
    Column(LEAD_KEY, "date", pa.date32(), lambda rng: dt.date(2024, 1, rng.randint(1, 31))),
    Column(LEAD_KEY, "wild", pa.float64(), lambda rng: rng.choice([math.nan, -0.0, math.inf, *range(-2, 6)]) * 1.0),
]

# In a "touching" table, one file's greatest key may be the next one's least. In an "overlapping" one, each is sorted.
LAYOUTS = ["scattered", "hive", "disjoint", "touching", "sorted", "sorted_touching", "overlapping", "overlapping"]


def ranks(column: Any, descending: bool, nulls_first: bool) -> list[int]:
    """Equal for equal values, with NaN as the greatest."""
    values = column.to_pylist()
    ordered = sorted({value for value in values if value is not None and value == value})
    places = {value: place for place, value in enumerate(ordered)}
    null_rank = (len(ordered) + 1) * (-1 if nulls_first else 1)
    sign = -1 if descending else 1
    return [null_rank if value is None else sign * places.get(value, len(ordered)) for value in values]


def divide(rng: Random, layout: str, keys: list[tuple[int, int]]) -> list[list[int]]:
    """The rows of each file."""
    rows = list(range(len(keys)))
    if layout not in ("scattered", "overlapping"):
        rows.sort(key=keys.__getitem__)
    changes = [i for i in range(1, len(rows)) if keys[rows[i]][0] != keys[rows[i - 1]][0]]
    places = changes if layout in ("hive", "disjoint", "sorted") else list(range(len(rows)))
    cuts = places if layout == "hive" else rng.sample(places, min(len(places), rng.choice([0, 2, 5, 9])))
    files = [rows[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), len(rows)])]
    for file in files:
        if layout == "overlapping":
            file.sort(key=keys.__getitem__)
        elif not layout.startswith("sorted"):
            rng.shuffle(file)
    if rng.random() < 0.3:
        rng.shuffle(files)
    return files


def write_partition(rng: Random, piece: Any, directory: Path) -> None:
    value = piece[LEAD_KEY][0].as_py()
    folder = directory / f"{LEAD_KEY}={'__HIVE_DEFAULT_PARTITION__' if value is None else value}"
    cut = rng.choice([0, piece.num_rows // 2])
    for number, half in enumerate([piece.slice(cut), piece.slice(0, cut)][: 1 + bool(cut)]):
        write_file(rng, half.drop_columns(LEAD_KEY), folder / f"{number}.parquet")


def make_keyed_table(rng: Random, name: str, row_count: int, directory: Path) -> Table:
    layout = rng.choice(LAYOUTS)
    lead = LEAD_KEYS[0] if layout == "hive" else rng.choice(LEAD_KEYS)
    if rng.random() < 0.5 and lead.kind == "int" and layout != "hive":
        lead = replace(lead, make=between(0, row_count))
    columns = [lead, *NUMBER_KEYS, *VALUES]
    data = pa.table({column.name: make_array(rng, column, row_count, rng.choice([0.2, 0.2, 1])) for column in columns})
    data = data.append_column("id", pa.array(range(row_count), pa.int64()))
    if layout == "hive" and data[LEAD_KEY].null_count == row_count:  # Folders alone would not give its type.
        layout = "scattered"
    order = [pq.SortingColumn(i, rng.random() < 0.25, rng.random() < 0.4) for i in range(2)]
    first, second = (ranks(data.column(key.column_index), key.descending, key.nulls_first) for key in order)
    declared = order[: rng.randint(1, 2)] if layout in ("sorted", "sorted_touching", "overlapping") else None
    for number, rows in enumerate(divide(rng, layout, list(zip(first, second, strict=True)))):
        piece = data.take(pa.array(rows, pa.int64()))
        if layout == "hive":
            write_partition(rng, piece, directory / name)
        else:
            write_file(rng, piece, directory / name / layout / f"{number:02}.parquet", declared)
    kinds = {column.name: column.kind for column in columns} | {"id": "int"}
    return Table(name, f"'{directory / name}/*/*.parquet'", data, kinds)
