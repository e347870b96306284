"""Gitignore-style patterns: ignore rules, and the globs of `protect`.

Rules from any number of ignore files are kept as one list, each anchored at the top of the tree,
in which the last match wins. Git reads that form too, so it can be told to use a seal's rules.
"""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from turnkeep.core.base.problem import BadInput


class Glob(NamedTuple):
    regex: str
    includes: bool

    @classmethod
    def parse(cls, text: str) -> "Glob":
        glob = _translated(re.sub(r"^(!?)\./", r"\1/", text.strip()))
        if glob is None:
            raise BadInput(
                "bad_glob",
                f"{text!r} in `protect` is not a pattern.",
                'Write it as a line of .gitignore, such as "tests/**".',
            )
        return glob

    def however_spelt(self) -> "Glob":
        """For a file system on which `PYTEST.INI` is `pytest.ini`, and an accent has two forms."""
        forms = dict.fromkeys(normalize(form, self.regex) for form in ("NFC", "NFD"))
        return self._replace(regex=f"(?i:{'|'.join(forms)})")

    def among(self, paths: Iterable[str]) -> Iterable[str]:
        return filter(re.compile(self.regex, re.DOTALL).search, paths)


def matching(globs: Sequence[Glob], paths: Collection[str]) -> set[str]:
    chosen: set[str] = set()
    for glob in globs:
        (chosen.update if glob.includes else chosen.difference_update)(glob.among(paths))
    return chosen


def read_rules(file: Path, prefix: str) -> list[str]:
    """The rules of an ignore file that governs the folder `prefix`."""
    try:
        content = file.read_bytes() if file.is_file() else b""
    except OSError:
        return []
    folder = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", prefix)
    rules = []
    for line in os.fsdecode(content).removeprefix("\ufeff").split("\n"):
        line = re.sub(r"(?<!\\) +$", "", line.removesuffix("\r").partition("\0")[0])
        pattern = line.removeprefix("!")
        if pattern.strip("/") and not line.startswith("#"):
            depth = "" if "/" in pattern.removesuffix("/") else "**/"
            rules.append("!" * (pattern != line) + folder + depth + pattern.removeprefix("/"))
    return rules


class Ignoring:
    """Judges one entry of a folder that is itself not ignored, as git does."""

    def __init__(self, rules: Sequence[str] = (), outer: "Ignoring | None" = None) -> None:
        self._globs = [glob for rule in reversed(rules) if (glob := _for_entries(rule))]
        either = "|".join(f"({glob.regex})" for glob in self._globs)
        self._first_match = re.compile(either or "(?!)", re.DOTALL).fullmatch
        self._outer = outer

    def ignores(self, path: str, is_folder: bool) -> bool:
        found = self._first_match(path + ("/d" if is_folder else "/f"))
        if found and found.lastindex:
            return self._globs[found.lastindex - 1].includes
        return self._outer is not None and self._outer.ignores(path, is_folder)


def _for_entries(rule: str) -> Glob | None:
    # pathspec lets a pattern match all that is under a folder, so `!src/` would bring back
    # `src/x.log`. A last segment for the entry's kind pins the pattern to the entry itself.
    pattern = re.sub(r"/\*\*$", "/**/*", rule.removesuffix("/"))
    return _translated(pattern + ("/d" if rule.endswith("/") else "/?"))


def _translated(pattern: str) -> Glob | None:
    from pathspec.patterns.gitignore.basic import GitIgnoreBasicPattern

    try:
        parsed = GitIgnoreBasicPattern(pattern)
    except (ValueError, re.error):
        return None
    if parsed.regex is None or parsed.include is None:
        return None
    return Glob(parsed.regex.pattern, parsed.include)
