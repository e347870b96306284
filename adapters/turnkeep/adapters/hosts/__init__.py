"""The programs that do the work: the registry, a folder for each host, and what they share.

The hook's gate reads `NAMES` on every tool call, so this module imports nothing as it loads.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from turnkeep.adapters.hosts.facts import HostFacts

NAMES = (
    "codex",
    "claude",
    "opencode",
    "gemini",
    "qwen",
)
"""Each is a folder or a module here, with a `HOST`."""


def host_named(name: str) -> "HostFacts":
    from importlib import import_module

    facts: HostFacts = import_module(f"{__name__}.{name}").HOST
    return facts


def every_host() -> "list[HostFacts]":
    return list(map(host_named, NAMES))
