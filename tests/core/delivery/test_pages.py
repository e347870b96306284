import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.json_values import texts
from turnkeep.adapters.hosts.detection import output_limit
from turnkeep.core.base.documents import encode
from turnkeep.core.base.problem import BadInput
from turnkeep.core.delivery.pages import ReplyOptions, fit


def follow_up(page, budget):
    return "" if page.eof else f"turnkeep context read --cursor {page.next} --max-bytes {budget}"


def as_json(page, budget):
    return encode(page._asdict() | {"then": follow_up(page, budget)})


def as_text(page, budget):
    return f"{page.text}\n{follow_up(page, budget)}\n".encode()


documents = st.builds(lambda parts, n: encode(parts * n), st.lists(texts), st.integers(1, 12))
renders = st.sampled_from([as_json, as_text])


def read_all(content, budget, render):
    pages = [fit(content, 0, budget, render)]
    while not pages[-1].eof:
        assert pages[-1].next > pages[-1].cursor
        pages.append(fit(content, pages[-1].next, budget, render))
    assert "".join(page.text for page in pages).encode() == content
    assert all(len(render(page, budget)) <= budget for page in pages)
    return pages


@given(documents, st.integers(130, 600), renders)
def test_pages_join_to_the_document_fit_the_budget_and_advance(content, budget, render):
    for page in read_all(content, budget, render):
        assert page.text.encode() == content[page.cursor : page.next]
        assert page.eof or len(render(page, budget)) > budget - 7


@given(documents, st.integers(-1, 3), renders)
def test_the_minimum_named_is_the_least_budget_that_reads_to_the_end(content, budget, render):
    with pytest.raises(BadInput) as refusal:
        fit(content, 0, budget, render)
    minimum = int(re.search(r"`max_bytes` (\d+)", refusal.value.fix)[1])
    read_all(content, minimum, render)
    with pytest.raises(BadInput, match=f"minimum is {minimum}"):
        fit(content, 0, minimum - 1, render)


@pytest.mark.parametrize(
    ("cursor", "cause"), [(-1, "negative"), (2, "inside"), (5, "past"), (10**30, "past")]
)
def test_a_bad_cursor_is_refused_with_its_cause(cursor, cause):
    with pytest.raises(BadInput, match=cause):
        fit(encode("é"), cursor, 1000, as_json)


def test_the_default_budget_drops_only_in_a_host_that_cuts_output():
    def budget_in(*variables):
        return ReplyOptions(host_limit=output_limit(dict.fromkeys(variables, "1"))).budget

    assert budget_in() == 64_000
    assert budget_in("CLAUDECODE") < 30_000
    assert budget_in("CODEX_SESSION_ID") == budget_in("CODEX_SESSION_ID", "CLAUDECODE") < 10_000
