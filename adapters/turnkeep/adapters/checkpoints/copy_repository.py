"""A copy's own git repository. It borrows the person's objects, and has no remote or hook."""

import os
import re
import shutil
from collections.abc import Sequence

from turnkeep.adapters.tree.git import Git, records, terminated
from turnkeep.adapters.tree.names import c_quoted
from turnkeep.adapters.tree.places import common_dir

_SETTINGS = f"[core]\nhooksPath = {os.devnull}\nfsmonitor = false\n[gc]\nauto = 0\n"


def make_repository(
    original: Git, copy: Git, prefix: str, links: Sequence[str], *, linked: bool, history: bool
) -> None:
    """Both are at their tops. `prefix` is the goal's folder, whose files the copy has already."""
    theirs, ours = common_dir(original.folder) or original.folder, copy.folder / ".git"
    hashing = original.line("rev-parse", "--show-object-format")
    copy.run("init", "-q", "--template=", f"--object-format={hashing}")
    with (ours / "config").open("a") as settings:
        settings.write(_SETTINGS)
    (ours / "info").mkdir(exist_ok=True)
    for name in "shallow", "info/exclude":
        if (theirs / name).is_file():
            shutil.copyfile(theirs / name, ours / name)
    # A rule such as `.venv/` does not match a link.
    rules = "".join("\n/" + re.sub(r"([\\*?\[ ])", r"\\\1", p).replace("\n", "?") for p in links)
    with (ours / "info/exclude").open("ab") as excluded:
        excluded.write(os.fsencode(f"{rules}\n"))
    branch = original.ask("symbolic-ref", "-q", "HEAD")
    for name, text in {
        "objects/info/alternates": f"{c_quoted(str(theirs / 'objects'))}\n",
        "packed-refs": original.run("for-each-ref", "--format=%(objectname) %(refname)"),
        "HEAD": f"ref: {branch}\n" if branch else f"{original.commit_at('HEAD')}\n",
    }.items():
        if history or name.startswith("objects/"):
            (ours / name).write_bytes(os.fsencode(text))
    staged = original.run("-c", "core.fsmonitor=false", "ls-files", "-z", "--stage")
    copy.run("update-index", "-z", "--index-info", stdin=staged)
    merged = [each.partition("\t") for each in records(staged)]
    others = [path for about, _, path in merged if about[-1] == "0" and not path.startswith(prefix)]
    if others and linked:  # Git would call what is beyond a link deleted.
        copy.run("update-index", "-z", "--skip-worktree", "--stdin", stdin=terminated(others))
    elif others:
        # A link or a file that git still lists where the goal's folder is would displace it.
        beside = (path for path in others if not prefix.startswith(f"{path}/"))
        copy.run("checkout-index", "-z", "--stdin", stdin=terminated(beside))
    copy.attempt("update-index", "-q", "--unmerged", "--refresh")
