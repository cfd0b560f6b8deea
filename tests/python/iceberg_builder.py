"""Iceberg tables assembled by the specification: for what pyiceberg cannot write and for tests without it."""

import io
import json
import struct
import uuid
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

Record = dict[str, Any]
AvroWriter = Callable[[Record, list[Record], dict[str, str]], bytes]

DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)
FIRST_COMMIT_MILLIS = 1767225600000  # 2026-01-01; each further commit is a day later
DAY_MILLIS = 86400000
ARROW_TYPES = {
    "int": pa.int32(),
    "long": pa.int64(),
    "double": pa.float64(),
    "string": pa.string(),
    "geometry": pa.binary(),
    "geography(srid:4326, spherical)": pa.binary(),
    "timestamp_ns": pa.timestamp("ns"),
    "timestamptz_ns": pa.timestamp("ns", "UTC"),
}


def encode(schema: Any, value: Any) -> bytes:
    """The few Avro types that manifests need."""
    if isinstance(schema, list):
        return b"\0" if value is None else b"\2" + encode(schema[1], value)
    if schema in ("int", "long"):
        rest, out = value << 1 ^ value >> 63, bytearray()
        while rest > 127:
            out.append(rest & 127 | 128)
            rest >>= 7
        return bytes([*out, rest])
    if schema in ("string", "bytes"):
        data = value.encode() if isinstance(value, str) else bytes(value)
        return encode("long", len(data)) + data
    if schema["type"] == "array":
        items = b"".join(encode(schema["items"], item) for item in value)
        return (encode("long", len(value)) if value else b"") + items + b"\0"
    return b"".join(encode(field["type"], value.get(field["name"])) for field in schema["fields"])


def plain_avro(schema: Record, records: list[Record], metadata: dict[str, str]) -> bytes:
    pairs = {**metadata, "avro.codec": "null", "avro.schema": json.dumps(schema)}
    header = encode("long", len(pairs)) + b"".join(encode("string", text) for pair in pairs.items() for text in pair)
    block, sync = b"".join(encode(schema, item) for item in records), bytes(range(16))
    return b"Obj\1" + header + b"\0" + sync + encode("long", len(records)) + encode("bytes", block) + sync


def fastavro_writer(codec: str) -> AvroWriter:
    """Its blocks hold a few records each."""
    import fastavro

    def write(schema: Record, records: list[Record], metadata: dict[str, str]) -> bytes:
        out = io.BytesIO()
        fastavro.writer(out, schema, records, codec=codec, metadata=metadata, sync_interval=300)
        return out.getvalue()

    return write


def record(name: str, *fields: tuple[int, str, Any]) -> Record:
    return {"type": "record", "name": name, "fields": [{"name": n, "type": t, "field-id": i} for i, n, t in fields]}


def id_map(key_id: int, kind: str) -> list[Any]:
    pair = record(f"k{key_id}_v{key_id + 1}", (key_id, "key", "int"), (key_id + 1, "value", kind))
    return ["null", {"type": "array", "logicalType": "map", "items": pair}]


def entry_schema(partition: Record) -> Record:
    file = record(
        "r2",
        (134, "content", "int"),
        (100, "file_path", "string"),
        (101, "file_format", "string"),
        (102, "partition", partition),
        (103, "record_count", "long"),
        (104, "file_size_in_bytes", "long"),
        (109, "value_counts", id_map(119, "long")),
        (110, "null_value_counts", id_map(121, "long")),
        (125, "lower_bounds", id_map(126, "bytes")),
        (128, "upper_bounds", id_map(129, "bytes")),
        (135, "equality_ids", ["null", {"type": "array", "items": "int", "element-id": 136}]),
        (143, "referenced_data_file", ["null", "string"]),
        (144, "content_offset", ["null", "long"]),
        (145, "content_size_in_bytes", ["null", "long"]),
    )
    return record(
        "manifest_entry",
        (0, "status", "int"),
        (1, "snapshot_id", ["null", "long"]),
        (3, "sequence_number", ["null", "long"]),
        (4, "file_sequence_number", ["null", "long"]),
        (2, "data_file", file),
    )


COUNTS = [f"{state}_{what}_count" for what in ("files", "rows") for state in ("added", "existing", "deleted")]
MANIFEST_LIST = record(
    "manifest_file",
    (500, "manifest_path", "string"),
    (501, "manifest_length", "long"),
    (502, "partition_spec_id", "int"),
    (517, "content", "int"),
    (515, "sequence_number", "long"),
    (516, "min_sequence_number", "long"),
    (503, "added_snapshot_id", "long"),
    *((i, name, "int" if i < 512 else "long") for i, name in zip((504, 505, 506, 512, 513, 514), COUNTS, strict=True)),
)


class Table:
    """Columns have the ids 1, 2, ... Snapshot n has the id 100 + n. Spec 0 has no fields, and spec 1 has those of
    `partition`: a column, a transform and the Avro type of its result."""

    def __init__(
        self,
        folder: Path,
        columns: dict[str, str],
        partition: Sequence[tuple[str, str, str]] = (),
        version: int = 2,
        location: str | None = None,
        avro: AvroWriter = plain_avro,
    ) -> None:
        self.folder, self.columns, self.partition, self.avro = folder, columns, partition, avro
        self.location = location or str(folder)
        self.ids = {name: i for i, name in enumerate(columns, 1)}
        self.live: list[Record] = []
        self.file_count = 0
        fields = [{"id": self.ids[n], "name": n, "type": t, "required": False} for n, t in columns.items()]
        spec = [
            {"source-id": self.ids[name], "field-id": 1000 + i, "name": f"p{i}", "transform": transform}
            for i, (name, transform, _) in enumerate(partition)
        ]
        self.metadata: Record = {
            "format-version": version,
            "table-uuid": str(uuid.uuid5(uuid.NAMESPACE_URL, self.location)),
            "location": self.location,
            "last-sequence-number": 0,
            "last-updated-ms": FIRST_COMMIT_MILLIS,
            "last-column-id": len(fields),
            "schemas": [{"type": "struct", "schema-id": 0, "fields": fields}],
            "current-schema-id": 0,
            "partition-specs": [{"spec-id": 0, "fields": []}, *([{"spec-id": 1, "fields": spec}] if spec else [])],
            "default-spec-id": 1 if spec else 0,
            "last-partition-id": 999 + len(spec),
            "sort-orders": [{"order-id": 0, "fields": []}],
            "default-sort-order-id": 0,
            "properties": {},
            "snapshots": [],
            "snapshot-log": [],
            **({"next-row-id": 0} if version == 3 else {}),
        }
        for name in ("data", "metadata"):
            (folder / name).mkdir(parents=True, exist_ok=True)

    def store(self, directory: str, suffix: str, content: bytes) -> str:
        self.file_count += 1
        name = f"{directory}/{self.file_count:05}{suffix}"
        (self.folder / name).write_bytes(content)
        return f"{self.location}/{name}"

    def file(self, content: bytes, count: int, partition: Sequence[Any] | None = None, **facts: Any) -> Record:
        """Of spec 0 if `partition` is None."""
        return {
            "content": DATA,
            "file_path": self.store("data", "." + facts.get("file_format", "parquet").lower(), content),
            "file_format": "PARQUET",
            "spec": int(partition is not None),
            "partition": {f"p{i}": value for i, value in enumerate(partition or ())},
            "record_count": count,
            "file_size_in_bytes": len(content),
            **facts,
        }

    def data(self, values: dict[str, list[Any]], partition: Sequence[Any] | None = None, **facts: Any) -> Record:
        fields = [(self.ids[name], name, ARROW_TYPES[self.columns[name]]) for name in values]
        return self.file(*parquet(fields, values), partition, **facts)

    def equality_deletes(self, values: dict[str, list[Any]], partition: Sequence[Any] | None = None) -> Record:
        file = self.data(values, partition, equality_ids=[self.ids[name] for name in values])
        return {**file, "content": EQUALITY_DELETES}

    def position_deletes(self, places: list[tuple[str, int]], partition: Sequence[Any] | None = None) -> Record:
        fields = [(2147483546, "file_path", pa.string()), (2147483545, "pos", pa.int64())]
        paths, positions = zip(*sorted(places), strict=True)
        file = self.file(*parquet(fields, {"file_path": list(paths), "pos": list(positions)}), partition)
        return {**file, "content": POSITION_DELETES}

    def deletion_vector(self, target: Record, bitmap: bytes, count: int) -> Record:
        """`bitmap` is a portable Roaring bitmap of 32 bits."""
        body = b"\xd1\xd3\x39\x64" + struct.pack("<QI", 1, 0) + bitmap
        blob = struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))
        about = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1}
        properties = {"referenced-data-file": target["file_path"], "cardinality": str(count)}
        footer = json.dumps({"blobs": [{**about, "offset": 4, "length": len(blob), "properties": properties}]}).encode()
        puffin = b"PFA1" + blob + b"PFA1" + footer + struct.pack("<II", len(footer), 0) + b"PFA1"
        return {
            **self.file(puffin, count, file_format="PUFFIN"),
            **{key: target[key] for key in ("spec", "partition")},
            "content": POSITION_DELETES,
            "referenced_data_file": target["file_path"],
            "content_offset": 4,
            "content_size_in_bytes": len(blob),
        }

    def manifest(self, entries: list[Record], spec: int, is_deletes: bool, sequence: int) -> Record:
        partition = [(1000 + i, f"p{i}", ["null", kind]) for i, (_, _, kind) in enumerate(self.partition) if spec]
        about = {
            "schema": json.dumps(self.metadata["schemas"][0]),
            "partition-spec": json.dumps(self.metadata["partition-specs"][spec]["fields"]),
            "partition-spec-id": str(spec),
            "format-version": str(self.metadata["format-version"]),
            "content": "deletes" if is_deletes else "data",
        }
        content = self.avro(entry_schema(record("r102", *partition)), entries, about)
        states = [[entry["data_file"] for entry in entries if entry["status"] == status] for status in (1, 0, 2)]
        counts = [*map(len, states), *(sum(file["record_count"] for file in files) for files in states)]
        return {
            "manifest_path": self.store("metadata", ".avro", content),
            "manifest_length": len(content),
            "partition_spec_id": spec,
            "content": int(is_deletes),
            "sequence_number": sequence,
            "min_sequence_number": min(entry["data_file"]["sequence"] for entry in entries),
            "added_snapshot_id": 100 + sequence,
            **dict(zip(COUNTS, counts, strict=True)),
        }

    def commit(self, *added: Record, removed: Sequence[Record] = ()) -> int:
        """An added file inherits the commit's sequence number, unless it has a `sequence`. Gives the snapshot's id."""
        metadata = self.metadata
        sequence = metadata["last-sequence-number"] + 1
        groups: dict[tuple[int, bool], list[Record]] = {}
        for file in [*self.live, *added]:
            entry = {
                "status": 2 if file in removed else int("committed" not in file),
                "snapshot_id": file.get("committed") and 100 + file["committed"],
                "sequence_number": file.get("sequence"),
                "file_sequence_number": file.get("committed"),
                "data_file": file,
            }
            file.setdefault("sequence", sequence)
            file.setdefault("committed", sequence)
            groups.setdefault((file["spec"], file["content"] != DATA), []).append(entry)
        self.live = [file for file in [*self.live, *added] if file not in removed]
        manifests = [self.manifest(entries, *key, sequence) for key, entries in groups.items()]
        stamp = {"snapshot-id": 100 + sequence, "timestamp-ms": FIRST_COMMIT_MILLIS + (sequence - 1) * DAY_MILLIS}
        snapshot = {
            **stamp,
            **({"parent-snapshot-id": 99 + sequence} if sequence > 1 else {}),
            "sequence-number": sequence,
            "manifest-list": self.store("metadata", ".avro", self.avro(MANIFEST_LIST, manifests, {})),
            "summary": {"operation": "overwrite"},
            "schema-id": 0,
        }
        self.metadata = {
            **metadata,
            "last-sequence-number": sequence,
            "last-updated-ms": stamp["timestamp-ms"],
            "current-snapshot-id": stamp["snapshot-id"],
            "refs": {"main": {"snapshot-id": stamp["snapshot-id"], "type": "branch"}},
            "snapshots": [*metadata["snapshots"], snapshot],
            "snapshot-log": [*metadata["snapshot-log"], stamp],
        }
        (self.folder / "metadata" / f"v{sequence}.metadata.json").write_text(json.dumps(self.metadata))
        return int(100 + sequence)


def parquet(fields: list[tuple[int, str, Any]], values: dict[str, list[Any]]) -> tuple[bytes, int]:
    """A file with row groups of seven rows, and its number of rows."""
    schema = pa.schema(pa.field(name, kind, metadata={"PARQUET:field_id": str(i)}) for i, name, kind in fields)
    out, rows = io.BytesIO(), pa.table(values, schema)
    pq.write_table(rows, out, row_group_size=7)
    return out.getvalue(), rows.num_rows
