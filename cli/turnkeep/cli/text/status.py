"""The status on one screen, and an event on one line."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime, tzinfo

from turnkeep.core.base.commands import Wording
from turnkeep.core.base.text import counted, first_few, listed, one_line, show_number
from turnkeep.core.base.times import show_time
from turnkeep.core.model.decision import MeterStatement
from turnkeep.core.model.head import LogEntry
from turnkeep.core.model.status import OpenWait, OutcomeStatus, Status, TodoCounts
from turnkeep.core.ports.listener import RunEntry
from turnkeep.core.rules.budget import usage_words
from turnkeep.core.rules.liveness import NEEDS_ONLY_A_RUN
from turnkeep.core.rules.next_step import PASSED_BEFORE_WORK
from turnkeep.core.turn.changes.checkpoints import describe_counts

_ROWS = 10
STANDINGS = {
    "unmet": "unmet",
    "not_examined": "not examined beyond its outcome's check",
    "met": "reviewed as met",
}


def status_screen(status: Status, show_time: Callable[[float], str], wording: Wording) -> str:
    until = until_words(status["until"], status["waits"], show_time)
    reason = "" if status["state"] == "needs_person" and status["gates"] else status["reason"]
    lines = [
        *(
            [f"{PASSED_BEFORE_WORK} For checks that do: {wording(plan)}"]
            if (plan := status["plan"])
            else []
        ),
        *amended_lines(status),
        f"{one_line(status['objective'])}  ({status['goal']})",
        f"{heading(status)}. {reason}{until}".rstrip(),
        *run_lines(status),
        "",
        *_section("Outcomes", [_outcome(each) for each in status["outcomes"]]),
        *_section("Required", _requirement_lines(status)),
        *_section("Review", [one_line(line, 400) for line in review_lines(status)]),
        *_section("Todos", [todos_line(status["todos"])] if status["todos"]["total"] else []),
        *_section("Changed", [describe_counts(status["changes"])] if status["changes"] else []),
        *_section("Left out", left_out_lines(status)),
        *_section("Spent", list(spending_lines(status, show_time))),
        *_section("Stuck", list(stuck_lines(status, show_time))),
        *_section("Alerts", undelivered_lines(status)),
        *_section("Note", list(caution_lines(status))),
        "",
    ]
    for gate in status["gates"]:
        if "approve" in gate:
            approve = (
                f"To approve this change, which {gate['id']} carries: {wording(gate['approve'])}"
            )
            lines += [gate["diff"].rstrip(), approve, ""]
    if approval := status["review"] and status["review"]["approve"]:
        lines.append(f"To accept the result as it is: {wording(approval)}")
    if status["raise_limit"] and status["outcomes"]:
        lines.append("Raise the limit in the goal file and apply it. All progress is kept.")
        lines.append(f"Or do both at once: {wording(status['raise_limit'])}")
    return "\n".join([*lines, f"Next: {wording(status['then'])}"])


def heading(status: Status) -> str:
    if status["state"] in NEEDS_ONLY_A_RUN and (status["interrupted"] or status["stopped"]):
        return "Interrupted" if status["interrupted"] else "Stopped"
    return state_words(status["state"]).capitalize()


def run_lines(status: Status) -> Iterator[str]:
    """What the heading and its reason leave unsaid of the run."""
    if stop := status["stopped"]:
        if stop["reason"] != status["reason"]:
            yield f"The last run stopped. {stop['reason']}"
        if stop["fix"]:
            yield stop["fix"]
    elif status["interrupted"] and status["state"] not in NEEDS_ONLY_A_RUN:
        yield "A run was interrupted, and its turn is still open."
    elif status["running"] and status["state"] not in ("working", "proved"):
        yield "A run is alive, and goes on as soon as it can."


def _requirement_lines(status: Status) -> list[str]:
    """The worst come first, since only a few rows are shown."""
    return [
        f"{it['outcome']} {it['requirement']}  {one_line(it['text'], 80)}  ({words})"
        for standing, words in STANDINGS.items()
        for it in status["requirements"]
        if it["standing"] == standing
    ]


def review_lines(status: Status) -> list[str]:
    if (review := status["review"]) is None:
        return []
    state = f"{review['state'].capitalize()} ({review['turn']}). " if review["turn"] else ""
    unmet = (it for it in status["requirements"] if it["standing"] == "unmet")
    return [
        f"{state}{review['reason']}",
        *(f"{it['outcome']} {it['requirement']} is unmet: {it['evidence']}" for it in unmet),
        *(f"{it['title'].rstrip('.')}: {it['evidence']}" for it in review["findings"]),
    ]


def amended_lines(status: Status) -> list[str]:
    files = listed(status["amended"], 2000)
    return [f"The goal passes only with the agent's changes to the exam: {files}"] if files else []


def until_words(
    until: float | None, waits: list[OpenWait], show_time: Callable[[float], str]
) -> str:
    """A probe's next run is no promise that its wait ends then."""
    lead = "Next look at" if any(wait["probe"] for wait in waits) else "Until"
    return f" {lead} {show_time(until)}." if until else ""


def state_words(state: str) -> str:
    return "needs a person" if state == "needs_person" else state.replace("_", " ")


def todos_line(todos: TodoCounts) -> str:
    parts = {
        "proved": todos["done"] - todos["claimed"],
        "only claimed": todos["claimed"],
        "open": todos["open"],
        "dropped": todos["dropped"],
    }
    detail = ", ".join(f"{count:,} {name}" for name, count in parts.items() if count)
    return f"{todos['done']:,} of {todos['total']:,} done: {detail}"


def left_out_lines(status: Status) -> list[str]:
    return [f"{path}: {why}" for path, why in status["left_out"].items()]


def limits_line(limits: Mapping[str, float | None]) -> str:
    return ", ".join(
        f"{limit:,.15g} {name.removesuffix('s') if limit == 1 else name}"
        for name, limit in limits.items()
        if limit is not None
    )


def budget_line(budget: Mapping[str, MeterStatement]) -> str:
    return ", ".join(filter(None, (_meter(name, meter) for name, meter in budget.items())))


def spending_lines(status: Status, show_time: Callable[[float], str]) -> Iterator[str]:
    yield budget_line(status["budget"])
    if window := status["window"]:
        yield f"in the last {window['length_hours']:g} hours: {budget_line(window['meters'])}"
    several = len(status["hosts"]) > 1
    for host in status["hosts"] if several else ():
        used = usage_words(host["spent"], partial=host["partial"]) or "nothing"
        until = host["until"]
        out = f"; it {host['out']}, next try at {show_time(until)}" if until else ""
        yield f"by {host['host']}: {used}{out}"
    for allowance in status["allowances"]:
        whose = f"{allowance['host']}'s" if several and "host" in allowance else "the"
        yield (
            f"{allowance['used_percent']:g}% of {whose} {allowance['window']} allowance, "
            f"which resets at {show_time(allowance['resets_at'])}"
        )


def stuck_lines(status: Status, show_time: Callable[[float], str]) -> Iterator[str]:
    for gate in status["gates"]:
        work = gate["todo"].removesuffix(":")
        yield f"{gate['id']} on {work} asks: {one_line(gate['question'], 600)}"
    for wait in status["waits"]:
        until = f"until {show_time(wait['until'] or 0)}"
        yield f"{wait['todo']} waits {f'for `{_probe(wait)}`' if wait['probe'] else until}"
    for denied in status["denied"]:
        yield f"{denied['todo']} was denied: {one_line('; '.join(denied['calls']), 600)}"
        if denied["fix"]:
            yield denied["fix"]


def undelivered_lines(status: Status) -> list[str]:
    counts = Counter((each["route"], each["fault"]) for each in status["undelivered"])
    return [
        f"{counted(count, 'alert')} not delivered by {route}. {fault}"
        for (route, fault), count in counts.items()
    ]


def caution_lines(status: Status) -> Iterator[str]:
    if (branch := status["branch"]) and not branch["merged"]:
        place = f"{branch['name']} of {branch['remote']}" if branch["remote"] else branch["name"]
        yield f"All this is of the branch {place}, which this tree has not merged."
    if status["stale"]:
        yield "The proof is stale: the tree has changed since. A run checks it again, at no cost."
    if status["file_differs"]:
        yield "The goal file differs from what was approved, and counts only once it is applied."
    if changes := status["proof"] and status["proof"]["exam_changes"]:
        names = listed(changes, 2000)
        yield f"Files that the checks rest on were altered on the way to the proof: {names}"


def measure(outcome: OutcomeStatus) -> str:
    if not (metric := outcome["metric"]):
        return ""
    best = "not measured" if outcome["best"] is None else f"best {show_number(outcome['best'])}"
    target = f"{show_number(metric['target'])} or {metric['direction']}"
    return f"{metric['name']}: {best}, target {target}"


def _probe(wait: OpenWait) -> str:
    return one_line(wait["probe"] or "")


def _meter(name: str, meter: MeterStatement) -> str:
    spent, limit, unmetered = meter["spent"], meter["limit"], meter.get("unmetered")
    if unmetered and not spent:
        return f"{name} unmetered" + ("" if limit is None else f" (limit {limit:,})")
    if limit is None and spent < 0.005:
        return ""
    amount = f"{spent:,}" if name in ("turns", "tokens") else f"{spent:,.2f}"
    text = f"{amount} {name}" if limit is None else f"{amount} of {limit:,.10g} {name}"
    if meter.get("partial"):
        text += " (partial)"
    if meter.get("reserved"):
        text += f" and {meter['reserved']} reserved"
    return f"{text} ({counted(unmetered, 'turn')} unmetered)" if unmetered else text


def _outcome(outcome: OutcomeStatus) -> str:
    evidence = outcome["evidence"]
    fails = outcome["state"] == "failing" and not outcome["metric"]
    why = (evidence["summary"] if fails else evidence.get("tests", "")) if evidence else ""
    about = (one_line(outcome["title"] or outcome["check"], 60), measure(outcome), why)
    return f"{outcome['state']:<10}{outcome['id']}  {'  '.join(filter(None, about))}"


def _section(title: str, rows: list[str]) -> list[str]:
    if len(rows) > _ROWS + 1:
        rows = first_few(rows, _ROWS, ", which --json lists")
    return [f"{'' if number else title:<10}{row}" for number, row in enumerate(rows)]


def event_line(entry: RunEntry | LogEntry, zone: tzinfo) -> str:
    about = " ".join(filter(None, (entry.get("turn"), entry.get("todo"))))
    text = one_line(entry["text"], 600)
    if entry["event"] in ("note", "warning"):
        text = f"{entry['event']}: {text}"
    if isinstance(until := entry.get("until"), float):
        text += f" Sleeping until {show_time(until, zone)}."
    elif entry["event"] == "sleeping":
        text += " Sleeping until that changes."
    when = datetime.fromtimestamp(entry["at"], zone).strftime("%b %d %H:%M:%S")
    return "  ".join(filter(None, (when, about, text)))
