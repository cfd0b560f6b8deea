"""Reading JSON files: layouts, types, options and bad input."""

import gzip
import json
from decimal import Decimal

import pytest

from harness import MODES

FILLER = 30_000  # More rows than the shortest sample holds.


@pytest.fixture
def read(tmp_path):
    """Writes the text to a file, and gives the call that reads it."""

    def call(text, options="", function="read_json"):
        path = tmp_path / "data.json"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return f"{function}('{path}'{', ' if options else ''}{options})"

    return call


def types(tally, table):
    return {row[0]: row[1] for row in tally.rows(f"DESCRIBE FROM {table}")}


def exact(tally, sql):
    return [json.loads(line, parse_float=Decimal) for line in tally.output(sql).splitlines()]


DOCUMENTS = [{"id": i, "text": 'a "}],[{\\' + "\\" * (i % 3), "list": [i, i]} for i in range(200)]
LINES = [json.dumps(document) for document in DOCUMENTS]
LAYOUTS = {
    "lines": "\n".join(LINES) + "\n",
    "no last line end": "\n".join(LINES),
    "crlf and blanks": "\r\n \r\n" + "\r\n\r\n".join(LINES) + "\r\n\t\r\n",
    "cr": "\r".join(LINES),
    "joined files": "".join(f"\ufeff{line}\n" for line in LINES),
    "sequence": "".join(f"\x1e{line}\n" for line in LINES),
    "array": json.dumps(DOCUMENTS, separators=(",", ":")),
    "pretty array": "\n" + json.dumps(DOCUMENTS, indent=2, separators=(" ,", " : ")) + "\n\n",
    "concatenated": "".join(LINES),
    "pretty documents": "\n".join(json.dumps(document, indent="\t") for document in DOCUMENTS),
    "utf-16": "\n".join(LINES).encode("utf-16"),
    "gzip": gzip.compress("\n".join(LINES).encode()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(tally, read, layout):
    for mode in MODES.values():
        assert tally.rows(f"FROM {read(LAYOUTS[layout])}", **mode) == [list(row.values()) for row in DOCUMENTS]


@pytest.mark.parametrize("text", ["", " \n", "[]", " [\n]\n"])
def test_no_documents(tally, read, text):
    assert tally.rows(f"SELECT count(json) FROM {read(text)}") == [[0]]


@pytest.mark.parametrize(
    ("values", "wanted"),
    [
        ("true|false|null", "BOOLEAN"),
        ("9223372036854775807|-9223372036854775808", "BIGINT"),
        ("1|9223372036854775808", "HUGEINT"),
        ("-170141183460469231731687303715884105728", "HUGEINT"),
        ("12.5|0.1|1e3|7|0.30000000000000004|5e-324|1.50000000000000000000000", "DOUBLE"),
        ("0.5|9007199254740993", "DECIMAL(38,1)"),
        ("1234567890.123456789012|1e3|-0.5", "DECIMAL(38,12)"),
        ("1234567890.123456789012|1e30", "VARIANT"),
        ('1|"1"', "VARIANT"),
        ("null", "VARIANT"),
        ('"2024-02-29"|"0001-01-01"', "DATE"),
        ('"2024-02-29"|"2023-02-29"', "VARCHAR"),
        ('"2024-1-2"', "VARCHAR"),
        ('"2024-01-02 03:04:05.123456"', "TIMESTAMP"),
        ('"2024-01-02 03:04:05.123456789"', "TIMESTAMP_NS"),
        ('"2024-01-02 03:04:05.123456789"|"9999-01-01"', "VARCHAR"),
        ('"2024-01-02T03:04:05Z"|"2024-01-02T03:04:05"', "VARCHAR"),
        ('"03:04:05"', "TIME"),
        ('"123e4567-e89b-12d3-a456-426614174000"', "UUID"),
        ('"007"|"\\u0000\\ud83d\\ude00\\/"|""', "VARCHAR"),
        ("[]|[1,null]|null", "BIGINT[]"),
        ('[1,"a"]', "VARIANT[]"),
        ("[1]|1", "VARIANT"),
        ('{"x":1,"y":[true]}|null|{"y":null,"x":2}', "STRUCT(x BIGINT, y BOOLEAN[])"),
        ('{"x":1}|{"x":"a"}', "STRUCT(x VARIANT)"),
        ('{"x":1}|{"x":1,"y":2}', "VARIANT"),
        ('{"x":1,"y":2}|{"x":1}', "VARIANT"),
        ('{"x":1,"X":2}', "VARIANT"),
        ("{}", "VARIANT"),
    ],
)
def test_types_keep_values(tally, read, values, wanted):
    lines = [f'{{"v":{value}}}' for value in values.split("|")]
    table = read("\n".join(lines))
    assert types(tally, table) == {"v": wanted}
    assert exact(tally, f"FROM {table}") == [json.loads(line, parse_float=Decimal) for line in lines]


def test_timestamps(tally, read):
    table = read(
        '{"a":"2024-01-02","z":"2024-01-02T03:04:05Z"} {"a":"2024-01-02T03:04:05.5","z":"2024-01-02T01:00:00+02:30"}'
    )
    assert tally.rows(f"FROM {table}") == [
        ["2024-01-02 00:00:00", "2024-01-02 03:04:05+00:00"],
        ["2024-01-02 03:04:05.500000", "2024-01-01 22:30:00+00:00"],
    ]


def test_non_finite_numbers(tally, read):
    assert tally.rows(f"FROM {read('[NaN, Infinity, -Infinity, 1]')}") == [["NaN"], ["Infinity"], ["-Infinity"], [1]]


def test_column_names(tally, read):
    table = read('{"b":1,"B":2}\nnull\n{"":3,"B_1":4,"\\u0062":5}')
    assert list(types(tally, table)) == ["b", "B_1", "C2", "B_1_1"]
    assert tally.rows(f"FROM {table}") == [[1, 2, None, None], [None] * 4, [5, None, 3, 4]]


def test_last_of_repeated_keys_counts(tally, read):
    text = (
        '{"a":1,"s":{"x":[1]},"v":{"k":1e0,"j":2,"k":{"z":1,"z":0.5},"b":2e0},"a":null,"s":{"x":[2],"x":[3]}}\n{"v":1}'
    )
    assert exact(tally, f"FROM {read(text)} LIMIT 1") == [json.loads(text.split("\n")[0])]
    assert exact(tally, f"FROM {read(text, function='read_json_objects')}")[0]["json"] == json.loads(
        text.split("\n")[0]
    )


def test_documents_that_are_not_objects(tally, read):
    assert tally.rows("SELECT json FROM " + read("[1,2]\n[3]\n")) == [[[1, 2]], [[3]]]
    assert tally.rows("SELECT json FROM " + read('{"a":1}\n5 "x"\n')) == [[{"a": 1}], [5], ["x"]]
    assert tally.rows("SELECT a FROM " + read('{"a":1}\n5\n', "ignore_errors = true")) == [[1]]
    assert "line 1: the document is not an object" in tally.error("FROM " + read("5", "records = true"))


def test_objects(tally, read):
    table = read('[{"a":{"b":1,"c":[2]}}, null, {"a":7}]', function="read_json_objects")
    assert types(tally, table) == {"json": "VARIANT"}
    rows = tally.rows(f"SELECT json.a.c[1], json.a.b, is_variant_null(json) FROM {table}")
    assert rows == [[2, 1, False], [None, None, True], [None, None, False]]
    assert tally.rows(f"SELECT json.a.c[1], json.a.d IS NULL FROM {table}") == [[2, True], [None, True], [None, True]]


def test_only_the_paths_that_are_read_are_built(tally, read):
    table = read('{"v":{"a":{"b":1,"c":2},"d":[{"e":3}],"f":4}}\n{"v":{"a":5,"f":6}}\n{"v":7}')
    query = f"SELECT v.a.b, v.d[1].e, v.a IS NULL FROM {table} WHERE v.f > 0"
    assert tally.rows(query) == [[1, 3, False], [None, None, False]]
    assert "columns: v.a.b" in tally.output(f"EXPLAIN SELECT v.a.b FROM {table}")


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ("maximum_depth = 1", {"a": "VARIANT", "d": "VARIANT"}),
        ("maximum_depth = 2", {"a": "STRUCT(b VARIANT)", "d": "VARCHAR"}),
        ("maximum_depth = 0", {"json": "VARIANT"}),
        ("records = false", {"json": "STRUCT(a STRUCT(b BIGINT), d VARCHAR)"}),
        ("dateformat = '%d/%m/%Y', maximum_object_size = 1", {"a": "STRUCT(b BIGINT)", "d": "DATE"}),
        ("timestampformat = '%d/%m/%Y', format = 'nd'", {"a": "STRUCT(b BIGINT)", "d": "TIMESTAMP"}),
    ],
)
def test_options(tally, read, options, wanted):
    assert types(tally, read('{"a":{"b":1},"d":"02/01/2024"}', options)) == wanted


def test_given_columns(tally, read):
    text = '{"n":"7","t":{"x": 1},"s":{"q":1,"y":2},"m":{"1":true},"d":"02/01/2024","other":[]}'
    columns = "{d: 'DATE', n: 'INT', t: 'VARCHAR', s: 'STRUCT(x INT, y DOUBLE)', m: 'MAP(INT, BOOL)', gone: 'INT'}"
    table = read(text, f"columns = {columns}, dateformat = '%d/%m/%Y'")
    assert tally.rows(f"FROM {table}") == [["2024-01-02", 7, '{"x": 1}', {"x": None, "y": 2}, [[1, True]], None]]


@pytest.mark.parametrize(
    ("kind", "value"),
    [("TINYINT", "300"), ("INT", '"x"'), ("INT", "[1]"), ("INT[]", "{}"), ("MAP(INT, INT)", "[[1,1],[1,2]]")],
)
def test_value_outside_a_given_type_is_a_bad_row(tally, read, kind, value):
    text, options = f'{{"a":null}}\n{{"a":{value}}}\n', f"columns = {{a: '{kind}'}}"
    assert f'line 2: the value {value} of "a" does not fit' in tally.error(f"FROM {read(text, options)}")
    assert tally.rows(f"FROM {read(text, options + ', ignore_errors = true')}") == [[None]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("format = 'array'", "does not start with ["),
        ("format = 'xml'", "format must be"),
        ("auto_detect = false", "needs the columns option"),
        ("columns = ['INT']", "names and types"),
        ("columns = {a: 'INT', b: 'INT'}, records = false", "one column"),
        ("convert_strings_to_integers = true", "convert_strings_to_integers is not supported"),
    ],
)
def test_bad_options(tally, read, options, message):
    assert message in tally.error(f"FROM {read('{}', options)}")


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ('{"a":1}', '{"a":1.5}'),
        ('{"a":1}', '{"a":1,"b":2}'),
        ('{"a":0.5}', '{"a":9007199254740993}'),
        ('{"a":9007199254740993.5}', '{"a":0.25}'),
        ('{"a":null}', '{"a":"x"}'),
        ('{"a":[]}', '{"a":[1]}'),
        ('{"a":"2024-01-02"}', '{"a":"soon"}'),
        ('{"a":{"x":1}}', '{"a":{}}'),
        ('{"a":{"x":1}}', '{"a":{"x":1,"y":1}}'),
        ('{"a":"twelve bytes"}', "7"),
        ("{        }", '{"a":1}'),
    ],
)
def test_late_value_gives_what_a_full_sample_does(tally, read, early, late):
    text = f"{early:20}\n" * FILLER + late
    query = "SELECT *, count(*) FROM {} GROUP BY ALL ORDER BY ALL"
    short, full = read(text, "sample_size = 1"), read(text, "sample_size = -1")
    assert types(tally, short) != types(tally, full)
    assert tally.output(query.format(short)) == tally.output(query.format(full))


def test_field_that_is_null_throughout_the_sample(tally, read):
    table = read('{"a":null,"b":1234567}\n' * FILLER + '{"a":"2024-01-02"}', "sample_size = 1")
    assert tally.rows(f"SELECT max(year(a)) FROM {table}") == [[2024]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a":1, }', "a trailing comma"),
        ('[{"a":1},\n]', "a trailing comma"),
        ('{"a":1} // one', "a comment"),
        ("{'a':1}", "a string in single quotes"),
        (b'{"a":"caf\xe9"}', "encoding = "),
    ],
)
def test_near_json_is_refused_with_its_cause(tally, read, text, cause):
    assert cause in tally.error(f"FROM {read(text)}")


def test_late_value_on_a_pipe(tally):
    text = '{"a":1,"padding":"................"}\n' * FILLER + '{"a":"x","b":1}\n'
    done = tally.run("-c", "SELECT max(a) FROM read_json('/dev/stdin', sample_size = 1)", stdin=text)
    assert f'line {FILLER + 1}: the value "x" of "a" does not fit the guessed type BIGINT' in done.stderr
    assert "sample_size = -1" in done.stderr
    assert (
        tally.run("-c", "SELECT max(padding) FROM read_json('/dev/stdin', sample_size = 1)", stdin=text).returncode == 0
    )


BAD_LINES = [
    *(
        b'{"a":2,"b":%s}' % value
        for value in (b"01", b"1.", b"-", b"1e", b"tru", b"+1", b"[1,]", b"[1}", b"{1:2}", b"\0")
    ),
    *(b'{"a":2,"b":"%s"}' % value for value in (b"\\x", b"\\ud800", b"\t", b"\xff", b'"')),
    b'{"a":"cut',
    b'{"a":2.5,"b":',
    b'{"a":2,}',
    b'{"a":2} x',
    b"2026-11-12",
    b"[" * 1001 + b"]" * 1001,
]


@pytest.mark.parametrize("line", BAD_LINES, ids=range(len(BAD_LINES)))
def test_bad_line_spoils_only_itself(tally, read, line):
    text = b'{"a":1}\n\n' + line + b'\n{"a":3}\n'
    assert "data.json': line 3: " in tally.error(f"SELECT count(*) FROM {read(text)}")
    done = tally.run("--format", "jsonl", "-c", f"FROM {read(text, 'ignore_errors = true')}")
    assert done.stdout == '{"a":1}\n{"a":3}\n'
    assert "skipped 1 bad row" in done.stderr


@pytest.mark.parametrize(
    ("text", "message", "kept"),
    [
        ('[{"a":1},\n{"a":\nnope},\n{"a":3}]', "line 3: invalid JSON at offset 0: expected a value, in: nope}", [1, 3]),
        ('{\n"a":1}\n{\n"a":x\n}\n{\n"a":3}', "line 4: invalid JSON at offset 4", [1, 3]),
        ('Title\n{"a":1}\n', "line 1: invalid JSON at offset 0: expected a value, in: Title", [1]),
        ('[{"a":1},\n{"a":2', "cut short", None),
        ('{"a":\n{"a":2}\n', "line 1", [2]),
        ('[{"a":1},', "cut short", None),
        ('[{"a":1}', "expected , or ]", None),
        ('{\n"a":1}\n{\n"a":"x}\n{\n"a":3}', "line 4", None),
    ],
)
def test_damage_in_other_layouts(tally, read, text, message, kept):
    assert message in tally.error(f"SELECT a FROM {read(text)}")
    skipping = f"SELECT a FROM {read(text, 'ignore_errors = true')}"
    if kept:
        assert tally.rows(skipping) == [[value] for value in kept]
    else:
        assert "cannot be skipped" in tally.error(skipping)


def test_late_document_over_several_lines_names_the_option(tally, read):
    text = '{"a":1}\n' * 10_000 + '{\n"a":\n2\n}\n'
    assert "format = 'unstructured'" in tally.error(f"SELECT sum(a) FROM {read(text)}")
    assert tally.rows("SELECT sum(a) FROM " + read(text, "format = 'unstructured'")) == [[10_002]]


def test_limits(tally, read):
    deepest = '{"a":' + "[" * 999 + "]" * 999 + "}"
    assert tally.output(f"FROM {read(deepest)}").strip() == deepest
    assert "nesting limit of 1000" in tally.error("FROM " + read(f'{{"a":{deepest}}}'))
    assert "limit of 100000 columns" in tally.error("FROM " + read(json.dumps({f"k{i}": 1 for i in range(100_001)})))


def test_files_share_one_guess(tally, tmp_path):
    (tmp_path / "1.jsonl").write_text('{"a":1}\n')
    (tmp_path / "2.jsonl").write_text('[{"b":true,"a":2.5}]')
    (tmp_path / "3.jsonl").write_text("")
    assert tally.rows(f"FROM '{tmp_path}/*.jsonl'") == [[1.0, None], [2.5, True]]
