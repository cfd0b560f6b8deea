"""Check that the speed is general: run a sample of the queries beside DuckDB on other data, files and thread counts.

Exit status 1 means a wrong answer.
"""

import argparse
import sys
from statistics import geometric_mean

from measure import run_peer, run_tally, same_answer
from peer import Job
from report import print_table, times
from spellings import spellings
from workload import BUILD, Data, Query, argument_parser, generate_if_absent, load_queries, script

SAMPLE = ("core", "exchange", "mv.one_key", "mv.mixed_keys", "mv.filtered", "distinct.one")
REWRITTEN = ("snappy", "uncompressed", "by_duckdb", "by_polars", "by_spark", "one_row_group", "small_files")
GENERATED = {"uniform": ("--seed", "2", "--skew", "1"), "skewed": ("--seed", "3", "--skew", "8")}
MANY_THREADS = 16
LAYOUTS = ("usual", *GENERATED, *REWRITTEN, "many_threads")


def data_of(layout: str, args: argparse.Namespace) -> Data:
    usual = generate_if_absent(args.data, script("generate.py"))
    if layout in GENERATED:
        return Data(generate_if_absent(BUILD / f"bench-{layout}", script("generate.py", *GENERATED[layout])))
    if layout in REWRITTEN:
        return Data(generate_if_absent(BUILD / f"bench-{layout}", script("generate_layout.py", layout, usual)))
    return Data(usual)


def measure(query: Query, data: Data, threads: int, args: argparse.Namespace) -> tuple[float, float]:
    """Tally's seconds and DuckDB's, in its first spelling."""
    text = spellings(query, "DuckDB")[0]
    ours = [run_tally(args.tally, threads, data.sql(query.sql)) for _ in range(args.runs)]
    theirs = run_peer(Job("DuckDB", text, data.paths(text), threads, args.runs, 0))
    if not all(same_answer(run.rows, theirs.rows, query.sql) for run in ours):
        sys.exit(f"{query.name}: Tally's answer over {data.events} differs from DuckDB's")
    return min(run.seconds for run in ours), theirs.seconds


def report(layout: str, queries: list[Query], args: argparse.Namespace) -> list[str]:
    data, threads = data_of(layout, args), MANY_THREADS if layout == "many_threads" else args.threads
    pairs = {query.name: measure(query, data, threads, args) for query in queries}
    speeds = {name: theirs / ours for name, (ours, theirs) in pairs.items()}
    worst = min(speeds, key=speeds.__getitem__)
    totals = (f"{sum(seconds):.2f}" for seconds in zip(*pairs.values(), strict=True))
    return [f"`{layout}`", *totals, times(geometric_mean(speeds.values())), f"{times(speeds[worst])}, `{worst}`"]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    args = parser.parse_args()
    queries = load_queries(args.only or SAMPLE)
    rows = (report(layout, queries, args) for layout in args.layouts)
    print_table(["Layout", "Tally s", "DuckDB s", "Speed", "At worst"], rows)


if __name__ == "__main__":
    main()
