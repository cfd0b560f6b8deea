"""Sorts and windows over more rows than the memory limit holds."""

import pytest

from harness import assert_same, duck

ROWS = 400_000
TIGHT = {"threads": 2, "settings": {"memory_limit": "12MB"}}

# Each row's place, and with it any fault in the order, reaches the total.
CHECKSUM = "SELECT count(*), sum((id % 1009 + 1) * coalesce(w, -1)::HUGEINT) FROM ({})"


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    path = tmp_path_factory.mktemp("order") / "events.parquet"
    duck().execute(f"""COPY (
        SELECT range AS id, (hash(range) % 50000)::INT AS person, if(range % 10 < 8, 0, range % 97) AS skewed,
            nullif((hash(range + 1) % 1000)::INT, 7) AS amount, md5(range::VARCHAR) AS note
        FROM range({ROWS})) TO '{path}' (ROW_GROUP_SIZE 30000)""")
    return f"'{path}'"


def assert_spills_and_agrees(tally, sql):
    assert_same(tally, sql, **TIGHT)
    counters = tally.counters(sql, **TIGHT)
    assert counters["spilled_bytes"] > 0
    assert counters["query_peak_bytes"] <= 12_000_000


def slow(*values):
    return [pytest.param(value, marks=pytest.mark.long) for value in values]


@pytest.mark.parametrize(
    "order",
    [
        "skewed, amount DESC NULLS FIRST, note",
        *slow("note", "id DESC, note", "repeat('prefix', 60) || note", "[person, amount], note", "note LIMIT 300000"),
    ],
)
def test_sort(tally, events, order):
    numbered = f"SELECT id, row_number() OVER () + length(note) AS w FROM (FROM {events} ORDER BY {order})"
    assert_spills_and_agrees(tally, CHECKSUM.format(numbered))


@pytest.mark.parametrize(
    "call",
    [
        "row_number() OVER (PARTITION BY person ORDER BY note)",
        "sum(amount) OVER (PARTITION BY skewed ORDER BY note ROWS BETWEEN 700 PRECEDING AND 3 FOLLOWING)",
        *slow(
            "rank() OVER (ORDER BY amount, left(note, 2))",
            "dense_rank() OVER (PARTITION BY skewed ORDER BY left(note, 3) DESC)",
            "ntile(1000) OVER (ORDER BY note)",
            "lag(amount, person % 5000 IGNORE NULLS) OVER (PARTITION BY skewed ORDER BY note)",
            "ascii(lead(note, 5000) OVER (ORDER BY person, id))",
            "ascii(right(min(note) OVER (ORDER BY person RANGE BETWEEN 300 PRECEDING AND 9 PRECEDING), 1))",
            "count(note) FILTER (amount > 500) OVER (ORDER BY person GROUPS 40 PRECEDING EXCLUDE TIES)",
            "nth_value(amount, 100000) OVER (ORDER BY note)",
            "count(DISTINCT amount) OVER (PARTITION BY person ORDER BY note)",
            "len(list(note) OVER (ORDER BY amount, id ROWS 3 PRECEDING))",
        ),
    ],
)
def test_window(tally, events, call):
    assert_spills_and_agrees(tally, CHECKSUM.format(f"SELECT id, {call} AS w FROM {events}"))


def test_a_call_that_compares_a_whole_partition_names_its_operator(tally, events):
    error = tally.error(f"SELECT max(w) FROM (SELECT mode(note) OVER (ORDER BY id) AS w FROM {events})", **TIGHT)
    assert "out of memory in Window (memory_limit is 12 MB)" in error
