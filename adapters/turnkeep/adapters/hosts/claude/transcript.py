"""Claude Code's transcripts: `SESSION.jsonl`, with the subagents' under `SESSION/subagents`.

Each model call leaves a message, but for compactions and side calls. Those show only in the running
totals that the host writes as it exits, and which it does not write if it is killed.
"""

from collections.abc import Mapping
from pathlib import Path

from turnkeep.adapters.hosts.lines import GrowingFile
from turnkeep.adapters.hosts.tokens import count, highest, is_amount, total
from turnkeep.core.ports.host import Tokens

_WORDS = (b'"usage"', b'"cost-state"', b'"compact_boundary"')
_NEVER = "~"
"""Sorts after every timestamp."""


class ClaudeTranscript:
    def __init__(self, path: Path) -> None:
        self.tokens = Tokens()
        self.usd = 0.0
        """As of the host's last exit."""
        self.compactions = 0
        self._main = GrowingFile(path)
        self._subagent_folder = path.parent / path.stem / "subagents"
        self._subagents: dict[Path, GrowingFile] = {}
        self._messages: dict[str, tuple[str, Tokens]] = {}
        self._at_exit = Tokens()
        self._resumed_at = _NEVER

    def refresh(self) -> None:
        for path in self._subagent_folder.rglob("*.jsonl"):
            self._subagents.setdefault(path, GrowingFile(path))
        changed = False
        for file in (self._main, *self._subagents.values()):
            for record in file.new_records(*_WORDS):
                self._take(record, main=file is self._main)
                changed = True
        if changed:
            messages = self._messages.values()
            before = total(tokens for when, tokens in messages if when < self._resumed_at)
            since = total(tokens for when, tokens in messages if when >= self._resumed_at)
            self.tokens = total([highest(before, self._at_exit), since])

    def _take(self, record: Mapping[str, object], main: bool) -> None:
        match record:
            case {"type": "assistant", "message": {"id": str(key), "usage": dict(usage)}}:
                stamp = record.get("timestamp")
                if main and stamp and key not in self._messages:
                    self._resumed_at = min(self._resumed_at, str(stamp))
                # Each block of a message repeats its usage.
                when, known = self._messages.get(key, (str(stamp or ""), Tokens()))
                self._messages[key] = when, highest(known, message_tokens(usage))
            case {"type": "cost-state", "modelUsage": dict(models)} if main:
                self._at_exit, self.usd = model_totals(models)
                self._resumed_at = _NEVER
            case {"type": "system", "subtype": "compact_boundary"} if main:
                self.compactions += 1


def message_tokens(usage: Mapping[str, object]) -> Tokens:
    return Tokens(
        count(usage, "input_tokens", "cache_creation_input_tokens"),
        count(usage, "cache_read_input_tokens"),
        count(usage, "output_tokens"),
    )


def model_totals(models: Mapping[str, object]) -> tuple[Tokens, float]:
    """The tokens and dollars in a table of usage by model."""
    rows = [row for row in models.values() if isinstance(row, dict)]
    tokens = total(
        Tokens(
            count(row, "inputTokens", "cacheCreationInputTokens"),
            count(row, "cacheReadInputTokens"),
            count(row, "outputTokens"),
        )
        for row in rows
    )
    return tokens, sum(usd for row in rows if is_amount(usd := row.get("costUSD")))
