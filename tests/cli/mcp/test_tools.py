"""`turnkeep mcp`, through the official client."""

import asyncio
import json
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters

from support.command import Project

REQUIREMENT = "Keep “all” of this. " * 400
GOAL = f"""\
objective = "Make it."
[[outcome]]
id = "made"
requirements = ["{REQUIREMENT}"]
check = "test -f made"
[[todo]]
id = "theirs"
title = "The person's todo"
outcome = "made"
check = "echo ran >> ../runs; while [ -f ../hold ]; do sleep 0.05; done; test -f made"
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    project.apply(GOAL)
    return project


@asynccontextmanager
async def connected(project):
    arguments = ["mcp", "--json", "--home", str(project.home)]
    env = project.env | {"TURNKEEP_HOME": str(project.folder / "elsewhere")}
    server = StdioServerParameters(
        command=project.program, args=arguments, env=env, cwd=project.root
    )
    async with Client(server) as client:

        async def call(tool, refused=False, **arguments):
            result = await client.call_tool(tool, arguments)
            (content,) = result.content
            assert result.is_error == refused, content.text
            assert len(content.text.encode()) <= arguments.get("max_bytes", 64_000)
            return json.loads(content.text)

        yield client, call


def test_the_tools_are_the_agents_commands_with_their_bounds_and_their_answers(project):
    async def scenario():
        async with connected(project) as (client, call):
            tools = {tool.name for tool in (await client.list_tools()).tools}
            todos = {"todo_add", "todo_list", "todo_drop"}
            assert tools == {"next", "done", "context_read", "note", "status", *todos}
            assert (await call("done", refused=True))["error"] == "identity_required"

            turn = await call("next", max_bytes=2000)
            page, text = turn["page"], turn["page"]["text"]
            while not page["eof"]:
                where = {"digest": turn["digest"], "cursor": page["next"]}
                page = await call("context_read", **where, max_bytes=2000)
                text += page["text"]
            assert REQUIREMENT.strip() in text
            assert (await call("done"))["state"] == "writeback_required"

            project.write("made", "")
            settled = await call("done", note="--json")
            assert project.json("done") == settled | {"replayed": True}
            assert (await call("next"))["decision"] == "proved"

    asyncio.run(scenario())


def test_a_client_is_an_agent_even_between_turns(project):
    async def scenario():
        async with connected(project) as (_, call):
            assert (await call("note", text="--help"))["by"] == "agent"
            assert (await call("todo_drop", id="theirs", refused=True))["error"] == "inside_turn"
            added = await call("todo_add", title="-1 more", id="mine", after=["theirs"])
            assert (added["title"], added["after"]) == ("-1 more", ["theirs"])
            assert (await call("todo_drop", id="mine"))["state"] == "dropped"

    asyncio.run(scenario())


def test_a_slow_check_blocks_no_other_call_and_outlives_a_call_that_timed_out(project):
    runs, hold = project.folder / "runs", project.folder / "hold"
    hold.touch()

    async def scenario():
        async with connected(project) as (_, call):
            await call("next")
            project.write("made", "")
            first = asyncio.create_task(call("done"))
            while not runs.exists():
                await asyncio.sleep(0.02)
            first.cancel()
            assert (await call("status"))["state"] == "working"
            second = asyncio.create_task(call("done"))
            await asyncio.sleep(1)
            hold.unlink()
            assert (await second)["state"] == "settled"

    asyncio.run(asyncio.wait_for(scenario(), 60))
    assert runs.read_text() == "ran\n"
    assert project.json("status")["budget"]["turns"]["spent"] == 1


def test_a_refusals_fix_names_the_goal(project):
    async def refusal():
        async with connected(project) as (_, call):
            return await call("todo_drop", refused=True, id="missing")

    assert "theirs" in project.shell(asyncio.run(refusal())["fix"].split("`")[1])


def test_every_todo_can_be_listed_as_a_refusals_fix_says(project):
    project.apply(GOAL + "".join(f'[[todo]]\ntitle = "Part {n}"\n' for n in range(60)))

    async def listed():
        async with connected(project) as (client, _):
            results = [await client.call_tool("todo_list", asked) for asked in ({}, {"all": True})]
            return [len(result.content[0].text.splitlines()) for result in results]

    assert asyncio.run(listed()) == [50, 61]
