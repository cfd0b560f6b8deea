"""Run the benchmark's queries on Tally and the other engines, and print the tables of docs/performance.md.

The engines take turns on a warm page cache, and the best run counts. Every answer is compared with DuckDB's.
Exit status 1 means that one of Tally's differs.
"""

import argparse
import itertools
import json
import statistics
import sys
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from measure import Row, Run, decompress_seconds, run_peer, run_tally, same_answer
from peer import Job
from report import Figure, Result, print_family, print_summary
from spellings import spellings
from workload import FIVE_FAMILIES, OUTPUT, RESULTS, Data, Query, argument_parser, load_queries

PACKAGES = {"DuckDB": "duckdb", "ClickHouse": "chdb-core", "DataFusion": "datafusion", "Polars": "polars"}
FAMILIES_OF_ALL_PEERS = (*FIVE_FAMILIES, "tpch", "flights")  # The others are run beside DuckDB alone.
START_UP_RUNS = 200
PEER_TOLERANCE = 1e-4  # Some keep only a few places of a decimal quotient or mean.


class Contest:
    """One query on every engine."""

    def __init__(self, query: Query, args: argparse.Namespace) -> None:
        self.query, self.args, self.data = query, args, Data(args.data, args.docs)
        self.expected: list[Row] | None = None

    def checked(self, run: Run) -> Run:
        """The answer of a COPY is what DuckDB finds in its output."""
        if check := self.query.entry.get("check"):
            run.rows = run_peer(Job("DuckDB", check, self.data.paths(check), self.args.threads, 1, 0)).rows
            run.written_bytes = OUTPUT.stat().st_size
            OUTPUT.unlink()
        return run

    def agrees(self, peer: str, rows: list[Row]) -> bool:
        expected = self.expected = rows if self.expected is None else self.expected
        if peer in self.query.entry.get("null_lists_are_empty_in", ()):
            expected = [row for row in expected if row[0] is not None]
        return same_answer(rows, expected, self.query.sql, PEER_TOLERANCE)

    def time_peer(self, peer: str) -> Figure | str:
        """Or why there is no time. A spelling is stopped once it has lost to an earlier one."""
        best: Run | None = None
        limit = 0 if self.expected is None else self.args.peer_seconds
        faults = set()
        for text in spellings(self.query, peer):
            job = Job(peer, text, self.data.paths(text), self.args.threads, self.args.runs, limit)
            try:
                run = self.checked(run_peer(job))
            except TimeoutError:
                faults.add(f"over {self.args.peer_seconds:g}")
                continue
            except RuntimeError as error:
                faults.add("fails")
                print(f"{self.query.name}: {peer}: {str(error).splitlines()[-1][:300]}", file=sys.stderr)
                continue
            if not self.agrees(peer, run.rows):
                faults.add("differs")
                print(f"{self.query.name}: {peer} differs: {run.rows[:2]}", file=sys.stderr)
            elif not best or run.seconds < best.seconds:
                best, limit = run, 1.5 * run.seconds + 0.5  # A first run is slower than the best.
        return Figure(best.seconds, best.megabytes, best.written_bytes) if best else max(faults)

    def result(self) -> Result:
        tally, threads, sql = self.args.tally, self.args.threads, self.data.sql(self.query.sql)
        others = self.args.peers if self.query.family in FAMILIES_OF_ALL_PEERS else []
        peers = ["DuckDB", *(peer for peer in others if peer != "DuckDB")]
        ours: list[Run] = []
        theirs = {}
        for turn, peer in enumerate(peers):
            ours += [self.checked(run_tally(tally, threads, sql)) for _ in range(turn, self.args.runs, len(peers))]
            theirs[peer] = self.time_peer(peer)
            if self.expected is None:
                sys.exit(f"{self.query.name}: DuckDB gave no answer")
        if self.expected is None or not all(same_answer(run.rows, self.expected, sql) for run in ours):
            sys.exit(f"{self.query.name}: Tally's answer differs from DuckDB's")
        best = min(ours, key=lambda run: run.seconds)
        floor = 0 if self.query.family == "text" else min(decompress_seconds(tally, threads, sql) for _ in range(2))
        return Result(self.query.name, Figure(best.seconds, best.megabytes, best.written_bytes), floor, theirs)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--peers", type=lambda names: names.split(","), default=list(PACKAGES), help="with commas")
    parser.add_argument("--peer-seconds", type=float, default=20, help="when to stop any engine but DuckDB")
    parser.add_argument("--results", type=Path, default=RESULTS, help="for bench/chart.py")
    args = parser.parse_args()
    if not (queries := load_queries(args.only)):
        parser.error("no such query or family")
    if unknown := set(args.peers) - set(PACKAGES):
        parser.error(f"{', '.join(unknown)}: the peers are {', '.join(PACKAGES)}")

    print(", ".join(f"{peer} {version(PACKAGES[peer])}" for peer in args.peers))
    print(f"{args.threads} threads, best of {args.runs}")
    results: list[Result] = []
    for _, members in itertools.groupby(queries, key=lambda query: query.family):
        results += (family := [Contest(query, args).result() for query in members])
        print_family(family)
        args.results.write_text(json.dumps([asdict(result) for result in results]))
    print_summary([result for result in results if result.family in FAMILIES_OF_ALL_PEERS])
    start_up = statistics.median(run_tally(args.tally, args.threads, "SELECT 1").seconds for _ in range(START_UP_RUNS))
    print(f"\n`SELECT 1`, as a whole process: {start_up * 1000:.1f} ms (median of {START_UP_RUNS})")


if __name__ == "__main__":
    main()
