"""Where agents differ. The protocol has no settled account of usage, or of a failed model call."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from glob import glob
from pathlib import Path
from typing import Any, ClassVar

from turnkeep.adapters.hosts.acp.failures import Fault
from turnkeep.adapters.hosts.lines import GrowingFile
from turnkeep.adapters.hosts.tokens import count
from turnkeep.core.ports.host import Tokens


class Dialect:
    """Follows one call. This one knows the protocol alone; a preset's knows its agent's records."""

    sign_in: ClassVar[str] = "Start the agent yourself and sign in, or set a valid API key."
    title_is_command: ClassVar[bool] = False
    settings: ClassVar[tuple[str, ...]] = ()
    """See `Policy.settings`."""
    records_every_call: ClassVar[bool] = False

    def __init__(self, memo: Mapping[str, Any]) -> None:
        self.memo = memo
        self.calls: dict[str, Tokens] = {}
        """The model calls in the agent's own records, since `memo["began"]`."""
        self.usd = 0.0
        self.compacted = False
        self.unrecorded = False
        """Whether a model call is under way whose usage is lost if the agent is ended now."""
        self.faults: list[Fault] = []
        """The model calls that have failed since the last that did not."""
        self._files: dict[str, GrowingFile] = {}

    def read_records(self, session: str) -> None:
        """Called often, and also by a later process after a crash."""

    def hear_thought(self, text: str) -> None:
        pass

    def hear_error_line(self, line: str) -> str:
        """What a person should see of it."""
        return line

    def mode_instead_of(self, mode: str) -> str | None:
        """For a mode of the agent's that would decide on permissions in our place."""
        return None

    def explain(self, fault: Fault) -> Fault:
        """Add what the agent knows of the error that ended its prompt."""
        return fault

    def _count(self, call: str, tokens: Tokens) -> None:
        if any(tokens):
            if call not in self.calls:
                self.faults.clear()
            self.calls[call] = tokens

    def _new_records(self, patterns: Iterable[str], *words: bytes) -> Iterator[dict[str, Any]]:
        """This call's unread JSON lines, in the files of `memo["folder"]`, that have a word."""
        began = f"{datetime.fromtimestamp(self.memo['began'], UTC):%Y-%m-%dT%H:%M:%S.%f}"[:-3]
        for pattern in patterns:
            for name in glob(pattern, root_dir=self.memo["folder"]):
                self._files.setdefault(name, GrowingFile(Path(self.memo["folder"], name)))
        for file in self._files.values():
            records = file.new_records(*words)
            yield from (each for each in records if str(each.get("timestamp", "")) >= began)


def split(prompt: int, cached: int, output: int) -> Tokens:
    """From a count of the prompt that includes its cached part."""
    return Tokens(max(prompt - cached, 0), cached, output)


def stated_tokens(usage: Mapping[str, object]) -> Tokens:
    """The protocol's `usage`. Only the total tells whether its input includes the cached part."""
    given, cached = count(usage, "inputTokens"), count(usage, "cachedReadTokens")
    written, output = count(usage, "cachedWriteTokens"), count(usage, "outputTokens")
    rest = count(usage, "totalTokens") - given - cached - written
    if rest >= output:
        return Tokens(given + written, cached, rest)
    return split(given, cached, output)
