from itertools import count

import pytest

from support.goals import rig_of
from support.rig import STORES


@pytest.fixture(params=STORES)
def on_store(request, tmp_path):
    """Makes rigs, each with a ledger of its own. A test that takes it runs on every store."""
    rigs, numbers = [], count()

    def make(*arguments, **options):
        folder = tmp_path / f"state-{next(numbers)}"
        rigs.append(rig_of(*arguments, store=request.param, folder=folder, **options))
        return rigs[-1]

    yield make
    for rig in rigs:
        rig.world.store.close()
