"""Where a project's installed dependencies lead back to its source."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters.tree.scope import is_cache

_TEXT = r"""('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_MAPPED = re.compile(rf"{_TEXT}(?:: |, ){_TEXT}")
"""A module and its place: `'a': '/b'` from setuptools, `map_module('a', '/b')` from editables."""


def leading_to(tree: Path, worktree: Path, inherited: Mapping[str, str]) -> list[Path]:
    """The environments that a check in `worktree` may use, and that would load code from `tree`."""
    modules = worktree / "node_modules"
    given = inherited.get("PYTHONPATH", "").split(os.pathsep)
    places = {
        modules: [*modules.glob("[!.@]*"), *modules.glob("@*/*")],
        Path("PYTHONPATH"): [worktree / each for each in given],
    }
    for folder in site_folders(inherited, worktree.iterdir()):
        places[folder.parents[2]] = [place for _, place in editable([folder])]

    def is_source(place: Path) -> bool:
        place = Path(os.path.realpath(place))
        inside = place.is_relative_to(tree) and not place.is_relative_to(worktree)
        return inside and not is_cache(str(place.relative_to(tree)))

    return [environment for environment in places if any(map(is_source, places[environment]))]


def site_folders(inherited: Mapping[str, str], linked: Iterable[Path]) -> list[Path]:
    """Of the environments in the tree, and of those that a check would find outside it."""
    named = (inherited.get(name) for name in ("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"))
    on_path = map(os.path.dirname, inherited.get("PATH", "").split(os.pathsep))
    personal = os.path.join(inherited.get("HOME", ""), ".local")
    outside = [Path(each) for each in (*named, *on_path, personal) if each and os.path.isabs(each)]
    found: list[Path] = []
    for place in dict.fromkeys((*sorted(linked), *outside)):
        with suppress(OSError):
            found += sorted(place.glob("lib/p*/site-packages"))
    return found


def editable(folders: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    """Each module with its place. A folder on the import path comes with no module."""
    for folder in folders:
        for file in sorted(folder.glob("*.pth")):
            for line in map(str.rstrip, _text(file).splitlines()):
                if line and not line.startswith(("#", "import ", "import\t")):
                    place = Path(os.path.normpath(folder / line))
                    if not place.is_relative_to(folder):
                        yield "", place
        for file in sorted(folder.glob("_*editable*.py")):
            for pair in _MAPPED.findall(_text(file)):
                with suppress(SyntaxError, ValueError):
                    module, path = map(ast.literal_eval, pair)
                    if os.path.isabs(path):
                        bare = not os.path.exists(path)  # setuptools leaves a module's suffix off.
                        yield module, Path(f"{path}.py" if bare else path)


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""
