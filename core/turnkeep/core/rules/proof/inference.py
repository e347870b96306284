"""Inferring the exam: the tests, configuration and scripts that a goal's checks rest on."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import filter as matching
from typing import NamedTuple

from turnkeep.core.rules.proof.exam import (
    BY_RUNNER,
    TEST_FILES,
    Toolchain,
    folder_of_tests,
    is_configuration,
    is_test,
)
from turnkeep.core.rules.proof.shell_commands import (
    SimpleCommand,
    commands_in,
    script_places,
    simple_commands,
)

_CALLS_OTHERS = ("Makefile", "makefile", "GNUmakefile", "justfile", "Justfile", "package.json")
_NAMED_FOR_CHECKING = (
    r"(?i)(?<![a-z])(test|check|verify|spec|bench|lint|ci|expected|golden)s?(?![a-z])"
)
_MOST_FOLDERS_NAMED = 4
# Where git tracks them, a new dependency brings tests and configuration of its own.
_DEPENDENCIES = ("!node_modules/", "!.venv/")
_INCLUDES = ("include", "-include", "sinclude")
_NOT_INCLUDED = r"[$#]|^/|^\.\.|^\.$|\.d$|\.env$"
"""A variable, a place outside, a compiler's list of dependencies, or secrets."""


class Inferred(NamedTuple):
    present: tuple[str, ...]
    """Globs that each match one of the files at least, fit for `protect`."""
    globs: tuple[str, ...]
    """Those, and globs for the files that would count if they were added."""
    scripts: tuple[str, ...]
    """The files whose text would tell more."""
    running_tests: tuple[str, ...]
    """The checks whose tests can be counted."""


def infer_exam(
    checks: Iterable[str], files: Sequence[str], texts: Mapping[str, str] = {}
) -> Inferred:
    """`texts` are those of the `scripts` that an earlier call named.

    A file that a check merely looks at, as in `grep -q x README.md`, is the work and not the exam.
    So is a program whose output the check goes on to judge.
    """
    finder = _Finder(files, texts)
    running = [check for check in checks if finder.follow(check, ".", inner=False)]
    tests = _test_globs(files) if finder.runs_tests else []
    names = {posixpath.basename(path) for path in files if "/" in path}
    named = [_exact_glob(path, names) for path in finder.named if not is_test(path)]
    present = tuple(dict.fromkeys([*tests, *named]))
    globs = dict.fromkeys([*present, *finder.patterns])
    return Inferred(
        present,
        (*globs, *_DEPENDENCIES) if globs else (),
        tuple(path for path in finder.named if _calls_others(path)),
        tuple(running),
    )


def may_be_planned_test(path: str, checks: Iterable[str]) -> bool:
    """A test or its data, or a script that is named for checking and that a check runs."""
    if path.startswith('"') or is_configuration(path):
        return False
    runs = (command.words for check in checks for command in simple_commands(check))
    scripts = (_path(".", words[place]) for words in runs for place in script_places(words))
    return is_test(path) or bool(re.search(_NAMED_FOR_CHECKING, path) and path in scripts)


class _Finder:
    def __init__(self, files: Sequence[str], texts: Mapping[str, str]) -> None:
        self.named: dict[str, None] = {}
        self.patterns: dict[str, None] = {}
        self.runs_tests = False
        self._files = set(files)
        self._texts = texts
        self._counting: dict[str, bool] = {}
        """For each script that has been followed, whether it runs tests that can be counted."""

    def follow(self, line: str, start: str, *, inner: bool) -> bool:
        """Note what these commands rest on. Returns whether they run tests that can be counted."""
        counts = False
        for command in simple_commands(line, start):
            paths = [_path(command.folder, word) for word in command.words]
            runners = [name for name in map(posixpath.basename, command.words) if name in BY_RUNNER]
            found = self._scripts(command, paths, inner=inner)
            if inner and command.words[0] in _INCLUDES:
                found += self._included(paths[1:])
            self.runs_tests |= bool(found or runners) or any(map(folder_of_tests, paths))
            for runner in runners:
                counts |= runner in BY_RUNNER[runner].counts_tests.split()
                found += self._configuration(BY_RUNNER[runner], command.folder)
            if runners or command.words[0] in ("diff", "cmp"):
                found += [
                    it for it in paths if it in self._files and re.search(_NAMED_FOR_CHECKING, it)
                ]
            for path in found:
                self.named[path] = None
                counts |= self._follow_script(path, command.folder)
        return counts

    def _scripts(self, command: SimpleCommand, paths: list[str], *, inner: bool) -> list[str]:
        """A script may run the work itself, so within one a program counts only by its name."""
        executed = [paths[place] for place in script_places(command.words)]
        return [
            path
            for path in executed
            if path in self._files
            and (
                re.search(_NAMED_FOR_CHECKING, path)
                or (not command.output_is_used and (not inner or path.endswith((".sh", ".mk"))))
            )
        ]

    def _included(self, paths: list[str]) -> list[str]:
        """Make reads these if they exist, so one that is added later counts too."""
        plain = [path for path in paths if not re.search(_NOT_INCLUDED, path)]
        self.patterns |= dict.fromkeys(f"/{path}" for path in plain)
        return sorted(each for path in plain for each in matching(self._files, path))

    def _configuration(self, toolchain: Toolchain, folder: str) -> list[str]:
        found = []
        for name in toolchain.configuration.split():
            path = _path(folder, name.strip("/"))
            self.patterns[f"/{path}{'/' * name.endswith('/')}" if name[0] == "/" else name] = None
            found += (
                sorted(matching(self._files, path))
                if "*" in path
                else [path] * (path in self._files)
            )
        self.patterns |= dict.fromkeys(toolchain.tests.split())
        return found

    def _follow_script(self, path: str, folder: str) -> bool:
        if path not in self._counting:
            self._counting[path] = False
            lines = commands_in(posixpath.basename(path), self._texts.get(path, ""))
            self._counting[path] = sum(self.follow(line, folder, inner=True) for line in lines) > 0
        return self._counting[path]


def _path(folder: str, word: str) -> str:
    return posixpath.normpath(posixpath.join(folder, word))


def _calls_others(path: str) -> bool:
    name = posixpath.basename(path)
    return name in _CALLS_OTHERS or name.endswith((".sh", ".mk")) or "." not in name


def _test_globs(files: Sequence[str]) -> list[str]:
    homes = {path: folder_of_tests(path) for path in files}
    folders = sorted({escaped(folder) for folder in homes.values() if folder})
    if len(folders) > _MOST_FOLDERS_NAMED:
        folders = sorted({f"**/{posixpath.basename(folder)}" for folder in folders})
    loose = [posixpath.basename(path) for path, folder in homes.items() if not folder]
    return [
        *(f"{folder}/**" for folder in folders),
        *(pattern for pattern in [*TEST_FILES, "conftest.py"] if matching(loose, pattern)),
    ]


def _exact_glob(path: str, names_in_folders: set[str]) -> str:
    """A name with no slash would match in every folder."""
    return ("/" if path in names_in_folders else "") + escaped(path)


def escaped(path: str) -> str:
    return re.sub(r"[][*?\\]|^[#!]", r"\\\g<0>", path)
