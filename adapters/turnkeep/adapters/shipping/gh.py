"""Pull requests on GitHub, through its `gh` program."""

import json
import re
import shutil
import subprocess
from collections.abc import Mapping

from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.shipping import (
    EditPullRequest,
    FindPullRequest,
    OpenPullRequest,
    PullRequest,
    SetDraft,
)
from turnkeep.core.rules.secrets import masked

_TIMEOUT_SECONDS = 300
_QUIET = {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1", "NO_COLOR": "1"}
_DECORATING = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG")
_ADDRESS = (
    r"(?:(?:https?|ssh|git)://(?:[^/]*@)?([\w.-]+)(?::\d+)?/|(?:[^/@]+@)?([\w.-]+):/?)"
    r"([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def repository_at(address: str) -> str | None:
    """HOST/OWNER/NAME, without the password that an address may hold."""
    found = re.fullmatch(_ADDRESS, address)
    return f"{(found[1] or found[2]).removeprefix('ssh.')}/{found[3]}" if found else None


class Gh:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._environment = {k: v for k, v in environment.items() if k not in _DECORATING} | _QUIET

    def is_installed(self) -> bool:
        return shutil.which("gh", path=self._environment.get("PATH")) is not None

    def find(self, effect: FindPullRequest) -> PullRequest | None:
        place = (f"--repo={effect.repository}", f"--head={effect.branch}")
        listed = self._run("pr", "list", *place, "--json=url,isDraft,body,isCrossRepository")
        # Anyone's fork may have a branch of the same name.
        ours = [each for each in json.loads(listed) if not each["isCrossRepository"]]
        return PullRequest(ours[0]["url"], ours[0]["isDraft"], ours[0]["body"]) if ours else None

    def open(self, effect: OpenPullRequest) -> str:
        place = (f"--repo={effect.repository}", f"--head={effect.branch}", f"--base={effect.base}")
        text = (f"--title={effect.title}", "--body-file=-", *(["--draft"] if effect.draft else []))
        return self._run("pr", "create", *place, *text, stdin=effect.body).strip().split("\n")[-1]

    def edit(self, effect: EditPullRequest) -> None:
        # `gh pr edit` also asks for the repository's projects, which many tokens may not read.
        host, owner, name, _, number = effect.url.split("/")[2:7]
        request = ("--method=PATCH", f"--hostname={host}", f"repos/{owner}/{name}/pulls/{number}")
        self._run("api", *request, "--field=body=@-", stdin=effect.body)

    def set_draft(self, effect: SetDraft) -> None:
        self._run("pr", "ready", effect.url, *(["--undo"] if effect.draft else []))

    def _run(self, *arguments: str, stdin: str = "") -> str:
        try:
            done = subprocess.run(
                ("gh", *arguments),
                input=stdin,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=self._environment,
                cwd="/",  # In a repository, gh may act on its checkout.
                timeout=_TIMEOUT_SECONDS,
                check=False,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise self._refusal(str(error)) from error
        if done.returncode != 0:
            raise self._refusal(done.stderr.strip() or f"exit status {done.returncode}")
        return done.stdout

    def _refusal(self, reason: str) -> BadInput:
        return BadInput(
            "gh_failed",
            f"gh could not open or update the pull request: "
            f"{masked(reason, self._environment)[-2000:]}",
            "The work is on its branch. Put right what gh reports (`gh auth login` signs in), "
            "then run the same command again.",
        )
