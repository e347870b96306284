"""What an environment reveals: the hosts that are installed, and the one that a command runs in."""

import os
from collections.abc import Mapping
from typing import TypeAlias

from turnkeep.adapters.hosts import every_host
from turnkeep.adapters.hosts.facts import HostFacts

Environment: TypeAlias = Mapping[str, str]


def installed_hosts(environment: Environment) -> list[str]:
    from shutil import which

    return [it.name for it in every_host() if which(it.name, path=search_path(it, environment))]


def search_path(host: HostFacts, environment: Environment) -> str:
    """The PATH, with the host's own folder added where only that has it."""
    from shutil import which

    path, home = environment.get("PATH", os.defpath), environment.get("HOME")
    folders = (os.path.join(home, folder) for folder in host.own_folders) if home else ()
    paths = (path, *(f"{path}{os.pathsep}{folder}" for folder in folders))
    return next((each for each in paths if which(host.name, path=each)), path)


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
