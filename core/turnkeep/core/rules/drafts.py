"""What a planner may propose, and what its checks must show before a person is offered them.

Each fault is worded for the planner, which gets it back as a failed attempt.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from attrs import evolve

from turnkeep.core.base.documents import JsonObject
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.text import excerpt
from turnkeep.core.model.changes import FileChange
from turnkeep.core.model.drafts import Question
from turnkeep.core.model.goal import PlannedTodo, Proposal, Terms
from turnkeep.core.model.runs import Finished
from turnkeep.core.model.todos import outcome_work
from turnkeep.core.rules.goal_file.reading import parse_goal
from turnkeep.core.rules.goal_file.structuring import structure
from turnkeep.core.rules.goal_file.writing import new_goal_file
from turnkeep.core.rules.proof import exam
from turnkeep.core.rules.proof.checks import missing_program
from turnkeep.core.rules.proof.inference import escaped, may_be_planned_test
from turnkeep.core.rules.proof.shell_commands import simple_commands

MAX_QUESTIONS = 5
MAX_ENTRIES = 200
"""Of outcomes, and of todos. Each may have a check to run."""

_KEYS = {
    "the report": ("plan", "questions"),
    "plan": ("outcome", "todo", "stop", "setup"),
    "outcome": ("id", "title", "requirements", "check", "keep", "metric"),
    "todo": ("id", "title", "description", "outcome", "check", "after", "priority", "acceptance"),
    "a question": ("text", "default"),
}
_TESTS_NOTHING = frozenset({"true", "false", ":", "exit", "echo", "printf", "sleep"})
_CANNOT_FAIL = r"(?:\|\||;)\s*(?:true|:|exit 0)\s*$"
_UNPARSED = r'File "[^"\n]*{}", line \d+\n(?:.*\n){{0,3}}(?:E\s+)?(?:Syntax|Indentation|Tab)Error'
_PYTEST_RAN_NOTHING = (4, 5)


def read_questions(report: JsonObject, *, may_ask: bool) -> tuple[Question, ...]:
    """Empty if the report is a plan."""
    asked = _members(report, "the report").get("questions", [])
    if not asked:
        return ()
    if not may_ask:
        raise _refused("The person has been asked already.", "Decide the rest, and give a plan.")
    if "plan" in report:
        raise _refused("The report has both questions and a plan.", "Give one or the other.")
    if not isinstance(asked, list) or len(asked) > MAX_QUESTIONS:
        raise _refused(f"`questions` must be a list of at most {MAX_QUESTIONS}.", "Ask fewer.")
    texts = [[_members(it, "a question").get(key) for key in _KEYS["a question"]] for it in asked]
    if not all(isinstance(text, str) and text.strip() for pair in texts for text in pair):
        raise _refused("Each question needs a `text` and a `default`.", "Give both, as text.")
    return tuple(Question(text=str(text), default=str(default)) for text, default in texts)


def read_plan(report: JsonObject, terms: Terms) -> Proposal:
    """The planner's own part of a goal. All else is from `terms`, and so is the person's."""
    plan = _members(report.get("plan"), "plan")
    for kind in ("outcome", "todo"):
        if not isinstance(entries := plan.get(kind, []), list) or len(entries) > MAX_ENTRIES:
            raise _refused(f"`{kind}` must be a list of at most {MAX_ENTRIES}.", "Correct it.")
        plan[kind] = [_members(entry, kind) for entry in entries]
    proof = {"setup": plan.pop("setup")} if "setup" in plan else {}
    stated = structure({"objective": terms.objective, "proof": proof, **plan})
    if all(outcome.keep for outcome in stated.outcome):
        raise _refused(
            "No outcome has a check that fails now, so nothing would test the objective.",
            "Add one without `keep`, with new tests for it.",
        )
    # A `keep` check may collect the new tests and fail on them, and must not get the first turn.
    outcomes = tuple(sorted(stated.outcome, key=lambda outcome: outcome.keep))
    rules = evolve(terms.proof, setup=stated.proof.setup)
    return Proposal(
        None, evolve(terms, outcomes=outcomes, stop=stated.stop, proof=rules), stated.todo
    )


def whole_plan(own: Proposal, imported: Proposal | None, tests: Sequence[str]) -> Proposal:
    """As a goal file would state it. Raises `BadInput` if that would be no valid goal."""
    proof = evolve(own.terms.proof, exam_files=tuple(f"/{escaped(path)}" for path in tests))
    plan = evolve(own, terms=evolve(own.terms, proof=proof))
    return parse_goal(new_goal_file(_with_imported(plan, imported) if imported else plan))


def _with_imported(plan: Proposal, imported: Proposal) -> Proposal:
    """An imported outcome with no check holds requirements that are still to be placed."""
    first, *others = outcomes = plan.terms.outcomes
    placed = {text for outcome in outcomes for text in outcome.requirements}
    loose = [text for it in imported.terms.outcomes if not it.check for text in it.requirements]
    first = evolve(
        first, requirements=(*first.requirements, *(t for t in loose if t not in placed))
    )
    terms = evolve(
        plan.terms,
        outcomes=(first, *(each for each in imported.terms.outcomes if each.check), *others),
        stop=tuple(dict.fromkeys((*imported.terms.stop, *plan.terms.stop))),
    )
    drafted, kept = {todo.id: todo for todo in plan.todos}, {todo.id for todo in imported.todos}
    todos = [_with_check(todo, drafted.get(todo.id, todo)) for todo in imported.todos]
    return Proposal(None, terms, (*todos, *(todo for todo in plan.todos if todo.id not in kept)))


def _with_check(todo: PlannedTodo, drafted: PlannedTodo) -> PlannedTodo:
    return evolve(todo, check=todo.check or drafted.check, outcome=drafted.outcome)


def checks_of(plan: Proposal) -> dict[str, str]:
    """By the name of the work that each judges."""
    outcomes = {outcome_work(each.id): each.check for each in plan.terms.outcomes}
    return outcomes | {todo.id: todo.check for todo in plan.todos if todo.check}


def stray_changes(changes: Sequence[FileChange], plan: Proposal) -> list[FileChange]:
    """All but new tests. To change a test, or to configure its runner, could loosen the proof."""
    checks = checks_of(plan).values()
    return [
        each
        for each in changes
        if each["change"] != "added" or not may_be_planned_test(each["path"], checks)
    ]


def evident_faults(plan: Proposal, files: Collection[str]) -> Iterator[str]:
    """Those that show without running anything. `files` include the new tests."""
    for of, check in checks_of(plan).items():
        commands = list(simple_commands(check))
        programs = {posixpath.basename(each.words[0]) for each in commands}
        if programs <= _TESTS_NOTHING or re.search(_CANNOT_FAIL, check):
            yield f"The check of {of} tests nothing: {excerpt(check, 200)}"
        for each in commands:
            for word in each.words:
                path = posixpath.normpath(posixpath.join(each.folder, word.partition("::")[0]))
                plain = re.fullmatch(r"\w[\w./-]*\.\w+", path)
                if plain and exam.is_test(path) and exam.is_exam_code(path) and path not in files:
                    yield f"The check of {of} names {path}, which is missing or ignored by git."


def why_broken(check: str, run: Finished, tests: Sequence[str]) -> str | None:
    """Why a run says nothing of the work. A test may honestly fail for want of the solution."""
    if run.status is None:
        return "it timed out"
    missing = missing_program(run.status, run.tail)
    if missing and not _may_be_the_solution(missing, check, run.tail):
        return f"{excerpt(missing, 100)} was not found or is not executable"
    for path in tests:
        if re.search(_UNPARSED.format(re.escape(posixpath.basename(path))), run.tail):
            return f"{path} has a syntax error"
    if run.status in _PYTEST_RAN_NOTHING and re.search("pytest|unittest", check):
        return None if "ERROR collecting" in run.tail else "it ran no test"
    return None


def _may_be_the_solution(missing: str, check: str, output: str) -> bool:
    """A program or module of the project's own that a test calls, and not the check itself."""
    named = {posixpath.basename(word) for each in simple_commands(check) for word in each.words}
    is_local = missing.startswith("./") or missing.endswith(".py") or "No module named" in output
    return is_local and posixpath.basename(missing) not in named.union(exam.BY_RUNNER)


def _members(value: Any, what: str) -> JsonObject:
    """A strict schema makes a model give every key, so "" means that it is left out."""
    if not isinstance(value, dict):
        raise _refused(f"In the report, {what} must be a JSON object.", "Correct it.")
    for key in value:
        if key not in _KEYS[what]:
            raise _refused(
                f"A planner cannot set {key[:80]!r} in {what}.",
                f"The keys there are {', '.join(_KEYS[what])}. The rest of a goal is the person's.",
            )
    return {key: member for key, member in value.items() if member != ""}


def _refused(why: str, fix: str) -> BadInput:
    return BadInput("bad_plan", why, fix)
