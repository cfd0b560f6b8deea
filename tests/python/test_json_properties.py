"""Random JSON files against Python's json module, and what the JSON writer writes."""

import json
import random
from decimal import Decimal

import pytest

from harness import MODES

CHARACTERS = 'ab"\\/{}[],: \n\t\0é語😀'


def random_text(rng):
    return "".join(rng.choices(CHARACTERS, k=rng.choice([0, 1, 3, 15, 16, 70])))


def random_maker(rng, depth=0):
    """A function that makes values of one shape, and now and then a null."""
    makers = [
        lambda: rng.random() < 0.5,
        lambda: rng.randint(-(10 ** rng.randrange(19)), 10 ** rng.randrange(19)),
        lambda: rng.randint(-(10**30), 10**30),
        lambda: round(rng.uniform(-1000, 1000), rng.randrange(5)),
        lambda: rng.uniform(-1, 1) * 10.0 ** rng.randint(-30, 15),
        lambda: random_text(rng),
        lambda: f"20{rng.randrange(100):02}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}",
    ]
    if depth < 3 and rng.random() < 0.5:
        parts = {key: random_maker(rng, depth + 1) for key in rng.sample(["x", "y", 'q"', "é", "long" * 9], 2)}
        element = random_maker(rng, depth + 1)
        makers = [
            lambda: [element() for _ in range(rng.randrange(4))],
            lambda: {key: parts[key]() for key in rng.sample(list(parts), 2)},
            lambda: {key: make() for key, make in parts.items() if rng.random() < 0.7},
        ]
    make = rng.choice(makers)
    return lambda: None if rng.random() < 0.1 else make()


def parse(text):
    return json.loads(text, parse_float=Decimal)


def parse_lines(text):
    return [parse(line) for line in text.split("\n") if line]


@pytest.mark.parametrize("seed", range(12))
def test_against_python(tally, tmp_path, seed):
    rng = random.Random(seed)
    makers = {f"c{i}": random_maker(rng) for i in range(5)}
    documents = []
    for i in range(1200):
        if i > 800 and rng.random() < 0.01:
            makers[f"c{rng.randrange(8)}"] = random_maker(rng)
        padding = {"id": i, "padding": "." * 300}  # The sample's one piece then ends before the shapes change.
        documents.append(padding | {key: make() for key, make in makers.items() if rng.random() < 0.9})
    style = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([(",", ":"), (", ", ": ")])}
    text = [
        "\n".join(json.dumps(document, **style) for document in documents),
        json.dumps(documents, indent=rng.choice([None, 1]), **style),
        "".join(json.dumps(document, indent=seed % 2 or None, **style) for document in documents),
    ][seed % 3]
    path = tmp_path / "data.json"
    path.write_bytes(text.encode())
    documents = parse(json.dumps(documents))
    keys = list(dict.fromkeys(key for document in documents for key in document))
    table = f"read_json('{path}', sample_size = 1)"
    full = tally.output(f"FROM read_json('{path}', sample_size = -1)")
    assert parse_lines(full) == [{key: document.get(key) for key in keys} for document in documents]
    for mode in MODES.values():
        assert tally.output(f"FROM {table} ORDER BY id", **mode) == full
    small = {"settings": {"batch_size": 3}, "env": {"TALLY_CPU": "baseline"}}
    key = rng.choice(keys)
    rows = parse_lines(tally.output(f"SELECT {key} AS v FROM {table} ORDER BY id", **small))
    assert [row["v"] for row in rows] == [document.get(key) for document in documents]
    assert [row["json"] for row in parse_lines(tally.output(f"FROM read_json_objects('{path}')", **small))] == documents


@pytest.mark.parametrize("seed", range(4))
def test_damaged_lines_are_those_that_python_refuses(tally, tmp_path, seed):
    rng = random.Random(seed)
    lines, wanted = ['{"id":-1,"v":0}'], [{"id": -1, "v": 0}]
    for i in range(1000):
        value = json.dumps(random_maker(rng)(), ensure_ascii=False)
        at = rng.randrange(len(value))
        value = value[:at] + rng.choice(["", *'"\\{}[],:0-. \t']) + value[at + rng.randrange(2) :]
        line = f'{{"id":{i},"v":{value}}}'
        if "e" in value.replace("true", "").replace("false", ""):
            continue  # An exponent makes a double, which may round.
        lines.append(line)
        try:
            wanted.append(parse(line))
        except ValueError:
            continue
    path = tmp_path / "data.jsonl"
    path.write_bytes("\n".join(lines).encode())
    table = f"read_json('{path}', ignore_errors = true)"
    assert tally.rows(f"SELECT id FROM {table}") == [[row["id"]] for row in wanted]
    assert parse_lines(tally.output(f"FROM {table}", settings={"batch_size": 2})) == wanted


# For each type, values made from a random 64-bit `h`.
SCALARS = {
    "BOOLEAN": "h % 2 = 0",
    "TINYINT": "h % 128",
    "SMALLINT": "h % 32768",
    "INTEGER": "h % 2147483648",
    "BIGINT": "h",
    "HUGEINT": "h::HUGEINT * abs(h)",
    "UTINYINT": "abs(h) % 256",
    "UBIGINT": "h::HUGEINT + 9223372036854775808",
    "FLOAT": "h / 1e15",
    "DOUBLE": "if(h % 5 = 0, ['nan', 'inf', '-inf', '-0.0'][abs(h) % 4 + 1]::DOUBLE, h * pow(10, h % 280))",
    "DECIMAL(4,4)": "h % 10000 * 0.0001",
    "DECIMAL(38,10)": "h || '.' || abs(h) % 10000000000",
    "VARCHAR": "chr((abs(h) % 200)::INT) || '\"\\語' || h",
    "BLOB": "unhex(hex(h % 1000))",
    "UUID": "md5(h::VARCHAR)",
    "DATE": "if(h % 9 = 0, 'infinity'::DATE, DATE '1970-01-01' + (h % 1000000)::INT)",
    "TIME": "make_timestamp(h % 10000000000000)",
    "TIMESTAMP": "make_timestamp(h // 100)",
    "TIMESTAMP_NS": "'2024-01-02 03:04:05.' || abs(h) % 1000000000",
    "TIMESTAMPTZ": "make_timestamp(h // 1000)",
    "INTERVAL": "to_months((h % 100)::INT) + to_days((h % 77)::INT) + to_microseconds(h % 100000000000)",
    "VARIANT": "parse_json('{\"a\": [' || h || ', null, 0.25, \"x\"]}')",
}


def random_column(rng, depth=0):
    """A type, and an expression of it."""
    kind, value = rng.choice(list(SCALARS.items()))
    if depth < 2:
        inner, part = random_column(rng, depth + 1)
        key_kind = rng.choice(["VARCHAR", "BIGINT", "DATE"])
        kind, value = rng.choice(
            [
                (f"{inner}[]", f"[{part}, NULL, {part}][1:abs(h) % 4]"),
                (f'STRUCT("a b" {inner}, c INTEGER)', f"{{'a b': {part}, 'c': 1}}"),
                (f"MAP({key_kind}, {inner})", f"MAP {{({SCALARS[key_kind]})::{key_kind}: {part}}}"),
            ]
        )
    return kind, f"if(h % {rng.randint(5, 20)} = 1, NULL, ({value})::{kind})"


@pytest.mark.parametrize("seed", range(4))
def test_every_type_reads_back(tally, tmp_path, seed):
    rng = random.Random(seed)
    columns = [(kind, f"({value})::{kind}") for kind, value in SCALARS.items()]
    columns += [random_column(rng, rng.randrange(2)) for _ in range(15)]
    numbers = [rng.randint(-(2**63) + 1, 2**63 - 1) >> rng.choice([0, 0, 30, 60]) for _ in range(200)]
    query = f"SELECT {', '.join(f'{value} AS c{i}' for i, (_, value) in enumerate(columns))}"
    query += f" FROM (SELECT unnest({numbers})::BIGINT AS h)"
    path, is_array = tmp_path / "out.json", seed % 2 == 1
    settings = {"timezone": "Asia/Kolkata", "batch_size": 7}
    tally.output(f"COPY ({query}) TO '{path}' (FORMAT json, ARRAY {is_array})", settings=settings)
    text = path.read_bytes().decode()
    assert len(parse(text) if is_array else parse_lines(text)) == len(numbers)
    given = ", ".join(f"c{i}: '{kind}'" for i, (kind, _) in enumerate(columns))
    back = tally.output(f"FROM read_json('{path}', columns = {{{given}}})", settings=settings)
    assert back == tally.output(query, settings=settings)


@pytest.mark.parametrize(
    ("query", "options", "wanted"),
    [
        ('SELECT 1 AS "a""", MAP {\'k\': 1} AS m, MAP {2: 3} AS n', "", '{"a\\"":1,"m":{"k":1},"n":[[2,3]]}\n'),
        ("SELECT range AS a FROM range(2)", ", ARRAY true", '[\n{"a":0},\n{"a":1}\n]\n'),
        ("SELECT 1 AS a WHERE false", ", ARRAY true", "[\n]\n"),
        (
            "SELECT [DATE '2024-01-02', 'infinity'] AS d, TIMESTAMP '2024-01-02 03:04:05' AS t",
            ", DATEFORMAT '%d\"%m', TIMESTAMPFORMAT '%H.%M'",
            '{"d":["02\\"01","infinity"],"t":"03.04"}\n',
        ),
    ],
)
def test_written_text(tally, tmp_path, query, options, wanted):
    tally.output(f"COPY ({query}) TO '{tmp_path}/out.json' (FORMAT json{options})")
    assert (tmp_path / "out.json").read_text() == wanted


def test_array_of_many_groups(tally, tmp_path):
    tally.output(f"COPY (SELECT range AS a FROM range(100000)) TO '{tmp_path}/out.json' (ARRAY true)", threads=3)
    assert parse((tmp_path / "out.json").read_text()) == [{"a": i} for i in range(100000)]
