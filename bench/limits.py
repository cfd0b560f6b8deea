"""Run the benchmark's five families under memory limits, and print that table of docs/performance.md.

    python bench/limits.py [FAMILY-OR-NAME ...] [--data DIR] [--large DIR] [--peer-seconds N]

Each query runs over 10 million rows without a limit and within 256 MB, and over 100 million within 2 GB, beside DuckDB.
Exit status 1 means a wrong answer.
"""

import argparse
import itertools
import os
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Run, run_duckdb, run_tally, same_answer
from run import BENCH, BUILD, generate_if_absent, read_query

FAMILIES = ("core", "exchange", "distinct", "mv", "variant")
LARGE_ROWS = 100_000_000


@dataclass
class Result:
    free: Run
    tight: Run
    large: Run
    duckdb: Run | str  # Or why there is none.


def best_run(args: argparse.Namespace, sql: str, limit: str | None, count: int) -> Run:
    prelude = f"SET memory_limit = '{limit}'; " if limit else ""
    return min((run_tally(args.tally, args.threads, prelude + sql) for _ in range(count)), key=lambda run: run.seconds)


def run_peer(args: argparse.Namespace, small_spellings: list[str], large_spellings: list[str]) -> Run | str:
    """In the spelling that is fastest on the small data."""
    seconds = [run_duckdb(args.threads, sql).seconds for sql in small_spellings] if len(small_spellings) > 1 else [0.0]
    with tempfile.TemporaryDirectory() as folder:
        quoted = folder.replace("'", "''")
        prelude = f"SET memory_limit = '2GB'; SET temp_directory = '{quoted}'; "
        try:
            return run_duckdb(args.threads, prelude + large_spellings[seconds.index(min(seconds))], args.peer_seconds)
        except TimeoutError:
            return f"over {args.peer_seconds}"
        except RuntimeError:
            return "fails"


def measure(name: str, entry: dict[str, Any], args: argparse.Namespace) -> Result:
    small = read_query(entry, args)
    large = read_query(entry, argparse.Namespace(data=args.large, docs=args.large_docs))
    result = Result(
        best_run(args, small.sql, None, 3),
        best_run(args, small.sql, "256MB", 3),
        best_run(args, large.sql, "2GB", 2),
        run_peer(args, small.peer_spellings, large.peer_spellings) if args.peer_seconds else "not run",
    )
    if not same_answer(result.tight.rows, result.free.rows, small.sql):
        sys.exit(f"{name}: the limit changes the answer")
    if isinstance(result.duckdb, Run) and not same_answer(result.large.rows, result.duckdb.rows, large.sql):
        sys.exit(f"{name}: Tally's answer differs from DuckDB's")
    return result


def report_family(family: str, entries: dict[str, Any], args: argparse.Namespace) -> None:
    print(f"\n| `{family}` | 10M s | 256 MB s | Peak MB | 100M s | Against 10M | Peak MB | DuckDB s | DuckDB MB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    results = []
    for name, entry in entries.items():
        results.append(result := measure(name, entry, args))
        free, tight, large, peer = result.free, result.tight, result.large, result.duckdb
        theirs = f"{peer.seconds:.1f} | {peer.megabytes:.0f}" if isinstance(peer, Run) else f"{peer} |"
        print(
            f"| `{name.partition('.')[2]}` | {free.seconds:.3f} | {tight.seconds:.3f} | {tight.megabytes:.0f} "
            f"| {large.seconds:.2f} | {large.seconds / free.seconds:.1f}x | {large.megabytes:.0f} | {theirs} |",
            flush=True,
        )
    small_total, tight_total, large_total = (
        sum(run.seconds for run in runs) for runs in zip(*((r.free, r.tight, r.large) for r in results), strict=True)
    )
    ratio = large_total / small_total
    print(f"| total | {small_total:.2f} | {tight_total:.2f} | | {large_total:.1f} | **{ratio:.1f}x** | | | |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", default=FAMILIES)
    parser.add_argument("--data", type=Path, default=BUILD / "bench-events", help="written if absent")
    parser.add_argument("--docs", type=Path, default=BUILD / "bench-docs", help="likewise")
    parser.add_argument("--large", type=Path, default=BUILD / "bench-events-large", help="likewise: 5 GB")
    parser.add_argument("--large-docs", type=Path, default=BUILD / "bench-docs-large", help="likewise: 5 GB")
    parser.add_argument("--tally", type=Path, default=BUILD / "tally")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--peer-seconds", type=int, default=30, help="DuckDB's time for a query; 0 leaves it out")
    args = parser.parse_args()

    generate: list[str | Path] = [sys.executable, BENCH / "generate.py", "--rows", str(LARGE_ROWS)]
    generate_if_absent(args.large, generate)
    generate_if_absent(args.large_docs, [*generate, "--docs"])
    entries = [
        (name, entry)
        for name, entry in tomllib.loads((BENCH / "queries.toml").read_text()).items()
        if name in args.only or name.partition(".")[0] in args.only
    ]
    for family, members in itertools.groupby(entries, key=lambda item: item[0].partition(".")[0]):
        report_family(family, dict(members), args)


if __name__ == "__main__":
    main()
