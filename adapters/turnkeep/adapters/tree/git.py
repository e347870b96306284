"""Running git: with no terminal, for a bounded time, and with its refusals as problems."""

import os
import re
import signal
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from turnkeep.adapters.tree.names import shown
from turnkeep.adapters.tree.places import find_top
from turnkeep.core.base.problem import BadInput

TIMEOUT_SECONDS = 3600
COMPLAINT_BYTES = 4000

# Inherited from a git hook or alias, these would point every command at some other tree.
_REDIRECTIONS = frozenset(
    f"GIT_{name}"
    for name in (
        *("DIR", "COMMON_DIR", "WORK_TREE", "INDEX_FILE", "OBJECT_DIRECTORY", "PREFIX"),
        *("LITERAL_PATHSPECS", "GLOB_PATHSPECS", "NOGLOB_PATHSPECS", "ICASE_PATHSPECS"),
    )
)


class Answer(NamedTuple):
    status: int
    output: str
    complaint: str

    @property
    def reason(self) -> str:
        return f"{self.complaint.rstrip('.') or f'exit status {self.status}'}."


class Git(NamedTuple):
    folder: Path
    environment: Mapping[str, str]
    lock: int | None = None
    """For commands that write: a held lock, which git keeps for as long as it outlives us."""
    has_hooks: bool = True

    def at(self, folder: Path) -> "Git":
        return self._replace(folder=folder)

    @property
    def installed(self) -> bool:
        folders = os.get_exec_path(self.environment)
        return any(os.access(os.path.join(folder, "git"), os.X_OK) for folder in folders)

    def top(self) -> Path | None:
        """The top of its working tree. On a machine with no git, every folder is a plain one."""
        return find_top(self.folder) if self.installed else None

    def run(self, *arguments: str, stdin: str = "", index: Path | None = None) -> str:
        answer = self.attempt(*arguments, stdin=stdin, index=index)
        if answer.status != 0:
            raise self.refusal(answer)
        return answer.output

    def line(self, *arguments: str, stdin: str = "") -> str:
        return self.run(*arguments, stdin=stdin).removesuffix("\n")

    def ask(self, *arguments: str) -> str | None:
        """The answer of a command whose exit status 1 means "no"."""
        answer = self.attempt(*arguments)
        if answer.status not in (0, 1):
            raise self.refusal(answer)
        return answer.output.removesuffix("\n") if answer.status == 0 else None

    def commit_at(self, revision: str) -> str | None:
        found = self.ask(
            "rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}"
        )
        if found is None and (old := self._too_old()):  # It says "no" to an option that it lacks.
            raise old
        return found

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", self.attempt("version").output)[:3]))

    def attempt(self, *arguments: str, stdin: str = "", index: Path | None = None) -> Answer:
        with ExitStack() as stack:
            log = None
            if self.lock is not None and self.has_hooks:
                import tempfile

                # Unlike a pipe, a file survives our crash, and is not held open by a hook's daemon.
                log = stack.enter_context(tempfile.TemporaryFile())
            child = stack.enter_context(self._started(arguments, index, log or subprocess.PIPE))
            output, complaint = child.communicate(os.fsencode(stdin), TIMEOUT_SECONDS)
            if log:
                log.seek(max(0, log.seek(0, os.SEEK_END) - COMPLAINT_BYTES))
                complaint = log.read()
        said = complaint[-COMPLAINT_BYTES:].decode(errors="replace").strip()
        return Answer(child.returncode, os.fsdecode(output), said)

    def start_of(self, *arguments: str, size: int) -> bytes:
        with self._started(arguments, None, subprocess.DEVNULL) as child:
            assert child.stdout is not None
            return child.stdout.read(size)

    def refusal(self, answer: Answer) -> BadInput:
        return self._too_old() or self._failure(answer)

    def _too_old(self) -> BadInput | None:
        """Asked only once git has failed, so that no ordinary turn pays for it."""
        from turnkeep.core.rules.commits.old_git import old_git

        return old_git(self.version())

    def _failure(self, answer: Answer) -> BadInput:
        return BadInput(
            "git_failed",
            f"git failed in {shown(str(self.folder))}: {answer.reason}",
            "Put right what git reports, then run the same command again.",
        )

    @contextmanager
    def _started(
        self, arguments: tuple[str, ...], index: Path | None, errors: IO[bytes] | int
    ) -> Iterator[subprocess.Popen[bytes]]:
        environment = {k: v for k, v in self.environment.items() if k not in _REDIRECTIONS}
        environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
        if index:
            environment["GIT_INDEX_FILE"] = str(index)
        if self.lock is not None:  # The ledger may record a commit, so it must outlive a power cut.
            arguments = ("-c", "core.fsync=loose-object,reference", *arguments)
        try:
            child = subprocess.Popen(
                ("git", "-C", self.folder, *arguments),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=environment,
                pass_fds=() if self.lock is None else (self.lock,),
                # A kill aimed at our process group would leave git's own lock files behind.
                start_new_session=True,
            )
        except OSError as error:
            raise BadInput(
                "git_unavailable",
                f"{shown(str(self.folder))} needs git, which cannot be started: {error.strerror}.",
                "Install git, or put it on PATH.",
            ) from error
        with child:
            try:
                yield child
            except subprocess.TimeoutExpired:
                late = Answer(1, "", f"it did not finish within {TIMEOUT_SECONDS} seconds.")
                raise self._failure(late) from None
            finally:
                if child.poll() is None:
                    with suppress(ProcessLookupError, PermissionError):
                        os.killpg(child.pid, signal.SIGTERM)


def records(output: str) -> list[str]:
    """The output of a command given `-z`."""
    return output.split("\0")[:-1]


def terminated(items: Iterable[str]) -> str:
    """The input of a command given `-z`."""
    return "".join(f"{item}\0" for item in items)
