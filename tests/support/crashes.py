"""Records the effects of a rig's commands, and crashes a command at any one of them."""

from contextlib import contextmanager

import pytest

from turnkeep.core.ports.host import AwaitHost
from turnkeep.core.ports.ledger import Atomically
from turnkeep.interpreter.recording import Crash, Crasher, Recorder


@contextmanager
def _interpreting(rig, interpreter):
    before, rig.make_interpreter = rig.make_interpreter, lambda *_: interpreter
    try:
        yield interpreter
    finally:
        rig.make_interpreter = before


def effects_of(rig, command):
    with _interpreting(rig, Recorder(rig.world, rig.caller.goal)) as recorder:
        command(rig)
    return recorder.effects


def unless_crashed(rig, command, at, after):
    """What the command returns, or None if it gets as far as that effect."""
    with _interpreting(rig, Crasher(rig.world, rig.caller.goal, at, after=after)):
        try:
            return command(rig)
        except Crash:
            return None


def crash(rig, command, at, after):
    crasher = Crasher(rig.world, rig.caller.goal, at, after=after)
    with _interpreting(rig, crasher), pytest.raises(Crash):
        command(rig)


def lasting(effect):
    """To crash at a mere read leaves what a crash at one of these would."""
    return effect.changes or isinstance(effect, Atomically | AwaitHost)


def crashes(make, command, chosen=lambda _: True):
    """Each rig that a crash of the command can leave, with where it crashed."""
    for at, effect in enumerate(effects_of(make(), command)):
        for after in (False, True) if chosen(effect) else ():
            rig = make()
            crash(rig, command, at, after)
            yield rig, f"{'after' if after else 'before'} effect {at}, {type(effect).__name__}"
            rig.world.store.close()
