"""Write the benchmark's seeded tables as Parquet: events, users and campaigns with pyarrow, documents with DuckDB.

python bench/generate.py DIR [--rows N] [--seed N] [--codec NAME] [--skew X] [--docs]
"""

import argparse
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

FILES = 8
START = np.datetime64("2026-01-01T00:00:00", "us")
DAYS_PER_FILE = 4
EVENT_TYPES = [
    "view",
    "click",
    "search",
    "scroll",
    "cart",
    "share",
    "rate",
    "signup",
    "checkout",
    "purchase",
    "refund",
    "error",
]
DEVICES = ["android", "ios", "web", "tv", "watch", "kiosk"]
DOCUMENTS = """SELECT id, {{'kind': kind, 'seq': id, 'actor': actor, 'items': items, 'note': note,
    'profile': {{'age': age, 'address': {{'zip': {zip}, 'city': city, 'rank': rank}}}},
    'client': {{'os': os, 'build': rank * 31 + 7, 'locale': left(city, 2)}}}}{cast} AS payload
    FROM flat WHERE {where}"""


class Source:
    """Seeded columns with the long tails of real event data."""

    def __init__(self, seed: int, skew: float) -> None:
        self.rng = np.random.default_rng(seed)
        self.skew = skew

    def ranks(self, rows: int, distinct: int) -> np.ndarray:
        return (self.rng.random(rows) ** self.skew * distinct).astype(np.int64)

    def pick(self, rows: int, words: pa.Array) -> pa.Array:
        return words.take(self.ranks(rows, len(words)))

    def lists(self, rows: int, words: pa.Array, shortest: int, longest: int, nulls: float) -> pa.Array:
        missing = self.rng.random(rows) < nulls
        lengths = np.where(missing, 0, self.rng.integers(shortest, longest + 1, rows))
        offsets = np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, self.pick(int(offsets[-1]), words), mask=pa.array(missing))

    def words(self, prefix: str, count: int, longest: int) -> pa.Array:
        letters = np.array(list("abcdefghijklmnopqrstuvwxyz"))
        stems = ("".join(self.rng.choice(letters, self.rng.integers(2, longest))) for _ in range(count))
        return pa.array([f"{prefix}{stem}{i}" for i, stem in enumerate(stems)])


def scatter(ranks: np.ndarray) -> np.ndarray:
    """Spread ranks one-to-one over 62 bits, so that no id can serve as an array index."""
    return ((ranks.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) & np.uint64(2**62 - 1)).astype(np.int64)


def write_events(out: Path, src: Source, total: int, codec: str) -> None:
    rows, users = total // FILES, total // 5
    countries, tags = src.words("", 200, 9), src.words("", 5000, 16)
    pages = src.words("https://shop.example/p/", 100_000, 30)
    span = DAYS_PER_FILE * 86_400_000_000
    for part in range(FILES):
        ts = START + (part * span + np.sort(src.rng.integers(0, span, rows))).astype("timedelta64[us]")
        table = pa.table(
            {
                "event_id": np.arange(part * rows, (part + 1) * rows),
                "ts": ts,
                "event_day": ts.astype("datetime64[D]"),
                "user_id": scatter(src.ranks(rows, users)),
                "session_id": pc.cast(pa.array(scatter(src.rng.integers(0, total // 2, rows))), pa.string()),
                "country": src.pick(rows, countries),
                "device": src.pick(rows, pa.array(DEVICES)),
                "event_type": src.pick(rows, pa.array(EVENT_TYPES)),
                "campaign_id": pa.array(src.ranks(rows, 5000).astype(np.int32), mask=src.rng.random(rows) < 0.2),
                "page": src.pick(rows, pages),
                "amount": np.round(src.rng.gamma(2.0, 20.0, rows), 2),
                "qty": src.rng.integers(1, 21, rows).astype(np.int32),
                "tags": src.lists(rows, tags, 0, 8, nulls=0.02),
                "categories": src.lists(rows, pa.array(np.arange(300, dtype=np.int32) * 7), 1, 4, nulls=0.0),
            }
        )
        pq.write_table(
            table,
            out / "events" / f"part-{part}.parquet",
            compression=codec,
            row_group_size=262_144,
            write_page_index=True,
            sorting_columns=[pq.SortingColumn(0)],
        )


def write_dimensions(out: Path, src: Source, total: int, codec: str) -> None:
    users = total // 5
    pq.write_table(
        pa.table(
            {
                "user_id": scatter(src.rng.permutation(users)),
                "plan": src.pick(users, pa.array(["free", "plus", "team", "enterprise"])),
                "segments": src.lists(users, src.words("", 400, 12), 0, 4, nulls=0.05),
            }
        ),
        out / "users" / "part-0.parquet",
        compression=codec,
        row_group_size=262_144,
    )
    pq.write_table(
        pa.table(
            {
                "campaign_id": np.arange(4500, dtype=np.int32),
                "channel": src.pick(4500, src.words("", 12, 9)),
                "topics": src.lists(4500, src.words("", 60, 12), 1, 3, nulls=0.0),
            }
        ),
        out / "campaigns" / "part-0.parquet",
        compression=codec,
    )


def write_docs(out: Path, src: Source, total: int, codec: str) -> None:
    """The same payloads as shredded Variants and as plain structs. In the last file's second half, one zip in 50 is a
    string in the Variant, which leaves it beside the shredded leaf, and NULL in the struct."""
    rows = total // 2 // FILES
    cities, skus, notes = src.words("", 2000, 12), src.words("sku-", 20_000, 6), src.words("", 50_000, 40)
    is_odd = f"id >= {FILES * rows - rows // 2} AND id % 50 = 0"
    writer = duckdb.connect(
        config={"threads": 1, "autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    for part in range(FILES):
        items = src.lists(rows, skus, 0, 4, nulls=0.0)
        count = len(items.values)
        fields = [items.values, pa.array(src.rng.integers(1, 6, count)), pa.array(src.rng.integers(50, 20_000, count))]
        flat = {
            "id": np.arange(part * rows, (part + 1) * rows),
            "kind": src.pick(rows, pa.array(EVENT_TYPES)),
            "actor": scatter(src.ranks(rows, total // 25)),
            "zip": 10_000 + src.ranks(rows, 40_000),
            "city": src.pick(rows, cities),
            "rank": src.rng.integers(0, 100, rows),
            "age": pa.array(src.rng.integers(16, 90, rows), mask=src.rng.random(rows) < 0.1),
            "os": src.pick(rows, pa.array(DEVICES)),
            "note": src.pick(rows, notes),
            "items": pa.ListArray.from_arrays(
                items.offsets, pa.StructArray.from_arrays(fields, ["sku", "qty", "cents"])
            ),
        }
        writer.register("flat", pa.table(flat))
        for table, cast, odd_zip in (("docs", "::VARIANT", "'n/a'"), ("docs_plain", "", "NULL")):
            usual = DOCUMENTS.format(zip="zip", cast=cast, where=f"NOT ({is_odd})")
            odd = DOCUMENTS.format(zip=odd_zip, cast=cast, where=is_odd)
            path = str(out / table / f"part-{part}.parquet").replace("'", "''")
            writer.execute(
                f"COPY ({usual} UNION ALL {odd} ORDER BY id) TO '{path}' (COMPRESSION {codec}, ROW_GROUP_SIZE 61440)"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--codec", default="zstd")
    parser.add_argument("--skew", type=float, default=3.0, help="1 is uniform; higher is more skewed")
    parser.add_argument("--docs", action="store_true", help="write half as many documents instead of the events")
    args = parser.parse_args()
    for table in ("docs", "docs_plain") if args.docs else ("events", "users", "campaigns"):
        (args.out / table).mkdir(parents=True, exist_ok=True)
    source = Source(args.seed, args.skew)
    for write in [write_docs] if args.docs else [write_events, write_dimensions]:
        write(args.out, source, args.rows, args.codec)


if __name__ == "__main__":
    main()
