"""Which host takes a call. The hosts are tried in order, and a run sleeps only when all are out."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from posixpath import basename
from typing import NamedTuple

from attrs import asdict

from turnkeep.core.model.agents import AgentState, Outage
from turnkeep.core.model.goal import Fallback, HostChoice, Occasion
from turnkeep.core.rules.hosts.failures import TABLE


class Situation(NamedTuple):
    hosts: Mapping[str, Collection[Occasion]]
    """Each host's `when` by its label, in order. The first leads, and has none."""
    outages: Sequence[Outage]
    now: float
    stalled: bool = False
    """Whether the turn is a replan, or comes after one on the same work."""
    current: str | None = None
    """The host of this turn's latest call."""


class AllOut(NamedTuple):
    outages: list[Outage]
    """Of the hosts that might have taken the call, the latest last."""

    @property
    def hosts(self) -> list[str]:
        return [each["host"] for each in self.outages]

    @property
    def until(self) -> float:
        return min(each["until"] for each in self.outages)

    @property
    def step(self) -> str:
        """Wait if any will come back by itself, and stop only if none can run at all."""
        steps = {TABLE[each["kind"]].step for each in self.outages}
        return next(step for step in ("wait", "ask", "stop") if step in steps)


def choose(situation: Situation) -> str | AllOut:
    """A host keeps a turn for as long as it can work. Each new turn starts from the top."""
    hosts, outages, now, _, current = situation
    out = {each["host"]: each for each in outages}
    if current is not None and current in hosts and current not in out:
        return current
    order = _candidates(situation, out)
    due = [host for host in order if host not in out or out[host]["until"] <= now]
    if not due:
        return AllOut([each for each in outages if each["host"] in order])
    if current is None:
        return due[0]
    # One host can take longer to fail than another backs off. Those two must not shut out a third.
    doubtful = [each["host"] for each in outages if not each["resets"]]
    return min(due, key=lambda host: doubtful.index(host) if host in doubtful else -1)


def _candidates(situation: Situation, out: Mapping[str, Outage]) -> list[str]:
    hosts = situation.hosts
    order = [host for host in hosts if situation.stalled and "stall" in hosts[host]]
    for place, (host, when) in enumerate(hosts.items()):
        occasions = {TABLE[out[each]["kind"]].occasion for each in order if each in out}
        if host not in order and (place == 0 or occasions.intersection(when)):
            order.append(host)
    return order


def outages_of(state: AgentState, share: float | None, now: float) -> list[Outage]:
    """A host that has used the goal's `share` of an allowance counts as being at its limit."""
    outages = {each["host"]: each for each in state.outages or ()}
    for use in state.allowances:
        host, until = use.get("host"), use["resets_at"]
        if host is None or share is None or use["used_percent"] < share or until <= now:
            continue
        if host not in outages or outages[host]["until"] < until:
            detail = f"{use['used_percent']:g}% of its {use['window']} allowance is used."
            outages[host] = Outage(
                host=host, kind="usage_limit", detail=detail, fix="", until=until, resets=True
            )
    return list(outages.values())


def lineup(
    host: HostChoice, fallbacks: Sequence[Fallback], asked: HostChoice, more: Iterable[str]
) -> list[HostChoice]:
    """The goal file's hosts with the command line's, which outranks it and adds `more`."""
    stated: list[HostChoice] = [host, *fallbacks]
    base = host
    if asked.names_program and host.names_program:  # Another host's keys are not for this one.
        base = next((each for each in stated if _program(each) == _program(asked)), HostChoice())
    name, command, acp = _program(asked if asked.names_program else base)
    args = base.args if base.args == asked.args else base.args + asked.args  # As after `plan`.
    model, args = (None, ()) if command else (asked.model or base.model, args)
    prices, busy = asked.prices or base.prices, asked.busy or base.busy
    first = HostChoice(name, model, args, prices, command, acp, busy, base.allow + asked.allow)
    hosts = [first, *(each for each in fallbacks if _identity(each) != _identity(first))]
    for extra in more:
        if not any(each.name == extra and _stands_in(each) for each in hosts):
            keys = asdict(host, recurse=False) if host.name == extra else {"name": extra}
            hosts.append(Fallback(**keys))
    return hosts


def labelled(hosts: Iterable[HostChoice]) -> dict[str, HostChoice]:
    """By the names that people see. None holds a whole command, which may carry a secret."""
    seen: Counter[str] = Counter()
    labels = {}
    for host in hosts:
        words = (word for word in (host.acp or "").split() if "=" not in word)
        label = host.name or (basename(next(words, "")) or "acp" if host.acp else "command")
        label += f" ({host.model})" if host.model else ""
        seen[label] += 1
        labels[label if seen[label] == 1 else f"{label} {seen[label]}"] = host
    return labels


def occasions_of(host: HostChoice) -> tuple[Occasion, ...]:
    return host.when if isinstance(host, Fallback) else ()


def _stands_in(host: HostChoice) -> bool:
    return not isinstance(host, Fallback) or {"limit", "down"} <= set(host.when)


def _program(host: HostChoice) -> tuple[str | None, str | None, str | None]:
    return host.name, host.command, host.acp


def _identity(host: HostChoice) -> object:
    return _program(host), host.model, host.args
