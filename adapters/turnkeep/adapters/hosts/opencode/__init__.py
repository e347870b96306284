"""OpenCode."""

from turnkeep.adapters.hosts.facts import Driver, HostFacts


def _driver() -> Driver:
    from turnkeep.adapters.hosts.opencode.driver import OpenCodeHost

    return OpenCodeHost


HOST = HostFacts("opencode", "OpenCode", _driver)
