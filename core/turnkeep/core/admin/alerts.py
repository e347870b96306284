"""`notify`: the person's routes for alerts, and a trial of them all."""

from collections.abc import Sequence
from functools import partial

from turnkeep.core.base.commands import goalless_command, phrase
from turnkeep.core.base.problem import BadInput
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ledger.authority import require_person
from turnkeep.core.ledger.lookups import read_head
from turnkeep.core.ledger.transaction import Transaction, amend
from turnkeep.core.model.caller import Caller
from turnkeep.core.model.head import Event
from turnkeep.core.ports.alerts import (
    ForgetRoute,
    ListRoutes,
    Route,
    RouteFault,
    SendAlert,
    StoreRoutes,
)
from turnkeep.core.ports.clock import Now
from turnkeep.core.rules.alerts import route_name
from turnkeep.core.rules.secrets import urls_in
from turnkeep.core.turn.alerts.notices import deliver, routes_of

_MAX_CHARACTERS = 8192
_TRIAL = "Alerts reach you here."
_ADD = phrase("Add one with: {}", goalless_command("notify add", "URL"))


@program
def add_routes(caller: Caller, text: str) -> Steps[list[str]]:
    yield from require_person(caller, "add a route for alerts")
    if len(text) > _MAX_CHARACTERS or not (urls := urls_in(text)):
        raise BadInput(
            "bad_notify_url",
            f"A URL is needed, of at most {_MAX_CHARACTERS:,} characters.",
            "Give an Apprise URL, such as ntfys://HOST/TOPIC.",
        )
    yield from StoreRoutes(urls)
    return list(map(route_name, urls))


@program
def list_routes() -> Steps[dict[Route, str | None]]:
    """Each with the reason why it cannot work, if one is evident."""
    faults = {}
    for route in (yield from ListRoutes()):
        faults[route] = yield from RouteFault(route.name)
    return faults


@program
def remove_route(caller: Caller, name_or_url: str) -> Steps[str]:
    yield from require_person(caller, "remove a route for alerts")
    names = (name_or_url.strip().lower(), route_name(name_or_url.strip()))
    route = next((each for each in (yield from ListRoutes()) if each.name in names), None)
    if route is None:
        see = phrase("See their names with: {}", goalless_command("notify list"))
        raise BadInput("unknown_route", "There is no such route.", see)
    if not route.stored:
        fix = "Take it out of that variable."
        raise BadInput("route_not_stored", f"{route.name} comes from TURNKEEP_NOTIFY.", fix)
    yield from ForgetRoute(route.name)
    return route.name


@program
def try_routes(caller: Caller) -> Steps[dict[str, str | None]]:
    """Each route, with the reason if it failed. The caller need have no goal."""
    yield from require_person(caller, "send a test alert")
    faults = {}
    if not caller.goal:
        for name, _ in (yield from ListRoutes()):
            faults[name] = yield from SendAlert(name, "Test: turnkeep", _TRIAL)
    else:
        head = yield from read_head()
        event = Event(0, (yield from Now()).wall, "test", _TRIAL).entry
        for name in (yield from routes_of(head)):
            faults[name] = yield from deliver(caller, name, event)
        if head.notices:
            yield from amend(partial(_forget, [name for name in faults if not faults[name]]))
    if not faults:
        raise BadInput("no_route", "There is no route for alerts.", _ADD)
    return faults


def _forget(working: Sequence[str], txn: Transaction) -> None:
    """The person is here, and needs no old alert."""
    notices = txn.head.notices or ()
    txn.update(
        notices=[it for it in notices if not (it["fault"] and it["route"] in working)] or None
    )
