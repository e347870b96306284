"""One running program: its input, its output as it comes, its exit and its end."""

import os
import selectors
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TypeAlias

from turnkeep.adapters.processes.awake import kept_awake
from turnkeep.adapters.processes.family import all_sessions, end_family, mark_variable

Listener: TypeAlias = Callable[[bytes], None]

CANNOT_START = (OSError, ValueError)
"""What `Child` raises. The `ValueError` is for a NUL character in the command."""

_CHUNK_BYTES = 64 * 1024
_LONGEST_SELECT = 3600.0
_DRAIN_SECONDS = 1.0


class Child:
    """Starts the program in a session of its own. The caller must call `end`, come what may."""

    def __init__(
        self,
        argv: Sequence[str],
        root: str,
        environment: Mapping[str, str],
        mark: str,
        stdin: bytes,
        on_output: Listener,
        on_errors: Listener | None = None,
    ) -> None:
        """Without `on_errors`, standard error is interleaved with the output."""
        self._mark = mark
        self._exited = False
        self._ended = False
        self._selector = selectors.PollSelector()
        self._process: subprocess.Popen[bytes] | None = None
        self._awake = ExitStack()
        self._sessions_before = all_sessions()
        try:
            with ExitStack() as theirs:
                self._process = subprocess.Popen(
                    argv,
                    cwd=root,
                    env={**environment, mark_variable(mark): "1"},
                    stdin=_input_file(stdin, theirs),
                    stdout=self._pipe(on_output, theirs),
                    stderr=self._pipe(on_errors, theirs) if on_errors else subprocess.STDOUT,
                    start_new_session=True,
                )
            self.pid = self._process.pid
            self._announce_exit(self._process)
            self._awake.enter_context(kept_awake(self.pid))
        except BaseException:
            self.end()
            raise

    @property
    def status(self) -> int | None:
        """The exit status as a shell would give it, or None while the program runs."""
        if self._process is None or (code := self._process.returncode) is None:
            return None
        return code if code >= 0 else 128 - code

    def also_read(self, pipe: int, listener: Listener) -> None:
        """Read another pipe along with the output. The caller still closes its descriptor."""
        self._selector.register(os.dup(pipe), selectors.EVENT_READ, listener)

    def listen(self, seconds: float) -> None:
        """Pass on output until the program exits or the time is up."""
        deadline = time.monotonic() + seconds
        while not self._exited:
            self._read(min(deadline - time.monotonic(), _LONGEST_SELECT))
            if time.monotonic() >= deadline:
                return

    def end(self) -> None:
        """End whatever is left of the family, and pass on the last of its output."""
        if self._ended:
            return
        self._ended = True
        try:
            if self._may_have_left_any():
                end_family(self._mark, self._process.pid if self._process else None, self._pause)
            # Bounded, since a process that we could not find or end may still be writing.
            deadline = time.monotonic() + _DRAIN_SECONDS
            while self._read(0) and time.monotonic() < deadline:
                pass
        finally:
            for key in list(self._selector.get_map().values()):
                self._close(key.fd)
            self._selector.close()
            self._awake.close()

    def _may_have_left_any(self) -> bool:
        before, now = self._sessions_before, all_sessions()
        return self.status is None or before is None or now is None or not now <= before

    def _pipe(self, listener: Listener, theirs: ExitStack) -> int:
        ours, their_end = os.pipe()
        theirs.callback(os.close, their_end)
        self._selector.register(ours, selectors.EVENT_READ, listener)
        return their_end

    def _announce_exit(self, process: "subprocess.Popen[bytes]") -> None:
        """Close a pipe at the exit. The end of the output is no sign: others may hold it open."""
        ours, announcer = os.pipe()
        self._selector.register(ours, selectors.EVENT_READ, None)

        def announce() -> None:
            process.wait()
            os.close(announcer)

        threading.Thread(target=announce, daemon=True).start()

    def _read(self, seconds: float) -> bool:
        ready = self._selector.select(seconds)
        for key, _ in ready:
            if chunk := os.read(key.fd, _CHUNK_BYTES):
                key.data(chunk)
            else:
                self._exited |= key.data is None
                self._close(key.fd)
        return bool(ready)

    def _pause(self, seconds: float) -> None:
        """Keep reading, so that a program with last words is not stuck on a full pipe."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._read(left)

    def _close(self, pipe: int) -> None:
        self._selector.unregister(pipe)
        os.close(pipe)


def _input_file(content: bytes, stack: ExitStack) -> int:
    """A file, not a pipe: it blocks nobody if unread, and stays whole if we are killed."""
    if not content:
        return subprocess.DEVNULL
    import tempfile

    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file.fileno()
