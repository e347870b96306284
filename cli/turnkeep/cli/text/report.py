"""The status as Markdown for a pull request."""

import re
from collections.abc import Callable, Iterable, Iterator

from turnkeep.cli.text import status as screen
from turnkeep.core.model.status import GoalReport, OutcomeStatus


def report_markdown(status: GoalReport, show_time: Callable[[float], str]) -> str:
    facts = [f"Spent: {line}" for line in screen.spending_lines(status, show_time)]
    if status["todos"]["total"]:
        facts.insert(0, f"Todos: {screen.todos_line(status['todos'])}")
    blocks = [
        f"# {_plain(status['objective'])}",
        f"**{screen.state_words(status['state']).capitalize()}.** {_plain(status['reason'])}",
        _list([*facts, *screen.caution_lines(status)]),
    ]
    for outcome in status["outcomes"]:
        blocks.extend(_outcome(outcome, show_time))
    if claimed := status["claimed"]:
        blocks += ["## Claimed, with no check of their own", _list(claimed)]
    if stuck := list(screen.stuck_lines(status, show_time)):
        blocks += ["## Stuck", _list(stuck)]
    return "\n\n".join([*blocks, f"Goal `{status['goal']}`, revision {status['revision']}."])


def _outcome(outcome: OutcomeStatus, show_time: Callable[[float], str]) -> Iterator[str]:
    yield f"## {_plain(outcome['title'] or outcome['id'])}: {outcome['state']}"
    if outcome["requirements"]:
        yield _list(outcome["requirements"])
    if measure := screen.measure(outcome):
        yield _plain(measure)
    evidence = outcome["evidence"]
    if evidence:
        during = f", in turn {evidence['turn']}" if evidence["turn"] else ""
        yield f"{_plain(evidence['summary'])} Checked at {show_time(evidence['at'])}{during}."
    yield _fenced(f"$ {outcome['check']}\n{evidence['tail'] if evidence else ''}".rstrip())


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {_plain(item)}" for item in items)


def _plain(text: str) -> str:
    """People's and agents' text is shown, and never read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>#|~&]", r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall(r"``+", text)), default=2))
    return f"{fence}\n{text}\n{fence}"
