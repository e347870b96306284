"""A worktree's submodules: cloned from the person's, and kept at the commits that it records."""

from pathlib import Path

from turnkeep.adapters.tree.contents import SUBMODULE
from turnkeep.adapters.tree.git import Git, records
from turnkeep.adapters.tree.places import is_top

_UPDATE = ("submodule", "--quiet", "update", "--checkout")


def clone(git: Git, source: Path) -> None:
    """Those that are set up in `source`, with no need of a network or a password."""
    for path, name in _named(git).items():
        if not is_top(source / path):
            continue
        if not is_top(git.folder / path):
            local = ("-c", f"submodule.{name}.url={source / path}")
            allowed = ("-c", f"submodule.{name}.active=true", "-c", "protocol.file.allow=always")
            git.run(*local, *allowed, *_UPDATE, "--", path)
            # Or an agent's push would land in the person's clone, and pass for published.
            url = git.at(source / path).ask("config", "remote.origin.url")
            remote = ("set-url", "origin", url) if url else ("remove", "origin")
            git.at(git.folder / path).run("remote", *remote)
        clone(git.at(git.folder / path), source / path)


def follow(git: Git, *, stash: bool = False) -> None:
    """One that stayed at an old commit would pass for the agent's change, and one with edits could
    pass a check that no clone passes."""
    for path, commit in _recorded(git).items():
        if is_top(git.folder / path):
            inner = git.at(git.folder / path)
            if stash:
                inner.run("stash", "--quiet", "--include-untracked")
            if inner.commit_at("HEAD") != commit:
                git.run(*_UPDATE, "--init", "--", path)
            follow(inner, stash=stash)


def with_own_work(git: Git) -> list[str]:
    """Those with a stash, an edit or a commit that no remote has."""
    unpublished = ("rev-list", "-1", "--all", "--reflog", "--not", "--remotes", "--tags")
    return [
        path
        for path in _recorded(git)
        if is_top((inner := git.at(git.folder / path)).folder)
        and (inner.run(*unpublished) or inner.run("status", "--porcelain") or with_own_work(inner))
    ]


def registered(git: Git) -> dict[str, str]:
    """Each path in .gitmodules, with its name there."""
    listed = git.attempt("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$").output
    entries = (each.partition("\n") for each in records(listed))
    return {path: key.removeprefix("submodule.").removesuffix(".path") for key, _, path in entries}


def _recorded(git: Git) -> dict[str, str]:
    if not (git.folder / ".gitmodules").is_file():
        return {}
    entries = (each.partition("\t") for each in records(git.run("ls-files", "-z", "--stage")))
    return {path: about[7:-2] for about, _, path in entries if about.startswith(SUBMODULE)}


def _named(git: Git) -> dict[str, str]:
    names = registered(git) if (recorded := _recorded(git)) else {}
    return {path: names[path] for path in recorded if path in names}
