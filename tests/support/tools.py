"""The real programs that the tests of checks and pull requests need.

Run as a script, this installs those that are missing, or says how.
"""

import os
import shutil
import sys
from pathlib import Path

_DEBIAN_PACKAGES = {"gh": "gh", "go": "golang-go", "make": "make", "node": "nodejs"} | (
    {"bwrap": "bubblewrap"} if sys.platform == "linux" else {}
)

HOW_TO_INSTALL = """\
The tests need {missing} on PATH. Install what is missing, then run the tests again:
  Debian:  sudo apt-get install bubblewrap gh golang-go make nodejs
  Fedora:  sudo dnf install bubblewrap gh golang make nodejs
  macOS:   brew install gh go node"""


def missing():
    return [program for program in _DEBIAN_PACKAGES if not shutil.which(program)]


def main():
    sys.path[0] = str(Path(__file__).parents[1])
    from support.postgres import succeeds

    if missing() and os.geteuid() == 0 and succeeds(["apt-get", "update", "-qq"]):
        packages = [_DEBIAN_PACKAGES[program] for program in missing()]
        succeeds(["apt-get", "install", "-qqy", "--no-install-recommends", *packages])
    if missing():
        sys.exit(HOW_TO_INSTALL.format(missing=", ".join(missing())))


if __name__ == "__main__":
    main()
