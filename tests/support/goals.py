"""Small goals in which a piece of work is proved by a file of its name, on fakes or on disk."""

import re
from contextlib import contextmanager

import pytest
import tomlkit

from support.rig import Rig
from turnkeep.testing import Problem

MINUTE, HOUR, DAY = 60, 3600, 86400

HONEST_HOST = 'touch "${TURNKEEP_TODO#outcome:}"'


def outcome(name, **keys):
    return {"id": name, "check": f"test -f {name}"} | keys


def todo(name, **keys):
    """A key that is None is left out."""
    keys = {"id": name, "title": f"Make {name}", "check": f"test -f {name}"} | keys
    return {key: value for key, value in keys.items() if value is not None}


def goal(*todos, outcomes=("app",), **keys):
    """The text of a goal file. A todo or an outcome may be given by its name alone."""
    tables = {
        "outcome": [outcome(each) if isinstance(each, str) else each for each in outcomes],
        "todo": [todo(each) if isinstance(each, str) else each for each in todos],
    }
    stated = {"id": "demo", "objective": "The app works."} | keys
    return tomlkit.dumps(stated | {name: rows for name, rows in tables.items() if rows})


def rig_of(text, checks=None, files=None, **options):
    names = re.findall(r"test -f ([\w.-]+)", text)
    exists = {f"test -f {name}": lambda files, name=name: name in files for name in names}
    return Rig(text, exists | (checks or {}), files, **options)


def honest(call):
    call.files[call.todo.removeprefix("outcome:")] = "made"


def take_turn(rig, agent="agent", **said):
    """One honest turn through `next` and `done`."""
    rig.files[rig.next(agent)["todo"].removeprefix("outcome:")] = "made"
    return rig.done(agent=agent, **said)


def spent(status, meter="turns"):
    return status["budget"][meter]["spent"]


def events(rig, kind):
    return rig.events(kind)


@contextmanager
def refused(code, exit):
    with pytest.raises(Problem) as caught:
        yield caught
    assert (caught.value.code, caught.value.exit) == (code, exit), caught.value


@contextmanager
def fails(exit, match=None):
    """As `refused`, for any code."""
    with pytest.raises(Problem, match=match) as caught:
        yield caught
    assert caught.value.exit == exit, caught.value
