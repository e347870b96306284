"""Writes a small ledger of each store, and an export, into a folder named for today's format.

Every later version must open them and finish their open turn, so a released format's folder never
changes. The real stores and seals are used, under a root that exists on no machine.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args, get_type_hints, is_typeddict

import attrs

from support import postgres
from support.programs import next_turn
from turnkeep.adapters.fakes.world import FakeWorld
from turnkeep.cli.wiring import Wiring
from turnkeep.core.admin.approval.applying import apply_file
from turnkeep.core.admin.storage.export_format import FORMAT
from turnkeep.core.admin.storage.exporting import export_goal
from turnkeep.core.base.program import expect
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.tables import KINDS
from turnkeep.core.turn import done as finishing
from turnkeep.core.turn.claims import make_claim
from turnkeep.interpreter.live import Interpreter

HERE = Path(__file__).parent
ROOT = "/nonexistent/project"
CALLER = Caller("kept", "worker", ROOT)
PROJECT = {
    "exam.txt": "Protected.\n",
    "turnkeep.toml": """\
id = "kept"
objective = "Outlive the format. 形式"
protect = ["exam.txt"]

[budget]
turns = 5
window = { hours = 1, turns = 5 }

[[outcome]]
id = "whole"
check = "test -f last.txt"

[[todo]]
id = "first"
title = "Settle a turn"

[[todo]]
id = "asked"
title = "Wait at a gate"

[[todo]]
id = "last"
title = "Leave a turn open"
check = "test -f last.txt"
after = ["first"]
""",
}


def shape():
    """Each table's fields, with those of the values nested in them."""
    found = {}

    def note(kind):
        if attrs.has(kind) or is_typeddict(kind):
            hints = get_type_hints(kind)
            names = attrs.fields_dict(kind) if attrs.has(kind) else hints
            found[getattr(kind, "table", kind.__name__)] = {n: spelt(hints[n]) for n in names}

    def spelt(kind):
        """Alike on every Python, unlike `str`."""
        note(kind)
        if inner := get_args(kind):
            return f"[{', '.join(map(spelt, inner))}]"
        return getattr(kind, "__name__", repr(kind))

    for kind in KINDS:
        note(kind)
    return found


class InFolder:
    """An adapter that works in a real folder wherever it is given `ROOT`."""

    def __init__(self, adapter, folder):
        self._adapter, self._folder = adapter, str(folder)

    def __getattr__(self, name):
        return lambda *given: getattr(self._adapter, name)(*map(self._moved, given))

    def _moved(self, value):
        if getattr(value, "folder", None) == ROOT:
            return attrs.evolve(value, folder=self._folder)
        return self._folder if value == ROOT else value


def fill(store, home, project):
    """One settled turn, a gate, and an open turn after a failed check. Returns the export."""
    world = FakeWorld({ROOT: dict(PROJECT)}, {"test -f last.txt": lambda _: False})
    environment = {"TURNKEEP_HOME": str(home), "PATH": os.environ["PATH"], "HOME": str(home)}
    with closing(Wiring(environment, store)) as wiring:
        world.store, world.archive = wiring.store, wiring.archive
        for port in ("tree", "checkpoints", "copies"):
            setattr(world, port, InFolder(getattr(wiring, port), project))
        (project / "first.txt").unlink(missing_ok=True)
        run = Interpreter(world, CALLER.goal).run
        expect(run(apply_file(CALLER, f"{ROOT}/turnkeep.toml")))
        for result, question in ("done", None), ("blocked", "Which way?"), ("done", None):
            expect(run(next_turn(CALLER)))
            (project / "first.txt").write_text("The first turn's work.\n")
            claim = run(make_claim(result, "A note.", question, None, None))
            expect(run(finishing.done(CALLER, finishing.NamedTurn(None, None), claim, {})))
        expect(run(export_goal(CALLER, "export")))
    return world.streams.files["export"]


def dump(url):
    """Plain statements, without the settings and comments of this machine's version."""
    command = [postgres.programs() / "pg_dump", "--inserts", "--no-owner", "-n", "turnkeep", url]
    lines = subprocess.check_output(command, encoding="utf-8").split("\n")
    local = ("--", "\\", "SET ", "SELECT pg_catalog.set_config")
    return "".join(f"{line}\n" for line in lines if line and not line.startswith(local))


def main():
    kept = HERE / str(FORMAT)
    if kept.exists():
        sys.exit(f"Format {FORMAT} is kept already. Only if it was never released, remove {kept}.")
    with TemporaryDirectory() as name:
        scratch = Path(name)
        folder, project = scratch / "kept", scratch / "kept/project"
        project.mkdir(parents=True)
        for path, text in PROJECT.items():
            (project / path).write_text(text, encoding="utf-8")
        for store in ("sqlite", "file"):
            (folder / "export.jsonl").write_bytes(fill(store, scratch / store, project))
            shutil.make_archive(folder / store, "zip", scratch / store)  # Git drops empty folders.
        with postgres.shared_server().database() as url:
            fill(url, scratch / "postgres", project)
            (folder / "postgres.sql").write_text(dump(url), encoding="utf-8")
        (folder / "tables.json").write_text(json.dumps(shape(), indent=1) + "\n")
        assert name not in (folder / "export.jsonl").read_text(encoding="utf-8")
        shutil.copytree(folder, kept)
    print(f"Wrote {kept}")


if __name__ == "__main__":
    main()
