"""Seeded tables of every type and shape, to be written by pyarrow."""

import random
import uuid
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pyarrow as pa

Maker = Callable[[random.Random], Any]


def word(rng: random.Random) -> str:
    return "".join(rng.choices("abcé日", k=rng.choice([0, 1, 3, 9, 9, 140])))


def integer(bits: int, signed: bool) -> Maker:
    low = -(1 << bits - 1) if signed else 0
    return lambda rng: rng.choice([low, low + (1 << bits) - 1, rng.randrange(100), low + rng.getrandbits(bits)])


def real(rng: random.Random) -> float:
    return rng.choice([0.0, -0.0, float("nan"), float("inf"), 1.5, rng.randrange(-9999, 9999) / 8])


def decimal(digits: int, scale: int) -> Maker:
    return lambda rng: Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-{scale}")


def between(low: int, high: int) -> Maker:
    return lambda rng: rng.randrange(low, high)


SCALARS: dict[str, tuple[Any, Maker]] = {
    "flag": (pa.bool_(), lambda rng: rng.random() < 0.3),
    **{f"i{bits}": (pa.type_for_alias(f"int{bits}"), integer(bits, True)) for bits in (8, 16, 32, 64)},
    **{f"u{bits}": (pa.type_for_alias(f"uint{bits}"), integer(bits, False)) for bits in (8, 16, 32, 64)},
    "few": (pa.int64(), between(0, 5)),
    "f32": (pa.float32(), real),
    "f64": (pa.float64(), real),
    "d5": (pa.decimal128(5, 2), decimal(5, 2)),
    "d18": (pa.decimal128(18, 3), decimal(18, 3)),
    "d38": (pa.decimal128(38, 10), decimal(38, 10)),
    "text": (pa.string(), word),
    "bytes": (pa.binary(), lambda rng: rng.randbytes(rng.randrange(6))),
    "fixed": (pa.binary(3), lambda rng: rng.randbytes(3)),
    "uid": (pa.uuid(), lambda rng: uuid.UUID(int=rng.getrandbits(128)).bytes),
    "day": (pa.date32(), between(-40_000, 40_000)),
    "time_ms": (pa.time32("ms"), between(0, 86_400_000)),
    "time_us": (pa.time64("us"), between(0, 86_400_000_000)),
    "ts_ms": (pa.timestamp("ms"), between(-(10**12), 10**12)),
    "ts_us": (pa.timestamp("us"), between(-(10**15), 10**15)),
    "ts_ns": (pa.timestamp("ns"), between(0, 10**18)),
    "ts_utc": (pa.timestamp("us", "UTC"), between(0, 10**15)),
}


def required(kind: Any, name: str = "element") -> Any:
    return pa.field(name, kind, nullable=False)


SHAPES: dict[str, Any] = {
    "numbers": pa.list_(pa.int32()),
    "words": pa.list_(pa.string()),
    "solid": pa.list_(required(pa.int64())),
    "cube": pa.list_(pa.list_(pa.list_(pa.string()))),
    "pair": pa.struct([("a", pa.int32()), required(pa.string(), "b")]),
    "deep": pa.struct([("s", pa.struct([("x", pa.float64()), ("l", pa.list_(pa.bool_()))])), ("y", pa.int64())]),
    "items": pa.list_(pa.struct([("k", pa.string()), ("v", pa.list_(pa.int32())), required(pa.int64(), "n")])),
    "solid_items": pa.list_(required(pa.struct([("k", pa.string()), ("n", pa.int32())]))),
    "lookup": pa.map_(pa.int32(), pa.list_(pa.string())),
}


def make_value(rng: random.Random, kind: Any, nulls: float, nullable: bool = True) -> Any:
    if nullable and rng.random() < nulls:
        return None
    length = 70 if rng.random() < 0.003 else rng.choice([0, 1, 1, 2, 4])
    if pa.types.is_map(kind):
        return [(key, make_value(rng, kind.item_type, nulls)) for key in rng.sample(range(99), length)]
    if pa.types.is_list(kind):
        return [make_value(rng, kind.value_type, nulls, kind.value_field.nullable) for _ in range(length)]
    if pa.types.is_struct(kind):
        return {part.name: make_value(rng, part.type, nulls, part.nullable) for part in kind}
    return next(make for scalar, make in SCALARS.values() if scalar == kind)(rng)


def scalar_table(rows: int, nulls: float, seed: int = 1) -> Any:
    rng = random.Random(seed)
    columns = {
        name: pa.array([None if rng.random() < nulls else make(rng) for _ in range(rows)], kind)
        for name, (kind, make) in SCALARS.items()
    }
    return pa.table({"id": range(rows)} | columns)


def nested_table(rows: int, nulls: float, seed: int = 1) -> Any:
    rng = random.Random(seed)
    columns = {
        name: pa.array([make_value(rng, kind, nulls) for _ in range(rows)], kind) for name, kind in SHAPES.items()
    }
    return pa.table({"id": range(rows)} | columns)
