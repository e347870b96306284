"""The public surface as it is today. `make surface` adds it to `surface.json`, and drops nothing.

Each part maps a name to what must stay true of it, or to None where it only has to exist.
"""

import asyncio
import inspect
import json
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import click

import turnkeep.testing
from release.generated import every_command
from support.command import Project
from turnkeep.adapters import hosts
from turnkeep.adapters.hosts.hooks import EVENTS
from turnkeep.cli import app
from turnkeep.cli.mcp.tools import Tools
from turnkeep.cli.web.actions import ACTIONS
from turnkeep.cli.web.site import Site
from turnkeep.core.base.problem import Exit
from turnkeep.core.rules.goal_file.schema import goal_schema

PINNED = Path(__file__).with_suffix(".json")
ROOT = Path(__file__).parents[2]

_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): None}
# What lies under these depends on the goal, or on how the program happens to be written.
_OPAQUE = re.compile(r"(^|\.)(value|effects\[\]\.(?!effect$)\w+)$")


def today(folder):
    project = Project(folder)
    return {
        "commands": dict(_commands()),
        "exits": {code.name: code.value for code in Exit},
        "variables": dict.fromkeys(_variables()),
        "goal file": dict(_schema(goal_schema(hosts.NAMES), "")),
        "mcp": dict(_tools()),
        "hook events": dict.fromkeys(EVENTS),
        "web": dict.fromkeys(_routes(project.env)),
        "python": dict(_python()),
        **_tour(project),
    }


def losses(pinned, now):
    for part, names in pinned.items():
        for name, kept in names.items():
            if name not in now.get(part, {}):
                yield f"{part}: {name} is gone"
            elif kept not in (None, now[part][name]):
                yield f"{part}: {name} was {kept}, and is {now[part][name]}"


def extended(pinned, now):
    return {part: now.get(part, {}) | pinned.get(part, {}) for part in {*pinned, *now}}


def _commands():
    for words, command in [("turnkeep", app.turnkeep), *every_command()]:
        yield words, None
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for parameter in command.params:
            if parameter in arguments:
                names = [f"{words} ARGUMENT-{arguments.index(parameter) + 1}"]
                yield names[0], None if parameter.required else "optional"
            else:
                names = [f"{words} {flag}" for flag in parameter.opts]
                kind = "flag" if parameter.is_flag else "values" if parameter.multiple else "value"
                kind = None if parameter.required else kind
                yield from ((name, kind) for name in names)
            for choice in getattr(parameter.type, "choices", ()):
                yield f"{names[0]} = {choice}", None


def _variables():
    for layer in ("core", "adapters", "cli"):
        for path in (ROOT / layer).rglob("*.py"):
            yield from re.findall(r'"(_?TURNKEEP_[A-Z_]+)"', path.read_text(encoding="utf-8"))


def _schema(schema, path):

    for variant in schema.get("anyOf", ()):
        yield from _schema(variant, path)
    for choice in schema.get("enum", ()):
        yield f"{path} = {choice}", None
    if "items" in schema:
        yield from _schema(schema["items"], f"{path}[]")
    for key, inner in schema.get("properties", {}).items():
        name = f"{path}.{key}".lstrip(".")
        yield name, inner.get("type") or inner.get("anyOf", [{}])[0].get("type")
        if key not in schema.get("required", ()):
            yield f"{name} is optional", inner.get("default")
        yield from _schema(inner, name)


def _tools():
    for tool in asyncio.run(Tools(None, None).server().list_tools()):
        yield tool.name, None
        yield from _schema(tool.input_schema, tool.name)


def _routes(environment):
    with closing(Site(environment, None)) as site:
        for route in site.routes():
            yield from (f"{verb} {route.path}" for verb in getattr(route, "methods", ["GET"]))
    yield from (f"action {name}" for name in ACTIONS)


def _python():
    simulation = turnkeep.testing.Simulation('objective = "x"\noutcome = [{ check = "x" }]')
    instances = {"Simulation": simulation, "Problem": turnkeep.testing.Problem("", "", "")}
    for name in turnkeep.testing.__all__:
        kind = getattr(turnkeep.testing, name)
        yield from _signature(name, kind)
        members = {*vars(kind), *getattr(instances.get(name), "__dict__", ())}
        for member in (each for each in members if not each.startswith("_")):
            yield f"{name}.{member}", None
            if inspect.isfunction(method := vars(kind).get(member)):
                yield from _signature(f"{name}.{member}", method)


def _signature(name, function):
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        yield f"{name}({each.name})", None if each.kind is each.KEYWORD_ONLY else f"place {place}"
        if each.default is not each.empty:
            yield f"{name}({each.name}) is optional", repr(each.default)


def _tour(project):
    printed = subprocess.check_output(
        [sys.executable, "-P", Path(__file__).with_name("tour.py")],
        cwd=project.root,
        env=project.env,
    )
    names = {words for words, _ in every_command()}
    given = re.findall(r"(?m)^TURNKEEP_[A-Z]+(?==)", (project.folder / "host.env").read_text())
    parts = {"exits seen": {}, "variables of a host": dict.fromkeys(given)}
    for step in json.loads(printed):
        first, both = step["words"][0], " ".join(step["words"][:2])
        command = both if both in names else first
        if step["case"]:
            parts["exits seen"][f"{command} {step['case']}"] = step["exit"]
        for document in step["printed"]:
            fields = parts.setdefault(f"json of {'errors' if 'error' in document else command}", {})
            for path, kind in _fields(document, ""):
                fields[path] = fields.get(path) or kind
    return parts


def _fields(value, path):
    if _OPAQUE.search(path):
        yield from [] if path.startswith("effects") else [(path, None)]
        return
    if path and not path.endswith("[]"):
        yield path, _TYPES.get(type(value), "number")
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(inner, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(inner, f"{path}[]")


if __name__ == "__main__":
    pinned = json.loads(PINNED.read_text())
    with TemporaryDirectory() as folder:
        now = today(Path(folder).resolve())
    PINNED.write_text(json.dumps(extended(pinned, now), indent=1, sort_keys=True) + "\n")
    sys.exit("\n".join(losses(pinned, now)) or 0)
