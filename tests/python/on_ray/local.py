"""cluster="local", as a user starts it."""

import contextlib
import io
import ipaddress
import re
from typing import Any

import pytest

from harness import ROOT
from on_ray import plan_of, write_events
from python_examples import check_python_examples


@pytest.fixture(scope="module")
def cluster(tallydb: Any) -> Any:
    return tallydb.connect(cluster="local", workers=2, worker_threads=1)


@pytest.fixture(scope="module")
def events(tallydb: Any, tmp_path_factory: pytest.TempPathFactory) -> str:
    return write_events(tallydb, tmp_path_factory.mktemp("events"))


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT ARRAY_TO_MV(tags), count(*), count(DISTINCT who) FILTER (day < 2) FROM {0} GROUP BY 1 ORDER BY 1",
        "SELECT id, page FROM {0} WHERE who = 17",
        "SELECT s, median(id) FROM {0} JOIN (VALUES (1, 'a'), (5, 'b')) t(day, s) USING (day) GROUP BY 1 ORDER BY 1",
    ],
)
def test_same_rows(tallydb: Any, cluster: Any, events: str, sql: str) -> None:
    assert cluster.sql(sql.format(events)).fetchall() == tallydb.sql(sql.format(events)).fetchall()


def test_stages_show_their_bytes(cluster: Any, events: str) -> None:
    plan = plan_of(cluster, f"EXPLAIN ANALYZE SELECT day, count(*) FROM {events} GROUP BY day")
    assert re.search(r"Exchange hash by day; stage=1 tasks=2  rows=14 .* bytes_sent=[1-9]\d\d\n", plan), plan
    assert re.search(r"Scan .* rows=300000 .* row_groups_read=15 ", plan), plan


def test_a_failure_keeps_its_class_and_place(tallydb: Any, cluster: Any, events: str) -> None:
    with pytest.raises(tallydb.DataError, match=r"cannot convert 'p0' to INTEGER\nLINE 1.*\n {19}\^{9}\n"):
        cluster.sql(f"SELECT sum(page::INT) FROM {events}").fetchall()


@pytest.mark.usefixtures("cluster")
def test_ray_keeps_to_itself() -> None:
    import psutil  # Ray has its own copy.

    commands, sockets = [], []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):  # Ray ends idle workers at any time.
            commands.append(" ".join(process.cmdline()))
            sockets += [each for each in process.net_connections() if each.status == psutil.CONN_LISTEN]
    assert not [command for command in commands if "dashboard.py" in command]
    assert sockets
    assert all(ipaddress.ip_address(each.laddr.ip.removeprefix("::ffff:")).is_loopback for each in sockets), sockets


def test_the_manual_s_examples() -> None:
    def run(script: str) -> str:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(script, {})
        return printed.getvalue()

    check_python_examples(ROOT / "docs/scale.md", run)


def test_a_cluster_that_is_shut_down_stays_so(tallydb: Any, cluster: Any) -> None:
    import ray

    ray.shutdown()
    with pytest.raises(tallydb.InterfaceError, match="Ray has been shut down"):
        cluster.sql("SELECT 1")
    assert not ray.is_initialized()
