"""Which goal a command means, in which working tree, and under which agent's name."""

import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from turnkeep.cli.wiring import DEFAULT_STORE, LOCAL_STORES, Wiring
from turnkeep.core.caller import Caller
from turnkeep.core.goal.header import stated_id
from turnkeep.core.goal.names import is_goal_id, require_goal_id
from turnkeep.core.goal.spec import MAX_GOAL_FILE_BYTES
from turnkeep.core.ledger.effects import Read
from turnkeep.core.ledger.head import HEAD, Head
from turnkeep.core.problem import BadInput
from turnkeep.core.turn.records import Seat
from turnkeep.core.work.tree import GOAL_FILE
from turnkeep.interpreter.live import Interpreter

_CONVERSATION_VARIABLES = ("CODEX_SESSION_ID", "CLAUDE_CODE_SESSION_ID")
_MAX_AGENT_CHARACTERS = 100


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
        self._agent = (
            agent if agent is not None else wiring.environment.get("TURNKEEP_AGENT") or None
        )
        self.folder = folder or _current_folder()
        # A local ledger has one machine, whatever the network calls it today.
        self._machine = os.uname().nodename if wiring.is_shared else ""

    def caller(self) -> Caller:
        """The caller of a goal that is on the ledger."""
        place = self.place()
        if place.goal and (head := self.head(place.goal)):
            return self._caller_of(place.goal, place.root, head)
        if place.goal:
            self.refuse_goal_kept_elsewhere(place.goal)
        if not self._asked and (found := self._registered(place.root)):
            return found  # Its file was deleted, or has lost its id.
        raise self._unknown(place)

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

    def newcomer(self, root: Path, goal: str = "") -> Caller:
        """The caller of a goal that need not be on the ledger yet."""
        environment, store = self._wiring.environment, self._wiring.store_name
        name = os.uname().nodename
        place = sha256(os.fsencode(f"{name}:{root}")).hexdigest()[:6]
        return Caller(
            goal,
            f"{name.partition('.')[0][:12]}-{place}"
            if self._agent is None
            else self._named_agent(),
            str(root),
            self._machine,
            next(filter(None, map(environment.get, _CONVERSATION_VARIABLES)), None),
            bool(environment.get("TURNKEEP_TURN")),
            _program(environment.get("PATH", "")),
            None if store == DEFAULT_STORE and "TURNKEEP_STORE" not in environment else store,
        )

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
            raise BadInput(
                "goal_in_other_store",
                f"Goal {goal} is in the {other} store, not in {self._wiring.store_name}.",
                f"Use --store {other}, or move it with `turnkeep store export` and "
                "`turnkeep store import`.",
            )
        from turnkeep.core.goal.approval import refuse_lost_ledger

        Interpreter(self._wiring, goal).run(refuse_lost_ledger(goal))

    def _caller_of(self, goal: str, root: Path | None, head: Head) -> Caller:
        if self._agent is not None and (self._asked or root is None):
            seat = Interpreter(self._wiring, goal).perform(Read(Seat, self._agent))
            if seat is not None and os.path.isdir(seat.root):
                root = Path(seat.root)
        caller = self.newcomer(root or Path(head.root), goal)
        at_home = caller.root == head.root or not os.path.isdir(head.root)
        if at_home and caller.root != head.root and os.path.isfile(f"{caller.root}/{GOAL_FILE}"):
            caller = caller._replace(moved_file=f"{caller.root}/{GOAL_FILE}")
        if self._agent is None and at_home and head.machine == self._machine:
            return caller._replace(agent=head.home_agent)
        return caller

    def _named_agent(self) -> str:
        name = self._agent or ""
        if not name.strip() or not name.isprintable() or len(name) > _MAX_AGENT_CHARACTERS:
            raise BadInput(
                "bad_agent",
                f"{name[:80]!r} cannot name an agent.",
                f"Use from 1 to {_MAX_AGENT_CHARACTERS} printable characters.",
            )
        return name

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
            here = [
                g for g, h in heads.items() if (h.root, h.machine) == (str(twin), self._machine)
            ]
            if here and root in (None, folder):
                goal = max(here, key=lambda goal: heads[goal].clock)
                return self._caller_of(goal, folder, heads[goal])
        return None

    def _plan_lying_here(self) -> str | None:
        """In this folder, or in one above it within the same repository."""
        from turnkeep.core.plan.port import FindPlans

        folders = [self.folder, *self.folder.parents]
        top = next((n for n, each in enumerate(folders) if os.path.exists(each / ".git")), 0)
        find = Interpreter(self._wiring, "").perform
        found = (path for folder in folders[: top + 1] for path in find(FindPlans(str(folder))))
        return next(found, None)

    def _unknown(self, place: Place) -> BadInput:
        if place.file is not None:
            return BadInput(
                "goal_not_applied",
                f"{place.file} has not been approved in this store.",
                "Look it over, then run `turnkeep apply`.",
            )
        if place.goal is not None:
            return BadInput(
                "unknown_goal",
                f"There is no goal {place.goal} in this store.",
                "See its goals with `turnkeep quota plan`.",
            )
        if plan := self._plan_lying_here():
            command = shlex.join([*self.newcomer(self.folder).program, "import", plan])
            return BadInput(
                "plan_not_imported",
                f"There is no {GOAL_FILE} here. {plan} is a plan, but it has not been imported.",
                f'In the project\'s root, run: {command} --check "COMMAND THAT PROVES IT"',
            )
        return BadInput(
            "no_goal",
            f"There is no {GOAL_FILE} in this folder or above it.",
            'Start a goal with: turnkeep init "OBJECTIVE" --check "COMMAND"',
        )


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        return Path("/")  # It was deleted, but a command that names its goal can still work.


def _program(search_path: str) -> tuple[str, ...]:
    """How this caller can start turnkeep."""
    if any(os.path.isfile(f"{folder}/turnkeep") for folder in search_path.split(os.pathsep)):
        return ("turnkeep",)
    if os.path.basename(sys.argv[0]) == "turnkeep":
        return (os.path.abspath(sys.argv[0]),)
    return (sys.executable, "-m", "turnkeep.cli")
