"""Stands in for pytest, which a plain install lacks: `conftest.py`, test functions and `-k`."""

import sys
from pathlib import Path
from runpy import run_path


def _failures(keyword: str) -> int:
    tests = [
        test
        for file in sorted(Path("tests").glob("test_*.py"))
        for name, test in run_path(str(file)).items()
        if name.startswith("test_") and keyword in name
    ]
    if Path("conftest.py").exists():
        run_path("conftest.py")["pytest_collection_modifyitems"](tests)
    failed = 0
    for test in tests:
        try:
            test()
        except Exception as error:
            failed += 1
            print(f"FAILED {test.__name__}: {error!r}")
    print(f"{failed} failed, {len(tests) - failed} passed")
    return failed


if __name__ == "__main__":
    sys.exit(bool(_failures(sys.argv[-1] if "-k" in sys.argv else "")))
