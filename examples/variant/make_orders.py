"""Write orders.parquet beside this script: made-up orders in a shredded Variant column, the same on every run."""

import random
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

ROW_COUNT = 2_000
ROW_GROUP_ROWS = 500

CITIES = {"Berlin": 30, "Lagos": 22, "Osaka": 18, "Recife": 12, "Malmö": 8}
KINDS = {"web": 60, "app": 35, "phone": 5}
SKUS = ["bag", "boots", "coat", "hat", "scarf"]

# What has a column of its own. The coupon has none, and a zip code that is not a number does not fit its column.
SHREDDING = {
    "kind": pa.string(),
    "profile": {"age": pa.int64(), "address": {"city": pa.string(), "zip": pa.int64()}},
    "items": [{"sku": pa.string(), "qty": pa.int64()}],
}
KEYS = ["address", "age", "city", "coupon", "items", "kind", "profile", "qty", "sku", "zip"]


def offsets(parts: list[bytes]) -> bytes:
    return bytes(sum(map(len, parts[:count])) for count in range(len(parts) + 1))


def encode_metadata() -> bytes:
    """Version 1, with sorted keys and offsets of one byte."""
    names = [key.encode() for key in KEYS]
    return bytes([0x11, len(names)]) + offsets(names) + b"".join(names)


def encode(value: str | dict[str, str]) -> bytes:
    """A short string, or a small object of them, in Parquet's Variant encoding."""
    if isinstance(value, str):
        return bytes([len(value.encode()) << 2 | 1]) + value.encode()
    keys = sorted(value)
    fields = [encode(value[key]) for key in keys]
    return bytes([2, len(keys), *map(KEYS.index, keys)]) + offsets(fields) + b"".join(fields)


def wrapper_fields(shape: Any) -> list[pa.Field]:
    if isinstance(shape, dict):
        typed = pa.struct([pa.field(key, pa.struct(wrapper_fields(shape[key])), nullable=False) for key in shape])
    elif isinstance(shape, list):
        typed = pa.list_(pa.field("element", pa.struct(wrapper_fields(shape[0])), nullable=False))
    else:
        typed = shape
    return [pa.field("value", pa.binary()), pa.field("typed_value", typed)]


def shred(value: Any, shape: Any) -> dict[str, Any]:
    if isinstance(shape, dict):
        rest = {key: value[key] for key in value if key not in shape}
        typed = {key: shred(value[key], shape[key]) if key in value else {} for key in shape}
        return {"value": encode(rest) if rest else None, "typed_value": typed}
    if isinstance(shape, list):
        return {"typed_value": [shred(element, shape[0]) for element in value]}
    fits = isinstance(value, str) == (shape == pa.string())
    return {"typed_value": value} if fits else {"value": encode(value)}


def pick(rng: random.Random, weights: dict[str, int]) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def make_order(rng: random.Random, number: int) -> dict[str, Any]:
    zip_code = "unknown" if number % 900 == 899 else rng.randrange(10_000, 10_100)
    order = {
        "kind": pick(rng, KINDS),
        "profile": {"age": rng.randrange(18, 80), "address": {"city": pick(rng, CITIES), "zip": zip_code}},
        "items": [{"sku": sku, "qty": rng.randrange(1, 4)} for sku in rng.sample(SKUS, rng.randrange(1, 4))],
    }
    return order | ({"coupon": rng.choice(["SPRING", "WELCOME"])} if rng.random() < 0.1 else {})


def main() -> None:
    rng = random.Random(2026)
    variant = pa.struct([pa.field("metadata", pa.binary(), nullable=False), *wrapper_fields(SHREDDING)])
    payloads = [{"metadata": encode_metadata(), **shred(make_order(rng, i), SHREDDING)} for i in range(ROW_COUNT)]
    table = pa.table({"id": range(1, ROW_COUNT + 1), "payload": pa.array(payloads, variant)})
    pq.write_table(table, Path(__file__).with_name("orders.parquet"), row_group_size=ROW_GROUP_ROWS, compression="zstd")


if __name__ == "__main__":
    main()
