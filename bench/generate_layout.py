"""Write the benchmark's events again, as another writer or in other sizes. The dimensions are linked.

python bench/generate_layout.py LAYOUT EVENTS DIR
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import pyarrow.parquet as pq

from peer import quoted


def by_pyarrow(files: list[Path], out: Path, codec: str, pieces: int = 1) -> None:
    for file in files:
        table = pq.read_table(file)
        rows = -(-len(table) // pieces)
        for piece in range(pieces):
            path = out / f"{file.stem}-{piece:03}.parquet"
            pq.write_table(table.slice(piece * rows, rows), path, compression=codec, row_group_size=262_144)


def as_one_group(files: list[Path], out: Path) -> None:
    table = pq.read_table(files)
    pq.write_table(table, out / "all.parquet", compression="zstd", row_group_size=len(table))


def by_duckdb(files: list[Path], out: Path) -> None:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    for file in files:
        connection.execute(f"COPY (FROM {quoted(str(file))}) TO {quoted(str(out / file.name))}")


def by_polars(files: list[Path], out: Path) -> None:
    import polars

    for file in files:
        polars.read_parquet(file).write_parquet(out / file.name)


def by_spark(files: list[Path], out: Path) -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[*]").config("spark.ui.enabled", "false")
    with builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.memory", "4g").getOrCreate() as spark:
        spark.read.parquet(*map(str, files)).write.mode("overwrite").parquet(str(out))


# Each other writer has its own defaults.
WRITERS: dict[str, Callable[[list[Path], Path], None]] = {
    "snappy": partial(by_pyarrow, codec="snappy"),
    "uncompressed": partial(by_pyarrow, codec="none"),
    "small_files": partial(by_pyarrow, codec="zstd", pieces=125),
    "one_row_group": as_one_group,
    "by_duckdb": by_duckdb,
    "by_polars": by_polars,
    "by_spark": by_spark,
}


def main() -> None:
    layout, events, out = sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3])
    (out / "events").mkdir(parents=True)
    for table in ("users", "campaigns"):
        (out / table).symlink_to(events / table)
    WRITERS[layout](sorted((events / "events").glob("*.parquet")), out / "events")


if __name__ == "__main__":
    main()
