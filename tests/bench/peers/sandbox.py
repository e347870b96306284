"""A peer's own project, home and temporary folder, with none of the caller's settings."""

from bench.meter import sample


class Sandbox:
    def __init__(self, bench, program, variables):
        project = bench.empty_project()
        project.git("commit", "-q", "--allow-empty", "-m", "Start")
        self.root, self.home, self.temporary = project.root, project.folder, project.folder / "tmp"
        self.temporary.mkdir()
        self._program = bench.folder / program
        self._environment = variables | {
            "HOME": str(self.home),
            "TMPDIR": str(self.temporary),
            "PATH": f"{bench.folder}/node/bin:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            # Node's counterpart of compiled bytecode.
            "NODE_COMPILE_CACHE": str(self.home / "compiled"),
        }

    def measure(self, *arguments):
        return sample([self._program, *arguments], self.root, self._environment)
