"""Measure how soon the statements of slow.toml end after Ctrl-C, and after their statement_timeout.

    python bench/stop.py [--tally PATH]

Each is stopped at several moments. The time is to the end of the process, and the worst counts.
"""

import argparse
import signal
import subprocess
import time
import tomllib
from pathlib import Path

BENCH = Path(__file__).resolve().parent
MOMENTS = (0.1, 0.6, 1.5)


def delay_seconds(binary: Path, sql: str, moment: float, by_signal: bool) -> float:
    setting = "" if by_signal else f"SET statement_timeout = '{moment}s';"
    with subprocess.Popen([binary, "-c", setting + sql], stderr=subprocess.DEVNULL) as process:
        due = time.perf_counter() + moment
        if by_signal:
            time.sleep(moment)
            due = time.perf_counter()
            process.send_signal(signal.SIGINT)
    delay = time.perf_counter() - due
    if process.returncode != (130 if by_signal else 1) or delay < 0:
        raise RuntimeError(f"ended by itself, with status {process.returncode}: {sql}")
    return delay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tally", type=Path, default=BENCH.parent / "build" / "tally")
    binary = parser.parse_args().tally
    print("| Statement | Ctrl-C ms | Timeout ms |\n|---|--:|--:|")
    for name, sql in tomllib.loads((BENCH / "slow.toml").read_text()).items():
        worst = [max(delay_seconds(binary, sql, moment, way) for moment in MOMENTS) for way in (True, False)]
        print(f"| `{name}` | {worst[0] * 1000:.0f} | {worst[1] * 1000:.0f} |", flush=True)


if __name__ == "__main__":
    main()
