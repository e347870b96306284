"""A throwaway project whose commands are measured."""

import sys
from contextlib import closing, contextmanager
from itertools import pairwise

from bench.meter import sample
from support.command import Project
from turnkeep.cli.wiring import Wiring


class MeasuredProject(Project):
    def __init__(self, folder, store=None, *, git=True):
        super().__init__(folder, store, git=git)
        # Most people leave TURNKEEP_HOME unset, and so pay for finding the state directory.
        del self.env["TURNKEEP_HOME"]
        self.env["XDG_STATE_HOME"] = str(self.home)
        self.home /= "turnkeep"

    def measure(self, *arguments, **options):
        return sample([self.program, *arguments], self.root, self.env, **options)

    def bare_python(self):
        return sample([sys.executable, "-c", "pass"], self.root, self.env)

    def turn(self, *options):
        """The samples of `next` and of `done`, which between them closed a todo."""
        opened = self.measure("next", "--json", *options)
        closed = self.measure("done", "--json")
        assert_settled(opened.json, closed.json)
        return opened, closed

    def driven_turns(self):
        """Run the goal to its proof with an instant host. The milliseconds from debit to debit."""
        events = self.measure("run", "--json", "--host-command", "true").lines
        assert events[-1]["state"] == "proved", events[-1]
        return debit_gaps_ms(events)

    def assert_spent(self, turns, todos=None):
        """By default, each turn closed one todo."""
        status = self.json("status")
        meter = status["budget"]["turns"]
        found = meter["spent"], meter["reserved"], status["todos"]["done"]
        assert found == (turns, 0, turns if todos is None else todos), found

    def commit_all(self):
        self.git("add", ".")
        self.git("-c", "gc.auto=0", "-c", "maintenance.auto=false", "commit", "-qm", "Start")

    @contextmanager
    def wiring(self):
        """The adapters that this project's commands use, in this process."""
        with closing(Wiring(self.env | {"TURNKEEP_HOME": str(self.home)})) as wiring:
            yield wiring


def debit_gaps_ms(events):
    debits = [event["at"] for event in events if event["event"] == "debit"]
    return [(later - earlier) * 1000 for earlier, later in pairwise(debits)]


def assert_settled(opened, closed):
    found = [closed[name] for name in ("turn", "state", "result", "replayed")]
    assert found == [opened["turn"], "settled", "done", False], closed
