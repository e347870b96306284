"""Collecting the JUnit reports that one run of a check writes.

pytest finds a plugin through PYTHONPATH, which is harmless where that does not reach it. For
`PYTHONPATH=src pytest`, a `--junitxml` in PYTEST_ADDOPTS stands in. That names a pipe, since each
run would overwrite a file.
"""

import os
import shlex
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from turnkeep.core.model.runs import TestReport
from turnkeep.core.ports.shell import RunCheck

MAX_REPORT_BYTES = 32 * 1024 * 1024
"""For all the reports of a check."""

_RUNNERS = Path(__file__).with_name("runners")
_PLUGIN = {
    "METADATA": "Metadata-Version: 2.1\nName: turnkeep-report\nVersion: 1\n",
    "entry_points.txt": "[pytest11]\nturnkeep_report = turnkeep_report\n",
}
# pytest fills the variable in only within a test, so a run that a test starts writes elsewhere.
_PIPE = "runs$PYTEST_CURRENT_TEST"
_XML_START = b"<?xml "
_PYTEST_SETTINGS = (
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "setup.cfg"),
    *("tox.ini", "Makefile", "makefile", "GNUmakefile", "justfile", "package.json"),
)
_MAX_SETTINGS_BYTES = 1024 * 1024


class Reports:
    """Made before the check starts, and read once it has ended. `folder` is an empty one."""

    def __init__(self, check: RunCheck, folder: str) -> None:
        self.folder = os.path.realpath(folder)
        self._check = check
        self._earlier = dict(self._persons_reports())
        self._piped = bytearray()
        self._runners = Path(self.folder, "runners")
        plugin = self._runners / "turnkeep_report-1.dist-info"
        plugin.mkdir(parents=True)
        for name, text in _PLUGIN.items():
            (plugin / name).write_text(text)
        for name in ("turnkeep_report.py", "report.cjs"):
            (self._runners / name).write_bytes((_RUNNERS / name).read_bytes())
        os.mkfifo(pipe := Path(self.folder, _PIPE))
        self.pipe = os.open(pipe, os.O_RDWR)  # As a writer too, so that it outlasts each run.

    def added_to(self, environment: Mapping[str, str]) -> dict[str, str]:
        added = {**environment, "TURNKEEP_REPORTS": self.folder, "TURNKEEP_STAND_IN": ""}
        for name in ("PYTEST_CURRENT_TEST", "NODE_TEST_CONTEXT"):  # The check is in no test.
            added.pop(name, None)
        script = str(self._runners / "report.cjs").replace("\\", "\\\\").replace('"', '\\"')
        added["NODE_OPTIONS"] = f'--require "{script}" {added.get("NODE_OPTIONS", "")}'.strip()
        paths = (added.get("PYTHONPATH"), str(self._runners))
        added["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        options = added.get("PYTEST_ADDOPTS", "")
        if not self._sets_junitxml(options):
            stand_in = " " + shlex.quote(f"--junitxml={self.folder}/{_PIPE}")
            added |= {"PYTEST_ADDOPTS": options + stand_in, "TURNKEEP_STAND_IN": stand_in}
        return added

    def hear(self, chunk: bytes) -> None:
        if len(self._piped) <= MAX_REPORT_BYTES:
            self._piped += chunk

    def read(self, environment: Mapping[str, str]) -> TestReport | None:
        ours = sorted(Path(self.folder).glob("*.xml"))
        theirs = [name for name, mark in self._persons_reports() if self._earlier.get(name) != mark]
        if not (ours or theirs or self._piped):
            return None
        from turnkeep.adapters.shell.junit import Tally, Unusable

        tally = Tally(self._check.root, environment, MAX_REPORT_BYTES)
        try:
            for run in self._piped.split(_XML_START):
                if run:
                    tally.add("pytest's report", _XML_START + run)
            for path in ours:
                tally.add(f"{path.name.partition('-')[0]}'s report", _content(path))
            for name in theirs:
                tally.add(name, _content(Path(self._check.root, name)), persons=True)
        except Unusable as error:
            return TestReport((), (), (), str(error))
        return tally.report()

    def close(self) -> None:
        os.close(self.pipe)

    def _persons_reports(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Each file, and what changes when it is written. No clock is trusted."""
        if not self._check.junit:
            return
        from glob import glob

        root = self._check.root
        for name in sorted(glob(self._check.junit, root_dir=root, recursive=True)):
            with suppress(OSError):
                if stat.S_ISREG((file := Path(root, name).stat()).st_mode):
                    yield name, (file.st_ino, file.st_size, file.st_mtime_ns)

    def _sets_junitxml(self, options: str) -> bool:
        """Whether the project may name a report or turn them off. A stand-in would clash."""
        names = {*_PYTEST_SETTINGS, *self._check.command.split()}
        files = (Path(self._check.root, name) for name in names)
        texts = [_content(file, _MAX_SETTINGS_BYTES) for file in files]
        texts.append(f"{self._check.command} {options}".encode(errors="replace"))
        return any(b"junitxml" in text or b"junit-xml" in text for text in texts)


def _content(path: Path, limit: int = MAX_REPORT_BYTES) -> bytes:
    """Up to a byte past the limit. Empty for what cannot be read, or could be read for ever."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(min(path.stat().st_size, limit) + 1)
    return b""
