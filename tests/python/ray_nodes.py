"""A Ray cluster of several nodes, all on this machine's loopback, for the tests and the benchmark."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from tallydb import _ray

# A node that is killed is given up after a second, rather than after most of a minute.
IMPATIENCE = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300, "health_check_failure_threshold": 3}


class Nodes:
    """Its head has no CPUs, and so runs no tasks."""

    def __init__(self, store_bytes: int) -> None:
        from ray.cluster_utils import Cluster

        self._options = {"num_gpus": 0, "resources": _ray.PRIVATE_RESOURCES, "object_store_memory": store_bytes}
        head = {"num_cpus": 0, "include_dashboard": False, "no_monitor": True, "_system_config": IMPATIENCE}
        self.cluster = Cluster(initialize_head=True, head_node_args=head | self._options)
        self.address: str = self.cluster.address

    def add(self, pool: str, cpus: int = 1, **environment: str) -> Any:
        with mock.patch.dict(os.environ, environment):
            return self.cluster.add_node(num_cpus=cpus, labels={"tally-pool": pool}, **self._options)

    def kill(self, node: Any) -> None:
        """Ray lists a killed node as alive until its health checks have failed, which this waits for."""
        self.cluster.remove_node(node, allow_graceful=False)
        self.cluster.wait_for_nodes()


@contextmanager
def ray_nodes(folder: Path, store_bytes: int = 200 << 20) -> Iterator[Nodes]:
    """Ray keeps its token in the home directory, and its sockets under RAY_TMPDIR, whose name must be short."""
    with mock.patch.dict(os.environ, HOME=str(folder), RAY_TMPDIR=str(folder)), _ray.kept_private():
        nodes = Nodes(store_bytes)
        try:
            yield nodes
        finally:
            _ray.load().shutdown()
            nodes.cluster.shutdown()
