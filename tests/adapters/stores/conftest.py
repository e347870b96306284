from contextlib import closing

import pytest

from adapters.stores.ledgers import open_store
from support.postgres import postgres_url  # noqa: F401
from turnkeep.adapters.stores.memory import MemoryStore


@pytest.fixture
def place(kind, tmp_path, request):
    """Where a store of the test's `kind` would be. Nothing is there yet."""
    if kind == "postgres":
        return request.getfixturevalue("postgres_url")
    return tmp_path / "it's a ?#% 目录" / ("ledger.db" if kind == "sqlite" else "goals")


@pytest.fixture
def store(kind, place):
    with closing(MemoryStore() if kind == "memory" else open_store(kind, place)) as store:
        yield store
