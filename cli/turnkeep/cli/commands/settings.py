"""`settings`."""

import click

from turnkeep.cli.commands import delivery_options
from turnkeep.cli.session import Session, command
from turnkeep.core.admin.settings import (
    ShownSettings,
    apply_settings,
    preview_settings,
    show_settings,
)
from turnkeep.core.base.commands import Wording, phrase
from turnkeep.core.base.problem import BadInput


@command("settings", "turnkeep settings --delta off", writes=True)
@delivery_options.switch_options
@click.option("--apply", is_flag=True, help="Save the change. Without this it is previewed.")
@click.option("--revision", type=int, metavar="N", help="The revision that was previewed.")
def settings(session: Session, apply: bool, revision: int | None, **switches: str | None) -> None:
    """Show the goal's settings, or preview or save a change."""
    change = delivery_options.asked(session.wiring.environment, **switches)
    typed = {name: value for name, value in switches.items() if value}
    if apply != (revision is not None) or (apply and not typed):
        preview = session.caller.command("settings", **(typed or {"delta": "off"}))
        raise BadInput(
            "bad_usage",
            "Saving takes a change, --apply and --revision, all three.",
            phrase("A preview prints the command that saves it. For example: {}", preview),
        )
    if revision is not None:
        shown = session.on_goal(apply_settings(change, revision))
    elif any(value is not None for value in switches.values()):
        shown = session.on_goal(preview_settings(change))
        shown["then"] = session.caller.command(
            "settings", **typed, apply=True, revision=shown["revision"]
        )
    else:
        shown = session.on_goal(show_settings(change.inherited_context))
    session.emit(shown, _text(shown, session.wording))


def _text(shown: ShownSettings, wording: Wording) -> str:
    lines = [f"Settings, revision {shown['revision']}:"]
    lines += [
        f"  {name:<12} {each['value']:<5} ({each['source']})"
        for name, each in shown["settings"].items()
    ]
    if "changes" in shown:
        changes = ", ".join(f"{c['name']} from {c['from']} to {c['to']}" for c in shown["changes"])
        lines.append(
            f"{'Changed' if shown['applied'] else 'Would change'}: {changes or 'nothing'}."
        )
    if "then" in shown:
        lines.append(f"To save it: {wording(shown['then'])}")
    return "\n".join(lines)
