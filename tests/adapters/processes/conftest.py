import os
import sys

import pytest

from turnkeep.adapters.home import Home
from turnkeep.adapters.shell import LocalShell
from turnkeep.core.ports.shell import RunCheck


class Bench:
    """A tree, a state directory beside it, and this Python's pytest on PATH."""

    def __init__(self, folder):
        self.root, self.home = folder / "it's a tree", folder / "home"
        self.root.mkdir()
        self.home.mkdir()
        self.env = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "HOME": str(folder),
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTEST_ADDOPTS": "-p no:cacheprovider -p no:hypothesispytest -p no:anyio",
        }

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def shell(self, joinable=False):
        return LocalShell(Home(self.home), self.env, joinable)

    def check(self, command, joinable=False, timeout=120, **manner):
        check = RunCheck(command, str(self.root), timeout, "t1", "job", **manner)
        return self.shell(joinable).check("goal", check)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)
