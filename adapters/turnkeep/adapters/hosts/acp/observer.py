"""What is known of a call from the agent's updates and records, whoever began the call."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from turnkeep.adapters.hosts.acp.dialect import Dialect, stated_tokens
from turnkeep.adapters.hosts.acp.tool_calls import ToolCall
from turnkeep.adapters.hosts.event_observer import EventObserver
from turnkeep.adapters.hosts.lines import MAX_LINE_BYTES, Lines, parsed
from turnkeep.adapters.hosts.process_host import exit_detail, read_result
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.hosts.tokens import is_amount, total
from turnkeep.adapters.processes.output import Output
from turnkeep.core.ports.host import Ending, HostNews, Tokens
from turnkeep.core.rules.hosts.reports import MAX_REPORT_BYTES

_MAX_TOOL_CALLS = 1000
_NOT_RUN = (126, 127)


class AcpObserver(EventObserver):
    """Says nothing to the agent, so it also serves for a call whose client has died."""

    def __init__(self, record: CallRecord, output: Output, dialect: Dialect) -> None:
        super().__init__(record, output)
        self._dialect = dialect
        self._resumed: str | None = record.memo["resume"]
        self._scratch = record.scratch
        self._error_lines = Lines()
        self._tool_calls: dict[str, ToolCall] = {}
        self._message = ""
        """What the agent has said since its last tool call."""
        self._mid_line = False
        self._stated = Tokens()
        self._cost_before: float | None = None if self._resumed else 0.0

    def hear(self, chunk: bytes) -> None:
        for line in self._events.feed(chunk):
            if len(line) >= MAX_LINE_BYTES:
                self._take_overlong(line)
            elif message := parsed(line):
                self._take(message)
            elif line.strip():
                self._say(line.decode(errors="replace"))

    def hear_errors(self, chunk: bytes) -> None:
        for line in self._error_lines.feed(chunk):
            self._say(self._dialect.hear_error_line(line.decode(errors="replace")))

    def conclude(self, status: int | None) -> HostNews:
        self.hear_errors(b"\n")
        news = super().conclude(status)
        return news._replace(partial=news.partial or self._dialect.unrecorded)

    def _take(self, event: Mapping[str, object]) -> None:
        match event:
            case {"method": "session/update", "params": {"update": dict(update)}}:
                self._take_update(update)

    def _take_overlong(self, line: bytes) -> None:
        """An update can be done without. Anything else would leave one side waiting for ever."""
        text = f"The agent sent a line of more than {MAX_LINE_BYTES >> 20} MiB."
        self._say(text)
        if line.startswith(b"{") and b'"session/update"' not in line[:200]:
            self._end(Ending("failed", text))

    def _take_update(self, update: Mapping[str, Any]) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._message += text[: max(MAX_REPORT_BYTES + 1 - len(self._message), 0)]
                self._show(text)
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": str(text)}}:
                self._dialect.hear_thought(text)
                self._show(text)
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._take_tool_call(update)
            case {"sessionUpdate": "usage_update", "cost": {"amount": usd, "currency": "USD"}}:
                self._take_cost(usd)
        match update:
            case {"_meta": {"usage": usage}}:
                self._take_usage(usage)

    def _take_tool_call(self, update: Mapping[str, Any]) -> None:
        call = self._tool_call(update)
        if update["sessionUpdate"] == "tool_call":
            self._message = ""
            self._end_line()
        if update.get("status") in ("completed", "failed"):
            self._announce(call, call.title)
            for part in update["content"] if isinstance(update.get("content"), list) else ():
                match part:
                    case {"content": {"text": str(text)}}:
                        self._say(text)

    def _tool_call(self, fields: Mapping[str, Any]) -> ToolCall:
        key = fields.get("toolCallId")
        call = self._tool_calls.setdefault(key, ToolCall()) if isinstance(key, str) else ToolCall()
        call.update(fields)
        if len(self._tool_calls) > _MAX_TOOL_CALLS:
            del self._tool_calls[next(iter(self._tool_calls))]
        return call

    def _announce(self, call: ToolCall, subject: str) -> None:
        if not call.shown:
            call.shown = True
            self._say(f"$ {subject}" if call.kind == "execute" else f"{call.kind}: {subject}")

    def _take_usage(self, usage: object) -> None:
        if isinstance(usage, dict):
            self._stated = total([self._stated, stated_tokens(usage)])

    def _take_cost(self, usd: object) -> None:
        """It is the conversation's total, of which an earlier call's share is not told."""
        if is_amount(usd):
            if self._cost_before is None:
                self._cost_before = usd
            self._meter(Tokens(), usd - self._cost_before)

    def _read_transcript(self) -> None:
        dialect = self._dialect
        if session := self._news.conversation or self._resumed:
            dialect.read_records(session)
        recorded = total([Tokens(), *dialect.calls.values()])
        self._meter(recorded if dialect.calls else self._stated, dialect.usd)
        whole = dialect.records_every_call and bool(dialect.calls)
        self._news = self._news._replace(
            compacted=self._news.compacted or dialect.compacted,
            partial=bool(self._news.tokens or self._news.usd) and not whole,
        )

    def _stated_ending(self) -> Ending | None:
        return None

    def _exit(self, status: int | None) -> Ending:
        """Even a clean exit is a failure, since the prompt has had no answer."""
        if status is None:
            return super()._exit(status)
        if given := self._submitted():
            return Ending("finished", report=given)
        detail = exit_detail(status, self._output)
        if self._began:
            return Ending("failed", f"The agent did not answer the prompt. {detail}")
        if status in _NOT_RUN:
            return Ending("unavailable", detail, fix="Check that the agent is installed.")
        return Ending("unavailable", detail, fix="Check that the command starts an ACP agent.")

    def _submitted(self) -> bytes | None:
        with suppress(OSError):
            return read_result(self._scratch)
        return None

    def _show(self, piece: str) -> None:
        if piece:
            self._output.write(piece.encode())
            self._mid_line = not piece.endswith("\n")

    def _end_line(self) -> None:
        if self._mid_line:
            self._show("\n")

    def _say(self, text: str) -> None:
        if text.strip():
            self._end_line()
            super()._say(text)
