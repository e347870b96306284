"""Who is let in: a browser with the printed link, on this machine or behind the person's proxy."""

import re
import secrets
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnkeep.core.base.problem import BadInput, Problem, Refused

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_USE_THE_LINK = "Open the link that `turnkeep ui` printed. Each start prints a new one."
_USE_A_PROXY = f"{_USE_THE_LINK} For a proxy of your own, start it with --allow-host NAME."
_HOST = re.compile(r"([a-z0-9_][a-z0-9._-]*|\[[0-9a-f:]+\])(:[0-9]{1,5})?")


def proxy_name(typed: str) -> str:
    if not _HOST.fullmatch(name := typed.strip().lower()):
        raise BadInput(
            "bad_host",
            f"--allow-host takes a host's name, and {typed[:80]!r} is none.",
            "Give it as the browser's address has it, without https:// or a path: box.example.org",
        )
    return name.removesuffix(":443").removesuffix(":80")


class Key(NamedTuple):
    port: int
    token: str
    proxies: tuple[str, ...] = ()
    """The names under which a reverse proxy serves the page."""

    @classmethod
    def new(cls, port: int, proxies: tuple[str, ...] = ()) -> "Key":
        return cls(port, secrets.token_urlsafe(32), proxies)

    @property
    def cookie(self) -> str:
        """Browsers share a host's cookies among its ports, so two pages need two names."""
        return f"turnkeep-{self.port}"

    def origins(self, host: str) -> set[str]:
        """Those that may ask under this `Host`, which a proxy either passes on or replaces."""
        port = "" if self.port == 80 else f":{self.port}"
        proxied = {f"{scheme}://{name}" for name in self.proxies for scheme in ("http", "https")}
        if host in (f"{LOOPBACK}{port}", f"localhost{port}"):
            return {f"http://{host}", *proxied}
        named = {each for name in self.proxies for each in (name, re.sub(r":\d+$", "", name))}
        return proxied if host in named else set()

    def link(self, path: str, proxy: str | None = None) -> str:
        origin = f"https://{proxy}" if proxy else f"http://{LOOPBACK}:{self.port}"
        return f"{origin}{path}?token={self.token}"

    def fits(self, token: str) -> bool:
        return secrets.compare_digest(token.encode(), self.token.encode())


Refuse = Callable[[Request, Problem, int], Response]


class AccessControl:
    """Middleware that stands before everything else, so that every answer has its headers."""

    def __init__(self, app: ASGIApp, key: Key, refuse: Refuse) -> None:
        self._app = app
        self._key = key
        self._refuse = refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._stop(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _stop(self, request: Request) -> Response | None:
        key, headers = self._key, request.headers
        if not (origins := key.origins(headers.get("host", "").lower())):
            problem = Refused("wrong_host", "The page is not served under this name.", _USE_A_PROXY)
            return self._refuse(request, problem, 403)
        # Browsers always name the origin of a request that can change something.
        origin, reads = headers.get("origin"), request.method in ("GET", "HEAD")
        if origin not in origins and not (reads and origin is None):
            problem = Refused("wrong_origin", "The request came from elsewhere.", _USE_A_PROXY)
            return self._refuse(request, problem, 403)
        path: str = request.scope["path"]
        if reads and key.fits(request.query_params.get("token", "")):
            welcome = RedirectResponse(f"/{quote(path.lstrip('/'))}", 303)
            secure = headers.get("x-forwarded-proto") == "https"
            welcome.set_cookie(
                key.cookie, key.token, secure=secure, httponly=True, samesite="strict"
            )
            return welcome
        # The style sheet holds nothing of the ledger's, and the refusal below needs it.
        if key.fits(request.cookies.get(key.cookie, "")) or path.startswith("/static/"):
            return None
        problem = Refused("no_token", "This browser has not been let in.", _USE_THE_LINK)
        return self._refuse(request, problem, 401)
