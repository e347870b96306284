"""The web page: one more way in to the core's programs, with no rule of its own."""

from turnkeep.cli.web.server import serve

__all__ = ["serve"]
