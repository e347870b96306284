"""The events that meter a conversation, and that keep it going."""

from turnkeep.cli.hook.event import HookEvent
from turnkeep.core.base.documents import JsonObject
from turnkeep.core.turn import inside_host
from turnkeep.core.turn import inside_host as usage


def meter(event: HookEvent) -> None:
    if conversation := _self_driven(event):
        event.perform(usage.meter(conversation))


def at_stop(event: HookEvent) -> JsonObject | None:
    conversation = _self_driven(event)
    order = event.perform(inside_host.on_stop(conversation)) if conversation else None
    return {"decision": "block", "reason": order} if order else None


def at_end(event: HookEvent) -> None:
    if conversation := _self_driven(event):
        event.perform(inside_host.on_end(conversation))


def _self_driven(event: HookEvent) -> usage.Conversation | None:
    """None for a host that `run` started, since `run` meters it and decides what comes next."""
    if event.wiring.environment.get("TURNKEEP_TURN"):
        return None
    path = event.payload.get("transcript_path")
    return usage.Conversation(
        event.host, event.conversation, path if isinstance(path, str) else None
    )
