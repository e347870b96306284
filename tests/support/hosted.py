"""A `Project` on a machine that has one real host, whose model is a `Provider`."""

import os

from support.command import BIN, Project
from support.real_hosts import RealHost


class HostedProject(Project):
    def __init__(self, name, folder, provider, *, bin=BIN, **options):
        self.provider = provider
        self.host = RealHost(name, folder, provider, **options)
        if name == "codex":
            self.host.close_temporary_directory()
        super().__init__(self.host.home, name="my project", bin=bin)
        self.host.project = self.root
        path = f"{bin}{os.pathsep}{self.host.env['PATH']}"
        self.env = self.host.env = self.env | self.host.env | {"PATH": path}
        (self.host.home / ".profile").write_text(f'export PATH="{path}"\n')

    def spent(self, meter):
        return self.json("status")["budget"][meter]["spent"]
