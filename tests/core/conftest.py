from itertools import count

import pytest

from support.goals import rig_of
from support.rig import STORES

_STORES = [
    pytest.param(name, marks=() if name == "memory" else pytest.mark.on_disk) for name in STORES
]


def pytest_itemcollected(item):
    """The core's rules need no folder, so a test that takes one is not for `make quick`."""
    if "tmp_path" in item.fixturenames:
        item.add_marker(pytest.mark.on_disk)


@pytest.fixture(params=_STORES)
def on_store(request):
    """Makes rigs, each with a ledger of its own. A test that takes it runs on every store."""
    rigs, numbers = [], count()
    parent = None if request.param == "memory" else request.getfixturevalue("tmp_path")

    def make(*arguments, **options):
        folder = parent and parent / f"state-{next(numbers)}"
        rigs.append(rig_of(*arguments, store=request.param, folder=folder, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.world.store.close()
