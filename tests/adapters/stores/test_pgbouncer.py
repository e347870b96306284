"""The store behind a real PgBouncer in transaction mode."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from adapters.stores.ledgers import GOAL, balanced_debits, debit, opened
from support.postgres import shared_server
from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.postgres import PostgresArchive
from turnkeep.core.base.problem import Exit, Problem
from turnkeep.core.ports.store import FileId

FULL = pytest.mark.parametrize(
    "settings",
    [{"max_client_conn": 1}, {"default_pool_size": 1, "query_wait_timeout": 0.05}],
    ids=["of clients", "of transactions"],
)


def occupy(url):
    """The pooler may still be counting the connection that found it ready."""
    with opened("postgres", url) as store:
        connection = store.database.server.connection()
    connection.execute("BEGIN")
    return connection


@FULL
def test_a_full_pooler_is_waited_for(postgres_url, settings):
    with (
        shared_server().pooled(postgres_url, **settings) as url,
        opened("postgres", url) as store,
        ThreadPoolExecutor() as threads,
    ):
        with occupy(url):
            charged = threads.submit(debit, store, "one")
            assert not wait([charged], 3).done
        assert charged.result()
        assert balanced_debits(store) == {"one"}


@FULL
def test_a_pooler_that_stays_full_is_a_wait_and_no_damage(postgres_url, settings):
    with (
        shared_server().pooled(postgres_url, **settings) as url,
        opened("postgres", url, patience=0) as store,
        occupy(url),
        pytest.raises(Problem) as failure,
    ):
        debit(store, "one")
    assert (failure.value.code, failure.value.exit) == ("database_full", Exit.WAITING)


def test_a_transaction_and_its_files_need_one_connection(postgres_url, tmp_path):
    settings, file = {"default_pool_size": 1, "query_wait_timeout": 1}, FileId("captures", "t1")
    with (
        shared_server().pooled(postgres_url, **settings) as url,
        opened("postgres", url, patience=0) as store,
    ):
        archive = PostgresArchive(store, Home(tmp_path))
        with store.writing(GOAL):
            archive.publish(GOAL, file, b"kept")
        with store.reading(GOAL):
            assert archive.read(GOAL, file) == b"kept"
