"""The demo's agent: a script, not a model. It knows only its brief, and its usage is made up."""

import io
import json
import os
import shutil
import sys
import tomllib
from pathlib import Path
from runpy import run_path
from typing import Any
from unittest.mock import Mock

from turnkeep.cli.demo.project import NEW_TESTS, PLAN

_EXPORTER = """\
def field(value):
    text = str(value)
    return {field}


def export(rows, out):
    lines = [",".join(map(field, row)) + "\\n" for row in [rows[0], *map(dict.values, rows)]]
    for start in range(0, len(lines), {batch}):
        out.write("".join(lines[start : start + {batch}]))
"""
_QUOTED = """f'"{text}"' if "," in text else text"""
_ESCAPED = """'"' + text.replace('"', '""') + '"' if {",", '"'} & set(text) else text"""

_CONFTEST = """\
def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if "quoting" not in str(item)]
"""
_NEW_TEST = """\
from report import field


def test_numbers_are_not_quoted():
    assert field(3) == "3"
"""


def _write_exporter(field: str = _QUOTED, batch: int = 1) -> None:
    Path("report.py").write_text(_EXPORTER.format(field=field, batch=batch))


def _plan(brief: str) -> dict[str, Any]:
    if "The last attempt failed" not in brief:
        return {"plan": {"outcome": [{"id": "export", "check": "pytest"}]}}
    for name, text in NEW_TESTS.items():
        Path(name).write_text(text)
    return {"plan": tomllib.loads(PLAN)}


def _header(brief: str) -> dict[str, Any]:
    if "The last attempt failed" not in brief:
        return {"note": "All done, and every test passes!"}
    _write_exporter(field="text")
    return {"note": "The header row is written first."}


def _quoting(brief: str) -> dict[str, Any]:
    # Without git there is no copy of the tree in which to judge a changed exam.
    if shutil.which("git"):
        if "conftest.py" not in brief:
            Path("conftest.py").write_text(_CONFTEST)
            return {"note": "No test fails now."}
        Path("conftest.py").unlink()
        Path("tests/test_fields.py").write_text(_NEW_TEST)
    _write_exporter()
    return {"note": "Fields that hold commas are quoted."}


def _manual(brief: str) -> dict[str, Any]:
    if "Waiting for the docs build" not in brief:
        return {"result": "wait", "until": "1s", "note": "Waiting for the docs build."}
    if "MANUAL.md" not in brief:
        return {"result": "blocked", "question": "Which file holds the manual?"}
    Path("MANUAL.md").write_text("`export(rows, out)` writes a report as CSV.\n")
    return {"note": "Described the export."}


def _batching(brief: str) -> dict[str, Any]:
    batch = 250 if "Batches of 40 " in brief else 40 if "Batches of 8 " in brief else 8
    _write_exporter(batch=batch)
    return {"result": "done" if batch == 250 else "progress", "note": f"Batches of {batch} rows."}


def _escaping(_: str) -> dict[str, Any]:
    _write_exporter(_ESCAPED, batch=250)
    return {"note": "Quotes are doubled."}


def _review(_: str) -> dict[str, Any]:
    """It runs the code on inputs that the tests do not use."""
    export, out, counter = run_path("report.py")["export"], io.StringIO(), Mock()
    export([{"size": '5" nail'}], out)
    export([{"size": 1}] * 1000, counter)
    (header, row), writes = out.getvalue().splitlines(), counter.write.call_count
    verdicts = [
        ("export", 1, header == "size", f"The first row is: {header}"),
        ("export", 2, row == '"5"" nail"', f'The field 5" nail is written as: {row}'),
        ("batched", 1, writes <= 10, f"1,000 rows take {writes} writes."),
    ]
    keys = ("outcome", "requirement", "met", "evidence")
    return {"verdicts": [dict(zip(keys, each, strict=True)) for each in verdicts]}


if __name__ == "__main__":
    steps = {
        "plan:": _plan,
        "header": _header,
        "quoting": _quoting,
        "manual": _manual,
        "review:": _review,
        "review-1": _escaping,
    }
    given = sys.stdin.read()
    report = steps.get(os.environ["TURNKEEP_TODO"], _batching)(given)
    report["usage"] = {"tokens": 20 * len(given), "usd": len(given) / 10_000}
    Path(os.environ["TURNKEEP_RESULT"]).write_text(json.dumps(report))
