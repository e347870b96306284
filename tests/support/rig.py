"""The public simulation, opened up: any store, any core program, any interpreter."""

from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.archive import DiskArchive
from turnkeep.adapters.stores.file import FileStore
from turnkeep.adapters.stores.sqlite import SqliteStore
from turnkeep.core.admin.doctor import doctor
from turnkeep.core.model.tables import KINDS, tables
from turnkeep.core.ports.ledger import Scan
from turnkeep.interpreter.live import Interpreter
from turnkeep.testing import Simulation

STORES = ["memory", "file", "sqlite"]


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

    def records(self, kind):
        return Interpreter(self.world, self.caller.goal).perform(Scan(kind))

    def ledger(self):
        return {kind.table: self.records(kind) for kind in KINDS}

    def assert_healthy(self):
        assert self.perform(doctor(self.caller)).damage == []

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
