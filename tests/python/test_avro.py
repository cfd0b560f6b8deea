"""Avro that the specification allows and table writers seldom make, read as Iceberg's manifests."""

import pytest

from iceberg_builder import Table, encode, plain_avro


@pytest.mark.parametrize("name", ["record", "enum", "array", "map", "fixed", "union"])
def test_a_type_named_as_a_kind_of_type(tally, tmp_path, name):
    def write(schema, records, metadata):
        empty = {"type": "record", "name": name, "fields": []}
        spare = [{"name": "defines", "type": empty}, {"name": "refers", "type": name}]
        header = plain_avro(schema | {"fields": spare + schema["fields"]}, [], metadata)[:-18]
        block = b"".join(encode(schema, record) for record in records)
        return header + encode("long", len(records)) + encode("bytes", block) + header[-16:]

    table = Table(tmp_path, {"n": "long"}, avro=write)
    table.commit(table.data({"n": [1, 2]}))
    assert tally.rows(f"FROM iceberg_scan('{tmp_path}')") == [[1], [2]]
