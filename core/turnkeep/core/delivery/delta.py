"""The RFC 6902 patch that turns a document which a conversation holds into the new one."""

from typing import Any

from turnkeep.core.base.documents import JsonObject, encode, same


def patch(old: Any, new: Any, path: str = "") -> list[JsonObject]:
    """Each part is edited or replaced whole, whichever takes fewer bytes."""
    if same(old, new):
        return []
    replacement = [{"op": "replace", "path": path, "value": new}]
    if isinstance(old, dict) and isinstance(new, dict):
        edits = _edit_object(old, new, path)
    elif isinstance(old, list) and isinstance(new, list):
        edits = _edit_array(old, new, path)
    else:
        return replacement
    return min(replacement, edits, key=lambda operations: len(encode(operations)))


def _edit_object(old: JsonObject, new: JsonObject, path: str) -> list[JsonObject]:
    from turnkeep.core.delivery.pointer import child

    edits: list[JsonObject] = [
        {"op": "remove", "path": child(path, key)} for key in old if key not in new
    ]
    for key, value in new.items():
        if key in old:
            edits += patch(old[key], value, child(path, key))
        else:
            edits.append({"op": "add", "path": child(path, key), "value": value})
    return edits


def _edit_array(old: list[Any], new: list[Any], path: str) -> list[JsonObject]:
    from jsonpatch import JsonPatch

    # Without moves, each operation shows the model the value that it is about.
    edits = JsonPatch.from_diff(old, new, optimization=False).patch
    return [edit | {"path": path + edit["path"]} for edit in edits]
