"""A sandbox's rules, worded for bubblewrap and for `sandbox-exec`."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, TypeAlias

Access: TypeAlias = Literal["hidden", "read", "write"]
Places: TypeAlias = Mapping[Path, Access]
"""The deepest place that holds a path decides. All else can be read."""

ON_MACOS = sys.platform == "darwin"
PROGRAM = "sandbox-exec" if ON_MACOS else "bwrap"
FIX = (
    "Put /usr/bin on PATH and run turnkeep outside any other sandbox"
    if ON_MACOS
    else "Install bubblewrap (on Debian, `apt-get install bubblewrap`) and allow it user namespaces"
) + ", or take `sandbox` out of `[proof]`."

TMP = Path("/tmp")


def bubblewrap_options(
    places: Places, root: Path, private: Path, sockets: Iterable[Path]
) -> list[str]:
    """`private` takes the place of /tmp."""
    words: list[str | Path] = ["--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
    words += ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    last: list[str | Path] = []
    for place, access in sorted(places.items()):
        if access != "hidden":
            words += ["--bind" if access == "write" else "--ro-bind", place, place]
        elif place == TMP.resolve():
            words += ["--bind", private, place]
        else:
            words += ["--tmpfs", place]
            last += ["--remount-ro", place]
    for socket in sockets:  # A read-only mount does not stop a connection.
        words += ["--ro-bind", "/dev/null", socket]
    return [str(word) for word in (*words, *last, "--chdir", root, "--")]


def macos_profile(places: Places, closed_ports: Iterable[int]) -> str:
    """The last rule that fits wins. Loopback is shared, so a database's port is closed."""
    rules = [
        "(version 1)",
        "(allow default)",
        "(deny file-write*)",
        '(allow file-write* (regex #"^/dev/(null|zero|tty.*|ptmx|dtracehelper|fd/.*)$"))',
        "(deny network*)",
        '(allow network-bind network-inbound (local ip "localhost:*"))',
        '(allow network-outbound (remote ip "localhost:*"))',
        *(f'(deny network-outbound (remote ip "localhost:{port}"))' for port in closed_ports),
    ]
    for place, access in sorted(places.items()):
        path = str(place).replace("\\", "\\\\").replace('"', '\\"')
        within = f'(subpath "{path}")'
        # A hidden folder's metadata stays readable, or no path could lead through it.
        rules.append(f"({'deny' if access == 'hidden' else 'allow'} file-read-data {within})")
        rules.append(f"({'allow' if access == 'write' else 'deny'} file-write* network* {within})")
    return "\n".join(rules)
