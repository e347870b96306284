"""Claude Code as the host.

Usage has three sources, and each can lag: the stream's messages (at once, but without a subagent's
output), the transcript (also after a crash), and the final result (complete, but only at the end).
"""

import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
from attrs import evolve

from turnkeep.adapters.hosts.agent_host import AgentHost
from turnkeep.adapters.hosts.claude.permissions import allowing, entry_for
from turnkeep.adapters.hosts.claude.transcript import (
    ClaudeTranscript,
    message_tokens,
    model_totals,
)
from turnkeep.adapters.hosts.endings import api_failure, at_usage_limit, out_of_credit
from turnkeep.adapters.hosts.event_observer import SIGNED_OUT_AFTER, EventObserver, Grace
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.hosts.report_schema import report_schema
from turnkeep.adapters.hosts.tokens import beyond, count, highest, is_amount, total
from turnkeep.adapters.processes.output import Output
from turnkeep.core.ports.host import Allowance, Ending, RunHost, Tokens

_PERMISSION_OPTIONS = ("--permission-mode", "--dangerously-skip-permissions")
_SIGN_IN = "Start `claude` and sign in with /login, or set a valid ANTHROPIC_API_KEY."
_STATUS_OF_ERROR = {
    "authentication_failed": 401,
    "model_not_found": 404,
    "rate_limit": 429,
    "server_error": 500,
}
_LEAST_USD = 1e-6
"""The host refuses a cap of nothing."""


class ClaudeHost(AgentHost):
    name = "claude"
    package = "@anthropic-ai/claude-code"
    tested_version = "2.1.358"
    reports_usd = True

    def require_sign_in(self) -> None:
        self._require_status("claude auth status", _SIGN_IN)

    def start(self, goal: str, run: RunHost) -> None:
        """The agent may not expand a variable, so it is told the path."""
        where = f"$TURNKEEP_CAPTURE is {run.capture}\n" if run.capture else ""
        super().start(goal, evolve(run, prompt=run.prompt + where))

    def _memo(self, run: RunHost) -> Mapping[str, Any]:
        # We name a new conversation ourselves, so its usage can be found whenever we are killed.
        memo: dict[str, Any] = {
            "projects": str(Path(self._own_folder("CLAUDE_CONFIG_DIR", run.root), "projects")),
            "session": run.resume or str(uuid.uuid4()),
            "capped": run.usd_left is not None,
        }
        if run.resume and (earlier := _find_transcript(memo)):
            earlier.refresh()
            memo["before"] = [list(earlier.tokens), earlier.usd, earlier.compactions]
        return memo

    def _argv(self, run: RunHost, record: CallRecord) -> Sequence[str]:
        cap = None if run.usd_left is None else f"{max(run.usd_left, _LEAST_USD):.6f}"
        return [
            "claude",
            *allowing(run.checks, run.allow, run.capture),
            *(() if self._chosen(*_PERMISSION_OPTIONS) else ["--permission-mode", "acceptEdits"]),
            "--print",
            *self._args,
            *("--output-format", "stream-json", "--verbose", "--include-partial-messages"),
            *("--json-schema", report_schema(run.role, strict=False).decode()),
            *("--resume" if run.resume else "--session-id", record.memo["session"]),
            *(["--max-budget-usd", cap] if cap else ()),
        ]

    def _observer(self, record: CallRecord, output: Output) -> EventObserver:
        return _ClaudeObserver(record, output, self.grace)


class _ClaudeObserver(EventObserver):
    def __init__(self, record: CallRecord, output: Output, grace: Grace) -> None:
        super().__init__(record, output, grace)
        self._memo = record.memo
        self._transcript: ClaudeTranscript | None = None
        self._messages: dict[str, Tokens] = {}
        self._streamed = Tokens()
        self._streaming = ""
        self._tool_calls: dict[object, str] = {}
        self._settled: tuple[Tokens, float] = Tokens(), 0.0
        self._result: Mapping[str, Any] | None = None
        self._report: bytes | None = None
        self._error = ""
        self._limit: Mapping[str, Any] = {}

    def _take(self, event: Mapping[str, object]) -> None:
        if event.get("type") in ("stream_event", "assistant", "user"):
            self._cut_off = self._result_at = None
        match event:
            case {"type": "system"}:
                self._take_system(event)
            case {"type": "stream_event", "event": {"type": "message_start", "message": dict(new)}}:
                self._streaming = str(new.get("id"))
                self._count(self._streaming, new.get("usage"))
            case {"type": "stream_event", "event": {"type": "message_delta", "usage": usage}}:
                self._count(str(event.get("api_message_id", self._streaming)), usage)
            case {"type": "assistant", "message": dict(message)}:
                self._count(str(message.get("id")), message.get("usage"))
                self._show(message.get("content"))
                if not event.get("parent_tool_use_id"):
                    self._error = str(event.get("error", ""))
                    self._result = None  # A background task can wake the agent after a result.
            case {"type": "user", "message": {"content": content}}:
                self._show(content)
            case {"type": "rate_limit_event", "rate_limit_info": dict(limit)}:
                self._limit = limit
                self._allow(_allowances(limit))
            case {"type": "result"}:
                self._take_result(event)

    def _take_system(self, event: Mapping[str, object]) -> None:
        match event:
            case {"subtype": "init", "session_id": str(session)}:
                self._began = True
                self._news = self._news._replace(conversation=session)
            case {"subtype": "compact_boundary"} if not event.get("parent_tool_use_id"):
                self._news = self._news._replace(compacted=True)
            case {"subtype": "permission_denied", "tool_use_id": str(key)}:
                self._deny(self._tool_calls.get(key) or str(event.get("tool_name")))
            case {"subtype": "api_retry", "error": str(error), "attempt": int(attempt)}:
                self._say(f"Retry {attempt} after an error: {error}")
                if error in ("unknown", "server_error"):
                    self._retrying(f"Claude Code gets no answer from its provider ({error}).")
                if error == "authentication_failed" and attempt >= SIGNED_OUT_AFTER:
                    self._end(api_failure(401, "Claude Code's credentials were refused.", _SIGN_IN))

    def _take_result(self, result: Mapping[str, Any]) -> None:
        self._result, self._result_at = result, time.monotonic()
        if (report := result.get("structured_output")) is not None:
            self._report = orjson.dumps(report)
        match result:
            case {"model_usage_since_last_result": dict(models)}:
                tokens, usd = model_totals(models)
                self._settled = total([self._settled[0], tokens]), self._settled[1] + usd
            case {"modelUsage": dict(models)} if "before" not in self._memo:
                self._settled = model_totals(models)
        self._meter(*self._settled)
        denials = result.get("permission_denials")
        for denial in denials if isinstance(denials, list) else ():
            if isinstance(denial, dict):
                self._deny(entry_for(denial.get("tool_name"), denial.get("tool_input")))

    def _count(self, message: str, usage: object) -> None:
        if isinstance(usage, dict):
            known = self._messages.get(message, Tokens())
            self._messages[message] = highest(known, message_tokens(usage))
            self._streamed = total([self._streamed, beyond(self._messages[message], known)])
            self._meter(self._streamed)

    def _show(self, content: object) -> None:
        for block in content if isinstance(content, list) else ():
            match block:
                case {"type": "tool_use", "id": str(key), "name": name, "input": arguments}:
                    self._tool_calls[key] = entry_for(name, arguments)
                    self._say(_describe(name, arguments))
                case {"type": "text", "text": str(text)} | {"content": str(text)} if text:
                    self._say(text)

    def _read_transcript(self) -> None:
        self._transcript = self._transcript or _find_transcript(self._memo)
        if (transcript := self._transcript) is None:
            return
        transcript.refresh()
        tokens, usd, compactions = self._memo.get("before", ((), 0.0, 0))
        self._meter(beyond(transcript.tokens, Tokens(*tokens)), transcript.usd - usd)
        if transcript.compactions > compactions:
            self._news = self._news._replace(compacted=True)

    def _stated_ending(self) -> Ending | None:
        if (result := self._result) is None:
            return None
        # The subtype of a failure may still be `success`.
        if not result.get("is_error"):
            return Ending("finished", report=self._report)
        message = _cause(result)
        match result:
            case {"startup_failure_reason": "resume_target_not_found"}:
                return Ending("conversation_lost", message)
            case {"subtype": "error_max_budget_usd"} if self._memo["capped"]:
                return Ending("over_budget", message)
            case {"api_error": "usage_limit_reached"}:
                return at_usage_limit(message, count(self._limit, "resetsAt") or None)
            case {"api_error": "connection_failed" | "unexpected_response"}:
                return Ending("down", message)
            case {"terminal_reason": "prompt_too_long" | "blocking_limit"}:
                return Ending("context_overflow", message)
            case {"startup_failure_reason": str()}:
                return Ending("unavailable", message, fix="Check Claude Code's own configuration.")
        if self._error == "billing_error":
            return out_of_credit(message)
        status = count(result, "api_error_status") or _STATUS_OF_ERROR.get(self._error)
        return api_failure(status, message, _SIGN_IN)


def _find_transcript(memo: Mapping[str, Any]) -> ClaudeTranscript | None:
    for project in Path(memo["projects"]).glob("*"):
        if os.path.isfile(path := project / f"{memo['session']}.jsonl"):
            return ClaudeTranscript(path)
    return None


def _allowances(limit: Mapping[str, Any]) -> Iterator[Allowance]:
    windows = limit.get("unifiedWindows")
    for name, window in windows.items() if isinstance(windows, dict) else ():
        match window:
            case {"utilization": share} if is_amount(share):
                yield Allowance(name, round(share * 100, 2), count(window, "resetsAt") or None)


def _describe(tool: object, arguments: object) -> str:
    match arguments:
        case {"command": subject} | {"file_path": subject} | {"url": subject}:
            return f"{tool}: {subject}"
    return str(tool)


def _cause(result: Mapping[str, Any]) -> str:
    match result:
        case {"errors": [str(cause), *_]} | {"result": str(cause)} if cause:
            return cause
    return f"Claude Code failed: {result.get('terminal_reason') or result.get('subtype')}."
