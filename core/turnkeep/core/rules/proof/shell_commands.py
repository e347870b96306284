"""What a shell command line, a script or a build file runs, as far as its text tells."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_INTERPRETER = r"(?:ba|da|z)?sh|python[\d.]*|node|tsx|ruby|perl|php|run|source|-?include|\."


class SimpleCommand(NamedTuple):
    folder: str
    words: list[str]
    output_is_used: bool
    """Whether it is piped, captured or redirected, and so not judged by its exit alone."""


def simple_commands(line: str, folder: str = ".") -> Iterator[SimpleCommand]:
    lexer = shlex.shlex(line.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = line.split()
    words: list[str] = []
    captured = False
    for token in [*tokens, ";"]:
        if token.strip(";&|()"):
            if words or not re.match(r"\w+=|(?:env|exec|time|if|then|else|do|!)$", token):
                words.append(token)
            continue
        match words:
            case ["cd", target]:
                folder = posixpath.join(folder, target)
            case ["sh" | "bash", "-c" | "-ec" | "-lc", inner, *_]:
                yield from simple_commands(inner, folder)
            case [_, *_]:
                yield SimpleCommand(folder, words, captured or token == "|" or ">" in words)
        captured, words = token == "(" and words[-1:] == ["$"], []


def script_places(words: Sequence[str]) -> Iterator[int]:
    """Where a command names what it executes: at its start, or after an interpreter's options."""
    expected = False
    for place, word in enumerate(words):
        if word.startswith("-") and word != "-include":
            continue
        if expected or (place == 0 and "/" in word):
            yield place
        expected = re.fullmatch(_INTERPRETER, posixpath.basename(word)) is not None


def commands_in(name: str, text: str) -> list[str]:
    """The lines of a script or a Makefile, or the scripts of a package.json."""
    if name == "package.json":
        scripts = re.search(r'"scripts"\s*:\s*\{((?:[^"}]|"(?:[^"\\]|\\.)*+")*+)', text)
        values = re.findall(r':\s*"((?:[^"\\]|\\.)*+)"', scripts[1]) if scripts else []
        return [value.replace('\\"', '"') for value in values]
    lines = text.replace("\\\n", " ").splitlines()
    return [re.sub(r"^\t[@+-]+", "", line) for line in lines if line.strip()]
