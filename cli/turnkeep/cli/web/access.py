"""Who is let in: a browser on this machine that was given the printed link."""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from turnkeep.core.base.problem import Problem, Refused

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


class Key(NamedTuple):
    port: int
    token: str

    @classmethod
    def new(cls, port: int) -> "Key":
        return cls(port, secrets.token_urlsafe(32))

    @property
    def cookie(self) -> str:
        """Browsers share a host's cookies among its ports, so two pages need two names."""
        return f"turnkeep-{self.port}"

    @property
    def hosts(self) -> set[str]:
        port = "" if self.port == 80 else f":{self.port}"
        return {f"{LOOPBACK}{port}", f"localhost{port}"}

    def link(self, path: str) -> str:
        return f"http://{LOOPBACK}:{self.port}{path}?token={self.token}"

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
        key, host = self._key, request.headers.get("host")
        if host not in key.hosts:
            problem = Refused(
                "wrong_host", "The page is not served under this name.", _USE_THE_LINK
            )
            return self._refuse(request, problem, 403)
        # Browsers always name the origin of a request that can change something.
        own, reads = f"http://{host}", request.method in ("GET", "HEAD")
        if request.headers.get("origin", own if reads else None) != own:
            problem = Refused("wrong_origin", "The request came from elsewhere.", _USE_THE_LINK)
            return self._refuse(request, problem, 403)
        path: str = request.scope["path"]
        if reads and key.fits(request.query_params.get("token", "")):
            welcome = RedirectResponse(f"{own}{path}", 303)
            welcome.set_cookie(key.cookie, key.token, httponly=True, samesite="strict")
            return welcome
        # The style sheet holds nothing of the ledger's, and the refusal below needs it.
        if key.fits(request.cookies.get(key.cookie, "")) or path.startswith("/static/"):
            return None
        problem = Refused("no_token", "This browser has not been let in.", _USE_THE_LINK)
        return self._refuse(request, problem, 401)
