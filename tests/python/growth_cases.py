"""Queries whose size is a parameter, each with its answer. Their cost must grow in step with that size."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

import parquet_builder as build
from harness import Row
from variant_builder import Shredder

# From a size, and a folder that the cases of one size share, to the SQL and its rows.
Maker = Callable[[int, Path], tuple[str, list[Row]]]


@dataclass
class Case:
    size: int
    make: Maker


CASES: dict[str, Case] = {}


def cases(family: str, size: int, **makers: Maker) -> None:
    CASES.update({f"{family}-{name}": Case(size, make) for name, make in makers.items()})


def each(pattern: str, numbers: int | Iterable[int], separator: str = ", ") -> str:
    numbers = range(numbers) if isinstance(numbers, int) else numbers
    return separator.join(pattern.replace("#", str(number)) for number in numbers)


def total(n: int) -> int:
    return n * (n - 1) // 2


def shared(write: Callable[[int, Path], None]) -> Callable[[int, Path], str]:
    """Write the file, or the folder, only once. Gives its quoted path."""

    def path_of(n: int, folder: Path) -> str:
        path = folder / f"{write.__name__}_{n}"
        if not path.exists():
            write(n, path)
        return f"'{path}'"

    return path_of


def over(table: Callable[[int, Path], str], sql: str, answer: Callable[[int], Row]) -> Maker:
    """In `sql`, @ is the table and $ its size."""
    return lambda n, folder: (sql.replace("$", str(n)).replace("@", table(n, folder)), [answer(n)])


def plain(sql: Callable[[int], str], answer: Callable[[int], Row]) -> Maker:
    return lambda n, _: (sql(n), [answer(n)])


# Files


def write_numbers(path: Path, columns: dict[str, int]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    schema = [build.leaf(name, build.INT32) for name in columns]
    chunks = []
    for value in map(build.int32s, columns.values()):
        chunks.append(build.Chunk(build.INT32, 1, [build.data_page(1, value)], {12: {1: value, 2: value, 3: 0}}))
    build.write_file(path, schema, 1, chunks, len(columns))


@shared
def flat_files(n: int, folder: Path) -> None:
    for i in range(n):
        write_numbers(folder / f"{i}.parquet", {"x": i})
        (folder / f"{i}.csv").write_text(f"x,y\n{i},a\n")
        (folder / f"{i}.json").write_text(json.dumps({"x": i}))


@shared
def hive_files(n: int, folder: Path) -> None:
    for i in range(n):
        write_numbers(folder / f"a={i % 7}" / f"p={i}" / "0.parquet", {"x": i})


@shared
def unlike_files(n: int, folder: Path) -> None:
    for i in range(n):
        write_numbers(folder / f"{i}.parquet", {"x": i, f"c{i % 50}": 1, f"d{i // 50 % 50}": 1})
        (folder / f"{i}.csv").write_text(f"x,c{i % 50},d{i // 50 % 50}\n{i},1,1\n")


@shared
def files_with_own_columns(n: int, folder: Path) -> None:
    for i in range(n):
        write_numbers(folder / f"{i}.parquet", {"x": i, f"c{i}": 1})
        (folder / f"{i}.csv").write_text(f"x,c{i}\n{i},1\n")
        (folder / f"{i}.json").write_text(json.dumps({"x": i, f"c{i}": 1}))


def sum_of(files: Callable[[int, Path], str], pattern: str) -> Maker:
    return over(lambda n, folder: f"{files(n, folder)[:-1]}/{pattern}'", "SELECT sum(x) FROM @", lambda n: [total(n)])


cases(
    "files",
    10_000,
    **{f"glob_{kind}": sum_of(flat_files, f"*.{kind}") for kind in ("parquet", "csv", "json")},
    **{f"unlike_{kind}": sum_of(unlike_files, f"*.{kind}") for kind in ("parquet", "csv")},
    **{f"own_columns_{kind}": sum_of(files_with_own_columns, f"*.{kind}") for kind in ("parquet", "csv", "json")},
    listed=lambda n, folder: (
        f"SELECT sum(x) FROM read_parquet([{each(flat_files(n, folder)[:-1] + '/#.parquet' + chr(39), n)}])",
        [[total(n)]],
    ),
    names=over(flat_files, "SELECT count(DISTINCT filename) FROM @", lambda n: [n]),
    any_depth=sum_of(hive_files, "**/*.parquet"),
    hive_filter=over(hive_files, "SELECT sum(x) FROM @ WHERE p % 2 = 1", lambda n: [(n // 2) ** 2]),
    hive_groups=over(hive_files, "SELECT count(*) FROM (SELECT p, count(DISTINCT x) FROM @ GROUP BY p)", lambda n: [n]),
    hive_in=lambda n, folder: (f"SELECT count(x) FROM {hive_files(n, folder)} WHERE p IN ({each('#', n)})", [[n]]),
)

# Columns


@shared
def wide_parquet(n: int, path: Path) -> None:
    pq.write_table(pa.table({f"c{i}": pa.array([i], pa.int32()) for i in range(n)}), path, store_schema=False)


@shared
def wide_csv(n: int, path: Path) -> None:
    path.write_text(each("c#", n, ",") + "\n" + each("#", n, ",") + "\n")


@shared
def wide_json(n: int, path: Path) -> None:
    path.write_text(json.dumps({f"c{i}": i for i in range(n)}))


def wide_select(n: int, _: Path) -> str:
    return f"(SELECT {each('x + # AS c#', n)} FROM range(1) t(x))"


def numbers(n: int) -> Row:
    return list(range(n))


def wide(sql: Callable[[int], str], answer: Callable[[int], Row] = numbers) -> Maker:
    return lambda n, folder: over(wide_parquet, sql(n), answer)(n, folder)


def copied(kind: str, select: str = "*") -> Maker:
    def make(n: int, folder: Path) -> tuple[str, list[Row]]:
        path = f"'{folder}/copy.{kind}'"
        return f"COPY (SELECT {select} FROM {wide_parquet(n, folder)} t) TO {path}; FROM {path}", [numbers(n)]

    return make


WIDE = {"parquet": wide_parquet, "csv": wide_csv, "json": wide_json, "select": wide_select}
cases(
    "columns",
    5_000,
    **{f"star_{kind}": over(table, "FROM @", numbers) for kind, table in WIDE.items()},
    **{f"copy_{kind}": copied(kind) for kind in ("parquet", "csv", "json")},
    named=wide(lambda n: f"SELECT {each('c#', n)} FROM @"),
    group_by_all=wide(lambda n: "SELECT *, count(*) FROM @ GROUP BY ALL", lambda n: [*range(n), 1]),
    group_by_names=wide(lambda n: f"SELECT {each('c#', n)} FROM @ GROUP BY {each('c#', n)}"),
    distinct=wide(lambda n: "SELECT DISTINCT * FROM @"),
    order_by_all=wide(lambda n: "FROM @ ORDER BY ALL"),
    order_by_names=wide(lambda n: f"FROM @ ORDER BY {each('c#', n)} LIMIT 1"),
    sums=wide(lambda n: f"SELECT {each('sum(c#)', n)} FROM @"),
    filters=wide(lambda n: f"FROM @ WHERE {each('c# % 100000 = #', n, ' AND ')}"),
    exclude=wide(lambda n: f"SELECT * EXCLUDE ({each('c#', range(1, n))}) FROM @", lambda n: [0]),
    replace=wide(lambda n: f"SELECT * REPLACE ({each('c# + 0 AS c#', n)}) FROM @"),
    join=wide(lambda n: "SELECT b.* FROM @ a JOIN @ b USING (c0)"),
    natural_join=wide(lambda n: "FROM @ a NATURAL JOIN @ b"),
    union=wide(lambda n: "FROM @ UNION FROM @"),
    union_by_name=wide(lambda n: "FROM @ UNION ALL BY NAME FROM @ WHERE c0 = 1"),
    intersect=wide(lambda n: "FROM @ INTERSECT FROM @"),
    window=wide(lambda n: "FROM @ QUALIFY row_number() OVER (PARTITION BY c0 ORDER BY c1) = 1"),
    shared_cte=wide(lambda n: "WITH t AS MATERIALIZED (FROM @) FROM t UNION ALL FROM t WHERE c0 = 1"),
    table=wide(lambda n: "CREATE TABLE t AS FROM @; FROM t"),
    struct=wide(lambda n: f"SELECT s.* FROM (SELECT {{{each('c#: c#', n)}}} AS s FROM @)"),
    one_expression=wide(lambda n: f"SELECT c0 FROM @ WHERE greatest({each('c#', n)}) > 0", lambda n: [0]),
)

# Row groups


@shared
def row_groups(n: int, path: Path) -> None:
    table = pa.table({"x": range(n), "s": [f"k{i}" for i in range(n)], "r": [i * 7919 % 1000 for i in range(n)]})
    table = table.append_column("l", pa.array([[i] for i in range(n)]))
    table = table.append_column("v", Shredder().column([{"a": i} for i in range(n)], {"a": "int64"}))
    pq.write_table(table, path, row_group_size=1, compression="none", use_dictionary=False)


cases(
    "row_groups",
    100_000,
    scan=over(row_groups, "SELECT sum(x), count(s) FROM @", lambda n: [total(n), n]),
    pruned=over(row_groups, "SELECT s FROM @ WHERE x = 7", lambda n: ["k7"]),
    sorted_key=over(row_groups, "SELECT count(*) FROM (SELECT x, count(DISTINCT s) FROM @ GROUP BY x)", lambda n: [n]),
    other_key=over(row_groups, "SELECT sum(c) FROM (SELECT r, count(*) c FROM @ GROUP BY r)", lambda n: [n]),
    top=over(row_groups, "SELECT x FROM @ ORDER BY x DESC LIMIT 1", lambda n: [n - 1]),
    offset=over(row_groups, "SELECT x FROM @ OFFSET $ - 1", lambda n: [n - 1]),
    join=over(row_groups, "SELECT count(*) FROM @ a JOIN @ b USING (x)", lambda n: [n]),
    in_numbers=lambda n, f: (f"SELECT count(*) FROM {row_groups(n, f)} WHERE x IN ({each('#0', n)})", [[n // 10]]),
    any_number=lambda n, f: (f"SELECT count(*) FROM {row_groups(n, f)} WHERE x = ANY([{each('#0', n)}])", [[n // 10]]),
    in_subquery=over(
        row_groups, "SELECT count(*) FROM @ WHERE x IN (SELECT range * 10 FROM range($))", lambda n: [n // 10]
    ),
    contains=lambda n, f: (
        f"SELECT count(*) FROM {row_groups(n, f)} WHERE list_contains([{each('#0', n)}], x)",
        [[n // 10]],
    ),
    has_any=lambda n, f: (
        f"SELECT count(*) FROM {row_groups(n, f)} WHERE list_has_any(l, [{each('#0', n)}])",
        [[n // 10]],
    ),
    element_in=lambda n, f: (
        f"SELECT count(*) FROM {row_groups(n, f)} WHERE ARRAY_TO_MV(l) IN ({each('#0', n)})",
        [[n // 10]],
    ),
    variant_in=lambda n, f: (
        f"SELECT count(*) FROM {row_groups(n, f)} WHERE v.a::BIGINT IN ({each('#0', n)})",
        [[n // 10]],
    ),
    in_strings=lambda n, f: (
        f"SELECT count(*) FROM {row_groups(n, f)} WHERE s IN ({each(repr('k#0'), n)})",
        [[n // 10 - 1]],
    ),
)

# Long lists in SQL


def counted(condition: Callable[[int], str]) -> Maker:
    """A condition that holds for a tenth of range(n)."""
    return plain(
        lambda n: f"SELECT count(*) FROM range({n}) t(x) WHERE {condition(n)}",
        lambda n: [n // 10],
    )


cases(
    "in",
    100_000,
    numbers=counted(lambda n: f"x IN ({each('#0', n)})"),
    negated=counted(lambda n: f"x NOT IN ({each('#', range(n // 10, n))})"),
    strings=counted(lambda n: f"x || '' IN ('0', {each(repr('#0'), n)})"),
    decimals=counted(lambda n: f"x IN ({each('#0.0', n)})"),
    casts=counted(lambda n: f"x IN ({each(repr('#0') + '::INT', n)})"),
    tuples=counted(lambda n: f"(x, 1) IN ({each('(#0, 1)', n)})"),
    values=counted(lambda n: f"x IN (VALUES {each('(#0)', n)})"),
    array=counted(lambda n: f"x = ANY([{each('#0', n)}])"),
    contains=counted(lambda n: f"list_contains([{each('#0', n)}], x)"),
    has_any=counted(lambda n: f"list_has_any([x], [{each('#0', n)}])"),
)


def few_rows(value: Callable[[int], str], answer: int) -> Maker:
    return plain(lambda n: f"SELECT sum(({value(n)})::INT) FROM range(1, 11) t(x)", lambda n: [answer])


cases(
    "lists",
    50_000,
    ors=few_rows(lambda n: each("x + # = 3", n, " OR "), 3),
    ands=few_rows(lambda n: each("x + # <> 3", n, " AND "), 7),
    filters=plain(lambda n: f"SELECT count(*) FROM range(10) t(x) WHERE {each('x <> 1#', n, ' AND ')}", lambda n: [10]),
    ors_of_ands=plain(
        lambda n: f"SELECT count(*) FROM range(10) t(x) WHERE {each('(x >= 0 AND x = # AND x < 5)', n, ' OR ')}",
        lambda n: [5],
    ),
    case=few_rows(lambda n: f"CASE {each('WHEN x = # THEN #', range(n, 0, -1), ' ')} END", 55),
    simple_case=few_rows(lambda n: f"CASE x {each('WHEN # THEN #', range(n, 0, -1), ' ')} END", 55),
    coalesce=few_rows(lambda n: f"coalesce({each('CASE WHEN x = # THEN 1 END', range(n, 0, -1))})", 10),
    greatest=few_rows(lambda n: f"greatest({each('x - #', n)})", 55),
    concat=few_rows(lambda n: f"length(concat({each('x + #', n)})) > 0", 10),
    values=plain(lambda n: f"SELECT sum(col0) FROM (VALUES {each('(#, ' + repr('#') + ')', n)})", lambda n: [total(n)]),
    statements=plain(lambda n: f"{each('CREATE VIEW v# AS SELECT #;', n, '')} FROM v7", lambda n: [7]),
    ctes=plain(lambda n: f"WITH {each('t# AS (SELECT #)', n)} FROM t7", lambda n: [7]),
)


def calls(call: str, answer: Callable[[int], Any], tail: str = "") -> Maker:
    rows = "(SELECT range AS x, range // 100 AS k FROM range(100))"
    return plain(lambda n: f"SELECT {each(call, n)} FROM {rows} {tail}", lambda n: list(map(answer, range(n))))


def branches(branch: str, operation: str = " UNION ALL ", outer: str = "SELECT sum(x) FROM (@)") -> Maker:
    def make(n: int, folder: Path) -> tuple[str, list[Row]]:
        union = each(branch.replace("@", wide_parquet(1, folder)), n, operation)
        return outer.replace("@", union), [[total(n)]]

    return make


cases(
    "aggregates",
    2_000,
    plain=calls("sum(x + #)", lambda i: 4950 + 100 * i),
    grouped=calls("max(x + #)", lambda i: 99 + i, "GROUP BY k"),
    filtered=calls("count(*) FILTER (x >= #)", lambda i: max(100 - i, 0), "GROUP BY k"),
    distinct=calls("count(DISTINCT x + #)", lambda i: 100, "GROUP BY k"),
    distinct_filtered=calls("count(DISTINCT x) FILTER (x >= #)", lambda i: max(100 - i, 0), "GROUP BY k"),
    distinct_case=calls("count(DISTINCT CASE WHEN x = # THEN x END)", lambda i: int(i < 100)),
    ordered=calls("first(x ORDER BY x + # DESC)", lambda i: 99),
    rollup=calls("max(x + #)", lambda i: 99 + i, "GROUP BY ROLLUP (k) LIMIT 1"),
    windows=calls("max(x + #) OVER (ORDER BY k)", lambda i: 99 + i, "LIMIT 1"),
)
cases(
    "branches",
    2_000,
    constants=branches("SELECT # AS x"),
    scans=branches("SELECT c0 + # AS x FROM @"),
    aggregates=branches("SELECT max(c0) + # AS x FROM @ GROUP BY c0"),
    distinct=branches("SELECT # AS x FROM range(2)", " UNION "),
    by_name=branches("SELECT # AS x, 1 AS y", " UNION ALL BY NAME "),
    filtered=branches("SELECT range + # AS x, range AS y FROM range(2)", outer="SELECT sum(x) FROM (@) WHERE y = 0"),
    grouped=branches("SELECT c0 + # AS x, c0 FROM @", outer="SELECT sum(x) FROM (@) GROUP BY c0"),
    one_cte=branches(
        "SELECT y + # AS x FROM t", outer="WITH t AS (SELECT min(range) y FROM range(3)) SELECT sum(x) FROM (@)"
    ),
)

# One long array


@shared
def array_parquet(n: int, path: Path) -> None:
    pq.write_table(pa.table({"a": [list(range(n))], "s": [[f"k{i}" for i in range(n)]]}), path)


@shared
def array_json(n: int, path: Path) -> None:
    path.write_text(json.dumps({"a": list(range(n))}))


def of_array(value: str, answer: Callable[[int], Any] = lambda n: n) -> Maker:
    return over(array_parquet, f"SELECT {value} FROM @", lambda n: [answer(n)])


def written_array(kind: str, value: str, back: str) -> Maker:
    def make(n: int, folder: Path) -> tuple[str, list[Row]]:
        path = f"'{folder}/array.{kind}'"
        copy = f"COPY (SELECT {value} AS a FROM {array_parquet(n, folder)}) TO {path}"
        return f"{copy}; SELECT list_sum(a::{back}) FROM {path}", [[total(n)]]

    return make


cases(
    "array",
    1_000_000,
    literal=plain(lambda n: f"SELECT list_sum([{each('#', n)}])", lambda n: [total(n)]),
    json=over(array_json, "SELECT list_sum(a) FROM @", lambda n: [total(n)]),
    **{f"copy_{kind}": written_array(kind, "a", "INT[]") for kind in ("parquet", "csv", "json")},
    copy_variant=written_array("parquet", "a::VARIANT", "INT[]"),
    multi_value=over(
        array_parquet, "SELECT count(*) FROM (SELECT ARRAY_TO_MV(s), count(*) FROM @ GROUP BY 1)", lambda n: [n]
    ),
    unnest=over(array_parquet, "SELECT sum(x) FROM @, unnest(a) t(x)", lambda n: [total(n)]),
    unnest_with_array=over(
        array_parquet, "SELECT sum(a[x + 1] + len(s)) FROM @, unnest(a) t(x)", lambda n: [total(n) + n * n]
    ),
    unnest_variant=over(array_parquet, "SELECT sum(x::INT) FROM @, unnest(a::VARIANT) t(x)", lambda n: [total(n)]),
    collect=plain(lambda n: f"SELECT len(list(range ORDER BY -range)) FROM range({n})", lambda n: [n]),
    sort=of_array("len(list_sort(list_reverse(s)))"),
    distinct=of_array("len(list_distinct(s))"),
    unique=of_array("list_unique(a)"),
    intersect=of_array("len(list_intersect(s, list_reverse(s)))"),
    difference=of_array("len(array_except(a, list_reverse(a))) + len(array_union(a, a))"),
    has_all=of_array("list_has_all(a, list_reverse(a))", lambda n: True),
    has_any=of_array("list_has_any(a, list_transform(a, x -> -1 - x))", lambda n: False),
    transform=of_array("len(list_filter(list_transform(a, (x, i) -> a[i] + len(s)), x -> x > 0))"),
    reduce=of_array("list_reduce(a, (x, y) -> x + y)", total),
    flatten=of_array("len(flatten(list_transform(a, x -> [x])))"),
    text=of_array("len(string_split(array_to_string(s, ','), ','))"),
    regexp=of_array("len(regexp_split_to_array(array_to_string(s, 'é'), '[é]'))"),
    cast=of_array("len(a::VARCHAR::INT[])"),
    map=of_array("cardinality(map(s, a))"),
    variant=of_array("len(parse_json(to_json(a))::INT[])"),
    variant_object=of_array("cardinality(parse_json(to_json(map(s, a)::VARIANT))::MAP(TEXT, INT))"),
    key=over(array_parquet, "SELECT len(a) FROM (SELECT DISTINCT a FROM @ ORDER BY a)", lambda n: [n]),
)

# Keys that would all collide under a weak hash

PATTERNS = {
    "multiples": "range << 32",
    "huge": "range::HUGEINT << 96",
    "doubles": "range::DOUBLE * 1048576",
    "prefixes": "repeat('p', 100) || range",
    "middles": "repeat('p', 24) || lpad(range::VARCHAR, 8, '0') || repeat('p', 24)",
    "pairs": "{a: range << 32, b: -(range << 32)}",
    "lists": "[0, range << 32, 0]",
}
USES = {
    "group": "SELECT count(*) FROM (SELECT k, count(*) FROM t GROUP BY k)",
    "distinct": "SELECT count(DISTINCT k) FROM t",
    "join": "SELECT count(*) FROM t a JOIN t b USING (k)",
    "in": "SELECT count(*) FROM t WHERE k IN (FROM t)",
    "window": "SELECT sum(r) FROM (SELECT row_number() OVER (PARTITION BY k) r FROM t)",
    "sort": "SELECT max(r) FROM (SELECT rank() OVER (ORDER BY k) r FROM t)",
    "list": "SELECT len(list_distinct(list(k))) FROM t",
    "histogram": "SELECT cardinality(histogram(k)) FROM t",
    "dictionary": "COPY (SELECT k FROM t, range(3)) TO @; SELECT count(DISTINCT k) FROM @",
}


def keyed(key: str, use: str) -> Maker:
    return lambda n, folder: (
        f"CREATE VIEW t AS SELECT {key} AS k FROM range({n}); " + use.replace("@", f"'{folder}/keys.parquet'"),
        [[n]],
    )


cases("keys", 400_000, **{f"{p}_{u}": keyed(key, use) for p, key in PATTERNS.items() for u, use in USES.items()})
cases(
    "keys",
    100_000,
    multiples_in_list=plain(
        lambda n: f"SELECT count(*) FROM range({n}) WHERE range << 32 IN ({each('#', range(0, n << 32, 1 << 32))})",
        lambda n: [n],
    ),
    prefixes_in_list=plain(
        lambda n: f"SELECT count(*) FROM range({n}) WHERE '{'p' * 80}' || range IN ({each(repr('p' * 80 + '#'), n)})",
        lambda n: [n],
    ),
)
