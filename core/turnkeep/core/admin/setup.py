"""Setting a host up. Every change is worked out before any is made, so a bad file stops all."""

import re
from posixpath import dirname

from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.ports.host_setup import (
    MAX_SETTINGS_BYTES,
    HookHealth,
    InspectHooks,
    Installation,
    MakeFolder,
    PlanSetup,
    RemoveEmptyFolder,
    RemoveFile,
    SetupPlan,
)
from turnkeep.core.ports.machine import IsFolder, ReadFile, WriteFile

_PASSWORD = re.compile(r"://[^:/]*:.*@|[?&](\w*password|oauth_client_secret)=", re.IGNORECASE)


@program
def preview(installation: Installation, *, remove: bool = False) -> Steps[SetupPlan]:
    _validate(installation)
    if not (yield from IsFolder(root := installation.root)):
        raise BadInput("no_project", f"{root} is not a folder.", "Run setup in your project.")
    return (yield from PlanSetup(installation, remove))


@program
def apply(plan: SetupPlan) -> Steps[SetupPlan]:
    for change in plan.changes:
        if (yield from ReadFile(change.path, MAX_SETTINGS_BYTES)) != change.before:
            raise Refused(
                "changed_since_preview",
                f"{change.path} has changed since the preview. Nothing was written.",
                "Run the command again.",
            )
    for path, _, after, _ in plan.changes:
        folder = dirname(path)
        if after is not None:
            if not (yield from IsFolder(folder)):
                yield from MakeFolder(folder)
            yield from WriteFile(path, after, replace=True)
        else:
            yield from RemoveFile(path)
            if folder != plan.root.rstrip("/"):
                yield from RemoveEmptyFolder(folder)
    return plan


@program
def hook_health(host: str, root: str, ledger: tuple[str, str] | None = None) -> Steps[HookHealth]:
    return (yield from InspectHooks(host, root, ledger))


def _validate(installation: Installation) -> None:
    root, pin = installation.root, installation.pin
    for path in (root, pin.prefix[0], pin.home):
        if not path.startswith("/"):
            raise BadInput(
                "relative_path",
                f"A hook would not find {path!r} from another directory.",
                "Give an absolute path.",
            )
    if any(map(_PASSWORD.search, [pin.store, *installation.agent_options])):
        raise BadInput(
            "password_in_store",
            "The store's address holds a password, which would be written into the host's files.",
            "Put the password in ~/.pgpass, and give the address without it.",
        )
