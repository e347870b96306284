"""The report as Markdown for a pull request."""

import re
from collections.abc import Callable, Iterable, Iterator

from turnkeep.cli.text import status as screen
from turnkeep.core.base.text import excerpt
from turnkeep.core.model.status import GoalReport, OutcomeStatus, RequirementStatus
from turnkeep.core.rules.next_step import PASSED_BEFORE_WORK

# GitHub takes what follows an address into its link, up to a space or `<`. So code must start a
# word, and no backslash can be trusted to escape a `<`.
_CODE_OR_MARKUP = re.compile(r"""(?<![^ ])([("']?`[^`]+`(?!`))|[\\`*_\[\]<>#|~&]""")


def report_markdown(status: GoalReport, show_time: Callable[[float], str]) -> str:
    return "\n\n".join(report_blocks(status, show_time))


def report_blocks(status: GoalReport, show_time: Callable[[float], str]) -> list[str]:
    facts = [f"Spent: {line}" for line in screen.spending_lines(status, show_time)]
    if status["todos"]["total"]:
        facts.insert(0, f"Todos: {screen.todos_line(status['todos'])}")
    untested = f"**{PASSED_BEFORE_WORK}** `turnkeep plan` drafts checks that do."
    blocks = [
        *([untested] if status["passed_before_work"] else []),
        *(f"**{plain(line)}**" for line in screen.amended_lines(status)),
        f"# {plain(status['objective'])}",
        f"**{screen.heading(status)}.** {plain(status['reason'])}",
        _list([*facts, *screen.caution_lines(status)]),
    ]
    if review := screen.review_lines(status):
        blocks += ["## Review", _list(review)]
    for outcome in status["outcomes"]:
        own = [it for it in status["requirements"] if it["outcome"] == outcome["id"]]
        blocks.extend(_outcome(outcome, own, show_time))
    for name, (title, entries) in _sections(status, show_time).items():
        if more := status["omitted"].get(name):
            entries.append(f"and {more:,} more")
        blocks += [f"## {title}", _list(entries)] if entries else []
    return [*blocks, f"Goal `{status['goal']}`, revision {status['revision']}."]


def _sections(
    report: GoalReport, show_time: Callable[[float], str]
) -> dict[str, tuple[str, list[str]]]:
    files = [
        f"{it['change']}: {it['old_path'] + ' to ' if 'old_path' in it else ''}{it['path']}"
        for it in report["files"]
    ]
    commits = [f"{it['commit'][:12]} {it['summary']}" for it in report["commits"]]
    notes = [f"{it['turn'] or 'Note'}: {it['text']}" for it in report["notes"]]
    questions = [
        f"{it['id']}: {excerpt(it['question'], 600)} Answer: {excerpt(it['answer'], 600)}"
        for it in report["questions"]
        if it["answer"] is not None
    ]
    return {
        "weakened": ("What weakened the goal", list(report["weakened"])),
        "claimed": ("Claimed, with no check of their own", list(report["claimed"])),
        "stuck": ("Stuck", list(screen.stuck_lines(report, show_time))),
        "left_out": ("Left out of the commits", screen.left_out_lines(report)),
        "files": ("Files", files),
        "commits": ("Commits", commits),
        "notes": ("The agents' notes", notes),
        "questions": ("Questions and answers", questions),
    }


def _outcome(
    outcome: OutcomeStatus, requirements: list[RequirementStatus], show_time: Callable[[float], str]
) -> Iterator[str]:
    yield f"## {plain(outcome['title'] or outcome['id'])}: {outcome['state']}"
    if requirements:
        yield "\n".join(map(_requirement, requirements))
    if measure := screen.measure(outcome):
        yield plain(measure)
    evidence = outcome["evidence"]
    if evidence:
        during = f", in turn {evidence['turn']}" if evidence["turn"] else ""
        yield f"{plain(evidence['summary'])} Checked at {show_time(evidence['at'])}{during}."
    yield _fenced(f"$ {outcome['check']}\n{evidence['tail'] if evidence else ''}".rstrip())


def _requirement(shown: RequirementStatus) -> str:
    evidence = excerpt(shown["evidence"] or "", 400) if shown["standing"] == "met" else ""
    standing = screen.STANDINGS[shown["standing"]].capitalize()
    return f"- {plain(shown['text'])} **{standing}.** {plain(evidence)}".rstrip()


def _list(items: Iterable[str]) -> str:
    return "\n".join(f"- {plain(item)}" for item in items)


def plain(text: str) -> str:
    """People's and agents' text is shown, and but for `code` never read as Markdown or HTML."""
    return _CODE_OR_MARKUP.sub(_escaped, " ".join(text.split()))


def _escaped(found: re.Match[str]) -> str:
    return found[1] or ("&lt;" if found[0] == "<" else f"\\{found[0]}")


def _fenced(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall(r"``+", text)), default=2))
    return f"{fence}\n{text}\n{fence}"
