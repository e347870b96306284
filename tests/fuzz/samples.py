"""Sound input of each kind, made up to use every field that a reader looks at."""

from support.planning import EXPORT, SUITE

GOAL = b'''# A comment
id = "fuzz"
objective = """
Work."""
stop = ["Do not publish."]
protect = ["tests/**", "!tests/[a-c]?.py"]
notify = 'true'

[budget]
turns = 4
tokens = 5_000
usd = 2.5
hours = 12
window = { hours = 5, turns = 3, usd = 1 }
allowance_percent = 80

[turn]
timeout = "60m"
check_timeout = "2h"
wait_deadline = "1d"
attempts = 2
patience = 3

[host]
name = "codex"
args = ["-x"]
prices = { input = 1.25, output = 10 }

[[outcome]]
id = "o"
requirements = ["One."]
check = "pytest -q 'tests/a.py'"
metric = { name = "ms", direction = "lower", target = 5 }

[[todo]]
id = "T001"
source = "T001"
title = "T001 Set up"
outcome = "o"
priority = 1

[[todo]]
title = "Second"
after = ["T001"]
status = "deferred"
'''

TIMES = [
    *(b"1h30m", b"in 2.5 days", b"1e3 ms", b"09:00", b"tomorrow 9am", b"Mar 3 2031 14:00 UTC+2"),
    *(b"2031-03-01T09:00:00.5+01:00", b"2031-03-01 09:00:00 +01:00 (CET)", b"Friday 25.12.2030"),
]

MARKDOWN_PLANS = {
    "markdown": b"# Plan\n\n## Part\n- [ ] One\n  note\n  - [x] Inner\n    ```\n    - [ ] no\n"
    b"    ```\n- plain\n  2. [ ] Two\n> - [?] Odd\n<!-- - [ ] hidden -->\n",
    "spec-kit": b"# Tasks\n- [ ] T001 Set up (depends on T004)\n- [x] T002 [P] [US1] Model\n"
    b"- [ ] T004.1 Part\n- [ ] T003 Join (depends on T001-T002, T004.1)\n- [ ] T004 First\n",
    "spec-kit-phases": b"## Phase 1: Setup\n- [ ] T001 One\n  - [ ] Part\n## Phase 2: US1\n"
    b"- [ ] T002 [P] Two (depends on T004)\n- [ ] T003 [P] Three\n## Phase 3: User Story 2\n"
    b"- [ ] T004 Four\n## Dependencies\n- **US2**: After US1\n## Success criteria\n- [ ] Quick\n",
    "loopx-gates": b"- [ ] One\n  <!-- loopx:todo todo_id=a task_class=user_gate global_gate=true "
    b"unblocks_todo_id=b -->\n- [ ] Two\n  <!-- loopx:todo todo_id=b "
    b"validation_command_argv=%5B%22make%22%5D -->\n",
    "ralph-plan": b"# Fix plan\n## High priority\n- [ ] One\n## Optional\n- [ ] Two\n",
    "ralph-stages": b"# Plan\n## Stage 1: One\n**Status**: Complete\n## Stage 2\nStatus: todo\n",
    "loopx-state": b'---\nobjective: "Work"\nadapter_id: x\n---\n# Active Goal State\n'
    b"## Non-goals\n- Deploy\n## User Todo\n- [-] [P1] One\n  <!-- loopx:todo todo_id=a "
    b"resume_when=todo_done:b note=a%20b -->\n- [ ] Two\n  <!-- loopx:todo todo_id=b "
    b"status=open validation_command=make%20test acceptance_criteria=Fine -->\n",
}

_STORY = {"id": "US-1", "title": "One", "priority": 1, "passes": False, "notes": "A note"}
_TASK = {"id": 1, "title": "One", "status": "pending", "priority": "high", "details": "How"}
_PART = {"id": 2, "description": "Part", "dependencies": [1, "2.1"], "testStrategy": "Try"}
JSON_PLANS = {
    "ralph-prd": {
        "project": "P",
        "userStories": [_STORY, _STORY | {"id": "US-2", "dependsOn": ["US-1"], "passes": True}],
    },
    "taskmaster": {
        "meta": {"projectName": "P"},
        "master": {"tasks": [_TASK | {"subtasks": [dict(_TASK), _PART]}, dict(_PART)]},
        "other": {"tasks": [_TASK | {"status": "cancelled"}]},
    },
    "loopx-acceptance": {
        "objective": "Work",
        "non_goals": ["Deploy"],
        "criteria": [{"id": "c", "description": "Fine", "validation_argv": ["make", "a b"]}],
    },
}
BEADS = [
    {"id": "a", "title": "One", "status": "open", "priority": 1, "comments": [{"text": "Hm"}]},
    {"id": "b", "title": "Two", "dependencies": [{"type": "parent-child", "depends_on_id": "a"}]},
    {"id": "c", "title": "Three", "dependencies": [{"type": "blocks", "depends_on_id": "b"}]},
    {"id": "d", "title": "Four", "dependencies": [{"type": "waits-for", "depends_on_id": "a"}]},
    {"id": "e", "title": "Five", "issue_type": "gate", "defer_until": "2031-03-01T09:00:00Z"},
    {"id": "f", "title": "Six", "status": "pinned", "parent": "e", "dependency_count": 1},
]
JSON_PLANS["beads-array"] = BEADS

JUNIT = b"""<?xml version="1.0" encoding="utf-8"?>
<testsuites>
<testsuite name="outer" tests="5">
<testcase classname="a.b" name="passes[1]"/>
<testcase classname="a.b" name="passes[1]"/>
<testcase name="fails"><failure message="No &amp; no">/project/a.py:1 <![CDATA[<x>]]></failure>
</testcase>
<testcase name="a.py"><error message="collection failure">&#233;</error></testcase>
<testsuite name="inner">
<testcase name="later" status="notrun"><skipped/></testcase>
</testsuite>
</testsuite>
</testsuites>
"""

REPORTS = [
    {
        "result": "progress",
        "note": "Split.",
        "usage": {"tokens": 5, "usd": 0.5},
        "todos": [
            {"title": "A", "id": "a", "check": "true", "outcome": "o", "priority": 1},
            {"title": "B", "after": ["a"]},
        ],
    },
    {"result": "wait", "until": "2031-03-01T09:00+01:00", "probe": "true"},
    {"result": "blocked", "question": "Which?"},
]

PLANNERS_REPORTS = [
    {
        "plan": {
            "outcome": [EXPORT | {"title": "Export"}, SUITE],
            "todo": [
                {"id": "a", "title": "A", "outcome": "export", "check": "pytest", "priority": 1},
                {"title": "B", "after": ["a"], "description": "Why", "acceptance": ["Fine"]},
            ],
            "stop": ["Do not publish."],
            "setup": "true",
        },
        "usage": {"tokens": 5, "usd": 0.5},
    },
    {"questions": [{"text": "Which?", "default": "This"}, {"text": "When?", "default": "Now"}]},
]
REVIEWED_GOAL = """
objective = "Work."
review = { rounds = 1 }
outcome = [{ id = "o", check = "true", requirements = ["One.", "Two."] }]
"""
_MET = [{"outcome": "o", "requirement": n, "met": True, "evidence": "a.py:1"} for n in (1, 2)]
REVIEWS = [
    {"verdicts": _MET, "findings": [], "usage": {"tokens": 5, "usd": 0.5}},
    {"verdicts": [_MET[0], _MET[1] | {"met": False}]},
    {"verdicts": _MET, "findings": [{"title": "A stub", "evidence": "a.py:2"}]},
]

THREAD = "01a2afff-08ea-73d2-ab79-cde48ca6368c"
_USAGE = {"input_tokens": 9, "cached_input_tokens": 2, "output_tokens": 3}
_MODELS = {"m": {"inputTokens": 9, "outputTokens": 3, "costUSD": 0.25}}
_CALL = {"type": "tool_use", "id": "u", "name": "Bash", "input": {"command": "ls"}}
_MESSAGE = {"id": "m", "usage": _USAGE, "content": [_CALL, {"type": "text", "text": "Hi"}]}
_WINDOW = {"used_percent": 100, "window_minutes": 300, "resets_at": 2_000_000_000}
_LIMIT = {"utilization": 0.9, "resetsAt": 2_000_000_000}
_ERROR = {"message": "No.", "codex_error_info": "usage_limit_exceeded"}

STREAMS = {
    "codex": [
        {"type": "thread.started", "thread_id": THREAD},
        {"type": "item.started", "item": {"command": "ls"}},
        {"type": "item.completed", "item": {"type": "file_change", "changes": [{"path": "a"}]}},
        {"type": "item.completed", "item": {"type": "agent_message", "text": '{"note":"x"}'}},
        {"type": "error", "message": "Reconnecting... 1/5 (unexpected status 401 No)"},
        {"type": "turn.completed", "usage": _USAGE},
    ],
    "claude": [
        {"type": "system", "subtype": "init", "session_id": THREAD},
        {"type": "stream_event", "event": {"type": "message_start", "message": _MESSAGE}},
        {"type": "assistant", "message": _MESSAGE},
        {"type": "system", "subtype": "api_retry", "error": "rate_limit", "attempt": 1},
        {"type": "system", "subtype": "permission_denied", "tool_use_id": "u"},
        {"type": "rate_limit_event", "rate_limit_info": _LIMIT | {"unifiedWindows": {"w": _LIMIT}}},
        {
            "type": "result",
            "is_error": False,
            "modelUsage": _MODELS,
            "structured_output": {"result": "done"},
            "permission_denials": [{"tool_name": "Bash", "tool_input": {"command": "ls"}}],
        },
    ],
}
FAILURES = {
    "codex": {"type": "event_msg", "payload": {"type": "task_complete", "error": _ERROR}},
    "claude": {"type": "result", "is_error": True, "api_error": "usage_limit_reached"},
}
TRANSCRIPTS = {
    "codex": [
        {"type": "session_meta", "payload": {"id": THREAD, "session_id": THREAD}},
        {"type": "token_usage_record", "payload": {"response_id": "r", "usage": _USAGE}},
        {"type": "event_msg", "payload": {"rate_limits": {"primary": _WINDOW}}},
        {"type": "response_item", "payload": {"type": "a_call_output", "output": [{"text": "x"}]}},
        {"type": "compacted"},
    ],
    "claude": [
        {"type": "assistant", "timestamp": "1", "message": _MESSAGE},
        {"type": "system", "subtype": "compact_boundary"},
        {"type": "cost-state", "modelUsage": _MODELS},
    ],
}

ACP_AGENTS = ("opencode", "gemini", "qwen")
_STATED = {"inputTokens": 9, "cachedReadTokens": 2, "outputTokens": 3, "totalTokens": 12}
_TOOL_CALL = {
    "toolCallId": "c",
    "kind": "execute",
    "title": "make",
    "rawInput": {"command": "make 2>&1 && make 'a b'", "cwd": "src", "files": [{"path": "~"}]},
    "locations": [{"path": "a"}],
    "content": [{"content": {"text": "Made."}}],
}
_UPDATES = [
    {
        "sessionUpdate": "agent_thought_chunk",
        "content": {"text": "[Retry 1/9] x. Retrying in 1s..."},
    },
    {"sessionUpdate": "tool_call", "status": "completed", **_TOOL_CALL},
    {"sessionUpdate": "usage_update", "cost": {"amount": 0.5, "currency": "USD"}},
    {
        "sessionUpdate": "agent_message_chunk",
        "content": {"text": "{}"},
        "_meta": {"usage": _STATED},
    },
]
ACP_STREAM = [
    {"id": 1, "result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}},
    {"id": 2, "result": {"sessionId": "s", "modes": {"currentModeId": "default"}}},
    {
        "id": 1,
        "method": "session/request_permission",
        "params": {"toolCall": _TOOL_CALL, "options": [{"optionId": "y", "kind": "allow_once"}]},
    },
    *({"method": "session/update", "params": {"update": update}} for update in _UPDATES),
]
ACP_ENDS = [
    {"id": 3, "result": {"stopReason": "end_turn", "usage": _STATED}},
    {"id": 3, "error": {"code": -32603, "message": "Internal error", "data": {"details": "429 x"}}},
]
_EVENTS = [
    {"event.name": "qwen-code.api_response", "input_token_count": 9, "total_token_count": 12},
    {"event.name": "qwen-code.api_error", "error_message": "Busy", "status_code": 429},
]
ACP_RECORDS = {
    "tmp/p/chats/session-1-s.jsonl": [{"id": "a", "timestamp": "2", "tokens": {"input": 9}}],
    "projects/p/chats/s.jsonl": [
        {"uuid": "a", "timestamp": "2", "systemPayload": {"uiEvent": event}} for event in _EVENTS
    ],
}
