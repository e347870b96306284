"""A throwaway project in which tests type commands, as a person would."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

BIN = Path(sys.executable).parent
LOCAL_STORES = ["sqlite", "file"]


class Project:
    def __init__(self, folder, store=None, *, git=True, name="project", bin=BIN):
        self.folder = folder
        self.root = folder / name
        self.home = folder / "state"
        self.root.mkdir(parents=True)
        self.program = str(bin / "turnkeep")
        self.env = {
            "PATH": f"{bin}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "TURNKEEP_HOME": str(self.home),
            "TZ": "UTC",
            "GIT_CONFIG_NOSYSTEM": "1",
        } | ({"TURNKEEP_STORE": store} if store else {})
        if git:
            self.git("init", "-q", "-b", "main")
            self.git("config", "user.name", "Test")
            self.git("config", "user.email", "test@example.invalid")

    def write(self, path, text):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def apply(self, goal):
        self.write("turnkeep.toml", goal)
        return self.json("apply")

    def start(self, *arguments, env=None, cwd=None, **options):
        streams = {
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "stdin": subprocess.DEVNULL,
        }
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            encoding="utf-8",
            **streams | options,
        )

    def run(self, *arguments, exit=0, input=None, **options):
        """Asserts the exit code, unless it is None, and that there was no traceback."""
        with self.start(*arguments, stdin=subprocess.PIPE, **options) as process:
            try:
                out, err = process.communicate(input, timeout=180)
            finally:
                process.kill()
        assert "Traceback" not in err, err
        assert not re.search(r"(Command|Phrase)\(\w+=", out + err), "A value was not worded."
        assert exit in (None, process.returncode), f"exit {process.returncode}\n{out}\n{err}"
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def lines(self, *arguments, **options):
        out = self.run(*arguments, "--json", **options).stdout
        return [json.loads(line) for line in out.split("\n")[:-1]]

    def json(self, *arguments, **options):
        (line,) = self.lines(*arguments, **options)
        return line

    def shell(self, command, cwd="/", exit=0):
        """Run a printed command as it was printed."""
        done = subprocess.run(
            command, shell=True, cwd=cwd, env=self.env, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == exit, done.stdout + done.stderr
        return done.stdout

    def git(self, *arguments):
        return subprocess.check_output(
            ["git", *arguments], cwd=self.root, env=self.env, encoding="utf-8"
        )

    def snapshot(self):
        """Every file of the project and the state, to show that a command changed nothing."""
        return {
            path: path.read_bytes()
            for top in (self.root, self.home)
            for path in top.rglob("*")
            if path.is_file() and not path.name.endswith(("-shm", "-wal"))
        }
