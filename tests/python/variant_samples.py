"""Seeded Parquet files of shredded documents, and what the documents are.

Documents follow one random shape, from which each stretch of rows strays in its own way or not at all, and each file
is shredded as a variation on it. So row groups differ in which of their `value` columns are empty.
"""

import datetime
import random
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

from harness import Single
from variant_builder import ARROW_TYPES, CLOCKS, EPOCH, MISSING, Clock, Shredder, offsets_of, struct_array

KEYS = ["a", "b", "c", "A", "1", "", "x.y", "it's", "é", "😀", "\uffee", "value", "typed_value", "metadata"]
KINDS = [*ARROW_TYPES, *["int64", "string"] * 6, "int32", "double", "double"]
STRINGS = ["", "77", "-3", "n/a", "null", "é\0\1", "long" * 20]


def random_scalar(rng: random.Random, kind: str, near: int) -> Any:
    """Values rise with `near`, so that statistics can prune."""
    number = near + rng.randint(-4, 4)
    is_rare = rng.random() < 0.04
    if kind.startswith("int"):
        most = 2 ** (ARROW_TYPES[kind].bit_width - 1) - 1
        return rng.choice([most, -most]) if is_rare else min(number, most)
    if kind.startswith("decimal"):
        return Decimal(number * 25 + (10**22 if is_rare and kind == "decimal16" else 0)).scaleb(
            0 if kind == "decimal_whole" else -2
        )
    if kind in ("float", "double"):
        real = rng.choice([float("nan"), float("inf"), -0.0]) if is_rare else number / 4
        return Single(real) if kind == "float" else real
    if kind in CLOCKS:
        return Clock(kind, abs(number) * 60_000_000 + rng.choice([0, 0, 1, 1000]))
    return {
        "boolean": number % 3 == 0,
        "date": EPOCH + datetime.timedelta(number),
        "binary": bytes([255, number % 256]),
        "uuid": UUID(int=number % 256 << 120 | 7),
        "string": rng.choice(STRINGS)
        if rng.random() < 0.15
        else rng.choice([f"w{number:03}", str(number)][near % 2 :]),
    }[kind]


def random_shape(rng: random.Random, depth: int, is_root: bool = False) -> Any:
    roll = rng.random() * (0.6 if is_root else 1)
    if depth and roll < 0.4:
        return {key: random_shape(rng, depth - 1) for key in rng.sample(KEYS, rng.randint(1, 4))}
    return [random_shape(rng, depth - 1)] if depth and roll < 0.56 else rng.choice(KINDS)


@dataclass
class Noise:
    """The chance, at each value, of each way to stray."""

    missing: float = 0
    null: float = 0
    other_kind: float = 0
    extra_field: float = 0


def random_document(rng: random.Random, shape: Any, near: int, noise: Noise) -> Any:
    if rng.random() < noise.null:
        return None
    if rng.random() < noise.other_kind:
        return random_document(rng, random_shape(rng, 2), rng.randint(0, 200), Noise(null=0.1))
    if isinstance(shape, list):
        return [random_document(rng, shape[0], near, noise) for _ in range(rng.randint(0, 3))]
    if isinstance(shape, str):
        return random_scalar(rng, shape, near)
    extra = {rng.choice(KEYS): random_shape(rng, 1)} if rng.random() < noise.extra_field else {}
    fields = (extra | shape).items()
    return {key: random_document(rng, inner, near, noise) for key, inner in fields if rng.random() >= noise.missing}


def random_shredding(rng: random.Random, shape: Any, change: float) -> Any:
    if rng.random() < change:
        return rng.choice([None, random_shape(rng, 1)])
    if isinstance(shape, list):
        return [random_shredding(rng, shape[0], change)]
    if isinstance(shape, str):
        return shape
    return {key: random_shredding(rng, inner, change) for key, inner in shape.items() if rng.random() >= change} or None


def write_randomly(rng: random.Random, table: pa.Table, path: Path) -> None:
    options = {
        "row_group_size": rng.choice([5, 10, 20, 1000]),
        "max_rows_per_page": rng.choice([2, 5, 1000]),
        "write_batch_size": 1,
        "use_dictionary": rng.random() < 0.6,
        "write_statistics": rng.random() < 0.9,
        "write_page_index": rng.random() < 0.6,
        "data_page_version": rng.choice(["1.0", "2.0"]),
        "store_decimal_as_integer": rng.random() < 0.5,
        "store_schema": False,
    }
    pq.write_table(table, path, **options)
    if rng.random() < 0.4:
        leaves = [leaf.path for leaf in pq.read_metadata(path).schema if leaf.physical_type != "BOOLEAN"]
        pq.write_table(table, path, bloom_filter_options={leaf: {"ndv": 20} for leaf in leaves}, **options)


def nest(rng: random.Random, shredder: Shredder, documents: list[Any], shredding: Any, root: str) -> pa.Array:
    """A column in which the expression `root` gives these documents."""
    absent = [document is MISSING and rng.random() < 0.5 for document in documents]
    if root in ("c", "c.v"):
        variants = shredder.column(documents, shredding)
        return variants if root == "c" else struct_array({"n": pa.array(range(len(absent))), "v": variants}, absent)
    lists = [
        [] if gone else [document, rng.choice(documents)] for document, gone in zip(documents, absent, strict=True)
    ]
    items = shredder.column([item for pair in lists for item in pair], shredding)
    if root == "c[1]":
        return pa.ListArray.from_arrays(offsets_of(lists), items, mask=pa.array(absent))
    keys = pa.array(["k", "other"] * (len(items) // 2), pa.string())
    return pa.MapArray.from_arrays(offsets_of(lists), keys, items, mask=pa.array(absent))


@dataclass
class Sample:
    files: str  # Quoted. They have the columns `id`, which is the position in `documents`, and `c`.
    root: str  # The Variant within `c`.
    shape: Any
    documents: list[Any]


def write_sample(rng: random.Random, folder: Path) -> Sample:
    root = rng.choice(["c", "c", "c", "c.v", "c.v", "c[1]", "c['k']"])
    shape = random_shape(rng, 4, is_root=True)
    documents: list[Any] = []
    for file in range(rng.randint(1, 3)):
        first = len(documents)
        for _ in range(rng.randint(1, 6)):
            noise = Noise(*(rng.choice([0, 0, 0.05, 0.2]) if rng.random() < 0.7 else 0 for _ in range(4)))
            for near in range(len(documents), len(documents) + 10):
                documents.append(MISSING if rng.random() < noise.missing else random_document(rng, shape, near, noise))
        shredder = Shredder(rng.choice([None, KEYS, sorted(KEYS)]), *(rng.random() < p for p in (0.8, 0.3, 0.2)))
        shredding = random_shredding(rng, shape, rng.choice([0, 0, 0.1, 0.3]))
        column = nest(rng, shredder, documents[first:], shredding, root)
        write_randomly(rng, pa.table({"id": range(first, len(documents)), "c": column}), folder / f"{file}.parquet")
    return Sample(f"'{folder}/*.parquet'", root, shape, documents)
