"""Iceberg tables that pyiceberg writes or that the tests assemble, against DuckDB's answers over the rows they hold."""

import json
import struct
import subprocess

import pyarrow as pa
import pytest

from harness import MODES, ROOT, difference, duck, duck_rows, exact_rows
from iceberg_builder import EQUALITY_DELETES, Table, parquet, plain_avro

LAKE_PYTHON = ROOT / ".venv-lakes" / "bin" / "python"
KINDS = "boolean int long float double decimal wide date time timestamp timestamptz string binary fixed uuid"
SCENARIOS = [
    *(("transforms", kind, 0) for kind in KINDS.split()),
    *(("evolution", "", seed) for seed in range(6)),
    *(("rewrites", "", seed) for seed in range(2)),
    *(("deletes", codec, seed) for codec in ("null", "deflate", "snappy", "zstandard") for seed in range(2)),
    *(("nanoseconds", transform, 0) for transform in ("identity", "bucket[5]", "hour", "day", "month", "year")),
]


def check(tally, case, mode):
    duck().execute(f"CREATE OR REPLACE TEMP TABLE model AS {case['model']}")
    source = case["source"]

    def compare(sql):
        why = difference(exact_rows(tally, sql.format(source), **mode), duck_rows(sql.format("model")), False)
        assert why is None, f"{why}\n{sql.format(source)} {case['note']}"

    compare("SELECT column_name, column_type FROM (DESCRIBE FROM {})")
    compare("FROM {}")
    compare("SELECT count(*) FROM {}")
    for key in case["keys"]:
        compare(f"SELECT count(*), min(id), count({key}) FROM {{}} GROUP BY {key}")
        compare(f"SELECT count({key}), min({key}), max({key}), count(DISTINCT {key}) FROM {{}}")
        compare(f"SELECT id FROM {{}} ORDER BY {key} DESC, id LIMIT 3")
    truths = duck().execute(f"SELECT {', '.join(['id', *case['filters']])} FROM model ORDER BY id").fetchall()
    asked = []
    for i, condition in enumerate(case["filters"], 1):
        ids = [row[0] for row in truths if row[i]]
        asked.append((f"SELECT list(id ORDER BY id) FROM {source} WHERE {condition};", ids or None))
        if i % 5 == 0:
            asked.append((f"SELECT count(*) FROM {source} WHERE {condition};", len(ids)))
    for (sql, expected), row in zip(asked, tally.rows("".join(sql for sql, _ in asked), **mode), strict=True):
        assert row == [expected], f"{sql} {case['note']}"


@pytest.mark.long
@pytest.mark.parametrize(("scenario", "variant", "seed"), SCENARIOS)
def test_written_tables(tally, tmp_path, scenario, variant, seed):
    command = [LAKE_PYTHON, ROOT / "tests/python/iceberg_cases.py", tmp_path, scenario, variant, str(seed)]
    cases = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    assert cases
    for number, case in enumerate(cases):
        check(tally, case, MODES["small_batches" if (number + seed) % 3 == 2 else "default"])


def test_a_deep_path_of_a_shredded_variant_reads_leaves(tally, tmp_path):
    """Tally writes no field ids, so the table maps names. Deleted rows do not make the scan rebuild any."""
    table = Table(tmp_path / "t", {"id": "long", "v": "variant"}, version=3)
    mapping = [{"field-id": i, "names": [name]} for name, i in table.ids.items()]
    table.metadata["properties"]["schema.name-mapping.default"] = json.dumps(mapping)
    files = []
    for start in (0, 100):
        document = "{'a': {'b': {'c': i, 'd': 'x' || i}, 'e': i % 3}}::VARIANT"
        rows = f"SELECT i AS id, {document} AS v FROM range({start}, {start + 100}) r(i)"
        tally.output(f"COPY ({rows}) TO '{tmp_path}/{start}.parquet'")
        files.append(table.file((tmp_path / f"{start}.parquet").read_bytes(), 100))
    table.commit(*files)
    table.commit(table.position_deletes([(files[0]["file_path"], 5)]), table.equality_deletes({"id": [7, 150]}))
    for snapshot, total in [(101, sum(range(200))), (102, sum(range(200)) - 162)]:
        sql = f"SELECT sum(v.a.b.c::BIGINT) FROM iceberg_scan('{table.folder}', snapshot_id := {snapshot})"
        assert tally.rows(sql) == [[total]]
        counters = tally.counters(sql)
        assert [counters[f"variant_{n}"] for n in ("leaf_row_groups", "full_row_groups", "rows_rebuilt")] == [2, 0, 0]
    assert tally.rows(f"SELECT v FROM '{table.folder}' WHERE v.a.b.c::INT = 6") == [
        [{"a": {"b": {"c": 6, "d": "x6"}, "e": 0}}]
    ]


def test_positions_beyond_a_file_delete_nothing(tally, tmp_path):
    table = Table(tmp_path, {"n": "long"})
    table.commit(file := table.data({"n": list(range(10))}))
    table.commit(table.position_deletes([(file["file_path"], at) for at in (-1, 2, 10, 63, 64, 2**32 + 1, 2**62)]))
    assert tally.rows(f"SELECT count(*) FROM '{tmp_path}'; SELECT sum(n) FROM '{tmp_path}'") == [[9], [43]]


@pytest.mark.parametrize("count", [0, 9, 200])
@pytest.mark.parametrize("deletes", [False, True])
def test_a_wrong_record_count_gives_no_wrong_sum(tally, tmp_path, count, deletes):
    table = Table(tmp_path, {"n": "long"})
    table.commit(table.data({"n": list(range(100))}) | {"record_count": count})
    if deletes:
        table.commit(table.equality_deletes({"n": [99]}))
    done = tally.run("--format", "csv", "-c", f"SELECT sum(n) AS s FROM '{tmp_path}'")
    assert (done.returncode, done.stdout) in [(1, ""), (0, f"s\n{4950 - 99 * deletes}\n")]


def test_equality_deletes_outlive_changes_to_their_columns(tally, tmp_path):
    """The first is widened and the second dropped. The third is newer than the data, which has its default."""
    table = Table(tmp_path, {"a": "int", "b": "string", "c": "long"}, version=3)
    table.commit(table.data({"a": [1, 2, 3, 4, 5], "b": ["x", "y", "z", None, "x"]}))
    table.commit(table.equality_deletes({"a": [1]}), table.equality_deletes({"b": ["y", None]}))
    a, _, c = table.metadata["schemas"][0]["fields"]
    later = {"type": "struct", "schema-id": 1, "fields": [a | {"type": "long"}, c | {"initial-default": 7}]}
    table.metadata |= {"schemas": [*table.metadata["schemas"], later], "current-schema-id": 1}
    table.commit(table.equality_deletes({"a": [3, 5], "c": [7, None]}))
    assert tally.rows(f"FROM '{tmp_path}'") == [[5, 7]]


@pytest.mark.parametrize("kind", ["geometry", "geography(srid:4326, spherical)"])
def test_a_bounding_box_does_not_bound_the_bytes_of_shapes(tally, tmp_path, kind):
    point, corner = struct.pack("<BIdd", 1, 1, 30, 10), [{"key": 2, "value": struct.pack("<dd", 30, 10)}]
    table = Table(tmp_path, {"n": "long", "g": kind}, version=3)
    table.commit(table.data({"n": [7], "g": [point]}, lower_bounds=corner, upper_bounds=corner))
    assert tally.rows(f"SELECT n FROM '{tmp_path}' WHERE g = unhex('{point.hex()}')") == [[7]]


def nested_table(folder):
    """Its one file is older than the field s.b, whose default is 7."""
    fields = [
        {"id": 3, "name": "a", "type": "long", "required": False},
        {"id": 4, "name": "b", "type": "long", "required": False, "initial-default": 7},
    ]
    table = Table(folder, {"n": "long", "s": {"type": "struct", "fields": fields}}, version=3)
    columns = [(1, "n", pa.int64()), struct_of(3, "a")]
    table.commit(table.file(*parquet(columns, {"n": [1, 2, 3], "s": [{"a": 1}, {"a": None}, None]})))
    return table


def struct_of(field_id, name):
    return 2, "s", pa.struct([pa.field(name, pa.int64(), metadata={"PARQUET:field_id": str(field_id)})])


@pytest.mark.parametrize(
    ("field_id", "name", "key", "left"),
    [(3, "a", {"a": 1}, [2, 3]), (3, "a", None, [1]), (4, "b", {"b": 7}, [3]), (4, "b", {"b": None}, [1, 2])],
)
def test_equality_deletes_by_a_nested_field(tally, tmp_path, field_id, name, key, left):
    table = nested_table(tmp_path)
    content = parquet([struct_of(field_id, name)], {"s": [key]})
    table.commit(table.file(*content, equality_ids=[field_id]) | {"content": EQUALITY_DELETES})
    assert tally.rows(f"SELECT list(n ORDER BY n) FROM '{tmp_path}'") == [[left]]


def test_equality_deletes_must_store_their_nested_field(tally, tmp_path):
    table = nested_table(tmp_path)
    content = parquet([struct_of(3, "a")], {"s": [{"a": 5}]})
    table.commit(table.file(*content, equality_ids=[4]) | {"content": EQUALITY_DELETES})
    assert 'lacks the field "b", by which it deletes' in tally.error(f"FROM '{tmp_path}'")


def test_only_an_added_file_inherits_a_sequence_number(tally, tmp_path):
    """With the third commit's number, the file would escape the second one's deletes."""
    table = Table(tmp_path, {"n": "long"})
    table.commit(file := table.data({"n": [1, 2]}))
    table.commit(table.equality_deletes({"n": [1]}))
    del file["sequence"]
    table.commit()
    assert "an existing file has no sequence number" in tally.error(f"FROM '{tmp_path}'")


def test_the_fields_of_manifests_go_by_id(tally, tmp_path):
    """Early releases of pyiceberg had this name for an entry's sequence number. Here all the others differ too."""

    def renamed(item):
        if isinstance(item, list):
            return [renamed(part) for part in item]
        return {f"data_{key}": renamed(part) for key, part in item.items()} if isinstance(item, dict) else item

    def write(schema, records, metadata):
        schema = json.loads(json.dumps(schema).replace('"name": "', '"name": "data_'))
        return plain_avro(schema, renamed(records), metadata)

    table = Table(tmp_path, {"n": "long"}, avro=write)
    table.commit(table.data({"n": [1, 2]}))
    table.commit(table.equality_deletes({"n": [1]}))
    table.commit(table.data({"n": [3]}))
    assert tally.rows(f"FROM '{tmp_path}' ORDER BY n") == [[2], [3]]


def test_the_fields_of_a_partition_go_by_id(tally, tmp_path):
    def write(schema, records, metadata):
        if metadata:
            schema["fields"][-1]["type"]["fields"][3]["type"]["fields"].reverse()
        return plain_avro(schema, records, metadata)

    table = Table(tmp_path, {"a": "long", "b": "long"}, [(name, "identity", "long") for name in "ab"], avro=write)
    table.commit(table.data({"a": [1], "b": [2]}, [1, 2]))
    assert tally.rows(f"FROM '{tmp_path}'") == [[1, 2]]


def test_a_time_needs_the_snapshot_log(tally, tmp_path):
    """The second snapshot was only staged, and so never was the table."""
    table = Table(tmp_path, {"n": "long"})
    first = table.commit(table.data({"n": [1]}))
    table.commit(table.data({"n": [2]}))
    metadata = table.metadata | {"current-snapshot-id": first, "refs": {}, "snapshot-log": []}
    (tmp_path / "metadata/v3.metadata.json").write_text(json.dumps(metadata))
    assert tally.rows(f"FROM '{tmp_path}'") == [[1]]
    assert "has no snapshot-log" in tally.error(f"FROM iceberg_scan('{tmp_path}', timestamp = '2026-02-01')")


@pytest.mark.parametrize("spelling", ["decimal(9,2)", "decimal( 9 , 2 )", "decimal (9, 2)"])
def test_a_type_may_have_spaces(tally, tmp_path, spelling):
    Table(tmp_path, {"d": spelling}).commit()
    assert tally.rows(f"DESCRIBE FROM '{tmp_path}'")[0][:2] == ["d", "DECIMAL(9,2)"]
