"""A pytest plugin that writes a JUnit report of its own for each run.

It runs in the project's Python, which may be old, and imports only the standard library.
"""

import os
from typing import Any


def pytest_load_initial_conftests(early_config: Any, args: "list[str]") -> None:
    folder = os.environ.get("TURNKEEP_REPORTS")
    if not folder:
        return
    # The stand-in for this plugin would take the place of the project's own `--junitxml`.
    args[:] = [each for each in args if not each.startswith("--junitxml=" + folder)]
    # A runner that a test starts must not report, but one that this process starts later must.
    names = [name for name in ("TURNKEEP_REPORTS", "PYTEST_ADDOPTS") if name in os.environ]
    before = {name: os.environ[name] for name in names}
    early_config.add_cleanup(lambda: os.environ.update(before))
    del os.environ["TURNKEEP_REPORTS"]
    if "PYTEST_ADDOPTS" in before:
        stand_in = os.environ.get("TURNKEEP_STAND_IN", "")
        os.environ["PYTEST_ADDOPTS"] = before["PYTEST_ADDOPTS"].replace(stand_in, "")
    if "PYTEST_CURRENT_TEST" not in os.environ:
        early_config.pluginmanager.register(_Reporter(folder))


class _Reporter:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._results: dict[str, tuple[str, str, str]] = {}

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self._results[report.nodeid] = "error", "collection failure", _cause(report)
        elif report.skipped:
            self._results[report.nodeid] = "skipped", "collection skipped", ""

    def pytest_runtest_logreport(self, report: Any) -> None:
        so_far = self._results.get(report.nodeid, ("",))[0]
        if report.failed and so_far != "failure":
            self._results[report.nodeid] = "failure", _cause(report), ""
        elif report.skipped and so_far != "failure":
            self._results[report.nodeid] = "skipped", "", ""
        elif report.passed and report.when == "call" and so_far != "failure":
            self._results[report.nodeid] = "passed", "", ""

    def pytest_sessionfinish(self, session: Any) -> None:
        from contextlib import suppress
        from xml.etree.ElementTree import Element, SubElement, tostring

        if session.config.option.collectonly:
            return
        suite = Element("testsuite")
        for nodeid, (result, message, text) in self._results.items():
            # Named as by `--junitxml`, so that a test in both reports counts once.
            address, bracket, parameters = nodeid.partition("[")
            names = address.split("::")
            names[0] = (names[0][:-3] if names[0].endswith(".py") else names[0]).replace("/", ".")
            name = names.pop() + bracket + parameters
            case = SubElement(suite, "testcase", classname=".".join(names), name=name)
            if result != "passed":
                SubElement(case, result, message=message).text = text
        path = os.path.join(self._folder, f"pytest-{os.urandom(8).hex()}.xml")
        with suppress(OSError), open(path, "wb") as file:
            file.write(tostring(suite, encoding="unicode").encode("utf-8", "replace"))


def _cause(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)[:16384]
    lines = str(report.longrepr).splitlines()
    return "\n".join([line[1:].strip() for line in lines if line.startswith("E ")] or lines)[:16384]
