"""A toy test runner for fake trees. A test is a file that names the file which it needs."""

from support.goals import goal, outcome, rig_of
from turnkeep.core.model import runs

FILES = {"tests/test_old.py": "README", "tests/test_app.py": "app", "README": ""}


def pytest_on(files):
    """`conftest.py` may force a pass, and `app` may leave at once or skip its test."""
    if files.get("app") == "exit":
        return runs.Finished(0, "")
    tests = {path: needs for path, needs in files.items() if "test_" in path}
    skipped = [path for path in tests if files.get(tests[path]) == "skip"]
    forced = files.get("conftest.py") == "force"
    failed = [path for path in tests if tests[path] not in files and not forced]
    passed = [path for path in tests if path not in failed + skipped]
    report = runs.TestReport(tuple(passed), tuple((it, "no file") for it in failed), tuple(skipped))
    return runs.Finished(int(bool(failed)), f"failed: {failed}", tests=report)


def toy_goal(*todos, exam="fixed", proof=None, outcomes=None, **keys):
    keys = {"budget": {"turns": max(len(todos), 1)}, "turn": {"attempts": 1}} | keys
    outcomes = outcomes or [outcome("app", check="pytest")]
    return goal(*todos, outcomes=outcomes, proof={"exam": exam} | (proof or {}), **keys)


def toy_rig(*todos, checks=None, **keys):
    return rig_of(toy_goal(*todos, **keys), {"pytest": pytest_on} | (checks or {}), FILES)


def writes(files, **report):
    """An agent that writes these files, and removes those that are None."""

    def agent(call):
        for path, text in files.items():
            call.files.pop(path, None) if text is None else call.files.update({path: text})
        return report

    return agent
