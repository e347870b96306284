from turnkeep.core.admin.storage.exporting import export_goal
from turnkeep.core.admin.storage.files import SHELVES
from turnkeep.core.admin.storage.restoring import check_export, restore_goal

LASTING = ["file", "sqlite", "postgres"]


def export(rig):
    rig.perform(export_goal(rig.caller, "out"))
    return rig.world.streams.files["out"]


def restore(rig, content, elsewhere=None):
    rig.world.streams.files["in"] = content
    checked = rig.perform(check_export(rig.caller, "in"))
    return rig.perform(restore_goal(rig.caller, checked, elsewhere or {}))


def files(rig):
    return {f"{shelf}/{name}" for shelf in SHELVES for name in rig.world.archive.names("g", shelf)}
