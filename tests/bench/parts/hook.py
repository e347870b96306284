"""The hook, given a tool call of a conversation that has taken no turn, and `python -c pass`."""

import json

from bench.meter import median_ms
from bench.rows import Row

_FOREIGN = json.dumps(
    {
        "session_id": "someone-else",
        "hook_event_name": "PostToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "pytest -v"},
        "tool_response": "tests/test_export.py::test_header PASSED\n" * 100,
    }
)


def measure(bench):
    project = bench.project()
    project.json("next", env={"CODEX_SESSION_ID": "ours"})
    hook = ("hook", "--host", "codex", "--home", project.home, "--store", "sqlite")
    before, bare, hooks = project.snapshot(), [], []
    for _ in range(bench.size(51, 5)):
        bare.append(project.bare_python())
        hooks.append(project.measure(*hook, stdin=_FOREIGN.encode()))
    last = project.run(*hook, input=_FOREIGN)
    assert (last.stdout, last.stderr) == ("", "")  # Its errors, too, exit with 0.
    assert project.snapshot() == before

    yield Row("the hook on a payload that is not ours", median_ms(hooks), "ms")
    yield Row("the same, over python -c pass", median_ms(hooks) / median_ms(bare), "times", 2)
