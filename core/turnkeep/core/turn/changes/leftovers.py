"""What is uncommitted between turns: whose it is, and naming what was left out."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import partial

from attrs import evolve

from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.base.text import excerpt
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.agents import AgentState
from turnkeep.core.model.goal import TurnRules
from turnkeep.core.model.ids import turn_key
from turnkeep.core.model.repository import (
    PersonsFiles,
    RepositoryStart,
    States,
    Survey,
    Unaccepted,
)
from turnkeep.core.model.summary import Summary
from turnkeep.core.model.turns import Turn
from turnkeep.core.ports.commits import PutBack, SurveyRepository
from turnkeep.core.ports.ledger import Read, Write
from turnkeep.core.rules.commits import ownership
from turnkeep.core.rules.commits.ownership import SortedChanges

MOST_NAMED = 100
_NAMED_IN_AN_EVENT = 20
_RANKS = {
    ownership.DISCARDED: 0,
    ownership.NOT_YET: 0,
    ownership.BY_CHECK: 2,
    ownership.REASONS["ignored_now"]: 3,
}
"""Which are named first. Any other reason has 1."""


def persons_files_of(agent_state: AgentState | None) -> PersonsFiles:
    return (agent_state and agent_state.persons_files) or {}


def start_of(turn: Turn) -> RepositoryStart:
    """A turn that opened under the first format knows only which paths are the person's."""
    return turn.repository or RepositoryStart(
        at=turn.at,
        branch=None,
        head=None,
        ignore_rules=None,
        ignored=None,
        persons=dict.fromkeys(turn.spared, ""),
        by_checks={},
        stashed={},
    )


def _checks_files(summary: Summary, survey: Survey) -> States:
    """Before an agent's first turn, only the goal's list says what a verification wrote."""
    if summary.agent_state is not None:
        return persons_files_of(summary.agent_state).get("by_checks", {})
    named = summary.head.left_out or {}
    changes = survey.changes.items()
    return {path: each.state for path, each in changes if named.get(path) == ownership.BY_CHECK}


def read_repository(summary: Summary, root: str) -> Steps[tuple[RepositoryStart, Survey]]:
    """What a turn that opened now would be judged against."""
    if summary.worker:  # A crash may have come during a merge.
        yield from PutBack(root)
    survey, state = (yield from SurveyRepository(root)), summary.agent_state
    known = persons_files_of(state) | {"by_checks": _checks_files(summary, survey)}
    agents = known.get("stashed_by_agent", {})
    start = RepositoryStart(
        at=survey.at,
        branch=None if summary.worker else survey.branch,
        head=None if summary.worker else survey.head,
        ignore_rules=survey.ignore_rules,
        ignored=survey.ignored,
        persons=ownership.persons_changes(survey, state.leftovers if state else {}, known),
        by_checks=known["by_checks"],
        stashed={path: held for path, held in survey.stashed.items() if agents.get(path) != held},
    )
    start["staged"] = {
        path: survey.staged[path] for path in start["persons"] if path in survey.staged
    }
    left = known.get("unaccepted")
    last = (yield from Read(Turn, turn_key(state.last_turn))) if state and left else None
    if left and last and last.repository and not summary.worker:
        return _carried_over(start, last.repository, left, survey)
    return start, survey


def _carried_over(
    start: RepositoryStart, last: RepositoryStart, left: Unaccepted, survey: Survey
) -> tuple[RepositoryStart, Survey]:
    """Keep the start of a turn that failed. Otherwise to fail would make anything the new start."""
    if (left["branch"], left["head"]) == (survey.branch, survey.head):
        start |= {"at": last["at"], "branch": last["branch"], "head": last["head"]}
        if survey.head != last["head"]:  # The agent's own commits may hold the person's files.
            start["persons"] = last["persons"] | start["persons"]
            start["staged"] = last.get("staged", {}) | start["staged"]
    if left["unfinished"] == survey.unfinished:  # It is the agent's to repair.
        survey = survey._replace(unfinished=None)
    if left["ignore_rules"] == survey.ignore_rules != last["ignore_rules"]:
        start |= {"ignore_rules": last["ignore_rules"], "ignored": last["ignored"]}
    return start, survey


def open_repository(summary: Summary, root: str) -> Steps[RepositoryStart]:
    start, survey = yield from read_repository(summary, root)
    if survey.unfinished and not summary.own_turn:
        raise BadInput(
            "git_operation_unfinished",
            f"A git {survey.unfinished} is under way in {root}, so no turn could be committed.",
            "Finish it or abort it, then run the same command again.",
        )
    return start


def remember_unchecked(turn: Turn, root: str, rules: TurnRules) -> Steps[None]:
    """For a turn that ends with no check. It is closed even where git cannot say."""
    with suppress(BadInput):
        start = start_of(turn)
        survey = yield from SurveyRepository(root, start)
        yield from stage_again(turn, root, survey)
        known = persons_files_of((yield from Read(AgentState, turn.agent)))
        by_checks = known.get("by_checks", start["by_checks"])
        found = ownership.sort_changes(survey, start, by_checks, rules.commit_allow)
        yield from remember(
            turn, survey, found, PersonsFiles(by_checks=by_checks, unaccepted=unaccepted(survey))
        )


def unaccepted(survey: Survey) -> Unaccepted:
    return Unaccepted(
        branch=survey.branch,
        head=survey.head,
        unfinished=survey.unfinished,
        ignore_rules=survey.ignore_rules,
    )


def stage_again(turn: Turn, root: str, survey: Survey) -> Steps[None]:
    """Give the person's files their old place in the index.

    Otherwise, after an agent's `git add -A`, their next commit would hold their private files.
    """
    if entries := ownership.to_stage_again(survey, start_of(turn)):
        from turnkeep.core.ports.restoring import RestoreIndex

        with suppress(BadInput):  # As where `.git` is read-only.
            yield from RestoreIndex(root, entries)


def remember(
    turn: Turn,
    survey: Survey,
    found: SortedChanges,
    news: PersonsFiles,
    committed: Collection[str] = (),
) -> Steps[None]:
    persons_stash = start_of(turn)["stashed"]
    stashed = {
        path: held
        for path, held in survey.stashed.items()
        if persons_stash.get(path) != held and path not in found.persons
    }
    news = PersonsFiles(persons=found.persons, stashed_by_agent=stashed) | news
    leftovers = {
        path: state
        for path, state in found.agents.items()
        if path not in committed and survey.changes[path].kind != "ignored_now"
    }

    def record(txn: Transaction) -> Steps[None]:
        yield from update_agent(turn.agent, news, leftovers)
        name_left_out(
            txn, survey._replace(ignored=start_of(turn)["ignored"]), found.reasons, committed, turn
        )

    yield from transact(record)


def update_agent(agent: str, news: PersonsFiles, leftovers: States | None = None) -> Steps[None]:
    if state := (yield from Read(AgentState, agent)):
        kept = state.leftovers if leftovers is None else leftovers
        yield from Write(
            put=[evolve(state, leftovers=kept, persons_files=persons_files_of(state) | news)]
        )


def remember_checks_files(agent: str, by_checks: States) -> Steps[None]:
    yield from transact(partial(_remember_checks_files, agent, by_checks))


def _remember_checks_files(agent: str, by_checks: States, _: Transaction) -> Steps[None]:
    yield from update_agent(agent, {"by_checks": by_checks})


def name_left_out(
    txn: Transaction,
    survey: Survey,
    reasons: Mapping[str, str],
    committed: Collection[str] = (),
    turn: Turn | None = None,
) -> None:
    """Keep the goal's list current, and log what is new on it."""
    before = txn.head.left_out or {}
    # What workers left out is in no tree now, and stays on the list until the branch holds it.
    kept = {
        path: reason
        for path, reason in before.items()
        if path not in committed
        and reason not in (ownership.STASHED, ownership.BY_CHECK)
        and not (reason == ownership.DISCARDED and path in survey.changes)
        and (
            path in survey.changes
            or reason == ownership.DISCARDED
            or ownership.is_among(path, survey.ignored or ())
            or txn.head.branch is not None
        )
    }
    entries = [*reasons.items(), *(each for each in kept.items() if each[0] not in reasons)]
    entries.sort(key=lambda entry: _RANKS.get(entry[1], 1))
    txn.update(left_out=dict(entries[:MOST_NAMED]) or None)
    news = [each for each in entries[:MOST_NAMED] if before.get(each[0]) != each[1]]
    if news:
        named = [f"{excerpt(path, 200)} ({reason})" for path, reason in news[:_NAMED_IN_AN_EVENT]]
        if more := len(news[_NAMED_IN_AN_EVENT:]) + len(entries[MOST_NAMED:]):
            named.append(f"and {more:,} more")
        about = {"turn": turn.turn, "todo": turn.todo, "agent": turn.agent} if turn else {}
        txn.log("left_out", f"Left out of the commits: {'; '.join(named)}.", **about)
