"""Books of its own, kept from committed rows and from what crossed the ports.

It imports nothing of turnkeep's, so a mistake in the core cannot be repeated here by sharing.
"""

from collections import Counter, defaultdict
from hashlib import sha256
from itertools import pairwise

SETTLEMENT = ("turns", "writebacks", "writeback_receipts", "debits", "spend_receipts")
WRITTEN_ONCE = (*SETTLEMENT, "events", "revisions", "attempts")


class Violation(BaseException):
    """Not an `Exception`, so that no handler in the code under test can swallow it."""

    def __init__(self, rule, detail):
        super().__init__(f"{rule}: {detail}")
        self.rule = rule


def demand(holds, rule, *details):
    if not holds:
        raise Violation(rule, " ".join(map(str, details)))


class Witness:
    """What one command has been seen to do."""

    def __init__(self, agent, inside_turn=False):
        self.agent = agent
        self.inside_turn = inside_turn
        self.commits = 0
        self.checks = {}
        """Whether each passed when it last ran, since the command last recorded a verdict."""
        self.passes = {}
        """The files that each passed on, by command and fingerprint, until an agent works."""
        self.intact = False
        self.tree = None


class Auditor:
    def __init__(self, trees, is_on_branch):
        self._trees = trees
        self._is_on_branch = is_on_branch
        self.rows = defaultdict(dict)
        self.acting = None
        self._head = None
        self._terms = None
        self._captures = {}
        self._keys = {}
        self._open = {}
        self._reserved = set()
        self._unjudged = set()
        self._spent = Counter()
        self._charged = Counter()
        self._proved_since = {}
        self._reported = defaultdict(dict)
        self._written = defaultdict(set)
        self._hosts = {}
        self._reviews = {}
        self._reverted = set()
        self._typed = Counter()
        self._first_replies = set()

    # What crosses the ports

    def captured(self, name, content):
        self._captures[name.removesuffix(".json")] = f"sha256:{sha256(content).hexdigest()}"

    def handed_over(self, turn, agent):
        """To a host, or in the reply of `next`."""
        demand(turn in self._captures and turn in self._keys, "capture first", turn)
        demand(self.rows["turns"][self._keys[turn]]["agent"] == agent, "one holder", turn, agent)

    def checked(self, command, files, passed):
        acting = self.acting
        acting.checks[command] = passed
        acting.passes.pop((command, acting.tree), None)
        if passed:
            acting.passes[command, acting.tree] = dict(files)

    def wrote(self, work, paths):
        self._written[work].update(paths)

    def merged(self, before, after):
        acting = self.acting
        turn = next((it for it in self._open.values() if it["agent"] == acting.agent), None)
        demand(turn, "fencing", acting.agent, "merged with no open turn")
        demand(before.keys() <= after.keys(), "nothing is lost", before, after)
        changed = {path for path in after if before.get(path) != after[path]}
        written = self._written[turn["todo"]]
        demand(changed <= written, "only its own work joins", changed - written)
        seen = [files for (_, tree), files in acting.passes.items() if tree == acting.tree]
        demand(all(files == after for files in seen), "proof", "not as merged", after)

    def reverted(self, turn):
        opened = [each["turn"] for each in self.rows["open_undo"].values()]
        demand(opened == [turn] and turn not in self._reverted, "undone once", turn, opened)
        self._reverted.add(turn)

    def started(self, turn, call, host):
        self.acting.passes = {}
        self._hosts[turn, call] = host

    def reviewed(self, turn, passed):
        self._reviews[turn] = passed

    def host_reported(self, turn, call, tokens):
        self._reported[turn][call] = tokens

    def agent_reported(self, turn, tokens):
        self._typed[turn] += tokens

    # What commands reply

    def gave_receipt(self, reply):
        turn, settled = reply["turn"], reply["state"] == "settled"
        stored = [self.rows[table].get(self._keys[turn]) for table in SETTLEMENT]
        ids = [row["id"] for row in (stored[2], stored[4]) if row]
        demand(reply["receipt"] in ids and (stored[4] or not settled), "receipts last", reply)
        demand(reply["result"] == stored[1]["result"], "receipts last", reply)
        demand(stored[0]["agent"] == self.acting.agent, "one holder", reply)
        demand(reply["result"] != "taken_over" or reply["slot"], "fencing", reply)
        if not reply["replayed"] and reply["receipt"] == ids[-1] and stored[4]:
            demand(turn not in self._first_replies, "one debit", "two first replies for", turn)
            self._first_replies.add(turn)

    def undone(self, turn):
        key = self._keys[turn]
        joined = self.rows["writebacks"][key]["commit"] and self.rows["workers"]
        demand(key in self.rows["undos"], "undone once", "no record of", turn)
        demand(not joined or turn in self._reverted, "undone once", turn, "is still on the branch")

    def was_settled(self, turn):
        return self._keys.get(turn) in self.rows["spend_receipts"]

    def _only_sends_notices(self, changes):
        """Any command, even a replay, may deliver what a crash left unsent."""
        if [table for table in changes if changes[table]] != ["goals"] or not self._head:
            return False
        head = changes["goals"]["head"]
        changed = {name for name in head if head[name] != self._head[name]} - {"clock", "wall"}
        return bool(changed) and changed <= {"outbox", "notices"}

    def unsettled(self):
        return self._reserved - self._open.keys()

    # What is committed

    def committed(self, changes):
        """`changes` holds the new rows by table and key, with None for one that is deleted."""
        if not changes:
            return
        changes = defaultdict(dict, changes)
        self.acting.commits += any(changes.values()) and not self._only_sends_notices(changes)
        before = defaultdict(dict)
        for table, rows in changes.items():
            for key, row in rows.items():
                old = before[table][key] = self.rows[table].pop(key, None)
                demand(old is None or table not in WRITTEN_ONCE, "written once", table, key)
                if row is not None:
                    self.rows[table][key] = row
        earlier, self._head = self._head, self.rows["goals"]["head"]
        for revision in changes["revisions"].values():
            demand(not self.acting.inside_turn, "only a person approves", self.acting.agent)
            self._terms = revision["terms"]
        self._audit_time(earlier, changes["events"])
        self._audit_usage(before, changes)
        self._audit_turns(before, changes)
        self._audit_proofs(earlier, before, changes)
        self._audit_undos(changes)
        self._audit_reviews(changes)
        self._audit_totals(bool(changes["todos"]))

    def _audit_time(self, earlier, events):
        times = [*([earlier["clock"]] if earlier else []), *(e["at"] for e in events.values())]
        times.append(self._head["clock"])
        demand(times == sorted(times), "time goes forward", times)

    def _audit_usage(self, before, changes):
        for key, tab in changes["usage"].items():
            growth = usage_of(tab)
            growth.subtract(usage_of(before["usage"][key]))
            demand(min(growth.values(), default=0) >= 0, "usage is kept", tab)
            self._spent.update(growth)
        for key, minute in changes["charges"].items():
            self._charged.update(minute["usage"])
            self._charged.subtract((before["charges"][key] or {}).get("usage", {}))

    def _audit_turns(self, before, changes):
        for key, writeback in changes["writebacks"].items():
            self._written_back(key, writeback, before["leases"].get(key))
        for key, debit in changes["debits"].items():
            self._debited(key, debit, before["leases"].get(key))
        for key in changes["spend_receipts"]:
            demand(key in self.rows["debits"], "receipts last", "no debit behind", key)
        for key, turn in changes["turns"].items():
            self._admitted(key, turn, before["holds"].get(turn["todo"]))
        for key, lease in changes["leases"].items():
            if lease and (old := before["leases"][key]):
                self._lease_changed(key, old, lease)

    def _lease_changed(self, key, old, lease):
        if lease["calls"] > old["calls"]:
            needed = key in self._open and key not in self._unjudged
            demand(needed, "no host after its result", key)
        if lease["attempts"] > old["attempts"]:
            self._unjudged.discard(key)
            on_branch = self._is_on_branch(self.rows["turns"][key]["root"])
            demand(on_branch or lease["failure"]["of"] == "host:", "no blame for another", key)
        if lease["report"]:
            self._unjudged.add(key)

    def _admitted(self, key, turn, lifted_hold):
        name, work = turn["turn"], turn["todo"]
        demand(self._captures.get(name) == turn["signature"], "capture first", name)
        for other in self._open.values():
            shared = other["todo"] == work or other["agent"] == turn["agent"]
            demand(not shared, "one holder", name, "beside", other["turn"])
        self._keys[name], self._open[key] = key, turn
        self._reserved.add(key)
        self._within_budget(turn)

        holds = self.rows["holds"]
        hold = lifted_hold or holds.get(work)
        held = hold and (hold["gate"] or hold["probe"] or hold["until"] > turn["at"])
        demand(not (held or "goal:" in holds or self._head["paused"]), "waiting is free", name)
        if todo := self.rows["todos"].get(work):
            demand(todo["state"] == "open", "only ready work", name)
            for first in map(self.rows["todos"].get, todo["plan"]["after"]):
                there = first["id"] in self._trees[turn["root"]] or not first["proved"]
                there = there or self.rows["open_undo"] or self.rows["undos"]  # It may be gone.
                demand(first["state"] != "open" and there, "only ready work", name, first)

    def _within_budget(self, turn):
        budget, now = self._terms["budget"], turn["at"]
        taken = self._spent["turns"] + len(self._reserved)
        demand(taken <= budget["turns"], "budget", taken, "turns of", budget["turns"])
        if budget["tokens"] is not None:
            demand(self._spent["tokens"] < budget["tokens"], "budget", "tokens are spent")
        if window := budget["window"]:
            start = now - window["hours"] * 3600
            recent = sum(d["turns"] for d in self.rows["debits"].values() if d["at"] > start)
            live = sum(self.rows["leases"][key]["expires_at"] > now for key in self._open)
            demand(recent + live <= window["turns"], "budget", "the window is full")

    def _written_back(self, key, writeback, lease):
        turn = self._open.pop(key, None)
        demand(turn, "written once", "no open turn for", writeback)
        if writeback["result"] == "taken_over":
            demand(lease["expires_at"] <= writeback["at"], "one holder", "live lease taken", lease)
        else:
            demand(turn["agent"] == self.acting.agent, "one holder", self.acting.agent, writeback)
        if writeback["result"] in ("done", "progress") and turn["todo"] != "review:":
            self._demand_intact(writeback)
            for outcome in self._terms["outcomes"]:
                if self._proved_since.get(outcome["id"], key) < key and not outcome["final"]:
                    self._demand_pass(outcome["check"], writeback)

    def _debited(self, key, debit, lease):
        demand(key in self._reserved, "one debit", debit)
        demand(key in self.rows["writeback_receipts"], "receipt before debit", debit)
        demand(key in self.rows["writebacks"], "receipt before debit", debit)
        due = price(self.rows, key, checkpointed=bool(lease and lease["checkpoint"]))
        demand(debit["turns"] == due, "one debit", debit, "should be", due)
        self._reserved.remove(key)
        self._spent["turns"] += due

    def _audit_proofs(self, earlier, before, changes):
        for key, todo in changes["todos"].items():
            old, check = before["todos"][key], todo["plan"]["check"]
            if todo["state"] == "done" and old["state"] != "done" and (check or todo["proved"]):
                self._demand_pass(check, todo)
        checks = {outcome["id"]: outcome["check"] for outcome in self._terms["outcomes"]}
        for key, standing in changes["outcomes"].items():
            if standing and standing["finding"]["status"] == "passed":
                self._demand_pass(checks[key], standing)
            if standing and standing["proved"]:
                self._proved_since.setdefault(key, max(self.rows["turns"], default=""))
            else:
                self._proved_since.pop(key, None)
        self._audit_verification(earlier, checks)
        if changes["attempts"] or changes["outcomes"]:
            self.acting.checks, self.acting.intact = {}, False

    def _audit_verification(self, earlier, checks):
        proof = self._head["verification"]
        if not (proof and proof["passed"]):
            return
        if proof != earlier["verification"]:
            self._demand_intact(proof)
            demand(proof["tree"] == self.acting.tree, "proof", "of another tree", proof)
            for check in checks.values():
                self._demand_pass(check, proof)
        for outcome, check in checks.items():
            finding = self.rows["outcomes"].get(outcome, {}).get("finding", {})
            stands = (finding.get("command"), finding.get("status")) == (check, "passed")
            demand(stands, "proof", "outlived the pass of", check)

    def _audit_undos(self, changes):
        for key in changes["undos"]:
            todo = self.rows["todos"].get(self.rows["turns"][key]["todo"])
            demand(not todo or todo["state"] != "done", "an undo reopens", todo)
            demand(not self._head["verification"], "proof", "outlived an undo")

    def _audit_reviews(self, changes):
        proved = any(event["event"] == "proved" for event in changes["events"].values())
        if not (proved and self._terms["review"]):
            return
        result = self._head["revision"], self._head["verification"]["tree"]
        turns = (
            each["turn"]
            for each in self.rows["turns"].values()
            if (each["revision"], each["tree"]) == result
        )
        demand(any(map(self._reviews.get, turns)), "proof", "with no review that passed", result)

    def _demand_pass(self, check, claim):
        acting = self.acting
        passed = acting.checks.get(check, (check, acting.tree) in acting.passes)
        demand(passed, "proof", f"`{check}` did not pass for", claim)

    def _demand_intact(self, claim):
        demand(self.acting.intact or not self._terms["protect"], "proof", "unprotected", claim)

    def _audit_totals(self, todos_changed):
        head, spent = self._head, +self._spent
        demand(spent == +Counter(head["spent"]) == +self._charged, "totals", spent, head["spent"])
        demand(self.rows["leases"].keys() == self._reserved, "totals", "leases", self._reserved)
        demand(head["turns"] == len(self.rows["turns"]), "totals", "turns")
        demand(head["events"] == len(self.rows["events"]), "totals", "events")
        if todos_changed:
            audit_todo_counts(self.rows)

    def close(self, stored):
        """`stored` is the whole ledger, read afresh once every host has been wound up."""
        for table, rows in stored.items():
            demand(rows == self.rows[table], "all or nothing", table, "is not what was committed")
        audit_ledger(stored)
        for name, key in self._keys.items():
            tokens = usage_of(stored["usage"].get(key))["tokens"]
            least = sum(self._reported[name].values())
            demand(least <= tokens <= least + self._typed[name], "usage is kept", name, tokens)
        self._audit_hosts(stored["goals"]["head"]["hosts"] or {})
        unsettled = stored["writebacks"].keys() - stored["spend_receipts"].keys()
        demand(not unsettled, "finishes", "unsettled:", unsettled)

    def _audit_hosts(self, shares):
        reported = Counter()
        for (turn, call), host in self._hosts.items():
            reported[host] += self._reported[turn].get(call, 0)
        charged = Counter({host: share.get("tokens", 0) for host, share in shares.items()})
        demand(
            sorted((+charged).values()) == sorted((+reported).values()),
            "each host's share",
            charged,
            reported,
        )


def usage_of(tab):
    total = Counter()
    for usage in tab["sources"].values() if tab else ():
        total.update(usage)
    return total


def price(rows, key, checkpointed):
    """With checkpoints, a tree that only a check or another agent changed costs a wait nothing."""
    turn, writeback = rows["turns"][key], rows["writebacks"][key]
    worked = writeback["tree"] != turn["tree"] and (
        not checkpointed or any(change.startswith(f"{key}.") for change in rows["changes"])
    )
    idle = writeback["result"] in ("blocked", "wait") and not worked
    return 0 if idle or writeback["result"] == "released" else 1


def audit_todo_counts(rows):
    states = Counter(todo["state"] for todo in rows["todos"].values())
    counts = rows["goals"]["head"]["todos"]
    for state in ("open", "done", "dropped"):
        demand(states[state] == counts.get(state, 0), "totals", states, counts)


def audit_ledger(rows):
    """What must hold of any ledger at rest, on any store."""
    for first, then in pairwise(SETTLEMENT):
        demand(rows[then].keys() <= rows[first].keys(), "receipt before debit", then, first)
    spent = Counter()
    for key, debit in rows["debits"].items():
        # Only its lease, which is gone, knew whether the turn had a checkpoint.
        due = {price(rows, key, checkpointed) for checkpointed in (True, False)}
        demand(debit["turns"] in due, "one debit", debit)
        spent["turns"] += debit["turns"]
    for tab in rows["usage"].values():
        spent.update(usage_of(tab))
    head = rows["goals"]["head"]
    demand(+spent == +Counter(head["spent"]), "totals", spent, head["spent"])
    demand(
        rows["leases"].keys() == rows["turns"].keys() - rows["debits"].keys(), "totals", "leases"
    )
    logged = Counter(
        event["turn"] for event in rows["events"].values() if event["event"] == "debit"
    )
    demand(logged == Counter(d["turn"] for d in rows["debits"].values()), "one debit", logged)
    audit_todo_counts(rows)
