"""Any program as the host: the brief on standard input, and its report in a file."""

import re
from collections.abc import Mapping, Sequence

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.process_host import INTERRUPTED, ProcessHost, exit_detail, read_result
from turnkeep.adapters.hosts.record import CallRecord
from turnkeep.adapters.processes.output import Output
from turnkeep.core.ports.host import Ending, HostNews, HostTraits, RunHost


class CommandHost(ProcessHost):
    name = "command"
    prints_events = False

    def __init__(
        self, command: str, home: Home, environment: Mapping[str, str], busy: str | None = None
    ) -> None:
        super().__init__(home, environment)
        self._command = command
        self._busy = busy

    def inspect(self) -> HostTraits:
        return HostTraits(
            self.name, reports_tokens=False, reports_usd=False, structured=False, takes_allow=False
        )

    def _argv(self, run: RunHost, record: CallRecord) -> Sequence[str]:
        return ["/bin/sh", "-c", self._command]

    def _observer(self, record: CallRecord, output: Output) -> "_CommandObserver":
        return _CommandObserver(record.scratch, output, self._busy)


class _CommandObserver:
    def __init__(self, scratch: str, output: Output, busy: str | None) -> None:
        self._busy = busy
        self._scratch = scratch
        self._output = output

    def hear(self, chunk: bytes) -> None:
        self._output.write(chunk)

    hear_errors = hear

    def look(self) -> HostNews:
        return HostNews()

    def conclude(self, status: int | None) -> HostNews:
        ending = self._ending(status)
        try:
            ending = ending._replace(report=read_result(self._scratch))
        except FileNotFoundError:
            pass
        except OSError as error:
            if ending.kind == "finished":
                ending = Ending("failed", f"$TURNKEEP_RESULT cannot be read: {error.strerror}.")
        return HostNews(ending=ending)

    def _ending(self, status: int | None) -> Ending:
        match status:
            case None:
                return INTERRUPTED
            case 0:
                return Ending("finished")
            case 75:
                return Ending("no_capacity", exit_detail(status, self._output))
            case 126 | 127:
                fix = "Check that the host command is spelt right, installed and executable."
                return Ending("unavailable", exit_detail(status, self._output), fix=fix)
            case _ if self._busy and re.search(self._busy, self._output.tail(), re.MULTILINE):
                return Ending("no_capacity", exit_detail(status, self._output))
            case _:
                return Ending("failed", exit_detail(status, self._output))
