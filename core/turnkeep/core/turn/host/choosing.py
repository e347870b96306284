"""Which hosts work on a goal: the command line's, else the goal file's, else the one installed."""

from collections.abc import Sequence
from typing import NamedTuple

from attrs import evolve

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, HostUnavailable
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import read_revision
from turnkeep.core.model.goal import HostChoice, ReviewRules, Terms
from turnkeep.core.ports.host import FindHost
from turnkeep.core.ports.host_setup import ListHosts
from turnkeep.core.rules.hosts import fallback


class AskedHosts(NamedTuple):
    """On the command line."""

    first: HostChoice = HostChoice()
    fallbacks: tuple[str, ...] = ()
    found: str | None = None
    """The installed host that was picked, where nobody names one."""
    for_review: bool = False
    """Whether `first` was asked for as the reviewer, and so outranks the goal file's."""


def as_reviewer(terms: Terms, asked: AskedHosts) -> tuple[Terms, AskedHosts]:
    """With the reviewer in the place of the goal's host."""
    rules, first = terms.review or ReviewRules(), asked.first
    if rules.names_program:
        return evolve(terms, host=rules), asked if asked.for_review else asked._replace(
            first=HostChoice()
        )
    first = evolve(
        first,
        model=(first.model or rules.model) if asked.for_review else (rules.model or first.model),
        args=first.args + rules.args,
        prices=rules.prices,
        busy=rules.busy,
        allow=rules.allow,
    )
    return terms, asked._replace(first=first)


def require_known_host(terms: Terms) -> Steps[None]:
    for key, host in terms.hosts.items():
        yield from _require_known(key, host)


def _require_known(key: str, host: HostChoice) -> Steps[None]:
    if host.name is None or host.name in (known := (yield from ListHosts())):
        return
    choices = " or ".join(f'"{name}"' for name in known)
    raise BadInput(
        "invalid_value",
        f"In the goal file, {key}.name must be {choices}, not the text {host.name[:60]!r}.",
        "Correct that value.",
    )


def with_host_found(asked: AskedHosts) -> Steps[AskedHosts]:
    """Pick the installed host if none is named: once, for all workers and revisions."""
    terms = (yield from read_revision()).terms
    if asked.found or asked.first.names_program or terms.host.names_program:
        return asked
    named = (each.name for each in terms.fallbacks if each.name and not each.model)
    return asked._replace(found=(yield from FindHost((*named, *asked.fallbacks))))


def chosen_hosts(terms: Terms, asked: AskedHosts) -> Steps[dict[str, HostChoice]]:
    """By label, in order. `terms` are the approved ones, since a host's keys run programs."""
    first = asked.first
    if not (first.names_program or terms.host.names_program):
        first = evolve(first, name=asked.found)
    hosts = fallback.lineup(terms.host, terms.fallbacks, first, asked.fallbacks)
    yield from _require_known("host", hosts[0])  # Another version may have approved it.
    labelled = fallback.labelled(hosts)
    if isinstance(terms.host, ReviewRules) and hosts[0].command:  # It is not the worker's command.
        return {"reviewer" if it is hosts[0] else label: it for label, it in labelled.items()}
    return labelled


def only_host(installed: Sequence[str], known: Sequence[str]) -> str:
    if not installed:
        raise HostUnavailable(
            "no_host",
            f"No host is on the PATH: {', '.join(known)}.",
            phrase("Install one, or name any program with {host_command}."),
        )
    if len(installed) > 1:
        *others, last = installed
        choices = " or ".join(["{host} {}"] * len(installed))
        raise BadInput(
            "choose_host",
            f"{'Both ' if len(others) == 1 else ''}{', '.join(others)} and {last} are installed.",
            phrase(f"Choose with {choices}, or set `name` under [host].", *installed),
        )
    return installed[0]
