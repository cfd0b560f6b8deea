"""Paimon's metadata: the public tables, snapshots, paths, pruning, changes of schema, refusals and damage."""

import datetime
import functools
import http.server
import json
import random
import shutil
import threading
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES, SHARED
from paimon_builder import Table

LAKE = SHARED / "data/lake"
needs_shared = pytest.mark.skipif(not LAKE.exists(), reason="the public tables are absent")
PAIR = {"k": "INT", "v": "STRING"}
PUBLIC_FILTERS = {
    "append_partitioned_bucketed": ["f1 = 10", "f2 = 1", "f2 IN (0, 2) AND f1 > 10"],
    "append_schema_evolution": ["key0 = 0", "k > 20", "c > 60", "a < 30", "e IS NULL"],
    "append_schema_casts": ["f3 > 120", "f4 < '1970-01-02'", "f2 > 22.2", "f6 IS NULL", "NOT f0", "f1 LIKE '%031'"],
    "append_all_types": ["tiny_value < 0", "decimal_value > 1", "ts_value > '2020-01-01'", "float_value > 1"],
    "append_timestamps": ["ts_sec > '1970-01-01 00:00:01'", "ts_tz_micro IS NULL", "ts_nano > '1970-01-01'"],
    "pk_merge_on_read": ["f3 < 15", "f3 > 18", "f0 = 'Alex'", "f2 = 0", "f2 = 1 AND f1 = 10"],
    "pk_sequence_field_casts": ["v0 < 100", "v1 = 'true'", "k0 = 1", "v2 IS NULL", "s1 = 'apple'"],
    "pk_partial_update": ["v0 IS NULL", "k0 = 1", "v1 IS NOT NULL AND v0 IS NOT NULL"],
    "pk_first_row": ["f3 > 12", "f2 = 1"],
    "pk_dv_level0": ["f3 > 12", "f2 = 0"],
    "pk_dv_09": ["f3 > 12", "f0 > 'B'"],
    "pk_dv_index_in_bucket_dir": ["f3 > 12", "f1 = 10"],
}


def public(name, options=""):
    return f"paimon_scan('{LAKE}/paimon/{name}'{options})"


def files(tally, sql):
    counters = tally.counters(sql)
    return counters["files_read"], counters["files_pruned"]


@needs_shared
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", PUBLIC_FILTERS)
def test_public_tables_filter_as_a_copy_does(tally, name, mode):
    checks = [
        f"SELECT (SELECT list(t ORDER BY t) FROM {public(name)} t WHERE {condition})"
        f" IS NOT DISTINCT FROM (SELECT list(t ORDER BY t) FROM copied t WHERE {condition});"
        for condition in PUBLIC_FILTERS[name]
    ]
    sql = f"CREATE TABLE copied AS FROM '{LAKE}/paimon/{name}/'; SELECT count(*) FROM {public(name)};"
    count = len((LAKE / f"rows/paimon/{name}.jsonl").read_text().splitlines())
    assert tally.rows(sql + "".join(checks), **MODES[mode]) == [[count]] + [[True]] * len(checks)


@needs_shared
@pytest.mark.parametrize("mode", MODES)
def test_vectors_give_what_the_compaction_after_them_does(tally, mode):
    sql = "SELECT count(*), sum(id), sum(score) FROM {};"
    both = "".join(sql.format(public("pk_paimon2_btree", f", snapshot_id = {number}")) for number in (4, 5))
    assert tally.rows(both, **MODES[mode]) == [[2001, 2004993, 9082]] * 2


@needs_shared
def test_public_tables_are_pruned_and_counted_from_metadata(tally):
    assert files(tally, f"FROM {public('append_alltypes_7300')} WHERE month = 3") == (4, 8)
    assert tally.counters(f"SELECT count(*) FROM {public('append_alltypes_7300')}")["bytes_read"] == 0
    assert tally.rows(f"SELECT DISTINCT f2 FROM {public('pk_merge_on_read')} WHERE f2 IN (0, 1) ORDER BY 1") == [
        [0],
        [1],
    ]
    assert "ORC" in tally.error(f"FROM {public('append_orc_manifests_09')}")


@pytest.fixture
def history(tmp_path):
    table = Table(tmp_path / "t", PAIR)
    first = table.write([(1, "a")])
    table.commit().write([(2, "b")])
    table.commit().alter({"k": "INT", "w": "STRING"})
    table.remove(first)
    return table.commit()


def test_time_travel(tally, history):
    def at(option):
        return f"FROM paimon_scan('{history.path}', {option})"

    assert tally.output(f"FROM {history}") == '{"k":2,"w":"b"}\n'
    assert tally.output(at("snapshot_id = 1")) == '{"k":1,"v":"a"}\n'
    assert tally.rows(at("timestamp = '1970-01-01 00:00:02'")) == [[1, "a"], [2, "b"]]
    assert tally.rows(at("timestamp = '1970-01-01 00:00:01.9999'")) == [[1, "a"]]
    (history.path / "snapshot/snapshot-1").unlink()
    assert "has no snapshot 1" in tally.error(at("snapshot_id = 1"))
    assert "no snapshot as old as" in tally.error(at("timestamp = '1970-01-01 00:00:01.5'"))
    assert tally.rows(f"SELECT snapshot_id, schema_id, commit_time FROM paimon_snapshots('{history.path}')") == [
        [2, 0, "1970-01-01 00:00:02+00:00"],
        [3, 1, "1970-01-01 00:00:03+00:00"],
    ]


@pytest.mark.parametrize("hint", ["1", "99", "nonsense"])
def test_the_hint_does_not_choose_the_snapshot(tally, history, hint):
    (history.path / "snapshot/LATEST").write_text(hint)
    (history.path / "snapshot/snapshot-4.tmp").write_text("{")
    assert tally.rows(f"FROM '{history.path}'") == [[2, "b"]]


def test_snapshots_are_probed_where_nothing_can_be_listed(tally, history):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=history.path.parent)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url, env = f"http://127.0.0.1:{server.server_port}/t", {"no_proxy": "127.0.0.1"}
        (history.path / "snapshot/snapshot-1").unlink()
        assert "no hint leads to one" in tally.error(f"FROM paimon_scan('{url}')", env=env)
        (history.path / "snapshot/LATEST").write_text("2")
        assert tally.output(f"FROM '{url}'", env=env) == '{"k":2,"w":"b"}\n'
        assert tally.rows(f"SELECT snapshot_id FROM paimon_snapshots('{url}')", env=env) == [[2], [3]]
        server.shutdown()


def test_a_table_without_a_commit_is_empty(tally, tmp_path):
    table = Table(tmp_path / "t", PAIR, key=["k"])
    table.write([(1, "uncommitted")])
    (table.path / "snapshot").rmdir()
    assert tally.rows(f"SELECT count(*), max(v) FROM '{table.path}'; FROM paimon_snapshots('{table.path}')") == [
        [0, None]
    ]
    assert "is not a Paimon table" in tally.error(f"FROM paimon_scan('{tmp_path}')")


def test_a_file_that_moves_or_is_entered_again_is_read_once(tally, tmp_path):
    table = Table(tmp_path / "t", PAIR, key=["k"])
    moved, indexed = table.write([(1, "a")]), table.write([(2, "b")])
    table.commit().pending += [{**moved, "_FILE": {**moved["_FILE"], "_LEVEL": 3}}, indexed]
    table.remove(moved)
    table.remove(indexed)
    table.write([(3, "postponed")], bucket=-2)
    assert tally.rows(f"FROM {table.commit()}") == [[1, "a"], [2, "b"]]


@pytest.mark.parametrize(
    ("kind", "stored", "options", "directory", "shown"),
    [
        ("STRING", "a/b:c%é d", {}, "p=a%2Fb%3Ac%25é d", "a/b:c%é d"),
        ("STRING", " \t", {}, "p=__DEFAULT_PARTITION__", " \t"),
        ("STRING", None, {"partition.default-name": "none"}, "p=none", None),
        ("INT", -7, {"data-file.path-directory": "data"}, "data/p=-7", -7),
        ("DATE", 19000, {}, "p=19000", "2022-01-08"),
        ("DATE", 19000, {"partition.legacy-name": "false"}, "p=2022-01-08", "2022-01-08"),
        ("TIMESTAMP(3)", 60000, {}, "p=1970-01-01T00%3A01", "1970-01-01 00:01:00"),
        ("TIMESTAMP(3)", 1500, {}, "p=1970-01-01T00%3A00%3A01.500", "1970-01-01 00:00:01.500000"),
        ("TIMESTAMP(0)", 0, {"partition.legacy-name": "false"}, "p=1970-01-01 00%3A00%3A00", "1970-01-01 00:00:00"),
        ("DECIMAL(5, 2)", -50, {}, "p=-0.50", -0.5),
        ("BOOLEAN", 1, {}, "p=true", True),
        ("DOUBLE", 1e7, {}, "p=1.0E7", 1e7),
    ],
)
def test_partition_directories(tally, tmp_path, kind, stored, options, directory, shown):
    table = Table(tmp_path / "t", {"k": "INT", "p": kind}, partition=["p"], options=options)
    pq.write_table(pa.table({"k": pa.array([1], pa.int32())}), table.add(1, {"p": [stored]}, directory=directory)[0])
    assert tally.rows(f"FROM {table.commit()}") == [[1, shown]]


def test_external_paths_obey_the_access_setting(tally, tmp_path):
    table = Table(tmp_path / "t", PAIR)
    table.write([(1, "a")])["_FILE"]["_EXTERNAL_PATH"] = f"file:{tmp_path}/outside/data-1.parquet"
    (table.path / "bucket-0").rename(tmp_path / "outside")
    assert tally.rows(f"FROM {table.commit()}") == [[1, "a"]]
    assert "outside/data-1.parquet" in tally.error(f"SET allowed_paths = ['{table.path}']; FROM {table}")


def test_pruning(tally, tmp_path):
    table = Table(tmp_path / "t", {"p": "INT", "n": "INT", "s": "STRING"}, partition=["p"])
    table.write([(1, 1, "apple"), (1, 5, "banana split")])
    table.write([(1, 10, None)])
    table.commit().alter({"s": "STRING", "p": "INT", "m": "BIGINT", "n": "INT"}, ids=[2, 0, 1, 3])
    path, _ = table.add(1, {"n": [7], "p": [2]})
    pq.write_table(pa.table({"s": ["z"], "m": [2**40], "n": pa.array([7], pa.int32())}), path)
    table.commit()
    for condition, rows, read in [
        ("m = 10", 1, 2),
        ("n = 7", 1, 1),
        ("n = 8", 0, 0),
        ("n IS NULL", 3, 2),
        ("p = 1 AND s > 'banana'", 1, 1),
        ("p = 1 AND s IS NULL", 1, 1),
    ]:
        assert len(tally.rows(f"FROM {table} WHERE {condition}")) == rows
        assert files(tally, f"FROM {table} WHERE {condition}")[0] <= read
    (table.path / "manifest/manifest-1").unlink()
    assert files(tally, f"FROM {table} WHERE p = 2") == (1, 2)


def test_grouping_by_buckets_is_direct_unless_they_were_rescaled(tally, tmp_path):
    options = {"bucket": "4", "bucket-key": "k", "bucket-function.type": "mod"}
    table = Table(tmp_path / "t", {"p": "INT", "k": "INT"}, partition=["p"], options=options)

    def fill(partition, count):
        table.options["bucket"] = str(count)
        for bucket in range(count):
            table.write([(partition, k) for k in range(bucket, 48, count)], bucket=bucket)
        table.commit()

    def is_direct(keys, groups):
        sql = f"SELECT {keys}, count(*) FROM {table} GROUP BY ALL"
        assert len(tally.rows(sql, threads=2)) == groups
        return "Aggregate direct" in tally.output(f"EXPLAIN {sql}", threads=2)

    for partition in range(4):
        fill(partition, 4)
    assert is_direct("k", 48)
    assert is_direct("p", 4)
    fill(4, 3)
    assert not is_direct("k", 48)
    assert is_direct("p, k", 240)
    assert tally.rows(f"SELECT count(*) FROM {table} WHERE k = 5") == [[5]]


MOMENT = datetime.datetime.fromisoformat("1969-12-31 23:59:58.120")
CASTS = [
    ("INT", pa.int32(), [383, None], "TINYINT", [127, None]),
    ("INT", pa.int32(), [0, -2], "BOOLEAN", [False, True]),
    ("INT", pa.int32(), [12345], "VARCHAR(3)", ["123"]),
    ("BIGINT", pa.int64(), [61], "TIMESTAMP(3)", ["1970-01-01 00:01:01"]),
    ("DOUBLE", pa.float64(), [-1.9, 1e30, float("nan")], "INT", [-1, 2**31 - 1, 0]),
    ("DOUBLE", pa.float64(), [100.0, 0.001, 1.5e-4, -1234567.5], "STRING", ["100.0", "0.001", "1.5E-4", "-1234567.5"]),
    ("DOUBLE", pa.float64(), [1.005, 1000.0], "DECIMAL(4, 2)", [1.01, None]),
    ("DECIMAL(5, 2)", pa.decimal128(5, 2), [Decimal("-1.55"), Decimal(100)], "DECIMAL(3, 1)", [-1.6, None]),
    ("DECIMAL(5, 2)", pa.decimal128(5, 2), [Decimal("-1.55")], "BIGINT", [-1]),
    ("STRING", pa.string(), ["-12.9", "+3"], "INT", [-12, 3]),
    ("STRING", pa.string(), ["é", "éééé"], "CHAR(3)", ["é  ", "ééé"]),
    ("STRING", pa.string(), ["a"], "BINARY(2)", ["0x6100"]),
    ("STRING", pa.string(), ["2020-02-03", "1"], "DATE", ["2020-02-03", "1970-01-02"]),
    ("STRING", pa.string(), ["2020-02-03 04:05:06.789"], "TIMESTAMP(0)", ["2020-02-03 04:05:06"]),
    ("TIMESTAMP(3)", pa.timestamp("ms"), [MOMENT], "STRING", ["1969-12-31 23:59:58.120"]),
    ("TIMESTAMP(3)", pa.timestamp("ms"), [MOMENT], "TIMESTAMP(0)", ["1969-12-31 23:59:58"]),
    ("TIMESTAMP(3)", pa.timestamp("ms"), [MOMENT], "DATE", ["1969-12-31"]),
    ("TIMESTAMP(3)", pa.timestamp("ms"), [MOMENT], "TIME(3)", ["23:59:58.120000"]),
    ("TIME(3)", pa.time32("ms"), [MOMENT.time()], "STRING", ["23:59:58.12"]),
]


@pytest.mark.parametrize(("old", "arrow_type", "stored", "new", "expected"), CASTS)
def test_casts_at_the_top_and_within_lists_and_rows(tally, tmp_path, old, arrow_type, stored, new, expected):
    def columns(kind, name):
        row = {"type": "ROW", "fields": [{"id": 9, "name": name, "type": {"type": "ARRAY", "element": kind}}]}
        return {"x": kind, "r": row}

    table = Table(tmp_path / "t", columns(old, "before"))
    rows = pa.array([{"before": [value]} for value in stored], pa.struct({"before": pa.list_(arrow_type)}))
    pq.write_table(pa.table({"x": pa.array(stored, arrow_type), "r": rows}), table.add(len(stored))[0])
    table.commit().alter(columns(new, "after"))
    assert tally.rows(f"FROM {table}") == [[value, {"after": [value]}] for value in expected]


def test_statistics_from_before_a_cast_do_not_prune(tally, tmp_path):
    table = Table(tmp_path / "t", PAIR)
    table.write([(383, "9"), (384, "10")])
    table.commit().alter({"k": "TINYINT", "v": "INT"})
    assert tally.rows(f"FROM {table} WHERE k = 127; FROM {table} WHERE v = 10") == [[127, 9], [-128, 10]]
    table.alter({"k": "DATE", "v": "BOOLEAN"})
    assert "from INTEGER to DATE is not supported" in tally.error(f"SELECT k FROM {table}")
    assert "does not convert to BOOLEAN" in tally.error(f"SELECT v FROM {table}")


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("merge-engine", "aggregation"),
        ("fields.v.aggregate-function", "max"),
        ("fields.default-aggregate-function", "max"),
        ("fields.v.map.storage-layout", "shared-shredding"),
        ("fields.v.default-value", "none"),
        ("blob.stored-descriptor-fields", "v"),
        ("log.scan.timestamp-millis", "1"),
        ("data-evolution.enabled", "TRUE"),
        ("scan.fallback-branch", "old"),
        ("sequence.snapshot-ordering", "true"),
        ("pk-clustering-override", "true"),
        ("type", "format-table"),
    ],
)
def test_options_are_refused_by_name(tally, tmp_path, option, value):
    table = Table(tmp_path / "t", PAIR, key=["k"], options={option: value})
    assert f"schema-0': the option '{option}' = '{value}' is not supported" in tally.error(f"FROM '{table.path}'")


def test_other_formats_and_types_are_refused_by_name(tally, tmp_path):
    table = Table(tmp_path / "t", PAIR)
    table.write([(1, "a")])["_FILE"]["_FILE_NAME"] = "data-1.orc"
    assert "format 'orc' are not supported" in tally.error(f"SELECT count(*) FROM {table.commit()}")
    table.alter({"k": "INT", "v": "BLOB"})
    assert "the type BLOB" in tally.error(f"FROM {table}")


METADATA = ["schema/schema-0", "snapshot/snapshot-2", "index/index-0"]
METADATA += [f"manifest/{name}" for name in ("base-2", "delta-2", "manifest-1", "index-2")]


@pytest.fixture
def layered(tmp_path):
    options = {"deletion-vectors.enabled": "true", "deletion-vectors.merge-on-read": "true"}
    table = Table(tmp_path / "t", {"p": "STRING", **PAIR}, key=["k"], partition=["p"], options=options)
    table.delete_rows(table.write([("a long partition", k, "old value") for k in range(4)], level=1), [1])
    table.commit().write([("a long partition", 2, "new")])
    return table.commit()


@pytest.mark.parametrize("name", METADATA)
def test_a_missing_or_cut_file_is_named(tally, layered, name):
    path = layered.path / name
    path.write_bytes(path.read_bytes()[:-3])
    assert name in tally.error(f"FROM {layered}")
    if name.startswith(("manifest", "index")):
        path.unlink()
        assert name in tally.error(f"FROM {layered}")


@pytest.mark.parametrize("name", METADATA)
@pytest.mark.parametrize("rounds", [6, pytest.param(150, marks=pytest.mark.long)])
def test_changed_bytes_never_crash(tally, layered, name, rounds):
    path, rng = layered.path / name, random.Random(name)
    whole = path.read_bytes()
    for _ in range(rounds):
        damaged = bytearray(whole)
        damaged[-rng.randint(1, min(len(whole), 330))] = rng.choice([0, 1, 0x31, 0x7F, 0x88, 0xFF])
        path.write_bytes(damaged)
        done = tally.run("-c", f"FROM {layered} WHERE v > 'a'")
        assert done.returncode == 0 or (done.returncode == 1 and done.stderr)


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("_MIN_KEY", b"\0\0\0\1", "manifest-1': an entry has no valid _MIN_KEY"),
        ("_ROW_COUNT", -1, "manifest-1': an entry has no valid _ROW_COUNT"),
        ("_ROW_COUNT", 5, "data-1.parquet' has 1 rows"),
        ("_SCHEMA_ID", 7, "schema-7"),
    ],
)
def test_impossible_entries(tally, tmp_path, field, value, message):
    table = Table(tmp_path / "t", PAIR, key=["k"])
    table.write([(1, "a")])["_FILE"][field] = value
    assert message in tally.error(f"FROM {table.commit()}")


def test_a_snapshot_without_its_manifests_is_an_error(tally, history):
    path = history.path / "snapshot/snapshot-3"
    shutil.copy(history.path / "manifest/base-1", history.path / "manifest/manifest-3")
    assert "manifest-3' has fewer entries" in tally.error(f"FROM {history}")
    path.write_text(json.dumps({**json.loads(path.read_text()), "deltaManifestList": None}))
    assert "snapshot-3': the snapshot has no valid deltaManifestList" in tally.error(f"FROM {history}")
