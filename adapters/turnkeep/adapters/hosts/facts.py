"""What a host's folder says of it. Every command reads these, so the rest is loaded when needed."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from turnkeep.adapters.home import Home
    from turnkeep.adapters.hosts.hooks import Hooks
    from turnkeep.adapters.hosts.setup.project import ProjectSetup
    from turnkeep.core.ports.host import Host

Driver: TypeAlias = "Callable[[Home, Mapping[str, str], str | None, Sequence[str]], Host]"
"""Given the state directory, the environment, the model and the person's own arguments."""


class HostFacts(NamedTuple):
    name: str
    """Also its program's, by which it is found on the PATH."""
    title: str
    driver: Callable[[], Driver]
    hooks: Callable[[], "Hooks"] | None = None
    setup: Callable[[], type["ProjectSetup"]] | None = None
    output_limit: int | None = None
    """The bytes of a command's output that surely reach its model."""
    own_folders: tuple[str, ...] = ()
    """Where its installers put it, under the home folder. Those may be missing from the PATH."""
    is_preferred: bool = False
    """Where nobody names a host, the others are considered only if no such host is installed."""

    # What it tells the programs that it starts.
    conversation_variable: str | None = None
    subagent_variable: str | None = None
    marker_variable: str | None = None
    """Set even where the conversation is not named."""
    process_variable: str | None = None
    """Its own process id, for a host that tells only its hooks when it changes conversation."""
    variables_of_call: Callable[[Mapping[str, object]], dict[str, str]] | None = None
    """For a host that names its conversation in each MCP call, from the call's `_meta`."""
