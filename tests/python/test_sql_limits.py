"""Each limit on SQL, from both sides and under caps; and long flat lists, which are not nesting."""

import pytest

from caps import CappedTally


@pytest.fixture
def tally():
    return CappedTally("1GB", 30)


NESTINGS = {
    "parentheses": lambda n: f"SELECT {'(' * n}x{')' * n} FROM range(1) t(x)",
    "calls": lambda n: f"SELECT {'abs(' * n}x{')' * n} FROM range(1) t(x)",
    "operators": lambda n: f"SELECT x{' + x' * n} FROM range(1) t(x)",
    "signs": lambda n: f"SELECT {'- ' * n}x FROM range(1) t(x)",
    "not": lambda n: f"SELECT {'NOT ' * n}x FROM range(1) t(x)",
    "case": lambda n: f"SELECT {'CASE WHEN x THEN 1 ELSE ' * n}x{' END' * n} FROM range(1) t(x)",
    "casts": lambda n: f"SELECT x{'::INT::BIGINT' * (n // 2)}{'::INT' * (n % 2)} FROM range(1) t(x)",
    "lists": lambda n: f"SELECT len({'[' * (n - 1)}x{']' * (n - 1)}) FROM range(1) t(x)",
    "list types": lambda n: f"SELECT NULL::INT{'[]' * n}",
    "struct types": lambda n: f"SELECT NULL::{'STRUCT(a ' * n}INT{')' * n}",
    "subqueries": lambda n: f"{'SELECT x FROM (' * n}SELECT 1 AS x{')' * n}",
    "query parentheses": lambda n: f"{'(' * n}SELECT 1{')' * n}",
}


@pytest.mark.parametrize("form", NESTINGS)
def test_nesting(tally, form):
    assert len(tally.rows(NESTINGS[form](1000))) == 1
    assert "nesting limit" in tally.error(NESTINGS[form](1001))
    assert "nesting limit" in tally.error(NESTINGS[form](100_000))


@pytest.mark.parametrize(
    ("start", "opening"),
    [("", "DESCRIBE "), ("", "FROM ("), *(("SELECT ", text) for text in ["INTERVAL (", "{a: ", "x[", "~ ", "x IN "])],
)
def test_endless_openings(tally, start, opening):
    assert "nesting limit" in tally.error(start + opening * 100_000)


def numbered(pattern, count, separator=" "):
    return separator.join(pattern.format(n=n, next=n + 1) for n in range(count))


CHAINS = {
    "joins": lambda n: f"SELECT count(*) FROM range(1) t0(x) {numbered('JOIN range(1) t{next}(x) USING (x)', n)}",
    "commas": lambda n: f"SELECT count(*) FROM {numbered('range(1) t{n}', n, ', ')}",
    "nested joins": lambda n: f"SELECT 1 FROM {numbered('range(1) t{n} LEFT JOIN', n)} range(1){' ON true' * n}",
    "except": lambda n: f"SELECT 1{' EXCEPT SELECT 2' * n}",
    "mixed unions": lambda n: f"SELECT 1{' UNION ALL SELECT 1 UNION SELECT 1' * (n // 2)}",
    "subqueries side by side": lambda n: f"SELECT {numbered('(SELECT {n})', n, ', ')}",
    "scalar subqueries": lambda n: f"SELECT {'(SELECT ' * (n // 2)}x{')' * (n // 2)} FROM range(1) t(x)",
    "correlated aggregates": lambda n: (
        f"SELECT {numbered('(SELECT count(*) FROM range(1) t{next} WHERE t{n}.range <=', n // 4)} 0{')' * (n // 4)}"
        " FROM range(1) t0"
    ),
    "ctes": lambda n: f"WITH t0 AS (SELECT 1), {numbered('t{next} AS (FROM t{n})', n, ', ')} FROM t{n}",
    "views": lambda n: f"CREATE VIEW t0 AS SELECT 1; {numbered('CREATE VIEW t{next} AS FROM t{n};', n)} FROM t{n}",
}


@pytest.mark.parametrize("form", CHAINS)
def test_chain(tally, form):
    assert len(tally.rows(CHAINS[form](600))) == 1
    assert "nesting limit" in tally.error(CHAINS[form](20_000))


@pytest.mark.parametrize("operation", ["UNION ALL", "UNION"])
def test_flat_union(tally, operation):
    assert tally.rows(f"SELECT count(*) FROM ({numbered('SELECT {n}', 5000, f' {operation} ')})") == [[5000]]


def test_doubling_ctes_are_shared(tally):
    steps = numbered("t{next} AS (SELECT max(a.x + b.x) AS x FROM t{n} a, t{n} b)", 60, ", ")
    assert tally.rows(f"WITH t0 AS (SELECT 1::BIGINT AS x), {steps} FROM t60") == [[2**60]]


COUNT = 50_000
EVENS = range(0, 2 * COUNT, 2)
FLAT_LISTS = {
    "in": lambda: f"x IN ({', '.join(map(str, EVENS))})",
    "or": lambda: " OR ".join(f"x = {n}" for n in EVENS),
    "and": lambda: " AND ".join(f"x <> {n + 1}" for n in EVENS),
    "when": lambda: f"CASE {' '.join(f'WHEN x = {n} THEN true' for n in EVENS)} END",
    "simple case": lambda: f"CASE x {' '.join(f'WHEN {n} THEN true' for n in EVENS)} END",
}


@pytest.mark.parametrize("form", FLAT_LISTS)
def test_flat_list(tally, form):
    assert tally.rows(f"SELECT sum(x) FROM range(10) t(x) WHERE {FLAT_LISTS[form]()}") == [[20]]


def test_many_rows_of_values(tally):
    rows = ", ".join(f"({n}, 'a')" for n in EVENS)
    assert tally.rows(f"SELECT sum(col0) FROM (VALUES {rows})") == [[sum(EVENS)]]


def test_many_aggregates(tally):
    calls = ", ".join(f"sum(x + {n})" for n in range(2000))
    assert tally.rows(f"SELECT {calls} FROM range(3) t(x)") == [[3 + 3 * n for n in range(2000)]]


def test_columns(tally):
    def query(count):
        return f"SELECT c99999 FROM (SELECT {', '.join(f'{n} AS c{n}' for n in range(count))})"

    assert tally.rows(query(100_000)) == [[99_999]]
    assert "limit of 100000 columns" in tally.error(query(100_001))


def test_text_size(tally):
    assert tally.rows("SELECT 1 --".ljust(64 << 20, "-")) == [[1]]
    assert "limit of 64 MB" in tally.error("SELECT 1 --".ljust((64 << 20) + 1, "-"))


def chain(first, step, count):
    return f"SELECT {first} AS a0, " + ", ".join(f"{step.format(f'a{n}')} AS a{n + 1}" for n in range(count))


@pytest.mark.parametrize(
    "sql",
    [
        chain("x", "{0} + {0}", 60) + " FROM range(1) t(x)",
        chain("x", "{0} + 1", 5000) + " FROM range(1) t(x)",
        f"SELECT {'nullif(' * 60}x{', 1)' * 60} FROM range(1) t(x)",
        f"SELECT {'(' * 60}x{' BETWEEN false AND true)' * 60} FROM (VALUES (true)) t(x)",
        f"{'SELECT {a: x, b: x} AS x FROM (' * 60}SELECT 1 AS x{')' * 60}",
        "CREATE VIEW t0 AS SELECT 1;" + numbered("CREATE VIEW t{next} AS FROM t{n} UNION ALL FROM t{n};", 60),
    ],
    ids=["doubling aliases", "chained aliases", "nullif", "between", "doubling types", "doubling views"],
)
def test_short_text_cannot_make_a_huge_tree(tally, sql):
    assert "limit" in tally.error(sql)


def test_doubling_through_subqueries_is_not_expanded(tally):
    assert tally.rows(f"{'SELECT x + x AS x FROM (' * 60}FROM range(1, 2) t(x){')' * 60}") == [[2**60]]


def test_ctes_that_each_read_the_last_twice_take_linear_time(tally):
    steps = numbered("t{next} AS (SELECT max(x.a + y.a - x.a) AS a FROM t{n} x, t{n} y)", 60, ", ")
    assert tally.rows(f"WITH t0 AS (SELECT max(range) AS a FROM range(3)), {steps} FROM t60") == [[2]]
