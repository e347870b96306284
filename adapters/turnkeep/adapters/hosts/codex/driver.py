"""The Codex CLI as the host. Its stream has no usage until the end, so we follow its transcript."""

import os
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from turnkeep.adapters.hosts.agent_host import AgentHost
from turnkeep.adapters.hosts.codex.settings import setting
from turnkeep.adapters.hosts.codex.transcript import CodexTranscript, codex_tokens
from turnkeep.adapters.hosts.endings import api_failure, at_usage_limit, out_of_credit
from turnkeep.adapters.hosts.event_observer import SIGNED_OUT_AFTER, EventObserver, Grace
from turnkeep.adapters.hosts.lines import Lines
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.hosts.report_schema import report_schema
from turnkeep.adapters.processes.output import Output
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.ports.host import Ending, HostTraits, RunHost

_LEAST_PERMISSION = ("--sandbox", "workspace-write", "--config", 'approval_policy="never"')
_PERMISSION_OPTIONS = (
    "-s",
    "--sandbox",
    "sandbox_mode",
    "--approve-for-me",
    "--dangerously-bypass-approvals-and-sandbox",
    "--yolo",
)
_ANY_FOLDER = "--skip-git-repo-check"
_SIGN_IN = "Sign in with `codex login`, or set a valid API key."
_STATUS_OF_ERROR = {"unauthorized": 401, "internal_server_error": 500, "server_overloaded": 503}

# These read Codex's own errors, never what the agent or its tools wrote.
_STATUS = re.compile(r"(?:unexpected status|exceeded retry limit, last status:) (\d{3})")
_RETRY_AFTER_401 = re.compile(r"Reconnecting\.\.\. (\d{1,9})/\d+ \(unexpected status 401")
_REJECTED = re.compile(r'\S+ ERROR codex_core::tools::router: (?>.*?Rejected\(\\")(.*?)\\"\)')
_RETRY = re.compile(r"Reconnecting\.\.\. ")
_DOWN = re.compile(
    r"stream disconnected|Connection failed|Error while reading the server|request timed out"
)
_NO_CREDIT = re.compile(r"Quota exceeded|Your workspace is out of credits|You hit your spend cap")
_AT_LIMIT = re.compile(r"You.ve hit your usage limit")
_OVERFLOW = "Codex ran out of room in the model's context window"
_NO_SUCH_THREAD = "no rollout found for thread id"


class CodexHost(AgentHost):
    name = "codex"
    package = "@openai/codex"
    tested_version = "0.177.3"
    reports_usd = False

    def inspect(self) -> HostTraits:
        traits = super().inspect()
        self._require_writing(None)
        return traits._replace(takes_allow=False)

    def require_sign_in(self) -> None:
        """Its status command knows only of a login, and not of another provider or a key."""
        provider = self._setting("model_provider", None)
        if (provider and provider[1] != "openai") or self._chosen("model_provider", "--oss"):
            return
        if "CODEX_API_KEY" not in self._environment:
            self._require_status("codex login status", _SIGN_IN)

    def _require_writing(self, root: str | None) -> None:
        """Our own arguments would outrank a person's read-only sandbox."""
        found = None if self._chosen(*_PERMISSION_OPTIONS) else self._setting("sandbox_mode", root)
        if found and found[1] == "read-only":
            raise HostUnavailable(
                "host_read_only",
                f'{found[0]} sets sandbox_mode = "read-only", and a turn must write files.',
                'To let it, for this goal alone, add args = ["--sandbox", "workspace-write"] to '
                "Codex's table in the goal file, and apply.",
            )

    def _setting(self, key: str, root: str | None) -> tuple[Path, object] | None:
        own = Path(self._own_folder("CODEX_HOME", root or os.curdir))
        return setting(key, own, Path(root) if root else None, self._args)

    def _memo(self, run: RunHost) -> Mapping[str, Any]:
        sessions = Path(self._own_folder("CODEX_HOME", run.root), "sessions")
        sizes = CodexTranscript(sessions, run.resume).sizes() if run.resume else {}
        return {"sessions": str(sessions), "resume": run.resume, "sizes": sizes}

    def _argv(self, run: RunHost, record: CallRecord) -> Sequence[str]:
        self._require_writing(run.root)
        schema = Path(record.scratch, "schema.json")
        schema.write_bytes(report_schema(run.role, strict=True))
        return [
            *("codex", "exec"),
            *(() if self._chosen(*_PERMISSION_OPTIONS) else _LEAST_PERMISSION),
            *self._args,
            *(() if self._chosen(_ANY_FOLDER) else [_ANY_FOLDER]),
            *("--json", "--output-schema", str(schema)),
            # The sandbox must come before `resume`, or it turns read-only.
            *(["resume", run.resume] if run.resume else ()),
            "-",
        ]

    def _observer(self, record: CallRecord, output: Output) -> EventObserver:
        return _CodexObserver(record, output, self.grace)


class _CodexObserver(EventObserver):
    def __init__(self, record: CallRecord, output: Output, grace: Grace) -> None:
        super().__init__(record, output, grace)
        self._memo = record.memo
        self._errors = Lines()
        self._transcript: CodexTranscript | None = None
        self._last_message: object = None
        self._completed = False
        self._error: str | None = None

    def hear_errors(self, chunk: bytes) -> None:
        super().hear_errors(chunk)
        for line in self._errors.feed(chunk):
            if rejected := _REJECTED.match(line.decode(errors="replace")):
                self._deny(rejected[1])

    def _take(self, event: Mapping[str, object]) -> None:
        if event.get("type") != "error":
            self._cut_off = None
        if event.get("type") in ("turn.completed", "turn.failed"):
            self._result_at = time.monotonic()
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self._begin(thread)
            case {"type": "item.started", "item": {"command": str(command)}}:
                self._say(f"$ {command}")
            case {"type": "item.completed", "item": dict(item)}:
                self._take_item(item)
            case {"type": "error", "message": str(message)}:
                self._take_error(message)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self._error = message
            case {"type": "turn.completed"}:
                self._completed = True
                # On resume, this total covers the earlier calls too.
                if isinstance(usage := event.get("usage"), dict) and not self._memo["resume"]:
                    self._meter(codex_tokens(usage))

    def _begin(self, thread: str) -> None:
        self._began = True
        if self._memo["resume"] in (None, thread):
            self._news = self._news._replace(conversation=thread)
        else:
            self._end(Ending("conversation_lost", "Codex began a new conversation instead."))

    def _take_item(self, item: Mapping[str, object]) -> None:
        match item:
            case {"type": "agent_message", "text": str(text)}:
                self._last_message = text
                self._say(text)
            case {"type": "command_execution", "status": "declined", "command": str(command)}:
                self._deny(command)
            case {"type": "file_change", "changes": list(changes)}:
                paths = [str(each.get("path")) for each in changes if isinstance(each, dict)]
                self._say(f"Edit: {', '.join(paths)}")
            case {"aggregated_output": str(text)} | {"type": "error", "message": str(text)} if text:
                self._say(text)

    def _take_error(self, message: str) -> None:
        self._say(message)
        if _RETRY.match(message) and _DOWN.search(message):
            self._retrying(message)
        if (retry := _RETRY_AFTER_401.match(message)) and int(retry[1]) >= SIGNED_OUT_AFTER:
            cause = message.partition("(")[2].removesuffix(")")
            self._end(api_failure(401, cause, _SIGN_IN))

    def _read_transcript(self) -> None:
        if self._transcript is None:
            if not (thread := self._news.conversation or self._memo["resume"]):
                return
            sessions = Path(self._memo["sessions"])
            self._transcript = CodexTranscript(sessions, thread, self._memo["sizes"])
        before = self._transcript.tokens
        self._transcript.refresh()
        if self._transcript.tokens != before:
            self._cut_off = None
        self._meter(self._transcript.tokens)
        self._allow(self._transcript.allowances.values())
        if self._transcript.compacted:
            self._news = self._news._replace(compacted=True)

    def _stated_ending(self) -> Ending | None:
        completion = self._transcript.completion if self._transcript else None
        match completion:
            case {"error": {"message": str(message)} as error}:
                return self._failure(message, error.get("codex_error_info"))
        if self._error is not None:
            return self._failure(self._error, None)
        if self._completed:
            return Ending("finished", report=_report(self._last_message))
        if completion is not None:
            return Ending("finished", report=_report(completion.get("last_agent_message")))
        if not self._began and _NO_SUCH_THREAD in self._output.tail():
            return Ending("conversation_lost", "Codex no longer has the conversation.")
        return None

    def _failure(self, message: str, kind: object) -> Ending:
        # Codex gives an empty account the same type as a subscription's limit.
        if _NO_CREDIT.match(message):
            return out_of_credit(message)
        if kind == "usage_limit_exceeded" or _AT_LIMIT.match(message):
            full = [each for each in self._news.allowances if each.used_percent >= 100]
            resets_at = max((each.resets_at for each in full if each.resets_at), default=None)
            return at_usage_limit(message, resets_at)
        if kind == "context_window_exceeded" or message.startswith(_OVERFLOW):
            return Ending("context_overflow", message)
        if message.startswith("Missing environment variable"):
            return Ending("unavailable", message, fix=_SIGN_IN)
        if (status := _http_status(message, kind)) is None and _DOWN.match(message):
            return Ending("down", message)
        return api_failure(status, message, _SIGN_IN)


def _http_status(message: str, kind: object) -> int | None:
    match list(kind.values()) if isinstance(kind, dict) else kind:
        case [{"http_status_code": int(status)}]:
            return status
        case str(name) if name in _STATUS_OF_ERROR:
            return _STATUS_OF_ERROR[name]
    if message.startswith("{"):  # It passes on the body of a bad request, and nothing else.
        return 400
    return int(found[1]) if (found := _STATUS.match(message)) else None


def _report(last_message: object) -> bytes | None:
    """Codex does not hold the model to the schema, and prose is no report."""
    if isinstance(last_message, str) and last_message.lstrip().startswith("{"):
        return last_message.encode()
    return None
