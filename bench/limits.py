"""Run the benchmark's five families under memory limits, and print that table of docs/performance.md.

Each query runs over 10 million rows without a limit and within 256 MB, and over 100 million within 2 GB, beside DuckDB.
Exit status 1 means a wrong answer.
"""

import argparse
import itertools
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import Run, run_peer, run_tally, same_answer
from peer import Job, quoted
from spellings import spellings
from workload import BUILD, FIVE_FAMILIES, Data, Query, argument_parser, generate_if_absent, load_queries, script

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


def run_duckdb(args: argparse.Namespace, query: Query, small: Data, large: Data) -> Run | str:
    """In the spelling that is fastest on the small data."""
    texts = spellings(query, "DuckDB")
    if len(texts) > 1:
        texts.sort(key=lambda text: run_peer(Job("DuckDB", text, small.paths(text), args.threads, 1, 0)).seconds)
    with tempfile.TemporaryDirectory() as folder:
        prelude = f"SET memory_limit = '2GB'; SET temp_directory = {quoted(folder)}"
        try:
            return run_peer(Job("DuckDB", texts[0], large.paths(texts[0]), args.threads, 1, args.peer_seconds, prelude))
        except TimeoutError:
            return f"over {args.peer_seconds}"
        except RuntimeError:
            return "fails"


def measure(query: Query, args: argparse.Namespace) -> Result:
    small, large = Data(args.data, args.docs), Data(args.large, args.large_docs)
    result = Result(
        best_run(args, small.sql(query.sql), None, args.runs),
        best_run(args, small.sql(query.sql), "256MB", args.runs),
        best_run(args, large.sql(query.sql), "2GB", min(args.runs, 2)),
        run_duckdb(args, query, small, large) if args.peer_seconds else "not run",
    )
    if not same_answer(result.tight.rows, result.free.rows, query.sql):
        sys.exit(f"{query.name}: the limit changes the answer")
    if isinstance(result.duckdb, Run) and not same_answer(result.large.rows, result.duckdb.rows, query.sql):
        sys.exit(f"{query.name}: Tally's answer differs from DuckDB's")
    return result


def report_family(family: str, queries: list[Query], args: argparse.Namespace) -> None:
    print(f"\n| `{family}` | 10M s | 256 MB s | Peak MB | 100M s | Against 10M | Peak MB | DuckDB s | DuckDB MB |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    results = []
    for query in queries:
        results.append(result := measure(query, args))
        free, tight, large, peer = result.free, result.tight, result.large, result.duckdb
        theirs = f"{peer.seconds:.1f} | {peer.megabytes:.0f}" if isinstance(peer, Run) else f"{peer} |"
        print(
            f"| `{query.name.partition('.')[2]}` | {free.seconds:.3f} | {tight.seconds:.3f} | {tight.megabytes:.0f} "
            f"| {large.seconds:.2f} | {large.seconds / free.seconds:.1f}x | {large.megabytes:.0f} | {theirs} |",
            flush=True,
        )
    small_total, tight_total, large_total = (
        sum(run.seconds for run in runs) for runs in zip(*((r.free, r.tight, r.large) for r in results), strict=True)
    )
    ratio = large_total / small_total
    print(f"| total | {small_total:.2f} | {tight_total:.2f} | | {large_total:.1f} | **{ratio:.1f}x** | | | |")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--large", type=Path, default=BUILD / "bench-events-large", help="written if absent: 5 GB")
    parser.add_argument("--large-docs", type=Path, default=BUILD / "bench-docs-large", help="written if absent: 5 GB")
    parser.add_argument("--peer-seconds", type=int, default=30, help="DuckDB's time for a query; 0 leaves it out")
    args = parser.parse_args()

    generate = script("generate.py", "--rows", str(LARGE_ROWS))
    generate_if_absent(args.large, generate)
    generate_if_absent(args.large_docs, [*generate, "--docs"])
    for family, members in itertools.groupby(load_queries(args.only or FIVE_FAMILIES), key=lambda query: query.family):
        report_family(family, list(members), args)


if __name__ == "__main__":
    main()
