"""An empty file for each host conversation that has taken a turn.

Hooks look here on every tool call of every conversation, so this module imports next to nothing.
A file only makes a hook look at the ledger. It is never evidence of anything.
"""

import os
import time

_FOLDER = "conversations"
_KEPT_SECONDS = 30 * 86_400


def is_enrolled(home: str, conversation: str) -> bool:
    return os.path.exists(_path(home, conversation))


def enrol(home: str, conversation: str) -> None:
    from contextlib import suppress

    with suppress(OSError):
        if is_enrolled(home, conversation):
            os.utime(_path(home, conversation))
            return
        folder = _make_folder(home)
        _touch(_path(home, conversation))
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    os.unlink(entry.path)


def wants_second_look(home: str, conversation: str) -> bool:
    """Whether the next tool call is of interest, whatever it is."""
    return os.path.exists(f"{_path(home, conversation)}.again")


def want_second_look(home: str, conversation: str, wanted: bool) -> None:
    from contextlib import suppress

    with suppress(OSError):
        (_touch if wanted else os.unlink)(f"{_path(home, conversation)}.again")


def follow_switches(home: str, process: str) -> None:
    """Ask to hear when a host's process moves on to another conversation. It tells only hooks."""
    from contextlib import suppress

    with suppress(OSError):
        _make_folder(home)
        _write_switch(home, process, "")  # An older note is of a process that had the same id.


def note_switch(home: str, process: str, conversation: str) -> None:
    if switched_to(home, process) is not None:
        _write_switch(home, process, conversation)


def switched_to(home: str, process: str) -> str | None:
    """Empty before the first switch, and None when nobody follows this process."""
    try:
        with open(f"{_path(home, process)}.switch", encoding="utf-8") as file:
            return file.read()
    except OSError:
        return None


def _write_switch(home: str, process: str, conversation: str) -> None:
    with open(f"{_path(home, process)}.switch", "w", encoding="utf-8") as file:
        file.write(conversation)


def _make_folder(home: str) -> str:
    os.makedirs(home, mode=0o700, exist_ok=True)
    os.makedirs(folder := os.path.join(home, _FOLDER), mode=0o700, exist_ok=True)
    return folder


def _path(home: str, conversation: str) -> str:
    name = conversation.encode(errors="replace")[:100].hex()
    return os.path.join(home, _FOLDER, name or "-")


def _touch(path: str) -> None:
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600))
