"""Run the benchmark's queries on Tally and DuckDB side by side, and print the tables of docs/performance.md.

    python bench/run.py [FAMILY-OR-NAME ...] [--data DIR] [--threads N] [--runs N]

The engines take turns on a warm page cache, and the best run counts. Exit status 1 means a wrong answer.
"""

import argparse
import itertools
import os
import statistics
import subprocess
import sys
import tomllib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from measure import Run, run_duckdb, run_tally, same_answer

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"
START_UP_RUNS = 200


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


def generate_if_absent(data: Path) -> None:
    """In another process, whose memory would otherwise count towards every child's peak."""
    if not data.exists():
        print(f"writing {data}", file=sys.stderr)
        unfinished = data.with_name(data.name + ".part")
        subprocess.run([sys.executable, BENCH / "generate.py", unfinished], check=True)
        unfinished.rename(data)


def measure(name: str, sql: str, args: argparse.Namespace) -> Result:
    rounds = [
        (run_tally(args.tally, args.threads, sql), run_duckdb(args.threads, sql), run_tally(args.tally, 1, sql))
        for _ in range(args.runs)
    ]
    for ours, theirs, one_thread in rounds:
        if not same_answer(ours.rows, theirs.rows, sql) or not same_answer(one_thread.rows, theirs.rows, sql):
            sys.exit(f"{name}: Tally's answer differs from DuckDB's")
    return Result(*(min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)))


def report_family(family: str, queries: dict[str, str], args: argparse.Namespace) -> None:
    print(f"\n| `{family}` | Tally s | DuckDB s | Speed | Tally MB | DuckDB MB | Against 1 thread |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    results = []
    for name, sql in queries.items():
        results.append(result := measure(name, sql, args))
        print(
            f"| `{name.partition('.')[2]}` | {result.tally.seconds:.3f} | {result.duckdb.seconds:.3f} "
            f"| {result.speed:.1f}x | {result.tally.megabytes:.0f} | {result.duckdb.megabytes:.0f} "
            f"| {result.scaling:.2f}x |",
            flush=True,
        )
    speed = statistics.geometric_mean(result.speed for result in results)
    scaling = statistics.geometric_mean(result.scaling for result in results)
    print(f"| geometric mean | | | **{speed:.1f}x** | | | {scaling:.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--data", type=Path, default=BUILD / "bench-data", help="written if absent")
    parser.add_argument("--tally", type=Path, default=BUILD / "tally")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()

    events = "'" + str(args.data / "events" / "*.parquet").replace("'", "''") + "'"
    queries = {
        name: query["sql"].replace("{events}", events)
        for name, query in tomllib.loads((BENCH / "queries.toml").read_text()).items()
        if not args.only or name in args.only or name.partition(".")[0] in args.only
    }
    if not queries:
        parser.error("no such query or family")
    generate_if_absent(args.data)
    print(f"DuckDB {version('duckdb')}, {args.threads} threads, best of {args.runs}")
    for family, members in itertools.groupby(queries.items(), key=lambda item: item[0].partition(".")[0]):
        report_family(family, dict(members), args)
    start_up = statistics.median(run_tally(args.tally, args.threads, "SELECT 1").seconds for _ in range(START_UP_RUNS))
    print(f"\n`SELECT 1`, as a whole process: {start_up * 1000:.1f} ms (median of {START_UP_RUNS})")


if __name__ == "__main__":
    main()
