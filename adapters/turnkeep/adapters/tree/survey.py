"""Looking at a repository: all that is uncommitted, and how it stands to a turn's start."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from turnkeep.adapters.tree import contents, history, submodules
from turnkeep.adapters.tree.commits import require_repository, unfinished
from turnkeep.adapters.tree.contents import SUBMODULE
from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.index import staged
from turnkeep.adapters.tree.listing import outer_rules
from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.patterns import read_rules
from turnkeep.adapters.tree.places import git_dir, is_top, prefix_of
from turnkeep.adapters.tree.refs import descends, is_published
from turnkeep.adapters.tree.scope import TOOL_CACHES, is_cache, outsiders
from turnkeep.core.model.goal import GOAL_FILE
from turnkeep.core.model.repository import (
    Change,
    ChangeKind,
    MadeCommit,
    RepositoryStart,
    Survey,
)
from turnkeep.core.rules.commits.left_out import START_BYTES

_MOST_IGNORED = 500
_CACHES = tuple(f"--exclude={name}" for name in sorted(TOOL_CACHES))


class Status(NamedTuple):
    staged: bool
    new: bool


_UNSTAGED = Status(staged=False, new=False)


def survey(git: Git, home: Path, start: RepositoryStart | None) -> Survey:
    top = require_repository(git)
    return _Surveyor(git.at(top), prefix_of(git.folder, top), home).survey(start)


class _Surveyor:
    """Its paths are from the top of the working tree, until they are named for the core."""

    def __init__(self, git: Git, prefix: str, home: Path) -> None:
        self._git, self._top, self._prefix, self._home = git, git.folder, prefix, home

    def survey(self, start: RepositoryStart | None) -> Survey:
        git, rules = self._git, self._ignore_rules()
        head, status = git.commit_at("HEAD"), _status(git)
        branch = git.ask("symbolic-ref", "-q", "HEAD")
        changes = self._changes(status)
        if start is not None:
            self._mark_unstashed(changes, start)
            if start["ignore_rules"] is not None:
                self._mark_ignored(changes, status, json.loads(start["ignore_rules"]), rules)
        for path in [path for path in changes if not path.startswith(self._prefix)]:
            changes[path] = Change(changes[path].state, "outside")
        in_index = staged(git, tree=head) if any(each.staged for each in status.values()) else {}
        found = Survey(
            self._named(changes),
            branch and shown(branch.removeprefix("refs/heads/")),
            head,
            unfinished(git_dir(self._top) or self._top),
            json.dumps(rules, separators=(",", ":")),
            self._ignored() if start is None else None,
            {self._name(path): entry for path, entry in history.stashed(git).items()},
            at=time.time(),
            staged={
                self._name(path): in_index[path][1]
                for path in in_index
                if status.get(path, _UNSTAGED).staged
            },
        )
        return self._with_history(found, start) if start else found

    def _with_history(self, found: Survey, start: RepositoryStart) -> Survey:
        git, head, began = self._git, found.head, start["head"]
        if start["branch"] not in (None, found.branch):
            tip = git.commit_at(f"refs/heads/{start['branch']}")
            found = found._replace(
                ahead_of_branch=not tip or bool(head and descends(git, head, tip))
            )
        if head == began or not (began or start["branch"]):
            return found
        if head is None or (began and git.commit_at(began) is None):
            return found._replace(holds_start=False)
        commits = [
            MadeCommit(each.parent, each.at, self._named(dict(self._committed(each))))
            for each in history.commits_since(git, began)
        ]
        return found._replace(commits=commits, holds_start=not began or descends(git, head, began))

    def _changes(self, status: dict[str, Status]) -> dict[str, Change]:
        for path in outsiders(status, self._top, self._home):
            del status[path]
        links, hidden = self._passed_over()
        changes = {}
        for path, about_it in status.items():
            if not is_top(self._top / path) or os.path.islink(self._top / path):
                changes[path] = _file(self._top / path, about_it.new)
            elif change := self._repository(path, about_it, links.get(path)):
                changes[path] = change
        for path in links.keys() - status.keys():  # Git never looks into one that is not set up.
            if not is_top(place := self._top / path) and place.is_dir() and os.listdir(place):
                files = [(str(each), contents.state(each)) for each in sorted(place.rglob("*"))]
                changes[path] = Change(_hash(files), "submodule")
        for path, entry in contents.entries(self._git, hidden).items():
            if entry != hidden[path]:
                changes[path] = Change(contents.state(self._top / path), "hidden")
        return changes

    def _passed_over(self) -> tuple[dict[str, str], dict[str, str]]:
        """The submodules' commits, and the entries of files that git is told not to look at."""
        links, hidden = {}, {}
        for record in records(self._git.run("ls-files", "-z", "-v", "--stage")):
            about, _, path = record.partition("\t")
            if about[2:8] == SUBMODULE:
                links[path] = about[9:-2]
            elif about[0] == "S" or about[0].islower():
                hidden[path] = about[2:-2]
        return links, hidden

    def _repository(self, path: str, status: Status, recorded: str | None) -> Change | None:
        inner = self._git.at(self._top / path)
        head, edits = inner.commit_at("HEAD"), [p for p in _status(inner) if not is_cache(p)]
        if not edits and head == recorded and recorded and not status.staged:
            return None
        state = _hash([head, *((each, contents.state(inner.folder / each)) for each in edits)])
        if status.new and path not in submodules.registered(self._git):
            return Change(state, "repository", new=True)
        sound = not edits and head is not None and is_published(inner, head, "--tags")
        return Change(state, "file" if sound else "submodule")

    def _committed(self, commit: history.Made) -> Iterator[tuple[str, Change]]:
        for path, (letter, mode, blob) in commit.files.items():
            place = self._top / path
            if mode == SUBMODULE:
                kind: ChangeKind = "file"
                if letter == "A" and path not in submodules.registered(self._git):
                    kind = "repository"
                elif is_top(place) and not is_published(self._git.at(place), blob, "--tags"):
                    kind = "submodule"
                yield path, Change(blob, kind)
            elif letter != "A":
                yield path, Change(blob)
            elif contents.mode_of(place):
                yield path, Change(blob, "file", True, *_size_and_start(place))
            else:
                size = int(self._git.line("cat-file", "-s", blob))
                start = self._git.start_of("cat-file", "blob", blob, size=START_BYTES)
                yield path, Change(blob, "file", True, size, start)

    def _mark_unstashed(self, changes: dict[str, Change], start: RepositoryStart) -> None:
        held = start["stashed"]
        suspects = [path for path in changes if self._name(path) in held] if held else []
        for path, entry in contents.entries(self._git, suspects).items():
            if entry == held[self._name(path)]:
                changes[path] = changes[path]._replace(kind="from_stash")

    def _mark_ignored(
        self, changes: dict[str, Change], status: dict[str, Status], then: list[str], now: list[str]
    ) -> None:
        new = {path for path, change in changes.items() if change.new and change.kind == "file"}
        added = {path for path in new if status[path].staged}
        listing = ("ls-files", "-z", *(f"--exclude={rule}" for rule in then), *_CACHES)
        ignored = set()
        if added:
            ignored = added.intersection(records(self._git.run(*listing, "--cached", "--ignored")))
        if then != now:
            visible = {each.rstrip("/") for each in records(self._git.run(*listing, "--others"))}
            ignored |= new - added - visible
            for path in visible - status.keys() - outsiders(visible, self._top, self._home):
                if path.startswith(self._prefix):
                    changes[path] = Change("ignored", "ignored_now", new=True)
        for path in ignored:
            changes[path] = changes[path]._replace(kind="ignored_before")

    def _ignore_rules(self) -> list[str]:
        # An ignore file counts even if it is ignored itself.
        options = ("--cached", "--others", "--exclude-standard", "--exclude=!.gitignore", *_CACHES)
        files = set(records(self._git.run("ls-files", "-z", *options, ":(glob)**/.gitignore")))
        rules = outer_rules(self._git, self._top)
        for path in sorted(files, key=lambda path: (path.count("/"), path)):
            rules += read_rules(self._top / path, path.removesuffix(".gitignore"))
        return rules

    def _ignored(self) -> list[str] | None:
        options = ("--others", "--ignored", "--directory", "--no-empty-directory")
        listed = self._git.at(self._top / self._prefix).run(
            "ls-files", "-z", *options, "--exclude-standard"
        )
        found = [shown(path) for path in records(listed) if not is_cache(path)]
        return found if len(found) <= _MOST_IGNORED else None

    def _named(self, changes: dict[str, Change]) -> dict[str, Change]:
        changes.pop(self._prefix + GOAL_FILE, None)
        return {self._name(path): change for path, change in changes.items()}

    def _name(self, path: str) -> str:
        if path.startswith(self._prefix):
            return shown(path.removeprefix(self._prefix))
        return shown(os.path.relpath(f"/{path}", f"/{self._prefix}"))


def _status(git: Git) -> dict[str, Status]:
    options = ("--porcelain", "-z", "-uall", "--no-renames", "--ignore-submodules=none")
    found: dict[str, Status] = {}
    for record in records(git.run("status", *options)):
        letters, path = record[:2], record[3:].removesuffix("/")
        # A file that has left the index alone is listed twice, and is not new.
        found.setdefault(path, Status(letters[0] not in " ?", letters == "??" or "A" in letters))
    return found


def _file(place: Path, new: bool) -> Change:
    if new and contents.mode_of(place):
        return Change(contents.state(place), "file", True, *_size_and_start(place))
    return Change(contents.state(place))


def _size_and_start(place: Path) -> tuple[int, bytes]:
    try:
        if place.is_symlink():
            return 0, b""
        with place.open("rb") as file:
            return os.fstat(file.fileno()).st_size, file.read(START_BYTES)
    except OSError:
        return 0, b""


def _hash(parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
