"""Variables under which a copy runs its own code, and leaves shared dependencies alone."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from turnkeep.adapters.tree.environments import editable, site_folders

_LEAVE_ALONE = {
    "UV_NO_SYNC": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
_RENAMED = ".turnkeep-modules"


def environment_for(
    inherited: Mapping[str, str],
    root: Path,
    top: Path,
    linked: Iterable[Path],
    copy: Path,
    partial: Path,
) -> dict[str, str]:
    """`copy` is where the copy of `top` will be, and `partial` stands for its parent till then."""

    def in_copy(place: Path) -> Path | None:
        place = Path(os.path.realpath(place))
        return copy / place.relative_to(top) if place.is_relative_to(top) else None

    given = filter(None, inherited.get("PYTHONPATH", "").split(os.pathsep))
    roots = [str((os.path.isabs(each) and in_copy(Path(each))) or each) for each in given]
    for module, original in editable(site_folders(inherited, linked)):
        if (place := in_copy(original)) is None:
            continue
        parts = tuple(module.split(".")) if module else ()
        if not parts:
            roots.append(str(place))
        elif place.with_suffix("").parts[-len(parts) :] == parts:
            roots.append(str(place.parents[len(parts) - 1]))
        elif module.isidentifier():  # Its folder has another name, so only a link can give it.
            (partial / _RENAMED).mkdir(exist_ok=True)
            with suppress(FileExistsError):
                name = f"{module}.py" if place.suffix == ".py" else module
                (partial / _RENAMED / name).symlink_to(place)
            roots.append(str(copy.parent / _RENAMED))
    variables = dict(_LEAVE_ALONE)
    if any(os.pathsep in each for each in roots):
        raise OSError(f"PYTHONPATH cannot name a folder that has {os.pathsep!r} in its path")
    if roots:
        variables["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(roots))
    if "CARGO_TARGET_DIR" in inherited or (root / "Cargo.toml").exists():
        variables["CARGO_TARGET_DIR"] = str(copy / root.relative_to(top) / "target")
    return variables
