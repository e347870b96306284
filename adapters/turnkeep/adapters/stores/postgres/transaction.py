"""A transaction that outlives its connection.

When the connection is lost, the transaction begins again on a new one and repeats its statements.
It goes on only if every query gives the answer that it gave before, so the caller's decisions
still hold. A commit that was sent is never repeated until the database shows that it failed.
"""

import os
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

import psycopg

from turnkeep.adapters.stores.postgres.schema import COMMITS
from turnkeep.adapters.stores.postgres.server import Connection, Server
from turnkeep.core.base.problem import Damaged, Problem

T = TypeVar("T")
Answer: TypeAlias = list[tuple[Any, ...]]

_CONNECTIONS_FOR_A_STEP = 5
# A longer transaction cannot be repeated, so that its memory stays flat.
_REMEMBERED_BYTES = 4_000_000
_MARK_SECONDS = 86_400

# Each commit leaves a mark to be known by. `pg_xact_status` would not do: after a crash, the
# server gives a lost transaction's id to another, and reports on that one.
_COMMIT = f"""
    DELETE FROM {COMMITS} WHERE mark = ANY (ARRAY(
        SELECT mark FROM {COMMITS} WHERE made < now() - interval '{_MARK_SECONDS} seconds'
        ORDER BY made LIMIT 4 FOR UPDATE SKIP LOCKED
    ));
    INSERT INTO {COMMITS} VALUES ('{{mark}}', clock_timestamp());
    COMMIT
"""


class _Statement(NamedTuple):
    text: str
    batch: Sequence[Sequence[Any]]
    query: bool

    def run(self, connection: Connection) -> Answer:
        if len(self.batch) == 1:
            cursor = connection.execute(self.text, self.batch[0])
            return cursor.fetchall() if self.query else []
        connection.cursor().executemany(self.text, self.batch)
        return []


class Transaction:
    def __init__(self, server: Server, begin: Callable[[Connection], object]) -> None:
        self._server = server
        self._begin = begin
        self._connection: Connection | None = None
        self._history: list[tuple[_Statement, Answer]] = []
        self._size = 0
        self._changed = False
        self._mark = os.urandom(16).hex()
        self._commit_sent_at: float | None = None
        self._committed = False
        self.writes = False
        self.failure: BaseException | None = None

    def start(self) -> None:
        self._attempt(lambda _: None)

    def fetch(self, query: str, values: Sequence[Any] = ()) -> Answer:
        return self._run(_Statement(query, [values], query=True))

    def change(self, statement: str, batch: Sequence[Sequence[Any]]) -> None:
        self._changed = True
        self._run(_Statement(statement, batch, query=False))

    def current_value(self, query: str) -> Any:
        """One value that may differ from one moment to the next."""
        return self._attempt(lambda connection: connection.execute(query).fetchall()[0][0])

    def commit(self) -> None:
        if not self._changed:
            return
        try:
            self._attempt(self._send_commit)
        except Problem as problem:
            if self._commit_sent_at is None:
                raise
            raise Damaged(
                "commit_unknown",
                f"The last write may or may not have been stored. {problem.message}",
                "Run the same command again once the database is well. No turn is debited twice.",
            ) from problem

    def close(self) -> None:
        if self._connection is not None:
            self._server.release(self._connection)
            self._connection = None

    def _send_commit(self, connection: Connection) -> None:
        if not self._committed:
            self._commit_sent_at = time.time()
            connection.execute(_COMMIT.format(mark=self._mark))

    def _run(self, statement: _Statement) -> Answer:
        answer = self._attempt(statement.run)
        if self._size <= _REMEMBERED_BYTES:
            self._history.append((statement, answer))
            self._size += len(statement.text) + _size_of(statement.batch) + _size_of(answer)
        if self._size > _REMEMBERED_BYTES:
            self._history.clear()
        return answer

    def _attempt(self, step: Callable[[Connection], T]) -> T:
        """After a failure, the server would answer COMMIT by rolling back without a word."""
        if self.failure is not None:
            raise self.failure
        try:
            return self._reconnecting(step)
        except UnicodeEncodeError:
            raise  # Nothing was sent.
        except BaseException as error:
            self.failure = error
            raise

    def _reconnecting(self, step: Callable[[Connection], T]) -> T:
        started, lost = time.monotonic(), 0
        while lost < _CONNECTIONS_FOR_A_STEP:
            connection = self._connection or self._server.connection()
            try:
                if self._connection is None:
                    self._connection = connection
                    self._catch_up(connection)
                return step(connection)
            except psycopg.Error as error:
                if not connection.closed:
                    raise self._server.problem(error) from error
                self.close()
                lost += not self._server.waits_for_room(error, started)
        raise self._server.unreachable("the connection was lost again and again")

    def _catch_up(self, connection: Connection) -> None:
        self._begin(connection)  # Once the write lock is ours again, the earlier try has ended.
        if self._commit_sent_at is not None:
            query = f"SELECT FROM {COMMITS} WHERE mark = %s"
            self._committed = connection.execute(query, [self._mark]).rowcount > 0
            if self._committed:
                return
            if time.time() - self._commit_sent_at > _MARK_SECONDS / 2:
                raise self._server.unreachable("the connection was lost too long ago to tell")
            self._commit_sent_at = None
        if self._size > _REMEMBERED_BYTES or any(
            statement.run(connection) != answer for statement, answer in self._history
        ):
            raise Damaged(
                "transaction_interrupted",
                f"The connection to {self._server.address} was lost in the middle of a step.",
                "Nothing of that step was written. Run the same command again.",
            )


def _size_of(rows: Sequence[Sequence[Any]]) -> int:
    return sum(len(c) + 50 if isinstance(c, str | bytes) else 30 for row in rows for c in row)
