"""Discovery: which goal a command means, and in which tree and under which name."""

from hashlib import sha256
from posixpath import basename, dirname, join
from typing import NamedTuple

from turnkeep.core.base.commands import Command, goalless_command, phrase
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.goal import GOAL_FILE, MAX_GOAL_FILE_BYTES
from turnkeep.core.model.head import HEAD, Head
from turnkeep.core.model.ids import is_goal_id, require_agent_name, require_goal_id
from turnkeep.core.ports.ledger import ForGoal, ListGoals, ListShelf, Read, ReadOtherHeads
from turnkeep.core.ports.machine import InspectPath, IsFolder, ReadFile
from turnkeep.core.rules.goal_file.header import stated_id


class Invocation(NamedTuple):
    """What a command's options, environment and machine say."""

    folder: str
    goal: str | None
    """An id or a file."""
    agent: str | None
    store: str
    host_name: str
    shared: bool
    """Whether other machines use the ledger. A local one has one machine, whatever its name."""
    conversation: str | None = None
    inside_turn: bool = False

    @property
    def machine(self) -> str:
        return self.host_name if self.shared else ""

    def caller_at(self, root: str, goal: str = "") -> Caller:
        """The caller of a goal that need not be on the ledger yet."""
        if root.encode(errors="replace").decode() != root:
            raise BadInput("bad_path", f"The path {root} is not valid UTF-8.", "Rename the folder.")
        place = sha256(f"{self.host_name}:{root}".encode(errors="surrogateescape")).hexdigest()[:6]
        default = f"{self.host_name.partition('.')[0][:12]}-{place}"
        agent = default if self.agent is None else require_agent_name(self.agent)
        return Caller(goal, agent, root, self.machine, self.conversation, self.inside_turn)


class Place(NamedTuple):
    """What the command and the disk say, before the ledger is asked."""

    goal: str | None = None
    root: str | None = None
    file: str | None = None


def find_caller(asked: Invocation) -> Steps[Caller]:
    """The caller of a goal that is on the ledger."""
    place = yield from find_place(asked)
    if place.goal and (head := (yield from head_of(place.goal))):
        return (yield from ForGoal(place.goal, _caller_of(asked, place.goal, place.root, head)))
    if place.goal:
        yield from refuse_goal_kept_elsewhere(asked, place.goal)
    if not asked.goal and (found := (yield from _last_at_work(asked, place.root))):
        return found  # Its file was deleted, or has lost its id.
    raise (yield from _why_no_goal(asked, place))


def find_goal_file(asked: Invocation, file: str | None) -> Steps[tuple[Caller, str]]:
    """The file to approve, which may not exist, and the caller in its project."""
    place = yield from (find_place(asked) if file is None else _place_of(join(asked.folder, file)))
    head = (yield from head_of(place.goal)) if place.goal else None
    if place.goal and head is None:
        yield from refuse_goal_kept_elsewhere(asked, place.goal)
    if head and place.file is None:
        caller = yield from find_caller(asked)
        path = (yield from ForGoal(caller.goal, current_revision(head))).file_in(caller.root)
        holds = yield from goal_in((yield from ReadFile(path, MAX_GOAL_FILE_BYTES)))
        if holds not in (None, caller.goal):
            fix = "Move that file away, and the same command writes this goal's again."
            raise BadInput("no_goal_file", f"{path} now holds goal {holds}.", fix)
        return caller, path
    root = place.root or (head.root if head else asked.folder)
    return asked.caller_at(root), place.file or join(root, GOAL_FILE)


def find_place(asked: Invocation) -> Steps[Place]:
    if not (named := asked.goal):
        return (yield from _nearest(asked.folder))
    path = yield from InspectPath(join(asked.folder, named))
    # A project may hold a file with its goal's name, such as the program that it builds.
    is_file = path.is_file and not (is_goal_id(named) and (yield from head_of(named)))
    if "/" in named or named.endswith(".toml") or is_file:
        file = join(asked.folder, named)
        return (yield from _place_of(join(file, GOAL_FILE) if path.is_folder else file))
    goal, nearest = require_goal_id(named), (yield from _nearest(asked.folder))
    return nearest if nearest.goal == goal else Place(goal)


def head_of(goal: str) -> Steps[Head | None]:
    return (yield from ForGoal(goal, iter(Read(Head, HEAD))))


def heads_on(machine: str | None) -> Steps[dict[str, Head]]:
    """Of the goals that are at home on this machine or, with None, on any."""
    heads = {}
    for goal in (yield from ListGoals()):
        if (head := (yield from head_of(goal))) and machine in (None, head.machine):
            heads[goal] = head
    return heads


def goal_in(content: bytes | None) -> Steps[str | None]:
    """The goal that a file names, if it is on the ledger."""
    goal = stated_id(content) if content else None
    return goal if goal and (yield from head_of(goal)) else None


def refuse_goal_kept_elsewhere(asked: Invocation, goal: str) -> Steps[None]:
    """For a goal that the chosen store lacks, which must not start a fresh budget silently."""
    for other in (yield from ReadOtherHeads(goal)):
        export = Command("store export", (), {"store": other}, goal)
        copy = goalless_command("store import", store=asked.store)
        raise BadInput(
            "goal_in_other_store",
            f"Goal {goal} is in the {other} store, not in {asked.store}.",
            phrase("Use {store} {}, or copy it over: {} | {}", other, export, copy),
        )
    yield from ForGoal(goal, refuse_lost_ledger(goal))


def refuse_lost_ledger(goal: str) -> Steps[None]:
    """For a goal that the store lacks. If it has had turns, a fresh budget would be a lie."""
    if (yield from ListShelf("captures", limit=1)):
        raise Damaged(
            "ledger_lost",
            f"Goal {goal} has had turns, whose captures are still there, but this store has no "
            "record of it.",
            phrase(
                "Choose its store with {store}, or restore the ledger from a backup. To start "
                "again with a fresh budget, remove the id from {} and run `{}`.",
                GOAL_FILE,
                goalless_command("apply"),
            ),
        )


def place_caller(
    caller: Caller, head: Head, goal_file: str | None, *, named: bool
) -> Steps[Caller]:
    """The goal's home keeps its agent, even once it has moved. `goal_file` is the caller's own."""
    if caller.root != head.root:
        if (yield from IsFolder(head.root)):
            return caller
        caller = caller._replace(moved_file=goal_file)
    if named or head.machine != caller.machine:
        return caller
    return caller._replace(agent=head.home_agent)


def _caller_of(asked: Invocation, goal: str, root: str | None, head: Head) -> Steps[Caller]:
    if asked.agent is not None and (asked.goal or root is None):
        known = yield from Read(AgentState, asked.agent)
        root = known.root if known and (yield from IsFolder(known.root)) else root
    caller = asked.caller_at(root or head.root, goal)
    file = path if (yield from InspectPath(path := f"{caller.root}/{GOAL_FILE}")).is_file else None
    return (yield from place_caller(caller, head, file, named=asked.agent is not None))


def _place_of(file: str) -> Steps[Place]:
    folder = (yield from InspectPath(dirname(file))).resolved
    file = join(folder, basename(file))
    if (content := (yield from ReadFile(file, MAX_GOAL_FILE_BYTES))) is None:
        raise BadInput("no_goal_file", f"There is no goal file at {file}.", "Check the path.")
    return Place(stated_id(content), folder if basename(file) == GOAL_FILE else None, file)


def _nearest(start: str) -> Steps[Place]:
    for folder in _upwards(start):
        for home in (yield from _homes_of(folder)):
            if (yield from InspectPath(file := join(home, GOAL_FILE))).is_file:
                return (yield from _place_of(file))._replace(root=folder)
    return Place()


def _last_at_work(asked: Invocation, root: str | None) -> Steps[Caller | None]:
    """The goal that was last at work in the nearest folder that has had one."""
    heads = yield from heads_on(asked.machine)
    for folder in _upwards(asked.folder):
        for home in (yield from _homes_of(folder)):
            here = [goal for goal, head in heads.items() if head.root == home]
            if here and root in (None, folder):
                goal = max(here, key=lambda goal: heads[goal].clock)
                return (yield from ForGoal(goal, _caller_of(asked, goal, folder, heads[goal])))
    return None


def _upwards(folder: str) -> list[str]:
    return [folder] if folder == "/" else [folder, *_upwards(dirname(folder))]


def _homes_of(folder: str) -> Steps[list[str]]:
    """A goal of this folder is at home there, or at the same place in the main worktree."""
    main = (yield from InspectPath(folder)).in_main_worktree
    return [folder, main] if main else [folder]


def _why_no_goal(asked: Invocation, place: Place) -> Steps[BadInput]:
    if place.file is not None:
        return BadInput(
            "goal_not_applied",
            f"{place.file} has not been approved in this store.",
            phrase("Look it over, then run: {}", goalless_command("apply", place.file)),
        )
    if place.goal is not None:
        return BadInput(
            "unknown_goal",
            f"There is no goal {place.goal} in this store.",
            phrase("See its goals with: {}", goalless_command("goals", all=True)),
        )
    if plan := (yield from _nearest_plan(asked.folder)):
        importing = goalless_command("import", plan, check="COMMAND THAT PROVES IT")
        return BadInput(
            "plan_not_imported",
            f"There is no {GOAL_FILE} here. {plan} is a plan, but it has not been imported.",
            phrase("In the project's root, run: {}", importing),
        )
    return BadInput(
        "no_goal",
        f"There is no {GOAL_FILE} in this folder or above it.",
        phrase(
            "Start a goal with: {}\nOr with a check of your own: {}",
            goalless_command("run", "OBJECTIVE"),
            goalless_command("init", "OBJECTIVE", check="COMMAND"),
        ),
    )


def _nearest_plan(start: str) -> Steps[str | None]:
    """In this folder, or in one above it within the same repository."""
    from turnkeep.core.ports.plans import FindPlans

    folders, searched = _upwards(start), [start]
    for depth, folder in enumerate(folders, 1):
        git = yield from InspectPath(join(folder, ".git"))
        if git.is_file or git.is_folder:
            searched = folders[:depth]
            break
    for folder in searched:
        if plans := (yield from FindPlans(folder)):
            return plans[0]
    return None
