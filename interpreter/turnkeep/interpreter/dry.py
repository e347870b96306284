"""A dry run: real reads, writes to an overlay, and everything else listed but not done."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar, cast

from turnkeep.core.base.documents import encode
from turnkeep.core.base.program import Effect
from turnkeep.core.ledger.lookups import current_revision, read_head, require
from turnkeep.core.model.changes import FileChange
from turnkeep.core.model.decision import HELD_OUT_CHECK
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.record import Row
from turnkeep.core.model.roles import REVIEW
from turnkeep.core.model.runs import ASSUMED_TO_PASS
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports import branches, copies, host, ledger, machine, shell
from turnkeep.core.ports.changes import Entry, ReadDifferences
from turnkeep.core.ports.checkpoints import Checkpoints, CompareCheckpoints, TakeCheckpoint
from turnkeep.core.ports.overlay import Overlay
from turnkeep.core.ports.store import FileId
from turnkeep.core.rules.proof.checks import HELD_OUT
from turnkeep.interpreter.live import Interpreter
from turnkeep.interpreter.ports import Ports

T = TypeVar("T")

_ASSUMED: dict[type, Any] = {
    shell.RunCheck: ASSUMED_TO_PASS,
    shell.RunProbe: ASSUMED_TO_PASS,
    shell.Notify: ASSUMED_TO_PASS,
    host.RunHost: None,
}
_ANSWERS: dict[type, Any] = _ASSUMED | {
    host.EndHost: host.HostNews(ending=host.Ending("interrupted")),
    machine.TakeRunLock: True,
    branches.TakeLock: True,
    branches.ReadTip: "HEAD",
    branches.CatchUp: (),
    branches.ShareWork: branches.SharedWork("HEAD"),
    branches.AdvanceBranch: True,
}
_NOT_TAKEN = ("before-a-dry-run", "after-a-dry-run")
_COUNTED = ("files", "owners", "checkpoints", "paths", "worktrees", "refs")
_DETAILS = ("command", "path", "folder", "root", "todo", "agent", "route")


class DryRun(Interpreter):
    def __init__(self, ports: Ports, goal: str) -> None:
        super().__init__(ports, goal)
        self.effects: list[dict[str, object]] = []
        self._changes: dict[str, dict[str, dict[str, Row | None]]] = defaultdict(dict)
        self._published: dict[tuple[str, FileId], bytes] = {}
        self._files: dict[str, bytes] = {}

    @cached_property
    def _checkpoints(self) -> Checkpoints:
        return self.ports.checkpoints.preview()

    def perform(self, effect: Effect[T]) -> T:
        if not effect.changes:
            return super().perform(effect)
        if isinstance(effect, shell.RunChecks):
            return cast(T, [self.perform(check) for check in effect.checks])
        self.effects.append(_describe(effect))
        if isinstance(effect, ledger.Write):
            self.write(effect)
        elif isinstance(effect, ledger.Publish):
            self._published[self.goal, effect.file] = effect.content
        elif isinstance(effect, machine.WriteFile):
            self._files[effect.path] = effect.content
        elif isinstance(effect, TakeCheckpoint):  # The agent is assumed to change something.
            return cast(T, _NOT_TAKEN[effect.since is not None])
        elif isinstance(effect, branches.OpenWorktree):  # The person's tree stands in for it.
            return cast(T, branches.Worktree(effect.project.root))
        elif isinstance(effect, copies.KeepFiles):  # Its name tells whether files have changed.
            return cast(T, self.ports.copies.preview_files(self.goal, effect))
        elif isinstance(effect, copies.MakeCopy):
            return cast(T, copies.Copy(effect.root))
        return cast(T, _ANSWERS.get(type(effect)))

    @contextmanager
    def open_reading(self) -> Iterator[Overlay]:
        with self.ports.store.reading(self.goal) as rows:
            yield Overlay(rows, self._changes[self.goal])

    @contextmanager
    def open_writing(self) -> Iterator[Overlay]:
        changes = {table: dict(rows) for table, rows in self._changes[self.goal].items()}
        with self.ports.store.reading(self.goal) as rows:
            yield Overlay(rows, changes)
        self._changes[self.goal] = changes

    def read_page(self, effect: ledger.ReadPage) -> bytes | None:
        if (content := self._published.get((self.goal, effect.file))) is None:
            return super().read_page(effect)
        return content[effect.start :][: None if effect.size < 0 else effect.size]

    def read_file(self, effect: machine.ReadFile) -> bytes | None:
        return self._files.get(effect.path) or super().read_file(effect)

    def compare_checkpoints(self, effect: CompareCheckpoints) -> list[FileChange]:
        return [] if effect.after in _NOT_TAKEN else super().compare_checkpoints(effect)

    def read_differences(self, effect: ReadDifferences) -> dict[str, tuple[Entry, Entry]]:
        return {} if effect.after in _NOT_TAKEN else super().read_differences(effect)

    def locate(self, effect: ledger.Locate) -> str:
        return effect.file.name  # To locate a file may mean making a local copy of it.

    def await_host(self, effect: host.AwaitHost) -> host.HostNews:
        reviews = self.run(require(Turn, turn_key(effect.call.turn))).todo == REVIEW
        report = self._passing_review() if reviews else None
        return host.HostNews(ending=host.Ending("finished", report=report))

    def _passing_review(self) -> bytes:
        verdicts = [
            {"outcome": outcome.id, "requirement": number, "met": True, "evidence": "Assumed."}
            for outcome in self.run(current_revision(self.run(read_head()))).terms.outcomes
            for number, _ in enumerate(outcome.requirements, 1)
        ]
        return encode({"verdicts": verdicts})


def _describe(effect: Effect[Any]) -> dict[str, object]:
    described: dict[str, object] = {"effect": type(effect).__name__}
    if isinstance(effect, ledger.Write):
        for verb, records in ("put", effect.put), ("delete", effect.delete):
            if records:
                described[verb] = dict(Counter(record.table for record in records))
    elif isinstance(effect, ledger.Publish):
        described |= {"file": "/".join(effect.file), "bytes": len(effect.content)}
    counted = ((name, getattr(effect, name, None)) for name in _COUNTED)
    described |= {name: len(things) for name, things in counted if things is not None}
    described |= {name: getattr(effect, name) for name in _DETAILS if hasattr(effect, name)}
    if isinstance(effect, shell.RunCheck) and effect.owner == HELD_OUT:
        described["command"] = HELD_OUT_CHECK
    return described | ({"assumed": "pass"} if type(effect) in _ASSUMED else {})
