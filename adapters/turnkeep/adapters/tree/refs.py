"""Refs that only turnkeep writes."""

import time
from contextlib import suppress

from turnkeep.adapters.tree.git import Git
from turnkeep.adapters.tree.places import common_dir

STALE_SECONDS = 5
RECENT = "--max-count=2000"
"""For a log, so that its cost does not grow with history."""


def descends(git: Git, commit: str, ancestor: str) -> bool:
    return (
        commit == ancestor or git.ask("merge-base", "--is-ancestor", ancestor, commit) is not None
    )


def is_published(git: Git, commit: str, *others: str) -> bool:
    """Whether a remote's branch holds the commit, or one of the `others` refs."""
    answer = git.attempt("rev-list", "-1", commit, "--not", "--remotes", *others, "--")
    return answer.status == 0 and not answer.output


def clear_stale_lock(git: Git, ref: str) -> None:
    """Git holds a ref's lock for a moment, so one that lasts was left by a power cut or a kill."""
    lock = (common_dir(git.folder) or git.folder) / f"{ref}.lock"
    with suppress(OSError):
        time.sleep(min(STALE_SECONDS, max(0, lock.stat().st_mtime + STALE_SECONDS - time.time())))
        if abs(time.time() - lock.stat().st_mtime) >= STALE_SECONDS:
            lock.unlink()


def set_ref(git: Git, ref: str, commit: str, *expected: str) -> None:
    clear_stale_lock(git, ref)
    git.run("update-ref", "-m", "turnkeep", ref, commit, *expected)
