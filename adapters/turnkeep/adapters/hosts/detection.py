"""What an environment reveals: the hosts that are installed, and the one that a command runs in."""

import os
from collections.abc import Mapping
from typing import TypeAlias

from turnkeep.adapters.hosts import NAMES, every_host

Environment: TypeAlias = Mapping[str, str]


def installed_hosts(environment: Environment) -> list[str]:
    from shutil import which

    return [name for name in NAMES if which(name, path=environment.get("PATH", os.defpath))]


def conversations_in(environment: Environment) -> list[tuple[str, str | None]]:
    """Each with its subagent. There are several where one host runs inside another."""
    return [
        (conversation, environment.get(host.subagent_variable or ""))
        for host in every_host()
        if (conversation := environment.get(host.conversation_variable or ""))
    ]


def output_limit(environment: Environment) -> int | None:
    """Where one host runs inside another, that of the one that shows less."""
    limits = [
        host.output_limit
        for host in every_host()
        for variable in (host.conversation_variable, host.marker_variable)
        if host.output_limit and variable and environment.get(variable)
    ]
    return min(limits, default=None)
