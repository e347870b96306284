import pytest

from support.browser import chromium


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright's event loop would be in the way of other tests' own."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a tab with the printed link. The test fails on any error or outside request."""
    context = browser.new_context()
    context.set_default_timeout(20_000)
    faults = []

    def open_tab(served, path=None, *, refusals=False):
        def heard(message):
            # Chromium logs every answer of 400 and up, which a test of a refusal asks for.
            if not (refusals and message.text.startswith("Failed to load resource")):
                faults.append(message.text)

        page = context.new_page()
        page.on("console", heard)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda r: r.url.startswith(f"{served.origin}/") or faults.append(r.url))
        page.goto(served.link)
        if path:
            page.goto(served.origin + path)
        return page

    yield open_tab
    context.close()
    assert faults == []
