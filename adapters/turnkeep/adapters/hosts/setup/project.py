"""One host's files in one project: the changes that set it up, and whether its hooks run."""

import difflib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import ClassVar, TypeAlias, TypeVar

from turnkeep.adapters.hosts.setup.commands import hook_command
from turnkeep.adapters.hosts.setup.editing import Settings, as_saved, as_text, faults_of
from turnkeep.adapters.hosts.setup.instructions import edit_instructions
from turnkeep.adapters.hosts.setup.json_settings import (
    Events,
    installed_hooks,
    parse,
    set_hooks,
    written_like,
)
from turnkeep.core.base.problem import BadInput, HostUnavailable
from turnkeep.core.ports.host_setup import (
    MAX_SETTINGS_BYTES,
    HookFault,
    HookHealth,
    Installation,
    Pin,
    SetupChange,
    SetupPlan,
)
from turnkeep.core.ports.machine import Machine

T = TypeVar("T")
Edits: TypeAlias = dict[str, Callable[[str], str]]
"""By the file's path from the project's root."""

COMMON_EVENTS: Events = {
    "SessionStart": (None, 30),
    "PreCompact": (None, 30),
    "Stop": (None, 600),
    "SessionEnd": (None, 3),  # The most that every host allows.
}
RUNS_UNASKED = "A check or a probe that the agent supplies runs unasked, with your rights."


class ProjectSetup(ABC):
    """It only reads. Where `wanted` is None, turnkeep is to be taken out."""

    hooks_file: ClassVar[str]
    events: ClassVar[Events]
    instruction_files: ClassVar[tuple[str, ...]]
    """The instructions go into the first of these that exists."""
    new_instruction_file: ClassVar[str]
    new_file_opening: ClassVar[str] = ""
    trust_step: ClassVar[str]

    def __init__(
        self, host: str, root: str, machine: Machine, environment: Mapping[str, str]
    ) -> None:
        self._host = host
        self._root = root
        self._machine = machine
        self._environment = environment

    @abstractmethod
    def _settings_edits(self, earlier: Sequence[Pin], wanted: Installation | None) -> Edits:
        """Of the files other than the hooks' and the instructions'."""

    @abstractmethod
    def _grant(self, wanted: Installation) -> str:
        """What the agent may do from now on."""

    @abstractmethod
    def _personal_files(self, wanted: Installation) -> list[str]:
        """Those that name paths of this machine."""

    @abstractmethod
    def _why_skipped(self) -> HookFault | None:
        """What keeps the host from running hooks that are installed."""

    def _edit_hooks(
        self, settings: Settings, earlier: Sequence[Pin], wanted: Installation | None
    ) -> None:
        if wanted:
            set_hooks(settings, hook_command(wanted.pin, self._host), self.events)
        else:
            set_hooks(settings, "", {})

    def plan(self, installation: Installation, remove: bool) -> SetupPlan:
        wanted = None if remove else installation
        edits = self._instruction_edits(wanted)
        earlier = [installation.pin, *self._parsed(self.hooks_file, installed_hooks).values()]

        def edit_hooks_file(text: str) -> str:
            self._edit_hooks(settings := parse(text), earlier, wanted)
            return written_like(text, settings)

        # The hooks come last: they say what was installed, which a run after a crash must know.
        edits |= self._settings_edits(earlier, wanted) | {self.hooks_file: edit_hooks_file}
        changes = []
        for name, edit in edits.items():
            path, before = self._path(name), self._read(name)
            with faults_of(path):
                text = as_text(before)
                edited = edit(text)
                after = as_saved(edited, path, before or b"") if edited else None
            # Saving alone matters to the hooks' file: it may have gained a byte order mark.
            if edited != text or (wanted and name == self.hooks_file and after != before):
                changes.append(SetupChange(path, before, after, _diff(path, before, after)))
        return SetupPlan(self._root, tuple(changes), self._notes(wanted) if wanted else ())

    def inspect_hooks(self, ledger: tuple[str, str] | None) -> HookHealth:
        pin, faults = None, []
        try:
            if hooks := self._parsed(self.hooks_file, installed_hooks):
                pin = next(iter(hooks.values()))
                again = f"Run `turnkeep setup {self._host}` again."
                faults = [HookFault(*each, again) for each in self._outdated(hooks, pin, ledger)]
                if fault := self._why_skipped():
                    faults.append(fault)
        except (BadInput, HostUnavailable) as problem:
            faults.append(HookFault(problem.code, problem.message, problem.fix))
        return HookHealth(pin, tuple(faults))

    def _outdated(
        self, hooks: Mapping[str, Pin], pin: Pin, ledger: tuple[str, str] | None
    ) -> Iterator[tuple[str, str]]:
        if missing := ", ".join(event for event in self.events if event not in hooks):
            path = self._path(self.hooks_file)
            yield "hook_missing", f"{path} lacks turnkeep's hook on {missing}."
        if not (os.path.isfile(start := pin.prefix[0]) and os.access(start, os.X_OK)):
            yield "hook_program_missing", f"The hooks start {start}, which is no longer a program."
        if ledger not in (None, (pin.home, pin.store)):
            yield "hook_other_ledger", f"The hooks watch another ledger: {pin.store} in {pin.home}."

    def _instruction_edits(self, wanted: Installation | None) -> Edits:
        """The block goes into the file that the host reads, and out of the others."""
        read = {name: self._read(name) for name in self.instruction_files}
        contents = {name: content for name, content in read.items() if content is not None}
        chosen = next(iter(contents), self.new_instruction_file)
        # A file with the same content may be the same file, behind a link.
        others = [name for name in contents if contents[name] != contents[chosen]]
        edit = partial(edit_instructions, host=self._host, opening=self.new_file_opening)
        edits: Edits = {name: partial(edit, wanted=None) for name in others}
        return edits | {chosen: partial(edit, wanted=wanted)}

    def _notes(self, wanted: Installation) -> tuple[str, ...]:
        personal = " and ".join(self._personal_files(wanted))
        warning = f"Do not commit the paths of this machine that are now in {personal}."
        return self.trust_step, self._grant(wanted), warning

    def _own_folder(self, variable: str) -> str:
        """Where the host keeps the person's own configuration."""
        home = self._environment.get("HOME") or os.path.expanduser("~")
        return os.path.abspath(self._environment.get(variable) or f"{home}/.{self._host}")

    def _path(self, name: str) -> str:
        return os.path.join(self._root, name)

    def _read(self, name: str) -> bytes | None:
        return self._machine.read_file(self._path(name), MAX_SETTINGS_BYTES)

    def _parsed(self, name: str, parser: Callable[[str], T]) -> T:
        content = self._read(name)
        with faults_of(self._path(name)):
            return parser(as_text(content))


def _diff(path: str, before: bytes | None, after: bytes | None) -> str:
    old, new = (as_text(side).splitlines() for side in (before, after))
    return "\n".join(difflib.unified_diff(old, new, path, path, n=1, lineterm=""))
