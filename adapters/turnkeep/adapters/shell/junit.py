"""Reading JUnit XML, which the code under test may have written."""

import os
import re
from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from typing import Literal, NamedTuple, TypeAlias
from xml.parsers import expat

from turnkeep.adapters.processes.output import masker_for
from turnkeep.core.base.text import excerpt
from turnkeep.core.model.runs import WHOLE_FILE, TestReport

MAX_TESTS = 200_000
MAX_ID_CHARACTERS = 300
MAX_ERROR_CHARACTERS = 1000

_ERROR_LINES = 10
_ERROR_READ = 16 * 1024
_MAX_DEPTH = 64

_Result: TypeAlias = Literal["passed", "failed", "skipped"]
_RESULTS: dict[str, _Result] = {"failure": "failed", "error": "failed", "skipped": "skipped"}
_STATUSES: dict[str, _Result] = {
    **dict.fromkeys(("notrun", "disabled", "skipped"), "skipped"),
    **dict.fromkeys(("fail", "failed"), "failed"),
}
# Runners copy colours and other control characters from errors, and XML allows none.
_FORBIDDEN = re.compile(rb"\x1b\[[0-9;]*+m|[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_SCRIPT = re.compile(r"(/.*|\S*)\.[cm]?[jt]sx?")


class Unusable(Exception):
    """Says why, for the person and the agent."""


class _Case(NamedTuple):
    id: str
    result: _Result
    error: str


class Tally:
    """The tests of all the reports of one check."""

    def __init__(self, root: str, environment: Mapping[str, str], max_bytes: int) -> None:
        roots = {os.path.abspath(root), os.path.realpath(root)} - {"/"}
        self._roots = sorted(roots, key=len, reverse=True)
        self._masker = masker_for(environment)
        self._max_bytes = max_bytes
        self._bytes = 0
        self._ours: list[_Case] = []
        self._persons: list[_Case] = []

    def add(self, name: str, content: bytes, persons: bool = False) -> None:
        """A report of the person's may repeat one of ours."""
        self._bytes += len(content)
        try:
            if self._bytes > self._max_bytes:
                raise Unusable(f"is too large: a check may report {self._max_bytes // 2**20} MiB")
            cases = _Reader(MAX_TESTS - len(self._ours) - len(self._persons)).read(content)
        except Unusable as error:
            raise Unusable(f"{self._shown(name)} {error}.") from None
        (self._persons if persons else self._ours).extend(
            _Case(_bounded(self._shown(case.id)), case.result, self._first_lines(case.error))
            for case in cases
        )

    def report(self) -> TestReport:
        repeats = Counter(case[:2] for case in self._ours)
        cases = list(self._ours)
        for case in self._persons:
            repeats[case[:2]] -= 1
            if repeats[case[:2]] < 0:
                cases.append(case)
        # Passes are numbered first, so that the order in which tests ran changes no id.
        cases.sort(key=lambda case: (case.result != "passed", case.result, case.id))
        cases = _numbered(cases)
        return TestReport(
            tuple(case.id for case in cases if case.result == "passed"),
            tuple((case.id, case.error) for case in cases if case.result == "failed"),
            tuple(case.id for case in cases if case.result == "skipped"),
        )

    def _shown(self, text: str) -> str:
        for root in self._roots:
            if root in text:
                text = re.sub(rf"(?<![\w.]){re.escape(root)}(/|(?![\w.-]))", "", text)
        return self._masker.whole(text)

    def _first_lines(self, error: str) -> str:
        if not error:
            return ""
        lines = dict.fromkeys(line.rstrip() for line in self._shown(error).splitlines())
        kept = [line for line in lines if line][:_ERROR_LINES]
        return excerpt("\n".join(kept), MAX_ERROR_CHARACTERS)


class _Reader:
    def __init__(self, max_tests: int) -> None:
        self._max_tests = max_tests
        self._cases: list[_Case] = []
        self._open: list[tuple[str, str, int | None]] = []
        """Each open element's tag, its name if it is a suite, and its place if it is a test."""

    def read(self, content: bytes) -> list[_Case]:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartDoctypeDeclHandler = self._refuse_dtd
        parser.StartElementHandler = self._start
        parser.EndElementHandler = lambda _: self._open.pop()
        parser.CharacterDataHandler = self._text
        try:
            parser.Parse(_FORBIDDEN.sub(b"", content), True)
        except expat.ExpatError as error:
            raise Unusable(f"is not well-formed XML ({error})") from None
        except (LookupError, ValueError):
            raise Unusable("is in an unknown encoding") from None
        return self._cases

    def _refuse_dtd(self, *_: object) -> None:
        raise Unusable("has a DTD or entities, which are not read")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._open and tag not in ("testsuites", "testsuite"):
            raise Unusable("is not JUnit XML")
        if len(self._open) >= _MAX_DEPTH:
            raise Unusable("is nested too deeply")
        place = None
        if tag == "testcase":
            if (place := len(self._cases)) >= self._max_tests:
                raise Unusable(f"is too large: a check may report {MAX_TESTS:,} tests")
            result = _STATUSES.get(attributes.get("status", ""), "passed")
            self._cases.append(_Case(self._id(attributes), result, ""))
        elif tag in _RESULTS and (test := self._open[-1][2]) is not None:
            self._judge(test, _RESULTS[tag], attributes.get("message", ""))
        suite = _bounded(attributes.get("name", "")) if tag == "testsuite" else ""
        self._open.append((tag, suite, place))

    def _id(self, attributes: dict[str, str]) -> str:
        name, group = attributes.get("name", ""), attributes.get("classname", "")
        if group and group != "test":  # Node gives every test that class.
            return f"{group}::{name}"
        suites = [suite for _, suite, _ in self._open if suite and suite != "pytest"]
        if not suites and _SCRIPT.fullmatch(name):
            return name + WHOLE_FILE
        return " > ".join([_bounded(" > ".join(suites)), name]) if suites else name

    def _judge(self, test: int, result: _Result, message: str) -> None:
        name, so_far, error = self._cases[test]
        if message in ("collection failure", "collection skipped"):
            name, message = name.removesuffix(WHOLE_FILE) + WHOLE_FILE, ""
        if result == "failed":
            self._cases[test] = _Case(name, result, f"{error}\n{message}\n"[:_ERROR_READ])
        elif so_far != "failed":
            self._cases[test] = _Case(name, result, "")

    def _text(self, text: str) -> None:
        if _RESULTS.get(self._open[-1][0]) == "failed" and (test := self._open[-2][2]) is not None:
            case = self._cases[test]
            self._cases[test] = case._replace(error=(case.error + text)[:_ERROR_READ])


def _bounded(name: str) -> str:
    """Long names that differ stay different."""
    if len(name) <= MAX_ID_CHARACTERS:
        return name
    return f"{name[:200]}…{sha256(name.encode()).hexdigest()[:12]}…{name[-60:]}"


def _numbered(cases: list[_Case]) -> list[_Case]:
    taken = {case.id for case in cases}
    counts: Counter[str] = Counter()
    numbered = []
    for case in cases:
        counts[case.id] += 1
        name = case.id
        if counts[case.id] > 1:
            stem = case.id.removesuffix(WHOLE_FILE)
            while (name := f"{stem} #{counts[case.id]}{case.id[len(stem) :]}") in taken:
                counts[case.id] += 1
        numbered.append(case._replace(id=name))
    return numbered
