"""What stops a check or a hook in a worker's worktree, and the likely fix."""

import json
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from turnkeep.core.base.text import last_lines
from turnkeep.core.model.runs import Finished
from turnkeep.core.rules.commits.repository_faults import names
from turnkeep.core.rules.proof.checks import missing_program

_NO_MODULE = r"(?:No module named|Cannot find (?:module|package)) '([^']+)'"
_NO_FILE = r"(?im)^.*(?:no such file|not found|can(?:no|')t (?:open|find)|ENOENT|not exist).*$"
_NO_PACKAGE = "npx canceled due to missing packages"
_VIRTUAL = "python3 -m venv {0} && {0}/bin/pip install -e ."
# For each folder of dependencies, its installer by the file that tells of it. The last needs none.
_INSTALLERS = {
    ".venv": {"uv.lock": "uv sync", "poetry.lock": "poetry install", "": _VIRTUAL.format(".venv")},
    "venv": {"": _VIRTUAL.format("venv")},
    "node_modules": {
        "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
        "yarn.lock": "yarn install",
        "bun.lock": "bun install",
        "package-lock.json": "npm ci",
        "": "npm install --no-package-lock",
    },
}
_OUTPUT_BYTES = 600
_MOST_SUGGESTED = 5


class Fault(NamedTuple):
    what: str
    evidence: str = ""
    certain: bool = True
    """One that is not may be the work itself, so a person's answer overrules it."""
    fix: str | None = None


def not_found(run: Finished, lacking: Sequence[str]) -> set[str]:
    """The program, and those of the `lacking` files, that a failed run says it could not find."""
    complaints = "\n".join(re.findall(_NO_FILE, run.tail))
    program = "a package" if _NO_PACKAGE in run.tail else missing_program(run.status, run.tail)
    return {*_named_in(complaints, lacking), *filter(None, [program])} if run.status else set()


def compare_runs(
    command: str, there: Finished, here: Finished, lacking: Sequence[str], *, same_code: bool
) -> Fault | None:
    """`there` failed in the worktree, and `here` is from the person's tree."""
    if missing := not_found(there, lacking) - not_found(here, lacking):
        certain = missing_program(there.status, there.tail) in missing
        return failed("a check", command, there, missing)._replace(certain=certain)
    if not same_code:
        return None
    modules = set(re.findall(_NO_MODULE, there.tail)) - set(re.findall(_NO_MODULE, here.tail))
    return failed("a check", command, there, modules) if modules or here.status == 0 else None


def failed(what: str, command: str, run: Finished, missing: Collection[str]) -> Fault:
    how = f"cannot find {names(sorted(missing))}" if missing else "fails, but passes in your tree"
    output = last_lines(run.tail, _OUTPUT_BYTES)
    return Fault(f"{what} {how}", f"$ {command}\n{output}".rstrip(), certain=False)


def likely_fix(
    fault: Fault, lacking: Sequence[str], uncommitted: Sequence[str], files: Collection[str]
) -> str:
    """`lacking` are the person's ignored files that it lacks, and `files` are those that it has."""
    said = f"{fault.what}\n{fault.evidence}"
    if needed := _named_in(said, uncommitted):
        return (
            f"Commit {names(needed)}. What is private, have git ignore, and name in [workers] copy."
        )
    named = _named_in(said, lacking)
    installers = [
        next(command for file, command in _INSTALLERS[folder].items() if not file or file in files)
        for folder in lacking
        if folder in _INSTALLERS
    ]
    likely = named or [path for path in lacking if ".env" in path or not installers]
    keys = [f"setup = {json.dumps(' && '.join(installers))}"] if installers else []
    if copy := [path for path in likely if path not in _INSTALLERS][:_MOST_SUGGESTED]:
        keys.append(f"copy = {json.dumps(copy, ensure_ascii=False)}")
    if not keys:
        return "Commit what it needs, or have `setup` under [workers] make it, and apply that."
    return f"It lacks {names(lacking)}. Under [workers], try {' and '.join(keys)}, and apply that."


def _named_in(text: str, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w-])", text)]
