"""The outputs of tools, as each host showed them to its model. Failed commands are left out."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from turnkeep.adapters.hosts.lines import GrowingFile

_TRANSCRIPT_TAIL_BYTES = 2 * 1024 * 1024
_CLAUDE_SHOWS = 30_000
_CLAUDE_FAILURE = re.compile(r"(Error: )?Exit code [1-9]")
_CODEX_FAILURE = re.compile(r"^(Script failed|(Process exited with code|Exit code:) -?[1-9])", re.M)


def shown_by_claude(payload: Mapping[str, Any]) -> list[str]:
    match payload:
        case {"hook_event_name": "PostToolBatch", "tool_calls": list(calls)}:
            outputs = [_text(call.get("tool_response")) for call in calls if isinstance(call, dict)]
            return [output for output in outputs if not _CLAUDE_FAILURE.match(output)]
        case {"tool_response": {"stdout": str(output), "interrupted": False}}:
            return [output] if len(output) <= _CLAUDE_SHOWS else []
    return []


def shown_by_codex(payload: Mapping[str, Any]) -> list[str]:
    """From the end of the transcript, since its last compaction.

    A hook is given what a command printed, but a model in code mode chooses how much of that to
    see. The transcript has the answer, though only once the hook has returned.
    """
    path = payload.get("transcript_path")
    if not isinstance(path, str) or not os.path.isfile(path):
        return []
    tail = GrowingFile(Path(path), max(0, os.path.getsize(path) - _TRANSCRIPT_TAIL_BYTES))
    outputs: list[str] = []
    for record in tail.new_records(b'_call_output"', b'"compacted"'):
        match record:
            case {"type": "compacted"}:
                outputs.clear()
            case {"type": "response_item", "payload": {"type": str(kind), "output": output}}:
                text = _text(output)
                status = text.partition("\nOutput:\n")[0]
                if kind.endswith("_call_output") and not _CODEX_FAILURE.search(status):
                    outputs.append(text)
    return outputs


def _text(content: object) -> str:
    return "\n".join(_parts(content))


def _parts(content: object) -> Iterator[str]:
    match content:
        case str(text) | {"text": str(text)}:
            yield text
        case list(parts):
            for part in parts:
                yield from _parts(part)
