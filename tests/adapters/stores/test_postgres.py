"""What only a database on the other end of a connection can do."""

import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event
from types import SimpleNamespace

import pytest

from adapters.stores.ledgers import (
    GOAL,
    NOTES,
    balanced_debits,
    debit,
    everything,
    notes,
    opened,
    put,
)
from adapters.stores.relay import relay_to
from support.postgres import PASSWORD, execute, shared_server
from turnkeep.adapters.stores.postgres import PostgresClock
from turnkeep.core.base.problem import Damaged, Problem
from turnkeep.core.ports.clock import Instant
from turnkeep.core.ports.store import Span

STOPPED_CLOCK = SimpleNamespace(now=lambda: Instant(wall=0, awake=7))
OUR_CONNECTIONS = "FROM pg_stat_activity WHERE application_name = 'turnkeep'"


@pytest.fixture
def kind():
    return "postgres"


@pytest.fixture
def relay(place):
    with relay_to(place) as relay:
        yield relay


def disconnect():
    shared_server().execute(f"SELECT pg_terminate_backend(pid, 10000) {OUR_CONNECTIONS}")


@contextmanager
def fails_with(code):
    with pytest.raises(Problem) as failure:
        yield
    assert failure.value.code == code
    assert PASSWORD not in "".join(traceback.format_exception(failure.value))


def connect(url):
    with opened("postgres", url, patience=0) as store:
        store.goals()


def test_reading_creates_nothing(store, place):
    assert (store.goals(), everything(store), store.inspect(GOAL)) == ([], {}, [])
    PostgresClock(store, STOPPED_CLOCK).now()
    assert execute(place, "SELECT to_regnamespace('turnkeep')") == [(None,)]


def test_goals_do_not_block_one_another(store):
    with store.writing("a") as rows:
        rows.put(NOTES, notes("k"))
        put(store, NOTES, notes("k"), "b")
        assert store.goals() == ["b"]


def test_wall_time_comes_from_the_database_and_runs_on_inside_a_transaction(store, place):
    clock = PostgresClock(store, STOPPED_CLOCK)
    [(before,)] = execute(place, "SELECT date_part('epoch', now())")
    with store.writing(GOAL):
        first, second = clock.now(), clock.now()
        assert execute(place, f"SELECT count(*) {OUR_CONNECTIONS}") == [(1,)]
    assert before < first.wall < second.wall < clock.now().wall
    assert first.awake == 7


def test_asking_the_time_in_a_transaction_opens_no_connection(relay):
    with opened("postgres", relay.url) as relayed:
        for transaction in (relayed.writing, relayed.reading):
            with transaction(GOAL):
                PostgresClock(relayed, STOPPED_CLOCK).now()
    assert relay.connections == 1


def test_a_commit_is_durable_even_where_the_default_is_not(place):
    with (
        opened("postgres", f"{place}&options=-csynchronous_commit%3Doff") as store,
        store.database.writing("any") as transaction,
    ):
        assert transaction.current_value("SHOW synchronous_commit") == "on"


@pytest.mark.parametrize(
    ("lost", "commits"), [(["reply"], 1), (["request"], 2), (["request", "reply"], 2)]
)
def test_a_lost_commit_is_sent_again_only_if_it_failed(relay, store, lost, commits):
    relay.lose = list(lost)
    with opened("postgres", relay.url) as relayed:
        assert debit(relayed, "turn")
    assert relay.commits == commits
    assert balanced_debits(store) == {"turn"}


@pytest.mark.parametrize("lost", ["request", "reply"])
def test_a_lost_commit_is_resolved_across_a_crash_and_the_commits_of_others(relay, store, lost):
    def crash_and_carry_on():
        shared_server().restart(crash=True)
        for number in range(5):
            put(store, NOTES, notes(str(number)))

    relay.lose, relay.meanwhile = [lost], crash_and_carry_on
    with opened("postgres", relay.url) as relayed:
        assert debit(relayed, "turn")
    assert balanced_debits(store) == {"turn"}


def test_a_failed_commit_is_not_repeated_on_a_balance_that_has_changed(relay, store):
    relay.lose, relay.meanwhile = ["request"], lambda: debit(store, "rival", limit=1)
    with opened("postgres", relay.url) as relayed, fails_with("transaction_interrupted"):
        debit(relayed, "turn", limit=1)
    assert balanced_debits(store) == {"rival"}


def test_a_commit_that_cannot_be_resolved_says_so(relay, store):
    relay.lose, relay.meanwhile = ["reply"], shared_server().stop
    try:
        with opened("postgres", relay.url, patience=0) as relayed, fails_with("commit_unknown"):
            debit(relayed, "turn")
    finally:
        shared_server().restart()
    assert not debit(store, "turn")


def test_a_connection_that_is_lost_every_time_is_given_up(relay, store):
    relay.lose = ["request"] * 100
    with opened("postgres", relay.url) as relayed, fails_with("commit_unknown"):
        debit(relayed, "turn")
    assert relay.commits < 10
    assert balanced_debits(store) == set()


def test_a_transaction_goes_on_after_losing_its_connection(store):
    with store.writing(GOAL) as rows:
        rows.put(NOTES, notes("a", "b"))
        disconnect()
        rows.put(NOTES, notes("c", "d"))
        disconnect()
        assert rows.get(NOTES, "a")
    assert everything(store) == notes(*"abcd")


def test_a_reader_never_mixes_two_views(store):
    put(store, NOTES, notes("a", "b", text="old"))
    with store.reading(GOAL) as rows:
        rows.get(NOTES, "a")
        disconnect()
        put(store, NOTES, notes("a", "b", text="new"))
        with fails_with("transaction_interrupted"):
            rows.scan(NOTES, Span("b"))


def test_a_transaction_too_long_to_repeat_fails_whole(store):
    with fails_with("transaction_interrupted"), store.writing(GOAL) as rows:
        rows.put(NOTES, notes("a", text="x" * 5_000_000))
        disconnect()
        rows.put(NOTES, notes("b"))
    assert everything(store) == {}


def test_work_goes_on_through_restarts_and_crashes(store):
    progress, enough = Event(), Event()

    def work():
        done = 0
        while not enough.is_set():
            assert debit(store, str(done))
            done += 1
            progress.set()
        return done

    with ThreadPoolExecutor(1) as thread:
        worker = thread.submit(work)
        try:
            for crash in (False, True, False, True):
                progress.clear()
                assert progress.wait(60), worker.exception(0)
                shared_server().restart(crash=crash)
        finally:
            enough.set()
    assert balanced_debits(store) == set(map(str, range(worker.result())))


def test_old_marks_of_commits_are_cleared_away(store, place):
    debit(store, "a")
    debit(store, "b")
    execute(place, "UPDATE turnkeep.turnkeep_commits SET made = made - interval '2 days'")
    debit(store, "c")
    assert execute(place, "SELECT count(*) FROM turnkeep.turnkeep_commits") == [(1,)]


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE turnkeep.marks",
        "DROP TABLE turnkeep.turnkeep_format",
        "DELETE FROM turnkeep.turnkeep_format",
    ],
)
def test_a_ledger_that_lost_a_part_is_damaged(store, place, statement):
    debit(store, "first")
    execute(place, statement)
    with opened("postgres", place) as afresh:
        for use in (afresh.goals, lambda: debit(afresh, "second")):
            with fails_with("ledger_damaged"):
                use()
        assert afresh.inspect(GOAL)


def test_a_ledger_removed_while_in_use_is_not_started_afresh(store, place):
    debit(store, "first")
    execute(place, "DROP SCHEMA turnkeep CASCADE")
    with pytest.raises(Damaged, match="removed while in use"):
        debit(store, "second")


def test_a_user_needs_a_schema_of_their_own_and_no_more(place):
    execute(place, f"CREATE USER modest PASSWORD '{PASSWORD}'")
    with opened("postgres", place.replace("tester", "modest")) as store:
        with pytest.raises(Damaged, match="permission denied"):
            debit(store, "turn")
        execute(place, "CREATE SCHEMA turnkeep AUTHORIZATION modest")
        assert debit(store, "turn")


def test_an_unreachable_database_is_a_clear_error():
    url = f"postgresql://me:{PASSWORD}@/name?host={shared_server().folder}/nothing"
    with fails_with("database_unreachable"):
        connect(url)


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"password": f"{PASSWORD}-mistyped"}, "password authentication failed"),
        ({"database": "absent"}, '"absent" does not exist'),
    ],
)
def test_a_refusal_gives_its_cause_and_no_password(mistake, cause):
    url = shared_server().url(**mistake)
    with fails_with("database_refused"):
        connect(url)
    with pytest.raises(Damaged, match=cause):
        connect(url)


def test_a_database_that_cannot_hold_every_script_is_refused():
    latin = shared_server().database("ENCODING LATIN1 TEMPLATE template0")
    with latin as url, pytest.raises(Damaged, match="UTF8"):
        connect(url)


@pytest.mark.parametrize("start", ["a@", "a/", "%zz", "a b", "%ff", "%00", "a@b?c="])
def test_a_password_that_needs_escaping_is_refused_without_being_shown(start):
    with fails_with("bad_store"):
        opened("postgres", f"postgresql://me:{start}{PASSWORD}@%2Fno%2Fsocket/name")


def test_a_missing_extra_says_how_to_install_it():
    script = "import sys; sys.modules['psycopg'] = None; import turnkeep.adapters.stores.postgres"
    failed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "BadInput" in failed.stderr
    assert "pip install './turnkeep[postgres]'" in failed.stderr
