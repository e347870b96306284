"""What a shell command line, a script or a build file runs, as far as its text tells."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_INTERPRETER = r"(?:ba|da|z)?sh|python[\d.]*|node|tsx|ruby|perl|php|run|source|-?include|\."
_QUOTED_OR_COMMENT = r"""('[^']*+'|"(?:[^"\\]|\\.)*+"|\\.)|(?<![^\s;&|(])#[^\n]*+"""


class SimpleCommand(NamedTuple):
    folder: str
    words: list[str]
    output_is_used: bool
    """Whether it is piped, captured or redirected, and so not judged by its exit alone."""


def simple_commands(line: str, folder: str = ".") -> Iterator[SimpleCommand]:
    words: list[str] = []
    captured = False
    outer_folders: list[str] = []
    for token in [*_tokens(line), ";"]:
        if token.strip(";&|()"):
            if words or not re.match(r"\w+=|(?:env|exec|time|if|then|else|do|!)$", token):
                words.append(token)
            continue
        match words:
            case ["cd", target]:
                folder = _entered(folder, target)
            case ["sh" | "bash", "-c" | "-ec" | "-lc", inner, *_]:
                yield from simple_commands(inner, folder)
            case [_, *_]:
                output_is_used = captured or token == "|" or ">" in words
                yield SimpleCommand(_working_folder(words, folder), words, output_is_used)
        captured, words = token == "(" and words[-1:] == ["$"], []
        for mark in token:  # A `cd` ends with its subshell.
            if mark == "(":
                outer_folders.append(folder)
            elif mark == ")" and outer_folders:
                folder = outer_folders.pop()


def _tokens(line: str) -> list[str]:
    # shlex would start a comment inside a word, and drop the line break that ends one.
    line = re.sub(_QUOTED_OR_COMMENT, r"\1", line, flags=re.DOTALL)
    line = line.replace("\\\n", " ").replace("\n", " ; ")
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:
        return line.split()


def _working_folder(words: list[str], folder: str) -> str:
    if words[0] in ("make", "gmake") and "-C" in words[:-1]:
        return _entered(folder, words[words.index("-C") + 1])
    return folder


def _entered(folder: str, target: str) -> str:
    """A target that only the shell can work out is taken to lead nowhere new."""
    return folder if re.search(r"[$`~]|^-$", target) else posixpath.join(folder, target)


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
    """The lines of a script or a Makefile, or the scripts of a package.json.

    A `cd` may or may not last to a script's later lines, so the script is also given whole.
    """
    if name == "package.json":
        scripts = re.search(r'"scripts"\s*:\s*\{((?:[^"}]|"(?:[^"\\]|\\.)*+")*+)', text)
        values = re.findall(r':\s*"((?:[^"\\]|\\.)*+)"', scripts[1]) if scripts else []
        return [value.replace('\\"', '"') for value in values]
    lines = text.replace("\\\n", " ").splitlines()
    commands = [re.sub(r"^\t[@+-]+", "", line) for line in lines if line.strip()]
    is_script = not name.lower().endswith(("makefile", "justfile", ".mk"))
    return [*commands, "\n".join(lines)] if is_script and re.search(r"\bcd\b", text) else commands
