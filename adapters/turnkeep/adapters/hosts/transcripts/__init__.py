"""What the hosts write to disk about their conversations, read for usage and typed events."""

import os
from pathlib import Path

from turnkeep.adapters.hosts.tokens import if_metered
from turnkeep.adapters.hosts.transcripts.claude import ClaudeTranscript
from turnkeep.adapters.hosts.transcripts.codex import CodexTranscript
from turnkeep.core.ports.host import Tokens


def read_usage(host: str, path: str | Path) -> Tokens | None:
    """All that a conversation and its subagents have used, or None if nothing is recorded."""
    if not os.path.isfile(path):
        return None
    transcript = CodexTranscript.at(Path(path)) if host == "codex" else ClaudeTranscript(Path(path))
    transcript.refresh()
    return if_metered(transcript.tokens)
