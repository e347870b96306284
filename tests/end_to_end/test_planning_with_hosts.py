"""`run OBJECTIVE` through the real hosts: each plans, works and reviews, in its own shapes."""

import pytest

from support.hosted import HostedProject
from support.provider import Provider, say, shell, structured, write
from support.real_hosts import HOSTS

OUTCOME = {"id": "made", "requirements": ["The file is there."], "check": "sh tests/made.sh"}
VERDICT = {"outcome": "made", "requirement": 1, "met": True, "evidence": "made:1"}


@pytest.mark.parametrize("name", [*HOSTS, "opencode"])
def test_a_sentence_is_planned_in_a_copy_and_proved_on_one_meter(name, tmp_path):
    def makes(path, text):
        if name == "codex":
            return shell(f"mkdir -p tests && echo '{text}' > {path}")
        return write(path, text)

    def reports(report):
        return [structured(report), *([] if name in HOSTS else [say("Done.")])]

    def plan(**outcome):
        return reports({"plan": {"outcome": [OUTCOME | outcome]}})

    def finds_the_tree_untouched(request):
        assert "already passes" in request.text
        assert not (project.root / "tests").exists()
        return plan()[0]

    steps = [
        makes("tests/made.sh", "test -f made"),
        *plan(check="test -d tests"),
        finds_the_tree_untouched,
        *plan()[1:],
        makes("made", "made"),
        *reports({"result": "done"}),
        *reports({"verdicts": [VERDICT]}),
    ]
    with Provider(steps) as provider:
        project = HostedProject(name, tmp_path, provider)
        project.write("README", "A project.")
        project.run("run", "The file is there", "--host", name, "--yes")
    status = project.json("status")
    assert (status["state"], status["review"]["state"]) == ("proved", "passed")
    assert (project.spent("turns"), project.spent("tokens")) == (3, provider.sent.total)
    assert not provider.steps
