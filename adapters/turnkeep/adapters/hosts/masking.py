"""How a call ended, with secrets masked before it is noted anywhere."""

import re
from collections.abc import Mapping
from contextlib import suppress

import orjson

from turnkeep.adapters.processes.output import masker_for
from turnkeep.core.ports.host import HostNews
from turnkeep.core.rules.hosts.reports import MAX_REPORT_BYTES
from turnkeep.core.rules.secrets import Masker

_DETAIL_CHARACTERS = 2100
"""Room for the end of a host's output, and for the words that introduce it."""


def masked_news(news: HostNews, environment: Mapping[str, str]) -> HostNews:
    """A long detail is cut here and no sooner, since half a secret is not recognised."""
    if (ending := news.ending) is None:
        return news
    masker = masker_for(environment)
    detail = masker.whole(ending.detail)[:_DETAIL_CHARACTERS]
    report = ending.report and _masked_report(ending.report, masker)
    return news._replace(ending=ending._replace(detail=detail, report=report))


def _masked_report(report: bytes, masker: Masker) -> bytes:
    """String by string, so that no mask can swallow the JSON around it."""
    if len(report) > MAX_REPORT_BYTES:
        return b" " * (MAX_REPORT_BYTES + 1)  # It will be refused for its size alone.

    def mask(string: re.Match[bytes]) -> bytes:
        with suppress(orjson.JSONDecodeError):
            return orjson.dumps(masker.whole(orjson.loads(string[0])))
        return string[0]

    return re.sub(rb'"(?:[^"\\]++|\\.)*+"?', mask, report)
