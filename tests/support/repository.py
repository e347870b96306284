"""A rig whose working tree is a real git repository, and whose agent and checks are scripts."""

import subprocess
from functools import partial

from support.goals import goal, outcome
from support.rig import Rig
from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.local import LocalTree


class _OnDisk:
    def __init__(self, folder):
        self._tree = LocalTree(Home(folder.path.parent / "state"), folder.environment)
        self._root = folder.root

    def __getattr__(self, name):
        return lambda _, *rest: getattr(self._tree, name)(self._root, *rest)


class GitRig(Rig):
    def __init__(self, folder, check="test -f app", todos=(), turns=4, **turn):
        self.folder, self.attempts = folder, 0
        keys = {"turn": {"commit": True} | turn, "budget": {"turns": turns}}
        text = goal(*todos, outcomes=[outcome("app", check=check)], **keys)
        commands = [check, *(f"test -f {name}" for name in todos)]
        super().__init__(text, {each: partial(self._check, each) for each in commands})

    def work(self, script, **said):
        """A turn's attempt through `next` and `done`."""
        self.next()
        self.folder.sh(script)
        return self.done(**said)

    def run_script(self, script, **options):
        def agent(_):
            self.attempts += 1
            self.folder.sh(script)

        return self.run(agent, **options)

    def repair(self, failed):
        """Run the commands that a failed attempt prints."""
        for line in failed["check"]["tail"].split("\n"):
            if line.startswith("  git "):
                self.folder.sh(line.replace(self.caller.root, "."))

    def committed(self, ref="HEAD"):
        """The paths that the commits since the first have changed."""
        first = self.folder.sh(f"git rev-list --max-parents=0 {ref}")
        names = self.folder.sh(f"git log -z --format= --name-only --no-renames {first}..{ref}")
        return set(names.split("\0")) - {""}

    @property
    def left_out(self):
        return self.records("goals")[0].left_out or {}

    def _check(self, command, _):
        folder = self.folder
        ran = subprocess.run(command, shell=True, cwd=folder.path, env=folder.environment)
        return ran.returncode, ""

    def _make_world(self, checks):
        world = super()._make_world(checks)
        world.tree = _OnDisk(self.folder)
        return world
