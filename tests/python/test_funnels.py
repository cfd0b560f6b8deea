"""retention and window_funnel, against plain statements of their rules on random events."""

import itertools
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from harness import MODES

STEP_COUNT = 4
CONDITIONS = ", ".join(f"mask & {1 << step} <> 0" for step in range(STEP_COUNT))
WINDOWS = (0, 3, 100)
STRICT_MODES = [
    *(
        modes
        for count in range(4)
        for modes in itertools.combinations(("strict_deduplication", "strict_order", "strict_increase"), count)
    ),
    ("strict_once",),
    ("strict_once", "strict_increase"),
]


def random_users(seed, count):
    """Each user's (time, mask) pairs in order, with ties, rows that meet nothing and rows that meet several steps."""
    draw = random.Random(seed)
    users = []
    for _ in range(count):
        span, noise = draw.choice((2, 8, 30)), draw.choice((0.1, 0.4, 0.9))
        times = sorted(draw.randrange(span) - 4 for _ in range(draw.choice((1, 4, 7, 12, 30))))
        strays = draw.choice(((0, 1, 2, 4, 8), range(1 << STEP_COUNT)))
        masks = [draw.choice(strays) if draw.random() < noise else 1 << i % STEP_COUNT for i in range(len(times))]
        users.append(sorted(zip(times, masks, strict=True)))
    return users


USERS = random_users(1, 600)


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    rows = [{"id": i, "ts": time, "mask": mask} for i, user in enumerate(USERS) for time, mask in user]
    random.Random(2).shuffle(rows)
    path = tmp_path_factory.mktemp("funnels") / "events.parquet"
    pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=1000)
    return f"'{path}'"


def doris_level(rows, window, mode):
    """Follow a chain from every row that could start one."""
    best = 0
    for first, (start, first_mask) in enumerate(rows):
        if not first_mask & 1:
            continue
        level, last = 1, start
        for time, mask in rows[first + 1 :]:
            if mask >> level & 1 and time - start <= window and (mode != "increase" or time > last):
                level, last = level + 1, time
            elif mode == "fixed" or (mode == "deduplication" and mask % (1 << level)):
                break
        best = max(best, level)
    return best


def clickhouse_level(rows, window, modes):
    """Keep every chain, as (steps, first time, last time), over one event for each step that a row meets."""
    if "strict_once" in modes:
        return doris_level(rows, window, "increase" if "strict_increase" in modes else "default")
    steps = [(time, step) for time, mask in rows for step in range(STEP_COUNT) if mask >> step & 1]
    others = [(time, -1) for time, mask in rows if not mask]
    chains, level = set(), 0
    for time, step in sorted(steps + others):
        if "strict_order" in modes and level and not 0 <= step <= level:
            break
        if "strict_deduplication" in modes and 0 < step < level:
            break
        if step == 0:
            chains.add((1, time, time))
        chains |= {
            (step + 1, start, time)
            for length, start, last in chains
            if length == step and time - start <= window and ("strict_increase" not in modes or time > last)
        }
        level = max((length for length, _, _ in chains), default=0)
    return level


def by_user(tally, events, calls, mode):
    return tally.rows(f"SELECT {', '.join(calls)} FROM {events} GROUP BY id ORDER BY id", **MODES[mode])


@pytest.mark.parametrize("mode", MODES)
def test_doris_modes(tally, events, mode):
    cases = list(itertools.product(WINDOWS, ("default", "deduplication", "fixed", "increase")))
    calls = [f"window_funnel({window}, '{name}', to_timestamp(ts), {CONDITIONS})" for window, name in cases]
    expected = [[doris_level(user, *case) for case in cases] for user in USERS]
    assert all(set(levels) == set(range(STEP_COUNT + 1)) for levels in list(zip(*expected, strict=True))[4:])
    assert by_user(tally, events, calls, mode) == expected


@pytest.mark.parametrize("mode", MODES)
def test_clickhouse_modes(tally, events, mode):
    cases = list(itertools.product(WINDOWS, STRICT_MODES))
    calls = [f"windowFunnel({', '.join(map(repr, (window, *names)))})(ts, {CONDITIONS})" for window, names in cases]
    assert by_user(tally, events, calls, mode) == [[clickhouse_level(user, *case) for case in cases] for user in USERS]


@pytest.mark.parametrize("mode", MODES)
def test_retention(tally, events, mode):
    met = [[any(mask >> step & 1 for _, mask in user) for step in range(STEP_COUNT)] for user in USERS]
    expected = [[[steps[0] and step for step in steps]] for steps in met]
    assert by_user(tally, events, [f"retention({CONDITIONS})"], mode) == expected


@pytest.mark.parametrize("count", [1, 8, 9, 63, 64])
def test_many_conditions(tally, count):
    conditions = ", ".join(f"i = {step}" for step in range(count))
    calls = [f"window_funnel(100, '{name}', i, {conditions})" for name in ("default", "deduplication", "fixed")]
    calls += [f"windowFunnel(100, 'strict_order')(i, {conditions})", f"windowFunnel(61)(i, {conditions})"]
    rows = tally.rows(f"SELECT {', '.join(calls)}, retention({conditions}) FILTER (i <> 62) FROM range(70) t(i)")
    assert rows == [[count, count, count, count, min(count, 62), [step != 62 for step in range(count)]]]


def test_too_many_conditions(tally):
    assert "limit of 64 conditions" in tally.error(f"SELECT retention({', '.join(['true'] * 65)})")


@pytest.mark.parametrize("name", ["default", "deduplication", "fixed", "increase"])
def test_one_user_with_many_chains(tally, name):
    """Every row but the last starts a chain that stays in the window, so following each would never end."""
    steps = "i < 999999, i = 999999, false"
    assert tally.rows(f"SELECT window_funnel(1000000, '{name}', i, {steps}) FROM range(1000000) t(i)") == [[2]]
