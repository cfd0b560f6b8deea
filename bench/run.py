"""Run the benchmark's queries on Tally and DuckDB side by side, and print the tables of docs/performance.md.

    python bench/run.py [FAMILY-OR-NAME ...] [--data DIR] [--threads N] [--runs N]

The engines take turns on a warm page cache, and the best run counts. Exit status 1 means a wrong answer.
"""

import argparse
import itertools
import os
import re
import shutil
import statistics
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from measure import Run, run_duckdb, run_tally, same_answer

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"
START_UP_RUNS = 200
EVENT_TABLES = ("events", "users", "campaigns")
DOCUMENT_TABLES = ("docs", "docs_plain")
TEXT_FILES = {"events_csv": "events.csv", "events_json": "events.jsonl"}
OUTPUT = BUILD / "bench-output.parquet"
TPCHGEN = Path(sys.executable).with_name("tpchgen-cli")


@dataclass
class Query:
    sql: str
    peer_spellings: list[str]
    check: str | None  # For a COPY: a query of its output, which DuckDB runs to get the answer.


@dataclass
class Result:
    tally: Run
    duckdb: Run
    one_thread: Run

    @property
    def speed(self) -> float:
        return self.duckdb.seconds / self.tally.seconds

    @property
    def scaling(self) -> float:
        return self.one_thread.seconds / self.tally.seconds


def generate_if_absent(data: Path, command: list[str | Path]) -> None:
    """In another process, whose memory would otherwise count towards every child's peak."""
    if not data.exists():
        print(f"writing {data}", file=sys.stderr)
        unfinished = data.with_name(data.name + ".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        subprocess.run([*command, unfinished], check=True)
        unfinished.rename(data)


def with_paths(sql: str, args: argparse.Namespace) -> str:
    """Put its files in the place of each table's name in braces, writing them if need be."""

    def path_of(match: re.Match[str]) -> str:
        if match[1] in EVENT_TABLES:
            generate_if_absent(args.data, [sys.executable, BENCH / "generate.py"])
            path = args.data / match[1] / "*.parquet"
        elif match[1] in DOCUMENT_TABLES:
            generate_if_absent(args.docs, [sys.executable, BENCH / "generate.py", "--docs"])
            path = args.docs / match[1] / "*.parquet"
        elif match[1] in TEXT_FILES:
            generate_if_absent(args.data, [sys.executable, BENCH / "generate.py"])
            generate_if_absent(args.text, [sys.executable, BENCH / "generate_text.py", args.data])
            path = args.text / TEXT_FILES[match[1]]
        elif match[1] == "output":
            path = OUTPUT
        else:
            generate_if_absent(args.tpch, [TPCHGEN, "parquet", "--scale-factor", "1", "--output-dir"])
            path = args.tpch / f"{match[1]}.parquet"
        return "'" + str(path).replace("'", "''") + "'"

    return re.sub(r"\{(\w+)\}", path_of, sql)


def read_query(entry: dict[str, Any], args: argparse.Namespace) -> Query:
    spellings = [with_paths(sql, args) for sql in entry.get("peer", [entry["sql"]])]
    return Query(with_paths(entry["sql"], args), spellings, entry.get("check") and with_paths(entry["check"], args))


def measure(name: str, query: Query, args: argparse.Namespace) -> Result:
    sql = query.sql

    def checked(run: Run) -> Run:
        if query.check:
            run.rows, run.written_bytes = run_duckdb(args.threads, query.check).rows, OUTPUT.stat().st_size
            OUTPUT.unlink()
        return run

    def run_ours(threads: int) -> Run:
        return checked(run_tally(args.tally, threads, sql))

    def run_peer() -> Run:
        runs = (checked(run_duckdb(args.threads, text)) for text in query.peer_spellings)
        return min(runs, key=lambda run: run.seconds)

    rounds = [(run_ours(args.threads), run_peer(), run_ours(1)) for _ in range(args.runs)]
    for ours, theirs, one_thread in rounds:
        if not same_answer(ours.rows, theirs.rows, sql) or not same_answer(one_thread.rows, theirs.rows, sql):
            sys.exit(f"{name}: Tally's answer differs from DuckDB's")
    return Result(*(min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)))


def report_family(family: str, queries: dict[str, Query], args: argparse.Namespace) -> None:
    print(f"\n| `{family}` | Tally s | DuckDB s | Speed | Tally MB | DuckDB MB | Against 1 thread |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    results = []
    for name, query in queries.items():
        results.append(result := measure(name, query, args))
        print(
            f"| `{name.partition('.')[2]}` | {result.tally.seconds:.3f} | {result.duckdb.seconds:.3f} "
            f"| {result.speed:.1f}x | {result.tally.megabytes:.0f} | {result.duckdb.megabytes:.0f} "
            f"| {result.scaling:.2f}x |",
            flush=True,
        )
    speed = statistics.geometric_mean(result.speed for result in results)
    scaling = statistics.geometric_mean(result.scaling for result in results)
    print(f"| geometric mean | | | **{speed:.1f}x** | | | {scaling:.2f}x |")
    for name, result in zip(queries, results, strict=True):
        if result.tally.written_bytes:
            ours, theirs = result.tally.written_bytes / 1e6, result.duckdb.written_bytes / 1e6
            print(f"\n`{name.partition('.')[2]}` writes {ours:.0f} MB, where DuckDB writes {theirs:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--data", type=Path, default=BUILD / "bench-events", help="written if absent")
    parser.add_argument("--docs", type=Path, default=BUILD / "bench-docs", help="likewise")
    parser.add_argument("--text", type=Path, default=BUILD / "bench-text", help="likewise")
    parser.add_argument("--tpch", type=Path, default=BUILD / "bench-tpch", help="likewise")
    parser.add_argument("--tally", type=Path, default=BUILD / "tally")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()

    queries = {
        name: read_query(entry, args)
        for file in ("queries.toml", "tpch.toml")
        for name, entry in tomllib.loads((BENCH / file).read_text()).items()
        if not args.only or name in args.only or name.partition(".")[0] in args.only
    }
    if not queries:
        parser.error("no such query or family")
    print(f"DuckDB {version('duckdb')}, {args.threads} threads, best of {args.runs}")
    for family, members in itertools.groupby(queries.items(), key=lambda item: item[0].partition(".")[0]):
        report_family(family, dict(members), args)
    start_up = statistics.median(run_tally(args.tally, args.threads, "SELECT 1").seconds for _ in range(START_UP_RUNS))
    print(f"\n`SELECT 1`, as a whole process: {start_up * 1000:.1f} ms (median of {START_UP_RUNS})")


if __name__ == "__main__":
    main()
