"""Below the limits, cost grows linearly."""

import pytest

from caps import CappedTally
from growth_cases import CASES

# Over this step a linear cost grows 16-fold, and a quadratic one 256-fold.
STEP = 16
MOST_GROWTH = 64
NOISE_SECONDS = 0.5


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("growth")


def seconds_for(name, size, folder):
    tally = CappedTally("2GB", 30)
    sql, rows = CASES[name].make(size, folder)
    assert tally.rows(sql, threads=2) == rows
    return tally.spent


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_growth(name, folder):
    size = CASES[name].size
    assert (
        seconds_for(name, size, folder)
        < MOST_GROWTH * seconds_for(name, size // STEP // 10 * 10, folder) + NOISE_SECONDS
    )


@pytest.mark.parametrize(
    ("name", "size"),
    [
        ("files-hive_in", 1000),
        ("columns-struct", 10_000),
        ("columns-copy_parquet", 5_000),
        ("row_groups-in_strings", 2_000),
        ("in-strings", 100_000),
        ("aggregates-distinct_filtered", 2_000),
        ("branches-filtered", 2_000),
        ("array-intersect", 200_000),
        ("keys-multiples_join", 400_000),
        ("keys-prefixes_group", 200_000),
    ],
)
def test_a_sample_under_the_caps(name, size, folder):
    seconds_for(name, size, folder)
