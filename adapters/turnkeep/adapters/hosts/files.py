"""The folders and files that setting a host up adds and removes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from turnkeep.core.base.problem import BadInput


class LocalHostFiles:
    def make_folder(self, path: str) -> None:
        with _refusal("create", path):
            os.makedirs(path, exist_ok=True)

    def remove_file(self, path: str) -> None:
        with _refusal("remove", path), suppress(FileNotFoundError):
            if os.path.islink(path):
                os.truncate(path, 0)
            else:
                os.unlink(path)

    def remove_empty_folder(self, path: str) -> None:
        with suppress(OSError):
            os.rmdir(path)

    def is_program(self, path: str) -> bool:
        return os.path.isfile(path) and os.access(path, os.X_OK)


@contextmanager
def _refusal(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(
            "file_unwritable",
            f"Could not {verb} {path}: {error.strerror}.",
            "Correct that, and run the command again.",
        ) from None
