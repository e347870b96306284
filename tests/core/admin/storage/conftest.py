from contextlib import ExitStack, closing
from itertools import count

import pytest

from support.postgres import shared_server
from support.rig import Rig
from turnkeep.cli.wiring import Wiring

GOAL = """\
id = "g"
objective = "Keep 形式\\u0000"
protect = ["exam"]
[[outcome]]
id = "o"
check = "make"
""" + "".join(f'[[todo]]\ntitle = "{title}"\n' for title in "abcd")


@pytest.fixture
def rig():
    """On the memory store, with two settled turns and an open one."""
    rig = Rig(GOAL, {"make": lambda files: "made" in files}, {"exam": "1"})
    rig.receipts = []
    for _ in range(2):
        rig.next()
        rig.receipts.append(rig.done(tokens=7))
        rig.advance(3600)
    rig.open_turn = rig.next()["turn"]
    return rig


@pytest.fixture
def switch(rig, tmp_path):
    """Gives the rig an empty store of a kind, in a state directory of its own."""
    numbers = count()
    with ExitStack() as stack:

        def to(kind):
            store = stack.enter_context(shared_server().database()) if kind == "postgres" else kind
            home = {"TURNKEEP_HOME": str(tmp_path / str(next(numbers)))}
            wiring = stack.enter_context(closing(Wiring(home, store)))
            rig.world.store, rig.world.archive = wiring.store, wiring.archive
            rig.world.logs, rig.home = wiring.logs, wiring.home

        yield to
