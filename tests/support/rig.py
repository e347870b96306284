"""The public simulation on any store, with a method for each other command that tests need.

A test of behaviour calls these, so that a move in the core changes this file and not the test.
"""

from copy import copy

from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.archive import DiskArchive
from turnkeep.adapters.stores.file import FileStore
from turnkeep.adapters.stores.sqlite import SqliteStore
from turnkeep.core.admin import settings, steering, todos
from turnkeep.core.admin.approval.applying import Waivers, apply_file, init_goal
from turnkeep.core.admin.approval.gates import approve_gate
from turnkeep.core.admin.doctor import doctor
from turnkeep.core.admin.views.goals import plan_quota
from turnkeep.core.admin.views.history import turn_history
from turnkeep.core.ledger.captures import capture_file
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.model.tables import KINDS, tables
from turnkeep.core.model.todos import NewTodo
from turnkeep.core.model.turns import Claim
from turnkeep.core.ports.ledger import Atomically, ListGoals, Scan, Write
from turnkeep.core.rules.switches import AskedSwitches
from turnkeep.core.turn.done import NamedTurn, done, spend_slot
from turnkeep.core.turn.host.choosing import AskedHosts
from turnkeep.core.turn.host.work import RunOptions
from turnkeep.core.turn.next import Request, deliver_next, should_run
from turnkeep.core.turn.reviewing import review_now
from turnkeep.core.turn.run import run_goal
from turnkeep.core.turn.workers.running import WorkerOptions, assign_workers, prepare_worker
from turnkeep.interpreter.dry import DryRun
from turnkeep.interpreter.live import Interpreter
from turnkeep.testing import Simulation

STORES = ["memory", "file", "sqlite"]
_KINDS = {kind.table: kind for kind in KINDS}


class Rig(Simulation):
    def __init__(self, goal, checks=None, files=None, *, store="memory", folder=None):
        self._store, self.home = store, folder and Home(folder)
        self.make_interpreter = Interpreter
        super().__init__(goal, checks, files)

    @property
    def world(self):
        return self._world

    @property
    def caller(self):
        return self._caller

    def perform(self, program):
        return self._perform(program)

    def called_with(self, **caller):
        """The same world, for commands that name another `agent` or `goal`."""
        other = copy(self)
        other._caller = self.caller._replace(**caller)
        return other

    def inside_turn(self):
        """The same world, for commands that an agent gives from inside its turn."""
        return self.called_with(inside_turn=True)

    def dry_run(self):
        """The same world, for commands with `--dry-run`."""
        other = copy(self)
        other.make_interpreter = DryRun
        return other

    # Commands

    def init(self, objective, *checks):
        return self.perform(init_goal(self.caller, objective, list(checks), []))

    def apply_file(self, name="turnkeep.toml", **waivers):
        path = f"{self.caller.root}/{name}"
        return self.perform(apply_file(self.caller, path, Waivers(**waivers)))

    def revise(self, text, **waivers):
        self.files["turnkeep.toml"] = text
        return self.apply_file(**waivers)

    def approve(self, gate):
        return self.perform(approve_gate(self.caller, gate))

    def run_with(self, agent, *, switches=None, **options):
        """`run`, with the command's own defaults and any of its options."""
        self.world.host.agent = agent
        options = RunOptions(switches=AskedSwitches(**switches or {}), **options)
        return self.perform(run_goal(self.caller, options)).exit

    def review(self, **host):
        options = RunOptions(hosts=AskedHosts(HostChoice(**host), for_review=True))
        return self.perform(review_now(self.caller, options)).exit

    def deliver_next(self):
        return self.perform(deliver_next(self.caller, Request()))

    def start_workers(self, count):
        """The working tree of each, by its agent's name, which `next` and `done` take."""
        assigned = self.perform(assign_workers(self.caller, WorkerOptions(count), RunOptions()))
        callers = [self.perform(prepare_worker(each)) for each in assigned]
        return {each.agent: self.world.tree.roots[each.root] for each in callers}

    def should_run(self):
        return self.perform(should_run(self.caller))[1]

    def write_back(self, **usage):
        """The first half of `done`."""
        return self.perform(done(self.caller, NamedTurn(), Claim(), usage, spend=False))

    def spend_slot(self, turn=None, todo=None, **usage):
        return self.perform(spend_slot(self.caller, NamedTurn(turn, todo), usage))

    def pause(self):
        self.perform(steering.set_paused(self.caller, True))

    def resume(self):
        self.perform(steering.set_paused(self.caller, False))

    def note(self, text, **options):
        return self.perform(steering.add_note(self.caller, text, **options))

    def add_todo(self, title, **keys):
        return self.perform(todos.add_todo(self.caller, NewTodo(title, **keys)))

    def close_todo(self, name):
        return self.perform(todos.close_todo(self.caller, name))

    def drop_todo(self, name):
        return self.perform(todos.drop_todo(self.caller, name))

    def retry_todo(self, name):
        return self.perform(todos.retry_todo(self.caller, name))

    def list_todos(self, **options):
        return self.perform(todos.list_todos(**options))

    def show_settings(self, *inherited_context):
        return self.perform(settings.show_settings(*inherited_context))

    def preview_settings(self, **switches):
        return self.perform(settings.preview_settings(AskedSwitches(**switches)))

    def apply_settings(self, revision, **switches):
        return self.perform(settings.apply_settings(AskedSwitches(**switches), revision))

    def plan_quota(self):
        return self.perform(plan_quota())

    def turn_history(self, turn):
        return self.perform(turn_history(turn))

    def doctor(self):
        return self.perform(doctor(self.caller))

    def assert_healthy(self):
        assert self.doctor().damage == []

    # What is stored

    def goals(self):
        return self._directly(ListGoals())

    def records(self, table):
        """A table is given by its name, or by the class of its records."""
        return self._directly(Scan(_KINDS[table] if isinstance(table, str) else table))

    def ledger(self):
        return {table: self.records(table) for table in _KINDS}

    def events(self, kind):
        return [event for event in self.records("events") if event.event == kind]

    def write_records(self, **records):
        """`put` and `delete` them with no rule applied, as damage would."""
        self._directly(Atomically(iter(Write(**records))))

    def captures(self):
        return list(self.world.archive.names(self.caller.goal, "captures"))

    def capture_path(self, turn):
        return self.world.archive.locate(self.caller.goal, capture_file(turn))

    def read_capture(self, turn):
        return self.world.archive.read(self.caller.goal, capture_file(turn))

    def replace_capture(self, turn, content):
        """None removes it."""
        self.world.archive.remove(self.caller.goal, capture_file(turn))
        if content is not None:
            self.world.archive.publish(self.caller.goal, capture_file(turn), content)

    def _directly(self, effect):
        return Interpreter(self.world, self.caller.goal).perform(effect)

    def _interpreter(self):
        return self.make_interpreter(self._world, self._caller.goal)

    def _make_world(self, checks):
        world = super()._make_world(checks)
        if self._store != "memory":
            world.archive = DiskArchive(self.home)
            world.store = (
                FileStore(self.home.file_ledger)
                if self._store == "file"
                else SqliteStore(self.home.sqlite_ledger, tables)
            )
        return world
