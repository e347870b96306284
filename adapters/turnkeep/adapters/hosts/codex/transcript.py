"""Codex's rollouts: `sessions/Y/M/D/rollout-*.jsonl`, one for a thread and for each subagent."""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from turnkeep.adapters.hosts.lines import MAX_LINE_BYTES, GrowingFile, parsed
from turnkeep.adapters.hosts.tokens import count, is_amount, total
from turnkeep.core.ports.host import Allowance, Tokens

_WORDS = (b'"token_usage_record"', b'"rate_limits"', b'"task_complete"', b'"compacted"')
_WINDOWS = {300: "five_hour", 10_080: "seven_day"}
_DAY_SECONDS = 86_400


class _Head(NamedTuple):
    thread: str
    session: str
    """The thread at the root of the subagents' tree."""


class CodexTranscript:
    def __init__(
        self, sessions: Path | None, session: str, skip: Mapping[str, int] | None = None
    ) -> None:
        """`skip` is an earlier answer of `sizes`: only what was written since then counts."""
        self.tokens = Tokens()
        self.allowances: dict[str, Allowance] = {}
        self.compacted = False
        self.completion: Mapping[str, Any] | None = None
        """How the main thread's latest task ended."""
        self._sessions = sessions
        self._session = session
        self._skip = skip or {}
        self._files: dict[Path, tuple[str, GrowingFile]] = {}
        self._strangers: set[Path] = set()
        self._responses: set[str] = set()

    @classmethod
    def at(cls, path: Path) -> "CodexTranscript":
        head = _head(path) or _Head("", "")
        filed = len(path.parents) > 3 and path.parents[2].name.isdigit()
        transcript = cls(path.parents[3] if filed else None, head.session)
        transcript._follow(path, head)
        return transcript

    def sizes(self) -> dict[str, int]:
        self._discover()
        return {path.name: path.stat().st_size for path in self._files}

    def refresh(self) -> None:
        self._discover()
        for thread, file in self._files.values():
            for record in file.new_records(*_WORDS):
                self._take(record, thread)

    def _take(self, record: object, thread: str) -> None:
        main = thread == self._session
        match record:
            case {"type": "token_usage_record", "payload": {"usage": dict()} as payload}:
                self._count(payload, thread)
            case {"type": "event_msg", "payload": {"rate_limits": dict(limits)}} if main:
                self.allowances |= {each.window: each for each in _allowances(limits)}
            case {"type": "event_msg", "payload": {"type": "task_complete"} as payload} if main:
                self.completion = payload
            case {"type": "compacted"} if main:
                self.compacted = True

    def _count(self, record: Mapping[str, Any], thread: str) -> None:
        if thread and record.get("thread_id", thread) != thread:
            return  # A fork starts with a copy of its parent's history.
        if response := record.get("response_id"):
            if str(response) in self._responses:
                return
            self._responses.add(str(response))
        self.tokens = total([self.tokens, codex_tokens(record["usage"])])

    def _discover(self) -> None:
        if self._sessions is None:
            return
        for path in _rollouts(self._sessions, _earliest_day(self._session)):
            if path not in self._files and path not in self._strangers and (head := _head(path)):
                if head.session == self._session:
                    self._follow(path, head)
                else:
                    self._strangers.add(path)

    def _follow(self, path: Path, head: _Head) -> None:
        self._files[path] = head.thread, GrowingFile(path, self._skip.get(path.name, 0))


def codex_tokens(usage: Mapping[str, object]) -> Tokens:
    """Codex's input includes the cached tokens, and its output the reasoning."""
    cached = count(usage, "cached_input_tokens")
    uncached = max(count(usage, "input_tokens") - cached, 0)
    return Tokens(uncached, cached, count(usage, "output_tokens"))


def _allowances(limits: Mapping[str, Any]) -> Iterator[Allowance]:
    for rank in ("primary", "secondary"):
        match window := limits.get(rank, {}):
            case {"used_percent": used} if is_amount(used):
                minutes = count(window, "window_minutes")
                name = _WINDOWS.get(minutes, f"{minutes}_minute" if minutes else rank)
                yield Allowance(name, round(used, 2), count(window, "resets_at") or None)


def _head(path: Path) -> _Head | None:
    """None until the first line has been written."""
    with suppress(OSError), path.open("rb") as file:
        match parsed(file.readline(MAX_LINE_BYTES)):
            case {"type": "session_meta", "payload": {"id": str(thread)} as payload}:
                session = payload.get("session_id")
                return _Head(thread, session if isinstance(session, str) else thread)
    return None


def _earliest_day(session: str) -> tuple[str, ...]:
    """A thread's id is a UUIDv7, which starts with its time. That spares us years of folders."""
    try:
        created = int(session[:13].replace("-", ""), 16) / 1000 if session[14:15] == "7" else 0
    except ValueError:
        created = 0
    # Folders are named in local time, which may be a day behind.
    return tuple(time.strftime("%Y %m %d", time.gmtime(created - _DAY_SECONDS)).split())


def _rollouts(folder: Path, since: tuple[str, ...]) -> Iterator[Path]:
    if not since:
        yield from folder.glob("rollout-*.jsonl")
        return
    for child in folder.glob("[0-9]*"):
        if child.name >= since[0]:
            rest = since[1:] if child.name == since[0] else ("",) * len(since[1:])
            yield from _rollouts(child, rest)
