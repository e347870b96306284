"""A real browser on a real `turnkeep ui`.

Run as a script, this installs Chromium and axe-core if they are missing, or says how.
"""

import json
import os
import shutil
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

HOW_TO_INSTALL = """\
The web page's tests need Chromium or Chrome on PATH. Install one, then run the tests again:
  Debian:  sudo apt-get install chromium
  Fedora:  sudo dnf install chromium
  macOS:   brew install --cask google-chrome"""

AXE_VERSION = "4.14.1"
_AXE_FOLDER = Path(__file__).resolve().parents[2] / ".tools" / "axe"
_AXE = _AXE_FOLDER / "node_modules" / "axe-core" / "axe.min.js"

_NAMES = ("chromium", "chromium-browser", "google-chrome", "Google Chrome")
_ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS"


def program():
    path = os.pathsep.join([os.environ["PATH"], _ON_MACOS])
    return next(filter(None, (shutil.which(name, path=path) for name in _NAMES)), None)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    assert program(), HOW_TO_INSTALL
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program(), args=["--disable-quic"])
        try:
            yield browser
        finally:
            browser.close()


def has_axe():
    return _AXE.exists() and f"axe v{AXE_VERSION}\n" in _AXE.read_text("utf-8")[:100]


def accessibility_faults(page):
    """What axe-core finds against WCAG 2.2 AA and its own best practices."""
    assert has_axe(), "axe-core is missing: run `make browser`."
    page.evaluate(_AXE.read_text("utf-8"))
    options = {"rules": {"target-size": {"enabled": True}}, "resultTypes": ["violations"]}
    found = page.evaluate("options => axe.run(options)", options | {"preload": False})
    return [(it["id"], node["html"][:200]) for it in found["violations"] for node in it["nodes"]]


class Served:
    """The printed link, and its parts."""

    def __init__(self, link):
        parts = urlsplit(link)
        self.link, self.port, self.origin = link, parts.port, f"http://{parts.netloc}"
        self.token = parts.query.removeprefix("token=")


@contextmanager
def serving(project, *arguments, **options):
    """`turnkeep ui` in a `support.command.Project`. Ctrl-C must end it cleanly."""
    with project.start("ui", "--no-open", "--json", *arguments, **options) as process:
        try:
            line = process.stdout.readline()
            assert '"url"' in line, line + process.stderr.read()
            yield Served(json.loads(line)["url"])
            process.send_signal(signal.SIGINT)
            assert (*process.communicate(timeout=30), process.returncode) == ("", "", 0)
        finally:
            process.kill()


def main():
    sys.path[0] = str(Path(__file__).parents[1])
    from support import install_hosts
    from support.postgres import succeeds

    if not program() and os.geteuid() == 0 and succeeds(["apt-get", "update", "-qq"]):
        succeeds(["apt-get", "install", "-qqy", "--no-install-recommends", "chromium"])
    if not program():
        sys.exit(HOW_TO_INSTALL)
    if not has_axe():
        install_hosts.require_npm()
        install_hosts.npm_install(_AXE_FOLDER, [f"axe-core@{AXE_VERSION}"])


if __name__ == "__main__":
    main()
