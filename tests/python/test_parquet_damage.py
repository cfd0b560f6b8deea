"""Files that are not what they should be give one clear error, and never a crash or a hang."""

import random
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import parquet_builder as build
from parquet_builder import BYTES, INT32, RLE_DICTIONARY, Chunk, data_page, dictionary_page, int32s, leaf, levels
from parquet_samples import nested_table, scalar_table


@pytest.fixture
def sound(tmp_path):
    pq.write_table(pa.table({"n": range(100)}), tmp_path / "sound.parquet")
    return (tmp_path / "sound.parquet").read_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "the file is empty"),
        (lambda data: b"a,b\n1,2\n3,4\n5,6\n", "not a Parquet file"),
        (lambda data: b"x", "not a Parquet file"),
        (lambda data: data[:4], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data[: len(data) // 2], "truncated"),
        (lambda data: b"PARE" + data[4:-4] + b"PARE", "encrypted"),
        (lambda data: data[:-8] + int32s(2**31 - 1) + b"PAR1", "larger than the file"),
        (lambda data: data[:-8] + int32s(20) + b"PAR1", "the footer is damaged"),
    ],
)
def test_whole_files(tally, tmp_path, sound, spoil, message):
    (tmp_path / "t.parquet").write_bytes(spoil(sound))
    error = tally.error(f"SELECT count(*) FROM '{tmp_path}/*.parquet'")
    assert f"'{tmp_path}/t.parquet': " in error
    assert message in error


NUMBERS = data_page(2, int32s(1, 2))
N = leaf("n", INT32)
TEXT = leaf("n", BYTES, converted=build.UTF8)
CODES = data_page(2, b"\2" + build.packed_run([0, 3], 2), RLE_DICTIONARY)
MILLIS = leaf("n", build.INT64, converted=build.TIMESTAMP_MILLIS)
TIME = leaf("n", INT32, converted=build.TIME_MILLIS)
INTERVAL = leaf("n", build.FIXED_BYTES, converted=build.INTERVAL) | {2: 12}
NARROW = leaf("n", INT32, converted=build.DECIMAL) | {7: 1, 8: 3}
WIDE = leaf("n", build.FIXED_BYTES, converted=build.DECIMAL) | {2: 9, 7: 0, 8: 20}
HUGE = build.thrift({1: 0, 2: 2**31 - 1, 3: 8, 5: {1: 2, 2: 0, 3: 3, 4: 3}}) + bytes(8)
FAULTS = [
    (N, Chunk(INT32, 2, [NUMBERS], {9: 10**9}), "outside the file"),
    (N, Chunk(INT32, 2, [NUMBERS], {7: 2**62}), "outside the file"),
    (N, Chunk(INT32, 2, [NUMBERS], {4: 3}), "LZO compression is not supported"),
    (N, Chunk(INT32, 2, [NUMBERS], {4: 99}), "unknown compression codec 99"),
    (N, Chunk(INT32, 2, [NUMBERS], {4: 6}), "damaged zstd data"),
    (N, Chunk(INT32, 2, [NUMBERS], outer={8: {1: {}}}), "encrypted"),
    (N, Chunk(INT32, 2, [NUMBERS], outer={1: "other.parquet"}), "in another file"),
    (N, Chunk(BYTES, 2, [NUMBERS]), "type is not the schema's"),
    (N, Chunk(INT32, 2, [HUGE], {4: 1}), "damaged page header"),
    (N, Chunk(INT32, 2, [NUMBERS[:-1]]), "damaged page header"),
    (N, Chunk(INT32, 2, [data_page(1, int32s(1))]), "do not hold the row group's 2 rows"),
    (N, Chunk(INT32, 2, [data_page(3, int32s(1, 2, 3))]), "do not hold the row group's 2 rows"),
    (N, Chunk(INT32, 2, [data_page(2, int32s(1))]), "damaged PLAIN values"),
    (N, Chunk(INT32, 2, [data_page(2, int32s(1, 2), encoding=77)]), "unknown encoding 77"),
    (N, Chunk(INT32, 2, [CODES]), "dictionary that is missing"),
    (N, Chunk(INT32, 2, [dictionary_page(3, int32s(1, 2, 3)), CODES]), "beyond the dictionary"),
    (N, Chunk(INT32, 2, [dictionary_page(2**30, int32s(1)), CODES]), "the dictionary is damaged"),
    (TEXT, Chunk(BYTES, 2, [data_page(2, build.strings(b"a") + int32s(-1))]), "damaged PLAIN values"),
    (TEXT, Chunk(BYTES, 2, [data_page(2, build.strings(b"\xc3", b"\xa9"))]), "not valid UTF-8"),
    (TEXT, Chunk(BYTES, 2, [dictionary_page(1, build.strings(b"\xed\xa0\x80")), CODES]), "not valid UTF-8"),
    (MILLIS, Chunk(build.INT64, 2, [data_page(2, int32s(0, 2**30, 0, 0))]), "out of range for TIMESTAMP"),
    (TIME, Chunk(INT32, 2, [data_page(2, int32s(0, -1))]), "out of range for TIME"),
    (TIME, Chunk(INT32, 2, [data_page(2, int32s(0, 86_400_001))]), "out of range for TIME"),
    (INTERVAL, Chunk(build.FIXED_BYTES, 2, [data_page(2, int32s(0, 0, 0, 0, -1, 0))]), "out of range for INTERVAL"),
    (NARROW, Chunk(INT32, 2, [data_page(2, int32s(999, -1000))]), "out of range for DECIMAL(3,1)"),
    (WIDE, Chunk(build.FIXED_BYTES, 2, [data_page(2, bytes(9) + (10**20).to_bytes(9))]), "range for DECIMAL(20,0)"),
    (leaf("n", INT32, build.OPTIONAL), Chunk(INT32, 2, [data_page(2, int32s(99))]), "definition levels"),
    (
        leaf("n", INT32, build.REPEATED),
        Chunk(INT32, 3, [data_page(3, levels([1, 0, 0], 1) + levels([0, 0, 0], 1))]),
        "damaged repetition",
    ),
]


@pytest.mark.parametrize(("column", "chunk", "message"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults_name_their_place(tally, tmp_path, column, chunk, message):
    path = build.write_file(tmp_path / "t.parquet", [column], 2, [chunk])
    error = tally.error(f"FROM '{path}'", settings={"memory_limit": "64MB"})
    assert f"'{path}': row group 0: column \"n\": " in error
    assert message in error


def test_a_row_count_that_no_column_confirms(tally, tmp_path):
    path = build.write_file(tmp_path / "t.parquet", [N], 2**60, [Chunk(INT32, 2, [NUMBERS])])
    assert "2 values for" in tally.error(f"SELECT count(*) FROM '{path}'")


def test_an_offset_index_that_miscounts(tally, tmp_path):
    chunk = Chunk(INT32, 4, [NUMBERS, NUMBERS], first_rows=[0, 1])
    path = build.write_file(tmp_path / "t.parquet", [N], 4, [chunk])
    assert "the page index disagrees" in tally.error(f"SET batch_size = 1; FROM '{path}' WHERE file_row_number = 2")


@pytest.mark.parametrize(
    "texts",
    [
        [b"\x80"],
        [b"a\xc3"],
        [b"\xc0\xaf"],
        [b"\xe0\x9f\xbf"],
        [b"\xf0\x8f\xbf\xbf"],
        [b"\xf4\x90\x80\x80"],
        [b"\xf5\x80\x80\x80"],
        [b"ab\xf0\x9f\x98"],
        ["é".encode() * 40 + b"\xa9"],
        [b"\xc3", b"\xa9"],
        [b"\xc3", b"a" * 0xA9],  # The second length completes the first string's character.
    ],
)
@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_that_is_not_utf8(tally, tmp_path, texts, encoding):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"bad": texts}), path, use_dictionary=False, column_encoding=encoding)
    assert "not valid UTF-8" in tally.error(f"SELECT bad FROM read_parquet('{path}', binary_as_string = true)")


def test_text_at_the_edges_of_utf8(tally, tmp_path):
    texts = [chr(code) for code in (0x7F, 0x80, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF)]
    pq.write_table(pa.table({"t": texts}), tmp_path / "t.parquet", use_dictionary=False)
    for batch_size in (1, 2048):
        assert tally.rows(f"FROM '{tmp_path}/t.parquet'", settings={"batch_size": batch_size}) == [[t] for t in texts]


def test_leaves_that_disagree(tally, tmp_path):
    pages = [data_page(n, levels([0] + [1] * (n - 1), 1) + levels([1] * n, 1) + int32s(*range(n))) for n in (3, 2)]
    schema = [build.group("l", 2, build.REPEATED), leaf("a", INT32), leaf("b", INT32)]
    path = build.write_file(tmp_path / "t.parquet", schema, 1, [Chunk(INT32, 3, pages[:1]), Chunk(INT32, 2, pages[1:])])
    assert 'column "l.b": the levels of its leaves disagree' in tally.error(f"FROM '{path}'")


def test_checksums(tally, tmp_path):
    path = tmp_path / "t.parquet"
    table = pa.table({"a": ["first", "second"], "b": ["third", "fourth"]})
    pq.write_table(table, path, compression="none", write_page_checksum=True, write_statistics=False, row_group_size=1)
    path.write_bytes(path.read_bytes().replace(b"fourth", b"fourty"))
    error = tally.error(f"FROM '{path}'")
    assert 'row group 1: column "b"' in error
    assert "fails its checksum" in error
    assert tally.rows(f"SELECT a FROM '{path}'") == [["first"], ["second"]]


DELTAS = {"i64": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY", "bytes": "DELTA_LENGTH_BYTE_ARRAY"}
VICTIMS = {
    "scalars": (
        scalar_table,
        {"compression": "none", "write_page_index": True, "bloom_filter_options": {"id": {"ndv": 9}}},
    ),
    "encoded": (scalar_table, {"compression": "none", "use_dictionary": False, "column_encoding": DELTAS}),
    "nested": (nested_table, {"compression": "none", "dictionary_pagesize_limit": 50, "write_batch_size": 5}),
    "compressed": (nested_table, {"compression": "snappy", "data_page_version": "2.0", "write_page_index": True}),
}


@pytest.mark.parametrize("rounds", [60, pytest.param(1500, marks=pytest.mark.long)])
@pytest.mark.parametrize("victim", VICTIMS)
def test_random_damage(tally, tmp_path, victim, rounds):
    make_table, options = VICTIMS[victim]
    pq.write_table(make_table(30, 0.2), tmp_path / "sound.parquet", max_rows_per_page=10, store_schema=False, **options)
    sound = (tmp_path / "sound.parquet").read_bytes()

    def attempt(seed):
        rng, data, path = random.Random(seed), bytearray(sound), tmp_path / f"{seed}.parquet"
        for at in rng.sample(range(len(data)), rng.choice([1, 2, 5, 20])):
            data[at] = rng.choice([0, 0x7F, 0xFF, data[at] ^ 1 << rng.randrange(8), rng.randrange(256)])
        path.write_bytes(data)
        settings = f"SET memory_limit = '256MB'; SET batch_size = {rng.choice([3, 2048])};"
        pruned, grouped = (
            f"FROM '{path}' WHERE id = 25",
            f"SELECT id, b, count(c) FROM '{path}' t(id, b, c) GROUP BY ALL",
        )
        done = tally.run("-c", f"{settings} {rng.choice([pruned, grouped])}; FROM '{path}'")
        assert done.returncode in (0, 1), f"seed {seed}: {done.stderr[:3000]}"
        path.unlink()
        return done.returncode

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(attempt, range(rounds))) == {0, 1}
