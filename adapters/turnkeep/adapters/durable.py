"""Files that a crash or a power cut leaves whole or absent."""

import errno
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def publish(path: Path, content: bytes, *, replace: bool = False, mode: int = 0o600) -> None:
    """Put a whole file in an existing folder, durably, or raise `OSError`.

    Without `replace`, anything at `path` is a `FileExistsError`. Neither the file nor its folder
    may be a symlink: resolve the path first where a person's links should be followed. A process
    that is killed meanwhile may leave a `*.partial` file beside it.
    """
    if path.parent.is_symlink() or (replace and path.is_symlink()):
        raise OSError(errno.ELOOP, "Refusing to write through a symbolic link", str(path))
    partial = path.with_name(f"{path.name[:48]}.{os.urandom(6).hex()}.partial")
    try:
        write_new(partial, content, mode=mode)
        (os.replace if replace else os.link)(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()
    sync(path.parent)


def write_new(path: Path, content: bytes, *, mode: int = 0o600, synced: bool = True) -> None:
    """Create a file that nothing refers to yet, with exactly `mode` whatever the umask."""
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        os.fchmod(file.fileno(), mode)
        file.write(content)
        file.flush()
        if synced:
            os.fsync(file.fileno())


def sync(path: Path) -> None:
    """Make a file's content or a folder's entries durable, with all that was synced before."""
    with opened(path) as descriptor:
        os.fsync(descriptor)
        # On macOS, fsync stops at the drive's cache. Network volumes offer nothing stronger.
        if full_sync := getattr(fcntl, "F_FULLFSYNC", None):
            with suppress(OSError):
                fcntl.fcntl(descriptor, full_sync)


def make_lasting_folder(folder: Path) -> None:
    """Create a private folder and its missing parents, so that they outlive a power cut."""
    if not folder.is_dir():
        make_lasting_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync(folder.parent)


@contextmanager
def opened(path: Path) -> Iterator[int]:
    """A descriptor of a file or a folder, to sync or to lock."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
