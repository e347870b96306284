import os
import subprocess
from pathlib import Path

import pytest

from turnkeep.adapters.home import Home
from turnkeep.adapters.tree.local import LocalTree

FILES = {
    ".gitignore": "*.log\nbuild/\n",
    "src/app.py": "answer = 41\n",
    "tests/test_app.py": "assert answer == 42\n",
    "tests/data/rows.csv": "a,b\n",
}


class Folder:
    def __init__(self, path, environment):
        self.path, self.root, self.environment = Path(path), str(path), environment
        self.path.mkdir(parents=True, exist_ok=True)

    def at(self, path):
        return Folder(self.path / path, self.environment)

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(text.encode())
        return self

    def read(self, name):
        return (self.path / name).read_text()

    def sh(self, command):
        done = subprocess.run(
            ["sh", "-ec", command], cwd=self.path, env=self.environment, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).rstrip("\n")

    def committed(self):
        self.sh("git init -q; git add -A; git commit -qm start")
        return self

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        self.sh(f"chmod +x .git/hooks/{name}")

    def snapshot(self):
        return {
            path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in self.path.rglob("*")
        }


@pytest.fixture
def environment(tmp_path):
    (tmp_path / "person").mkdir()
    (tmp_path / "person/.gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\nuseConfigOnly = true\n"
        '[init]\ndefaultBranch = main\n[protocol "file"]\nallow = always\n'
    )
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path / "person"),
        "GIT_CONFIG_NOSYSTEM": "1",
    }


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "state dir")


@pytest.fixture
def tree(home, environment):
    return LocalTree(home, environment)


@pytest.fixture
def scratch(tmp_path, environment):
    return Folder(tmp_path.resolve(), environment)


@pytest.fixture
def plain(scratch):
    return scratch.at("it's a project").write(FILES)


@pytest.fixture
def repo(plain):
    return plain.committed()


@pytest.fixture(params=["plain", "repository", "unborn", "subfolder", "worktree", "disowned"])
def project(request, scratch):
    """The same files in each kind of place that a project can be."""
    outer = scratch.at("outer")
    folder = outer.at("it's [a] project").write(FILES)
    match request.param:
        case "repository":
            folder.committed()
        case "unborn":
            folder.sh("git init -q")
        case "subfolder":
            outer.write({"elsewhere.txt": "x"}).committed()
        case "worktree":
            folder.committed().sh("git worktree add -q ../linked")
            return outer.at("linked")
        case "disowned":
            outer.write({".gitignore": "*\n"}).sh("git init -q")
    return folder
