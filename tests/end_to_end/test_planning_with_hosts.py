"""`run OBJECTIVE` through the real hosts: each plans, works and reviews, in its own shapes."""

import pytest

from support.hosted import HostedProject
from support.provider import Provider, say, shell, structured, write
from support.real_hosts import HOSTS

OUTCOME = {"id": "made", "requirements": ["The file is there."], "check": "sh tests/made.sh"}
PLAN = {"plan": {"outcome": [OUTCOME]}}
VERDICT = {"outcome": "made", "requirement": 1, "met": True, "evidence": "made:1"}


@pytest.mark.parametrize("name", [*HOSTS, "qwen"])
def test_a_sentence_is_planned_in_a_copy_and_proved_on_one_meter(name, tmp_path):
    def makes(path, text):
        if name == "codex":
            return shell(f"mkdir -p tests && echo '{text}' > {path}")
        return lambda _: write(next(project.home.glob("copies/*/*/my*"), project.root) / path, text)

    def reports(report):
        return [structured(report), *([] if name in HOSTS else [say("Done.")])]

    def plans_again(request):
        assert "already passes" in request.text
        assert not (project.root / "tests").exists()
        return structured(PLAN)

    passing = structured({"plan": {"outcome": [OUTCOME | {"check": "test -d tests"}]}})
    steps = [
        makes("tests/made.sh", "test -f made"),
        *([passing, plans_again] if name in HOSTS else reports(PLAN)),
        makes("made", "made"),
        *reports({"result": "done"}),
        *reports({"verdicts": [VERDICT]}),
    ]
    with Provider(steps) as provider:
        project = HostedProject(name, tmp_path, provider)
        project.write("README", "A project.")
        project.run("run", "The file is there", "--host", name, "--tokens", 20000000, "--yes")
    status = project.json("status")
    assert (status["state"], status["review"]["state"]) == ("proved", "passed")
    assert (project.spent("turns"), project.spent("tokens")) == (3, provider.sent.total)
    assert not provider.steps
