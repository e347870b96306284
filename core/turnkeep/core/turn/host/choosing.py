"""Which host works on a goal: the command line's, else the goal file's, else the one installed."""

from collections.abc import Sequence

from turnkeep.core.base.commands import phrase
from turnkeep.core.base.problem import BadInput, HostUnavailable
from turnkeep.core.base.program import Steps
from turnkeep.core.ledger.lookups import current_revision, read_head
from turnkeep.core.model.goal import HostChoice, Terms
from turnkeep.core.ports.host_setup import ListHosts


def require_known_host(terms: Terms) -> Steps[None]:
    if terms.host.name is None or terms.host.name in (known := (yield from ListHosts())):
        return
    choices = " or ".join(f'"{name}"' for name in known)
    raise BadInput(
        "invalid_value",
        f"In the goal file, host.name must be {choices}, not the text {terms.host.name[:60]!r}.",
        "Correct that value.",
    )


def chosen_host(asked: HostChoice) -> Steps[HostChoice]:
    """It has no name where neither the command line nor the goal file gives one."""
    terms = (yield from current_revision((yield from read_head()))).terms
    if asked.name is None:  # Another version may have approved it.
        yield from require_known_host(terms)
    stated = terms.host
    if stated.name and asked.name and stated.name != asked.name:
        stated = HostChoice()  # Its model and arguments are for the other host.
    return HostChoice(
        asked.name or stated.name, asked.model or stated.model, stated.args + asked.args
    )


def only_host(installed: Sequence[str], known: Sequence[str]) -> str:
    if not installed:
        raise HostUnavailable(
            "no_host",
            f"Neither {' nor '.join(known)} is on the PATH.",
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
