"""Variables under which a copy runs its own code, and leaves shared dependencies alone."""

import ast
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_LEAVE_ALONE = {
    "UV_NO_SYNC": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
_TEXT = r"""('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_MAPPED = re.compile(rf"{_TEXT}(?:: |, ){_TEXT}")
"""A module and its place: `'a': '/b'` from setuptools, `map_module('a', '/b')` from editables."""
_RENAMED = ".turnkeep-modules"


def environment_for(
    inherited: Mapping[str, str],
    root: Path,
    top: Path,
    linked: Iterable[Path],
    copy: Path,
    partial: Path,
) -> dict[str, str]:
    """`copy` is where the copy of `top` will be, and `partial` stands for its parent till then."""

    def in_copy(place: Path) -> Path | None:
        place = Path(os.path.realpath(place))
        return copy / place.relative_to(top) if place.is_relative_to(top) else None

    given = filter(None, inherited.get("PYTHONPATH", "").split(os.pathsep))
    roots = [str((os.path.isabs(each) and in_copy(Path(each))) or each) for each in given]
    for module, original in _editable(_site_folders(inherited, linked)):
        if (place := in_copy(original)) is None:
            continue
        parts = tuple(module.split(".")) if module else ()
        if not parts:
            roots.append(str(place))
        elif place.with_suffix("").parts[-len(parts) :] == parts:
            roots.append(str(place.parents[len(parts) - 1]))
        elif module.isidentifier():  # Its folder has another name, so only a link can give it.
            (partial / _RENAMED).mkdir(exist_ok=True)
            with suppress(FileExistsError):
                name = f"{module}.py" if place.suffix == ".py" else module
                (partial / _RENAMED / name).symlink_to(place)
            roots.append(str(copy.parent / _RENAMED))
    variables = dict(_LEAVE_ALONE)
    if any(os.pathsep in each for each in roots):
        raise OSError(f"PYTHONPATH cannot name a folder that has {os.pathsep!r} in its path")
    if roots:
        variables["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(roots))
    if "CARGO_TARGET_DIR" in inherited or (root / "Cargo.toml").exists():
        variables["CARGO_TARGET_DIR"] = str(copy / root.relative_to(top) / "target")
    return variables


def _site_folders(inherited: Mapping[str, str], linked: Iterable[Path]) -> list[Path]:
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


def _editable(folders: Iterable[Path]) -> Iterator[tuple[str, Path]]:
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
