"""Gemini CLI."""

from turnkeep.adapters.hosts.facts import Driver, HostFacts


def _driver() -> Driver:
    from turnkeep.adapters.hosts.gemini.driver import GeminiHost

    return GeminiHost


HOST = HostFacts("gemini", "Gemini CLI", _driver)
