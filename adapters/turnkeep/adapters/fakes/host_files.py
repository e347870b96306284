"""A host's settings, kept among the fake trees' files, and its hooks and transcripts."""

from turnkeep.adapters.fakes.tree import Files
from turnkeep.core.ports.host import Tokens
from turnkeep.core.ports.host_setup import HookListing


class FakeHostFiles:
    def __init__(self, roots: dict[str, Files]) -> None:
        self.listing = HookListing(())
        self.programs: set[str] = set()
        self.usage: dict[str, Tokens] = {}
        """By the transcript's path."""
        self._roots = roots

    def __call__(self, host: str, path: str) -> Tokens | None:
        return self.usage.get(path)

    def make_folder(self, path: str) -> None:
        self._roots.setdefault(path, {})

    def remove_file(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        self._roots.get(folder, {}).pop(name, None)

    def remove_empty_folder(self, path: str) -> None:
        if self._roots.get(path) == {}:
            del self._roots[path]

    def is_program(self, path: str) -> bool:
        return path in self.programs

    def codex_hooks(self, root: str) -> HookListing:
        return self.listing
