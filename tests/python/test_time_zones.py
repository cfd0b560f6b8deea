"""Time zones against DuckDB, at instants around each zone's transitions, and the files that zones are read from."""

import datetime
import itertools
import os
import random
import shutil
import zoneinfo
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import duck

TZDATA = Path("/usr/share/zoneinfo")
ZONES = [
    "America/New_York",
    "Europe/London",
    "Europe/Dublin",  # Its daylight saving is negative.
    "America/Sao_Paulo",  # It skipped midnight.
    "America/St_Johns",  # It went back over midnight.
    "America/Havana",  # Midnight occurs twice.
    "Australia/Lord_Howe",  # By half an hour.
    "Asia/Kathmandu",
    "America/Nuuk",  # Its rule has a negative hour.
    "Pacific/Chatham",
    "Etc/GMT+5",
]
YEARS = [1975, 1996, 2007, 2011, 2018, 2024, 2037, 2038, 2100, 2500]
UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"]
PARTS = [*UNITS, "dow", "doy", "isoyear", "timezone", "timezone_hour", "timezone_minute"]
STEPS = ["1 day", "-1 day", "1 month", "-1 month", "90 minutes", "1 day 2 hours", "-1 day -2 hours", "-1 month -1 day"]

# Over the instants t and u, the clock time c, and the zone's name z.
FORMS = [
    *["t", "[t]", "t::TIMESTAMP", "t::DATE", "c::TIMESTAMPTZ", "c::DATE::TIMESTAMPTZ", "c::VARCHAR::TIMESTAMPTZ"],
    *["t::VARCHAR::TIMESTAMPTZ = t", "(c || ' ' || z)::TIMESTAMPTZ", "c < t", "timezone(z, t)", "c AT TIME ZONE z"],
    *["t AT TIME ZONE 'Asia/Tokyo'", "epoch_us(t)", "dayname(t)", "last_day(t)", "t - u"],
    *["strftime(t, '%c %z %Z')", "strftime(t, '%x %H')", "strftime(t, '%Y-%m')", "strptime(c || ' ' || z, '%c %Z')"],
    "make_timestamptz(year(c), month(c), day(c), hour(c), minute(c), 0)",
    *[f"date_part('{part}', t)" for part in PARTS],
    *[f"date_trunc('{unit}', t)" for unit in UNITS],
    *[f"date_diff('{unit}', u, t)" for unit in UNITS],
    *[f"date_sub('{unit}', u, t)" for unit in ("week", "day", "hour")],
    *[f"t + INTERVAL '{step}'" for step in STEPS],
    *[
        f"time_bucket(INTERVAL '{width}', t{zone})"
        for width in ("1 day", "6 hours", "3 months")
        for zone in ("", ", z")
    ],
    "generate_series(t, t + INTERVAL 50 HOUR, INTERVAL 1 DAY)",
]
# Where a day does not start at exactly one midnight, DuckDB may take it for the day before.
CHANGES_AT_MIDNIGHT = {"America/Sao_Paulo", "America/St_Johns", "America/Havana", "America/Nuuk"}
MISCOUNTS_DAYS = {"time_bucket(INTERVAL '1 day', t, z)", "date_diff('day', u, t)", "date_diff('week', u, t)"}


def transitions(name):
    """The hours, in seconds since 1970, by which the zone's offset has changed; and one on which it may not have."""
    zone = zoneinfo.ZoneInfo(name)

    def offset(seconds):
        return datetime.datetime.fromtimestamp(seconds, zone).utcoffset()

    for year in YEARS:
        start = int(datetime.datetime(year, 1, 1, tzinfo=datetime.UTC).timestamp())
        yield start
        for week, following in itertools.pairwise(range(start, start + 366 * 86400, 7 * 86400)):
            if offset(week) != offset(following):
                yield next(hour for hour in range(week, following + 1, 3600) if offset(hour) != offset(week))


@pytest.fixture
def oracle():
    connection = duck().cursor()
    yield connection
    connection.close()


@pytest.mark.parametrize("zone", ZONES)
def test_around_transitions(tally, oracle, zone):
    rng = random.Random(zone + os.environ.get("TALLY_TEST_SEED", ""))
    rows = []
    for change in transitions(zone):
        for _ in range(6):
            t = change + rng.choice([0, 0, 0, -86400, 86400]) + 1800 * rng.randint(-4, 3) + rng.choice([0, 0, -1, 61])
            clock = (
                t
                + zoneinfo.ZoneInfo(zone)
                .utcoffset(datetime.datetime(1970, 1, 1) + datetime.timedelta(0, t))
                .total_seconds()
            )
            rows.append(f"({t}, {t + 1800 * rng.randint(-700, 700)}, {int(clock)})")
    sql = f"""
        SELECT {", ".join(f"({form})::VARCHAR" for form in FORMS)}
        FROM (SELECT to_timestamp(t) AS t, to_timestamp(u) AS u, make_timestamp(c::BIGINT * 1000000) AS c, '{zone}' AS z
              FROM (VALUES {", ".join(rows)}) v(t, u, c))"""
    oracle.execute(f"SET TimeZone = '{zone}'")
    pairs = zip(tally.rows(sql, settings={"timezone": zone}), oracle.execute(sql).fetchall(), rows, strict=True)
    wrong = {
        form: f"{row} {theirs[0]}: {a} for {b}"
        for ours, theirs, row in pairs
        for form, a, b in zip(FORMS, ours, theirs, strict=True)
        if a != b and not (zone in CHANGES_AT_MIDNIGHT and form in MISCOUNTS_DAYS)
    }
    assert not wrong, "\n".join(f"{form} at {detail}" for form, detail in wrong.items())


def test_offsets_of_every_zone(tally):
    """Against Python, which reads the same files."""
    names = sorted(name for name in zoneinfo.available_timezones() if name[0].isupper())
    rng = random.Random(os.environ.get("TALLY_TEST_SEED", ""))
    cases = [(name, rng.randint(-(2**32), 2 ** rng.choice([31, 33, 37]))) for name in names for _ in range(10)]
    values = ", ".join(f"('{name.lower()}', {seconds})" for name, seconds in cases)
    sql = f"SELECT epoch(timezone(z, to_timestamp(s))) - s FROM (VALUES {values}) v(z, s)"
    expected = [datetime.datetime.fromtimestamp(s, zoneinfo.ZoneInfo(z)).utcoffset().total_seconds() for z, s in cases]
    assert [offset for (offset,) in tally.rows(sql)] == expected


def test_json_shows_the_offset(tally):
    sql = "SELECT TIMESTAMPTZ '2026-01-01 00:00:00+00', [TIMESTAMPTZ '2026-07-01 00:00:00.5+00']"
    assert tally.rows(sql, settings={"timezone": "Europe/Paris"}) == [
        ["2026-01-01 01:00:00+01:00", ["2026-07-01 02:00:00.500000+02:00"]]
    ]


def test_tzdir(tally, tmp_path):
    (tmp_path / "zones" / "Mars").mkdir(parents=True)
    shutil.copy(TZDATA / "Asia" / "Tokyo", tmp_path / "zones" / "Mars" / "Base")
    shutil.copy(TZDATA / "Asia" / "Tokyo", tmp_path / "Outside")
    env = {"TZDIR": str(tmp_path / "zones")}
    assert tally.rows("SELECT hour(timezone('mars/base', to_timestamp(0)))", env=env) == [[9]]
    for name in ("Asia/Tokyo", "../Outside", tmp_path / "Outside", "Mars"):
        assert "no time zone named" in tally.error(f"SET timezone = '{name}'", env=env)


def test_utc_and_offsets_need_no_files(tally, tmp_path):
    env = {"TZDIR": str(tmp_path / "missing")}
    assert tally.rows("SET timezone = 'utc'; SELECT hour(timezone('+03', to_timestamp(0)))", env=env) == [[3]]
    assert "Install the tzdata package" in tally.error("SET timezone = 'Asia/Tokyo'", env=env)


def test_damaged_zone_files(tally, tmp_path):
    whole = (TZDATA / "Europe" / "Paris").read_bytes()
    for length in (0, 3, 43, 44, len(whole) // 2, len(whole) - 30, len(whole) - 8):
        (tmp_path / "Cut").write_bytes(whole[:length])
        assert "not valid TZif" in tally.error("SET timezone = 'Cut'", env={"TZDIR": str(tmp_path)})


def test_statistics_do_not_prune_through_a_transition(tally, tmp_path):
    """In New York these are 01:00, 01:50 and 01:10; on its clock, 02:30 is a later instant than 03:00."""
    instants = [datetime.datetime(2024, 11, 3, *time) for time in ((5, 0), (5, 50), (6, 10))]
    clocks = [datetime.datetime(2024, 3, 10, *time) for time in ((1, 0), (2, 30), (3, 0))]
    pq.write_table(pa.table({"t": pa.array(instants, pa.timestamp("us", "UTC")), "c": clocks}), tmp_path / "a.parquet")
    for condition in (
        "t::TIMESTAMP > TIMESTAMP '2024-11-03 01:30'",
        "t AT TIME ZONE 'America/New_York' > TIMESTAMP '2024-11-03 01:30'",
        "c > TIMESTAMPTZ '2024-03-10 07:15+00'",
    ):
        sql = f"SELECT count(*) FROM '{tmp_path}/a.parquet' WHERE {condition}"
        assert tally.rows(sql, settings={"timezone": "America/New_York"}) == [[1]]


def test_files_that_disagree_on_the_zone(tally, tmp_path):
    clocks = [datetime.datetime(2024, 3, 10, *time) for time in ((1, 0), (2, 30), (3, 0))]
    pq.write_table(pa.table({"t": clocks}), tmp_path / "a.parquet")
    pq.write_table(pa.table({"t": pa.array(clocks, pa.timestamp("us", "UTC"))}), tmp_path / "b.parquet")
    sql = f"SELECT t FROM '{tmp_path}' WHERE t > '2024-03-10 07:15+00'"
    assert tally.rows(sql, settings={"timezone": "America/New_York"}) == [["2024-03-10 03:30:00-04:00"]]
