"""Real hosts and their real hooks, judged by what the provider received."""

import json

import pytest

from support.consumer import received
from support.hosted import HostedProject
from support.provider import FULL_CONTEXT, Provider, forever, say, shell, structured, subagent, tool
from support.real_hosts import HOSTS
from support.workload import goal_file, requirements

hosts = pytest.mark.parametrize("name", HOSTS)


@pytest.fixture
def project(name, tmp_path):
    with Provider() as provider:
        yield HostedProject(name, tmp_path, provider)


def set_up(project, **goal):
    project.apply(goal_file(**goal))
    project.run("setup", project.host.name, "--yes")
    project.host.trust_hooks()


def converse(project, *steps):
    def stop(_):
        project.run("pause")  # Or else the Stop hook would keep the agent going.
        return say("Done.")

    project.provider.add(*steps, stop)
    finished = project.host.run("Work on the goal.")
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return [each for each in project.provider.requests if each.tools and not each.is_compaction]


def held_in(request):
    """The documents that a model could rebuild from this request alone, with their deliveries."""
    documents, pages = [], []
    for output in request.outputs:
        record = json.loads(output) if output.startswith("{") else {}
        if "context" in record or "patch" in record:
            base = documents[-1][1] if "patch" in record else None
            documents.append((record["delivery"], received(record, base)))
        elif "page" in record or "eof" in record:
            page = record.get("page", record)
            pages = [*(pages if page["cursor"] else []), page["text"]]
            if page["eof"]:
                documents.append(("full", json.loads("".join(pages))))
    return documents


def stated(document):
    outcome = document["work"]["acceptance"]["outcomes"][0] if "work" in document else None
    return (outcome or document["outcome"])["requirements"]


@hosts
@pytest.mark.parametrize("progressive", ["on", "off"])
@pytest.mark.parametrize("delta", ["auto", "off"])
def test_a_delta_only_follows_a_baseline_that_the_model_still_holds(
    name, project, progressive, delta
):
    set_up(project, outcome_of=lambda _: 0)
    script = iter([shell("turnkeep done"), shell("true", usage=FULL_CONTEXT)])
    take = shell(f"turnkeep next --json --progressive {progressive} --delta {delta}")
    turns = []

    def agent(request):
        """Reads each turn to its end, and then takes the script's next step."""
        record = json.loads(request.output) if request.output.startswith("{") else {}
        if "context read" in record.get("then", ""):
            return shell(record["then"])
        if not record:
            return take
        turns.append(held_in(request))
        if len(turns) < 3:
            return next(script)
        project.provider.steps.popleft()
        return shell("true")

    converse(project, forever(agent))
    cold, warm, invalidated = turns
    assert [delivery for delivery, _ in cold] == ["full"]
    assert [delivery for delivery, _ in warm] == ["full", "delta" if delta == "auto" else "full"]
    assert [delivery for delivery, _ in invalidated] == ["full"]
    assert [stated(turn[-1][1]) for turn in turns] == [requirements(0)] * 3
    requests = project.provider.requests
    (at,) = [number for number, each in enumerate(requests) if each.is_compaction]
    assert requests[at + 1].text.count(requirements(0)[7]) == 1


@hosts
def test_text_is_not_repeated_to_its_conversation_but_is_whole_for_a_subagent(name, project):
    set_up(project)
    take = shell("turnkeep next")
    steps = [take, shell("turnkeep done"), take, shell("true"), subagent(take, say("Read."))]
    requests = converse(project, *steps)
    assert "# Changes to your last brief" in requests[3].output
    assert requests[3].text.count(requirements(0)[7]) == 1
    of_subagent = [each for each in requests if each.is_subagent][-1]
    assert all(text in of_subagent.output for text in requirements(0))


@pytest.mark.parametrize("name", ["claude"])
def test_a_subagent_that_no_hook_announced_still_gets_its_requirements(project):
    set_up(project)
    file = project.root / ".claude/settings.local.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["SubagentStart"]
    file.write_text(json.dumps(settings))
    take = shell("turnkeep next")
    requests = converse(project, take, subagent(take, say("Read.")))
    of_subagent = [each for each in requests if each.is_subagent][-1]
    assert "# Changes to your last brief" in of_subagent.output
    assert all(text in of_subagent.text for text in requirements(0))


@pytest.mark.parametrize("name", ["codex"])
def test_what_a_model_in_code_mode_chose_not_to_see_is_no_baseline(project):
    set_up(project)
    script = 'text((await tools.exec_command({cmd: "turnkeep next"})).output.slice(0, 300));'
    steps = [tool("exec", script), shell("turnkeep done"), shell("turnkeep next")]
    requests = converse(project, *steps)
    assert requirements(0)[7] not in requests[2].text
    assert all(text in requests[3].output for text in requirements(0))


@hosts
def test_under_run_a_continued_conversation_always_holds_the_requirements_once(name, project):
    set_up(project, todos=4, outcome_of=lambda _: 0, turn={"conversation": "continue"})
    done = structured({"result": "done"})
    project.provider.add(done, done, shell("true", usage=FULL_CONTEXT), done, done)
    project.run("run", "--host", name)
    requests = [each for each in project.provider.requests if each.tools and not each.is_compaction]
    counts = [each.text.count(requirements(0)[7]) for each in requests]
    assert counts[:3] == [1, 1, 1]
    assert counts[4] > counts[3] >= 1
    assert "This turn: w1" in requests[1].text
