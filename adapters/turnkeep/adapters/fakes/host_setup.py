"""A host's settings, kept among the fake trees' files, and its transcripts."""

from turnkeep.adapters.fakes.tree import Files
from turnkeep.core.ports.host import Tokens
from turnkeep.core.ports.host_setup import HookHealth, Installation, SetupChange, SetupPlan


class FakeHostSetup:
    def __init__(self, roots: dict[str, Files]) -> None:
        self.changes: tuple[SetupChange, ...] = ()
        self.health = HookHealth(None)
        self.usage: dict[str, Tokens] = {}
        """By the transcript's path."""
        self._roots = roots

    def __call__(self, host: str, path: str) -> Tokens | None:
        return self.usage.get(path)

    def plan(self, installation: Installation, remove: bool) -> SetupPlan:
        return SetupPlan(installation.root, self.changes, ())

    def inspect_hooks(self, host: str, root: str, ledger: tuple[str, str] | None) -> HookHealth:
        return self.health

    def make_folder(self, path: str) -> None:
        self._roots.setdefault(path, {})

    def remove_file(self, path: str) -> None:
        folder, _, name = path.rpartition("/")
        self._roots.get(folder, {}).pop(name, None)

    def remove_empty_folder(self, path: str) -> None:
        if self._roots.get(path) == {}:
            del self._roots[path]
