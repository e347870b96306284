"""With `commit = true`, a proof is of what the commits hold."""

from functools import partial
from typing import NamedTuple

from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.outcomes import Finding
from turnkeep.core.model.repository import OwedCommit, RepositoryStart, States, Survey
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.ports.commits import Commit, Committed, SurveyRepository
from turnkeep.core.ports.ledger import Read, Scan
from turnkeep.core.ports.tree import Fingerprint
from turnkeep.core.rules.commits import repository_faults as faults
from turnkeep.core.rules.commits.ownership import (
    NOT_YET,
    REFUSED,
    SHARED,
    SortedChanges,
    sort_changes,
    written_by_checks,
)
from turnkeep.core.rules.proof.checks import proves_all
from turnkeep.core.turn.changes import leftovers
from turnkeep.core.turn.proof.checks import CheckRound

REWRITES = 3
"""How often a hook may change the files before it is taken never to stop."""


def needs_left_out(checks: CheckRound, found: SortedChanges) -> Steps[Finding | None]:
    """Why what has passed would not, without the agent's work that no commit will hold."""
    if not (found.withheld or found.shared):
        return None
    from turnkeep.core.turn.proof.without_left_out import check_without

    return (yield from check_without(checks, found))


class BeforeVerification(NamedTuple):
    start: RepositoryStart
    survey: Survey
    found: SortedChanges


def before_verification(summary: Summary, root: str) -> Steps[BeforeVerification]:
    start, _ = yield from leftovers.read_repository(summary, root)
    survey, allow = (yield from SurveyRepository(root, start)), summary.terms.turn.commit_allow
    return BeforeVerification(start, survey, sort_changes(survey, start, start["by_checks"], allow))


def require_committed(
    summary: Summary, checks: CheckRound, before: BeforeVerification
) -> Steps[None]:
    """If the checks passed on work that no commit holds, the outcomes fail."""
    if proves_all(summary.terms, checks.findings) and (
        fault := (yield from _why_no_proof(summary, checks, before))
    ):
        for outcome in summary.terms.outcomes:
            checks.note(fault | {"of": outcome_work(outcome.id)})


def note_outputs(summary: Summary, root: str, before: BeforeVerification) -> Steps[None]:
    """Remember what the checks wrote, or the next turn would take it for the person's."""
    (start, survey, found), allow = before, summary.terms.turn.commit_allow
    after = yield from SurveyRepository(root, start)
    by_checks = written_by_checks(survey, after, found.agents, start["by_checks"])
    reasons = sort_changes(after, start, by_checks, allow).reasons

    def record(txn: Transaction) -> Steps[None]:
        yield from leftovers.update_agent(
            summary.agent, {"by_checks": by_checks, "persons": found.persons}
        )
        leftovers.name_left_out(txn, after._replace(ignored=start["ignored"]), reasons)

    yield from transact(record)


def _why_no_proof(
    summary: Summary, checks: CheckRound, before: BeforeVerification
) -> Steps[Finding | None]:
    start, survey, found = before
    left = leftovers.persons_files_of(summary.agent_state).get("unaccepted")
    if not left or left["unfinished"] != survey.unfinished:
        survey = survey._replace(unfinished=None)  # It is the person's.
    allow = summary.terms.turn.commit_allow
    if fault := faults.repository_fault(checks.root, survey, start, found, allow):
        return fault
    owed = leftovers.persons_files_of(summary.agent_state).get("owed")
    promised = owed["files"] if owed and owed["refusal"] is None else {}
    if work := [path for path in found.work if promised.get(path) != found.agents[path]]:
        return faults.uncommitted(work, owed["refusal"] if owed else None)
    return (yield from needs_left_out(checks, found))


def catch_up_on_commits(summary: Summary, root: str) -> Steps[bool]:
    """Make the commits that a sandbox left owed. Says whether anything may have changed."""
    changed = False
    if NOT_YET not in (summary.head.left_out or {}).values():
        return changed
    here = [each for each in (yield from Scan(AgentState)) if each.root == root]
    at_work = {lease.agent for lease in summary.open_turns}
    for agent_state in here if at_work.isdisjoint(each.agent for each in here) else ():
        if (owed := leftovers.persons_files_of(agent_state).get("owed")) and owed[
            "refusal"
        ] is None:
            changed |= yield from _commit_owed(agent_state, owed, root)
    return changed


def _commit_owed(agent_state: AgentState, owed: OwedCommit, root: str) -> Steps[bool]:
    survey = yield from SurveyRepository(root)
    now = {path: each.state for path, each in survey.changes.items() if path in owed["files"]}
    edited = [path for path, state in now.items() if state != owed["files"][path]]
    if any(agent_state.leftovers.get(path) == now[path] for path in edited):
        return False  # A turn that did not pass has built on it. The next that passes commits both.
    if survey.unfinished or survey.branch != owed["branch"]:
        return False
    paths, made = tuple(path for path in now if path not in edited), Committed()
    for _ in range(REWRITES):
        tree = yield from Fingerprint(root)
        made = (yield from Commit(root, tuple(owed["turns"]), owed["message"], paths)) or made
        if made.read_only:
            return False
        if (yield from Fingerprint(root)) == tree:
            break
    after = yield from SurveyRepository(root)
    left = {path: after.changes[path].state for path in paths if path in after.changes}
    yield from transact(partial(_record_owed, agent_state.agent, made, after, left, edited))
    return True


def _record_owed(
    agent: str, made: Committed, survey: Survey, left: States, edited: list[str], txn: Transaction
) -> Steps[None]:
    state = yield from Read(AgentState, agent)
    if state is None or (owed := leftovers.persons_files_of(state).get("owed")) is None:
        return
    own = {path: held for path, held in state.leftovers.items() if path in survey.changes} | left
    if made.refusal is None:
        yield from leftovers.update_agent(agent, {"owed": None}, own)
        if made.commit:
            text = f"The work of {', '.join(owed['turns'])} is now committed: {made.commit[:12]}."
            txn.log("committed", text, turn=owed["turns"][-1])
    else:
        refusal = faults.refused(made.refusal)
        yield from leftovers.update_agent(agent, {"owed": owed | {"refusal": refusal["tail"]}}, own)
        txn.log("warning", f"{refusal['summary']} {made.refusal}", turn=owed["turns"][-1])
        if last := txn.head.verification:
            txn.update(verification=last | {"passed": False})
    reasons = dict.fromkeys(left, REFUSED) | dict.fromkeys(edited, SHARED)
    leftovers.name_left_out(txn, survey, reasons)
