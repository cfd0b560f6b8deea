"""Writing Parquet byte by byte, for layouts and faults that today's writers do not produce.

A Thrift struct is a dict from field numbers, as in parquet.thrift, to values.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Struct = dict[int, Any]

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED_BYTES = range(8)
REQUIRED, OPTIONAL, REPEATED = range(3)
PLAIN, RLE, BIT_PACKED, RLE_DICTIONARY, ALP = 0, 3, 4, 8, 10
UTF8, MAP, MAP_KEY_VALUE, LIST, DECIMAL, TIMESTAMP_MILLIS, UINT_32, INT_8 = 0, 1, 2, 3, 5, 9, 13, 15
TIME_MILLIS, INTERVAL = 7, 21
TYPE_ORDER: Struct = {1: {}}


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def zigzag(number: int) -> bytes:
    return varint(number << 1 ^ number >> 63)


def thrift_type(value: Any) -> int:
    if isinstance(value, bool):
        return 1 if value else 2
    return {int: 6, bytes: 8, str: 8, list: 9, dict: 12}[type(value)]


def thrift(value: Any) -> bytes:
    if isinstance(value, bool):
        return bytes([thrift_type(value)])
    if isinstance(value, int):
        return zigzag(value)
    if isinstance(value, str):
        return thrift(value.encode())
    if isinstance(value, bytes):
        return varint(len(value)) + value
    if isinstance(value, list):
        element = thrift_type(value[0]) if value else 12
        return bytes([0xF0 | element]) + varint(len(value)) + b"".join(map(thrift, value))
    fields = (
        bytes([thrift_type(item)]) + zigzag(number) + (b"" if isinstance(item, bool) else thrift(item))
        for number, item in value.items()
        if item is not None
    )
    return b"".join(fields) + b"\0"


def leaf(name: str, stored: int, repetition: int = REQUIRED, converted: int | None = None) -> Struct:
    return {1: stored, 3: repetition, 4: name, 6: converted}


def group(name: str, children: int, repetition: int = OPTIONAL, converted: int | None = None) -> Struct:
    return {3: repetition, 4: name, 5: children, 6: converted}


def int32s(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def strings(*values: bytes) -> bytes:
    return b"".join(int32s(len(value)) + value for value in values)


def pack_bits(values: Sequence[int], width: int) -> bytes:
    return sum(value << i * width for i, value in enumerate(values)).to_bytes((len(values) * width + 7) // 8, "little")


def packed_run(values: Sequence[int], width: int) -> bytes:
    groups = (len(values) + 7) // 8
    return varint(groups << 1 | 1) + pack_bits(values, width).ljust(groups * width, b"\0")


def levels(values: Sequence[int], most: int) -> bytes:
    return strings(packed_run(values, most.bit_length()))


def data_page(count: int, body: bytes, encoding: int = PLAIN, level_encoding: int = RLE) -> bytes:
    details = {1: count, 2: encoding, 3: level_encoding, 4: level_encoding}
    return thrift({1: 0, 2: len(body), 3: len(body), 5: details}) + body


def dictionary_page(count: int, body: bytes) -> bytes:
    return thrift({1: 2, 2: len(body), 3: len(body), 7: {1: count, 2: PLAIN}}) + body


@dataclass
class Chunk:
    stored: int
    value_count: int
    pages: Sequence[bytes]
    metadata: Struct = field(default_factory=dict)  # Added to the ColumnMetaData.
    outer: Struct = field(default_factory=dict)  # Added to the ColumnChunk.
    first_rows: Sequence[int] = ()  # Of each page, for an offset index.
    column_index: Struct | None = None


def append_chunk(data: bytearray, chunk: Chunk) -> Struct:
    start, locations = len(data), []
    for page in chunk.pages:
        locations.append({1: len(data), 2: len(page)})
        data += page
    size = len(data) - start
    metadata = {1: chunk.stored, 4: 0, 5: chunk.value_count, 6: size, 7: size, 9: start} | chunk.metadata
    described = {2: 0, 3: metadata} | chunk.outer
    if chunk.first_rows:
        offset_index = {1: [location | {3: row} for location, row in zip(locations, chunk.first_rows, strict=True)]}
        for number, index in ((4, offset_index), (6, chunk.column_index)):
            if index:
                described |= {number: len(data), number + 1: len(thrift(index))}
                data += thrift(index)
    return described


def write_file(
    path: Path,
    schema: Sequence[Struct],
    rows: int,
    chunks: Sequence[Chunk],
    columns: int = 1,
    footer: Struct | None = None,
) -> Path:
    """One row group. `columns` counts the root's children."""
    data = bytearray(b"PAR1")
    row_group = {1: [append_chunk(data, chunk) for chunk in chunks], 2: 0, 3: rows}
    encoded = thrift({1: 1, 2: [{4: "root", 5: columns}, *schema], 3: rows, 4: [row_group]} | (footer or {}))
    path.write_bytes(data + encoded + int32s(len(encoded)) + b"PAR1")
    return path
