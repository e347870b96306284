"""The demo, command by command. Each step's exit code is checked, so it cannot pass by accident."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import orjson

from turnkeep.cli.demo.project import FILES, NEW_TESTS, OBJECTIVE, PLAN
from turnkeep.core.base.problem import Exit, Problem
from turnkeep.core.model.goal import GOAL_FILE

_AGENT = "python -m turnkeep.cli.demo.agent"
_RUN = ("run", "--host-command", _AGENT)
_WRITTEN_BY_HAND = {GOAL_FILE: f'objective = "{OBJECTIVE}"\n{PLAN}\n[proof]\nexam = "fixed"\n'}
"""For a machine with no git, which a planner and a reviewer need for their copies of the tree."""
_TOOLS = {"python": "", "turnkeep": "-m turnkeep.cli ", "pytest": "-m turnkeep.cli.demo.runner "}


class Story:
    def __init__(
        self, folder: Path, inherited: Mapping[str, str], say: Callable[[str], None]
    ) -> None:
        self._root = folder / "project"
        self._tools = folder / "bin"
        self._say = say
        self.environment = {
            name: value for name, value in inherited.items() if not name.startswith("TURNKEEP_")
        } | {
            "TURNKEEP_HOME": str(folder / "state"),
            "TURNKEEP_AGENT": "scripted-agent",
            "PATH": f"{self._tools}{os.pathsep}{inherited.get('PATH', os.defpath)}",
            # Files change within one second here, which a cache of bytecode would not notice.
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def tell(self) -> Mapping[str, object]:
        has_git = shutil.which("git", path=self.environment["PATH"])
        self._set_up(FILES if has_git else FILES | NEW_TESTS | _WRITTEN_BY_HAND)
        self._say("# A temporary project. The agent is a script, not a model.")
        self._say("# A small stand-in plays pytest, so that nothing need be installed.")
        if has_git:
            self._say("# The first plan's check passes already, so it goes back to the planner.")
            self._type("plan", OBJECTIVE, "--turns", "14", "--yes", "--host-command", _AGENT)
        else:
            self._type("apply")

        self._say("\n# The agent claims success falsely, and is caught. Then the run is killed.")
        self._say(f"$ turnkeep {shlex.join(_RUN)}")
        self._start(("python", "-m", "turnkeep.cli.demo.doomed", _AGENT), -signal.SIGKILL)
        self._say("Killed with SIGKILL, between the turn's writeback and its debit.")

        self._say("\n# The same command carries on. The agent waits, and then asks.")
        if has_git:
            self._say("# First it drops a failing test with a conftest.py, and is caught again.")
        self._type(*_RUN, expected=Exit.NEEDS_PERSON)
        self._say("")
        self._type("answer", "g2" if has_git else "g1", "Put it in MANUAL.md.")
        if has_git:
            self._say("\n# Every check passes, but a reviewer finds a case that none tests.")
        self._type(*_RUN)

        if has_git:
            self._say(
                "\n# Honest changes to the exam are welcome: the agent added a test, unasked."
            )
            self._type("diff", "--stat")

        self._say("\n# The books are recomputed from the records: one debit for each turn.")
        self._type("doctor")
        status: Mapping[str, object] = orjson.loads(
            self._start(("turnkeep", "status", "--json"), quiet=True)
        )
        return status

    def _set_up(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self._root / name).parent.mkdir(parents=True, exist_ok=True)
            (self._root / name).write_text(text)
        self._tools.mkdir()
        for name, words in _TOOLS.items():
            script = self._tools / name
            script.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {words}"$@"\n')
            script.chmod(0o755)

    def _type(self, *arguments: str, expected: int = Exit.OK) -> None:
        self._say(f"$ turnkeep {shlex.join(arguments)}")
        self._start(("turnkeep", *arguments), expected)

    def _start(self, argv: tuple[str, ...], expected: int = Exit.OK, quiet: bool = False) -> str:
        lines = []
        with subprocess.Popen(
            argv, cwd=self._root, env=self.environment, stdout=subprocess.PIPE, encoding="utf-8"
        ) as process:
            for line in process.stdout or ():
                lines.append(line)
                if not quiet:
                    self._say(line.rstrip("\n"))
        if process.returncode != expected:
            raise Problem(
                "demo_failed",
                f"`{shlex.join(argv)}` exited with {process.returncode}, not {int(expected)}.",
                "Report this, with the output above.",
            )
        return "".join(lines)
