"""Runs the set-up programs on a real folder."""

import json
import tomllib

from turnkeep.adapters.home import Home
from turnkeep.adapters.hosts.files import LocalHostFiles
from turnkeep.adapters.hosts.trust import CodexTrust, claude_settings
from turnkeep.adapters.machine import LocalMachine
from turnkeep.core.problem import Problem
from turnkeep.core.program import expect
from turnkeep.core.setup import port
from turnkeep.core.setup.change import apply, preview
from turnkeep.core.setup.health import examine
from turnkeep.core.setup.installation import Installation, Pin
from turnkeep.core.work import machine

PIN = Pin(("/opt/my tools/turnkeep",), "/state/it's mine", "sqlite")


class Project:
    def __init__(self, root, env=None):
        self.root = root
        self.env = env or {}

    def preview(self, host, *, remove=False, pin=PIN, **options):
        return self.run(preview(Installation(host, str(self.root), pin, **options), remove=remove))

    def setup(self, host, **options):
        return self.run(apply(self.preview(host, **options)))

    def faults(self, host):
        root = str(self.root)
        health = self.run(examine(host, root, claude_settings(root, self.env)))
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
        local, files = LocalMachine(Home(self.root)), LocalHostFiles()
        performers = {
            machine.ReadFile: lambda e: local.read_file(e.path, e.max_bytes),
            machine.WriteFile: lambda e: local.write_file(e.path, e.content, e.replace),
            machine.IsFolder: lambda e: local.is_folder(e.path),
            port.MakeFolder: lambda e: files.make_folder(e.path),
            port.RemoveFile: lambda e: files.remove_file(e.path),
            port.RemoveEmptyFolder: lambda e: files.remove_empty_folder(e.path),
            port.IsProgram: lambda e: files.is_program(e.path),
            port.ListCodexHooks: lambda e: CodexTrust(self.env).codex_hooks(e.root),
        }
        try:
            effect = next(program)
            while True:
                try:
                    answer = performers[type(effect)](effect)
                except Problem as problem:
                    effect = program.throw(problem)
                else:
                    effect = program.send(answer)
        except StopIteration as finished:
            return expect(finished.value)
