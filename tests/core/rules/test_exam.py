import pytest

from turnkeep.core.rules.exam import exam_globs


@pytest.mark.parametrize(
    ("check", "files", "globs"),
    [
        ("pytest -q", "app.py tests/test_a.py pytest.ini", "tests/** pytest.ini"),
        ("uv run python -m pytest", "app.py test_a.py conftest.py", "test_*.py conftest.py"),
        ("make test", "Makefile docs/Makefile test/a.c", "test/** /Makefile"),
        ("CI=1 ./check.sh out.txt", "check.sh out.txt", "check.sh"),
        ("sh -c 'python3 -u ci/[a].py'", "ci/[a].py app.py", r"ci/\[a\].py"),
        ("cd web && npm test", "web/package.json web/a.test.ts", "*.test.ts web/package.json"),
        ("go test ./...", "a.go a_test.go", "*_test.go"),
        ("diff out.txt tests/golden.txt", "out.txt tests/golden.txt", "tests/**"),
        ("grep -q 'unclosed README.md", "README.md tests/test_a.py", ""),
    ],
)
def test_the_exam_is_what_the_check_rests_on_and_not_the_work(check, files, globs):
    assert exam_globs([check], files.split()) == tuple(globs.split())
