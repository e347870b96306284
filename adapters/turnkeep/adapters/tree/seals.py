"""Protected files as they were when sealed, and how a tree differs from that."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from turnkeep.adapters.tree import contents
from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.listing import IgnoreRules, Listing
from turnkeep.adapters.tree.patterns import Glob, matching
from turnkeep.core.base.problem import Damaged

FORMAT = 1


class Original(NamedTuple):
    mode: str
    git_id: str
    sha256: str


class Sealed(NamedTuple):
    """Holds no absolute path, so it serves any worktree or clone of the project."""

    globs: list[Glob]
    ignored: IgnoreRules
    entries: dict[str, str]
    hashes: str
    """The files' SHA-256, in the order of `entries`. One text, as it is seldom needed."""

    @classmethod
    def of(cls, git: Git, globs: list[Glob], ignored: IgnoreRules, files: Listing) -> "Sealed":
        chosen = matching(globs, files)
        known = files | contents.entries(git, (path for path in chosen if not files[path]))
        exact = {path: now for path in sorted(chosen) if (now := contents.exact(git.folder / path))}
        hashes = " ".join(now.partition(" ")[2] for now in exact.values())
        return cls(globs, ignored, {path: known[path] for path in exact}, hashes)

    @classmethod
    def decode(cls, content: bytes) -> "Sealed":
        try:
            version, globs, ignored, entries, hashes = json.loads(content)
            if version != FORMAT:
                raise ValueError(f"its format is {version}, and this version reads {FORMAT}")
            return cls([Glob(*glob) for glob in globs], IgnoreRules(*ignored), entries, hashes)
        except (ValueError, TypeError) as error:
            raise Damaged(
                "seal_damaged",
                f"The record of the protected files cannot be read: {error}.",
                "Look over the protected files, then approve the goal again with `apply`.",
            ) from error

    def encode(self) -> bytes:
        # Unlike orjson, json can escape the surrogates that stand for a name's invalid bytes.
        return json.dumps([FORMAT, *self], separators=(",", ":")).encode()

    def originals(self) -> dict[str, Original]:
        pairs = zip(self.entries.items(), self.hashes.split(), strict=True)
        return {path: Original(entry[:6], entry[7:], sha256) for (path, entry), sha256 in pairs}


class Difference(NamedTuple):
    path: str
    change: Literal["added", "changed", "deleted"]
    original: Original | None = None
    displaces: bool = False
    """Whether an added file stands where a folder of sealed files was."""


def differences(git: Git, sealed: Sealed, files: Listing) -> Iterator[Difference]:
    suspects = [path for path, entry in sealed.entries.items() if files.get(path) != entry]
    obstacles = {path: obstacle(git.folder, path) for path in suspects if path not in files}
    displacing = set(obstacles.values())
    for path in matching(sealed.globs, [path for path in files if path not in sealed.entries]):
        yield Difference(path, "added", displaces=git.folder / path in displacing)
    originals = sealed.originals() if suspects else {}
    altered = []
    for path in suspects:
        original = originals[path]
        now = None if obstacles.get(path) else contents.exact(git.folder / path)
        if now is None:
            yield Difference(path, "deleted", original)
        elif now != f"{original.mode} {original.sha256}":
            altered.append(path)
    # Other bytes may yet be the same file, checked out with other line endings.
    filtered = contents.entries(git, altered)
    for path in altered:
        if filtered.get(path) != sealed.entries[path]:
            yield Difference(path, "changed", originals[path])


def obstacle(root: Path, path: str) -> Path | None:
    """The file or symlink that stands where one of the path's folders should be."""
    folders = (root / folder for folder in reversed(Path(path).parents[:-1]))
    return next((folder for folder in folders if contents.mode_of(folder)), None)
