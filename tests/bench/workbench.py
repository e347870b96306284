"""What the parts share: a folder, the sizes, a database server and one long history."""

import tempfile
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from bench.history import History
from bench.project import MeasuredProject
from bench.workload import goal_file
from support.postgres import Server

STORES = ("sqlite", "file", "postgres")


class Bench:
    def __init__(self, folder, *, quick):
        self.folder = folder
        self._quick = quick
        self._open = ExitStack()
        self.long_todos, self.long_turns = self.size((10_000, 100_000), (50, 500))

    def close(self):
        self._open.close()

    def size(self, full, quick):
        return quick if self._quick else full

    def empty_project(self, store="sqlite", *, git=True):
        if store == "postgres":
            store = self._open.enter_context(self._server.database())
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        return MeasuredProject(folder, None if store == "sqlite" else store, git=git)

    def project(self, store="sqlite", *, git=True, **goal):
        """The workload, approved and committed. `goal` varies its file."""
        project = self.empty_project(store, git=git)
        project.apply(goal_file(**goal))
        if git:
            project.commit_all()
        return project

    @cached_property
    def long_projects(self):
        """By store, a project that has the long history behind it."""
        history = History(self.long_todos, self.long_turns, played=self.long_turns // 10)
        return {store: history.copy_to(self.empty_project(store)) for store in STORES}

    @cached_property
    def _server(self):
        server = Server()
        self._open.callback(server.remove)
        server.start()
        return server
