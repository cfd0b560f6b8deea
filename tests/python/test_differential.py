"""Generated queries against DuckDB. TALLY_FIRST_SEED moves the long run to other seeds."""

import os

import pytest

from differential.compare import run_multi_value_seed, run_relational_seed, run_report_seed, run_seed

ROW_COUNTS = [40, 2500, 0, 300, 1, 5000, 40, 700]
ARRAY_ROW_COUNTS = [12, 300, 9, 2500, 40, 0, 12, 700]
FIRST_LONG_SEED = int(os.environ.get("TALLY_FIRST_SEED", "1000"))


def check(report, query_count):
    if report.faults:
        pytest.fail("\n\n".join(report.faults), pytrace=False)
    assert report.compared >= 0.7 * query_count, report.refused


@pytest.mark.parametrize("seed", range(len(ROW_COUNTS)))
def test_sample(tally, seed, tmp_path):
    check(run_seed(tally, seed, ROW_COUNTS[seed], 25, tmp_path), 25)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(FIRST_LONG_SEED, FIRST_LONG_SEED + 200))
def test_many_seeds(tally, seed, tmp_path):
    row_count = 100_000 if seed % 50 == 0 else ROW_COUNTS[seed % len(ROW_COUNTS)]
    check(run_seed(tally, seed, row_count, 60, tmp_path), 60)


@pytest.mark.parametrize("seed", range(len(ROW_COUNTS)))
def test_relational_sample(tally, seed, tmp_path):
    check(run_relational_seed(tally, seed, min(ROW_COUNTS[seed], 700), 20, tmp_path), 20)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(FIRST_LONG_SEED, FIRST_LONG_SEED + 200))
def test_many_relational_seeds(tally, seed, tmp_path):
    row_count = 60_000 if seed % 50 == 0 else ROW_COUNTS[seed % len(ROW_COUNTS)]
    check(run_relational_seed(tally, seed, row_count, 60, tmp_path), 60)


@pytest.mark.parametrize("seed", range(len(ROW_COUNTS)))
def test_report_sample(tally, seed, tmp_path):
    check(run_report_seed(tally, seed, min(ROW_COUNTS[seed], 2500), 6, tmp_path), 6)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(FIRST_LONG_SEED, FIRST_LONG_SEED + 20))
def test_many_report_seeds(tally, seed, tmp_path):
    row_count = 40_000 if seed % 20 == 0 else ROW_COUNTS[seed % len(ROW_COUNTS)]
    check(run_report_seed(tally, seed, row_count, 24, tmp_path), 24)


@pytest.mark.parametrize("seed", range(len(ARRAY_ROW_COUNTS)))
def test_multi_value_sample(tally, seed, tmp_path):
    check(run_multi_value_seed(tally, seed, ARRAY_ROW_COUNTS[seed], 10, tmp_path), 10)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(FIRST_LONG_SEED, FIRST_LONG_SEED + 120))
def test_many_multi_value_seeds(tally, seed, tmp_path):
    row_count = 20_000 if seed % 40 == 0 else ARRAY_ROW_COUNTS[seed % len(ARRAY_ROW_COUNTS)]
    check(run_multi_value_seed(tally, seed, row_count, 50, tmp_path), 50)
