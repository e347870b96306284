"""What is a secret, and how it is masked in a text or in output that comes in pieces."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

MASK = b"[masked]"
NOTIFY_VARIABLE = "TURNKEEP_NOTIFY"
"""It holds URLs that are secret, as does any variable whose name starts so."""

_Span: TypeAlias = tuple[int, int]

_SHORTEST_VALUE = 8
_LONGEST_TOKEN = 4096
_LONGEST_KEY = 8192

_SECRET_NAME = r"SECRET|PASS(WORD|WD|PHRASE)|TOKEN(?![A-Z])|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY"
_DOUBTFUL_NAME = r"(^|_)(KEYS?|AUTH|AUTHORIZATION|PASS|PAT|COOKIE|TOKENS|WEBHOOK)(_|$)|_PWD$"
_NAME_OF_A_SETTING = (
    r"_(FILE|PATH|DIR|SOCK|NAME|ID|USER|USERNAME|EMAIL|HOST|DOMAIN|ENDPOINT|REGION|TYPE|METHOD|MODE"
    r"|PROVIDER|BACKEND|STORE|HELPER|COMMAND|(?<!WEBHOOK_)UR[LI])$|^GIT_CONFIG_KEY"
)
_STOCK_VALUE = (
    r"(?i)password|postgres|changeme|localhost|disabled|required|optional|undefined|placeholder"
    r"|[-+.,0-9]{1,15}|(.)\1*"
)
_PATH = r"(?![A-Za-z0-9+/]{40}$)(~|\.\.?)?/[^+=]*"  # An AWS key may begin with a slash.
_PLAIN_WORDS = r"[a-z_. -]{1,24}|[A-Z_. -]{1,24}"

_URL_PASSWORD = rb"""[^\s/:@"]{0,256}+:([^\s/"<>]{1,256})@"""
_SHAPES = {
    b"sk-": rb"(?<![aeiou]sk-)(?:(?:ant|proj|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})",
    b"gh": rb"[pousr]_[A-Za-z0-9]{20,}",
    b"github_pat_": rb"\w{20,}",
    b"glpat-": rb"[\w-]{20,}",
    b"xox": rb"[abeprs]-[0-9][\w-]{10,}",
    b"AKIA": rb"[A-Z0-9]{16}\b",
    b"ASIA": rb"[A-Z0-9]{16}\b",
    b"AIza": rb"[\w-]{35}(?![\w+/-])",
    b"sk_live_": rb"[A-Za-z0-9]{16,}",
    b"rk_live_": rb"[A-Za-z0-9]{16,}",
    b"npm_": rb"[A-Za-z0-9]{36,}",
    b"pypi-AgE": rb"[\w-]{20,}",
    b"hf_": rb"[A-Za-z0-9]{34,}",
    b"eyJ": rb"[\w-]{8,256}+\.eyJ[\w-]{8,}+\.[\w-]*",
    b"://": _URL_PASSWORD,
    b"hooks.slack.com/services/": rb"([\w/]{20,})",
    b"uthorization: B": rb"(?:earer|asic) ([\w.~+/=-]{16,})",
}
"""How each begins, and the rest. Where there is a group, only that is secret."""

_KEY_BLOCK = rb"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY"
# A long line of base 64, and the line after it, since a key's last may be short.
_KEY_LINE = rb"(?<!\\)([A-Za-z0-9+/=]{40,})(?=(?:\r?\n|\\n)[ \t]*([A-Za-z0-9+/=]+)|)"


def masked(text: str, environment: Mapping[str, str]) -> str:
    """Mask a text before cutting it: half a secret is not recognised."""
    return Masker(secret_values(environment)).whole(text)


def secret_values(environment: Mapping[str, str]) -> frozenset[bytes]:
    """Each as it is, and as it appears within a JSON string."""
    values = {value.strip() for name, value in environment.items() if _is_secret(name, value)}
    for name, value in environment.items():
        if name.startswith(NOTIFY_VARIABLE):
            values.update(url for url in urls_in(value) if not _is_trivial(url))
        if "@" in value:
            passwords = re.findall(f"://{_URL_PASSWORD.decode()}", value)
            values.update(each for each in passwords if not _is_trivial(each))
    values |= {
        value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for value in values
    }
    return frozenset(value.encode(errors="surrogateescape") for value in values)


def urls_in(text: str) -> list[str]:
    """One on each line, or several with a space, comma or semicolon between."""
    parts = re.split(r"[\r\n]|(?<![ \t,;])[ \t,;]++(?=\w+://)", text)
    return list(filter(None, (part.strip("\ufeff \t,;") for part in parts)))


class Masker:
    """Holds back only what may be the start of a secret: as a rule, one unfinished word."""

    def __init__(self, values: frozenset[bytes]) -> None:
        self._values = values
        self._memory = max([_LONGEST_KEY, *map(len, values)])
        self._recent = b""
        self._given = 0
        """How much of `_recent` has been given out. That part is kept to recognise the rest."""

    def whole(self, text: str) -> str:
        """Mask a text that is no part of the output."""
        data = text.encode(errors="replace")
        return _hide(data, sorted(self._spans(data)), 0, len(data)).decode(errors="replace")

    def feed(self, chunk: bytes) -> bytes:
        """The output that is now safe to show."""
        data = self._recent + chunk
        cut = max(min(_unfinished_word(data), self._unfinished_value(data)), self._given)
        shown = _hide(data, sorted(self._spans(data)), self._given, cut)
        forgotten = max(cut - self._memory, 0)
        self._recent, self._given = data[forgotten:], cut - forgotten
        return shown

    def rest(self) -> bytes:
        """What is held back, as it reads if the output ends here."""
        data = self._recent
        spans = list(self._spans(data))
        if len(data) - (start := self._unfinished_value(data)) >= _SHORTEST_VALUE:
            spans.append((start, len(data)))
        return _hide(data, sorted(spans), self._given, len(data))

    def _spans(self, data: bytes) -> Iterator[_Span]:
        for value in self._values:
            start = data.find(value)
            while start >= 0:
                yield start, start + len(value)
                start = data.find(value, start + len(value))
        for beginning, rest in _SHAPES.items():
            if beginning in data:  # Most patterns are then never compiled.
                for found in re.finditer(re.escape(beginning) + rest, data):
                    yield found.span(found.lastindex or 0)
        if b"PRIVATE KEY" in data:
            yield from _key_lines(data)

    def _unfinished_value(self, data: bytes) -> int:
        earliest = len(data)
        for value in self._values:
            start = data.find(value[0], max(len(data) - len(value) + 1, 0), earliest)
            while start >= 0 and not value.startswith(data[start:]):
                start = data.find(value[0], start + 1, earliest)
            if start >= 0:
                earliest = start
        return earliest


def _is_secret(name: str, value: str) -> bool:
    name, value = name.upper(), value.strip()
    certain = re.search(_SECRET_NAME, name)
    if not (certain or re.search(_DOUBTFUL_NAME, name)) or re.search(_NAME_OF_A_SETTING, name):
        return False
    if _is_trivial(value) or re.fullmatch(_PATH, value):
        return False
    return bool(certain) or not re.fullmatch(_PLAIN_WORDS, value)


def _is_trivial(value: str) -> bool:
    """To mask such a value would mangle ordinary output."""
    return len(value) < _SHORTEST_VALUE or bool(re.fullmatch(_STOCK_VALUE, value))


def _key_lines(data: bytes) -> Iterator[_Span]:
    """Line by line, so that a header with no key after it hides nothing."""
    searched = 0
    for header in re.finditer(_KEY_BLOCK, data):
        start, end = max(header.end(), searched), header.start() + _LONGEST_KEY
        footer = data.find(b"-----END", start, end)
        searched = end if footer < 0 else footer
        for line in re.compile(_KEY_LINE).finditer(data, start, searched):
            yield line.span(1)
            if line[2]:
                yield line.span(2)


def _unfinished_word(data: bytes) -> int:
    """Where it starts. A test runner's dots begin no secret."""
    if not data or data[-1:].isspace():
        return len(data)
    return len(data) - len(data[-_LONGEST_TOKEN:].rsplit(None, 1)[-1].lstrip(b"."))


def _hide(data: bytes, spans: list[_Span], start: int, end: int) -> bytes:
    """A span that begins before `start` has had its mask."""
    parts = []
    for first, last in spans:
        if start <= first < end:
            parts += [data[start:first], MASK]
        if first < end:
            start = max(start, last)
    return b"".join([*parts, data[start:end]])
