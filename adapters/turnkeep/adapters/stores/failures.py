"""What every store says when it cannot go on."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from turnkeep.core.base.commands import goalless_command, phrase
from turnkeep.core.base.problem import Damaged


def damaged(where: object, cause: object) -> Damaged:
    return Damaged(
        "ledger_damaged",
        f"The ledger at {where} is damaged: {cause}.",
        phrase(
            "It was left as it is. Restore it from a backup, or move it aside and run "
            "`{}` on an export.",
            goalless_command("store import", "FILE"),
        ),
    )


def unusable(where: object, cause: object) -> Damaged:
    return Damaged(
        "store_unusable",
        f"Cannot read or write {where}: {cause}.",
        "Check the free space and the permissions there, then run the same command again.",
    )


def busy(where: object) -> Damaged:
    return Damaged(
        "store_busy",
        f"Another program has kept the ledger at {where} locked for too long.",
        "Let it finish or end it, then run the same command again.",
    )


def refuse_unknown_format(where: object, found: object, newest: int) -> None:
    if not isinstance(found, int) or found < 1:
        raise damaged(where, "it has no format version")
    if found > newest:
        raise Damaged(
            "ledger_too_new",
            f"The ledger at {where} has format {found}, and this turnkeep reads up to {newest}.",
            "Upgrade turnkeep.",
        )


@contextmanager
def on_disk(where: object) -> Iterator[None]:
    """Report the file system's errors as the store's."""
    try:
        yield
    except OSError as error:
        raise unusable(error.filename or where, error.strerror or error) from error


def exists(path: Path) -> bool:
    """Unlike `Path.exists`, never takes an error or a broken link for absence."""
    with on_disk(path), suppress(FileNotFoundError):
        path.lstat()
        return True
    for folder in path.parents:
        if folder.is_symlink() and not folder.exists():
            raise unusable(folder, "it is a link to something that is not there")
    return False
