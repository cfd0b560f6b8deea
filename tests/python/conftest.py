"""Fixtures that every test may use."""

import pytest

from harness import Tally


@pytest.fixture(scope="session")
def tally() -> Tally:
    return Tally()
