"""The live interpreter. Beyond the ledger, each effect is handed to its port."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from turnkeep.interpreter.checkpoints import CheckpointInterpreter
from turnkeep.interpreter.repository import RepositoryInterpreter
from turnkeep.interpreter.shipping import ShippingInterpreter

if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import tzinfo

    from turnkeep.core.model.plans import Plan
    from turnkeep.core.model.run_process import RunExit, RunProcess
    from turnkeep.core.model.runs import Finished
    from turnkeep.core.ports import (
        alerts,
        clock,
        host,
        host_hooks,
        host_setup,
        ledger,
        listener,
        machine,
        plans,
        runs,
        storage,
    )
    from turnkeep.core.ports.shell import (
        EndChecks,
        Notify,
        RunCheck,
        RunChecks,
        RunProbe,
        SandboxFault,
    )


class Interpreter(RepositoryInterpreter, CheckpointInterpreter, ShippingInterpreter):
    # The archive

    def publish(self, effect: ledger.Publish) -> None:
        self.ports.archive.publish(self.goal, effect.file, effect.content)

    write_capture = publish

    def read_page(self, effect: ledger.ReadPage) -> bytes | None:
        return self.ports.archive.read(self.goal, effect.file, effect.start, effect.size)

    def locate(self, effect: ledger.Locate) -> str:
        return self.ports.archive.locate(self.goal, effect.file)

    def list_shelf(self, effect: ledger.ListShelf) -> list[str]:
        return list(islice(self.ports.archive.names(self.goal, effect.shelf), effect.limit))

    # Plans, exports and old files

    def read_plan(self, effect: plans.ReadPlan) -> Plan:
        return self.ports.plans.read(effect.path, effect.format, effect.tag)

    def find_plans(self, effect: plans.FindPlans) -> list[str]:
        return self.ports.plans.find(effect.folder)

    def start_stream(self, effect: storage.StartStream) -> None:
        self.ports.streams.start(effect.path, effect.replace)

    def append_to_stream(self, effect: storage.AppendToStream) -> None:
        self.ports.streams.append(effect.content)

    def finish_stream(self, _: storage.FinishStream) -> None:
        self.ports.streams.finish()

    def read_lines(self, effect: storage.ReadLines) -> list[bytes]:
        return self.ports.streams.lines(effect.path, effect.start)

    def list_in_order(self, effect: storage.ListInOrder) -> list[str]:
        from heapq import nsmallest

        names = self.ports.archive.names(self.goal, effect.shelf)
        return nsmallest(effect.limit, (name for name in names if name > effect.after))

    def measure_files(self, effect: storage.MeasureFiles) -> int:
        return sum(self.ports.archive.size(self.goal, file) or 0 for file in effect.files)

    def remove_files(self, effect: storage.RemoveFiles) -> None:
        for file in effect.files:
            self.ports.archive.remove(self.goal, file)

    def list_log_owners(self, _: storage.ListLogOwners) -> list[str]:
        return self.ports.logs.owners(self.goal)

    def measure_logs(self, effect: storage.MeasureLogs) -> storage.Amount:
        return self.ports.logs.measure(self.goal, effect.owners, effect.before)

    def remove_logs(self, effect: storage.RemoveLogs) -> None:
        self.ports.logs.remove(self.goal, effect.owners, effect.before)

    # The clock and the machine

    def now(self, _: clock.Now) -> clock.Instant:
        return self.ports.clock.now()

    def local_zone(self, _: clock.LocalZone) -> tzinfo:
        return self.ports.clock.zone()

    def sleep(self, effect: clock.Sleep) -> None:
        self.ports.clock.sleep(effect.seconds)

    def read_file(self, effect: machine.ReadFile) -> bytes | None:
        return self.ports.machine.read_file(effect.path, effect.max_bytes)

    def write_file(self, effect: machine.WriteFile) -> None:
        self.ports.machine.write_file(effect.path, effect.content, effect.replace)

    def write_private_copy(self, effect: machine.WritePrivateCopy) -> str:
        return self.ports.machine.write_private_copy(effect.folder, effect.stem, effect.content)

    def is_folder(self, effect: machine.IsFolder) -> bool:
        return self.ports.machine.is_folder(effect.path)

    def inspect_path(self, effect: machine.InspectPath) -> machine.PathFacts:
        return self.ports.machine.inspect_path(effect.path)

    def take_run_lock(self, effect: machine.TakeRunLock) -> bool:
        return self.ports.machine.take_run_lock(self.goal, effect.agent)

    def release_run_locks(self, effect: machine.ReleaseRunLocks) -> None:
        self.ports.machine.close()

    def enrol_conversation(self, effect: machine.EnrolConversation) -> None:
        self.ports.machine.enrol_conversation(effect.conversation)

    def random_hex(self, effect: machine.RandomHex) -> str:
        return self.ports.machine.random_hex(effect.digits)

    def announce(self, effect: listener.Announce) -> None:
        self.ports.listener.hear(effect.entry)

    # Runs

    def enrol_run(self, effect: runs.EnrolRun) -> None:
        self.ports.runs.enrol(self.goal, effect)

    def list_runs(self, _: runs.ListRuns) -> list[RunProcess]:
        return self.ports.runs.of_goal(self.goal)

    def start_run(self, effect: runs.StartRun) -> int:
        return self.ports.runs.start(self.goal, effect.run, effect.root)

    def poll_run(self, effect: runs.PollRun) -> RunExit | None:
        return self.ports.runs.poll(effect.pid)

    def interrupt_run(self, effect: runs.InterruptRun) -> bool:
        return self.ports.runs.interrupt(self.goal, effect.agent)

    # Alerts

    def list_routes(self, _: alerts.ListRoutes) -> list[alerts.Route]:
        return self.ports.alerts.routes()

    def route_fault(self, effect: alerts.RouteFault) -> str | None:
        return self.ports.alerts.fault(effect.route)

    def store_routes(self, effect: alerts.StoreRoutes) -> None:
        self.ports.alerts.store(effect.urls)

    def forget_route(self, effect: alerts.ForgetRoute) -> None:
        self.ports.alerts.forget(effect.route)

    def send_alert(self, effect: alerts.SendAlert) -> str | None:
        return self.ports.alerts.send(effect)

    # Checks and hosts

    def run_check(self, effect: RunCheck) -> Finished:
        return self.ports.shell.check(self.goal, effect)

    def run_checks(self, effect: RunChecks) -> list[Finished] | None:
        return self.ports.shell.checks(self.goal, effect)

    def end_checks(self, _: EndChecks) -> None:
        self.ports.shell.end_checks()

    def sandbox_fault(self, _: SandboxFault) -> str | None:
        return self.ports.shell.sandbox_fault()

    def run_probe(self, effect: RunProbe) -> Finished:
        return self.ports.shell.probe(effect)

    def notify(self, effect: Notify) -> Finished:
        return self.ports.shell.run(effect.command, effect.root, effect.timeout, effect.event)

    def list_hosts(self, _: host_setup.ListHosts) -> Sequence[str]:
        return self.ports.host_names

    def find_host(self, effect: host.FindHost) -> str:
        return self.ports.host.find(effect.besides)

    def inspect_host(self, effect: host.InspectHost) -> host.HostTraits:
        return self.ports.host.inspect(effect.host, effect.sign_in)

    def run_host(self, effect: host.RunHost) -> None:
        self.ports.host.start(self.goal, effect)

    def await_host(self, effect: host.AwaitHost) -> host.HostNews:
        return self.ports.host.wait(self.goal, effect.call, effect.seconds)

    def end_host(self, effect: host.EndHost) -> host.HostNews:
        return self.ports.host.end(self.goal, effect.call)

    # A host's own files

    def read_transcript(self, effect: host_hooks.ReadTranscript) -> host.Tokens | None:
        return self.ports.transcripts(effect.host, effect.path)

    def plan_setup(self, effect: host_setup.PlanSetup) -> host_setup.SetupPlan:
        return self.ports.host_setup.plan(effect.installation, effect.remove)

    def inspect_hooks(self, effect: host_setup.InspectHooks) -> host_setup.HookHealth:
        return self.ports.host_setup.inspect_hooks(effect.host, effect.root, effect.ledger)

    def make_folder(self, effect: host_setup.MakeFolder) -> None:
        self.ports.host_setup.make_folder(effect.path)

    def remove_file(self, effect: host_setup.RemoveFile) -> None:
        self.ports.host_setup.remove_file(effect.path)

    def remove_empty_folder(self, effect: host_setup.RemoveEmptyFolder) -> None:
        self.ports.host_setup.remove_empty_folder(effect.path)
