"""Time the event data as an Iceberg table beside its bare files, and planning over 10,000 data files.

    python bench/lakes.py [FAMILY-OR-NAME ...] [--data DIR] [--threads N] [--runs N]

pyiceberg writes the tables, from .venv-lakes. The best run counts. Exit status 1 means a wrong answer.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tomllib
from pathlib import Path

from measure import Run, run_tally, same_answer
from workload import BENCH, BUILD, generate_if_absent

LAKE_PYTHON = BENCH.parent / ".venv-lakes" / "bin" / "python"
FAMILIES = ("core", "mv", "distinct")
PLANNED = {
    "no filter": "SELECT sum(c0) FROM {}",
    "one day": "SELECT sum(c0) FROM {} WHERE day = DATE '2026-02-01'",
    "one file, by statistics": "SELECT sum(c0) FROM {} WHERE id = 54321",
}


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def best(args: argparse.Namespace, *statements: str) -> list[Run]:
    """They take turns."""
    rounds = [[run_tally(args.tally, args.threads, sql) for sql in statements] for _ in range(args.runs)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*rounds, strict=True)]


def compare_with_files(args: argparse.Namespace) -> None:
    wanted = set(args.only or FAMILIES)
    files, table = quoted(args.data / "events" / "*.parquet"), quoted(args.tables / "events")
    print("| Query | Files s | Iceberg s | Ratio |\n|---|--:|--:|--:|")
    ratios = []
    for name, entry in tomllib.loads((BENCH / "queries.toml").read_text()).items():
        sql = entry["sql"]
        if set(re.findall(r"\{(\w+)\}", sql)) != {"events"} or not wanted & {name, name.partition(".")[0]}:
            continue
        bare, lake = best(args, sql.replace("{events}", files), sql.replace("{events}", table))
        if not same_answer(lake.rows, bare.rows, sql):
            sys.exit(f"{name}: the table's answer differs from the files'")
        ratios.append(lake.seconds / bare.seconds)
        print(f"| `{name}` | {bare.seconds:.3f} | {lake.seconds:.3f} | {ratios[-1]:.2f} |", flush=True)
    if ratios:
        print(f"| geometric mean | | | **{statistics.geometric_mean(ratios):.2f}** |")


def time_planning(args: argparse.Namespace) -> None:
    print("\n| 10,000 data files | EXPLAIN s | MB | Query s |\n|---|--:|--:|--:|")
    for name, form in PLANNED.items():
        sql = form.format(quoted(args.tables / "many"))
        plan, query = best(args, f"EXPLAIN {sql}", sql)
        if query.rows != run_tally(args.tally, args.threads, form.format(quoted(args.tables / "many.parquet"))).rows:
            sys.exit(f"{name}: the table's answer differs from that of one file with its rows")
        print(f"| {name} | {plan.seconds:.3f} | {plan.megabytes:.0f} | {query.seconds:.3f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", help="`planning` is a family too")
    parser.add_argument("--data", type=Path, default=BUILD / "bench-events", help="written if absent")
    parser.add_argument("--tables", type=Path, default=BUILD / "bench-lakes", help="likewise")
    parser.add_argument("--tally", type=Path, default=BUILD / "tally")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    args.data, args.tables = args.data.resolve(), args.tables.resolve()
    generate_if_absent(args.data, [sys.executable, BENCH / "generate.py"])
    if not (args.tables / "many.parquet").exists():
        subprocess.run([LAKE_PYTHON, BENCH / "generate_lakes.py", args.data, args.tables], check=True)
    compare_with_files(args)
    if not args.only or "planning" in args.only:
        time_planning(args)


if __name__ == "__main__":
    main()
