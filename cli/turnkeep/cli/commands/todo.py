"""`todo add`, `list`, `drop`, `close` and `retry`."""

from typing import Any

import click

from turnkeep.cli.session import Session, command
from turnkeep.core.admin.todos import (
    LISTED,
    add_todo,
    close_todo,
    drop_todo,
    list_todos,
    retry_todo,
)
from turnkeep.core.base.text import excerpt, one_line
from turnkeep.core.model.status import TodoEntry
from turnkeep.core.model.todos import NewTodo


@command("add", 'turnkeep todo add "Write the CSV writer" --check "pytest -q -k csv"', writes=True)
@click.argument("title")
@click.option("--id", metavar="ID", help="By default, made from the title.")
@click.option("--check", metavar="COMMAND", help="What proves it. Without one, it is only claimed.")
@click.option("--outcome", metavar="ID", help="The outcome that it serves.")
@click.option("--after", metavar="ID", multiple=True, help="A todo that must come first.")
@click.option("--priority", type=int, default=0, help="Higher goes first.")
def add(session: Session, **todo: Any) -> None:
    """Add a todo to the ledger."""
    entry = session.perform(add_todo(session.caller, NewTodo(**todo)))
    session.emit(entry, f"Added {entry['id']}.")


@command("list", "turnkeep todo list --all")
@click.option("--all", "everything", is_flag=True, help=f"Not only the first {LISTED}.")
def list_(session: Session, everything: bool) -> None:
    """List the todos."""
    todos, total = session.on_goal(list_todos(everything=everything))
    for entry in todos:
        session.emit(entry, _line(entry))
    aside = next((each["id"] for each in todos if each["held"] in ("person", "deferred")), None)
    if aside and not session.as_json:
        close, retry = (
            session.wording(session.caller.command(name, aside))
            for name in ("todo close", "todo retry")
        )
        session.warn(f"No agent gets {aside}. Once it is done: {close}\nTo hand it over: {retry}")
    if len(todos) < total:
        whole = session.wording(session.caller.command("todo list", all=True))
        session.warn(f"{len(todos)} of {total:,} todos are shown. For all of them: {whole}")
    elif not total and not session.as_json:
        session.emit({}, "There are no todos: the goal runs on its outcomes.")


@command("drop", "turnkeep todo drop writer", writes=True)
@click.argument("todo", metavar="ID")
def drop(session: Session, todo: str) -> None:
    """Drop a todo. What depends on it goes ahead."""
    session.emit(session.perform(drop_todo(session.caller, todo)), f"Dropped {todo}.")


@command("close", "turnkeep todo close sign-the-contract", writes=True)
@click.argument("todo", metavar="ID")
def close(session: Session, todo: str) -> None:
    """As a person, say that a todo is done. It counts as claimed."""
    session.emit(session.perform(close_todo(session.caller, todo)), f"Closed {todo}.")


@command("retry", "turnkeep todo retry writer", writes=True)
@click.argument("todo", metavar="ID")
def retry(session: Session, todo: str) -> None:
    """Give a todo to the agents again, whatever closed or held it."""
    session.emit(session.perform(retry_todo(session.caller, todo)), f"Reopened {todo}.")


def _line(entry: TodoEntry) -> str:
    state = entry["state"]
    if state == "done":
        state = "proved" if entry["proved"] else "claimed"
    held = f"  (held: {entry['held']})" if entry["held"] else ""
    after = f"  after {', '.join(entry['after'])}" if entry["after"] else ""
    title = one_line(entry["title"], 100)
    return f"{state:<8}{entry['id']}  {title}{excerpt(after, 100)}{held}"


todo = click.Group("todo", [add, list_, drop, close, retry], help="Add, list, drop or retry todos.")
