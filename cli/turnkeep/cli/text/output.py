"""Writing to standard output: one JSON line, or text that a terminal can only show."""

import os
import sys
from contextlib import suppress

from turnkeep.core.base.problem import Exit, Problem
from turnkeep.core.base.text import harmless as harmless
from turnkeep.core.delivery.pages import json_line as json_line
from turnkeep.core.delivery.pages import text_lines as text_lines


class OutputLost(Problem):
    """It can be told only on standard error."""

    exit = Exit.BAD_INPUT


def write(output: bytes) -> None:
    try:
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    except OSError as error:
        discard_output()
        if isinstance(error, BrokenPipeError):
            raise
        raise OutputLost(
            "output_unwritable",
            f"Standard output cannot be written: {error.strerror}.",
            "What the command did is kept. Free some space, or send its output elsewhere.",
        ) from error


def discard_output() -> None:
    """Once the reader is gone, or what is buffered would fail again at exit and change its code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def warn(text: str) -> None:
    print(harmless(text), file=sys.stderr)


def print_error(problem: Problem, as_json: bool) -> int:
    said = error_record(problem)
    if as_json and not isinstance(problem, OutputLost):
        with suppress(OutputLost):
            write(json_line(said))
            return problem.exit
    warn(f"error: {said['message']}\n{said['fix']}".rstrip())
    return problem.exit


def error_record(problem: Problem) -> dict[str, str]:
    """A message may quote a file name that is not UTF-8, which JSON cannot carry as it is."""
    said = {"error": problem.code, "message": problem.message, "fix": problem.fix}
    return {name: text.encode(errors="backslashreplace").decode() for name, text in said.items()}
