"""Running `tally` under a cap on memory and on CPU time. The caps tell linear cost from worse; they are no goals."""

import resource
import subprocess
from typing import Any

from harness import Tally


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class CappedTally(Tally):
    def __init__(self, memory: str, seconds: float) -> None:
        super().__init__()
        self.memory = memory
        self.seconds = seconds
        self.spent = 0.0  # By the last run.

    def run(self, *arguments: str, **options: Any) -> subprocess.CompletedProcess[str]:
        before = children_seconds()
        done = super().run("--memory-limit", self.memory, *arguments, **options)
        self.spent = children_seconds() - before
        assert self.spent < self.seconds, f"{self.spent:.1f} s of CPU time"
        return done
