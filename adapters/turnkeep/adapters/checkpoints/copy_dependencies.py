"""A copy's own dependencies and large folders, so that a host cannot change the person's."""

import os
import re
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from turnkeep.adapters.checkpoints.copy_files import delete

_MOST_FILES = 100_000
"""Of one folder."""
_MOST_BYTES = 1024**3
_SCRIPT_BYTES = 64 * 1024
_FITS_A_SHEBANG = re.compile(r"[\w./@+-]{1,230}")


def replace_links(original: Path, built: Path, names: Iterable[str], copy: Path) -> None:
    """`built` is to become `copy`. What is too large, or cannot be copied, stays a link."""
    room = _MOST_BYTES
    for name in names:
        source, place = original / name, built / name
        if not place.is_symlink() or source.is_symlink():
            continue
        try:
            if (size := _size(source, original)) is None or size > room:
                continue
            place.unlink()
            if source.is_dir():
                shutil.copytree(source, place, symlinks=True)
            else:
                shutil.copy2(source, place)
            if (place / "pyvenv.cfg").is_file() and _FITS_A_SHEBANG.fullmatch(str(copy / name)):
                _relocate(place / "bin", source, copy / name)
            room -= size
        except OSError:
            delete(place)
            place.unlink(missing_ok=True)
            place.symlink_to(source)


def _size(source: Path, original: Path) -> int | None:
    """None for too many files, and for what would not work in another place."""
    found, size = [str(source)], 0
    for place in found:
        status = os.lstat(place)
        size += status.st_size
        if stat.S_ISDIR(status.st_mode):
            found += (os.path.join(place, name) for name in os.listdir(place))
        elif stat.S_ISLNK(status.st_mode):
            target = os.readlink(place)
            reached = Path(os.path.normpath(os.path.join(os.path.dirname(place), target)))
            if not (os.path.isabs(target) or reached.is_relative_to(original)):
                return None
        elif not stat.S_ISREG(status.st_mode):
            return None
        if len(found) > _MOST_FILES:
            return None
    return size


def _relocate(scripts: Path, old: Path, new: Path) -> None:
    """An environment's `pip` and `activate` name its place, and would install there."""
    for script in () if scripts.is_symlink() else scripts.glob("*"):
        if stat.S_ISREG((status := script.lstat()).st_mode) and status.st_size <= _SCRIPT_BYTES:
            text = script.read_bytes()
            if bytes(old) in text and b"\0" not in text:
                script.write_bytes(text.replace(bytes(old), bytes(new)))
