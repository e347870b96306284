"""Which handlers each event goes to. A handler may return members of the hook's JSON answer."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing

import orjson

from turnkeep.cli.hook import baselines, inhost
from turnkeep.cli.hook.event import HookEvent
from turnkeep.cli.text.output import json_line, write
from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.documents import JsonObject

HANDLERS: Mapping[str, Sequence[Callable[[HookEvent], JsonObject | None]]] = {
    "PostToolUse": [baselines.after_tools, inhost.meter],
    "PostToolBatch": [baselines.after_tools, inhost.meter],
    "PreCompact": [baselines.forget],
    "PostCompact": [baselines.forget],
    "SessionStart": [baselines.at_start],
    "Stop": [inhost.at_stop],
    "SessionEnd": [inhost.at_end],
    "SubagentStart": [baselines.track_subagent],
    "SubagentStop": [baselines.track_subagent],
}


def dispatch(host: str | None, home: str, store: str | None, content: bytes) -> None:
    match payload := orjson.loads(content):
        case {"hook_event_name": str(name), "session_id": str(conversation)}:
            host = host or _sender(payload)
            answer: JsonObject = {}
            with closing(Wiring({**os.environ, "TURNKEEP_HOME": home}, store)) as wiring:
                for handle in HANDLERS.get(name, ()):
                    answer |= handle(HookEvent(host, name, conversation, payload, wiring)) or {}
            if answer:
                write(json_line(answer))


def _sender(payload: JsonObject) -> str:
    """Outside a turn, only the name of its transcript marks a payload as Codex's."""
    transcript = os.path.basename(str(payload.get("transcript_path")))
    return "codex" if "turn_id" in payload or transcript.startswith("rollout-") else "claude"
