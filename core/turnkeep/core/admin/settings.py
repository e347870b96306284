"""A goal's saved settings. A change is previewed, then applied against the revision it was for."""

from typing import NotRequired, TypedDict

from turnkeep.core.base.commands import Command
from turnkeep.core.base.problem import Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.transaction import Transaction, transact
from turnkeep.core.model.head import Head
from turnkeep.core.rules.switches import AskedSwitches, changed, resolve

SettingChange = TypedDict("SettingChange", {"name": str, "from": str, "to": str})


class ShownSetting(TypedDict):
    value: str
    source: str


class ShownSettings(TypedDict):
    revision: int
    settings: dict[str, ShownSetting]
    changes: NotRequired[list[SettingChange]]
    applied: NotRequired[bool]
    then: NotRequired[Command]


@program
def show_settings(inherited_context: str | None = None) -> Steps[ShownSettings]:
    """Each value in force and where it came from, and the revision to apply a change against."""
    return _in_force((yield from read_head()), inherited_context)


@program
def preview_settings(change: AskedSwitches) -> Steps[ShownSettings]:
    """The settings as they are, with the `changes` that applying would make. Writes nothing."""
    head = yield from read_head()
    shown = _in_force(head, change.inherited_context)
    return shown | {"changes": _changes(head, change), "applied": False}


@program
def apply_settings(change: AskedSwitches, revision: int) -> Steps[ShownSettings]:
    def save(txn: Transaction) -> Steps[ShownSettings]:
        yield from ()
        head = txn.head
        if revision != head.settings_revision:
            raise Refused(
                "stale_settings",
                f"The settings are at revision {head.settings_revision}, not {revision}.",
                "Preview the change again, and apply it against the revision that it names.",
            )
        changes, saved = _changes(head, change), changed(head.settings, change)
        if saved != head.settings:
            txn.update(settings=saved, settings_revision=revision + 1)
            pair = f"progressive {saved['progressive']}, delta {saved['delta']}"
            txn.log("settings", f"Saved the settings: {pair}.")
        return _in_force(txn.head, change.inherited_context) | {"changes": changes, "applied": True}

    return (yield from transact(save))


def _in_force(head: Head, inherited_context: str | None) -> ShownSettings:
    switches = resolve(AskedSwitches(inherited_context=inherited_context), head.settings)
    return {
        "revision": head.settings_revision,
        "settings": {
            name: ShownSetting(value=setting.value, source=setting.source)
            for name, setting in switches._asdict().items()
        },
    }


def _changes(head: Head, change: AskedSwitches) -> list[SettingChange]:
    after = changed(head.settings, change)
    return [
        {"name": name, "from": before.value, "to": after[name]}
        for name, before in resolve(AskedSwitches(), head.settings)._asdict().items()
        if before.value != after[name]
    ]
