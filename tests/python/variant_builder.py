"""Encoding and shredding Variants, as Parquet's VariantEncoding.md and VariantShredding.md specify, for pyarrow.

A document is made of dicts, lists and the scalars of `kind_of`. None is the Variant null, and MISSING is no value.
A shredding is None for `value` alone, the name of a scalar kind, a list of one shredding, or a dict of them.
"""

import datetime
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from uuid import UUID

import pyarrow as pa

from harness import Single

MISSING: Any = type("Missing", (), {"__repr__": lambda _: "MISSING"})()
EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Clock:
    """A time or a timestamp of any unit, which Python's own types cannot all hold."""

    kind: str
    ticks: int


# The primitive type of each kind of Clock, and its column.
CLOCKS = {
    "time": (17, pa.time64("us")),
    "timestamp": (13, pa.timestamp("us")),
    "timestamptz": (12, pa.timestamp("us", "UTC")),
    "timestamp_ns": (19, pa.timestamp("ns")),
    "timestamptz_ns": (18, pa.timestamp("ns", "UTC")),
}
ARROW_TYPES = {
    "boolean": pa.bool_(),
    "int8": pa.int8(),
    "int16": pa.int16(),
    "int32": pa.int32(),
    "int64": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "decimal_whole": pa.decimal128(4, 0),
    "decimal4": pa.decimal128(9, 2),
    "decimal8": pa.decimal128(18, 4),
    "decimal16": pa.decimal128(38, 6),
    "date": pa.date32(),
    "binary": pa.binary(),
    "string": pa.string(),
    "uuid": pa.uuid(),
} | {kind: column for kind, (_, column) in CLOCKS.items()}


def kind_of(value: Any) -> str:
    if isinstance(value, Clock):
        return value.kind
    kinds = {bool: "boolean", int: "exact", Decimal: "exact", Single: "float", float: "double", str: "string"}
    kinds |= {bytes: "binary", datetime.date: "date", UUID: "uuid", list: "array", dict: "object", type(None): "null"}
    return kinds[type(value)]


def keys_of(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from keys_of(item)


def width_of(number: int) -> int:
    return max(1, (number.bit_length() + 7) // 8)


def numbers(values: Sequence[int], width: int) -> bytes:
    return b"".join(value.to_bytes(width, "little") for value in values)


def offsets_of(parts: Sequence[Sequence[Any]]) -> list[int]:
    offsets = [0]
    for part in parts:
        offsets.append(offsets[-1] + len(part))
    return offsets


def encode_metadata(keys: Sequence[str]) -> bytes:
    encoded = [key.encode() for key in keys]
    offsets = offsets_of(encoded)
    width = width_of(max(len(keys), offsets[-1]))
    header = 1 | (encoded == sorted(encoded)) << 4 | (width - 1) << 6
    return bytes([header]) + numbers([len(keys), *offsets], width) + b"".join(encoded)


def primitive(type_id: int, body: bytes = b"") -> bytes:
    return bytes([type_id << 2]) + body


def signed(number: int, width: int) -> bytes:
    return number.to_bytes(width, "little", signed=True)


def encode_exact(value: int | Decimal) -> bytes:
    if isinstance(value, int) and -(2**63) <= value < 2**63:
        size = next(size for size in range(4) if -(2 ** (8 * 2**size - 1)) <= value < 2 ** (8 * 2**size - 1))
        return primitive(3 + size, signed(value, 2**size))
    whole, _, fraction = f"{Decimal(value):f}".partition(".")
    unscaled = int(whole + fraction)
    size = (abs(unscaled) >= 10**9) + (abs(unscaled) >= 10**18)
    return primitive(8 + size, bytes([len(fraction)]) + signed(unscaled, 4 << size))


def encode_container(items: Sequence[bytes], ids: Sequence[int] | None) -> bytes:
    offsets, is_large = offsets_of(items), len(items) > 255
    width, id_width = width_of(offsets[-1]), width_of(max(ids or [0]))
    flags = is_large << 2 if ids is None else is_large << 4 | (id_width - 1) << 2
    header = bytes([(flags | width - 1) << 2 | (3 if ids is None else 2)]) + numbers([len(items)], 4 if is_large else 1)
    return header + numbers(ids or [], id_width) + numbers(offsets, width) + b"".join(items)


def encode_value(value: Any, keys: Sequence[str], sorts_fields: bool = True) -> bytes:
    match kind_of(value):
        case "null":
            return primitive(0)
        case "boolean":
            return primitive(1 if value else 2)
        case "exact":
            return encode_exact(value)
        case "float":
            return primitive(14, struct.pack("<f", value))
        case "double":
            return primitive(7, struct.pack("<d", value))
        case "string":
            text: bytes = value.encode()
            return (bytes([len(text) << 2 | 1]) if len(text) < 64 else primitive(16, signed(len(text), 4))) + text
        case "binary":
            return primitive(15, signed(len(value), 4) + value)
        case "date":
            return primitive(11, signed((value - EPOCH).days, 4))
        case "uuid":
            return primitive(20, value.bytes)
        case "array":
            return encode_container([encode_value(item, keys, sorts_fields) for item in value], None)
        case "object":
            names = sorted(value) if sorts_fields else list(value)
            items = [encode_value(value[name], keys, sorts_fields) for name in names]
            return encode_container(items, [keys.index(name) for name in names])
    return primitive(CLOCKS[value.kind][0], signed(value.ticks, 8))


def fits(value: Any, shredding: Any) -> bool:
    if value is MISSING or shredding is None:
        return False
    if not isinstance(shredding, str):
        return type(value) is type(shredding)
    column = ARROW_TYPES[shredding]
    if kind_of(value) == "exact" and pa.types.is_integer(column):
        return bool(value == int(value) and abs(value) < 2 ** (column.bit_width - 1))
    if kind_of(value) == "exact" and pa.types.is_decimal(column):
        fraction = f"{Decimal(value):f}".partition(".")[2]
        return bool(len(fraction) <= column.scale and abs(value) < 10 ** (column.precision - column.scale))
    return kind_of(value) == shredding


def scalar_array(values: Sequence[Any], kind: str) -> pa.Array:
    column = ARROW_TYPES[kind]

    def stored(value: Any) -> Any:
        if kind in CLOCKS:
            return value.ticks
        if pa.types.is_decimal(column):
            return Decimal(value)
        return value.bytes if kind == "uuid" else int(value) if pa.types.is_integer(column) else value

    return pa.array([None if value is MISSING else stored(value) for value in values], column)


def struct_array(columns: dict[str, pa.Array], absent: Sequence[bool], required: Sequence[str] = ()) -> pa.Array:
    fields = [pa.field(name, column.type, nullable=name not in required) for name, column in columns.items()]
    return pa.StructArray.from_arrays(list(columns.values()), fields=fields, mask=pa.array(absent, pa.bool_()))


@dataclass
class Shredder:
    """The defaults follow the specification to the letter; the rest are what some writer does."""

    shared_keys: Sequence[str] | None = None  # One metadata for all rows, rather than each row's own.
    sorts_fields: bool = True
    optional_wrappers: bool = False
    omits_unused_values: bool = False

    def typed_array(self, values: Sequence[Any], keys: Sequence[Sequence[str]], shredding: Any) -> pa.Array:
        absent = [value is MISSING for value in values]
        if isinstance(shredding, str):
            return scalar_array(values, shredding)
        if isinstance(shredding, dict):
            fields = {
                name: self.wrapper([MISSING if v is MISSING else v.get(name, MISSING) for v in values], keys, inner)
                for name, inner in shredding.items()
            }
            return struct_array(fields, absent, () if self.optional_wrappers else list(fields))
        lists: list[list[Any]] = [[] if value is MISSING else value for value in values]
        owners = [own for items, own in zip(lists, keys, strict=True) for _ in items]
        elements = self.wrapper([item for items in lists for item in items], owners, shredding[0])
        kind = pa.list_(pa.field("element", elements.type, nullable=self.optional_wrappers))
        return pa.ListArray.from_arrays(offsets_of(lists), elements, type=kind, mask=pa.array(absent, pa.bool_()))

    def columns(self, values: Sequence[Any], keys: Sequence[Sequence[str]], shredding: Any) -> dict[str, pa.Array]:
        def residual(value: Any, own: Sequence[str]) -> bytes | None:
            if fits(value, shredding):
                rest = {k: item for k, item in value.items() if k not in shredding} if isinstance(value, dict) else {}
                value = rest or MISSING
            return None if value is MISSING else encode_value(value, own, self.sorts_fields)

        columns = {"value": pa.array(list(map(residual, values, keys)), pa.binary())}
        if shredding is not None:
            typed = [value if fits(value, shredding) else MISSING for value in values]
            columns["typed_value"] = self.typed_array(typed, keys, shredding)
        return columns

    def wrapper(self, values: Sequence[Any], keys: Sequence[Sequence[str]], shredding: Any) -> pa.Array:
        columns = self.columns(values, keys, shredding)
        if self.omits_unused_values and shredding is not None and columns["value"].null_count == len(values):
            del columns["value"]
        return struct_array(columns, [False] * len(values))

    def column(self, documents: Sequence[Any], shredding: Any) -> pa.Array:
        keys = [self.shared_keys or list(dict.fromkeys(keys_of(document))) for document in documents]
        metadata = pa.array(list(map(encode_metadata, keys)), pa.binary())
        columns = {"metadata": metadata} | self.columns(documents, keys, shredding)
        return struct_array(columns, [document is MISSING for document in documents], ["metadata"])
