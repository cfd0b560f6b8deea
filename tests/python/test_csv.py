"""Reading CSV: layouts, types, options and bad input."""

import csv
import io
import random
from decimal import Decimal

import pytest

from harness import MODES, TallyError

CLEAN = [{"id": 1, "name": "Zoë", "price": 1234.5}, {"id": 2, "name": "b, c", "price": -0.25}]
LATE = 150_000  # rows that outlast the sample


@pytest.fixture
def table(tmp_path):
    def write(text, options="", name="t.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return f"read_csv('{tmp_path / name}'{', ' if options else ''}{options})"

    return write


def names_of(tally, source):
    return [row[0] for row in tally.rows(f"DESCRIBE SELECT * FROM {source}")]


def failure(tally, sql):
    with pytest.raises(TallyError) as caught:
        tally.rows(sql)
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        'id,name,price\n1,Zoë,1234.5\n2,"b, c",-0.25',
        'id,name,price\r\n1,Zoë,1234.5\r2,"b, c",-0.25\n\r\n',
        "id;name;price\n1;Zoë;1.234,5\n2;b, c;-0,25\n;;\n",
        "id\tname\tprice\n1\tZoë\t1\u00a0234,5\n \n2\tb, c\t\u22120,25\n",
        "id|name|price|\n1|Zoë|1,234.50|\n\n2|b, c|(0.25)|\n",
        "sep=;\nid;name;price\n1;Zoë;1234.5\n2;b, c;-0.25\n",
        'Sales,,\n,,\nid,name,price\n1,Zoë,1234.5\n2,"b, c",-0.25\n',
        '# from: shop, east\nReport\n\nid,name,price\n1,Zoë,1234.5\n2,"b, c",-0.25\n',
        'id, name, price\n1, Zoë, 1234.5\n2, "b, c", -0.25\n',
        '"id","name","price"\n"1","Zoë","1.2345e3"\n"2","b, c","-.25"\n',
        "'id','name','price'\n1,'Zoë',1234.5\n2,'b, c',-0.25\n",
        'id,name,price\n1,Zoë,1234.5\n2,"b, c",-0.25\n'.encode("utf-16"),
        'id,name,price\n1,Zoë,1234.5\n2,"b, c",-0.25\n'.encode("cp1252"),
    ],
)
def test_an_ordinary_file_reads_as_a_clean_one(tally, table, text):
    assert tally.rows(f"SELECT t FROM {table(text)} t") == [[row] for row in CLEAN]


@pytest.mark.parametrize(
    ("cells", "type_name", "texts"),
    [
        ("true FALSE", "BOOLEAN", "true false"),
        ("yes no", "BOOLEAN", "true false"),
        ("NO NO", "VARCHAR", "NO NO"),
        ("0 -9223372036854775808", "BIGINT", "0 -9223372036854775808"),
        ("1 9223372036854775808", "HUGEINT", "1 9223372036854775808"),
        (f"1 {'9' * 40}", "VARCHAR", f"1 {'9' * 40}"),
        ("1 007", "VARCHAR", "1 007"),
        ("+4930123 +4930124", "VARCHAR", "+4930123 +4930124"),
        ("1 0.30000000000000004", "DOUBLE", "1.0 0.30000000000000004"),
        ("1.5 99999999999999.99", "DECIMAL(38,2)", "1.50 99999999999999.99"),
        ("0.12345678901234567891", "DECIMAL(38,20)", "0.12345678901234567891"),
        ("\uff11\uff12\uff0e\uff15", "DOUBLE", "12.5"),
        ("1.234 2.500", "DOUBLE", "1.234 2.5"),
        ("1,234 1,234,567", "BIGINT", "1234 1234567"),
        ("1,234 1,5", "DOUBLE", "1.234 1.5"),
        ("12,34,567.5", "DOUBLE", "1234567.5"),
        ("192.168.100.200", "VARCHAR", "192.168.100.200"),
        ("01/02/2026 13/02/2026", "DATE", "2026-02-01 2026-02-13"),
        ("1/2/26 2/13/26", "DATE", "2026-01-02 2026-02-13"),
        ("01.02.2026", "DATE", "2026-02-01"),
        ("31_Jan_2026 Feb_3,_2026 4-MAR-26 2026/04/05", "DATE", "2026-01-31 2026-02-03 2026-03-04 2026-04-05"),
        ("2024-02-29 2026-02-29", "VARCHAR", "2024-02-29 2026-02-29"),
        ("9:05 1:02:03_PM", "TIME", "09:05:00 13:02:03"),
        ("2026-01-02 2026-01-02T03:04:05.5", "TIMESTAMP", "2026-01-02_00:00:00 2026-01-02_03:04:05.5"),
        ("2026-01-02_03:04:05.123456789", "TIMESTAMP_NS", "2026-01-02_03:04:05.123456789"),
        ("2026-01-02T03:04:05-01:30", "TIMESTAMP WITH TIME ZONE", "2026-01-02_04:34:05+00"),
    ],
)
def test_types(tally, table, cells, type_name, texts):
    source = table("k|v\n" + "".join(f"x|{cell.replace('_', ' ')}\n" for cell in cells.split()))
    expected = [[type_name, text.replace("_", " ")] for text in texts.split()]
    assert tally.rows(f"SELECT typeof(v), v::VARCHAR FROM {source}") == expected


@pytest.mark.parametrize(
    ("text", "options", "names", "rows"),
    [
        ("1,a\n2,b\n", "", "column0 column1", [[1, "a"], [2, "b"]]),
        ("a,,\nb,1,2\n", "header = false", "column0 column1 column2", [["a", None, None], ["b", 1, 2]]),
        (",a,A\n1,2,3\n", "", "column0 a A_1", [[1, 2, 3]]),
        ("land,2025,2026\nx,1,2\n", "", "land 2025 2026", [["x", 1, 2]]),
        ("v\n1,5\n2,25\n", "", "v", [[1.5], [2.25]]),
        ("v\na|b\nc|d\n", "", "v", [["a|b"], ["c|d"]]),
        ('v\nx\n\n""\n', "", "v", [["x"], [None], [""]]),
        ('a,b\n5" disk,x"y"\n', "", "a b", [['5" disk', 'x"y"']]),
        ('a\tb\n"Hi" he said\t1\n', "", "a b", [['"Hi" he said', 1]]),
        ('a,b\n"x\\"y",1\n', "", "a b", [['x"y', 1]]),
        ('"a","b"\n"1",""\n"2","x"\n', "", "a b", [[1, None], [2, "x"]]),
        ('a,b\n1,""\n', "allow_quoted_nulls = true", "a b", [[1, None]]),
        ("a,b\nNA,NA\n1,2\n3,4\n", "", "a b", [["NA", "NA"], ["1", "2"], ["3", "4"]]),
        ("v\nLi, Jo\nWu, Al\n", "", "v", [["Li, Jo"], ["Wu, Al"]]),
        ("a\tb\n192.168.100.200\t1.234\n", "", "a b", [["192.168.100.200", 1.234]]),
        ("# From: x\nv\na\n\n", "keep_empty_rows = false", "v", [["a"]]),
        ("a,b\n", "", "a b", []),
        ("", "", "column0", []),
        ("a||b\n1||x|y\n", "delim = '||'", "a b", [[1, "x|y"]]),
        ("x\ny\n1,2\n", "skip = 2, names = ['p']", "p column1", [[1, 2]]),
        ("1,2\n,\n", "columns = {'a': 'VARCHAR', 'b': 'DOUBLE'}", "a b", [["1", 2.0], [None, None]]),
        ("a,b\n01,2\n", "types = {'a': 'INTEGER'}", "a b", [[1, 2]]),
        ("a;b\n1,25;2\n", "dtypes = ['DECIMAL(4,2)']", "a b", [[1.25, 2]]),
        ("a,b\n1,2\n", "all_varchar = true", "a b", [["1", "2"]]),
        ("a,b\nNA,\n1,-\n", "nullstr = ['NA', '-']", "a b", [[None, ""], [1, None]]),
        ("a,b\n1,\n", "force_not_null = ['b']", "a b", [[1, ""]]),
        ("a,b\n01/02/2026,1\n", "dateformat = '%m/%d/%Y'", "a b", [["2026-01-02", 1]]),
        ("a,b\n20260102 3h,1\n", "timestampformat = '%Y%m%d %Hh'", "a b", [["2026-01-02 03:00:00", 1]]),
        ("a;b\n1.234;1\n", "decimal_separator = ','", "a b", [[1234, 1]]),
        ("a;b\n1.234;0,5\n", "", "a b", [[1234, 0.5]]),
        ("a;b\n1_234;1\n", "thousands = '_'", "a b", [[1234, 1]]),
        ('#"\na,b\n1,"#"#c\n#,\n2,y\n', "comment = '#'", "a b", [[1, "#"], [2, "y"]]),
        ("a,b\n1\n2,3\n", "null_padding = true", "a b", [[1, None], [2, 3]]),
        ("a,b\n1, x \n", "trim = true", "a b", [[1, "x"]]),
        ("Größe (m),2 É\n1,2\n", "normalize_names = true", "groe_m _2_e", [[1, 2]]),
        ("a,b\n1,2\n3\nx,4\n5,6\n", "types = {'a': 'INT'}, ignore_errors = true", "a b", [[1, 2], [5, 6]]),
    ],
)
def test_layouts_and_options(tally, table, text, options, names, rows):
    source = table(text, options)
    assert names_of(tally, source) == names.split()
    assert tally.rows(f"FROM {source}", settings={"batch_size": 2}) == rows


@pytest.mark.parametrize(
    ("text", "options", "parts"),
    [
        ("a,b\n1,2\n3\n4,5\n", "", ["line 3", "1 field instead of 2", "null_padding"]),
        ("a,b\n1,2,%s\n3,4,5\n", "", ["line 2", "3 fields instead of 2", "1,2,%s"]),
        ('a,b\n1,"x\n2,"y"\n3,z\n', "", ["line 2", "quoted field"]),
        ('a,b\n1,x\n2,"y', "", ["line 3", "not closed"]),
        ("a,b\n1,01/01/2026\n1,01/02/2026\n", "", ["line 3", '"b"', "01/02/2026", "dateformat = '%d/%m/%Y'"]),
        ("a;b\nx;1.234\n", "", ["line 2", '"b"', "1.234", "decimal_separator"]),
        ('a,b\nx,"1,234"\n', "", ["line 2", "1,234", "decimal_separator"]),
        ("a,b\n1,2\n2,3\nTotal,5\n", "", ["line 4", "totals"]),
        ("a,b\n,kg\nx,3\ny,5\n", "", ["line 2", "units"]),
        ("a,b\n1,2\n", "types = {'c': 'INT'}", ['"c"', "no file has"]),
        ("a,b\n1,2\n", "delim = ',', quote = ','", ["must differ"]),
        ("x\n1,2\n3,4\n", "columns = {'a': 'INT', 'b': 'INT'}, header = false", ["line 1", "1 field"]),
        ("a,b\n1,2\n", "quote = 'ab'", ["one ASCII character"]),
    ],
)
def test_bad_input(tally, table, text, options, parts):
    message = failure(tally, f"SELECT count(*) FROM {table(text, options)}")
    assert all(part in message for part in parts), message


def test_a_cell_that_misses_a_given_type_is_a_bad_row(tally, table):
    for kind, cell in [("TINYINT", "300"), ("DATE", "31/02/26"), ("INT[]", "[x]")]:
        source = table(f"a,b\n1,\n2,{cell}\n", f"types = {{'b': '{kind}'}}")
        assert f"line 3: '{cell}' does not fit" in failure(tally, f"FROM {source}")


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        ("1", "2.5", ["DOUBLE", "2.5"]),
        ("1", "20000000000000000000", ["HUGEINT", "20000000000000000000"]),
        ("1", "02", ["VARCHAR", "1"]),
        ("0.5", "1.00000000000000000001", ["DECIMAL(38,20)", "1.00000000000000000001"]),
        ("", "7", ["BIGINT", "7"]),
        ("01/02/2026", "01/13/2026", ["DATE", "2026-01-13"]),
        ("2026-01-02", "2026-01-02 03:00", ["TIMESTAMP", "2026-01-02 03:00:00"]),
    ],
)
def test_a_late_cell_settles_the_type(tally, table, early, late, expected):
    source = table("k,v\n" + f"x,{early}\n" * LATE + f"x,{late}\n", "sample_size = 1")
    assert tally.rows(f"SELECT typeof(max(v)), max(v)::VARCHAR FROM {source}") == [expected]


def test_a_late_cell_with_two_meanings_is_no_bad_row(tally, table):
    for text in ["k,v\n" + "x,1\n" * LATE + "x,1.234", "k;v\n" + "x;1\n" * LATE + "x;1,234\nx;0,5"]:
        source = table(text, "types = {'v': 'DOUBLE'}, ignore_errors = true, sample_size = 1")
        assert tally.rows(f"SELECT max(v) FROM {source}") == [[1.234]]


def test_files_of_a_glob_differ_in_layout(tally, table, tmp_path):
    for name, text in enumerate(["", "a,b\n1,01/02/2026\n", "B;A\n13/02/2026;2.5\n", "a,b\n"]):
        table(text, name=f"{name}.csv")
    assert tally.rows(f"FROM '{tmp_path}/*.csv'") == [[1.0, "2026-02-01"], [2.5, "2026-02-13"]]


def test_numbers_of_every_length(tally, table):
    rng = random.Random(1)
    wholes = [rng.randrange(-(10**digits), 10**digits) for digits in range(1, 19) for _ in range(30)]
    reals = [f"{Decimal(whole // 1000).scaleb(-rng.randrange(15)):f}" for whole in wholes]
    reals[::3] = [repr(rng.random() * 10 ** rng.randrange(-6, 9)) for _ in reals[::3]]
    source = table("a,b\n" + "".join(f"{whole},{real}\n" for whole, real in zip(wholes, reals, strict=True)))
    assert tally.rows(f"FROM {source}") == [[whole, float(real)] for whole, real in zip(wholes, reals, strict=True)]


def awkward_field(rng, delimiter, escape):
    text = "".join(rng.choices(['"', delimiter, "\n", "\r\n", "\\", " ", "é", "ab", "x" * 50], k=rng.randrange(6)))
    if rng.random() < 0.3:
        return "a" + "".join(c for c in text if c not in delimiter + "\r\n" + (escape or ""))
    return '"' + (text.replace("\\", "\\\\").replace('"', '\\"') if escape else text.replace('"', '""')) + '"'


@pytest.mark.parametrize("mode", ["default", "small_batches", "baseline_cpu"])
@pytest.mark.parametrize(("delimiter", "escape"), [(",", None), (";", "\\")])
def test_awkward_quoting_reads_as_in_python(tally, table, mode, delimiter, escape):
    rng = random.Random(mode + delimiter)
    fields = [awkward_field(rng, delimiter, escape) for _ in range(2000)]
    text = "".join(delimiter.join(rng.choices(fields, k=3)) + rng.choice(["\n", "\r\n", "\r"]) for _ in range(40_000))
    expected = list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, escapechar=escape))
    source = table(text, f"header = false, delim = '{delimiter}'")
    assert tally.rows(f"FROM {source}", **MODES[mode]) == expected


def test_damaged_text_gives_rows_or_a_clean_error(tally, table):
    rng = random.Random(2)
    pieces = [*'""\',,;\t|\n\n\r #\\\0-.1209', "01/02/2026", "sep=", "Total", "é", "x" * 60]
    for _ in range(60):
        options = rng.choice(["", "comment = '#'", "null_padding = true", "delim = ',;'", "strict_mode = false"])
        source = table(
            "".join(rng.choices(pieces, k=rng.choice([5, 40, 400]))),
            options + ", " * bool(options) + "ignore_errors = true",
        )
        runs = [
            tally.run("-c", f"SET batch_size = {size}; FROM {source}", env={"TALLY_CPU": cpu})
            for size, cpu in [(2048, ""), (1, "baseline")]
        ]
        assert runs[0].returncode in (0, 1), runs[0].stderr
        assert (runs[0].returncode, runs[0].stdout) == (runs[1].returncode, runs[1].stdout)
