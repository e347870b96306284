"""Runs the set-up programs on a real folder."""

import json
import tomllib
from contextlib import closing

from turnkeep.cli.wiring import Wiring
from turnkeep.core.admin.setup import apply, hook_health, preview
from turnkeep.core.base.program import expect
from turnkeep.core.ports.host_setup import Installation, Pin
from turnkeep.interpreter.live import Interpreter

PIN = Pin(("/opt/my tools/turnkeep",), "/state/it's mine", "sqlite")


class Project:
    def __init__(self, root, env=None):
        self.root = root
        self.env = env or {"HOME": str(root.parent)}

    def preview(self, host, *, remove=False, pin=PIN, **options):
        return self.run(preview(Installation(host, str(self.root), pin, **options), remove=remove))

    def setup(self, host, **options):
        return self.run(apply(self.preview(host, **options)))

    def faults(self, host):
        root = str(self.root)
        health = self.run(hook_health(host, root))
        return {fault.code: fault for fault in health.faults}

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def load(self, name):
        text = (self.root / name).read_text("utf-8-sig")
        return tomllib.loads(text) if name.endswith(".toml") else json.loads(text)

    def snapshot(self):
        return {
            str(path.relative_to(self.root)): path.read_bytes() if path.is_file() else None
            for path in self.root.rglob("*")
        }

    def run(self, program):
        with closing(Wiring(self.env)) as wiring:
            return expect(Interpreter(wiring, "").run(program))
