"""`demo`."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from turnkeep.cli.demo.story import Story
from turnkeep.cli.session import Session, command
from turnkeep.cli.text.output import text_lines, write
from turnkeep.core.base.problem import BadInput


@command("demo", "turnkeep demo --ui")
@click.option("--keep", type=click.Path(path_type=Path), metavar="DIR", help="Work in a new DIR.")
@click.option("--ui", is_flag=True, help="End by opening the web page on the demo's ledger.")
@click.option("--no-open", is_flag=True, help="With --ui: start no browser.")
def demo(session: Session, keep: Path | None, ui: bool, no_open: bool) -> None:
    """Watch a scripted agent get caught, killed and resumed, in seconds."""

    def say(line: str) -> None:
        if not session.as_json:
            write(text_lines(line))

    with ExitStack() as stack:
        if keep is None:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="turnkeep-demo-")))
        else:
            folder = _new_folder(keep)
        story = Story(folder.resolve(), session.wiring.environment, say)
        status = story.tell()
        session.emit(status, '\nTry it on your project: turnkeep run "OBJECTIVE"')
        if ui:
            from turnkeep.cli.web import serve

            serve(story.environment, None, open_browser=not no_open, as_json=session.as_json)


def _new_folder(folder: Path) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            return folder
        why = "it is not empty"
    except OSError as error:
        why = error.strerror or "it cannot be made"
    raise BadInput("bad_folder", f"The demo cannot use {folder}: {why}.", "Name a new folder.")
