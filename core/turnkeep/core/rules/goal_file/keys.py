"""What the goal file's keys accept beyond their types. The parser and the schema share this."""

import re
from collections.abc import Callable
from typing import NamedTuple

from attrs import field

from turnkeep.core.base.value import frozen
from turnkeep.core.model.goal import (
    MAX_PARALLEL_CHECKS,
    Budget,
    Fallback,
    HostChoice,
    Metric,
    Outcome,
    PlannedTodo,
    Prices,
    ProofRules,
    ReviewRules,
    TurnRules,
    Window,
    WorkerRules,
)
from turnkeep.core.rules.commits.commit_message import PLACEHOLDERS, is_template
from turnkeep.core.rules.commits.left_out import is_glob


@frozen
class GoalFile:
    """The top level of `turnkeep.toml`: a `Proposal`, laid out flat."""

    objective: str
    outcome: tuple[Outcome, ...]
    id: str | None = None
    stop: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    notify: str | None = None
    budget: Budget = field(factory=Budget)
    turn: TurnRules = field(factory=TurnRules)
    host: HostChoice = field(factory=HostChoice)
    fallback: tuple[Fallback, ...] = ()
    proof: ProofRules = field(factory=ProofRules)
    review: ReviewRules | None = None
    workers: WorkerRules = field(factory=WorkerRules)
    todo: tuple[PlannedTodo, ...] = ()


class Range(NamedTuple):
    zero_allowed: bool
    most: int | None = None

    def holds(self, value: float) -> bool:
        enough = value >= 0 if self.zero_allowed else value > 0
        return enough and (self.most is None or value <= self.most)

    def __str__(self) -> str:
        least = "0 or more" if self.zero_allowed else "more than 0"
        return least if self.most is None else f"{least} and at most {self.most:,}"


def _is_regular_expression(text: str) -> bool:
    try:
        re.compile(text)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


def _is_glob_in_project(text: str) -> bool:
    glob = text.strip().removeprefix("!")
    return is_glob(text) and not glob.startswith(("/", "~", "$")) and ".." not in glob.split("/")


_HOSTS = (HostChoice, Fallback, ReviewRules)
NOT_NEGATIVE = Range(zero_allowed=True)
POSITIVE = Range(zero_allowed=False)
WINDOW_LIMITS = ("turns", "tokens", "usd", "working_hours")

# A lifetime limit of 0 allows nothing. A window's limit of 0 would be a wait that never ends.
RANGES: dict[type, dict[str, Range]] = {
    Budget: dict.fromkeys(("turns", "tokens", "usd", "hours"), NOT_NEGATIVE)
    | {"allowance_percent": Range(zero_allowed=False, most=100)},
    Window: dict.fromkeys(WINDOW_LIMITS, POSITIVE)
    | {"hours": Range(zero_allowed=False, most=100_000)},
    TurnRules: dict.fromkeys(
        ("timeout", "check_timeout", "wait_deadline", "attempts", "patience"), POSITIVE
    )
    | {"parallel_checks": Range(zero_allowed=False, most=MAX_PARALLEL_CHECKS)},
    ProofRules: {"runs": Range(zero_allowed=False, most=100)},
    ReviewRules: {"rounds": Range(zero_allowed=False, most=100)},
    Prices: dict.fromkeys(("input", "output", "cached"), NOT_NEGATIVE),
}

NOT_BLANK: dict[type, tuple[str, ...]] = {
    GoalFile: ("objective", "protect", "notify"),
    **dict.fromkeys(_HOSTS, ("model", "command", "acp", "busy", "allow")),
    Metric: ("name",),
    Outcome: ("check", "held_out"),
    ProofRules: ("exam_files", "junit", "setup"),
    PlannedTodo: ("title", "check"),
    WorkerRules: ("setup", "copy"),
    TurnRules: ("commit_message", "commit_allow"),
}

# These reach the operating system, which cannot carry a NUL.
NO_NUL: dict[type, tuple[str, ...]] = {
    GoalFile: ("protect", "notify"),
    **dict.fromkeys(_HOSTS, ("model", "args", "command", "acp", "allow")),
    Outcome: ("check", "held_out"),
    ProofRules: ("exam_files", "junit", "setup"),
    PlannedTodo: ("check",),
    WorkerRules: ("setup", "copy"),
    TurnRules: ("commit_message", "commit_allow"),
}

# A test of each text, and what it asks for.
FORMS: dict[type, dict[str, tuple[Callable[[str], bool], str]]] = {
    TurnRules: {
        "commit_message": (
            is_template,
            f"text with no other placeholder than {', '.join(f'{{{n}}}' for n in PLACEHOLDERS)}",
        ),
        "commit_allow": (is_glob, 'globs as in .gitignore, such as "fixtures/*.pem"'),
    },
    WorkerRules: {
        "copy": (_is_glob_in_project, 'globs that stay inside the project, such as "./.env"'),
    },
    **{
        table: {"busy": (_is_regular_expression, 'a regular expression, such as "429|busy"')}
        for table in _HOSTS
    },
}

# The keys that an id comes from when it is left out; the first that is given counts.
ID_FROM: dict[type, tuple[str, ...]] = {Outcome: ("title", "check"), PlannedTodo: ("title",)}
