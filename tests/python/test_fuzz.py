"""Each fuzz target, on its seeds and on the inputs that once broke it. `make fuzz` looks for more."""

import os
import subprocess
import sys

import pytest

from harness import BINARY, ROOT, TIMEOUT_SECONDS
from seeds import SEEDS, write_seeds

pytestmark = [
    pytest.mark.every_case,
    pytest.mark.skipif(sys.platform == "darwin", reason="the targets need the linker's --wrap"),
]


def replay(target, paths, folder):
    command = [BINARY.parent / "fuzz_replay", target, *paths]
    environment = os.environ | {"TMPDIR": str(folder)}
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False
    )
    assert done.returncode == 0, f"{done.stdout.splitlines()[-1:]}\n{done.stderr[:6000]}"
    assert len(done.stdout.splitlines()) == len(paths) > 0


@pytest.mark.parametrize("target", SEEDS)
def test_replay(target, tmp_path):
    seeds = write_seeds(target, tmp_path / "seeds")
    stride = 7 if len(seeds) > 500 else 1  # Those repeat a few files, or the SQL tests.
    replay(target, [*seeds[::stride], *sorted(ROOT.glob(f"tests/fuzz/found/{target}/*"))], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["seeds"]


def test_fuzzed_sql_reaches_no_file(tmp_path):
    pipe = tmp_path / "pipe.csv"
    os.mkfifo(pipe)
    reads = [f"'{pipe}'", f'"{pipe}"', f"READCSV('{pipe}')", f"read_json('{pipe}')"]
    statements = [
        "SET Statement_Timeout = 0",
        *(f"FROM {table}" for table in reads),
        f"CREATE VIEW v AS FROM '{pipe}'",
        f"COPY (SELECT 1) TO '{tmp_path}/written.csv'",
        "SELECT count(*) FROM range(1e18::BIGINT) WHERE range % 7 = 9",
    ]
    (tmp_path / "input").write_text("\0" + ";".join(statements))
    # The writer waits until something opens the pipe.
    with subprocess.Popen(["sh", "-c", 'echo x > "$0"', pipe]) as writer:
        try:
            replay("sql", [tmp_path / "input"], tmp_path)
            assert writer.poll() is None
        finally:
            writer.kill()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input", "pipe.csv"]
