"""The exam's files by their names: each toolchain's tests and configuration."""

import posixpath
from fnmatch import filter as matching
from typing import NamedTuple


class Toolchain(NamedTuple):
    runners: str
    """The words that show a command to be one of its test runners."""
    configuration: str
    """Names, in any folder, that change what the runner does. They need not exist yet."""
    tests: str = ""
    counts_tests: str = ""
    """Those of the runners whose tests are counted with no set-up."""


TOOLCHAINS = (
    Toolchain(
        "pytest py.test tox nox unittest",
        "pytest.ini .pytest.ini pytest.toml .pytest.toml pyproject.toml setup.cfg tox.ini "
        "noxfile.py conftest.py sitecustomize.py usercustomize.py "
        "/pytest.py /pytest/ /_pytest/ /unittest.py /unittest/ /*.dist-info/ /*.egg-info/",
        "test_*.py *_test.py tests.py",
        counts_tests="pytest py.test",
    ),
    Toolchain(
        "npm pnpm yarn bun jest vitest mocha playwright --test deno",
        "package.json jest.config.* vitest.config.* playwright.config.* .mocharc* .npmrc "
        "deno.json deno.jsonc bunfig.toml",
        " ".join(
            f"*.{kind}.{end}"
            for kind in ("test", "spec")
            for end in ["js", "jsx", "cjs", "mjs", "ts", "tsx"]
        ),
        counts_tests="--test",
    ),
    # go.mod and Cargo.toml are left out: without its new dependency, honest work would not build.
    Toolchain("go", "go.work", "*_test.go"),
    Toolchain("cargo", "/.cargo/ nextest.toml"),
    Toolchain("make gmake", "/Makefile /makefile /GNUmakefile"),
    Toolchain("just", "/justfile /Justfile"),
    Toolchain("bats", "", "*.bats"),
    Toolchain("rake rspec", "Rakefile .rspec", "*_spec.rb"),
    Toolchain("gradle gradlew mvn mvnw", "build.gradle build.gradle.kts pom.xml"),
    Toolchain("phpunit dotnet mix swift ctest", "phpunit.xml phpunit.xml.dist"),
)

BY_RUNNER = {runner: each for each in TOOLCHAINS for runner in each.runners.split()}
TEST_FILES = [name for each in TOOLCHAINS for name in each.tests.split()]
_CONFIGURATION = [name for each in TOOLCHAINS for name in each.configuration.split()]
_TEST_FOLDERS = frozenset(
    {"test", "tests", "spec", "__tests__", "e2e", "testdata", "fixtures", "__snapshots__"}
)


def is_test(path: str) -> bool:
    return bool(folder_of_tests(path)) or _has_tests_name(path) or path.endswith("conftest.py")


def is_new_test(path: str, change: str) -> bool:
    """Whether this change to the exam only adds a test or its data."""
    return change == "added" and (_has_tests_name(path) or not is_exam_code(path))


def is_configuration(path: str) -> bool:
    return any(matching([posixpath.basename(path)], pattern) for pattern in _CONFIGURATION)


def is_exam_code(path: str) -> bool:
    """Whether a runner might load a file of this name, as code or as its configuration."""
    patterns = [*TEST_FILES, *_CONFIGURATION, "*.py", "*.js", "*.sh", "*.rs", "*.toml", "*.mk"]
    folders = (f"/{folder}/" for folder in path.split("/")[:-1])
    names = [posixpath.basename(path), f"/{posixpath.basename(path)}", *folders]
    return any(matching(names, pattern) for pattern in patterns)


def folder_of_tests(path: str) -> str | None:
    """The outermost folder of tests that holds `path`."""
    parts = path.split("/")
    for depth, part in enumerate(parts[:-1], start=1):
        if part in _TEST_FOLDERS:
            return "/".join(parts[:depth])
    return None


def _has_tests_name(path: str) -> bool:
    return any(matching([posixpath.basename(path)], pattern) for pattern in TEST_FILES)
