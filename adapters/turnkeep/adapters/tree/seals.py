"""Protected files as they were when sealed, and how a tree differs from that."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from turnkeep.adapters.spelling import ignores_case, respelt
from turnkeep.adapters.tree import contents
from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.links import has_changed_outside, links_to_seal, reached
from turnkeep.adapters.tree.listing import IgnoreRules, Listing
from turnkeep.adapters.tree.patterns import Glob
from turnkeep.adapters.tree.scope import is_dependency
from turnkeep.core.base.problem import Damaged

FORMAT = 2
_FIRST_FORMATS_FIELDS = 4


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
    links: dict[str, str]
    """The symlinks through which the globs reach other files of the tree, and their targets."""
    outside: dict[str, list[str]]
    """For each that leads out of the tree, hashes of that place and of what it holds."""
    misspelt: list[str] | None = None
    """Where case is ignored, the entries that git and the disk already wrote differently."""

    @classmethod
    def of(cls, git: Git, globs: list[Glob], ignored: IgnoreRules, files: Listing) -> "Sealed":
        links, outside = links_to_seal(git.folder, globs, files)
        chosen = reached(globs, links, files).union(links, outside)
        known = files | contents.entries(git, (path for path in chosen if not files[path]))
        exact = {path: now for path in sorted(chosen) if (now := contents.exact(git.folder / path))}
        hashes = " ".join(now.partition(" ")[2] for now in exact.values())
        misspelt = list(respelt(git.folder, exact)) if ignores_case(git.folder) else None
        entries = {path: known[path] for path in exact}
        return cls(globs, ignored, entries, hashes, links, outside, misspelt)

    @classmethod
    def decode(cls, content: bytes) -> "Sealed":
        try:
            version, globs, ignored, entries, hashes, *more = json.loads(content)
            if version not in (1, FORMAT):
                raise ValueError(f"its format is {version}, and this version reads {FORMAT}")
            links, outside, *more = more if version == FORMAT else ({}, {})
            parsed = [Glob(*glob) for glob in globs]
            return cls(parsed, IgnoreRules(*ignored), entries, hashes, links, outside, *more)
        except (ValueError, TypeError) as error:
            raise Damaged(
                "seal_damaged",
                f"The record of the protected files cannot be read: {error}.",
                "Look over the protected files, then approve the goal again with `apply`.",
            ) from error

    def encode(self) -> bytes:
        # Where the first format can say it all, an untouched goal keeps the seal that it has.
        says_more = self.links or self.outside or self.misspelt is not None
        fields = [FORMAT, *self] if says_more else [1, *self[:_FIRST_FORMATS_FIELDS]]
        # Unlike orjson, json can escape the surrogates that stand for a name's invalid bytes.
        return json.dumps(fields, separators=(",", ":")).encode()

    def originals(self) -> dict[str, Original]:
        pairs = zip(self.entries.items(), self.hashes.split(), strict=True)
        return {path: Original(entry[:6], entry[7:], sha256) for (path, entry), sha256 in pairs}


class Difference(NamedTuple):
    path: str
    change: Literal["added", "changed", "deleted"]
    original: Original | None = None
    displaces: bool = False
    """Whether an added file stands where a folder of sealed files was."""
    beyond_link: bool = False
    """Whether the link is as it was, and what it leads to outside the tree is not."""
    respelt: str = ""
    """The file, or a folder above it, if only the case of that name has changed."""


def differences(git: Git, sealed: Sealed, files: Listing) -> Iterator[Difference]:
    renamed = {}
    # Git may not see a change of case, but a runner that looks for `test_*.py` does.
    if sealed.misspelt is not None and ignores_case(git.folder):
        renamed = respelt(git.folder, sealed.entries.keys() - sealed.misspelt)
    for path, place in renamed.items():
        yield Difference(path, "changed", respelt=str(place))
    aliases = {path.casefold() for path in renamed}
    yield from (it for it in _by_content(git, sealed, files) if it.path.casefold() not in aliases)


def _by_content(git: Git, sealed: Sealed, files: Listing) -> Iterator[Difference]:
    suspects = [path for path, entry in sealed.entries.items() if files.get(path) != entry]
    obstacles = {
        path: contents.obstacle(git.folder, path) for path in suspects if path not in files
    }
    displacing = set(obstacles.values())
    new = [path for path in files if path not in sealed.entries]
    added = reached(sealed.globs, sealed.links, new)
    # An older seal holds no dependency, so there is no telling which of them are new.
    if not any(map(is_dependency, sealed.entries if added else ())):
        added = {path for path in added if not is_dependency(path)}
    for path in added:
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
    for path, state in sealed.outside.items():
        intact = (
            path not in altered and not obstacles.get(path) and (git.folder / path).is_symlink()
        )
        if intact and has_changed_outside(git.folder / path, state):
            yield Difference(path, "changed", beyond_link=True)
