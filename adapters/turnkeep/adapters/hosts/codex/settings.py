"""What a person's Codex configuration says. Codex itself reports a file that it cannot read."""

import tomllib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any


def setting(key: str, own: Path, root: Path | None, args: Sequence[str]) -> tuple[Path, Any] | None:
    """The strongest file that sets it, with the value: the project's, a profile's, the person's."""
    layers = _layers(own, root, args)
    return next(((path, table[key]) for path, table in layers if key in table), None)


def _layers(
    own: Path, root: Path | None, args: Sequence[str]
) -> Iterator[tuple[Path, dict[str, Any]]]:
    personal = own / "config.toml"
    for folder in (root, *root.parents) if root else ():
        if (path := folder / ".codex/config.toml") != personal:
            yield path, _read(path)
        if (folder / ".git").exists():
            break
    config = _read(personal)
    words = [part for argument in args for part in argument.split("=", 1)]
    asked = (name for option, name in pairwise(words) if option in ("-p", "--profile"))
    if isinstance(profile := next(asked, config.get("profile")), str):
        yield (path := own / f"{profile}.config.toml"), _read(path)
        match config.get("profiles"):
            case dict(profiles) if isinstance(profiles.get(profile), dict):
                yield personal, profiles[profile]
    yield personal, config


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text()) if path.is_file() else {}
    except (OSError, ValueError, RecursionError):
        return {}
