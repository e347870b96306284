"""People's files, kept among the fake trees' own."""

from itertools import count

from turnkeep.adapters.fakes.tree import Files
from turnkeep.core.base.problem import BadInput
from turnkeep.core.ports.machine import PathFacts


class FakeMachine:
    def __init__(self, roots: dict[str, Files]) -> None:
        self._roots = roots
        self._numbers = count(1)

    def read_file(self, path: str, max_bytes: int) -> bytes | None:
        folder, _, name = path.rpartition("/")
        text = self._roots.get(folder, {}).get(name)
        return None if text is None else text.encode()

    def write_file(self, path: str, content: bytes, replace: bool) -> None:
        folder, _, name = path.rpartition("/")
        files = self._roots.setdefault(folder, {})
        if name in files and not replace:
            raise BadInput("file_exists", f"{path} already exists.", "Choose another name.")
        files[name] = content.decode()

    def write_private_copy(self, folder: str, stem: str, content: bytes) -> str:
        path = f"{folder}/{stem}-{self.random_hex(16)}.json"
        self.write_file(path, content, replace=False)
        return path

    def is_folder(self, path: str) -> bool:
        return path in self._roots

    def inspect_path(self, path: str) -> PathFacts:
        return PathFacts(path, self.read_file(path, 0) is not None, self.is_folder(path))

    def take_run_lock(self, goal: str, agent: str) -> bool:
        return True

    def enrol_conversation(self, conversation: str) -> None:
        pass

    def random_hex(self, digits: int) -> str:
        return f"{next(self._numbers):0{digits}x}"

    def close(self) -> None:
        pass
