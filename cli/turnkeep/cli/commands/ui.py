"""`ui`."""

import click

from turnkeep.cli.session import Session, command


@command("ui", "turnkeep ui --port 8000 --no-open")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="0, the default: any free.")
@click.option("--no-open", is_flag=True, help="Print the link, and start no browser.")
def ui(session: Session, port: int, no_open: bool) -> None:
    """Open a local page to watch goals, answer gates and change settings."""
    from turnkeep.cli.web import serve  # Imported late: `--help` loads every command.

    asked = click.get_current_context().params
    named = {"TURNKEEP_GOAL": asked["goal"], "TURNKEEP_AGENT": asked["agent"]}
    environment = {**session.wiring.environment, **{k: v for k, v in named.items() if v}}
    serve(environment, asked["store"], port=port, open_browser=not no_open, as_json=session.as_json)
