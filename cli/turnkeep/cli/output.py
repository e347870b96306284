"""Writing to standard output: one JSON line, or text that a terminal can only show."""

import os
import sys

from turnkeep.core.context.printing import json_line as json_line
from turnkeep.core.context.printing import text_lines as text_lines
from turnkeep.core.problem import Problem
from turnkeep.core.text import harmless as harmless


def write(output: bytes) -> None:
    try:
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    except OSError:
        discard_output()
        raise


def discard_output() -> None:
    """Once the reader is gone, or what is buffered would fail again at exit and change its code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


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
