"""Qwen Code."""

from turnkeep.adapters.hosts.facts import Driver, HostFacts


def _driver() -> Driver:
    from turnkeep.adapters.hosts.qwen.driver import QwenHost

    return QwenHost


HOST = HostFacts("qwen", "Qwen Code", _driver)
