"""`make screenshot`: the README's picture, of a ledger that real commands made.

It carries on from the demo, whose agent is a script, to a question and a running turn.
"""

import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from support.browser import chromium, serving
from support.command import Project

TODOS = [
    ["Choose how dates are written", "--id", "dates", "--outcome", "export"],
    ["Stream large exports", "--id", "streaming", "--check", "pytest -q"],
    ["Add the export button", "--id", "button", "--after", "dates", "--after", "streaming"],
]
QUESTION = "Should dates be ISO 8601, or in the local format?"
AT_WORK = "echo '$ pytest -q'; pytest -q; sleep 600"


@contextmanager
def goal_at_work(folder):
    project = Project(folder, git=False)
    project.env["TURNKEEP_AGENT"] = "scripted-agent"
    project.run("demo", "--keep", folder / "demo")
    project.root = folder / "demo" / "project"
    project.env["TURNKEEP_HOME"] = str(folder / "demo" / "state")
    project.run("apply", "--approve-exam")
    for todo in TODOS:
        project.run("todo", "add", *todo)
    project.run("next")
    project.run("done", "--result", "blocked", "--question", QUESTION)
    with project.start("run", "--host-command", AT_WORK) as run:
        try:
            yield project
        finally:
            run.terminate()


def main(picture):
    with (
        TemporaryDirectory() as folder,
        goal_at_work(Path(folder)) as project,
        serving(project) as served,
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1240, "height": 910}, device_scale_factor=1.5)
        page.goto(served.link)
        page.locator("#workers .terminal", has_text="passed").wait_for()
        assert folder not in page.inner_text("body")
        page.screenshot(path=picture)


if __name__ == "__main__":
    main(sys.argv[1])
