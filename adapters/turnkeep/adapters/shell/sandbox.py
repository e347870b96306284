"""What a sandboxed command may read and write."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters.home import Home
from turnkeep.adapters.shell.confinement import (
    FIX,
    ON_MACOS,
    PROGRAM,
    TMP,
    Access,
    Places,
    bubblewrap_options,
    macos_profile,
)
from turnkeep.adapters.tree.places import common_dir, find_top, git_dir

_SERVICES = Path("/run")
_CACHES = ("GOCACHE", "UV_CACHE_DIR", "npm_config_cache")
"""These tools fail if they cannot write to their cache."""
_NOT_SEARCHED = (".git", "node_modules", "site-packages")
_POSTGRES_PORT = 5432


def sandboxed(
    argv: Sequence[str],
    root: str,
    environment: Mapping[str, str],
    home: Home,
    private: str,
    shared: Sequence[str],
) -> tuple[list[str], dict[str, str]]:
    """The command and its environment. It can write in `root`, `private` and `shared`."""
    tree, temporary = Path(root).resolve(), Path(private).resolve()
    on_path = [Path(each) for each in os.get_exec_path(environment) if os.path.isabs(each)]
    trusted = [str(folder) for folder in on_path if not _real(folder).is_relative_to(tree)]
    if not (program := shutil.which(PROGRAM, path=os.pathsep.join(trusted))):
        raise FileNotFoundError(f"`{PROGRAM}` is not on PATH. {FIX}")
    places = _places(tree, home, on_path)
    places.update((Path(folder), "write") for folder in shared)
    if ON_MACOS:
        places[temporary] = "write"
        options = ["-p", macos_profile(places, _database_ports(environment))]
    else:
        options = bubblewrap_options(places, tree, temporary, _sockets(places))
        temporary = TMP
    variables = {name: str(temporary / name.lower()) for name in _CACHES}
    variables |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(temporary))
    return [program, *options, *argv], {**environment, **variables}


def _places(root: Path, home: Home, on_path: Sequence[Path]) -> dict[Path, Access]:
    state, worktrees = _real(home.path), _real(home.worktrees(""))
    # Other programs keep their sockets in these, the ledger's database among them.
    covered = [state] if ON_MACOS else [state, _real(TMP), _real(_SERVICES)]
    hidden: dict[Path, Access] = {place: "hidden" for place in covered if place.is_dir()}

    def may_show(place: Path) -> bool:
        """The agent can plant a link, so of the state directory only a worktree is shown."""
        real = _real(place)
        return (
            _access(hidden, place) == "hidden"
            and real not in hidden
            and (real == place or real not in state.parents)
            and (not real.is_relative_to(state) or worktrees in real.parents)
            and not (real.is_relative_to(root) and _access(hidden, root) == "hidden")
            and (os.path.isdir(real) or os.path.isfile(real))
        )

    needed = [place for place in _used_by(root) if not place.is_relative_to(_SERVICES)]
    needed += [*on_path, *(folder.parent for folder in on_path if folder.name == "bin")]
    places = dict(hidden)
    for place in sorted(set(filter(may_show, needed))):
        if _access(places, place) == "hidden":
            places[place] = "read"
    if (top := find_top(root)) and top not in hidden and _access(places, top) == "hidden":
        places[top] = "read"
    places[root] = "write"
    # A hook that a check wrote would run outside the sandbox, at the next commit.
    if (git := root / ".git").exists() and not git.is_symlink():
        places[git] = "read"
    return places


def _used_by(root: Path) -> Iterator[Path]:
    """The repository, and what links lead to. A copy's links lead into the original tree."""
    if top := find_top(root):
        yield from filter(None, (git_dir(top), common_dir(top)))
    for link in _links(str(root)):
        yield (target := _real(link))
        inner = link.relative_to(root).parts
        if target.parts[-len(inner) :] == inner:
            yield target.parents[len(inner) - 1]


def _links(root: str) -> Iterator[Path]:
    folders = [root]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_symlink():
                    yield Path(entry.path)
                elif entry.is_dir() and os.path.basename(folder) not in _NOT_SEARCHED:
                    folders.append(entry.path)


def _sockets(places: Places) -> list[Path]:
    """Those that programs listen on now, in places that the command can see but does not own."""
    try:
        table = Path("/proc/net/unix").read_bytes()
    except OSError:
        return []
    paths = {_real(Path(os.fsdecode(path))) for path in re.findall(rb"(?m)^[^/@\n]* (/.*)$", table)}
    sockets = []
    for path in sorted(paths):
        with suppress(OSError):
            visible = _access(places, path) == "read" and not path.is_relative_to("/dev")
            if visible and path.is_socket():
                sockets.append(path)
    return sockets


def _database_ports(environment: Mapping[str, str]) -> list[int]:
    named = f"{environment.get('TURNKEEP_STORE', '')} :{environment.get('PGPORT', '')}"
    ports = {int(port) for port in re.findall(r"(?::|port=)([0-9]{1,5})\b", named)}
    return sorted(port for port in {_POSTGRES_PORT, *ports} if 0 < port < 2**16)


def _access(places: Places, path: Path) -> Access:
    return next((places[each] for each in (path, *path.parents) if each in places), "read")


def _real(path: Path) -> Path:
    """Unlike `Path.resolve`, this bears a loop of links."""
    return Path(os.path.realpath(path))
