"""Locks that keep one machine's commands for a goal apart, outside any transaction."""

from typing import TypeVar

from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import Steps
from turnkeep.core.ports.branches import ReleaseLock, TakeLock

T = TypeVar("T")

_SECONDS = 5.0


def under_lock(name: str, steps: Steps[T]) -> Steps[T | None]:
    """None if the lock is not free soon: the caller asks again."""
    if not (yield from TakeLock(name, _SECONDS)):
        return None
    return (yield from _then_release(steps))


def once_lock_is_free(name: str, steps: Steps[T]) -> Steps[T]:
    while not (yield from TakeLock(name, _SECONDS)):
        pass
    return (yield from _then_release(steps))


def _then_release(steps: Steps[T]) -> Steps[T]:
    try:
        answer = yield from steps
    except Problem:
        yield from ReleaseLock()
        raise
    yield from ReleaseLock()
    return answer
