"""Checks that run side by side, each on a thread and in a numbered slot."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Event, Lock, Thread

from turnkeep.adapters.home import Home, state_unwritable
from turnkeep.adapters.tree import locks
from turnkeep.core.model.runs import Finished
from turnkeep.core.ports.shell import RunCheck, RunChecks

_RETRY_SECONDS = 0.02


class SideBySide:
    def __init__(
        self,
        home: Home,
        goal: str,
        asked: RunChecks,
        run: Callable[[RunCheck, int, Event], Finished],
    ) -> None:
        self._home, self._goal, self._asked, self._run = home, goal, asked, run
        self._slots = {number: Lock() for number in range(1, asked.slots + 1)}
        self._stop = Event()
        self._futures: list[Future[Finished]] = [Future() for _ in asked.checks]
        for check, future in zip(asked.checks, self._futures, strict=True):
            # A pool's threads would hold up the exit of a command whose check is to outlive it.
            Thread(target=self._work, args=[check, future], daemon=True).start()

    def wait(self, seconds: float) -> list[Finished] | None:
        if wait(self._futures, seconds).not_done:
            return None
        try:
            return [future.result() for future in self._futures]
        except OSError as error:
            raise state_unwritable(f"A check could not be given a slot: {error}.") from error

    def end(self) -> None:
        self._stop.set()
        wait(self._futures)

    def _work(self, check: RunCheck, future: Future[Finished]) -> None:
        try:
            while not self._stop.is_set():
                for number, slot in self._slots.items():
                    if slot.acquire(blocking=False):
                        try:
                            if run := self._run_in(number, check):
                                return future.set_result(run)
                        finally:
                            slot.release()
                self._stop.wait(_RETRY_SECONDS)
            raise InterruptedError
        except Exception as error:
            future.set_exception(error)

    def _run_in(self, number: int, check: RunCheck) -> Finished | None:
        """None if another worker has that slot."""
        if not self._asked.shared:
            return self._run(check, number, self._stop)
        if (held := locks.take_named(self._home, (self._goal, "slot", str(number)), 0)) is None:
            return None
        try:
            return self._run(check, number, self._stop)
        finally:
            locks.release(held)
