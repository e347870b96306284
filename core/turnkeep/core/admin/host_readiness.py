"""Whether the goal's hosts could work now, by their own account. No model is called."""

from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.base.program import Steps
from turnkeep.core.model.goal import Fallback, Terms
from turnkeep.core.ports.host import InspectHost
from turnkeep.core.rules.hosts.fallback import labelled


def host_faults(terms: Terms) -> Steps[list[HostUnavailable]]:
    """Only of those that the goal file names: a goal may also be worked from inside a host."""
    faults = []
    for label, host in labelled(
        each for each in terms.hosts.values() if each.names_program
    ).items():
        try:
            yield from InspectHost(host, sign_in=True)
        except HostUnavailable as problem:
            role = "fallback" if isinstance(host, Fallback) else "host"
            message = f"The {role} {label} cannot work. {problem.message}"
            faults.append(HostUnavailable(problem.code, message, problem.fix))
    return faults
