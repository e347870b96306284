"""The `Tree` port on this machine's files, with git's help where there is a repository."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from turnkeep.adapters.home import Home
from turnkeep.adapters.spelling import ignores_case
from turnkeep.adapters.tree import contents
from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.listing import Listing, ignore_rules, listing, listing_under
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.patterns import Glob
from turnkeep.adapters.tree.scope import is_dependency, outsiders
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.tree import Breach, Seal

if TYPE_CHECKING:
    from turnkeep.core.model.repository import RepositoryStart, Survey
    from turnkeep.core.ports.commits import Committed
    from turnkeep.core.ports.readiness import GitFacts


def git_in(root: str, environment: Mapping[str, str]) -> Git:
    if not os.path.isdir(root):
        raise BadInput(
            "no_such_folder",
            f"The working tree {shown(root)} is not a folder.",
            "If the project has moved, run the command from where it is now.",
        )
    return Git(Path(root).resolve(), environment)


class LocalTree:
    """Seals and commits are imported on use: most commands need only the fingerprint."""

    def __init__(self, home: Home, environment: Mapping[str, str]) -> None:
        self._home = Home(home.path.resolve())
        self._environment = environment

    def fingerprint(self, root: str) -> str:
        git = git_in(root, self._environment)
        files = self._within(git, listing(git))
        unknown = [path for path, entry in files.items() if not entry]
        files |= {path: contents.stamp(f"{git.folder}/{path}") or "" for path in unknown}
        files |= contents.entries(git, [path for path in unknown if not files[path]])
        paths = sorted(files)
        digest = hashlib.sha256(os.fsencode("\0".join(paths) + "\0\0"))
        digest.update("\0".join(map(files.__getitem__, paths)).encode())
        return f"sha256:{digest.hexdigest()}"

    def files(self, root: str) -> list[str]:
        git = git_in(root, self._environment)
        return sorted(map(shown, self._within(git, listing(git))))

    def seal(self, root: str, globs: tuple[str, ...], ignoring_as: bytes | None = None) -> Seal:
        from turnkeep.adapters.tree.links import reached
        from turnkeep.adapters.tree.seals import Sealed

        git = git_in(root, self._environment)
        parsed = [Glob.parse(glob) for glob in globs]
        if ignores_case(git.folder):
            parsed = [glob.however_spelt() for glob in parsed]
        ignored = Sealed.decode(ignoring_as).ignored if ignoring_as else ignore_rules(git)
        files = self._sealable(git, listing_under(git, ignored))
        sealed = Sealed.of(git, parsed, ignored, files)
        unmatched = tuple(
            text
            for text, glob in zip(globs, parsed, strict=True)
            if not reached([glob._replace(includes=True)], sealed.links, files)
            and not any(glob.among(f"{link}/file" for link in sealed.outside))
        )
        return Seal(sealed.encode(), unmatched, tuple(map(shown, sealed.entries)))

    def keep_originals(self, root: str, seal: bytes) -> None:
        from turnkeep.adapters.tree.originals import keep
        from turnkeep.adapters.tree.seals import Sealed

        keep(git_in(root, self._environment).folder, Sealed.decode(seal), self._home.originals)

    def breaches(self, root: str, seal: bytes) -> list[Breach]:
        from turnkeep.adapters.tree.seals import Sealed, differences

        git, sealed = git_in(root, self._environment), Sealed.decode(seal)
        files = self._sealable(git, listing_under(git, sealed.ignored))
        found = sorted(differences(git, sealed, files))
        if not found:
            return []
        from turnkeep.adapters.tree.originals import restore_command

        shelf = self._home.originals
        return [
            Breach(shown(d.path), d.change, restore_command(git.folder, d, shelf)) for d in found
        ]

    def uncommitted(self, root: str) -> Mapping[str, str]:
        from turnkeep.adapters.tree.commits import changes, require_identity, require_repository

        git = git_in(root, self._environment)
        paths = changes(git, require_repository(git), self._home.path)
        require_identity(git)
        return {shown(path): contents.state(git.folder / path) for path in paths}

    def survey(self, root: str, start: "RepositoryStart | None") -> "Survey":
        from turnkeep.adapters.tree.commits import require_identity
        from turnkeep.adapters.tree.survey import survey

        git = git_in(root, self._environment)
        found = survey(git, self._home.path, start)
        if start is None:
            require_identity(git)
        return found

    def commit(
        self,
        root: str,
        turns: tuple[str, ...],
        message: str,
        paths: tuple[str, ...],
        unstage: tuple[str, ...] = (),
    ) -> "Committed":
        from turnkeep.adapters.tree.commits import commit_turns

        return commit_turns(git_in(root, self._environment), turns, message, paths, unstage)

    def take_back(self, root: str, commit: str) -> None:
        from turnkeep.adapters.tree.commits import take_back

        take_back(git_in(root, self._environment), commit)

    def set_aside(self, root: str, paths: tuple[str, ...], name: str) -> str:
        from turnkeep.adapters.tree.aside import set_aside

        return shown(str(set_aside(Path(root), paths, name)))

    def put_back(self, root: str) -> bool:
        from turnkeep.adapters.tree.aside import put_back

        return put_back(Path(root))

    def inspect(self, root: str) -> "GitFacts":
        from turnkeep.adapters.tree.readiness import inspect

        return inspect(git_in(root, self._environment))

    def missing_programs(self, root: str, programs: tuple[str, ...]) -> list[str]:
        from turnkeep.adapters.tree.readiness import missing_programs

        return missing_programs(git_in(root, self._environment), programs)

    def diff(self, root: str, commit: str, max_bytes: int) -> str | None:
        git = git_in(root, self._environment)
        found = git.commit_at(commit) if git.top() else None
        if found is None:
            return None
        options = ("--format=", "--no-color", "--no-ext-diff", "--no-textconv", "--first-parent")
        show = ("-c", "core.quotePath=false", "show", "--no-show-signature")
        start = git.start_of(*show, *options, found, "--", size=max_bytes)
        return start.decode(errors="replace")

    def _sealable(self, git: Git, files: Listing) -> Listing:
        """A listing has only those dependencies that git tracks."""
        for path in outsiders(files, git.folder, self._home.path):
            if not is_dependency(path):
                del files[path]
        return files

    def _within(self, git: Git, files: Listing) -> Listing:
        for path in outsiders(files, git.folder, self._home.path):
            del files[path]
        return files
