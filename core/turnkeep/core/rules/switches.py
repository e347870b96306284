"""The two switches of delivery, and which of their sources wins."""

from collections.abc import Mapping
from typing import NamedTuple

from turnkeep.core.base.commands import Text, option, phrase
from turnkeep.core.base.problem import BadInput

CHOICES = {"progressive": ("on", "off"), "delta": ("auto", "off")}
"""Each switch's values. The first is its default."""

OPT_OUT_VARIABLE = "TURNKEEP_CONTEXT"


class AskedSwitches(NamedTuple):
    """What one command was told, as it was typed."""

    progressive: str | None = None
    delta: str | None = None
    context: str | None = None
    inherited_context: str | None = None
    """The value of `OPT_OUT_VARIABLE`."""


class Setting(NamedTuple):
    value: str
    source: str
    """One of "given", `OPT_OUT_VARIABLE`, "saved" or "default"."""


class Switches(NamedTuple):
    progressive: Setting
    delta: Setting

    @property
    def sends_brief(self) -> bool:
        return self.progressive.value == "on"

    @property
    def sends_deltas(self) -> bool:
        return self.delta.value == "auto"

    @property
    def mode(self) -> str:
        """A baseline from one mode is of no use in another."""
        return f"{self.progressive.value}/{self.delta.value}"


def resolve(asked: AskedSwitches, saved: Mapping[str, str]) -> Switches:
    """Explicit switches, then the single opt-out, then saved settings, then defaults."""
    opt_out = _opt_out(asked)

    def setting(name: str, explicit: str | None) -> Setting:
        if explicit is not None:
            return Setting(_choice(option(name), explicit, CHOICES[name]), "given")
        if opt_out:
            return Setting("off", opt_out)
        if name in saved:
            return Setting(saved[name], "saved")
        if saved.get("context") == "full":
            return Setting("off", "saved")
        return Setting(CHOICES[name][0], "default")

    return Switches(setting("progressive", asked.progressive), setting("delta", asked.delta))


def changed(saved: Mapping[str, str], change: AskedSwitches) -> dict[str, str]:
    """The saved settings after a change: always the pair, and all else as it was."""
    pair = resolve(change._replace(inherited_context=None), saved)
    others = {name: value for name, value in saved.items() if name != "context"}
    return others | {"progressive": pair.progressive.value, "delta": pair.delta.value}


def _opt_out(asked: AskedSwitches) -> str | None:
    """Its source, if it was given."""
    if asked.context:
        _choice(option("context"), asked.context, ("full",))
        return "given"
    if asked.inherited_context:
        _choice(OPT_OUT_VARIABLE, asked.inherited_context, ("full",))
        return OPT_OUT_VARIABLE
    return None


def _choice(source: Text, typed: str, choices: tuple[str, ...]) -> str:
    value = typed.strip().lower()
    if value not in choices:
        raise BadInput(
            "bad_switch",
            phrase("{} cannot be {}.", source, repr(typed[:80])),
            f"Use {' or '.join(choices)}, or leave it out.",
        )
    return value
