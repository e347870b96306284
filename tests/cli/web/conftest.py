import pytest
from playwright.sync_api import expect

from cli.web.proxy import reverse_proxy
from support.browser import Served, chromium, serving
from support.command import Project

expect.set_options(timeout=45_000)


@pytest.fixture(scope="package")
def site(tmp_path_factory, wheel_bin):
    """One server, from the wheel, holds a goal for each test. `phone` reaches it by a proxy."""
    project = Project(tmp_path_factory.mktemp("site"), git=False, bin=wheel_bin)
    with reverse_proxy() as proxy, serving(project, "--allow-host", proxy.name) as served:
        proxy.target, served.folder = served.port, project.folder
        served.phone = Served(f"http://{proxy.name}/?token={served.token}")
        yield served


@pytest.fixture
def project(site, tmp_path):
    return Project(site.folder, name=tmp_path.name)


@pytest.fixture(scope="package")
def browser():
    """Not for the session: Playwright's event loop would be in the way of other tests' own."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser):
    """Opens a tab with the printed link. The test fails on any error or outside request."""
    context = browser.new_context()
    context.set_default_timeout(45_000)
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
