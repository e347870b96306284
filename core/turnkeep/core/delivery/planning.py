"""The planner's prompt."""

from collections.abc import Iterator, Sequence

import orjson

from turnkeep.core.base.documents import without_blanks
from turnkeep.core.model.blockers import GateAnswer
from turnkeep.core.model.decision import Decision
from turnkeep.core.model.drafts import Draft
from turnkeep.core.model.goal import Proposal
from turnkeep.core.model.record import converter

_TASK = """\
# Plan this goal. Write its tests, not its solution.
Another agent will do the work, unattended and with none of your conversation. turnkeep will call \
it done when your checks pass and a reviewer finds each of your requirements met. So state all \
that the person wants, and make the checks pass only when it is true.

## The person's objective
<objective>
{objective}
</objective>"""

_HOW = """\
## What to do
You are in a copy of the project, as it is before the work.
1. Read the code that the objective concerns, and the tests beside it. Find out how tests, lint \
and types are run here (README, CI, Makefile, the package's configuration), and with which \
interpreter or environment. Install nothing: this copy shares the person's dependencies.
2. Write the requirements: short sentences, each about one behaviour that can be observed. Cover \
the main path, the edge cases and errors that the objective implies, and any documentation that \
this project would expect. Add no feature that was not asked for. The worker must be able to pass \
your tests from the requirements alone, so name each function, flag, message or format that they \
rely on.
3. Write tests of those requirements, in the project's style, in NEW files where its tests live. \
Test behaviour through the public interface, with varied inputs, so that a stub or a special case \
fails and any sound solution passes. Use no network, clock or chance. The worker cannot change \
these files, so work out each expected value with care, and make them pass the project's lint and \
formatter.
4. If you may run commands, run each check. A new test must fail because the feature is missing \
(an ImportError for the module to come is fine), and not through a mistake of its own. If \
commands are denied, go on: turnkeep runs them, and tells you what is wrong.

## What turnkeep refuses
- Any change but new test files and their data. Do not write the solution or a stub, edit an \
existing file (even a test), or add runner configuration such as conftest.py. Delete scratch \
files. A new file must lie in a folder such as tests/, or be named like test_*.py, *.test.js or \
*_test.go, and git must not ignore it.
- A check that cannot run now. Each is run by `sh -c` in the project's root, with relative paths. \
To test a program that does not exist yet, call it from a test.
- An outcome whose check passes now, with your tests in place. At least one must fail.
- A `keep` outcome whose check fails now. Give one for the existing tests, and for lint and types \
if they pass today. These are judged WITHOUT your new files, so the whole suite is a fine check. \
Leave out of it any test that fails already, or that the objective makes wrong.
- A check that tests nothing, such as `true`, and any key that is not shown below.

## Your report
{channel}
{{"plan": {{
  "outcome": [
    {{"id": "export", "title": "Reports can be exported as CSV",
     "requirements": ["`report.to_csv(rows)` returns a header line, then a line for each row.",
                      "A field that holds a comma or a quote is quoted."],
     "check": "python -m pytest -q tests/test_export.py"}},
    {{"id": "suite", "title": "The existing tests pass", "check": "python -m pytest -q", \
"keep": true}}],
  "todo": [{{"id": "writer", "title": "Add to_csv to report.py", "outcome": "export",
            "description": "What you learnt that the worker needs: files, conventions, traps.",
            "check": "python -m pytest -q tests/test_export.py", "after": []}}],
  "stop": ["Do not add a dependency."],
  "setup": "uv sync"}}}}
- outcome: as few as will do. A worker sees only the requirements of its todo's outcome, so put \
all that one todo must do, documentation too, under one outcome. The person approves the plan on \
one screen, and eight requirements are usually enough. An id has letters, digits and hyphens. A \
`keep` outcome needs no requirements.
- todo: each costs a turn, which is one agent's sitting. Most objectives need just one. \
{turns_left} turns remain after this one, and a review takes one. A todo's check must be able to \
pass once that todo and those in its `after` are done.
- stop: what the worker must never do. Usually none.
- setup: the command that prepares a fresh clone, so that the same checks run there, such as \
`npm ci` or `uv sync`. turnkeep tries it. It must install only inside the project's folder. Leave \
it out if the project has no such command, or if you are not sure that it works here."""

_MAY_ASK = """
If the objective can be read in ways that need different tests, and the project does not settle \
which, you may ask first. That may keep the work waiting for hours, so prefer a sensible choice, \
stated as a requirement. Ask once, at most five questions, and with no plan:
{"questions": [{"text": "Which delimiter?", "default": "A comma"}]}"""

_STRUCTURED = "End with your structured answer, in this shape. Prose is not a plan."
_FILE = "Write one JSON object in this shape to the file $TURNKEEP_RESULT. Prose is not a plan."
_IMPORTED = """\
## The person's own plan
Its todos are kept as they are. For each open one, give a todo with the same id and title, the \
outcome that it serves and, where a command can tell that it is done, a check. Add no todo unless \
one is missing. Outcomes that have a check are kept too. Put any other requirements, word for \
word, into your own outcomes."""
_EARLIER = """\
## Your earlier plan
Its tests are in this copy, and are still yours to change. Give the whole plan again, changed as \
the person says."""


def planner_prompt(decision: Decision, draft: Draft, *, structured: bool) -> str:
    work, turns = decision["work"], decision["budget"]["turns"]
    how = _HOW.format(
        channel=_STRUCTURED if structured else _FILE,
        turns_left=max(0, int((turns["limit"] or 0) - turns["spent"]) - 1),
    )
    blocks = [
        _TASK.format(objective=work["objective"]),
        *([f"{_IMPORTED}\n{_stated(draft.imported)}"] if draft.imported else []),
        *([f"{_EARLIER}\n{_stated(draft.plan)}"] if draft.plan else []),
        *_answers(work["answers"]),
        how if draft.questions else how + _MAY_ASK,
    ]
    return "\n\n".join(blocks) + "\n"


def _stated(plan: Proposal) -> str:
    entries = {"outcome": plan.terms.outcomes, "todo": plan.todos}
    stated = {
        kind: [without_blanks(converter.unstructure(entry)) for entry in listed]
        for kind, listed in entries.items()
    }
    for todo in stated["todo"]:  # A planner that repeated these keys would be refused.
        for key in ("status", "owner", "source"):
            if todo.pop(key, None) in ("done", "dropped", "deferred", "person"):
                todo["description"] = "It is not open to an agent, and needs no check."
    rest = {"stop": plan.terms.stop, "setup": plan.terms.proof.setup}
    return orjson.dumps(without_blanks(stated | rest)).decode()


def _answers(answers: Sequence[GateAnswer]) -> Iterator[str]:
    for each in answers:
        yield f"## The person's answer\nAsked: {each['question']}\nAnswered: {each['answer']}"
