"""The tests written in SQL and in C, whose programs lie beside the binary."""

import subprocess

import pytest

from harness import BINARY, MODES, ROOT, TIMEOUT_SECONDS

SQL_FILES = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("tests/sql/**/*.test"))
UNIT_PROGRAMS = sorted(path.stem for path in ROOT.glob("tests/unit/test_*.c"))

pytestmark = pytest.mark.every_case


def run(program, *arguments):
    command = [BINARY.parent / program, *arguments]
    return subprocess.run(
        command, cwd=ROOT, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False
    )


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("path", SQL_FILES)
def test_sql_file(path, mode):
    done = run("sql_test", "--mode", mode, path)
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    if done.stdout.startswith("skipped"):
        pytest.skip(done.stdout.splitlines()[0])


@pytest.mark.parametrize("program", UNIT_PROGRAMS)
def test_unit_program(program):
    done = run(program)
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)


@pytest.mark.parametrize(
    "record",
    [
        "query I\nSELECT 1\n----\n2",
        "query I\nSELECT 1\n----",
        "query II\nSELECT 1\n----\n1",
        "query I\nVALUES (1), (2)\n----\n2\n1",
        "statement ok\nSELECT nothing",
        "statement error\nSELECT 1\n----\nanything",
        "statement error\nSELECT nothing\n----\nanother message",
        "statement error\nSELECT nothing",
        "statment ok\nSELECT 1",
        "skipmode default",
    ],
)
def test_runner_fails_a_wrong_record(record, tmp_path):
    path = tmp_path / "wrong.test"
    path.write_text(record + "\n")
    done = run("sql_test", path)
    assert done.returncode == 1
    assert "0 passed, 1 failed" in done.stdout
