"""Every cast and implicit conversion, against DuckDB."""

import random
import struct

import duckdb
import pytest

from function_oracle import DECIMALS, INTEGER_RANGES, POOLS, ask, checked, pool, quote, random_double, shown, source

NUMBERS = [*INTEGER_RANGES, "FLOAT", "DOUBLE", *(f"DECIMAL({precision},{scale})" for precision, scale in DECIMALS)]


def duckdb_casts(value, target):
    try:
        ask(f"SELECT CAST({value} AS {target})")
    except duckdb.Error as error:
        return "Unimplemented type for cast" not in str(error)
    return True


@pytest.mark.parametrize("origin", POOLS)
def test_cast_to_every_type(origin):
    with checked(origin) as script:
        for target in POOLS:
            if not duckdb_casts(POOLS[origin][0], target) or (origin, target) == ("FLOAT", "VARCHAR"):
                continue
            # DuckDB rounds the last nanoseconds of a day into the next date.
            values = [value for value in POOLS[origin] if target != "DATE" or ".999999999" not in value]
            script.check(f"CAST(a AS {target})", values, constants=0)
            if not (
                origin.startswith("TIMESTAMP") and target in ("TIME", "TIME_NS")
            ):  # DuckDB's TRY_CAST throws there.
                script.check(f"TRY_CAST(a AS {target})", values, constants=0)


NUMERALS = [
    *["0", "-0", "+7", " 12 ", "007", "127", "128", "-128", "-129", "255", "256", "32768", "2147483647", "2147483648"],
    *[
        "9223372036854775807",
        "-9223372036854775808",
        "9223372036854775808",
        "18446744073709551615",
        "18446744073709551616",
    ],
    *[str(2**127 - 1), str(-(2**127)), str(2**127), "9" * 38, "9" * 50, "0." + "3" * 60, "0" * 50 + "1"],
    *[
        "1.",
        ".5",
        "1.4",
        "1.5",
        "2.5",
        "-2.5",
        "0.9995",
        "999.95",
        "12.345678",
        "1e2",
        "1E+2",
        "15e-1",
        "1.5e3",
        "1e-30",
        "0e5",
    ],
    *[
        "1_000",
        "1__0",
        "_1",
        "1_",
        "0x1F",
        "0b101",
        "0x",
        "1e",
        "e1",
        ".",
        "-",
        "",
        " ",
        "1 2",
        "1,5",
        "--1",
        "abc",
        "１",
    ],
    *["inf", "-Infinity", "NaN", "1e400", "1e-400", "1e39"],
]
MOMENTS = [
    *[
        "2020-01-02",
        "2020-1-2",
        "2020/01/02",
        "2020 01 02",
        " 2020-01-02 ",
        "20-1-2",
        "2020-02-30",
        "2021-02-29",
        "2020-13-01",
    ],
    *[
        "2020-01/02",
        "20200102",
        "2020-01",
        "2020-01-02x",
        "2020-01-023",
        "-44-03-15",
        "0044-03-15 (BC)",
        "0000-01-01",
        "0000-01-01 (BC)",
    ],
    *[
        "2020-01-02 03:04",
        "2020-01-02T03:04:05",
        "2020-01-02 3:4:5.678",
        "2020-01-02 03:04:05.1234567891",
        "2020-01-02 24:00:00",
    ],
    *[
        "2020-01-02 03:04:05Z",
        "2020-01-02 03:04:05+01",
        "2020-01-02 03:04:05-0530",
        "2020-01-02 23:04:05.5-05:30",
        "2020-01-02 03:04:05 UTC",
    ],
    *[
        "2020-01-02 03",
        "2020-01-02 25:00:00",
        "2020-01-02 03:60:00",
        "2020-01-02 03:04:60",
        "1960-01-02 03:04:05.9999999",
    ],
    *[
        "03:04",
        "03:04:05",
        "3:4:5.25",
        "24:00:00",
        "24:00:01",
        "03:04:05+02",
        "3",
        "",
        "x",
        "epoch",
        "infinity",
        "-Infinity",
    ],
    *["294246-12-31", "294248-01-01", "5881580-07-10", "5881580-07-11", "2262-04-11", "2262-04-12"],
]
INTERVALS = [
    *[
        "1 year",
        "2 years 3 mons",
        "-1 day",
        "1d",
        "1h 2m 3s",
        "90 minutes",
        "1.5 years",
        "1.5 months",
        "1.25 quarters",
        "1.5 weeks",
    ],
    *[
        "1.5 days",
        "-1.5 hours",
        "0.25 s",
        "1.5 ms",
        "7 us",
        "2 decades",
        "1 century",
        "1 millennium",
        "1 DAY AGO",
        "@ 1 day",
        "10",
        "1.5",
    ],
    *[
        "10:30",
        "-100:00:01.5",
        "1 day 02:03:04",
        "1 day -02:03:04",
        "1 day 10",
        "1 fortnight",
        "day",
        "",
        "1 dow",
        "3000000000 days",
    ],
]
TEXTS = {
    **dict.fromkeys(NUMBERS, NUMERALS),
    **dict.fromkeys(["DATE", "TIME", "TIME_NS", "TIMESTAMP", "TIMESTAMP_NS", "TIMESTAMPTZ", "TIMESTAMPTZ_NS"], MOMENTS),
    "INTERVAL": INTERVALS,
    "BOOLEAN": ["true", "FALSE", "t", "F", "yes", "No", "y", "n", "1", "0", "2", "on", " t", ""],
    "UUID": ["550E8400-E29B-41D4-A716-446655440000", "{" + "ab" * 16 + "}", "ab" * 15, "ab" * 17, "g" * 32, ""],
    "BLOB": ["abc", r"\x41\xff", r"\x4", r"\xZZ", "\\", "é"],
    "INTEGER[]": [
        "[]",
        "[ ]",
        "[1]",
        " [1, 2 ,3] ",
        "[NULL, null]",
        "['1', \"2\"]",
        "[1, x]",
        "[1",
        "1]",
        "[1]]",
        "[1] x",
        "",
        "[[1]]",
    ],
    "VARCHAR[]": [
        "[a, b c ]",
        "['a,b', \"c]\"]",
        r"['it\'s', 'a\\b']",
        "['null', null]",
        "[a,,b]",
        "[a,]",
        "[[x, y], {z}]",
        "['a]",
        '[a"b"c]',
    ],
    "INTEGER[][]": ["[[1, 2], [], NULL, [NULL]]", "[1]", "[[1], [2]"],
    "VARCHAR[][]": [r"[['a,b', 'c\'d'], ['[']]"],
    "STRUCT(x INTEGER, y VARCHAR[])": [
        "{x: 1, y: [p, q]}",
        "{'y': NULL, \"x\": 2}",
        "{x: 1}",
        "{}",
        "(1, [p])",
        "(1)",
        "(1, [], 3)",
        "{z: 1}",
        "{x: no}",
        "{x 1}",
        "{x: 1",
    ],
    "MAP(INTEGER, VARCHAR)": ["{}", "{1=p, 2 = 'q,r', 3=NULL}", "{x=p}", "{NULL=p}", "{1}", "{1=p"],
}


ONLY_TALLY_READS = {
    "HUGEINT": ["0." + "3" * 60],
    "DECIMAL(3,3)": ["1e-30", "1e-400"],
    **{name: [" 2020-01-02 "] for name in POOLS if name.startswith("TIMESTAMP")},
    **{name: [text for text in MOMENTS if ":" not in text] for name in ("TIME", "TIME_NS")},
}


@pytest.mark.parametrize("target", TEXTS)
def test_cast_from_text(target):
    with checked(target) as script:
        for text in TEXTS[target]:
            if text not in ONLY_TALLY_READS.get(target, ()):
                cast = f"TRY_CAST({quote(text)} AS {target})" + "::DOUBLE" * (target == "FLOAT")
                script.same(f"SELECT {shown(cast)}")


def test_shortest_text_of_reals_reads_back(tally):
    rng = random.Random(2)
    doubles = [random_double(rng) for _ in range(3000)]
    doubles += [2.0**power for power in range(-1074, 1024)] + [float(f"1e{power}") for power in range(-323, 309)]
    rows = tally.rows("SELECT a::DOUBLE::VARCHAR" + source([(quote(repr(value)),) for value in doubles]))
    assert [text for (text,) in rows] == [repr(value) for value in doubles]


def test_parsing_reals_is_exact(tally):
    rng = random.Random(3)
    texts = [f"{rng.randrange(10 ** rng.randint(1, 25))}e{rng.randint(-345, 310)}" for _ in range(4000)]
    halfway = str(2**53 + 1)
    texts += [halfway, halfway + "." + "0" * 900 + "1", "2.4703282292062327e-324", "2.4703282292062328e-324"]
    rows = tally.rows("SELECT a::DOUBLE::VARCHAR" + source([(quote(text),) for text in texts]))
    assert [text for (text,) in rows] == [repr(float(text)) for text in texts]


def test_floats_print_shortest_and_read_back(tally):
    numpy = pytest.importorskip("numpy")
    rng = random.Random(4)
    patterns = [rng.randrange(1, 0x7F800000) for _ in range(3000)] + [power << 23 for power in range(1, 255)]
    floats = [numpy.float32(struct.unpack("f", struct.pack("I", bits))[0]) for bits in patterns]
    rows = tally.rows("SELECT a::FLOAT, a::FLOAT::DOUBLE" + source([(quote(str(value)),) for value in floats]))
    assert rows == [[float(str(value)), float(value)] for value in floats]


NESTED = {
    "[1, NULL, 300]": ["BIGINT[]", "VARCHAR[]", "TINYINT[]", "DECIMAL(5,1)[]"],
    "[['1', 'x'], NULL, []]": ["INTEGER[][]", "VARCHAR[]"],
    "['a', '', 'NULL', NULL, 'x,y', 'it''s', ' a', 'a\"b', 'a\\b', '[', 'a:b', 'a=b']": ["BLOB[]"],
    "{'x': 1, 'Y': '2.5'}": [
        "STRUCT(y DOUBLE, x VARCHAR)",
        "STRUCT(x BIGINT, z DATE)",
        "STRUCT(y DATE)",
        "MAP(VARCHAR, DOUBLE)",
    ],
    "row(1, 'two')": ["STRUCT(x DOUBLE, y VARCHAR)", "STRUCT(x INTEGER, y INTEGER)"],
    "[{'x': [1]}, NULL, {'x': NULL}]": ["STRUCT(x DOUBLE[])[]"],
    "map([1.1, 2.2], ['3', NULL])": ["MAP(INTEGER, INTEGER)", "MAP(VARCHAR, DATE)"],
    "map(['1', 'x=y'], [DATE '2020-01-01', NULL])": ["MAP(INTEGER, TIMESTAMP)"],
}


def test_nested_casts():
    with checked("nested") as script:
        for value, targets in NESTED.items():
            for target in [*targets, "VARCHAR"]:
                for cast in ("CAST", "TRY_CAST"):
                    for rows in ([(value,)], [("NULL",), (value,), (value,)]):
                        script.same(f"SELECT {shown(f'{cast}(a AS {target})')}{source(rows)}")
                    script.same(f"SELECT {shown(f'{cast}({value} AS {target})')}")


MEET_ONLY_IN_TALLY = [{"TIME", "TIME_NS"}, {"TIMESTAMP_NS", "TIMESTAMPTZ"}, {"TIMESTAMP_NS", "TIMESTAMPTZ_NS"}]


def test_types_meet():
    nulls = [values[-1] for values in POOLS.values()]
    others = ["1", "1000", "-1", "3000000000", "1.5", "NULL"]
    with checked("meet") as script:
        for left in nulls:
            for right in nulls + others:
                if {left.removeprefix("NULL::"), right.removeprefix("NULL::")} not in MEET_ONLY_IN_TALLY:
                    script.same(f"SELECT typeof([{left}, {right}])")
        for items in [
            "1::TINYINT, '2'",
            "1, '2'",
            "3::UTINYINT, 1, 2",
            "[1], [2.5], NULL",
            "{'x': 1}, {'y': 2}, {'X': 1e0}",
            "{'x': 1}, row(2.5)",
            "row(1), row(1, 2)",
            "map([1], ['a']), map([2.5], [NULL])",
            "[1], {'x': 1}",
            "[], [NULL]",
        ]:
            script.same(f"SELECT typeof([{items}]), {shown(f'[{items}]')}")


def test_comparisons_convert():
    with checked("compare") as script:
        script.check("a < b", pool("BIGINT", [-1, 2**63 - 1]), pool("UBIGINT", [0, 2**63]))
        script.check("a = b", pool("DECIMAL(9,2)", [1, 1.5]), pool("INTEGER", [1, 2**31 - 1]))
        script.check("a <= b", POOLS["DATE"], POOLS["TIMESTAMP"])
        script.check("a = b", pool("VARCHAR", ["01", "2"]), pool("INTEGER", [1, 3]))
        for condition in ["a > 5", "a < 1000000", "a = '1.54'", "a BETWEEN -1 AND 1e3", "a IN (1, 2.55, 7)"]:
            script.check(condition, POOLS["DECIMAL(4,1)"])
