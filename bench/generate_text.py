"""Write the benchmark's events as over 1 GB of CSV, and half of them as over 1 GB of JSON lines."""

import argparse
from pathlib import Path

import duckdb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as generate.py writes it")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "autoload_known_extensions": False})
    connection.read_parquet(str(args.data / "events" / "*.parquet")).create_view("events")
    connection.execute("COPY (SELECT * EXCLUDE (tags, categories) FROM events) TO ?", [str(args.out / "events.csv")])
    half = "FROM events WHERE event_id < (SELECT count(*) / 2 FROM events)"
    connection.execute(f"COPY ({half}) TO ? (FORMAT json)", [str(args.out / "events.jsonl")])


if __name__ == "__main__":
    main()
