"""`preview` works out every change before `apply` makes any, so a bad file stops them all."""

import difflib
from collections.abc import Callable
from functools import partial
from posixpath import dirname, join
from typing import NamedTuple, TypeAlias

from turnkeep.core.admin.setup import files
from turnkeep.core.admin.setup.codex_config import edit_config, writable_roots
from turnkeep.core.admin.setup.hosts import LAYOUTS
from turnkeep.core.admin.setup.installation import Installation, validate
from turnkeep.core.admin.setup.instructions import edit_instructions
from turnkeep.core.admin.setup.json_settings import (
    edit_hooks_file,
    edit_servers_file,
    installed_hooks,
)
from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ports.host_setup import MakeFolder, RemoveEmptyFolder, RemoveFile
from turnkeep.core.ports.machine import IsFolder, WriteFile

Edits: TypeAlias = dict[str, Callable[[str], str]]


class Change(NamedTuple):
    path: str
    before: bytes | None
    after: bytes | None

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "update"

    @property
    def diff(self) -> str:
        before, after = (files.as_text(side).splitlines() for side in (self.before, self.after))
        return "\n".join(
            difflib.unified_diff(before, after, self.path, self.path, n=1, lineterm="")
        )


class Plan(NamedTuple):
    root: str
    changes: tuple[Change, ...]
    """Empty when all is as it should be."""
    notes: tuple[str, ...]
    """What the person must know or do."""


@program
def preview(installation: Installation, *, remove: bool = False) -> Steps[Plan]:
    """The changes that install it, or that remove it whatever it was pinned to."""
    validate(installation)
    root = installation.root
    if not (yield from IsFolder(root)):
        raise BadInput("no_project", f"{root} is not a folder.", "Run setup in your project.")
    wanted = None if remove else installation
    edits = yield from _instruction_edits(installation, wanted)
    edits |= yield from _settings_edits(installation, wanted)
    changes = []
    for name, edit in edits.items():
        path = join(root, name)
        before = yield from files.read(path)
        with files.faults_of(path):
            text = files.as_text(before)
            edited = edit(text)
            after = files.as_saved(edited, path, before or b"") if edited else None
        # Saving alone matters to the hooks' file: it may have gained a byte order mark.
        resaved = wanted and name == LAYOUTS[wanted.host].hooks_file and after != before
        if edited != text or resaved:
            changes.append(Change(path, before, after))
    return Plan(root, tuple(changes), _notes(installation) if wanted else ())


@program
def apply(plan: Plan) -> Steps[Plan]:
    for change in plan.changes:
        if (yield from files.read(change.path)) != change.before:
            raise Refused(
                "changed_since_preview",
                f"{change.path} has changed since the preview. Nothing was written.",
                "Run the command again.",
            )
    for path, _, after in plan.changes:
        folder = dirname(path)
        if after is not None:
            if not (yield from IsFolder(folder)):
                yield from MakeFolder(folder)
            yield from WriteFile(path, after, replace=True)
        else:
            yield from RemoveFile(path)
            if folder != plan.root.rstrip("/"):
                yield from RemoveEmptyFolder(folder)
    return plan


def _instruction_edits(installation: Installation, wanted: Installation | None) -> Steps[Edits]:
    """The block goes into the file that the host reads, and out of the others."""
    host, layout = installation.host, LAYOUTS[installation.host]
    contents = {}
    for name in layout.instruction_files:
        if (content := (yield from files.read(join(installation.root, name)))) is not None:
            contents[name] = content
    chosen = next(iter(contents), layout.new_instruction_file)
    # A file with the same content may be the same file, behind a link.
    others = [name for name in contents if contents[name] != contents[chosen]]
    edits: Edits = {name: partial(edit_instructions, host=host, wanted=None) for name in others}
    return edits | {chosen: partial(edit_instructions, host=host, wanted=wanted)}


def _settings_edits(installation: Installation, wanted: Installation | None) -> Steps[Edits]:
    """The hooks come last: they say what was installed, which a run after a crash must know."""
    host, hooks_file = installation.host, LAYOUTS[installation.host].hooks_file
    path = join(installation.root, hooks_file)
    content = yield from files.read(path)
    with files.faults_of(path):
        earlier = [installation.pin, *installed_hooks(files.as_text(content)).values()]
    edits: Edits = {}
    if host == "codex":
        inherited = yield from _inherited_roots(installation.codex_config)
        edit = partial(edit_config, earlier=earlier, wanted=wanted, inherited=inherited)
        edits[".codex/config.toml"] = edit
    else:
        edits[".mcp.json"] = partial(edit_servers_file, wanted=wanted)
    return edits | {hooks_file: partial(edit_hooks_file, host=host, earlier=earlier, wanted=wanted)}


def _inherited_roots(path: str | None) -> Steps[list[str]]:
    if path is None:
        return []
    content = yield from files.read(path)
    with files.faults_of(path):
        return writable_roots(files.as_text(content), path)


def _notes(installation: Installation) -> tuple[str, ...]:
    layout = LAYOUTS[installation.host]
    personal = [layout.hooks_file]
    if installation.host == "codex":
        personal.append(".codex/config.toml")
        grant = f"Commands in Codex's sandbox may now write to {installation.pin.home}."
    else:
        personal += [".mcp.json"] if installation.mcp else []
        grant = "The agent may now run turnkeep's commands for agents without asking."
    if installation.host == "claude" or installation.mcp:
        grant += " A check or a probe that the agent supplies runs unasked, with your rights."
    return (
        layout.trust_step,
        grant,
        f"Do not commit the paths of this machine that are now in {' and '.join(personal)}.",
    )
