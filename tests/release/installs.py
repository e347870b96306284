"""Install turnkeep outside the checkout as users do, and run `demo`, `notify` and `ui` from it.

python tests/release/installs.py [wheel|sdist|git]:[pip|uv] ...   (by default, all six)
"""

import json
import os
import subprocess
import sys
import tempfile
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

CHECKOUT = Path(__file__).resolve().parents[2]
WAYS = [f"{source}:{tool}" for source in ("wheel", "sdist", "git") for tool in ("pip", "uv")]


def run(*argv, **options):
    done = subprocess.run(list(map(str, argv)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{argv} exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def install(source, tool, folder):
    if source == "git":
        # An older pip refuses a named requirement whose git URL has no host.
        requirement = f"git+{CHECKOUT.as_uri().replace('://', '://localhost', 1)}"
    else:
        run(sys.executable, "-m", "build", f"--{source}", "--outdir", folder / "dist", CHECKOUT)
        (requirement,) = (folder / "dist").iterdir()
        requirement = requirement.as_uri()
    requirement = f"turnkeep[notify] @ {requirement}"
    run(sys.executable, "-m", "venv", folder / "venv")
    pip = folder / "venv/bin/pip"
    if tool == "pip":
        run(pip, "install", requirement)
        return folder / "venv/bin/turnkeep"
    run(pip, "install", "uv")
    places = {"UV_TOOL_DIR": str(folder / "tools"), "UV_TOOL_BIN_DIR": str(folder / "bin")}
    uv = (folder / "venv/bin/uv", "tool", "install", "--python", sys.executable)
    run(*uv, requirement, env=os.environ | places)
    return folder / "bin/turnkeep"


def try_out(turnkeep, folder):
    clean = {"PATH": os.defpath, "HOME": str(folder)}
    demo = run(turnkeep, "demo", "--json", "--keep", folder / "demo", cwd=folder, env=clean)
    assert json.loads(demo)["state"] == "proved", demo

    run(turnkeep, "notify", "add", "json://127.0.0.1/", env=clean)  # Apprise only parses it.

    argv = [turnkeep, "ui", "--port", "0", "--no-open", "--json"]
    state = {"TURNKEEP_HOME": str(folder / "demo/state")}
    with subprocess.Popen(argv, cwd=folder, env=clean | state, stdout=subprocess.PIPE) as page:
        try:
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            with browser.open(json.loads(page.stdout.readline())["url"]) as response:
                assert b"Reports can be exported as CSV." in response.read()
        finally:
            page.terminate()


if __name__ == "__main__":
    for way in sys.argv[1:] or WAYS:
        with tempfile.TemporaryDirectory(prefix="turnkeep-install-") as temporary:
            try_out(install(*way.split(":"), Path(temporary)), Path(temporary))
        print(f"{way}: the demo is proved, and its page is served", flush=True)
