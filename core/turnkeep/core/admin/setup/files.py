"""A person's file as text, and back in the form in which they saved it."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager

from turnkeep.core.admin.setup.editing import Unfit
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps
from turnkeep.core.ports.machine import ReadFile

MAX_FILE_BYTES = 4 * 1024 * 1024


def read(path: str) -> Steps[bytes | None]:
    return (yield from ReadFile(path, MAX_FILE_BYTES))


def as_text(content: bytes | None) -> str:
    text = (content or b"").decode("utf-8-sig")
    return text.replace("\r\n", "\n") if _is_crlf(content or b"") else text


def as_saved(text: str, path: str, original: bytes) -> bytes:
    content = (text.replace("\n", "\r\n") if _is_crlf(original) else text).encode()
    # Codex ignores a JSON file that starts with a byte order mark.
    keeps_mark = original.startswith(BOM_UTF8) and not path.endswith(".json")
    return BOM_UTF8 + content if keeps_mark else content


@contextmanager
def faults_of(path: str) -> Iterator[None]:
    """Turn whatever makes a file unfit into a problem that names it."""
    try:
        yield
    except Unfit as fault:
        raise _unfit(path, str(fault)) from None
    except UnicodeError:
        raise _unfit(path, "is not UTF-8 text") from None
    except RecursionError:
        raise _unfit(path, "is nested too deeply") from None


def _unfit(path: str, cause: str) -> BadInput:
    fix = "Correct it and run the command again. Nothing was written."
    return BadInput("bad_host_file", f"{path} {cause}.", fix)


def _is_crlf(content: bytes) -> bool:
    return 0 < content.count(b"\r\n") == content.count(b"\n")
