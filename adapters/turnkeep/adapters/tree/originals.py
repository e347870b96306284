"""Copies of protected files, and the shell commands that put them back."""

import os
import shutil
from pathlib import Path

from turnkeep.adapters.home import make_private_folder
from turnkeep.adapters.tree.contents import EXECUTABLE, FILE, SYMLINK, UNREADABLE, exact, obstacle
from turnkeep.adapters.tree.names import shell_word, shown
from turnkeep.adapters.tree.seals import Difference, Original, Sealed
from turnkeep.core.base.problem import Damaged


def keep(root: Path, sealed: Sealed, shelf: Path) -> None:
    """Copy each file that is still as it was sealed. Copies are checked on use, not synced."""
    try:
        for path, original in sealed.originals().items():
            if original.sha256 != UNREADABLE and not _is_copy(shelf / original.sha256, original):
                make_private_folder(shelf)
                _copy(root / path, original, shelf)
    except OSError as error:
        raise Damaged(
            "originals_unwritable",
            f"Protected files cannot be copied to {shown(str(shelf))}: {error.strerror}.",
            "Make room there, or set TURNKEEP_HOME, then run the same command again.",
        ) from error


def restore_command(root: Path, difference: Difference, shelf: Path) -> str:
    """The commands for one tree's differences may be run in any order."""
    place, original = root / difference.path, difference.original
    target = shell_word(place)
    if difference.beyond_link:
        return f"realpath {target}  # Outside the project, so no copy was kept. Undo your change."
    if difference.respelt:
        right, aside = (shell_word(Path(difference.respelt + end)) for end in ("", ".turnkeep"))
        return f"mv {right} {aside} && mv {aside} {right}"
    if original is None:
        return _clearing(place) if difference.displaces else f"rm -f {target}"
    copy = shelf / original.sha256
    if _is_copy(copy, original):
        steps, source = [], f"cat {shell_word(copy)}"
    else:  # Sealed on another machine, so only git can have it. Make sure before removing.
        cat_file = f"git -C {shell_word(root)} cat-file"
        filters = "blob" if original.mode == SYMLINK else f"--filters --path={target}"
        steps = [f"{cat_file} -e {original.git_id}"]
        source = f"{cat_file} {filters} {original.git_id}"
    if blocked := obstacle(root, difference.path):
        steps.append(_clearing(blocked))
    if blocked or not place.parent.is_dir():
        steps.append(f"mkdir -p {shell_word(place.parent)}")
    steps.append(f"rm -{'rf' if os.path.isdir(place) else 'f'} {target}")
    steps.append(
        f'ln -s -- "$({source})" {target}' if original.mode == SYMLINK else f"{source} > {target}"
    )
    if original.mode == EXECUTABLE:
        steps.append(f"chmod +x {target}")
    return " && ".join(steps)


def _clearing(place: Path) -> str:
    """Remove a file or a symlink, unless a real folder has been put back there."""
    word = shell_word(place)
    return f"{{ test -d {word} && test ! -L {word} || rm -f {word}; }}"


def _is_copy(copy: Path, original: Original) -> bool:
    return exact(copy) == f"{FILE} {original.sha256}"


def _copy(source: Path, original: Original, shelf: Path) -> None:
    if exact(source) != f"{original.mode} {original.sha256}":
        return
    partial = shelf / f"{os.urandom(6).hex()}.partial"
    try:
        if original.mode == SYMLINK:
            partial.write_bytes(os.fsencode(os.readlink(source)))
        else:
            shutil.copyfile(source, partial)
        partial.replace(shelf / original.sha256)
    finally:
        partial.unlink(missing_ok=True)
