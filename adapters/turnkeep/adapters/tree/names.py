"""File names, which are any bytes, written for JSON, for git and for a shell."""

import os
import re
import shlex
from itertools import groupby


def shown(path: str) -> str:
    """Valid Unicode that names this path and no other: itself, or else as git quotes it."""
    return c_quoted(path) if re.search('^"|[\x00-\x1f\x7f\ud800-\udfff]', path) else path


def unshown(name: str) -> str:
    if not name.startswith('"'):
        return name
    octal = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), name[1:-1].encode())
    return os.fsdecode(octal)


def c_quoted(path: str) -> str:
    return '"' + re.sub(r"[^ !#-\[\]-~]+", lambda found: _octal(found[0]), path) + '"'


def shell_word(path: str | os.PathLike[str]) -> str:
    """One word of printable text that any POSIX shell reads as this path."""
    # A newline stays as it is, because command substitution would drop it.
    runs = groupby(os.fspath(path), lambda character: character.isprintable() or character == "\n")
    return "".join(
        shlex.quote("".join(run)) if plain else f"\"$(printf '{_octal(''.join(run))}')\""
        for plain, run in runs
    )


def _octal(text: str) -> str:
    return "".join(f"\\{byte:03o}" for byte in os.fsencode(text))
