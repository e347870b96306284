"""Effects and programs.

An effect is a frozen value that describes one contact with the world. A program asks for it with
`answer = yield from SomeEffect(...)`, and an interpreter performs it. Inside a program, steps leave
early by raising a `Problem`; `@program` marks the outer edge, where that becomes a `Result`.
"""

from collections.abc import Callable, Generator
from functools import wraps
from typing import Any, ClassVar, Generic, ParamSpec, TypeAlias, TypeVar

from returns.result import Failure, Result, Success

from turnkeep.core.base.problem import Problem

T = TypeVar("T")
P = ParamSpec("P")


class Effect(Generic[T]):
    """A request whose answer is a `T`. Every effect is either a `Query` or an `Action`."""

    changes: ClassVar[bool]
    quick: ClassVar[bool] = False
    """Whether it may be performed under the write lock, which on SQLite holds up every goal."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if not hasattr(cls, "changes"):
            raise TypeError(f"{cls.__name__} must extend Query or Action.")

    def __iter__(self) -> Generator["Effect[Any]", Any, T]:
        answer: T = yield self
        return answer


class Query(Effect[T]):
    """It changes nothing itself, so a dry run performs it."""

    changes = False


class Action(Effect[T]):
    """It can change something, so a dry run lists it and does not perform it."""

    changes = True


Steps: TypeAlias = Generator[Effect[Any], Any, T]
Program: TypeAlias = Generator[Effect[Any], Any, Result[T, Problem]]


def program(steps: Callable[P, Steps[T]]) -> Callable[P, Program[T]]:
    @wraps(steps)
    def with_result(*args: P.args, **kwargs: P.kwargs) -> Program[T]:
        try:
            return Success((yield from steps(*args, **kwargs)))
        except Problem as problem:
            return Failure(problem)

    return with_result


def expect(result: Result[T, Problem]) -> T:
    """The value of a success. A failure leaves the caller with its problem."""
    if isinstance(result, Failure):
        raise result.failure()
    return result.unwrap()


def unwrapped(called: Program[T]) -> Steps[T]:
    """One program as a step of another, which its failure ends."""
    return expect((yield from called))
