"""The real hosts, each in a throwaway home and pointed at a `Provider`.

    @pytest.mark.parametrize("name", HOSTS)
    def test_something(name, tmp_path):
        with Provider([shell("echo hi"), say("Done.")]) as provider:
            host = RealHost(name, tmp_path, provider)
            host.run("Say hi.", cwd=host.project)                     # the host, headless
            subprocess.run([...], env=host.env, cwd=host.project)     # or whatever starts it

`env` is a whole environment, with nothing of the caller's: this host alone and the `turnkeep`
command are on its PATH, its key is made up, and telemetry and updates are off. `project` is an
empty git repository, and `config_dir` is the host's own directory in the throwaway home.

With `subscription=True` Claude Code holds a made-up login and not a key, which it needs before it
reads usage limits; Codex reads them either way. Each host tries a failed call again `retries`
times. Codex skips a hook until `trust_hooks` has done what a person would.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import tomlkit

from support import install_hosts

HOSTS = ("codex", "claude")
ACP_HOSTS = ("opencode", "gemini", "qwen")
"""These have no hooks, and `run` does not start them: a driver does."""
MODEL = "scripted-model"
SYSTEM_PATH = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"]
HEADLESS = {
    "codex": ["exec", "--json", "-s", "workspace-write"],
    "claude": ["-p", "--output-format", "stream-json", "--verbose"],
}


class RealHost:
    def __init__(self, name, directory, provider, *, subscription=False, retries=1):
        assert install_hosts.is_installed(), "The real hosts are missing: run `make hosts`."
        root = directory.resolve() / f"{name}-machine"
        self.name = name
        self.home = root / "home"
        self.project = self.home / "project"
        self.config_dir = self.home / f".{name}"
        # Codex objects to a home inside the temporary directory, so the two sit side by side.
        programs, temporary = root / "bin", root / "tmp"
        for path in (self.project, self.config_dir, programs, temporary):
            path.mkdir(parents=True)
        (programs / name).symlink_to(install_hosts.program(name))
        (programs / "node").symlink_to(install_hosts.find("node"))
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(temporary),
            "PATH": os.pathsep.join(
                map(str, [programs, Path(sys.executable).parent, *SYSTEM_PATH])
            ),
            "LANG": "C.UTF-8",
        }
        # Codex runs commands in a login shell, where the system's profile may replace PATH.
        (self.home / ".profile").write_text(f'export PATH="{self.env["PATH"]}"\n')
        if name == "codex":
            self.env["SCRIPTED_API_KEY"] = "made-up-key"
            (self.config_dir / "config.toml").write_text(_codex_config(provider.url, retries))
        elif name == "claude":
            self.env |= _claude_variables(provider.url, retries, subscription)
        else:
            file, settings, variables = _ACP_SETUPS[name](f"{provider.url}/{name}")
            self.settings = self.home / file
            self.settings.parent.mkdir(parents=True, exist_ok=True)
            self.settings.write_text(json.dumps(settings))
            self.env |= variables
        subprocess.run(["git", "init", "-q"], cwd=self.project, env=self.env, check=True)

    def run(self, prompt, *arguments, cwd=None):
        """Run one headless turn. The result's `events` is its parsed standard output."""
        finished = subprocess.run(
            [self.name, *HEADLESS[self.name], *arguments, *(["-"] if self.name == "codex" else [])],
            input=prompt,
            cwd=cwd or self.project,
            env=self.env,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        finished.events = [json.loads(line) for line in finished.stdout.split("\n") if line]
        return finished

    def trust_project(self, project=None):
        """Answer yes to the question that a host asks when it first opens a directory."""
        project = str((project or self.project).resolve())
        if self.name == "codex":
            self.configure_codex(["projects", project], "trust_level", "trusted")
            return
        file = self.home / ".claude.json"
        state = json.loads(file.read_text()) if file.exists() else {}
        state.setdefault("projects", {}).setdefault(project, {})["hasTrustDialogAccepted"] = True
        file.write_text(json.dumps(state))

    def trust_hooks(self, project=None):
        """Trust the project and every hook that is installed for it now."""
        self.trust_project(project)
        if self.name == "codex":
            for hook in self._codex_hooks(project or self.project):
                table = ["hooks", "state", hook["key"]]
                self.configure_codex(table, "trusted_hash", hook["currentHash"])

    def close_temporary_directory(self):
        """Codex's sandbox may write to /tmp, where tests live. A real home is not so open."""
        self.configure_codex(["sandbox_workspace_write"], "exclude_slash_tmp", True)

    def configure_codex(self, path, key, value):
        file = self.config_dir / "config.toml"
        table = config = tomlkit.parse(file.read_text()).unwrap()
        for name in path:
            table = table.setdefault(name, {})
        table[key] = value
        file.write_text(tomlkit.dumps(config))

    def _codex_hooks(self, project):
        client = {"clientInfo": {"name": "tests", "version": "0"}}
        messages = [
            {"id": 1, "method": "initialize", "params": client},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(project.resolve())]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
        with subprocess.Popen(
            ["codex", "app-server"], env=self.env, cwd=project, **pipes
        ) as server:
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            reply = next(r for r in map(json.loads, server.stdout) if r.get("id") == 2)
            server.communicate(timeout=30)
        return reply["result"]["data"][0]["hooks"]


def _codex_config(url, retries):
    provider = {
        "name": "scripted",
        "base_url": f"{url}/v1",
        "env_key": "SCRIPTED_API_KEY",
        "wire_api": "responses",
        "request_max_retries": 0,
        "stream_max_retries": retries,
    }
    config = {
        "model_provider": "scripted",
        "approval_policy": "never",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": {"apps": False, "plugins": False},
        "model_providers": {"scripted": provider},
    }
    return tomlkit.dumps(config)


def _claude_variables(url, retries, subscription):
    return {
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_OAUTH_TOKEN" if subscription else "ANTHROPIC_API_KEY": "made-up-key",
        "CLAUDE_CODE_MAX_RETRIES": str(retries),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "DISABLE_TELEMETRY": "1",
    }


def _opencode(url):
    prices = {"input": 3, "output": 15, "cache_read": 0.3}
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": f"{url}/v1", "apiKey": "made-up-key"},
        "models": {MODEL: {"limit": {"context": 200_000, "output": 8_000}, "cost": prices}},
    }
    settings = {
        "model": f"scripted/{MODEL}",
        "enabled_providers": ["scripted"],
        "provider": {"scripted": provider},
    }
    variables = {
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_PURE": "1",
        "npm_config_offline": "true",
    }
    return ".config/opencode/opencode.json", settings, variables


def _gemini(url):
    variables = {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "made-up-key",
        "GEMINI_MODEL": MODEL,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    return ".gemini/settings.json", _signed_in_with("gemini-api-key"), variables


def _qwen(url):
    # Each of these makes model calls of its own, which would take steps.
    quiet = {
        "memory": {"enableManagedAutoMemory": False},
        "ui": {"enableFollowupSuggestions": False},
    }
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": "made-up-key",
        "ANTHROPIC_MODEL": MODEL,
    }
    return ".qwen/settings.json", _signed_in_with("anthropic") | quiet, variables


def _signed_in_with(method):
    return {
        "security": {"auth": {"selectedType": method}},
        "privacy": {"usageStatisticsEnabled": False},
    }


_ACP_SETUPS = {"opencode": _opencode, "gemini": _gemini, "qwen": _qwen}
