"""Seeded random JSON, parsed, ordered, grouped and added up by Tally and by a model in Python."""

import json
import random
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES, exact_rows

STRINGS = ["", "a", "a\0", "a\1", "a\2", "ab", "B", "é", "😀", '"\\/\n', "a long string, longer than any word"]


def random_number(rng):
    digits = rng.choice([0, 1, 5, 10, 255, 256, 2**53, 2**63, rng.getrandbits(rng.randrange(1, 100))])
    plain = f"{Decimal(f'{digits}e-{rng.choice([0, 0, 1, 2, 7])}'):f}"
    return rng.choice(["", "-"]) + plain + rng.choice(["", "", "e0", "E+1", "e-30"])


def random_json(rng, depth=2):
    kind = rng.randrange(7 if depth else 5)
    if kind < 3:
        return random_number(rng)
    if kind < 5:
        return json.dumps(rng.choice([*STRINGS, None, True, False]), ensure_ascii=rng.random() < 0.5)
    keys = rng.sample(STRINGS, rng.randrange(4))
    if kind == 5:
        return "[" + ", ".join(random_json(rng, depth - 1) for _ in keys) + "]"
    return "{" + ",".join(f"{json.dumps(key)} :{random_json(rng, depth - 1)}" for key in keys) + "}"


def number_value(text):
    if "e" not in text.lower():
        return Fraction(text)
    real = float(text)
    return Fraction(real if real.is_integer() else repr(real))


def sort_key(value):
    if isinstance(value, bool):
        return (0, value)
    if isinstance(value, int | Fraction):
        return (1, value)
    if isinstance(value, str):
        return (2, value.encode())
    if isinstance(value, list):
        return (3, tuple(map(sort_key, value)))
    if isinstance(value, dict):
        return (4, tuple(sorted((key.encode(), sort_key(item)) for key, item in value.items())))
    return (5,)


def model(text):
    return sort_key(json.loads(text, parse_float=number_value))


def table_of(path, texts):
    pq.write_table(pa.table({"i": range(len(texts)), "j": texts}), path, row_group_size=len(texts) // 3)
    return f"(SELECT i, try_parse_json(j) AS v FROM '{path}')"


@pytest.mark.parametrize("mode", MODES)
def test_order_and_equality(tally, tmp_path, mode):
    rng = random.Random(mode)
    texts = [random_json(rng) for _ in range(1500)]
    keys = [model(text) for text in texts]
    table, sizes = table_of(tmp_path / "t.parquet", texts), Counter(keys)
    order = sorted(range(len(keys)), key=keys.__getitem__)

    def rows(sql):
        return tally.rows(sql, **MODES[mode])

    assert rows(f"SELECT i, count(*) OVER (PARTITION BY v) FROM {table} ORDER BY v, i") == [
        [i, sizes[keys[i]]] for i in order
    ]
    assert rows(f"SELECT list(i ORDER BY v, i), count(DISTINCT v) FROM {table}") == [[order, len(sizes)]]
    assert rows(f"SELECT count(*) FROM {table} GROUP BY v ORDER BY v") == [[sizes[key]] for key in sorted(sizes)]
    assert rows(f"SELECT count(*) FROM {table} a JOIN {table} b USING (v)") == [[sum(n * n for n in sizes.values())]]


def test_text_reads_back(tally, tmp_path):
    rng = random.Random(1)
    texts = [random_json(rng, 3) for _ in range(3000)]
    table = table_of(tmp_path / "t.parquet", texts)
    for text, (written, is_equal) in zip(
        texts, tally.rows(f"SELECT to_json(v), parse_json(to_json(v)) = v FROM {table}"), strict=True
    ):
        assert is_equal, text
        assert json.loads(written, parse_int=float) == json.loads(text, parse_int=float)


def is_valid(text):
    def check_keys(pairs):
        if len(dict(pairs)) < len(pairs):
            raise ValueError("duplicate key")
        return dict(pairs)

    try:
        json.dumps(json.loads(text, object_pairs_hook=check_keys), ensure_ascii=False).encode()
    except ValueError:  # Half a surrogate pair does not encode.
        return False
    return True


def test_damaged_text_is_refused(tally, tmp_path):
    rng = random.Random(2)
    texts = []
    for _ in range(20000):
        text = random_json(rng)
        at = rng.randrange(len(text))
        texts.append(text[:at] + rng.choice(["", *'"\\,:[]{}-+.e0u \t\f\0']) + text[at + rng.choice([0, 1, 2, 99]) :])
    answers = tally.rows(f"SELECT v IS NOT NULL FROM {table_of(tmp_path / 't.parquet', texts)}")
    assert [text for text, (parses,) in zip(texts, answers, strict=True) if parses != is_valid(text)] == []


def test_sums_are_exact(tally, tmp_path):
    rng = random.Random(3)
    texts = [f"{Decimal(f'{rng.randint(-(10**17), 10**17)}e-{rng.randrange(16)}'):f}" for _ in range(3000)]
    sql = f"SELECT sum(v) FROM {table_of(tmp_path / 't.parquet', texts)} GROUP BY i % 500 ORDER BY i % 500"
    assert [Fraction(total) for (total,) in exact_rows(tally, sql)] == [
        sum(map(Fraction, texts[i::500])) for i in range(500)
    ]
