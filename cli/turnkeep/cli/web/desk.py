"""A thread with a wiring of its own, on which requests take turns."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from turnkeep.cli.wiring import Wiring
from turnkeep.core.problem import Damaged

T = TypeVar("T")


class Desk:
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
