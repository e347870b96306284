"""A set-up is applied as it was previewed, or not at all."""

import pytest

from support.rig import Rig
from turnkeep.core.admin.setup import apply, preview
from turnkeep.core.base.problem import Refused
from turnkeep.core.ports.host_setup import Installation, Pin, SetupChange


def test_one_file_that_changed_since_the_preview_stops_every_change():
    rig = Rig('objective = "x"\noutcome = [{ check = "x" }]', files={"old": "ours"})
    root = rig.caller.root
    rig.world.host_setup.changes = (
        SetupChange(f"{root}/new", None, b"hooks", ""),
        SetupChange(f"{root}/old", b"ours", None, ""),
    )
    plan = rig.perform(preview(Installation("any", root, Pin(("/turnkeep",), "/state", "file"))))
    rig.files["old"] = "theirs"
    with pytest.raises(Refused):
        rig.perform(apply(plan))
    assert "new" not in rig.files
    rig.files["old"] = "ours"
    rig.perform(apply(plan))
    assert (rig.files["new"], "old" in rig.files) == ("hooks", False)
