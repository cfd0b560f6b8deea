"""Run one query on another engine, in this process, and print its best time and its rows as JSON.

Standard input has the job. Importing the engine, opening a session and a first trivial query are not timed. Each run
has a new session, and is timed from naming the files to the last row.
"""

import datetime
import decimal
import json
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

# Runs are repeated only while they have taken less than this in all.
REPEAT_SECONDS = 2

# The standard's meaning of NULL, and no answer from a cache.
CLICKHOUSE_SETTINGS = (
    "join_use_nulls = 1, group_by_use_nulls = 1, joined_subquery_requires_alias = 0, use_query_condition_cache = 0, "
    "session_timezone = 'UTC'"
)

Rows = list[Any]
Runner = Callable[[str, dict[str, str]], Callable[[], Rows]]  # Runs a query, and gives a way to get its rows.


@dataclass
class Job:
    peer: str
    text: str  # A table is its name in braces.
    paths: dict[str, str]
    threads: int
    runs: int
    most_seconds: float  # for one run; 0 for no limit
    prelude: str = ""  # DuckDB's settings


def quoted(path: str) -> str:
    return "'" + path.replace("'", "''") + "'"


def fill(text: str, spell: Callable[[str], str]) -> str:
    return re.sub(r"\{(\w+)\}", lambda match: spell(match[1]), text)


def arrow_rows(table: Any) -> Rows:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def open_duckdb(job: Job) -> Runner:
    import duckdb

    config: dict[str, Any] = {
        "threads": job.threads,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    connection = duckdb.connect(config=config).execute(f"SET enable_progress_bar = false; {job.prelude}")

    def run(text: str, paths: dict[str, str]) -> Callable[[], Rows]:
        return connection.execute(fill(text, lambda name: quoted(paths[name]))).fetchall().copy

    return run


def open_clickhouse(job: Job) -> Runner:
    import chdb.session
    import pyarrow.ipc

    session = chdb.session.Session()
    session.query(f"SET max_threads = {job.threads}, max_parsing_threads = {job.threads}, {CLICKHOUSE_SETTINGS}")

    def run(text: str, paths: dict[str, str]) -> Callable[[], Rows]:
        sql = fill(text, lambda name: f"file({quoted(paths[name].replace(chr(92), 2 * chr(92)))}, Parquet)")
        result = session.query(sql, "Arrow")
        return lambda: arrow_rows(pyarrow.ipc.open_file(result.bytes()).read_all())

    return run


def open_datafusion(job: Job) -> Runner:
    os.environ["TOKIO_WORKER_THREADS"] = str(job.threads)
    import datafusion

    def run(text: str, paths: dict[str, str]) -> Callable[[], Rows]:
        context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(job.threads))
        for name, path in paths.items():
            context.register_parquet(name, path)
        table = context.sql(fill(text, str)).to_arrow_table()
        return lambda: arrow_rows(table)

    return run


def open_polars(job: Job) -> Runner:
    os.environ["POLARS_MAX_THREADS"] = str(job.threads)
    import polars

    def run(text: str, paths: dict[str, str]) -> Callable[[], Rows]:
        """The text is the name of one of its engines, a colon, and then SQL or a Python expression of lazy frames."""
        engine, _, query = fill(text, str).rpartition(":\n")
        frames = {name: polars.scan_parquet(path) for name, path in paths.items()}
        is_sql = query.lstrip().startswith(("SELECT", "WITH"))
        frame = polars.SQLContext(frames).execute(query) if is_sql else eval(f"({query})", {"pl": polars, **frames})
        result = frame.collect(engine=engine or "auto")
        return lambda: list(result.rows())

    return run


OPENERS = {"DuckDB": open_duckdb, "ClickHouse": open_clickhouse, "DataFusion": open_datafusion, "Polars": open_polars}


def plain(value: object) -> object:
    if isinstance(value, datetime.datetime):
        return str(value.replace(tzinfo=None))
    return float(value) if isinstance(value, decimal.Decimal) else str(value)


def main() -> None:
    job = Job(**json.load(sys.stdin))
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    OPENERS[job.peer](job)("SELECT 1", {})
    times: list[float] = []
    while len(times) < job.runs and sum(times) < REPEAT_SECONDS:
        run = OPENERS[job.peer](job)
        signal.setitimer(signal.ITIMER_REAL, job.most_seconds)
        start = time.perf_counter()
        rows = run(job.text, job.paths)
        times.append(time.perf_counter() - start)
        signal.setitimer(signal.ITIMER_REAL, 0)
    print(json.dumps({"seconds": min(times), "rows": rows()}, default=plain), flush=True)


if __name__ == "__main__":
    main()
