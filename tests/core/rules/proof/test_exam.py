import pytest

from turnkeep.core.rules.proof.inference import infer_exam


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
        ("./hello.sh | grep -q hi", "hello.sh", ""),
        ('test "$(python app.py)" = 3', "app.py", ""),
        ("python app.py > out && diff out expected.txt", "app.py expected.txt", "expected.txt"),
        (
            "# Don't skip.\n./check.sh # ./app.sh\n./ci.sh",
            "check.sh app.sh ci.sh",
            "check.sh ci.sh",
        ),
        ("nix develop .#ci -c pytest", "app.py tests/test_a.py", "tests/**"),
        ("grep -q ' #' app.py && ./check.sh", "app.py check.sh", "check.sh"),
        ("sh \\\n  check.sh", "check.sh", "check.sh"),
        ("(cd a && make) && (cd b && make)", "a/Makefile b/Makefile", "a/Makefile b/Makefile"),
        ("make -C a && ./check.sh", "Makefile a/Makefile check.sh", "a/Makefile check.sh"),
        ("cd a; (cd b; true); ./check.sh", "a/check.sh check.sh", "a/check.sh"),
        ("grep -q 'unclosed README.md", "README.md tests/test_a.py", ""),
    ],
)
def test_the_exam_is_what_the_check_rests_on_and_not_the_work(check, files, globs):
    assert infer_exam([check], files.split()).present == tuple(globs.split())


@pytest.mark.parametrize(
    ("name", "text", "called"),
    [
        ("check.sh", "set -e\ncd api\n./lint.sh\n", ["api/lint.sh", "lint.sh"]),
        ("check.sh", 'cd "$(dirname "$0")"\r\ncd api\r\nmake\r\n', ["api/Makefile", "Makefile"]),
        ("check.sh", 'cd "$ROOT" && ./lint.sh\n', ["lint.sh"]),
        ("Makefile", "test:\n\tcd api\n\t./lint.sh\n", ["lint.sh"]),
    ],
)
def test_a_cd_lasts_to_a_scripts_later_lines_but_not_to_a_makefiles(name, text, called):
    files = ["check.sh", "lint.sh", "Makefile", "api/lint.sh", "api/Makefile"]
    inferred = infer_exam(["make" if name == "Makefile" else "./check.sh"], files, {name: text})
    assert {glob.lstrip("/") for glob in inferred.present} == {name, *called}


def test_what_a_script_or_a_target_calls_is_followed():
    texts = {
        "Makefile": "include rules.mk\ntest:\n\t@sh ci/run.sh\n",
        "ci/run.sh": ". ci/lib.sh\npython app.py --seed\npython -m pytest\nnpm test\n",
        "package.json": '{"scripts": {"test": "node tools/check.js"}, "main": "node index.js"}',
    }
    files = [*texts, "rules.mk", "ci/lib.sh", "app.py", "tools/check.js", "index.js"]
    inferred = infer_exam(["make test", "true"], files, texts)
    assert set(inferred.present) == set(files) - {"app.py", "index.js"}
    assert {"conftest.py", "pytest.ini", "/GNUmakefile"} <= set(inferred.globs)
    assert inferred.running_tests == ("make test",)
