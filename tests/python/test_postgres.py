"""postgres_scan: types, names, shards, transactions, failures, confinement and passwords."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from harness import BINARY, exact_rows
from postgres_servers import GUARDED_USER, Shards, as_owner, quote, wait_until

PASSWORD = "s3cret-Word"

# A declaration, Tally's type, and pairs of a literal and the text of what is read.
TYPES = [
    ("bool", "BOOLEAN", [("t", "true"), ("f", "false")]),
    ("int2", "SMALLINT", [("-32768", "-32768")]),
    ("int4", "INTEGER", [("2147483647", "2147483647")]),
    ("int8", "BIGINT", [("-9223372036854775808", "-9223372036854775808")]),
    ("oid", "UINTEGER", [("4294967295", "4294967295")]),
    ("float4", "FLOAT", [("0.1", "0.1"), ("NaN", "nan")]),
    ("float8", "DOUBLE", [("-0", "-0.0"), ("5e-324", "5e-324"), ("-Infinity", "-inf")]),
    ("numeric(9,2)", "DECIMAL(9,2)", [("-0.05", "-0.05"), ("9999999.99", "9999999.99"), ("NaN", None), ("0", "0.00")]),
    ("numeric(38,0)", "DECIMAL(38,0)", [("9" * 38, "9" * 38), ("-1e37", "-1" + "0" * 37), ("10000", "10000")]),
    ("numeric(38,37)", "DECIMAL(38,37)", [("9." + "9" * 37, "9." + "9" * 37), ("1e-37", "0." + "0" * 36 + "1")]),
    ("numeric(3,-2)", "DECIMAL(5,0)", [("99900", "99900")]),
    ("numeric(2,5)", "DECIMAL(5,5)", [("0.00099", ".00099")]),
    ("numeric", "DOUBLE", [("0.1", "0.1"), ("1e100", "1e+100"), ("NaN", "nan"), ("-Infinity", "-inf")]),
    ("numeric(50,10)", "DOUBLE", [("2.5", "2.5")]),
    ("text", "VARCHAR", [("", ""), ("日本語\\ ", "日本語\\ ")]),
    ("varchar(4)", "VARCHAR", [("ab ", "ab ")]),
    ("char(4)", "VARCHAR", [("ab", "ab")]),
    ("name", "VARCHAR", [("n", "n")]),
    ("bytea", "BLOB", [("\\x00ff", "\\x00\\xFF"), ("", "")]),
    ("uuid", "UUID", [("ffffffff-0000-4000-8000-00000000abcd",) * 2]),
    (
        "date",
        "DATE",
        [("1969-12-31",) * 2, ("0044-03-15 BC", "0044-03-15 (BC)"), ("infinity",) * 2, ("-infinity",) * 2],
    ),
    ("time", "TIME", [("12:30:00.5",) * 2, ("24:00:00",) * 2]),
    ("timestamp", "TIMESTAMP", [("1999-12-31 23:59:59.999999",) * 2, ("infinity",) * 2, ("-infinity",) * 2]),
    ("timestamptz", "TIMESTAMP WITH TIME ZONE", [("2026-01-01 00:00+05:30", "2025-12-31 18:30:00+00")]),
    ("interval", "INTERVAL", [("14 months -3 days 0.25 seconds", "1 year 2 months -3 days 00:00:00.25")]),
    ("json", "VARIANT", [('{"b": 1, "a": "\\u00e9", "b": [1.50]}', '{"a":"é","b":[1.5]}')]),
    ("jsonb", "VARIANT", [('{"bb": null, "c": 12345678901234567890}', '{"bb":null,"c":12345678901234567890}')]),
    ("mood", "VARCHAR", [("sad", "sad")]),
    ("price", "DECIMAL(6,1)", [("1.5", "1.5")]),
    ("prices", "DECIMAL(6,1)[]", [("{1.5,NaN}", "[1.5, NULL]")]),
    ("int4[]", "INTEGER[]", [("{}", "[]"), ("{1,NULL}", "[1, NULL]"), ("[-2:-1]={7,8}", "[7, 8]")]),
    ("int2[][]", "SMALLINT[][]", [("{{1,2,3},{4,NULL,6}}", "[[1, 2, 3], [4, NULL, 6]]"), ("{}", "[]")]),
    ("text[][][]", "VARCHAR[][][]", [("{{{a},{b}},{{c},{d}}}", "[[[a], [b]], [[c], [d]]]")]),
    ("mood[]", "VARCHAR[]", [("{ok,NULL}", "[ok, NULL]")]),
    ("char(2)[]", "VARCHAR[]", [("{a}", "[a]")]),
    ("jsonb[]", "VARIANT[]", [("{1,NULL,true}", "[1, NULL, true]")]),
    ("numeric[]", "DOUBLE[]", [("{0.5}", "[0.5]")]),
    ("inet", "VARCHAR", [("10.0.0.0/8",) * 2]),
    ("point", "VARCHAR", [("(0.1234567890123456,2)",) * 2]),
    ("daterange", "VARCHAR", [("[2026-01-02,2026-02-01)",) * 2]),
    ("timetz", "VARCHAR", [("10:00:00+02",) * 2]),
    ("int2vector", "VARCHAR", [("1 2",) * 2]),
    ("pair", "VARCHAR", [("(1,x)",) * 2]),
]
TYPE_ROWS = 5


def cell(pairs, row, side):
    return pairs[row][side] if row < len(pairs) else None


@pytest.fixture(scope="module")
def shards(shards):
    columns = ", ".join(f"c{i} {declared}" for i, (declared, _, _) in enumerate(TYPES))
    literals = [[cell(pairs, row, 0) for _, _, pairs in TYPES] for row in range(TYPE_ROWS)]
    rows = [", ".join([str(i)] + ["NULL" if v is None else quote(v) for v in row]) for i, row in enumerate(literals)]
    shards.run(f"""
        CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (n int, s text);
        CREATE DOMAIN price AS numeric(6, 1); CREATE DOMAIN prices AS price[];
        CREATE TABLE typed (id int, {columns}); INSERT INTO typed VALUES ({"), (".join(rows)});
        CREATE TABLE few AS SELECT :shard * 10 + g AS id FROM generate_series(1, 3) g;
        CREATE VIEW slow AS SELECT id FROM few WHERE pg_sleep(60) IS NOT NULL;
        CREATE ROLE {GUARDED_USER} LOGIN PASSWORD '{PASSWORD}'; GRANT SELECT ON few TO {GUARDED_USER};
    """)
    return shards


@pytest.fixture
def server(shards):
    return shards[0]


def scan(server, table, **options):
    return f"postgres_scan({quote(server.dsn(**options))}, {quote(table)})"


@contextmanager
def held_port(listens):
    """One that refuses connections, or takes them and says nothing."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        yield held.getsockname()[1]


# Types and names


def test_types(tally, shards):
    described = tally.rows(f"DESCRIBE FROM {shards.scan('typed')}")
    assert [row[1] for row in described[1:]] == [name for _, name, _ in TYPES]
    texts = ", ".join(f"c{i}::VARCHAR" for i in range(len(TYPES)))
    expected = [[cell(pairs, row, 1) for _, _, pairs in TYPES] for row in range(TYPE_ROWS)]
    assert tally.rows(f"SELECT {texts} FROM {shards.scan('typed')}") == expected * len(shards)


def test_every_type_is_a_key_and_is_counted(tally, shards):
    keys = [f"c{i}" for i in range(len(TYPES))]
    counts = ", ".join(f"count({key})" for key in keys)
    sql = f"SELECT {', '.join(keys)}, {counts} FROM {shards.scan('typed')} GROUP BY ALL ORDER BY ALL"
    assert "GROUP BY 1" in tally.output(f"EXPLAIN {sql}")
    assert exact_rows(tally, sql) == exact_rows(tally, sql, settings={"aggregate_pushdown": False})


def test_values_that_tally_cannot_hold(tally, server):
    server.run("""CREATE TABLE unfit AS SELECT '{{1},{2}}'::int[] AS square, '294276-01-01'::timestamp AS late,
                  1e400 AS huge""")
    source = scan(server, "unfit")
    place = f"shard 1 ({server.name}): "
    assert place + 'column "square": an array has 2 dimensions' in tally.error(f"SELECT square FROM {source}")
    assert "one-dimensional" in tally.error(f"SELECT sumMV(square) FROM {source}")
    assert place + 'column "late": overflow' in tally.error(f"SELECT late FROM {source}")
    assert "out of range for type double" in tally.error(f"SELECT huge FROM {source}")


def test_names(tally, server):
    server.run(r"""
        CREATE SCHEMA "my.Schema"; CREATE SCHEMA sales;
        CREATE TABLE "my.Schema"."it's ""x"";\" AS SELECT 1 AS "a""b'; --\", 2 AS "select", 3 AS "$1 @2", 4 AS "SELECT";
        CREATE TABLE sales.orders AS SELECT 'folded' AS v; CREATE TABLE sales."Orders" AS SELECT 'as spelt' AS v;
        CREATE TABLE "a.b c" AS SELECT 'whole' AS v;
    """)
    names = ["sales.Orders", "SALES.ORDERS", '"sales"."orders"', "a.b c", '"a.b c"']
    found = tally.rows(" UNION ALL ".join(f"FROM {scan(server, name)}" for name in names))
    assert found == [["as spelt"], ["folded"], ["folded"], ["whole"], ["whole"]]
    odd = f"""postgres_scan({quote(server.dsn())}, 'my.Schema', 'it''s "x";\\')"""
    sql = f"""SELECT "$1 @2", sum("select"), max("SELECT_1") FROM {odd} WHERE "a""b'; --\\" = 1 GROUP BY 1"""
    assert tally.rows(sql) == [[3, 2, 4]]
    assert tally.rows(f"SELECT few.id FROM {scan(server, 'public.few')} LIMIT 1") == [[1]]
    assert 'no table or view named "few; DROP TABLE few"' in tally.error(f"FROM {scan(server, 'few; DROP TABLE few')}")


def test_kinds_of_relation(tally, server):
    server.run("""
        CREATE TABLE parted (k int NOT NULL) PARTITION BY LIST (k);
        CREATE TABLE part1 PARTITION OF parted FOR VALUES IN (1); CREATE TABLE part2 PARTITION OF parted DEFAULT;
        INSERT INTO parted VALUES (1), (2); CREATE MATERIALIZED VIEW kept AS TABLE parted;
        CREATE TABLE elder (k int NOT NULL); CREATE TABLE heir () INHERITS (elder);
        ALTER TABLE heir ALTER k DROP NOT NULL; INSERT INTO elder VALUES (1); INSERT INTO heir VALUES (NULL), (2);
    """)
    sql = "; ".join(f"FROM {scan(server, name)} ORDER BY k DESC LIMIT 2" for name in ("parted", "kept", "elder"))
    assert tally.rows(sql) == [[2], [1]] * 3


@pytest.mark.parametrize("encoding", ["WIN1252", "SQL_ASCII"])
def test_other_encodings(tally, server, encoding):
    name = encoding.lower()
    server.run(f"CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0 LOCALE 'C' LOCALE_PROVIDER libc")
    server.run("""CREATE TABLE t AS SELECT unnest('{€,é,z}'::text[]) AS "è" """, name)
    source = scan(server, "t", dbname=name)
    sql = f"""SELECT max(è), max(length(è)), count(*) FILTER (è = '日'), count(*) FILTER (è > 'é') FROM {source};
              FROM {source} WHERE è LIKE '_' ORDER BY è LIMIT 3"""
    assert tally.rows(sql) == [["€", 1, 0, 1], ["z"], ["é"], ["€"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("DSN", "takes a connection string, or a list of them, and then a table's name"),
        ("[], 'few'", "takes a connection string"),
        ("[DSN, NULL], 'few'", "takes a connection string"),
        ("DSN, ''", "takes a connection string"),
        ("[DSN, 'few'], 'few'", "shard 2: the connection string is malformed"),
        ("DSN, 'few', partition_by := ['id']", 'Did you mean "partitioned_by"?'),
        ("DSN, 'few', partitioned_by := ['idd']", '"few" has no column named "idd"'),
    ],
)
def test_bad_arguments(tally, server, arguments, message):
    assert message in tally.error(f"FROM postgres_scan({arguments.replace('DSN', quote(server.dsn()))})")


# Shards


def test_shards_must_agree(tally, shards):
    two = Shards(shards[:2])
    first = "CREATE TABLE {} AS SELECT 1 AS a, 'x'::varchar(3) AS b;"
    seconds = {"alike": "'y'::text AS b, 2 AS a", "retyped": "1::int8 AS a, '' AS b", "narrow": "1 AS a"}
    seconds["wide"] = "1 AS a, '' AS b, 2 AS c"
    two.run_each(
        [
            "".join(map(first.format, [*seconds, "lone"])),
            "".join(f"CREATE TABLE {name} AS SELECT {items};" for name, items in seconds.items()),
        ]
    )
    assert tally.rows(f"FROM {two.scan('alike')}") == [[1, "x"], [2, "y"]]
    for table, message in {
        "retyped": f'column "a" is bigint, read as BIGINT, but on shard 1 ({two[0].name}) it is integer',
        "narrow": 'the table lacks the column "b"',
        "wide": 'the table has a column "c"',
        "lone": 'no table or view named "lone"',
    }.items():
        assert f"shard 2 ({two[1].name}): {message}" in tally.error(f"FROM {two.scan(table)}")


def test_a_server_may_be_listed_twice(tally, server):
    assert tally.rows(f"SELECT count(*), sum(id) FROM {Shards([server, server]).scan('few')}") == [[6, 12]]


def test_a_shard_that_is_down_is_named(tally, server):
    with held_port(listens=False) as port:
        message = tally.error(f"FROM postgres_scan([{quote(server.dsn())}, {quote(server.dsn(port=port))}], 'few')")
        assert f"shard 2 (127.0.0.1:{port}/postgres): " in message
        assert "refused" in message
        assert (
            len(tally.rows(f"FROM {scan(server, 'few', host='127.0.0.1,127.0.0.1', port=f'{port},{server.port}')}"))
            == 3
        )


def test_a_silent_server_is_no_bar_to_a_timeout(tally, server):
    with held_port(listens=True) as port:
        assert "timed out" in tally.error(f"FROM {scan(server, 'few', port=port)}", settings={"statement_timeout": 50})


@pytest.mark.long
def test_connect_timeout(tally, server):
    with held_port(listens=True) as port:
        message = tally.error(f"FROM {scan(server, 'few', port=port, connect_timeout=1)}")
    assert f"shard 1 (127.0.0.1:{port}/postgres): cannot connect: no answer in 1 s" in message


@contextmanager
def running(sql, *options):
    with subprocess.Popen(
        [BINARY, *options, "-c", sql], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            yield run
        finally:
            run.kill()


def sleepers(server):
    return server.run("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'").split()


def test_one_thread_sets_all_shards_to_work_and_an_interrupt_reaches_them(shards):
    with running(f"SELECT count(*) FROM {shards.scan('slow')}", "--threads", "1") as run:
        wait_until(lambda: all(map(sleepers, shards)), "all shards are busy")
        run.send_signal(signal.SIGINT)
        assert run.wait() == 130
    wait_until(lambda: not any(server.sessions() for server in shards), "the sessions end", seconds=20)


def test_a_timeout_reaches_the_server(tally, server):
    assert "timed out" in tally.error(f"FROM {scan(server, 'slow')}", settings={"statement_timeout": 200})
    wait_until(lambda: not server.sessions(), "the session ends", seconds=20)


def test_a_shard_that_is_lost_midway_is_named_and_stops_the_rest(shards):
    with running(f"SELECT count(*) FROM {shards.scan('slow')}", "--threads", "3") as run:
        wait_until(lambda: all(map(sleepers, shards)), "all shards are busy")
        shards[2].run(f"SELECT pg_terminate_backend({sleepers(shards[2])[0]})")
        assert f"shard 3 ({shards[2].name}): terminating connection" in run.communicate()[1]
    wait_until(lambda: not any(server.sessions() for server in shards), "the sessions end", seconds=20)


@pytest.mark.long
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_tls(tally, server, sparse):
    files = ["-out", server.folder / "server.crt", "-keyout", server.folder / "server.key"]
    request = ["openssl", "req", "-x509", "-nodes", "-newkey", "rsa:2048", "-subj", "/CN=127.0.0.1", *files]
    subprocess.run(request, check=True, capture_output=True, cwd="/", env={"PATH": os.environ["PATH"]}, **as_owner())
    server.run("ALTER SYSTEM SET ssl = on; SELECT pg_reload_conf()")
    wait_until(lambda: server.run("SHOW ssl") == "on", "the server has its certificate")
    server.run("CREATE VIEW long_rows AS SELECT repeat('x', g * 9973) AS text FROM generate_series(1, 50) g")
    secure = {"sslmode": "verify-full", "sslrootcert": server.folder / "server.crt"}
    sql = f"SELECT median(id) FROM {scan(server, 'sparse', **secure)}"
    sql += f"; SELECT median(length(text)) FROM {scan(server, 'long_rows', **secure)}"
    try:
        assert tally.rows(sql, threads=3) == [[(sparse + 1) / 2], [25.5 * 9973]]
    finally:
        server.run("ALTER SYSTEM RESET ssl; SELECT pg_reload_conf()")


@pytest.mark.long
def test_a_forked_child_has_connections_of_its_own(python, server, sparse):
    script = f"""
        import os, tallydb
        result = tallydb.connect().execute("FROM {scan(server, "sparse")}, range(300)")
        result.fetchone()
        if not os.fork():
            result.close()
            print(tallydb.connect().execute("SELECT sum(id) FROM {scan(server, "few")}").fetchall(), flush=True)
            os._exit(0)
        os.wait()
        print(len(result.fetchall()) + 1)
    """
    assert python(script) == f"[(6,)]\n{sparse * 300}\n"


# Transactions


def test_nothing_is_written_and_no_notice_is_printed(tally, server):
    server.run("""
        CREATE SEQUENCE counter; CREATE VIEW counting AS SELECT nextval('counter');
        CREATE FUNCTION chat() RETURNS int LANGUAGE plpgsql AS $$BEGIN RAISE WARNING 'hello'; RETURN 1; END$$;
        CREATE VIEW chatty AS SELECT chat();
    """)
    assert "read-only transaction" in tally.error(f"FROM {scan(server, 'counting')}")
    done = tally.run("--format", "csv", "-c", f"FROM {scan(server, 'chatty')}")
    assert (done.stdout, done.stderr) == ("chat\n1\n", "")


@pytest.fixture(scope="module")
def sparse(shards):
    """Its number of rows, which are few but fill the pages of three ranges."""
    shards[0].run("""
        CREATE UNLOGGED TABLE sparse (id int, padding char(500)) WITH (fillfactor = 10, autovacuum_enabled = off);
        INSERT INTO sparse SELECT g, '' FROM generate_series(1, 4200) g;
    """)
    return 4200


def test_a_large_table_is_read_in_ranges(tally, server, sparse):
    assert server.run("SELECT pg_relation_size('sparse') / 8192") == str(sparse)
    ids = tally.rows(f"SELECT id FROM {scan(server, 'sparse')} WHERE id <> 7", threads=3)
    assert ids == [[i] for i in range(1, sparse + 1) if i != 7]


def test_a_grant_of_one_column_is_enough(tally, server, sparse):
    server.run("CREATE ROLE limited LOGIN; GRANT SELECT (id) ON sparse TO limited")
    source = scan(server, "sparse", user="limited")
    assert tally.rows(f"SELECT median(id) FROM {source}", threads=3) == [[(sparse + 1) / 2]]
    assert "permission denied" in tally.error(f"FROM {source}")


@pytest.mark.long
def test_connections_to_a_shard_are_bounded(tally, server):
    server.run("""
        CREATE UNLOGGED TABLE vast (id int, padding char(500)) WITH (fillfactor = 10);
        INSERT INTO vast SELECT g, '' FROM generate_series(1, 41000) g;
        CREATE ROLE sparing LOGIN CONNECTION LIMIT 8; GRANT SELECT ON vast TO sparing;
    """)
    sql = f"SELECT count(*), median(id) FROM {scan(server, 'vast', user='sparing')}"
    assert tally.rows(sql, threads=32) == [[41000, 20500.5]]


def cut_short_and_join(server, table):
    """The first connection is cancelled in the middle of its rows, so the table is read through a second."""
    server.run(f"""CREATE OR REPLACE VIEW endless AS SELECT generate_series(1, 2000000000) AS id;
                   CREATE TABLE {table} AS SELECT generate_series(1, 3) AS id""")
    first = f"(FROM {scan(server, 'endless')} WHERE md5(id::VARCHAR) <> '' LIMIT 2)"
    return f"SELECT id FROM {scan(server, table)} JOIN {first} USING (id) ORDER BY id"


def test_the_snapshot_outlasts_a_scan_that_is_cut_short(tally, server):
    assert tally.rows(cut_short_and_join(server, "steady")) == [[1], [2]]


def test_a_statement_sees_one_snapshot_and_then_lets_go(connection, server):
    connection.execute("SET threads = 1")
    result = connection.sql(cut_short_and_join(server, "changing"))
    wait_until(
        lambda: server.sessions() == server.sessions("idle in transaction") == 1, "it has only begun", seconds=20
    )
    server.run("DELETE FROM changing")
    assert result.fetchall() == [(1,), (2,)]
    wait_until(lambda: not server.sessions(), "the sessions end", seconds=20)


def test_a_recursion_scans_again_and_again(tally, shards):
    step = f"SELECT id FROM chain JOIN {shards.scan('few')} ON id = n + 1"
    assert tally.rows(f"WITH RECURSIVE chain(n) AS (SELECT 10 UNION {step}) FROM chain") == [[10], [11], [12], [13]]


# Confinement


def confined(allowed, source):
    return f"SET allowed_paths = [{', '.join(map(quote, allowed))}]; SELECT count(*) FROM {source}"


def test_allowed_servers(tally, server, tmp_path):
    url = f"postgresql://127.0.0.1:{server.port}"
    folder = str(server.folder).replace("/", "%2F")
    for allowed, options in [
        ([url], {}),
        ([f"postgres://127.0.0.1:{server.port}/postgres", str(tmp_path)], {"passfile": tmp_path / "none"}),
        ([f"postgresql://{folder}:{server.port}"], {"host": server.folder}),
    ]:
        assert tally.rows(confined(allowed, scan(server, "few", **options))) == [[3]]


def test_what_allowed_paths_refuses(tally, shards, tmp_path):
    server, other = shards[:2]
    allowed = [f"postgresql://127.0.0.1:{server.port}/postgres", str(server.folder)]
    for options, message in [
        ({"port": other.port}, f"'postgresql://{other.name}' is outside allowed_paths"),
        ({"host": "127.0.0.1,127.0.0.1", "port": f"{server.port},{other.port}"}, other.name),
        ({"dbname": "template1"}, "/template1' is outside"),
        ({"dbname": "postgres/x"}, "/postgres%2Fx' is outside"),
        ({"host": server.folder}, "is outside"),
        ({"hostaddr": "127.0.0.1", "host": "''", "port": other.port}, other.name),
        ({"dbname": "''"}, "must name its host and dbname"),
        ({"passfile": tmp_path / "passwords"}, "passwords' is outside"),
        ({"sslrootcert": tmp_path / "root.crt"}, "root.crt' is outside"),
        ({"sslkey": f"{server.folder}/engine:key"}, "cannot have this sslkey"),
        ({"service": "any"}, "cannot have this service"),
        ({"options": "-cjit=off"}, "cannot have this options"),
    ]:
        assert message in tally.error(confined(allowed, scan(server, "few", **options)))
    assert "is outside" in tally.error(f"CREATE VIEW v AS FROM {scan(other, 'few')}; {confined(allowed, 'v')}")


# Passwords


def test_a_password_is_used_and_never_shown(tally, server):
    dsn = quote(server.dsn(user=GUARDED_USER, password=PASSWORD))
    uri = quote(f"postgresql://{GUARDED_USER}:{PASSWORD}@{server.name}")
    counts = [f"(SELECT count(*) FROM Postgres_Scan({text}, 'few'))" for text in (dsn, f"[{uri}, {dsn}]")]
    shown = tally.output(f"SELECT {', '.join(counts)}; EXPLAIN ANALYZE SELECT 1 + {counts[1]} GROUP BY ALL", "csv")
    assert "\n3,6\n" in shown
    assert PASSWORD not in shown
    wrong = tally.error(f"FROM {scan(server, 'few', user=GUARDED_USER, password='n0t-it')}")
    assert "password authentication failed" in wrong
    assert "n0t-it" not in wrong


def test_no_error_shows_a_password(tally, server):
    """Each puts it next to the error's position, or in its message."""
    start, end = server.dsn(), f"@{server.name}"
    for sql in [
        f"FROM postgres_scan('password={PASSWORD} {start}', 'nothing')",
        f"FROM postgres_scan('{start} password = ''a {PASSWORD}''', 'few', nothing := 1)",
        f"FROM postgres_scan('{start} password=a {PASSWORD}', 'few')",
        f"FROM postgres_scan('{start} password=' || '{PASSWORD}', 1)",
        f"FROM postgres_scan($x${start} password=a,{PASSWORD}$x$, 1)",
        f"FROM postgres_scan('{start}', 'password={PASSWORD}', 'few')",
        f"FROM postgres_scan('{start}' 'a' 1 'password={PASSWORD}')",
        f"FROM postgres_scna('password={PASSWORD}', 'few')",
        f"FROM postgres_scan('password={PASSWORD}",
        f"FROM postgres_scan('postgresql://tally:{PASSWORD}{end}', 'nothing')",
        f"FROM postgres_scan('postgresql://tally:{PASSWORD}?{end}', 'nothing')",
        f"FROM postgres_scan('postgresql://tally:a@{PASSWORD}{end}', 'few')",
        f"FROM postgres_scan('postgresql://tally:1/{PASSWORD}{end}', 'few')",
        f"FROM postgres_scan('postgresql://tally:%{PASSWORD}{end}', 'few')",
        f"FROM postgres_scan('postgres://tally{end}?password={PASSWORD}', 1)",
    ]:
        message = tally.error(sql)
        assert PASSWORD[:4] not in message, sql
        assert PASSWORD[-4:] not in message, sql


@pytest.mark.parametrize(
    "sql",
    [
        f"FROM postgres_scna('host=db password={PASSWORD}', 'few')",
        f"FROM postgres_scna('host=db password =' ||\n '{PASSWORD}' 1)",
        f"FROM postgres_scna('postgresql://tally:{PASSWORD}@db', 'few')",
        f"FROM postgres_scna('postgres://tally:{PASSWORD}",
    ],
)
def test_python_quotes_no_password(tallydb, sql):
    with pytest.raises(tallydb.ProgrammingError, match="LINE") as raised:
        tallydb.sql(sql)
    assert PASSWORD[:3] not in str(raised.value)


def test_no_answer_depends_on_how_a_server_spells_arrays_and_bytes(tally, shards):
    server = shards[0]
    server.run(
        "CREATE TYPE wrapped AS (b bytea); CREATE TABLE spelt (tags text[], w wrapped);"
        "INSERT INTO spelt VALUES (NULL, ROW('a'))"
    )
    dsn = server.dsn(options="'-carray_nulls=off -cbytea_output=escape'")
    scan = f"postgres_scan({quote(dsn)}, 'spelt')"
    assert tally.rows(f"SELECT ARRAY_TO_MV(tags), count(*) FROM {scan} GROUP BY 1") == [[None, 1]]
    assert tally.rows(f"SELECT w FROM {scan}") == [[r'("\\x61")']]
