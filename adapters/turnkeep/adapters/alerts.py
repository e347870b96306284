"""Alerts through Apprise. No URL leaves this module, and nothing that Apprise says of one."""

import fcntl
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from turnkeep.adapters.durable import make_lasting_folder, opened, publish
from turnkeep.adapters.home import Home
from turnkeep.adapters.stores.failures import on_disk
from turnkeep.core.base.commands import Text
from turnkeep.core.base.problem import BadInput, Damaged
from turnkeep.core.ports.alerts import Route, SendAlert
from turnkeep.core.rules.alerts import route_name
from turnkeep.core.rules.secrets import NOTIFY_VARIABLE, masked, urls_in

if TYPE_CHECKING:
    from apprise import Apprise

_TIMEOUT = 30


class AppriseAlerts:
    def __init__(
        self, home: Home, environment: Mapping[str, str], wording: Callable[[Text], str]
    ) -> None:
        self._file = home.alert_urls
        self._given = _by_name(urls_in(environment.get(NOTIFY_VARIABLE, "")))
        self._wording = wording

    def routes(self) -> list[Route]:
        try:
            stored = self._stored()
        except Damaged:  # It is a route that fails, and says why, so that it fails no turn.
            stored = {self._file.name: ""}
        return [Route(name, name in stored) for name in stored | self._given]

    def fault(self, route: str) -> str | None:
        try:
            self._service(route)
        except (BadInput, Damaged) as problem:
            return str(problem)
        return None

    def store(self, urls: Sequence[str]) -> None:
        for url in urls:
            _service_at(url)
        with self._editing() as stored:
            stored |= _by_name(urls)

    def forget(self, route: str) -> None:
        with self._editing() as stored:
            stored.pop(route, None)

    def send(self, alert: SendAlert) -> str | None:
        try:
            service = self._service(alert.route)
        except (BadInput, Damaged) as problem:
            return str(problem)
        title, body = (masked(self._wording(it), os.environ) for it in (alert.title, alert.body))
        with service.notify(body, title, body_format="text", timeout=_TIMEOUT) as result:
            said = " ".join(entry.message for entry in result.logs())
            if result:
                return None
        if status := re.search(r"\berror=([1-5]\d\d)\b", said):
            return f"The service answered with HTTP status {status[1]}."
        if result.timeout_count or "connection" in said.lower():
            return "The service could not be reached."
        return "The service did not take it."

    def _service(self, route: str) -> "Apprise":
        return _service_at(self._given.get(route) or self._stored().get(route, ""))

    def _stored(self) -> dict[str, str]:
        with on_disk(self._file), suppress(FileNotFoundError):
            return _by_name(urls_in(self._file.read_text("utf-8", "replace")))
        return {}

    @contextmanager
    def _editing(self) -> Iterator[dict[str, str]]:
        with on_disk(self._file):
            make_lasting_folder(self._file.parent)
            with opened(self._file.parent) as folder:
                fcntl.flock(folder, fcntl.LOCK_EX)
                yield (stored := self._stored())
                lines = "".join(f"{url}\n" for url in stored.values())
                publish(self._file.resolve(), lines.encode(), replace=True)


def _by_name(urls: Sequence[str]) -> dict[str, str]:
    return {route_name(url): url for url in urls}


def _service_at(url: str) -> "Apprise":
    import logging

    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        fix = "Install turnkeep with its extra: turnkeep[notify]."
        raise BadInput("missing_extra", "Alerts need Apprise, which is missing.", fix) from None
    for library in ("apprise", "urllib3"):  # Their logs quote URLs, and a server may print logs.
        logging.getLogger(library).propagate = False
    service = Apprise(asset=AppriseAsset(app_id="turnkeep", image_url_mask="", image_url_logo=""))
    with suppress(Exception):  # A plugin's error would quote the URL too.
        if service.add([url]):
            return service
    raise BadInput(
        "bad_notify_url",
        f"Apprise cannot use the URL {route_name(url)}: its service or its form is wrong.",
        "Compare it with that service's form in Apprise's manual, such as ntfys://HOST/TOPIC.",
    )
