"""Carrying out an undo that has been decided on. Every step may be repeated after a crash.

    restore the files → commit → record it in the ledger → report it → close the undo

A worker's turn is reverted on the goal's branch instead, in a worktree kept for that.
"""

from contextlib import suppress
from functools import partial

from attrs import evolve

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.problem import Damaged, Refused
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import counted, excerpt, listed, one_line
from turnkeep.core.ledger.blockers import reset_effort
from turnkeep.core.ledger.leases import withdraw_merged_proofs
from turnkeep.core.ledger.lookups import require
from turnkeep.core.ledger.todos import change_todo
from turnkeep.core.ledger.transaction import Transaction, amend, transact
from turnkeep.core.model.agents import AgentState, Worker
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.changes import ONLY, OpenUndo, Pair, TotalChange, Undo
from turnkeep.core.model.head import Note
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.outcomes import OutcomeState
from turnkeep.core.model.todos import Todo
from turnkeep.core.model.turns import Turn, Writeback
from turnkeep.core.ports.branches import AdvanceBranch, OpenWorktree, ReadTip, StartAfresh
from turnkeep.core.ports.ledger import Read, Scan, Write
from turnkeep.core.ports.restoring import CommitUndo, RestoreFiles, RevertCommit
from turnkeep.core.ports.tree import Fingerprint, Uncommitted
from turnkeep.core.rules.commits.commit_message import title_of
from turnkeep.core.rules.commits.ownership import DISCARDED
from turnkeep.core.turn.changes import combining as changes
from turnkeep.core.turn.commits.own_tree import root_of
from turnkeep.core.turn.commits.tip import project_of
from turnkeep.core.turn.undo.best_results import withdraw_best

UNDOER = "turnkeep-undo"
"""Stands for an agent: its lock allows one undo at a time, and its worktree is for reverts."""


def finish_undo(caller: Caller, opened: OpenUndo) -> Steps[Undo]:
    turn = yield from require(Turn, turn_key(opened.turn))
    if (undo := (yield from Read(Undo, turn.key))) is None or undo.by_hand:
        try:
            commit, branch = yield from _take_back(caller, turn, opened)
        except Refused as refusal:
            if refusal.code == "undo_overlaps":
                yield from close_undo(opened.turn)
            raise
        undo = yield from transact(partial(_record, turn, opened, commit, branch))
    with suppress(Damaged):  # The total has the turn's reverse pending, which is nearly as good.
        yield from _recount()
    return undo


def finish_for_another(caller: Caller, opened: OpenUndo) -> Steps[None]:
    """No turn may start on a tree that is half taken back."""
    turn = yield from require(Turn, turn_key(opened.turn))
    if (yield from root_of(caller, turn)) != caller.root or (yield from Read(Worker, turn.agent)):
        return  # Another tree's, or the branch's, which moves in one step.
    try:
        yield from finish_undo(caller, opened)
    except Refused as refusal:
        text = f"An undo was cut short, and cannot be finished. {refusal.message}"
        yield from amend(lambda txn: txn.log("warning", text, turn=opened.turn))
    yield from close_undo(opened.turn)


def close_undo(turn: str) -> Steps[None]:
    """While an undo is open, `undo` with no turn means its turn, and not the one before it."""

    def close(_: Transaction) -> Steps[None]:
        if (opened := (yield from Read(OpenUndo, ONLY))) and opened.turn == turn:
            yield from Write(delete=[opened])

    yield from transact(close)


def overlap(turn: str, paths: list[str]) -> Refused:
    return Refused(
        "undo_overlaps",
        f"Later changes overlap those of turn {turn}, in {counted(len(paths), 'file')}: "
        f"{listed(paths, 2000)}. Nothing was touched.",
        phrase(
            "Undo the later turns first, and commit or set aside your own edits there. "
            "Or take it back by hand, from: {}",
            command("diff", turn=turn),
        ),
    )


def _take_back(
    caller: Caller, turn: Turn, opened: OpenUndo
) -> Steps[tuple[str | None, tuple[str, str] | None]]:
    """The reverting commit and, if the goal's branch has moved, its tip and that tip's tree."""
    written = yield from require(Writeback, turn.key)
    todo = yield from Read(Todo, turn.todo)
    title = one_line(written.summary or title_of(todo, turn.todo), 62)
    message = f'Revert "{title}"\n\n{opened.note}'.strip()
    if worker := (yield from Read(Worker, turn.agent)):
        if written.commit is None:  # It never joined the branch.
            return None, None
        return (yield from _revert_on_branch(caller, worker, turn.turn, written.commit, message))
    if (pair := opened.restore) is None:
        return None, None
    root = yield from root_of(caller, turn)
    if obstacles := (yield from RestoreFiles(root, pair["before"], pair["after"])):
        raise overlap(turn.turn, obstacles)
    if opened.leftovers:
        states = yield from Uncommitted(root)
        own = {path: states[path] for path in opened.leftovers if path in states}
        yield from transact(partial(_keep_leftovers, turn.agent, own))
    if not opened.to_commit:
        return None, None
    return (yield from CommitUndo(root, turn.turn, message, opened.to_commit)), None


def _keep_leftovers(agent: str, own: dict[str, str], _: Transaction) -> Steps[None]:
    """Keep an earlier failed turn's work the agent's, or it would never be committed."""
    state = yield from require(AgentState, agent)
    yield from Write(put=[evolve(state, leftovers=state.leftovers | own)])


def _revert_on_branch(
    caller: Caller, worker: Worker, turn: str, commit: str, message: str
) -> Steps[tuple[str | None, tuple[str, str] | None]]:
    project = project_of(worker)._replace(root=caller.root)
    while True:
        tip = yield from ReadTip(project)
        root = (yield from OpenWorktree(project, UNDOER, tip)).root
        yield from StartAfresh(root, tip)
        reverted = yield from RevertCommit(root, turn, commit, message)
        if reverted and reverted.conflicts:
            raise overlap(turn, reverted.conflicts)
        if reverted is None or reverted.commit is None:
            return None, None
        made, tree = reverted.commit, (yield from Fingerprint(root))
        if not reverted.is_new:
            return made, (tip, tree)
        if (yield from AdvanceBranch(project._replace(root=root), tip, made)):
            return made, (made, tree)


def _record(
    turn: Turn,
    opened: OpenUndo,
    commit: str | None,
    moved: tuple[str, str] | None,
    txn: Transaction,
) -> Steps[Undo]:
    if (undo := (yield from Read(Undo, turn.key))) and not undo.by_hand:
        return undo
    removed = opened.restore["before"] if opened.restore else None
    undo = Undo(turn.turn, txn.now, by_hand=False, note=opened.note, commit=commit, removed=removed)
    note = Note(txn.count("notes"), txn.now, "person", _told(turn, opened))
    yield from Write(put=[undo, note])
    said = f": {excerpt(opened.note, 2000)}" if opened.note else "."
    txn.log("undo", f"The turn is undone{said}", turn=turn.turn, todo=turn.todo)
    if moved and (branch := txn.head.branch):
        txn.update(branch=branch | {"tip": moved[0], "tree": moved[1]})

    gone = {each["path"] for each in opened.files if each["change"] == "added"} - {*opened.left}
    left_out = (txn.head.left_out or {}).items()
    back = {each.get("old_path", each["path"]) for each in opened.files} - {*opened.left}
    gone |= {path for path, why in left_out if why == DISCARDED and path in back}
    txn.update(left_out={path: why for path, why in left_out if path not in gone} or None)

    if (todo := (yield from Read(Todo, turn.todo))) and todo.state == "done":
        yield from change_todo(txn, todo, evolve(todo, state="open", proved=False))
    if todo is None or todo.state != "dropped":
        yield from reset_effort(txn, turn.todo)
    yield from withdraw_best(txn, turn)

    txn.update(verification=None)
    stretches = yield from changes.stretches_of(turn.turn)
    if stretches or commit:
        without_it = stretches[0].proved if stretches else ()
        states = [each for each in (yield from Scan(OutcomeState)) if each.at >= turn.at]
        yield from Write(delete=[each for each in states if each.outcome not in without_it])
        yield from withdraw_merged_proofs(without_it)
    if total := (yield from Read(TotalChange, ONLY)):
        reverse = [Pair(before=each.after, after=each.before) for each in reversed(stretches)]
        yield from Write(put=[evolve(total, pending=(*total.pending, *reverse))])
    return undo


def _told(turn: Turn, opened: OpenUndo) -> str:
    names = excerpt(", ".join(each["path"] for each in opened.files), 500)
    gone = f" Its changes are gone from: {names}." if names else ""
    said = f" They say: {opened.note}" if opened.note else ""
    return f"A person undid turn {turn.turn}, on {turn.todo}.{gone}{said}"


def _recount() -> Steps[None]:
    if (total := (yield from Read(TotalChange, ONLY))) and total.pending:
        afresh, missing = yield from changes.total_afresh()
        if not missing:
            yield from changes.replace_total(total, afresh)
        yield from changes.update_total()
