"""May a new file be committed, and if not, why? One rule, for a turn's commit and a branch's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

MAX_BYTES = 10 * 1024 * 1024
START_BYTES = 8192

SECRET = "it looks like a secret"
LOG = "it is a log"
TOO_LARGE = "it is over 10 MiB"

_SAMPLE_NAME = r"(^|[._-])(example|sample|template|tmpl|dist|defaults?|schema)([._-]|$)"
_SOURCE_NAME = r"\.([cm]?[jt]s|py|rb|md)$"
_ENVIRONMENT_NAME = r"\.env([._-].*)?|.+\.env"
_SECRET_PATH = (
    r"(^|/)(id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[._]netrc|\.pgpass|\.git-credentials"
    r"|\.aws/credentials|[^/]+\.(p12|pfx|jks|keystore))$"
)
_LOG_NAME = r"nohup\.out|.*\.log(\.\d+)?(\.gz)?"
_KEY = rb"-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----"
# Code that only names a key's first line is no secret, so further down the key itself must follow.
_SECRET_CONTENT = (
    rb"\A\s*(%b|PuTTY-User-Key-File-)" % _KEY,
    rb"%b(\s|\\[rn])+(Proc-Type:|[A-Za-z0-9+/]{40})" % _KEY,
    rb"(?m)^AGE-SECRET-KEY-1[A-Z0-9]{50}",
)
_SETTINGS_NAMES = (".npmrc", ".pypirc", ".envrc")
_SETTING_WITH_SECRET = rb"(?im)^[^#;\n]*(token|password|secret|_auth|_key)[ \t]*=[ \t]*[\"']?[\w+/]"


class NewFile(NamedTuple):
    path: str
    """From the goal's root, as the tree's port writes it."""
    size: int
    start: bytes
    """Its first `START_BYTES`."""


def why_left_out(file: NewFile, allow: Sequence[str]) -> str | None:
    """None for a file that may be committed. `allow` is the goal's `commit_allow`."""
    path = unquoted(file.path).lower()
    if _is_secret(path, file.start):
        reason = SECRET
    elif re.fullmatch(_LOG_NAME, path.rpartition("/")[2], re.DOTALL):
        reason = LOG
    elif file.size > MAX_BYTES:
        reason = TOO_LARGE
    else:
        return None
    return None if is_allowed(file.path, allow) else reason


def is_allowed(path: str, allow: Sequence[str]) -> bool:
    """Raises `ValueError` for a glob that is no pattern."""
    if not allow:
        return False
    from pathspec import PathSpec

    globs = (re.sub(r"^(!?)\./", r"\1/", glob.strip()) for glob in allow)
    return PathSpec.from_lines("gitignore", globs).match_file(unquoted(path))


def is_glob(text: str) -> bool:
    try:
        is_allowed("", [text])
    except (ValueError, re.error):
        return False
    return True


def _is_secret(path: str, start: bytes) -> bool:
    name = path.rpartition("/")[2]
    if re.fullmatch(_ENVIRONMENT_NAME, name, re.DOTALL) and not (
        re.search(_SAMPLE_NAME, name) or re.search(_SOURCE_NAME, name)
    ):
        return True
    if name in _SETTINGS_NAMES and re.search(_SETTING_WITH_SECRET, start):
        return True
    return bool(re.search(_SECRET_PATH, path)) or any(
        re.search(shape, start) for shape in _SECRET_CONTENT
    )


def unquoted(path: str) -> str:
    if not path.startswith('"'):
        return path
    raw = re.sub(rb"\\([0-3][0-7]{2})", lambda code: bytes([int(code[1], 8)]), path[1:-1].encode())
    return raw.decode(errors="replace")
