"""The drivers on streams and transcripts that a stand-in plays, for what is hard to provoke."""

import json
import os

import pytest

from support.processes import eventually
from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import host_named
from turnkeep.adapters.hosts.claude.driver import ClaudeHost
from turnkeep.adapters.hosts.codex.driver import CodexHost
from turnkeep.adapters.hosts.detection import installed_hosts
from turnkeep.adapters.hosts.lines import MAX_LINE_BYTES, Lines
from turnkeep.adapters.hosts.report_schema import report_schema
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import CallId, RunHost
from turnkeep.core.rules.hosts.reports import MAX_REPORT_BYTES, read_report

CALL = CallId("t1", 1)
THREAD = "01a2afff-08ea-73d2-ab79-cde48ca6368c"  # Made on 26 December 2026.
SECRET = "made-up-value-1234"
DRIVERS = {"codex": CodexHost, "claude": ClaudeHost}
BEGUN = {
    "codex": {"type": "thread.started", "thread_id": THREAD},
    "claude": {"type": "system", "subtype": "init", "session_id": THREAD},
}
SUCCEEDED = {
    "codex": {"type": "turn.completed", "usage": {"input_tokens": 0, "output_tokens": 0}},
    "claude": {"type": "result", "is_error": False, "modelUsage": {}, "total_cost_usd": 0},
}
both = pytest.mark.parametrize("name", DRIVERS)


def write(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        for record in records:
            file.write(record if isinstance(record, bytes) else f"{json.dumps(record)}\n".encode())
    return path


def stand_in(folder, name, script):
    write(folder / "bin" / name, f"#!/bin/sh\n{script}\n".encode()).chmod(0o700)
    environment = {"HOME": str(folder), "PATH": f"{folder}/bin:{os.defpath}", "API_KEY": SECRET}
    return DRIVERS[name](Home(folder / "state"), environment)


def play(folder, name, *events, status=0, before=":", **fields):
    write(folder / "stream", BEGUN[name], *events)
    host = stand_in(folder, name, f"{before}; cat stream; exit {status}")
    host.start("goal", RunHost(CALL, "todo", "agent", str(folder), "Work.", "", **fields))
    eventually(lambda: host.wait("goal", CALL, 5).ending)
    return host.end("goal", CALL)


def rollout(folder, thread, *records, session=THREAD, day="2026/12/26"):
    head = {"type": "session_meta", "payload": {"id": thread, "session_id": session}}
    return write(folder / ".codex/sessions" / day / f"rollout-{thread}.jsonl", head, *records)


def response(key, thread, tokens):
    usage = {"input_tokens": tokens * 3, "cached_input_tokens": tokens * 2, "output_tokens": 1}
    payload = {"response_id": key, "thread_id": thread, "usage": usage}
    return {"type": "token_usage_record", "payload": payload}


def codex_event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind, **fields}}


def message(key, tokens, output=1, when="01"):
    usage = {"input_tokens": tokens, "cache_creation_input_tokens": tokens, "output_tokens": output}
    return {"type": "assistant", "timestamp": when, "message": {"id": key, "usage": usage}}


def models(tokens, output):
    return {"model": {"inputTokens": tokens, "outputTokens": output, "costUSD": 0.25}}


@both
def test_a_missing_host_is_refused_with_its_fix(tmp_path, name):
    environment = {"PATH": str(tmp_path)}
    assert installed_hosts(environment) == []
    with pytest.raises(HostUnavailable, match="npm install"):
        DRIVERS[name](Home(tmp_path), environment).inspect()


@both
def test_an_untested_version_is_only_a_warning(tmp_path, name):
    (warning,) = stand_in(tmp_path, name, "echo version 99.1.0").inspect().warnings
    assert "99.1.0 is untested" in warning
    assert installed_hosts({"PATH": str(tmp_path / "bin")}) == [name]


@both
def test_unknown_events_are_ignored_and_no_usage_is_not_zero(tmp_path, name):
    kinds = ["new", "system", "assistant", "user", "stream_event", "item.completed", "error"]
    fields = ["message", "item", "event", "usage", "subtype"]
    odd = [
        {"type": kind, **dict.fromkeys(fields, value)} for kind in kinds for value in (1, [], {})
    ]
    last = json.dumps(SUCCEEDED[name]).encode()
    news = play(tmp_path, name, *odd, b"[1]\n\n\xff not JSON\n", last)
    assert (news.ending.kind, news.tokens, news.usd) == ("finished", None, None)
    assert news.conversation == THREAD


@both
def test_a_crash_in_mid_conversation_is_a_failure(tmp_path, name):
    ending = play(tmp_path, name, status=3, before="echo Out of memory >&2").ending
    assert ending.kind == "failed"
    assert "Out of memory" in ending.detail


@both
@pytest.mark.parametrize("room", [2000, 2100])
def test_no_cut_leaves_half_a_secret(tmp_path, name, room):
    command, error = (f"{'x' * (length - 10)} {SECRET}" for length in (300, room))
    declined = {"type": "command_execution", "status": "declined", "command": command}
    denial = {"tool_name": "Bash", "tool_input": {"command": command}}
    events = {
        "codex": [
            {"type": "item.completed", "item": declined},
            {"type": "turn.failed", "error": {"message": error}},
        ],
        "claude": [
            {"type": "result", "is_error": True, "result": error, "permission_denials": [denial]}
        ],
    }
    news = play(tmp_path, name, *events[name], status=1)
    assert news.denied[0].endswith("[masked]")
    assert news.ending.detail.endswith("[masked]")
    assert not any(SECRET[:9] in it.read_text() for it in tmp_path.glob("state/logs/*/*/*"))


def test_a_report_that_is_too_large_is_refused_and_not_kept(tmp_path):
    report = {"result": "done", "note": f"{SECRET} {'x' * MAX_REPORT_BYTES}"}
    news = play(tmp_path, "claude", SUCCEEDED["claude"] | {"structured_output": report})
    assert "larger than the limit" in read_report(news.ending.report).failure().message
    assert not any(SECRET in it.read_text() for it in tmp_path.glob("state/logs/*/*/*"))


def test_half_an_emoji_costs_no_report(tmp_path):
    report = {"result": "blocked", "question": "\U0001f600 \\ud83d \ud83d"}
    news = play(tmp_path, "claude", SUCCEEDED["claude"] | {"structured_output": report})
    assert json.loads(news.ending.report)["question"] == "\U0001f600 \\ud83d \ufffd"


def test_an_endless_line_is_cut_and_costs_no_other():
    lines = Lines()
    assert [lines.feed(b"x" * MAX_LINE_BYTES) for _ in range(2)] == [[], []]
    assert list(map(len, lines.feed(b"x\nnext\nla"))) == [MAX_LINE_BYTES, 4]
    assert lines.feed(b"st\n") == [b"last"]


def test_a_strict_schema_requires_every_field_and_lets_all_but_the_first_be_null():
    strict, loose = (json.loads(report_schema(strict=each)) for each in (True, False))
    for record in (strict, strict["properties"]["todos"]["items"]):
        first, *others = record["properties"].values()
        assert record["required"] == list(record["properties"])
        assert first["type"] == "string"
        assert all("null" in field["type"] for field in others)
    assert loose["required"] == ["result"]


def test_codex_without_a_transcript_is_metered_from_its_last_event(tmp_path):
    usage = {"input_tokens": 27, "cached_input_tokens": 14, "output_tokens": 7}
    assert play(tmp_path, "codex", {"type": "turn.completed", "usage": usage}).tokens == (13, 14, 7)


def test_one_refusal_of_a_token_that_is_then_renewed_ends_nothing(tmp_path):
    retries = {
        "codex": {"type": "error", "message": "Reconnecting... 1/5 (unexpected status 401 No)"},
        "claude": {
            "type": "system",
            "subtype": "api_retry",
            "attempt": 1,
            "error": "authentication_failed",
        },
    }
    for name, retry in retries.items():
        assert play(tmp_path / name, name, retry, SUCCEEDED[name]).ending.kind == "finished"


def test_codex_waits_for_the_last_of_its_full_windows(tmp_path):
    limits = {
        "primary": {"used_percent": 100, "window_minutes": 300, "resets_at": 1000},
        "secondary": {"used_percent": 100.0, "window_minutes": 10_080, "resets_at": 9000},
    }
    error = {"message": "Try again at 3:46 PM.", "codex_error_info": "usage_limit_exceeded"}
    records = (
        codex_event("token_count", rate_limits=limits),
        codex_event("task_complete", error=error),
    )
    rollout(tmp_path, THREAD, *records)
    ending = play(tmp_path, "codex", status=1).ending
    assert (ending.kind, ending.resets_at) == ("usage_limit", 9000)


def test_a_resumed_codex_does_not_inherit_the_ending_of_its_last_call(tmp_path):
    error = {"message": "Limit.", "codex_error_info": "usage_limit_exceeded"}
    rollout(tmp_path, THREAD, response("a", THREAD, 5), codex_event("task_complete", error=error))
    news = play(tmp_path, "codex", SUCCEEDED["codex"], resume=THREAD)
    assert (news.ending.kind, news.tokens) == ("finished", None)


def test_a_codex_that_begins_another_thread_has_lost_the_conversation(tmp_path):
    assert play(tmp_path, "codex", resume="another").ending.kind == "conversation_lost"


def test_a_leftover_codex_that_had_finished_keeps_its_report(tmp_path):
    write(tmp_path / "stream", BEGUN["codex"])
    dead = stand_in(tmp_path, "codex", "cat stream; sleep 60")
    dead.start("goal", RunHost(CALL, "todo", "agent", str(tmp_path), "Work.", ""))
    eventually(lambda: dead.wait("goal", CALL, 5).conversation)
    completion = codex_event("task_complete", last_agent_message='{"result":"progress"}')
    rollout(tmp_path, THREAD, response("a", THREAD, 5), completion)
    news = CodexHost(Home(tmp_path / "state"), {}).end("goal", CALL)
    assert (news.ending.kind, news.ending.report) == ("finished", b'{"result":"progress"}')
    assert news.tokens == (5, 10, 1)
    dead.close()


def test_codex_usage_counts_later_subagents_but_no_copy_and_no_stranger(tmp_path):
    first = response("a", THREAD, 1)
    main = rollout(tmp_path, THREAD, first, first, b'{"type":"token_usage_record","payl')
    rollout(tmp_path, "fork", first, response("b", "fork", 10), day="2027/01/01")
    rollout(tmp_path, "other", response("c", "other", 100), session="other")
    assert host_named("codex").hooks().usage(main) == (11, 22, 2)


def test_claude_counts_a_message_once_at_its_final_size(tmp_path):
    def partial(kind, **fields):
        return {"type": "stream_event", "event": {"type": kind, **fields}}

    start = partial("message_start", message=message("a", 5)["message"])
    delta = partial("message_delta", usage={"output_tokens": 40})
    news = play(tmp_path, "claude", start, message("a", 5), delta, message("a", 5), status=137)
    assert (news.tokens, news.usd) == ((10, 0, 40), None)


def test_claude_adds_up_several_results(tmp_path):
    result = {**SUCCEEDED["claude"], "model_usage_since_last_result": models(10, 2)}
    news = play(tmp_path, "claude", result, result)
    assert (news.tokens, news.usd) == ((20, 0, 4), 0.5)


def test_a_cap_of_the_persons_own_is_not_the_goals_budget(tmp_path):
    result = {"type": "result", "is_error": True, "subtype": "error_max_budget_usd"}
    assert play(tmp_path, "claude", result, status=1).ending.kind == "failed"


def test_claude_usage_counts_what_only_the_exit_totals_show_once(tmp_path):
    main = write(tmp_path / "s.jsonl", message("a", 5), message("a", 5, output=3))
    write(tmp_path / "s/subagents/agent-1.jsonl", message("b", 10, when="02"))
    assert host_named("claude").hooks().usage(main) == (30, 0, 4)
    write(main, {"type": "cost-state", "modelUsage": models(1030, 14)})
    assert host_named("claude").hooks().usage(main) == (1030, 0, 14)
    write(main, message("c", 1, when="03"))
    assert host_named("claude").hooks().usage(main) == (1032, 0, 15)


@both
def test_a_missing_or_empty_transcript_has_no_usage(tmp_path, name):
    assert host_named(name).hooks().usage(tmp_path / "missing.jsonl") is None
    assert (
        host_named(name).hooks().usage(str(write(tmp_path / "empty.jsonl", b'\xff "usage"\n')))
        is None
    )
