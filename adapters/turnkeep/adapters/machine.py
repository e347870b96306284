"""People's files, the run lock and chance, on this machine."""

import fcntl
import hashlib
import os
import stat
from pathlib import Path

from turnkeep.adapters.durable import make_lasting_folder, publish
from turnkeep.adapters.home import Home, make_private_folder, state_unwritable
from turnkeep.adapters.spelling import real_path
from turnkeep.adapters.tree.places import main_root
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.machine import PathFacts


class LocalMachine:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._locks: dict[Path, int] = {}

    def read_file(self, path: str, max_bytes: int) -> bytes | None:
        try:
            with open(path, "rb") as file:
                # A pipe or a device states no size, so the read is bounded too.
                if os.fstat(file.fileno()).st_size <= max_bytes:
                    content = file.read(max_bytes + 1)
                    if len(content) <= max_bytes:
                        return content
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise BadInput(
                "file_unreadable",
                f"{path} cannot be read: {error.strerror}.",
                "Name a file that you may read.",
            ) from error
        raise BadInput(
            "file_too_large",
            f"{path} is larger than the limit of {_size(max_bytes)}.",
            "Check that it is the right file, or make it smaller.",
        )

    def write_file(self, path: str, content: bytes, replace: bool) -> None:
        named = Path(path)
        # A person's links are followed, but a link is not a free name for a new file.
        real = os.path.realpath(named if replace else named.parent)
        target = Path(real) if replace else Path(real, named.name)
        try:
            publish(target, content, replace=replace, mode=_mode_for(target))
        except FileExistsError as error:
            raise BadInput(
                "file_exists",
                f"{path} already exists, and was left as it is.",
                "Move it away, or choose another name.",
            ) from error
        except OSError as error:
            raise _unwritable(path, error) from error

    def write_private_copy(self, folder: str, stem: str, content: bytes) -> str:
        path = Path(os.path.abspath(folder), f"{stem}-{self.random_hex(16)}.json")
        try:
            make_lasting_folder(path.parent)
            publish(path, content)
        except OSError as error:
            raise _unwritable(folder, error) from error
        return str(path)

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def inspect_path(self, path: str) -> PathFacts:
        is_folder = os.path.isdir(path)
        main = main_root(Path(real_path(path))) if is_folder else None
        return PathFacts(
            real_path(path), os.path.isfile(path), is_folder, str(main) if main else None
        )

    def take_run_lock(self, goal: str, agent: str) -> bool:
        name = hashlib.sha256(ascii((goal, agent)).encode()).hexdigest()[:32]
        path = self._home.locks / f"run-{name}"
        try:
            if path not in self._locks:
                make_private_folder(path.parent)
                self._locks[path] = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
            fcntl.flock(self._locks[path], fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:
            raise state_unwritable(f"The lock {path} cannot be taken: {error.strerror}.") from error
        return True

    def enrol_conversation(self, conversation: str) -> None:
        from turnkeep.adapters.conversations import enrol

        enrol(str(self._home.path), conversation)

    def random_hex(self, digits: int) -> str:
        return os.urandom(digits).hex()[:digits]

    def close(self) -> None:
        while self._locks:
            os.close(self._locks.popitem()[1])


def _mode_for(path: Path) -> int:
    """The mode that the file has, or else the one that an editor would give it."""
    try:
        return stat.S_IMODE(path.stat().st_mode)
    except FileNotFoundError:
        umask = os.umask(0o077)
        os.umask(umask)
        return 0o666 & ~umask


def _size(count: int) -> str:
    mebibytes, rest = divmod(count, 1024 * 1024)
    return f"{count:,} bytes" if rest else f"{mebibytes} MiB"


def _unwritable(path: str, error: OSError) -> BadInput:
    return BadInput(
        "file_unwritable",
        f"{path} cannot be written: {error.strerror}.",
        "Check the path, its permissions and the free space, then run the same command again.",
    )
