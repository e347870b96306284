"""What Claude Code's hooks say."""

import re
from pathlib import Path

from turnkeep.adapters.hosts.claude.transcript import ClaudeTranscript
from turnkeep.adapters.hosts.hooks import Hooks, text_of
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.ports.host import Tokens

_SHOWS = 30_000
_FAILURE = re.compile(r"(Error: )?Exit code [1-9]")


class ClaudeHooks(Hooks):
    subagents_pass_as_parent = True

    def may_have_sent(self, payload: JsonObject) -> bool:
        return True  # Nothing marks a payload as its own.

    def _shown(self, payload: JsonObject) -> list[str]:
        match payload:
            case {"hook_event_name": "PostToolBatch", "tool_calls": list(calls)}:
                outputs = [
                    text_of(call.get("tool_response")) for call in calls if isinstance(call, dict)
                ]
                return [output for output in outputs if not _FAILURE.match(output)]
            case {"tool_response": {"stdout": str(output), "interrupted": False}}:
                return [output] if len(output) <= _SHOWS else []
        return []

    def _tokens(self, transcript: Path) -> Tokens:
        (read := ClaudeTranscript(transcript)).refresh()
        return read.tokens
