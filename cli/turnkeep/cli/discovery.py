"""What a command's options, folder and environment say of its goal and its caller."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from turnkeep.cli.wiring import DEFAULT_STORE, LOCAL_STORES, Wiring
from turnkeep.core.admin import discovery
from turnkeep.core.base.problem import BadInput
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import GOAL_FILE, MAX_GOAL_FILE_BYTES
from turnkeep.core.model.head import HEAD, Head
from turnkeep.core.model.ids import is_goal_id, require_agent_name, require_goal_id
from turnkeep.core.ports.ledger import Read
from turnkeep.core.ports.plans import FindPlans
from turnkeep.core.rules.goal_file.header import stated_id
from turnkeep.interpreter.live import Interpreter

_CONVERSATION_VARIABLES = ("CODEX_SESSION_ID", "CLAUDE_CODE_SESSION_ID")


class Identity:
    def __init__(self, wiring: Wiring, agent: str | None) -> None:
        self._wiring = wiring
        self.agent = (
            agent if agent is not None else wiring.environment.get("TURNKEEP_AGENT") or None
        )
        """None unless it was named."""
        # A local ledger has one machine, whatever the network calls it today.
        self.machine = os.uname().nodename if wiring.is_shared else ""

    def newcomer(self, root: Path, goal: str = "") -> Caller:
        """The caller of a goal that need not be on the ledger yet."""
        if str(root).encode(errors="replace").decode() != str(root):
            raise BadInput("bad_path", f"The path {root} is not valid UTF-8.", "Rename the folder.")
        environment, store = self._wiring.environment, self._wiring.store_name
        name = os.uname().nodename
        place = sha256(os.fsencode(f"{name}:{root}")).hexdigest()[:6]
        return Caller(
            goal,
            f"{name.partition('.')[0][:12]}-{place}"
            if self.agent is None
            else require_agent_name(self.agent),
            str(root),
            self.machine,
            next(filter(None, map(environment.get, _CONVERSATION_VARIABLES)), None),
            bool(environment.get("TURNKEEP_TURN")),
            _program(environment.get("PATH", "")),
            None if store == DEFAULT_STORE and "TURNKEEP_STORE" not in environment else store,
        )


def _program(search_path: str) -> tuple[str, ...]:
    """How this caller can start turnkeep."""
    if any(os.path.isfile(f"{folder}/turnkeep") for folder in search_path.split(os.pathsep)):
        return ("turnkeep",)
    if os.path.basename(sys.argv[0]) == "turnkeep":
        return (os.path.abspath(sys.argv[0]),)
    return (sys.executable, "-m", "turnkeep.cli")


class Place(NamedTuple):
    """What the command line and the disk say, before the ledger is asked."""

    goal: str | None = None
    root: Path | None = None
    file: Path | None = None


class Discovery:
    def __init__(
        self, wiring: Wiring, goal: str | None, agent: str | None, folder: Path | None = None
    ) -> None:
        self._wiring = wiring
        self._asked = goal or wiring.environment.get("TURNKEEP_GOAL")
        self._identity = Identity(wiring, agent)
        self.newcomer = self._identity.newcomer
        self.folder = folder or _current_folder()

    def caller(self) -> Caller:
        """The caller of a goal that is on the ledger."""
        place = self.place()
        if place.goal and (head := self.head(place.goal)):
            return self._caller_of(place.goal, place.root, head)
        if place.goal:
            self.refuse_goal_kept_elsewhere(place.goal)
        if not self._asked and (found := self._registered(place.root)):
            return found  # Its file was deleted, or has lost its id.
        from turnkeep.cli.discovery import _why_no_goal

        raise _why_no_goal(
            place.goal, place.file, self.newcomer(Path("/")), self.folder, self._wiring
        )

    def place(self) -> Place:
        if not self._asked:
            return self._nearest()
        path = self.folder / self._asked
        # A project may hold a file with its goal's name, such as the program that it builds.
        is_file = os.path.isfile(path) and not (is_goal_id(self._asked) and self.head(self._asked))
        if "/" in self._asked or self._asked.endswith(".toml") or is_file:
            return self.place_of(path / GOAL_FILE if os.path.isdir(path) else path)
        goal, nearest = require_goal_id(self._asked), self._nearest()
        return nearest if nearest.goal == goal else Place(goal)

    def place_of(self, file: Path) -> Place:
        file = Path(os.path.realpath(file.parent), file.name)
        content = self._wiring.machine.read_file(str(file), MAX_GOAL_FILE_BYTES)
        if content is None:
            raise BadInput("no_goal_file", f"There is no goal file at {file}.", "Check the path.")
        return Place(stated_id(content), file.parent if file.name == GOAL_FILE else None, file)

    def head(self, goal: str) -> Head | None:
        return Interpreter(self._wiring, goal).perform(Read(Head, HEAD))

    def heads_elsewhere(self, goal: str) -> dict[str, Head]:
        """The goal as the other local stores have it, by their names."""
        heads = {}
        for other in sorted(set(LOCAL_STORES) - {self._wiring.store_name}):
            with closing(Wiring(self._wiring.environment, other)) as wiring:
                if head := Interpreter(wiring, goal).perform(Read(Head, HEAD)):
                    heads[other] = head
        return heads

    def refuse_goal_kept_elsewhere(self, goal: str) -> None:
        """For a goal that the chosen store lacks, which must not start a fresh budget silently."""
        for other in self.heads_elsewhere(goal):
            there = self.newcomer(Path("/"), goal)._replace(store=other)
            here = there._replace(store=self._wiring.store_name)
            raise BadInput(
                "goal_in_other_store",
                f"Goal {goal} is in the {other} store, not in {self._wiring.store_name}.",
                f"Use --store {other}, or copy it over: {there.command('store', 'export')} | "
                f"{here.goalless_command('store', 'import')}",
            )
        from turnkeep.core.admin.discovery import refuse_lost_ledger

        Interpreter(self._wiring, goal).run(refuse_lost_ledger(goal))

    def _caller_of(self, goal: str, root: Path | None, head: Head) -> Caller:
        run, agent = Interpreter(self._wiring, goal).run, self._identity.agent
        if agent is not None and (self._asked or root is None):
            root = Path(last) if (last := run(discovery.last_root_of(agent))) else root
        caller = self.newcomer(root or Path(head.root), goal)
        file = path if os.path.isfile(path := f"{caller.root}/{GOAL_FILE}") else None
        return run(discovery.place_caller(caller, head, file, named=agent is not None))

    def _nearest(self) -> Place:
        for folder, twin in self._folders():
            if os.path.isfile(twin / GOAL_FILE):
                return self.place_of(twin / GOAL_FILE)._replace(root=folder)
        return Place()

    def _folders(self) -> Iterator[tuple[Path, Path]]:
        """Each folder up from here, paired with itself and then with its main worktree's twin."""
        from turnkeep.adapters.tree.places import main_root

        for folder in (self.folder, *self.folder.parents):
            yield folder, folder
            if twin := main_root(folder):
                yield folder, twin

    def _registered(self, root: Path | None) -> Caller | None:
        """The goal that was last at work in the nearest folder that has had one."""
        heads = {goal: head for goal in self._wiring.store.goals() if (head := self.head(goal))}
        for folder, twin in self._folders():
            goal = discovery.latest_goal_at(heads, str(twin), self._identity.machine)
            if goal and root in (None, folder):
                return self._caller_of(goal, folder, heads[goal])
        return None


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path("/")  # It was deleted, but a command that names its goal can still work.


def _why_no_goal(
    goal: str | None, file: Path | None, caller: Caller, folder: Path, wiring: Wiring
) -> BadInput:
    command = caller.goalless_command
    if file is not None:
        return BadInput(
            "goal_not_applied",
            f"{file} has not been approved in this store.",
            f"Look it over, then run: {command('apply', str(file))}",
        )
    if goal is not None:
        return BadInput(
            "unknown_goal",
            f"There is no goal {goal} in this store.",
            f"See its goals with: {command('quota', 'plan')}",
        )
    if plan := _plan_lying_in(folder, wiring):
        importing = command("import", plan)
        return BadInput(
            "plan_not_imported",
            f"There is no {GOAL_FILE} here. {plan} is a plan, but it has not been imported.",
            f'In the project\'s root, run: {importing} --check "COMMAND THAT PROVES IT"',
        )
    return BadInput(
        "no_goal",
        f"There is no {GOAL_FILE} in this folder or above it.",
        'Start a goal with: turnkeep init "OBJECTIVE" --check "COMMAND"',
    )


def _plan_lying_in(start: Path, wiring: Wiring) -> str | None:
    """In this folder, or in one above it within the same repository."""
    folders = [start, *start.parents]
    top = next((n for n, each in enumerate(folders) if os.path.exists(each / ".git")), 0)
    find = Interpreter(wiring, "").perform
    found = (path for folder in folders[: top + 1] for path in find(FindPlans(str(folder))))
    return next(found, None)
