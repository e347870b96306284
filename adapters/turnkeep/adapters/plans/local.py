"""Plans in this machine's files."""

from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.machine import Machine
from turnkeep.core.ports.plans import MAX_PLAN_BYTES

if TYPE_CHECKING:
    from turnkeep.core.model.plans import Plan

_TOOLS_OWN = (
    *("prd.json", "tasks/prd.json", "ralph/prd.json", "scripts/ralph/prd.json"),
    *("fix_plan.md", "@fix_plan.md", ".ralph/fix_plan.md", "IMPLEMENTATION_PLAN.md"),
    *(".taskmaster/tasks/tasks.json", ".beads/issues.jsonl", "specs/*/tasks.md"),
    *("ACTIVE_GOAL_STATE.md", ".*/goals/*/ACTIVE_GOAL_STATE.md"),
)
# Anything may be called these, so they count only when they read as a plan.
_PERHAPS = (
    *("tasks.json", "tasks/tasks.json", "issues.jsonl", "*acceptance.json"),
    *("[Tt][Aa][Ss][Kk][Ss].md", "[Tt][Oo][Dd][Oo].md", "[Pp][Ll][Aa][Nn].md"),
    "openspec/changes/*/tasks.md",
)


class LocalPlans:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine

    def read(self, path: str, format: str | None = None, tag: str | None = None) -> "Plan":
        from turnkeep.adapters.plans.beads import EXPORT
        from turnkeep.adapters.plans.formats import read_plan

        file = Path(path)
        of_beads = ".beads" in file.parts[-2:]
        content = None if file.name == ".beads" else self._machine.read_file(path, MAX_PLAN_BYTES)
        if content is None:
            fix = EXPORT if of_beads else "Check the path."
            raise BadInput("file_missing", f"There is no file {path}.", fix)
        try:
            plan = read_plan(content, file.name, format, tag)
        except BadInput as problem:
            is_database = of_beads and problem.code == "invalid_encoding"
            fix = EXPORT if is_database else problem.fix
            raise BadInput(problem.code, f"{path}: {problem.message}", fix) from None
        if of_beads and any(file.parent.glob("*dolt")):
            return evolve(plan, warnings=(f"{path} may be out of date. {EXPORT}", *plan.warnings))
        return plan

    def find(self, folder: str) -> list[str]:
        return [*_files(folder, _TOOLS_OWN), *filter(self._is_plan, _files(folder, _PERHAPS))]

    def _is_plan(self, path: str) -> bool:
        try:
            plan = self.read(path)
        except BadInput:
            return False
        return bool(plan.items or plan.outcomes or plan.criteria)


def _files(folder: str, patterns: tuple[str, ...]) -> list[str]:
    from glob import glob
    from os.path import isfile, join

    found = (name for pattern in patterns for name in sorted(glob(pattern, root_dir=folder)))
    return [path for name in found if isfile(path := join(folder, name))]
