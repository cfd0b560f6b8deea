"""Time one query on Tally or another engine, in a fresh process, and compare their answers."""

import json
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from peer import Job

Row = list[Any]


@dataclass
class Run:
    seconds: float
    megabytes: float
    rows: list[Row]
    written_bytes: int = 0


def execute(command: list[str], stdin: str = "") -> tuple[str, float, float]:
    """Standard output, wall seconds and peak resident megabytes. Raises TimeoutError if an alarm ended it."""
    with (
        tempfile.TemporaryFile("w+") as out,
        tempfile.TemporaryFile("w+") as err,
        tempfile.TemporaryFile("w+") as given,
    ):
        given.write(stdin)
        given.seek(0)
        start = time.perf_counter()
        child = subprocess.Popen(command, stdin=given, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode == -signal.SIGALRM:
            raise TimeoutError
        if child.returncode:
            err.seek(0)
            raise RuntimeError(f"{command[0]} exited with {child.returncode}: {err.read()}")
        out.seek(0)
        return out.read(), seconds, usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def run_tally(binary: Path, threads: int, sql: str) -> Run:
    text, seconds, megabytes = execute([str(binary), "--threads", str(threads), "--format", "jsonl", "-c", sql])
    lines = filter(None, text.split("\n"))
    return Run(seconds, megabytes, [json.loads(line, object_pairs_hook=lambda p: [v for _, v in p]) for line in lines])


def decompress_seconds(binary: Path, threads: int, sql: str) -> float:
    """What the query's pages take to decompress, if the threads share that evenly."""
    plan = str(run_tally(binary, threads, f"EXPLAIN ANALYZE {sql}").rows)
    return sum(map(int, re.findall(r"decompress_micros=(\d+)", plan))) / 1e6 / threads


def run_peer(job: Job) -> Run:
    text, _, megabytes = execute([sys.executable, str(Path(__file__).with_name("peer.py"))], json.dumps(asdict(job)))
    reply = json.loads(text.splitlines()[-1])
    return Run(reply["seconds"], megabytes, reply["rows"])


def is_ordered(sql: str) -> bool:
    outer = re.sub(r"\([^()]*\)", "", sql)
    return "ORDER BY" in sql if outer == sql else is_ordered(outer)


def same_answer(ours: list[Row], theirs: list[Row], sql: str, tolerance: float = 1e-9) -> bool:
    """Exact, but for floating-point sums, which depend on the order of the rows."""

    def key(row: Row) -> str:
        return repr([f"{v:.6g}" if isinstance(v, float) else v for v in row])

    def same(a: Any, b: Any) -> bool:
        if isinstance(b, list):
            return isinstance(a, list) and len(a) == len(b) and all(map(same, a, b))
        if isinstance(b, float) and isinstance(a, int | float):
            return math.isclose(a, b, rel_tol=tolerance)
        return bool(a == b)

    return same(ours, theirs) if is_ordered(sql) else same(sorted(ours, key=key), sorted(theirs, key=key))
