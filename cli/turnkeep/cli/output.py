"""Writing to standard output: one JSON line, or text that a terminal can only show."""

import re
import sys
from typing import Any

import orjson

from turnkeep.core.problem import Problem

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def json_line(document: Any) -> bytes:
    return orjson.dumps(document, option=orjson.OPT_APPEND_NEWLINE)


def text_lines(text: str) -> bytes:
    return (harmless(text) + "\n").encode(errors="backslashreplace")


def harmless(text: str) -> str:
    """Control characters are spelt out, so that no one's text can drive the terminal."""
    return _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text.replace("\r\n", "\n"))


def write(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def print_error(problem: Problem, as_json: bool) -> int:
    message, fix = (
        text.encode(errors="backslashreplace").decode() for text in (problem.message, problem.fix)
    )
    if as_json:
        write(json_line({"error": problem.code, "message": message, "fix": fix}))
    else:
        warn(f"error: {message}\n{fix}".rstrip())
    return problem.exit
