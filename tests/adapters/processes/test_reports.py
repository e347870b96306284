"""Counting the tests of real runners."""

import shutil

import pytest

from turnkeep.adapters.shell.reports import MAX_REPORT_BYTES

SECRET = "made-up-7f3a9c1e5b2d8f40"
PYTHON = """
import os, pytest
def test_good(): pass
class TestGroup:
    @pytest.mark.parametrize("path", [__file__])
    def test_path(self, path): pass
def test_bad(): raise ValueError("\\x1b[31mwrong " + os.environ.get("API_KEY", "key"))
@pytest.mark.skip
def test_later(): pass
"""
PYTHON_PASSED = ("test_a.TestGroup::test_path[test_a.py]", "test_a::test_good")
NODE = """
const { describe, it } = require("node:test");
describe("sums", () => {
  it("adds", () => {});
  it("adds", () => {});
  it("fails", () => { throw new Error("\\x1b[31mwrong <&>"); });
  it.skip("later", () => {});
});
"""
NODE_PASSED = ("sums > adds", "sums > adds #2")
GOOD = '<testsuite><testcase classname="a" name="b"/></testsuite>'


def counted(bench, command, **manner):
    return bench.check(command, counts_tests=True, **manner)


def names(failed):
    return [name for name, _ in failed]


def test_both_runners_report_behind_make_with_no_trace_in_the_tree(bench):
    files = {
        "test_a.py": PYTHON,
        "a.test.js": NODE,
        "Makefile": "test:\n\t-pytest -q\n\t-node --test\n",
    }
    bench.write(files)
    bench.env["API_KEY"] = SECRET
    ran = counted(bench, "make", joinable=True)
    assert ran.tests.passed == NODE_PASSED + PYTHON_PASSED
    assert ran.tests.skipped == ("sums > later", "test_a::test_later")
    errors = dict(ran.tests.failed)
    assert errors.pop("test_a::test_bad") == "ValueError: wrong [masked]"
    assert errors.pop("sums > fails").startswith("wrong <&>")
    assert (errors, ran.tests.fault) == ({}, None)
    assert "1 failed, 2 passed" in ran.tail
    assert "adds" in ran.tail
    assert {path.name for path in bench.root.iterdir()} == set(files)

    bench.root = shutil.copytree(bench.root, bench.home / "copy")
    copy = counted(bench, "make", sandbox=True).tests
    assert (copy.passed, names(copy.failed)) == (ran.tests.passed, names(ran.tests.failed))


@pytest.mark.parametrize(
    "command",
    [
        # By default it would end by deleting all that earlier runs of this suite left behind.
        "pytest -n 2 --basetemp=../workers",
        "pytest -p no:junitxml",
        "PYTHONPATH=. pytest",
        "pytest -k good; pytest -k 'not good'",
        "export PYTHONPATH=.; pytest -k good; pytest -k 'not good'",
        "pytest --collect-only; pytest",
    ],
)
def test_pytest_is_counted_however_it_is_started(bench, command):
    bench.write({"test_a.py": PYTHON, "check.sh": command})
    ran = counted(bench, "sh check.sh")
    assert (ran.status, ran.tests.passed) == (1, PYTHON_PASSED), ran.tail
    assert (names(ran.tests.failed), len(ran.tests.skipped)) == (["test_a::test_bad"], 1)


@pytest.mark.parametrize(
    "command", ["cd a && pytest", "cd a && PYTHONPATH=. pytest --junitxml=o.xml"]
)
def test_pytests_own_report_is_still_written_and_counts_once(bench, command):
    bench.write({"a/test_a.py": PYTHON, "a/pytest.ini": "[pytest]\naddopts = --junitxml=o.xml"})
    assert len(counted(bench, command, junit="*/o.xml").tests.passed) == 2
    assert "test_good" in (bench.root / "a/o.xml").read_text()


@pytest.mark.parametrize(
    "command",
    [
        'env -i PATH="$PATH" pytest -k good',
        "PYTHONPATH=. pytest -k good -p no:junitxml",
        "sh check.sh",
        "node -e 1 && python -c 1",
    ],
)
def test_a_check_that_cannot_be_counted_still_passes(bench, command):
    bench.write({"test_a.py": PYTHON, "check.sh": "PYTHONPATH=. pytest -k good -p no:junitxml"})
    ran = counted(bench, command)
    assert (ran.status, ran.tests) == (0, None), ran.tail


@pytest.mark.parametrize(
    ("options", "command"),
    [
        ("", "node --test --test-reporter dot"),
        ("--test-reporter=dot", "node --test"),
        (
            "--no-warnings",
            "node --test --test-reporter=dot --test-reporter-destination=stdout "
            "--test-reporter=junit --test-reporter-destination=own.xml",
        ),
    ],
)
def test_nodes_own_reporters_keep_working(bench, options, command):
    bench.write({"a.test.js": NODE})
    bench.env["NODE_OPTIONS"] = options
    ran = counted(bench, command, junit="own.xml")
    assert (ran.status, ran.tests.passed) == (1, NODE_PASSED)
    assert ran.tail.startswith("..X")
    assert (bench.root / "own.xml").exists() == ("own.xml" in command)


@pytest.mark.parametrize(
    "command", ["pytest outer.py", "PYTHONPATH=. pytest outer.py", "node --test outer.js"]
)
def test_a_runner_that_a_test_starts_is_not_counted(bench, command):
    inner = "! pytest test_a.py && ! env -u NODE_TEST_CONTEXT node --test a.test.js"
    bench.write(
        {
            "test_a.py": PYTHON,
            "a.test.js": NODE,
            "outer.py": f"import os\ndef test_outer(): assert os.system('{inner}') == 0",
            "outer.js": "require('node:test')('outer', () => "
            f"{{ require('child_process').execSync('{inner}') }})",
        }
    )
    ran = counted(bench, command)
    assert (ran.status, len(ran.tests.passed), ran.tests.failed) == (0, 1, ()), ran.tail


def test_a_file_that_does_not_load_is_told_from_a_test(bench):
    bench.write({"test_a.py": "import absent", "a.test.js": "require('absent')"})
    errors = dict(counted(bench, "pytest; node --test").tests.failed)
    assert list(errors) == ["a.test.js (whole file)", "test_a (whole file)"]
    assert "No module named 'absent'" in errors["test_a (whole file)"]


def test_a_runner_that_is_made_to_exit_early_reports_nothing(bench):
    bench.write({"test_a.py": "import os\nos._exit(0)"})
    ran = counted(bench, "pytest")
    assert (ran.status, ran.tests) == (0, None)


def test_only_a_report_of_this_run_counts(bench):
    bench.write({"good": GOOD, "out/stale.xml": GOOD})
    assert counted(bench, "mkfifo out/pipe.xml", junit="out/*.xml").tests is None
    for _ in range(2):
        assert counted(bench, "cp good out/new.xml", junit="out/*.xml").tests.passed == ("a::b",)
    assert bench.check("cp good out/new.xml", junit="out/*.xml").tests is None


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("head -c 30 good > bad.xml", "bad.xml is not well-formed XML"),
        (": > bad.xml", "bad.xml is not well-formed XML"),
        (f"dd of=bad.xml bs=1 count=0 seek={MAX_REPORT_BYTES * 100}", "bad.xml is too large"),
    ],
)
def test_one_bad_report_is_named_and_spoils_the_count(bench, command, fault):
    bench.write({"good": GOOD})
    tests = counted(bench, f"cp good a.xml; {command}", junit="*.xml", joinable=True).tests
    assert tests.fault.startswith(fault)
    assert tests.passed == ()
