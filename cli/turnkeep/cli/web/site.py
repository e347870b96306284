"""The routes, and how a page or an action becomes a response."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from turnkeep.cli.session import Session
from turnkeep.cli.text.output import error_record
from turnkeep.cli.web import pages, trees
from turnkeep.cli.web.access import AccessControl, Key
from turnkeep.cli.web.actions import ACTIONS, Form
from turnkeep.cli.web.rendering import render
from turnkeep.cli.wiring import Wiring
from turnkeep.core.base.problem import BadInput, Damaged, Exit, Problem
from turnkeep.core.model.ids import require_goal_id
from turnkeep.core.ports.ledger import ListGoals

T = TypeVar("T")
_Handler = Callable[[Request], Coroutine[Any, Any, Response]]
MAX_BODY_BYTES = 512 * 1024
"""Room for two texts of 64 KiB with every byte escaped."""
_REMEMBERED_ACTIONS = 1000
_JSON = "application/json"
_STATUSES = {Exit.BAD_INPUT: 400, Exit.REFUSED: 409, Exit.DAMAGED: 503}


class _WiringThread:
    def __init__(self, environment: Mapping[str, str], store: str | None) -> None:
        self._wire = partial(Wiring, environment, store)
        self._wiring = self._wire()
        self._thread = ThreadPoolExecutor(1)

    async def do(self, job: Callable[[Wiring], T]) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._do, job))

    def close(self) -> None:
        self._thread.submit(lambda: self._wiring.close())
        self._thread.shutdown()

    def _do(self, job: Callable[[Wiring], T]) -> T:
        try:
            return job(self._wiring)
        except Damaged:
            # The next job starts afresh, as the next command would: the store may be back by then.
            self._wiring.close()
            self._wiring = self._wire()
            raise


class Site:
    """Reads and writes have a thread each, so an action that waits for the lock stops no page."""

    def __init__(self, environment: Mapping[str, str], store: str | None) -> None:
        self._reader, self._writer = (
            _WiringThread(environment, store),
            _WiringThread(environment, store),
        )
        self._trees: trees.Memory = {}
        self._acted: dict[int, str] = {}

    def close(self) -> None:
        self._reader.close()
        self._writer.close()

    def routes(self) -> list[Route | Mount]:
        return [
            Route("/", self._landing),
            Route("/goals", self._showing(pages.overview)),
            Route("/goals/{goal}", self._showing(pages.goal)),
            Route("/goals/{goal}/todos", self._showing(pages.todos)),
            Route("/goals/{goal}/timeline", self._showing(pages.timeline)),
            Route("/goals/{goal}/settings", self._showing(pages.settings)),
            Route("/goals/{goal}/turns/{turn}", self._showing(pages.turn)),
            Route("/goals/{goal}/turns/{turn}/capture.json", self._sending(pages.capture, _JSON)),
            Route("/goals/{goal}/logs/{owner}/{name}", self._sending(pages.log, "text/plain")),
            Route("/goals/{goal}/changes", self._showing(pages.changes)),
            Route("/goals/{goal}/approval", self._showing(pages.approval)),
            Route("/goals/{goal}/patch", self._showing(pages.patch)),
            Route("/goals/{goal}/actions/{action}", self._act, methods=["POST"]),
            Route("/favicon.ico", lambda _: RedirectResponse("/static/logo.svg")),  # For a log.
            Mount("/static", StaticFiles(packages=[("turnkeep.cli.web", "static")])),
        ]

    def app(self, key: Key) -> ASGIApp:
        handlers = dict.fromkeys((Problem, HTTPException, Exception), _explain)
        app = Starlette(
            routes=self.routes(), exception_handlers=handlers, max_body_size=MAX_BODY_BYTES
        )
        return AccessControl(app, key, _refuse)

    async def _landing(self, _: Request) -> Response:
        goals = await self._reader.do(lambda w: _session(w, None).interpreter.perform(ListGoals()))
        return RedirectResponse(f"/goals/{goals[0]}" if len(goals) == 1 else "/goals", 303)

    def _showing(self, page: pages.Page) -> _Handler:
        async def show(request: Request) -> Response:
            return await self._reader.do(partial(self._show, page, request))

        return show

    def _show(self, page: pages.Page, request: Request, wiring: Wiring) -> Response:
        """An open page polls with the tag that it has, and is mostly told that nothing moved."""
        goal, held = request.path_params.get("goal"), request.headers.get("if-none-match")
        session = _session(wiring, goal)
        session.interpreter = trees.CachingInterpreter(wiring, self._trees, afresh=held is None)
        tag = session.call(pages.tag, goal)
        if tag == held:
            return Response(status_code=304)
        shown = session.call(page, {**request.query_params, **request.path_params})
        common = {"goal": goal, "tag": tag, "now": wiring.clock.now().wall}
        html = render(page.__name__, {**common, **shown, "zone": wiring.clock.zone()})
        return HTMLResponse(html, headers={"ETag": tag})

    def _sending(self, read: Callable[[Session, pages.Asked], bytes], media_type: str) -> _Handler:
        async def send(request: Request) -> Response:
            asked = request.path_params
            content = await self._reader.do(lambda w: _session(w, asked["goal"]).call(read, asked))
            return Response(content, media_type=media_type)

        return send

    async def _act(self, request: Request) -> Response:
        if (action := ACTIONS.get(request.path_params["action"])) is None:
            raise HTTPException(404)
        body = await request.body()
        try:
            form = Form(parse_qsl(body.decode(), errors="strict"))
        except UnicodeDecodeError:
            raise BadInput("bad_text", "The form is not valid UTF-8.", "Use UTF-8.") from None

        def act_once(wiring: Wiring) -> str:
            """A form that is sent again with the same `once` gets its first answer."""
            sending = hash((request.url.path, body))
            if not form["once"] or sending not in self._acted:
                with closing(wiring.machine):  # An undo's lock would keep every run out.
                    session = _session(wiring, request.path_params["goal"])
                    self._acted[sending] = session.call(action, form)
            if len(self._acted) > _REMEMBERED_ACTIONS:
                del self._acted[next(iter(self._acted))]
            return self._acted[sending]

        return JSONResponse({"message": await self._writer.do(act_once)})


def _session(wiring: Wiring, goal: str | None) -> Session:
    """Its caller is whoever started the page: from inside a turn, that is no person."""
    session = Session(wiring, wiring.invocation(goal and require_goal_id(goal), None))
    session.wording.goal = goal
    return session


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, Problem):
        missing = error.code.startswith("unknown_") and request.method != "POST"
        return _refuse(request, error, 404 if missing else _STATUSES.get(error.exit, 500))
    if isinstance(error, HTTPException):
        problem = BadInput("no_such_page", "There is no such page.", "Start from the goals.")
        return _refuse(request, problem, error.status_code)
    fix = "Try again. If it fails again, report the traceback that `turnkeep ui` printed."
    return _refuse(request, Problem("bug", f"turnkeep has a bug: {error!r}.", fix), 500)


def _refuse(request: Request, problem: Problem, status: int) -> Response:
    if request.method == "POST" or "if-none-match" in request.headers:
        return JSONResponse(error_record(problem), status)
    return HTMLResponse(render("problem", {"problem": problem, "status": status}), status)
