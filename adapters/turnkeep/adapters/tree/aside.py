"""Moving files out of a tree's sight and back, each by one rename, so that a crash loses none."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from turnkeep.adapters.tree.contents import is_folder, obstacle
from turnkeep.adapters.tree.names import shown, unshown
from turnkeep.adapters.tree.places import is_top
from turnkeep.adapters.tree.scope import ASIDE
from turnkeep.core.base.problem import Damaged
from turnkeep.core.ports.commits import BRIEFLY


@contextmanager
def _explained(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Damaged(
            "cannot_set_aside",
            f"A file cannot be moved to or from {shown(str(root / ASIDE))}: {error}.",
            "Check that place's free space and permissions, then run the same command again.",
        ) from error


def set_aside(root: Path, paths: Iterable[str], name: str) -> Path:
    folder = root / ASIDE / name
    with _explained(root):
        folder.mkdir(parents=True, exist_ok=True)
        (root / ASIDE / ".gitignore").write_text("*\n")
        for path in map(unshown, paths):
            if os.path.lexists(root / path):
                _move_aside(root, path, folder)
    return folder


def _move_aside(root: Path, path: str, folder: Path) -> None:
    """A file replaces an earlier one. Whatever else is in its way gets another name."""
    source, place = root / path, folder / path
    earlier = obstacle(folder, path)
    if not earlier and os.path.lexists(place) and (is_folder(place) or is_folder(source)):
        earlier = place
    if earlier:
        earlier.rename(f"{earlier}.{os.urandom(4).hex()}")
    place.parent.mkdir(parents=True, exist_ok=True)
    source.replace(place)


def put_back(root: Path) -> bool:
    folder = root / ASIDE / BRIEFLY
    if not os.path.isdir(folder):
        return False
    with _explained(root):
        _move_back(folder, root)
        if folder.exists():
            folder.rename(folder.with_name(f"displaced-{os.urandom(4).hex()}"))
        if set(os.listdir(root / ASIDE)) <= {".gitignore"}:
            (root / ASIDE / ".gitignore").unlink(missing_ok=True)
            (root / ASIDE).rmdir()
    return True


def _move_back(source: Path, target: Path) -> None:
    for entry in list(source.iterdir()):
        place = target / entry.name
        if not os.path.lexists(place):
            entry.rename(place)
        elif is_folder(entry) and is_folder(place) and not is_top(entry):
            _move_back(entry, place)
    with suppress(OSError):
        source.rmdir()
