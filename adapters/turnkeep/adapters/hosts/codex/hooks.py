"""What Codex's hooks say."""

import os
import re
from pathlib import Path

from turnkeep.adapters.hosts.codex.transcript import CodexTranscript
from turnkeep.adapters.hosts.hooks import Hooks, text_of
from turnkeep.adapters.hosts.lines import GrowingFile
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.ports.host import Tokens

_TRANSCRIPT_TAIL_BYTES = 2 * 1024 * 1024
_FAILURE = re.compile(r"^(Script failed|(Process exited with code|Exit code:) -?[1-9])", re.M)


class CodexHooks(Hooks):
    subagents_pass_as_parent = False  # Each has a thread id of its own.

    def may_have_sent(self, payload: JsonObject) -> bool:
        """Outside a turn, only the name of its transcript marks a payload as Codex's."""
        transcript = os.path.basename(str(payload.get("transcript_path")))
        return "turn_id" in payload or transcript.startswith("rollout-")

    def _shown(self, payload: JsonObject) -> list[str]:
        """From the end of the transcript, since its last compaction.

        A hook is given what a command printed, but a model in code mode chooses how much of that
        to see. The transcript has the answer, though only once the hook has returned.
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
                    text = text_of(output)
                    status = text.partition("\nOutput:\n")[0]
                    if kind.endswith("_call_output") and not _FAILURE.search(status):
                        outputs.append(text)
        return outputs

    def _shown_later(self, payload: JsonObject) -> bool:
        return "--agent=" in str(payload.get("tool_response"))

    def _tokens(self, transcript: Path) -> Tokens:
        (read := CodexTranscript.at(transcript)).refresh()
        return read.tokens
