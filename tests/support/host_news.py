"""What a scripted agent may return in a list, to report as a real host does while it works."""

from turnkeep.core.ports.host import Ending, HostNews, Tokens


def working(tokens=None, **news):
    """A host whose last news is this hangs."""
    return HostNews(**news) if tokens is None else HostNews(Tokens(tokens), **news)


def ended(how, tokens=None, *, conversation=None, compacted=False, **ending):
    news = working(tokens, conversation=conversation, compacted=compacted)
    return news._replace(ending=Ending(how, **ending))
