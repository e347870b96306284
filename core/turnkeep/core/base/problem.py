"""Why a command could not do what was asked, and the exit codes of the public contract."""

from enum import IntEnum
from typing import Self

from turnkeep.core.base.commands import PLAIN, Text, Wording


class Exit(IntEnum):
    OK = 0
    BUG = 1
    BAD_INPUT = 2
    CHECK_FAILED = 3
    REFUSED = 4
    DAMAGED = 5
    HOST_UNAVAILABLE = 6
    PROVED = 10
    WAITING = 11
    NEEDS_PERSON = 12
    OUT_OF_BUDGET = 13


class Problem(Exception):
    """A failure that a user can act on: a stable `code`, its cause, and the way to fix it."""

    exit = Exit.BUG

    def __init__(self, code: str, message: Text, fix: Text) -> None:
        super().__init__(code, message, fix)
        self.code = code
        self.message = PLAIN(message)
        self.fix = PLAIN(fix)

    def worded(self, wording: Wording) -> Self:
        """The same problem, with its commands and options as one way in writes them."""
        code, message, fix = self.args
        return type(self)(code, wording(message), wording(fix))

    def __str__(self) -> str:
        return f"{self.message} {self.fix}"


class BadInput(Problem):
    exit = Exit.BAD_INPUT


class Refused(Problem):
    """The input is well formed, but the turn, agent or order is wrong."""

    exit = Exit.REFUSED


class Damaged(Problem):
    """Stored data is missing, damaged, too new, or cannot be read or written."""

    exit = Exit.DAMAGED


class HostUnavailable(Problem):
    exit = Exit.HOST_UNAVAILABLE
