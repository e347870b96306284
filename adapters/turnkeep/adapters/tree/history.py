"""Reading the commits that a turn made itself, and git's stashes."""

from collections.abc import Iterator
from typing import NamedTuple

from turnkeep.adapters.tree.git import Git, records
from turnkeep.core.ports.tree import TURN_TRAILER

_MOST_COMMITS = 200
_MOST_STASHES = 20
_RAW = ("-r", "-z", "--root", "--no-commit-id", "--no-renames", "--ignore-submodules=none")


class Made(NamedTuple):
    parent: str | None
    at: float
    files: dict[str, tuple[str, str, str]]
    """The status letter, the mode and the blob of each."""


def commits_since(git: Git, start: str | None) -> Iterator[Made]:
    """Oldest first, without those that turnkeep made or a remote has."""
    layout = f"--format=%H %ct %P%n%(trailers:key={TURN_TRAILER})"
    options = ("-z", "--no-show-signature", "--no-merges", "--reverse", f"-{_MOST_COMMITS}", layout)
    known = ("--remotes", *([start] if start else []))
    for record in records(
        git.run("log", *options, "--first-parent", "HEAD", "--not", *known, "--")
    ):
        about, _, trailers = record.partition("\n")
        commit, at, *parents = about.split()
        if not trailers.strip():
            yield Made(next(iter(parents), None), float(at), _files(git, [commit]))


def stashed(git: Git) -> dict[str, str]:
    """Each path in a recent stash, with its entry in the newest that has it."""
    options = ("-g", "--ignore-missing", "--no-show-signature", f"-{_MOST_STASHES}")
    pairs = []
    for line in reversed(
        git.run("log", *options, "--format=%H %P", "refs/stash", "--").splitlines()
    ):
        commit, *parents = line.split()
        pairs += [" ".join([commit, *parents[:1]]), *parents[2:]]  # The third has the untracked.
    files = _files(git, pairs) if pairs else {}
    return {path: f"{mode} {blob}" for path, (_, mode, blob) in files.items()}


def _files(git: Git, commits: list[str]) -> dict[str, tuple[str, str, str]]:
    asked = "".join(f"{line}\n" for line in commits)
    fields = records(git.run("diff-tree", "--stdin", *_RAW, stdin=asked))
    files = {}
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, letter = about.split()
        files[path] = letter, mode, blob
    return files
