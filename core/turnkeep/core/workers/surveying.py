"""Between turns, a worker's tree is the tip of the goal's branch and nothing else."""

from functools import partial

from turnkeep.core.caller import Caller
from turnkeep.core.ledger.books import Books, amend
from turnkeep.core.program import Steps
from turnkeep.core.turn.guard import decide
from turnkeep.core.turn.summary import Summary, glance
from turnkeep.core.turn.verification import verify
from turnkeep.core.work.branch import ReadTip, StartAfresh
from turnkeep.core.work.tree import Fingerprint
from turnkeep.core.workers.joining import merging, note_tip, project_of


def survey(summary: Summary) -> Steps[Summary]:
    """Bring the worktree to the tip, if the guard may now start a turn there or verify it.

    The tip is read after the summary, so it holds every todo that the summary counts as done.
    """
    worker = summary.worker
    assert worker is not None
    if summary.own_turn or (summary.open_todos and decide(summary).decision != "run"):
        return summary
    tip = yield from ReadTip(project_of(worker))
    aside = yield from StartAfresh(worker.root, tip)
    tree = yield from Fingerprint(worker.root)
    branch = summary.head.branch
    if aside or (branch and (branch["tip"], branch["tree"]) != (tip, tree)):
        yield from amend(partial(_record, summary, tip, tree, aside))
    return summary._replace(tree=tree)


def verify_tip(caller: Caller) -> Steps[Summary]:
    """One of a machine's workers verifies, and the others find it done."""

    def unless_done() -> Steps[None]:
        summary = yield from survey((yield from glance(caller)))
        if decide(summary).decision == "ready":
            yield from verify(summary, caller.root)

    yield from merging(unless_done())
    return (yield from survey((yield from glance(caller))))


def _record(seen: Summary, tip: str, tree: str, aside: str | None, books: Books) -> None:
    if books.head.branch == seen.head.branch:  # Or else a newer tip is there already.
        note_tip(books, tip, tree)
    if aside is not None:
        turn = seen.seat.last_turn if seen.seat else None
        text = f"Work that did not join the branch is kept as {aside}."
        books.log("set_aside", text, turn=turn, agent=seen.agent)
