"""Slow statements of every kind can be stopped. bench/stop.py says how soon; the cap here tells that from never."""

import os
import tomllib

import pytest

from caps import CappedTally
from harness import ROOT

SLOW = tomllib.loads((ROOT / "bench" / "slow.toml").read_text())


@pytest.mark.parametrize("name", SLOW)
def test_timeout(name):
    error = CappedTally("4GB", 5).error(SLOW[name], threads=1, settings={"statement_timeout": "100ms"})
    assert error == "error: the statement timed out (statement_timeout is 100 ms)\n"


def test_parsing_is_timed(tally):
    sql = f"CREATE VIEW v AS SELECT 1 IN ({'1,' * 3_000_000} nothing nothing)"
    assert "timed out" in tally.error(sql, settings={"statement_timeout": 1})


def test_waiting_for_a_pipe_is_timed(tally, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "timed out" in tally.error(f"FROM read_csv('{tmp_path}/pipe')", settings={"statement_timeout": 50})
