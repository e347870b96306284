"""A file's versions on their way from the checkpoints, which hold raw bytes, into a repository."""

import posixpath
import shutil
import tempfile
import weakref
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from turnkeep.adapters.checkpoints.files import merge
from turnkeep.adapters.checkpoints.objects import ObjectStore
from turnkeep.adapters.tree.contents import SUBMODULE, SYMLINK
from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.local import git_in
from turnkeep.adapters.tree.names import shown, unshown
from turnkeep.adapters.tree.places import find_top, prefix_of
from turnkeep.core.ports.changes import Entry
from turnkeep.core.ports.shipping import IN_SUBMODULE, MergeVersions, Version
from turnkeep.core.rules.commits.left_out import START_BYTES, NewFile

_CONVERSIONS = ("text", "eol", "crlf", "filter", "ident", "working-tree-encoding")


class Repository:
    """Git at the top of the repository, and the goal's place in it."""

    def __init__(self, root: str, environment: Mapping[str, str]) -> None:
        git = git_in(root, environment)
        self.git = git.at(find_top(git.folder) or git.folder)
        self.prefix = prefix_of(git.folder, self.git.folder)

    def from_top(self, path: str) -> str:
        return posixpath.normpath(self.prefix + unshown(path))

    def from_root(self, path: str) -> str:
        return shown(posixpath.relpath(f"/{path}", f"/{self.prefix}"))

    def entries(self, commit: str, paths: Collection[str]) -> dict[str, Entry]:
        listed = (each.partition("\t") for each in records(self.git.run("ls-tree", "-rz", commit)))
        held = {path: f"{about[:6]} {about.split()[2]}" for about, _, path in listed}
        inside = tuple(f"{path}/" for path, entry in held.items() if entry.startswith(SUBMODULE))
        return {
            path: IN_SUBMODULE if f"{place}/".startswith(inside) else held.get(place)
            for path, place in zip(paths, map(self.from_top, paths), strict=True)
        }


class Versions:
    """Merged versions go to a temporary store, which borrows the checkpoints' objects."""

    def __init__(self, checkpoints: Path, environment: Mapping[str, str]) -> None:
        self._store = ObjectStore(Path(tempfile.mkdtemp(prefix="turnkeep-")), environment)
        weakref.finalize(self, shutil.rmtree, self._store.folder, ignore_errors=True)
        self._store.borrow_from(ObjectStore(checkpoints, environment))

    def clean(
        self, repository: Repository, commit: str, versions: Sequence[Version], *, write: bool
    ) -> dict[Version, str]:
        """As `git add` would have them. Without `write`, nothing enters the repository."""
        if not versions:
            return {}
        git, paths = repository.git, {path for path, _ in versions}
        committed = repository.entries(commit, paths)
        attributes = _attributes(git, set(map(repository.from_top, paths)))
        autocrlf = (git.ask("config", "core.autocrlf") or "false").lower() != "false"
        same_ids = git.line("rev-parse", "--show-object-format") == "sha1"
        has_modes = git.ask("config", "--bool", "core.fileMode") != "false"
        cleaned = {}
        for path, entry in versions:
            mode, blob = entry.split()
            place, old = repository.from_top(path), committed[path]
            given = attributes.get(place, {})
            converts = mode != SYMLINK and bool(given or autocrlf)
            if converts and old and old != IN_SUBMODULE and _keeps_line_ends(git, given, old):
                converts = False
            if converts or write or not same_ids:
                options = [f"--path={place}" if converts else "--no-filters", *["-w"] * write]
                content = self._store.run("cat-file", "blob", blob)
                blob = git.line("hash-object", *options, "--stdin", stdin=content)
            if not has_modes and mode != SYMLINK:
                mode = old[:6] if old and old.startswith("100") else "100644"
            cleaned[path, entry] = f"{mode} {blob}"
        return cleaned

    def merge(self, repository: Repository, effect: MergeVersions) -> str | None:
        with self._store.writing():
            if effect.ours_is_raw:
                return merge(self._store, effect.base, effect.ours, effect.theirs)
            # The working tree may have the file as git checks it out, or as it was committed.
            mode, blob = effect.ours.split()
            for form in ("--filters", f"--path={repository.from_top(effect.path)}"), ("blob",):
                ours = f"{mode} {self._store.add_blob(repository.git.run('cat-file', *form, blob))}"
                if ours == effect.base:
                    return effect.theirs
                if merged := merge(self._store, effect.base, ours, effect.theirs):
                    return merged
        return None

    def inspect(
        self, repository: Repository, versions: Sequence[Version], *, raw: bool
    ) -> list[NewFile]:
        git = self._store.git if raw else repository.git
        place = [f"--git-dir={self._store.folder}"] if raw else []
        blobs = [(path, entry[7:]) for path, entry in versions if not entry.startswith(SUBMODULE)]
        asked = "".join(f"{blob}\n" for _, blob in blobs)
        sizes = git.run(*place, "cat-file", "--batch-check=%(objectsize)", stdin=asked).split()
        return [
            NewFile(
                path, int(size), git.start_of(*place, "cat-file", "blob", blob, size=START_BYTES)
            )
            for (path, blob), size in zip(blobs, sizes, strict=True)
        ]


def _attributes(git: Git, paths: Collection[str]) -> dict[str, dict[str, str]]:
    said = records(git.run("check-attr", "-z", "--stdin", *_CONVERSIONS, stdin=terminated(paths)))
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(said[::3], said[1::3], said[2::3], strict=True):
        if value != "unspecified":
            found.setdefault(path, {})[name] = value
    return found


def _keeps_line_ends(git: Git, attributes: Mapping[str, str], committed: str) -> bool:
    """`git add` does not guess at a file that was committed with CRLF, but `hash-object` would."""
    guesses = attributes.get("text", "auto" if not attributes else "") == "auto"
    only_ends = attributes.keys() <= {"text", "eol"}
    return guesses and only_ends and "\r\n" in git.run("cat-file", "blob", committed[7:])
