"""Values of every type, and a way to check an expression over them against DuckDB.

DuckDB's answers, errors among them, are written as a SQL logic test, which the runner then checks in one process.
TALLY_TEST_SEED, any text, changes the values that are drawn.
"""

import contextlib
import itertools
import math
import os
import random
import re
import struct
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import duckdb
import pytest

from harness import BINARY, TIMEOUT_SECONDS, duck

Pool = Sequence[str]  # SQL expressions of one type
Arguments = tuple[str, ...]

COLUMNS = "abcdef"
BITS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64}
INTEGER_RANGES = {
    **{name: (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in {**BITS, "HUGEINT": 128}.items()},
    **{f"U{name}": (0, 2**bits - 1) for name, bits in BITS.items()},
}
DECIMALS = [(4, 1), (3, 3), (9, 0), (18, 3), (21, 2), (38, 10)]


def quote(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def pool(type_name: str, values: Iterable[object]) -> list[str]:
    return [f"{quote(str(value))}::{type_name}" for value in values] + [f"NULL::{type_name}"]


def integers(rng: random.Random, low: int, high: int) -> list[int]:
    edges = [0, 1, -1, 2, 7, -15, 100, 127, 128, 255, 256, 2**31, 2**53 + 1, low + 1, high - 1, high, low]
    drawn = [rng.randint(low, high) >> rng.randrange(high.bit_length()) for _ in range(10)]
    return [value for value in edges + drawn if low <= value <= high]


def decimals(rng: random.Random, precision: int, scale: int) -> list[str]:
    unit, high = 10**scale, 10**precision - 1
    scaled = [*integers(rng, -high, high), unit, unit // 2, -unit // 2, 5 * unit // 2, -25 * unit]
    return [
        f"{'-' * (value < 0)}{abs(value) // unit}.{abs(value) % unit:0{scale}}"
        for value in scaled
        if abs(value) <= high
    ]


def random_double(rng: random.Random) -> float:
    value = float(struct.unpack("d", rng.randbytes(8))[0])
    return value if math.isfinite(value) else 0.0


def reals(rng: random.Random) -> list[object]:
    edges = [
        0.0,
        -0.0,
        1,
        -1,
        0.5,
        -0.5,
        1.5,
        2.5,
        -2.5,
        0.1,
        127.5,
        255.4,
        2**31,
        2**63,
        1e-7,
        1e30,
        "inf",
        "-inf",
        "nan",
    ]
    return [*edges, *(round(rng.uniform(-1, 1) * 10 ** rng.randrange(7), 3) for _ in range(10))]


def dates(rng: random.Random) -> list[str]:
    edges = ["1970-01-01", "1969-12-31", "2000-02-29", "2020-01-31", "2021-01-03", "2024-12-30", "1900-03-01"]
    return edges + [f"{rng.randint(1700, 2200)}-{rng.randint(1, 12)}-{rng.randint(1, 28)}" for _ in range(12)]


def times(rng: random.Random, digits: int) -> list[str]:
    return ["00:00:00", "12:00:00.5", "23:59:59." + "9" * digits] + [
        f"{rng.randrange(24)}:{rng.randrange(60)}:{rng.randrange(60)}.{rng.randrange(10**digits):0{digits}}"
        for _ in range(16)
    ]


def timestamps(rng: random.Random, digits: int) -> list[str]:
    return [f"{date} {time}" for date, time in zip(dates(rng), times(rng, digits), strict=True)] + [
        "infinity",
        "-infinity",
    ]


def make_pools(rng: random.Random) -> dict[str, list[str]]:
    ancient = ["0001-01-01", "0001-12-31 (BC)", "0044-03-15 (BC)", "12345-06-07"]
    values: dict[str, Iterable[object]] = {
        "BOOLEAN": ["true", "false"],
        **{name: integers(rng, *ends) for name, ends in INTEGER_RANGES.items()},
        "FLOAT": reals(rng),
        "DOUBLE": [*reals(rng), 1e300, 5e-324],
        **{f"DECIMAL({precision},{scale})": decimals(rng, precision, scale) for precision, scale in DECIMALS},
        "VARCHAR": [
            "",
            "a",
            "ab",
            " a b ",
            "hello, world",
            "Hello",
            "aaa",
            "ÅäÖ ß",
            "日本語",
            "a😀b",
            "e\u0301x",
            "it's",
            ",",
            "\u00a0x",
        ]
        + ["".join(rng.choices("ab, é", k=length)) for length in (3, 7, 8, 15, 17, 31, 33, 64, 70, 150)],
        "BLOB": ["", "a", "abc", r"\x00\xFF", r"\xC3\xA9", r"a\x27\x5C", "0123456789abcdef"],
        "UUID": ["0" * 32, "f" * 32, "550e8400-e29b-41d4-a716-446655440000"],
        "DATE": [*dates(rng), *ancient, "infinity", "-infinity"],
        "TIME": [*times(rng, 6), "24:00:00"],
        "TIME_NS": times(rng, 9),
        "TIMESTAMP": timestamps(rng, 6) + [f"{date} 10:20:30" for date in ancient],
        "TIMESTAMP_NS": timestamps(rng, 9),
        "TIMESTAMPTZ": [*timestamps(rng, 6), "2020-06-01 01:00:00+05:30"],
        "TIMESTAMPTZ_NS": timestamps(rng, 9),
        "INTERVAL": [
            "0 s",
            "1 month",
            "-1 day",
            "1 year 2 months 3 days 04:05:06.789",
            "-14 months 40 days",
            "100 hours",
            "-00:00:01.5",
            "1 us",
            "250 years",
        ],
    }
    return {name: pool(name, items) for name, items in values.items()}


POOLS = make_pools(random.Random(os.environ.get("TALLY_TEST_SEED", "")))


def ask(sql: str) -> list[tuple[str, ...]]:
    try:
        return duck().execute(sql).fetchall()
    except UnicodeDecodeError as error:  # DuckDB's message quoted a blob.
        raise duckdb.ConversionException(sql) from error


def source(rows: Sequence[Arguments]) -> str:
    if not rows[0]:
        return ""
    values = ", ".join(f"({', '.join(row)})" for row in rows)
    return f" FROM (VALUES {values}) t({', '.join(COLUMNS[: len(rows[0])])})"


def shown(expression: str) -> str:
    """Brackets keep white space and empty text visible."""
    return f"'<' || CAST({expression} AS VARCHAR) || '>'"


def in_our_spelling(text: str | None) -> str:
    """Tally prints no sign on NaN, and spells a few types differently."""
    if text is None:
        return "NULL"
    return re.sub(r'"(NULL|key|value)"', r"\1", text).replace("-nan", "nan").replace("TUPLE(", "STRUCT(")


class Script:
    """Collects checks. An expression names its arguments `a`, `b` and so on."""

    def __init__(self, seed: str) -> None:
        self.records: list[str] = []
        self.rng = random.Random(seed + os.environ.get("TALLY_TEST_SEED", ""))

    def expect_rows(self, sql: str, rows: Iterable[Sequence[str | None]]) -> None:
        lines = ["\t".join(map(in_our_spelling, row)) for row in rows]
        self.records.append("\n".join([f"query {'T' * (lines[0].count(chr(9)) + 1)}", sql, "----", *lines]))

    def expect_error(self, sql: str) -> None:
        """Any clean error will do: the wording is Tally's own, and the SQL tests hold it."""
        self.records.append(f"statement error\n{sql}\n----\n ")

    def same(self, sql: str) -> None:
        """The same rows, or an error from both."""
        try:
            self.expect_rows(sql, ask(sql))
        except duckdb.Error:
            self.expect_error(sql)

    def over_rows(self, expression: str, rows: Sequence[Arguments], most_errors: int = 4) -> None:
        """The rows that have answers go in one query; a few of those that fail go in one each."""
        is_float = duck().sql(f"SELECT {expression}{source(rows[:1])}").types == ["FLOAT"]
        value = shown(
            f"CAST({expression} AS DOUBLE)" if is_float else expression
        )  # DuckDB's text is not always shortest.
        select = f"SELECT {value}, typeof({expression})"
        try:
            self.expect_rows(select + source(rows), ask(select + source(rows)))
            return
        except duckdb.Error:
            pass
        try:
            tried = ask(f"SELECT TRY({value}), typeof({expression}){source(rows)}")
        except duckdb.Error:  # TRY lets some kinds of error through.
            for row in rows:
                self.same(select + source([row]))
            return
        answered = [(row, answer) for row, answer in zip(rows, tried, strict=True) if answer[0] is not None]
        if answered:
            self.expect_rows(select + source([row for row, _ in answered]), [answer for _, answer in answered])
        doubtful = [row for row, answer in zip(rows, tried, strict=True) if answer[0] is None]
        for row in self.rng.sample(doubtful, min(most_errors, len(doubtful))):
            self.same(select + source([row]))

    def check(
        self,
        expression: str,
        *pools: Pool,
        rows: int = 60,
        constants: int = 1,
        unless: Callable[..., object] = lambda *_: False,
    ) -> None:
        """With the arguments as columns, and with each in turn as `constants` different constants.

        `unless` gets the expression and a row's arguments, and says whether to leave the row out.
        """

        def sample(form: str, choices: Sequence[Pool], count: int) -> list[Arguments]:
            few = math.prod(map(len, choices)) <= count
            drawn = itertools.product(*choices) if few else (tuple(map(self.rng.choice, choices)) for _ in range(count))
            return [row for row in drawn if not unless(form, *row)]

        self.over_rows(expression, sample(expression, pools, rows))
        for position, values in enumerate(pools):
            present = [value for value in values if not value.startswith("NULL")]
            for constant in self.rng.sample(present, min(constants, len(present))):
                fixed = f"({constant})".join(re.split(rf"(?<![\w'%]){COLUMNS[position]}(?![\w'])", expression))
                if chosen := sample(fixed, [*pools[:position], [constant], *pools[position + 1 :]], rows // 3):
                    self.over_rows(fixed, chosen, most_errors=1)


@contextlib.contextmanager
def checked(seed: str, modes: Sequence[str] = ("default",)) -> Iterator[Script]:
    """A script that is run, in each mode, when the block ends."""
    script = Script(seed)
    yield script
    assert script.records
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "from_duckdb.test"
        path.write_text("\n\n".join(script.records) + "\n", encoding="utf-8")
        for mode in modes:
            command = [str(BINARY.parent / "sql_test"), "--mode", mode, str(path)]
            done = subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False
            )
            if done.returncode:
                pytest.fail(done.stdout + done.stderr, pytrace=False)
