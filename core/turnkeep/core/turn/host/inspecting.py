"""Before any spend: see that each host can run, and can meter the goal's limits."""

from typing import NamedTuple

from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.base.program import Steps
from turnkeep.core.model.goal import Fallback, HostChoice, ReviewRules, Terms
from turnkeep.core.ports.host import HostTraits, InspectHost
from turnkeep.core.turn.host.choosing import AskedHosts, chosen_hosts
from turnkeep.core.turn.host.metering import require_meterable_limits


class ReadyHost(NamedTuple):
    label: str
    choice: HostChoice
    traits: HostTraits
    table: str
    """Where its keys belong in the goal file."""
    alone: bool = False
    """Whether the run has no other host."""


def inspect_hosts(terms: Terms, asked: AskedHosts) -> Steps[tuple[dict[str, ReadyHost], list[str]]]:
    """Those that can run, with warnings. Only the first is needed."""
    ready, warnings = [], []
    for label, choice in (yield from chosen_hosts(terms, asked)).items():
        is_fallback = isinstance(choice, Fallback)
        try:
            traits = yield from InspectHost(choice)
        except HostUnavailable as problem:
            if not is_fallback:
                raise
            warnings.append(f"The fallback {label} is left out of this run. {problem}")
            continue
        own = "[review]" if isinstance(terms.host, ReviewRules) else "[host]"
        table = f"a [[fallback]] for {label}" if is_fallback else own
        said = [
            *traits.warnings,
            *require_meterable_limits(terms.budget, traits, choice.prices, table),
        ]
        if choice.allow and not traits.takes_allow:
            said.append(f"`allow` has no effect on {label}, which has permissions of its own.")
        warnings += [f"The fallback {label}: {each}" if is_fallback else each for each in said]
        ready.append(ReadyHost(label, choice, traits, table))
    return {each.label: each._replace(alone=len(ready) == 1) for each in ready}, warnings
