"""The hosts on this machine. Each call goes to the driver of the host that it is for."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts import NAMES, acp, host_named
from turnkeep.adapters.hosts.command import CommandHost
from turnkeep.adapters.hosts.detection import installed_hosts, search_path
from turnkeep.adapters.hosts.process_host import call_file
from turnkeep.adapters.hosts.record import recall
from turnkeep.core.base.problem import HostUnavailable
from turnkeep.core.model.goal import HostChoice
from turnkeep.core.ports.host import CallId, Host, HostNews, HostTraits, RunHost


class LocalHosts:
    def __init__(
        self, home: Home, environment: Mapping[str, str], pick: Callable[[Sequence[str]], str]
    ) -> None:
        """`pick` chooses among the installed hosts."""
        self._home = home
        self._environment = environment
        self._pick = pick
        self._drivers: dict[HostChoice, Host] = {}
        self._latest: dict[str, tuple[CallId, Host]] = {}
        self._open = ExitStack()

    def find(self, besides: tuple[str, ...]) -> str:
        installed = installed_hosts(self._environment)
        names = [name for name in installed if name not in besides] or installed
        return self._pick([name for name in names if host_named(name).is_preferred] or names)

    def inspect(self, host: HostChoice, sign_in: bool) -> HostTraits:
        driver = self._driver(host)
        traits = driver.inspect()
        if sign_in:
            driver.require_sign_in()
        return traits

    def start(self, goal: str, run: RunHost) -> None:
        driver = self._driver(run.host)
        self._latest[goal] = run.call, driver
        driver.start(goal, run)

    def wait(self, goal: str, call: CallId, seconds: float) -> HostNews:
        return self._maker_of(goal, call).wait(goal, call, seconds)

    def end(self, goal: str, call: CallId) -> HostNews:
        return self._maker_of(goal, call).end(goal, call)

    def close(self) -> None:
        self._open.close()

    def _maker_of(self, goal: str, call: CallId) -> Host:
        """Only the kind of host that made a call can read what it left. Any can end it."""
        if (latest := self._latest.get(goal)) and latest[0] == call:
            return latest[1]
        record = recall(call_file(self._home, goal, call, "record"))
        if record and record.host in NAMES:
            return self._driver(HostChoice(record.host))
        if record and record.host == acp.NAME:
            return self._driver(HostChoice(acp=""))
        return self._driver(HostChoice(command=""))

    def _driver(self, host: HostChoice) -> Host:
        if host not in self._drivers:
            self._drivers[host] = self._make(host)
            self._open.callback(self._drivers[host].close)
        return self._drivers[host]

    def _make(self, host: HostChoice) -> Host:
        if host.command is not None:
            return CommandHost(host.command, self._home, self._environment, host.busy)
        if host.acp is not None:
            from turnkeep.adapters.hosts.acp.driver import AcpHost

            return AcpHost(host.acp, self._home, self._environment, host.model, host.args)
        if host.name not in NAMES:
            fix = f"Use {' or '.join(NAMES)}."
            raise HostUnavailable("unknown_host", f"There is no host {host.name!r}.", fix)
        facts = host_named(host.name)
        environment = {**self._environment, "PATH": search_path(facts, self._environment)}
        return facts.driver()(self._home, environment, host.model, host.args)
