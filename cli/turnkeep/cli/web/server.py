"""Listening on loopback, and handing the person the link."""

import errno
import os
import socket
import threading
import webbrowser
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress

import uvicorn

from turnkeep.cli.session import Session
from turnkeep.cli.text.output import json_line, text_lines, write
from turnkeep.cli.web.access import LOOPBACK, Key, proxy_name
from turnkeep.cli.web.site import Site
from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.problem import BadInput


def serve(
    environment: Mapping[str, str],
    store: str | None,
    *,
    port: int = 0,
    allowed_hosts: Sequence[str] = (),
    open_browser: bool = True,
    as_json: bool = False,
) -> None:
    """Serve until Ctrl-C. The link lands on the goal that `TURNKEEP_GOAL` names, if it is set."""
    landing, proxies = _landing(environment, store), tuple(map(proxy_name, allowed_hosts))
    with _listen(port) as listener, closing(Site(environment, store)) as site:
        key = Key.new(listener.getsockname()[1], proxies)
        url = key.link(landing)
        lines = [
            f"The page is at {url}",
            *(f"Through your proxy: {key.link(landing, name)}" for name in proxies),
            "Whoever has this link can steer your goals. Ctrl-C stops it.",
        ]
        config = uvicorn.Config(
            site.app(key),
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        with suppress(KeyboardInterrupt):
            write(json_line({"url": url}) if as_json else text_lines("\n".join(lines)))
            if open_browser:  # Some browsers do not return until they are closed.
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            uvicorn.Server(config).run([listener])


def _landing(environment: Mapping[str, str], store: str | None) -> str:
    """A wrong store or goal is refused here, before there is a page to be confused by."""
    with closing(Wiring(environment, store)) as wiring:
        wiring.store.goals()
        if environment.get("TURNKEEP_GOAL"):
            return f"/goals/{Session(wiring, wiring.invocation()).caller.goal}"
    return "/"


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        fix = "Choose another with --port, or use --port 0 for any that is free."
        if error.errno == errno.EADDRINUSE:
            raise BadInput("port_in_use", f"Port {port} is in use.", fix) from None
        why = os.strerror(error.errno or 0)
        raise BadInput("port_refused", f"Port {port} cannot be used: {why}.", fix) from None
