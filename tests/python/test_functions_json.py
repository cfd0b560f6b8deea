"""The JSON form of each type."""

import json

import pytest


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("[true, NULL]", "[true,null]"),
        ("170141183460469231731687303715884105727", "170141183460469231731687303715884105727"),
        ("[-0.5::DECIMAL(2,2)]", "[-0.50]"),
        ("[1e0, 1e-7, 1 / 0, -1 / 0, 0 / 0]", '[1.0,1e-07,"Infinity","-Infinity","NaN"]'),
        ("0.1::FLOAT", "0.1"),
        ("[DATE '2026-01-01', 'infinity']", '["2026-01-01","infinity"]'),
        ("[TIME '10:00', '10:00:00.5']", '["10:00:00","10:00:00.500000"]'),
        ("'2026-01-01 10:00:00.00000001'::TIMESTAMP_NS", '"2026-01-01 10:00:00.000000010"'),
        ("'2026-01-01 10:00:00.25+01'::TIMESTAMPTZ", '"2026-01-01 09:00:00.250000+00:00"'),
        ("INTERVAL 36 HOUR", '"36:00:00"'),
        (r"['\x00\xFF'::BLOB, '']", '["0x00ff","0x"]'),
        ("'550E8400E29B41D4A716446655440000'::UUID", '"550e8400-e29b-41d4-a716-446655440000"'),
        ("{'a\"': [], 'b': row(1, 'x')}", r'{"a\"":[],"b":[1,"x"]}'),
        ("map([1, 2], [{'a': 1}, NULL])", '[[1,{"a":1}],[2,null]]'),
    ],
)
def test_json_form(tally, value, expected):
    assert tally.output(f"SELECT {value} AS v") == f'{{"v":{expected}}}\n'


def test_every_character_is_escaped_at_every_position(tally):
    printed = tally.output("SELECT repeat('é', n // 256) || chr(n % 256) || 'and more' AS v FROM range(2560) t(n)")
    expected = ["é" * (n // 256) + chr(n % 256) + "and more" for n in range(2560)]
    assert [json.loads(line)["v"] for line in printed.split("\n") if line] == expected
