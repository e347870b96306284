"""The fakes, each tapped so that the auditor sees what crosses its port."""

import json
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial
from random import Random

from simulator.auditor import Auditor
from simulator.plan import APPROVED, EXAM, Plan
from turnkeep.adapters.fakes.branches import FakeBranches
from turnkeep.adapters.fakes.checkpoints import FakeCheckpoints
from turnkeep.adapters.fakes.clock import FakeClock
from turnkeep.adapters.fakes.copies import FakeCopies
from turnkeep.adapters.fakes.host import ScriptedHost
from turnkeep.adapters.fakes.shell import FakeShell
from turnkeep.adapters.fakes.tree import FakeTree
from turnkeep.adapters.fakes.world import FakeWorld
from turnkeep.adapters.stores.memory import MemoryArchive, MemoryStore
from turnkeep.core.model.runs import Finished
from turnkeep.core.model.tables import tables
from turnkeep.core.ports.overlay import Overlay
from turnkeep.core.ports.store import Span

ROOT = "/project"


def raw_rows(store, goal):
    with store.reading(goal) as rows:
        return {table.name: dict(rows.scan(table, Span())) for table in tables()}


class World(FakeWorld):
    def __init__(self, seed, trace):
        self.random = Random(seed)
        self.trace = trace
        self.plan = Plan(self.random)
        self.files = {EXAM: APPROVED}
        self.roots = roots = {ROOT: self.files}
        self.auditor = Auditor(roots, lambda root: self.branches.underlies(root))
        self.tally = Counter()
        self.decoded = {}
        self.on_check = lambda _: None
        self.storm = self.random.choice((0.3, 1, 1, 2))
        """How much likelier every fault is than its base rate. Zero once the faults stop."""
        super().__init__(roots, {})
        self.store = _Store(self.auditor)
        self.archive = _Archive(self.auditor)
        self.clock = _Clock()
        self.shell = _Shell(self)
        self.tree = _Tree(roots, self.auditor)
        self.checkpoints = FakeCheckpoints(self.tree)
        self.copies = FakeCopies(self.tree, self.checkpoints)
        self.branches = _Branches(self.tree, self.clock, self.auditor, self.tally)
        self.host = _Host(roots, self.clock, self.auditor)

    def strikes(self, fault, chance):
        if self.random.random() >= chance * self.storm:
            return False
        self.note(fault)
        return True

    def note(self, what):
        self.tally[what] += 1
        if self.trace:
            self.trace(f"{self.clock.awake:9.2f} ! {what}")


def passes(check, files):
    _, name, least = check.split()
    return files.get(name, "").isdigit() and int(files[name]) >= int(least)


class _Clock(FakeClock):
    """One sleeper must not move everyone's time, so the scheduler is told instead."""

    asked = 0.0

    def sleep(self, seconds):
        self.asked += seconds


class _Store(MemoryStore):
    def __init__(self, auditor):
        super().__init__()
        self._auditor = auditor

    @contextmanager
    def writing(self, goal):
        with super().writing(goal) as transaction:
            # The stores' own tests cover the encoding of cells, which is a tenth of the work.
            transaction.put = partial(Overlay.put, transaction)
            yield transaction
        self._auditor.committed(transaction.changes)


class _Archive(MemoryArchive):
    def __init__(self, auditor):
        super().__init__()
        self._auditor = auditor

    def publish(self, goal, file, content):
        super().publish(goal, file, content)
        if file.shelf == "captures":
            self._auditor.captured(file.name, content)


class _Shell(FakeShell):
    def __init__(self, world):
        super().__init__(world.roots, {"ready": lambda _: not world.strikes("failed probe", 0.4)})
        self._world = world

    def check(self, goal, check):
        world = self._world
        files = world.roots.get(check.root, {})  # A twin command may have removed the copy.
        status = 0 if passes(check.command, files) else 1
        if world.strikes("flaky check", 0.02):
            status = world.random.choice((1, 127, None))
        world.auditor.checked(check.command, files, status == 0)
        world.clock.sleep(world.random.random())
        world.on_check(check.command.split()[1])
        return Finished(status, "")

    def checks(self, goal, asked):
        if self._world.random.random() < 0.6:
            self._world.clock.sleep(self._world.random.random() * 3)
            return None
        return super().checks(goal, asked)

    def end_checks(self):
        self._world.tally["checks called off"] += 1


class _Tree(FakeTree):
    def __init__(self, roots, auditor):
        super().__init__(roots)
        self._auditor = auditor

    def fingerprint(self, root):
        self._auditor.acting.tree = super().fingerprint(root)
        return self._auditor.acting.tree

    def breaches(self, root, seal):
        found = super().breaches(root, seal)
        if EXAM in json.loads(seal)[0]:
            self._auditor.acting.intact = not found
        return found


class _Branches(FakeBranches):
    """Each worker has a machine of its own, so a lock parts only its own commands."""

    def __init__(self, tree, clock, auditor, tally):
        super().__init__(tree)
        self._tally = tally
        self._clock = clock
        self._auditor = auditor
        self._holders = {}

    def take_lock(self, goal, name, seconds):
        acting = self._auditor.acting
        taken = self._holders.setdefault((acting.agent, name), acting) is acting
        self._clock.sleep(0 if taken else seconds)
        return taken

    def release_lock(self):
        held = [name for name, it in self._holders.items() if it is self._auditor.acting]
        del self._holders[held[-1]]

    def let_go(self, witness):
        self._holders = {name: it for name, it in self._holders.items() if it is not witness}

    def underlies(self, root):
        """Whether a worktree rests on a commit of the branch, as any other tree does."""
        return root not in self._tree.heads or self._tree.heads[root] in self.snapshots.values()

    def catch_up(self, goal, root, tip, attempt, ahead):
        self._auditor.acting.checks = {}  # What ran before a merge says nothing of its result.
        self._tally["merge with turns ahead"] += ahead is not None
        return super().catch_up(goal, root, tip, attempt, ahead)

    def advance(self, goal, project, tip, commit):
        joined = super().advance(goal, project, tip, commit)
        if joined and commit.startswith("undo-"):
            self._auditor.reverted(commit.removeprefix("undo-"))
        elif joined:
            self._auditor.merged(self.snapshots[tip], self.snapshots[commit])
        return joined


class _Host(ScriptedHost):
    def __init__(self, roots, clock, auditor):
        super().__init__(roots, clock)
        self._auditor = auditor

    def start(self, goal, run):
        self._auditor.handed_over(run.call.turn, self._auditor.acting.agent)
        self._auditor.started(*run.call, run.host.command)
        super().start(goal, run)

    def wait(self, goal, call, seconds):
        return self._heard(call, super().wait(goal, call, seconds))

    def end(self, goal, call):
        return self._heard(call, super().end(goal, call))

    def _heard(self, call, news):
        if news.tokens:
            self._auditor.host_reported(*call, sum(news.tokens))
        elif news.ending and news.ending.report:
            with suppress(KeyError):
                tokens = json.loads(news.ending.report)["usage"]["tokens"]
                self._auditor.host_reported(*call, tokens)
        return news
