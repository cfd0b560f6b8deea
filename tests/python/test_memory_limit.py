"""What the limit covers, where spilled data goes, and what is said when neither is enough."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import BINARY, TallyError

SORT = "SELECT max(n * range) FROM (SELECT row_number() OVER () AS n, * FROM (FROM range({}) ORDER BY -range))"
SMALL_SORT = SORT.format(600_000)
ANSWER = [[300_000 * 300_000]]


def tight(directory):
    return {"settings": {"memory_limit": "8MB", "temp_directory": directory}}


def test_spills_to_a_directory_that_it_makes_and_leaves_empty(tally, tmp_path):
    assert tally.rows(SMALL_SORT, **tight(tmp_path / "new")) == ANSWER
    assert os.listdir(tmp_path / "new") == []
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o700


def test_a_query_that_fits_touches_no_directory(tally, tmp_path):
    counters = tally.counters(SMALL_SORT, settings={"temp_directory": tmp_path / "new"})
    assert counters["spilled_bytes"] == 0
    assert counters["peak_bytes"] >= counters["query_peak_bytes"] * 0.9 > 600_000 * 8
    assert os.listdir(tmp_path) == []


def test_a_directory_that_cannot_be_used(tally, tmp_path):
    error = tally.error(SMALL_SORT, **tight(tmp_path / "not" / "there"))
    assert f"cannot spill to temp_directory '{tmp_path}/not/there': no such file or directory" in error


def test_spilling_turned_off(tally):
    error = tally.error(SMALL_SORT, **tight(""))
    assert "out of memory in Sort (memory_limit is 8 MB)" in error
    assert "temp_directory" in error


@pytest.mark.parametrize(
    ("sql", "holder"),
    [
        ("SELECT len(list(range)) FROM range(9000000)", "Aggregate"),
        ("SELECT count(*) FROM range(3) WHERE len(range(9000000 + range)) = 1", "(Scan|Filter)"),
        ("SELECT len(range(9000000))", "planning"),
        ("CREATE TABLE t AS FROM range(9000000)", "tables made by CREATE TABLE"),
    ],
)
def test_what_cannot_spill_is_named(tally, tmp_path, sql, holder):
    with pytest.raises(TallyError, match=rf"out of memory in {holder} \(memory_limit is 8 MB\)"):
        tally.output(sql, **tight(tmp_path))


def test_a_limit_on_file_size_is_an_error_and_not_a_signal(tmp_path):
    done = subprocess.run(
        [BINARY, "--memory-limit", "8MB", "-c", SMALL_SORT],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        check=False,
    )
    assert done.returncode == 1
    assert b"the file would be too large" in done.stderr


def open_files(process, directory):
    links = list(Path(f"/proc/{process.pid}/fd").iterdir())
    return [link for link in links if link.exists() and os.path.realpath(link).startswith(str(directory))]


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="it looks at the open files through /proc")
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_spill_files_never_have_a_name(tmp_path, stop):
    command = [BINARY, "--memory-limit", "64MB", "-c", SORT.format(10**12)]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as process:
        try:
            while not (files := open_files(process, tmp_path)):
                assert process.poll() is None
                time.sleep(0.01)
            assert files[0].stat().st_mode & 0o777 == 0o600
            assert os.listdir(tmp_path) == []
        finally:
            process.send_signal(stop)
    assert process.returncode == (-9 if stop == signal.SIGKILL else 130)
    assert os.listdir(tmp_path) == []
