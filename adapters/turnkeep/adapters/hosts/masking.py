"""A host's news, with secrets masked before it is noted anywhere."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

import orjson

from turnkeep.core.ports.host import HostNews
from turnkeep.core.rules.hosts.reports import MAX_REPORT_BYTES
from turnkeep.core.rules.secrets import masked


def masked_news(news: HostNews, environment: Mapping[str, str]) -> HostNews:
    environment = {**os.environ, **environment}  # A host can come by what it was not given.
    news = news._replace(denied=tuple(masked(call, environment) for call in news.denied))
    if (ending := news.ending) is None:
        return news
    report = ending.report and _masked_report(ending.report, environment)
    return news._replace(
        ending=ending._replace(detail=masked(ending.detail, environment), report=report)
    )


def _masked_report(report: bytes, environment: Mapping[str, str]) -> bytes:
    """String by string, so that no mask can swallow the JSON around it."""

    def mask(string: re.Match[bytes]) -> bytes:
        with suppress(orjson.JSONDecodeError):
            return orjson.dumps(masked(orjson.loads(string[0]), environment))
        return string[0]

    return (
        re.sub(rb'"(?:[^"\\]++|\\.)*+"?', mask, report)
        if len(report) <= MAX_REPORT_BYTES
        else report
    )
