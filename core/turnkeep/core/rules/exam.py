"""What a goal's checks evidently rest on: their scripts, the tests, the runner's configuration."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from fnmatch import filter as matching

_PYTEST = "pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini"
_JAVASCRIPT = "package.json jest.config.* vitest.config.* playwright.config.* .mocharc*"

# Programs that run tests, and the files that configure each.
_RUNNERS = {
    **dict.fromkeys(("pytest", "py.test", "tox"), _PYTEST),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun", "jest", "vitest", "mocha"), _JAVASCRIPT),
    **dict.fromkeys(("gradle", "gradlew"), "build.gradle build.gradle.kts"),
    **dict.fromkeys(("mvn", "mvnw"), "pom.xml"),
    **dict.fromkeys(("unittest", "go", "cargo", "dotnet", "mix", "swift", "ctest", "bats"), ""),
    "--test": "",
    "deno": "deno.json deno.jsonc",
    "just": "justfile Justfile",
    "make": "Makefile makefile GNUmakefile",
    "nox": "noxfile.py",
    "phpunit": "phpunit.xml phpunit.xml.dist",
    "playwright": "playwright.config.*",
    "rake": "Rakefile",
    "rspec": ".rspec",
}
_INTERPRETER = r"(?:ba|da|z)?sh|python[\d.]*|node|tsx|ruby|perl|php|run|source|\."
_TEST_FOLDERS = frozenset({"test", "tests", "spec", "__tests__", "e2e", "testdata"})
_TEST_FILES = (
    *("test_*.py", "*_test.py", "tests.py", "conftest.py", "*_test.go", "*_spec.rb", "*.bats"),
    *(f"*.{kind}.{end}" for kind in ("test", "spec") for end in ("js", "jsx", "mjs", "ts", "tsx")),
)
_MOST_FOLDERS_NAMED = 4


def exam_globs(checks: Sequence[str], files: Sequence[str]) -> tuple[str, ...]:
    """Globs for `protect`. Each matches one of `files` at least.

    A file that a check merely looks at, as in `grep -q x README.md`, is the work and not the exam.
    """
    present = set(files)
    named: list[str] = []
    runs_tests = False
    for folder, words in (command for check in checks for command in _commands(check)):
        paths = [posixpath.normpath(posixpath.join(folder, word)) for word in words]
        scripts = [paths[place] for place in _script_places(words) if paths[place] in present]
        runners = [name for name in map(posixpath.basename, words) if name in _RUNNERS]
        named += scripts
        for pattern in " ".join(_RUNNERS[runner] for runner in runners).split():
            named += matching(files, posixpath.normpath(posixpath.join(folder, pattern)))
        runs_tests |= bool(scripts or runners) or any(map(_test_folder, paths))
    tests = _test_globs(files) if runs_tests else []
    names = [posixpath.basename(path) for path in files if "/" in path]
    others = (_exact_glob(path, names) for path in named if not _is_test(path))
    return tuple(dict.fromkeys([*tests, *others]))


def _commands(line: str, folder: str = ".") -> Iterator[tuple[str, list[str]]]:
    """Each simple command's words, with the folder that it runs in."""
    lexer = shlex.shlex(line.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = list(lexer)
    except ValueError:
        tokens = line.split()
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token.strip(";&|()"):
            if words or not re.match(r"\w+=|(?:env|exec|time|!)$", token):
                words.append(token)
            continue
        match words:
            case ["cd", target]:
                folder = posixpath.join(folder, target)
            case ["sh" | "bash", "-c" | "-ec" | "-lc", inner, *_]:
                yield from _commands(inner, folder)
            case [_, *_]:
                yield folder, words
        words = []


def _script_places(words: Sequence[str]) -> Iterator[int]:
    """Where a command names what it executes: at its start, or after an interpreter's options."""
    expected = False
    for place, word in enumerate(words):
        if word.startswith("-"):
            continue
        if expected or (place == 0 and "/" in word):
            yield place
        expected = re.fullmatch(_INTERPRETER, posixpath.basename(word)) is not None


def _test_folder(path: str) -> str | None:
    """The outermost folder of tests that holds `path`."""
    parts = path.split("/")
    for depth, part in enumerate(parts[:-1], start=1):
        if part in _TEST_FOLDERS:
            return "/".join(parts[:depth])
    return None


def _is_test(path: str) -> bool:
    name = [posixpath.basename(path)]
    return bool(_test_folder(path)) or any(matching(name, pattern) for pattern in _TEST_FILES)


def _test_globs(files: Sequence[str]) -> list[str]:
    homes = {path: _test_folder(path) for path in files}
    folders = sorted({_escaped(folder) for folder in homes.values() if folder})
    if len(folders) > _MOST_FOLDERS_NAMED:
        folders = sorted({f"**/{posixpath.basename(folder)}" for folder in folders})
    loose = [posixpath.basename(path) for path, folder in homes.items() if not folder]
    return [
        *(f"{folder}/**" for folder in folders),
        *(pattern for pattern in _TEST_FILES if matching(loose, pattern)),
    ]


def _exact_glob(path: str, names_in_folders: Sequence[str]) -> str:
    """A name with no slash would match in every folder."""
    return ("/" if path in names_in_folders else "") + _escaped(path)


def _escaped(path: str) -> str:
    return re.sub(r"[][*?\\]|^[#!]", r"\\\g<0>", path)


def is_exam_code(path: str) -> bool:
    """Whether a runner would load a file of this name, as a test or as its configuration."""
    patterns = [*_TEST_FILES, *" ".join(_RUNNERS.values()).split(), "*.py", "*.js", "*.sh"]
    return any(matching([posixpath.basename(path)], pattern) for pattern in patterns)
