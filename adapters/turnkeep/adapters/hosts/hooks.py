"""Hooks' payloads as events, and their answers, in the JSON form that hosts have in common."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from turnkeep.adapters.hosts.tokens import if_metered
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.ports.host import Tokens
from turnkeep.core.ports.host_hooks import Conversation, EventKind, HookAnswer, HookEvent

EVENTS: dict[str, EventKind] = {
    "PostToolUse": "tools_used",
    "PostToolBatch": "tools_used",
    "PreCompact": "compacting",
    "PostCompact": "compacting",
    "SessionStart": "cleared",
    "Stop": "stopping",
    "SessionEnd": "ended",
    "SubagentStart": "subagent_started",
    "SubagentStop": "subagent_stopped",
}
_STARTS: dict[str, EventKind] = {"startup": "started", "resume": "resumed", "compact": "compacted"}


class Hooks(ABC):
    subagents_pass_as_parent: ClassVar[bool]

    @abstractmethod
    def may_have_sent(self, payload: JsonObject) -> bool:
        """For a hook that names no host. The first in the registry to say so has it."""

    @abstractmethod
    def _shown(self, payload: JsonObject) -> list[str]:
        """The outputs of tools as the model saw them, without those of failed commands."""

    @abstractmethod
    def _tokens(self, transcript: Path) -> Tokens: ...

    def _shown_later(self, payload: JsonObject) -> bool:
        return False

    def event(self, host: str, payload: JsonObject) -> HookEvent | None:
        """None for a payload that tells us nothing."""
        name, session = payload.get("hook_event_name"), payload.get("session_id")
        if not (isinstance(name, str) and name in EVENTS and isinstance(session, str)):
            return None
        kind, path = EVENTS[name], payload.get("transcript_path")
        if name == "SessionStart":
            kind = _STARTS.get(str(payload.get("source")), kind)
        event = HookEvent(
            kind,
            Conversation(host, session, path if isinstance(path, str) else None),
            str(payload.get("agent_id") or "") or None,
            self.subagents_pass_as_parent,
        )
        if kind != "tools_used":
            return event
        return event._replace(shown=self._shown(payload), shown_later=self._shown_later(payload))

    def reply(self, payload: JsonObject, answer: HookAnswer) -> JsonObject | None:
        if answer.instead_of_stopping:
            return {"decision": "block", "reason": answer.instead_of_stopping}
        said = {"hookEventName": payload["hook_event_name"], "additionalContext": answer.context}
        return {"hookSpecificOutput": said} if answer.context else None

    def usage(self, transcript: str | Path) -> Tokens | None:
        """All that a conversation and its subagents have used, or None if nothing is recorded."""
        return if_metered(self._tokens(Path(transcript))) if os.path.isfile(transcript) else None


def text_of(content: object) -> str:
    return "\n".join(_parts(content))


def _parts(content: object) -> Iterator[str]:
    match content:
        case str(text) | {"text": str(text)}:
            yield text
        case list(parts):
            for part in parts:
                yield from _parts(part)
