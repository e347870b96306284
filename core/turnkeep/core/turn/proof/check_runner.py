"""Running checks: side by side, in a machine's slots, and not twice for nothing."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from turnkeep.core.base.problem import Problem
from turnkeep.core.base.program import Steps
from turnkeep.core.model.agents import Worker
from turnkeep.core.model.goal import TurnRules
from turnkeep.core.model.runs import Finished
from turnkeep.core.ports.shell import EndChecks, RunCheck, RunChecks

Wanted: TypeAlias = Callable[[], Steps[bool]]

_LOOK_SECONDS = 0.25


class CheckRunner:
    """Runs checks, and remembers their runs until an agent or a person may have been at work.

    An equal fingerprint would not be enough, since a check can rest on ignored files.
    """

    def __init__(self, parallel_checks: int | None = None) -> None:
        self.parallel_checks = parallel_checks
        """The command line's limit, which outranks the goal's."""
        self.for_worker = False
        self.wanted: Wanted | None = None
        """Asked now and then while checks run. They are ended when it says no."""
        self.known: dict[str, Finished] = {}
        """By job, the runs in the tree itself that need no repeat."""
        self.failed: set[str] = set()
        """The jobs of checks that did not pass."""

    def use_for_worker(self, worker: Worker, wanted: Wanted | None = None) -> None:
        self.parallel_checks = self.parallel_checks or worker.parallel_checks
        self.for_worker, self.wanted = True, wanted

    def limit(self, rules: TurnRules) -> int:
        return self.parallel_checks or rules.parallel_checks

    def keep_only_passes(self) -> None:
        self.known = {job: run for job, run in self.known.items() if job not in self.failed}

    def run(self, checks: Sequence[RunCheck], rules: TurnRules) -> Steps[list[Finished] | None]:
        """None if they are no longer wanted."""
        if len(checks) == 1 and not self.for_worker:
            return [(yield from checks[0])]
        asked = RunChecks(tuple(checks), self.limit(rules), self.for_worker, _LOOK_SECONDS)
        try:
            while self.wanted is None or (yield from self.wanted()):
                if (runs := (yield from asked)) is not None:
                    return runs
        except Problem:
            yield from EndChecks()
            raise
        yield from EndChecks()
        return None
