"""Writing CSV: the text, and reading it back."""

import csv

import pytest

from harness import TallyError

# For each type, a value made from the pseudo-random BIGINT h.
PIECES = """['"', ',', ' ', chr(10), chr(13), 'é', '\\', 'NULL', '''', ';', '[']"""
TEXT = f"array_to_string(list_transform(range(h % 5), x -> {PIECES}[(h >> (4 * x + 4)) % 11 + 1]), '')"
VALUES = {
    "BOOLEAN": "h % 2 = 0",
    "TINYINT": "h % 256 - 128",
    "INTEGER": "h % 4294967296 - 2147483648",
    "BIGINT": "-h >> (h % 63)",
    "UBIGINT": "h::UBIGINT * 2",
    "HUGEINT": "h::HUGEINT * -h",
    "FLOAT": "h / 1e9",
    "DOUBLE": "CASE h % 9 WHEN 0 THEN 'nan'::DOUBLE WHEN 1 THEN '-inf'::DOUBLE ELSE h * pow(10, h % 60 - 40) END",
    "DECIMAL(9,3)": "h % 1000000 / 1000 - 500",
    "DECIMAL(38,10)": "h::DECIMAL(28,0) * 0.0000001234",
    "VARCHAR": f"coalesce({TEXT}, '')",
    "BLOB": f"encode(coalesce({TEXT}, ''))",
    "UUID": "md5(h::VARCHAR)",
    "DATE": "CASE WHEN h % 9 = 0 THEN 'infinity'::DATE ELSE DATE '1970-01-01' + (h % 5000000 - 1000000)::INT END",
    "TIME": "make_timestamp(h % 86400000000)",
    "TIMESTAMP": "make_timestamp(h % 400000000000000000 - 100000000000000000)",
    "TIMESTAMP_NS": "make_timestamp_ns(h)",
    "TIMESTAMPTZ": "make_timestamp(h % 8000000000000000 - 4000000000000000)",
    "INTERVAL": "to_days((h % 99)::INT) - to_microseconds(h % 99999999999)",
    "VARCHAR[]": f"[{TEXT}, NULL, '']",
    "STRUCT(a INTEGER[], b VARCHAR)": f"{{'a': [h % 9, NULL], 'b': {TEXT}}}",
    "MAP(VARCHAR, BIGINT)": f"map([coalesce({TEXT}, '')], [h])",
    "VARIANT": """parse_json(['{"a":[1,"x"]}', '"1"', '1.5', '""'][h % 4 + 1])""",
}


def written(tally, tmp_path, query, options=""):
    tally.output(f"COPY ({query}) TO '{tmp_path}/out.csv' (FORMAT csv{', ' if options else ''}{options})")
    return (tmp_path / "out.csv").read_bytes().decode()


@pytest.mark.parametrize("options", ["", "delim = '|', escape = '\\', nullstr = 'NULL'"])
@pytest.mark.parametrize("kind", VALUES)
def test_every_type_round_trips(tally, tmp_path, kind, options):
    value = f"CASE WHEN h % 7 > 0 THEN ({VALUES[kind]})::{kind} END"
    seeds = "(SELECT (hash(i) >> 1)::BIGINT AS h FROM range(500) t(i))"
    query = f"SELECT {value} AS v{', v AS w' if options else ''} FROM {seeds}"
    types = f"['{kind}', '{kind}'], {options}" if options else f"['{kind}']"
    zone = {"timezone": "Europe/Amsterdam"}
    tally.output(f"COPY ({query}) TO '{tmp_path}/out.csv' ({options.replace(' =', '') or 'HEADER'})", settings=zone)
    read = tally.output(f"FROM read_csv('{tmp_path}/out.csv', types = {types})", settings=zone)
    assert read == tally.output(query, settings=zone)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", 'n,s,d\n1,"a""b",2026-01-02\n,"",\n'),
        ("HEADER false, SEP '-', NULL 'NA'", '1-"a""b"-"2026-01-02"\nNA-""-NA\n'),
        ("QUOTE '''', NEW_LINE '\\r\\n'", "n,s,d\r\n1,a\"b,2026-01-02\r\n,'',\r\n"),
        ("ESCAPE '\\', FORCE_QUOTE (n, d)", 'n,s,d\n"1","a\\"b","2026-01-02"\n,"",\n'),
        ("FORCE_QUOTE *, DATEFORMAT '%-d %b, %Y'", 'n,s,d\n"1","a""b","2 Jan, 2026"\n,"",\n'),
    ],
)
def test_options(tally, tmp_path, options, expected):
    query = """FROM (VALUES (1, 'a"b', DATE '2026-01-02'), (NULL, '', NULL)) t(n, s, d)"""
    assert written(tally, tmp_path, query, options) == expected


def test_formulas_stay_text(tally, tmp_path):
    query = """SELECT -1 AS "=n", unnest(['=1+1', '+1', '-1', '@a', chr(9) || 'a', ' =1', 'a=1']) AS s"""
    rows = list(csv.reader(written(tally, tmp_path, query, "ESCAPE_FORMULAS").splitlines()))
    assert rows == [["'=n", "s"], *(["-1", s] for s in ["'=1+1", "'+1", "'-1", "'@a", "'\ta", "' =1", "a=1"])]


@pytest.mark.parametrize(
    ("options", "message"),
    [("QUOTE ''", "without quotes"), ("NULLSTR ','", "nullstr"), ("FORCE_QUOTE (x)", '"x"'), ("SEP '\"'", "differ")],
)
def test_what_could_not_be_read_back_is_refused(tally, tmp_path, options, message):
    with pytest.raises(TallyError, match=message):
        written(tally, tmp_path, "SELECT 'a,b' AS s", options)
