"""The benchmark's queries, and the files that they read, which are written at first need."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peer import fill, quoted

BENCH = Path(__file__).resolve().parent
BUILD = BENCH.parent / "build"
FIVE_FAMILIES = ("core", "exchange", "mv", "distinct", "variant")
TEXT_FILES = {"events_csv": "events.csv", "events_json": "events.jsonl"}
OUTPUT = BUILD / "bench-output.parquet"
RESULTS = BUILD / "bench-results.json"

Command = list[str | Path]


@dataclass
class Query:
    name: str
    entry: dict[str, Any]

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def sql(self) -> str:
        return str(self.entry["sql"])


def load_queries(wanted: Iterable[str] = ()) -> list[Query]:
    """Those with a wanted name or family; all, if none is given."""
    files = (tomllib.loads((BENCH / f"{name}.toml").read_text()) for name in ("queries", "tpch", "flights"))
    queries = [Query(name, entry) for file in files for name, entry in file.items()]
    names = set(wanted)
    return [query for query in queries if not names or names & {query.name, query.family}]


def generate_if_absent(data: Path, command: Command) -> Path:
    """In another process, whose memory would otherwise count towards every child's peak."""
    if not data.exists():
        print(f"writing {data}", file=sys.stderr)
        unfinished = data.with_name(data.name + ".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        subprocess.run([*command, unfinished], check=True)
        unfinished.rename(data)
    return data


def script(name: str, *arguments: str | Path) -> Command:
    return [sys.executable, BENCH / name, *arguments]


@dataclass
class Data:
    events: Path = BUILD / "bench-events"
    docs: Path = BUILD / "bench-docs"

    def path(self, table: str) -> Path:
        if table in ("events", "users", "campaigns"):
            return generate_if_absent(self.events, script("generate.py")) / table / "*.parquet"
        if table in ("docs", "docs_plain"):
            return generate_if_absent(self.docs, script("generate.py", "--docs")) / table / "*.parquet"
        if table in TEXT_FILES:
            events = generate_if_absent(self.events, script("generate.py"))
            return generate_if_absent(BUILD / "bench-text", script("generate_text.py", events)) / TEXT_FILES[table]
        if table in ("flights", "planes", "airlines", "weather"):
            return generate_if_absent(BUILD / "bench-flights", script("generate_flights.py")) / f"{table}.parquet"
        if table == "output":
            return OUTPUT
        tpchgen: Command = [Path(sys.executable).with_name("tpchgen-cli"), "parquet", "--scale-factor", "1"]
        return generate_if_absent(BUILD / "bench-tpch", [*tpchgen, "--output-dir"]) / f"{table}.parquet"

    def paths(self, text: str) -> dict[str, str]:
        return {table: str(self.path(table)) for table in re.findall(r"\{(\w+)\}", text)}

    def sql(self, text: str) -> str:
        """With its files in the place of each table's name in braces."""
        return fill(text, lambda table: quoted(str(self.path(table))))


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("only", nargs="*", metavar="FAMILY-OR-NAME")
    parser.add_argument("--data", type=Path, default=Data.events, help="the events; written if absent")
    parser.add_argument("--docs", type=Path, default=Data.docs, help="the documents; written if absent")
    parser.add_argument("--tally", type=Path, default=BUILD / "tally")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--runs", type=int, default=3)
    return parser
