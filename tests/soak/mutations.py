"""Each way to break a rule: a file of the core, text that it holds once, and what replaces it."""

_OF_THE_TURN = {
    # The budget holds.
    "reservations are not counted": (
        "rules/guard.py",
        'committed["turns"] + len(live) >= budget.turns',
        "False",
    ),
    "expired reservations are not counted": (
        "rules/guard.py",
        "len(summary.leases) - len(live)",
        "0",
    ),
    "tokens do not stop admission": (
        "rules/guard.py",
        "meters.reached(budget, committed)",
        "meters.reached(budget, committed, [meters.TURNS])",
    ),
    "the window is ignored": ("rules/guard.py", "    _window_full,\n", ""),
    "a reservation outlives its debit": ("turn/settlement.py", ", delete=[reservation]", ""),
    "a failed turn is free": (
        "turn/writeback.py",
        'result == "released" or',
        'result in ("released", "failed") or',
    ),
    "a wait that changed the tree is free": ("turn/writeback.py", " and not changed)", ")"),
    "a debit is left out of the total": (
        "turn/settlement.py",
        '{"turns": turns})',
        '{"turns": 0})',
    ),
    "usage that is reported twice counts twice": (
        "rules/budget.py",
        "max(count, before.get(unit, 0))",
        "count + before.get(unit, 0)",
    ),
    "a fenced holder's usage counts twice": (
        "turn/done.py",
        'f"attempt {failed[0].number + 1 if failed else 1}"',
        '"after the takeover"',
    ),
    # Running the same command again is the whole of recovery.
    "a settled turn is debited again": (
        "turn/settlement.py",
        'if settlement_state(found) != "spend_required":',
        'if settlement_state(found) not in ("spend_required", "settled"):',
    ),
    "a debit comes without the writeback's receipt": (
        "rules/settlement.py",
        '    (WritebackReceipt, ("id",), "writeback_receipt_required"),\n',
        '    (WritebackReceipt, ("id",), "spend_required"),\n',
    ),
    "a receipt is given and not stored": (
        "turn/settlement.py",
        "yield from WriteReceipt(put=[receipt])",
        "yield from ()",
    ),
    "a replay passes for the first reply": (
        "turn/lifecycle.py",
        "replayed=receipted == records",
        "replayed=False",
    ),
    "nobody finishes another's settlement": (
        "turn/deciding.py",
        "[lease for lease in summary.leases if lease.written_back]",
        "[]",
    ),
    "a crash loses the host's usage": (
        "turn/host/calling.py",
        "if state is not None and state.host_call is not None:",
        "if False:",
    ),
    "the host is started again after its result": (
        "turn/commits/own_tree.py",
        "renew(txn, lease,",
        'renew(txn, __import__("attrs").evolve(lease, report=None),',
    ),
    "no writeback has a receipt": (
        "turn/writeback.py",
        "yield from WriteReceipt(put=[receipt])",
        "yield from ()",
    ),
    "time follows the clock backwards": ("model/head.py", "if wall >= self.clock", "if True"),
    "a sleeper ignores a clock that was set back": (
        "turn/progress.py",
        " or (yield from record_clock_change(head, wall))",
        "",
    ),
    # One live holder.
    "a live lease is taken over": ("rules/leases.py", " if each not in live", ""),
    "a takeover does not fence": ("turn/admission.py", " or each.todo == verdict.work", ""),
    "an expired lease is never taken over": (
        "model/summary.py",
        " if lease.expires_at > self.now",
        "",
    ),
    "a fenced holder gets a receipt": (
        "turn/done.py",
        '    if written["result"] == "taken_over":\n',
        '    if written["result"] == "taken_over":\n        return\n',
    ),
    "anyone may close a turn": ("turn/done.py", 'held["agent"] != caller.agent', "False"),
    # The agent gets all that it needs.
    "the capture is not written": (
        "turn/admission.py",
        "yield from WriteCapture(capture_file(name), content)",
        "pass",
    ),
    # Done means proved.
    "the agent's word is taken": (
        "turn/attempts.py",
        "if submission.todo.plan.check is not None:",
        "if False:",
    ),
    "a check that times out passes": ("rules/proof/checks.py", '== "passed"', '!= "failed"'),
    "a proved outcome may be broken": (
        "turn/attempts.py",
        "submission.proved | submission.foreseen",
        "submission.foreseen",
    ),
    "protected files may be changed": (
        "turn/proof/checks.py",
        "[each for each in breaches if each.path not in outputs]",
        "[]",
    ),
    "a turn is judged by an old revision": (
        "turn/attempts.py",
        "txn.head.revision != submission.revision.number",
        "False",
    ),
    "a verification of an old revision counts": (
        "turn/proof/verification.py",
        "txn.head.revision != checks.revision.number",
        "False",
    ),
    "some outcomes prove the goal": (
        "rules/proof/checks.py",
        "checked == len(terms.outcomes)",
        "checked > 0",
    ),
    "a proof holds for any tree": (
        "rules/guard.py",
        'last["passed"] and summary.tree in (None, last["tree"])',
        'last["passed"]',
    ),
    "an agent approves its own goal": (
        "ledger/authority.py",
        "if (yield from is_inside_turn(caller)):",
        "if (yield from is_inside_turn(caller)) and False:",
    ),
    "a todo starts before its dependencies": (
        "rules/todos.py",
        " and not todo.waiting_on and",
        " and",
    ),
    # Workers merge what was checked.
    "a worker is judged without the branch": (
        "turn/commits/merging.py",
        "(yield from self._merge(submission.lease, joining))",
        "None",
    ),
    "a worker's turn passes though the branch has moved": (
        "turn/commits/merging.py",
        "(yield from AdvanceBranch(self._project, self._tip, commit))",
        "((yield from AdvanceBranch(self._project, self._tip, commit)) or True)",
    ),
    "a merge's proof outlives a revised check": (
        "ledger/leases.py",
        " if outcome in kept]",
        "]",
    ),
    "a merge's proof outlives an undo": (
        "turn/undo/undoing.py",
        "yield from withdraw_merged_proofs(without_it)",
        "pass",
    ),
    "a worker starts from an old tree": (
        "turn/commits/tip.py",
        "aside = yield from StartAfresh(worker.root, tip)",
        "aside = None",
    ),
    "a fence leaves the branch where its holder may move it": (
        "turn/commits/tip.py",
        "yield from FenceBranch(",
        "FenceBranch(",
    ),
    "a holder that is merging is taken over with no fence": (
        "rules/leases.py",
        "lease.todo == work and lease.merging",
        "False",
    ),
    # The merge queue.
    "a queued turn does not wait for the head": (
        "turn/commits/merging.py",
        "yield from queued.wait(lambda: not queued.ahead)",
        "pass",
    ),
    "a queued turn's verdict counts on another tree": (
        "turn/commits/merging.py",
        '(yield from TreeOf(self.root, self._tip)) != queued.place["base"]',
        "False",
    ),
    "a queued turn need not keep what was proved ahead": (
        "turn/commits/merging.py",
        "_terms_of(due) != _terms_of(checked)",
        "False",
    ),
    "a queued turn is blamed for a merge with those ahead": (
        "turn/commits/merging.py",
        "if checked.claim.fault:",
        "if False:",
    ),
    "the queue waits for a holder that is dead": (
        "rules/commits/merge_queue.py",
        'if now < each.place["alive_until"])',
        'if now < each.place["alive_until"] + 600)',
    ),
    "the queue builds on a turn that has failed": (
        "rules/commits/merge_queue.py",
        'each.place["state"] != "failed"',
        "True",
    ),
    "the queue ignores its slots": (
        "rules/commits/merge_queue.py",
        "in here) < limit",
        "in here) < 999",
    ),
    "a failed attempt keeps its place in the queue": ("turn/attempts.py", " place=None,", ""),
    "a pass outlives the next call of the host": (
        "turn/host/work.py",
        "        self.runner = None  #",
        "        #",
    ),
    # Waiting costs no tokens.
    "held work is admitted": ("rules/guard.py", " if it not in summary.active_blockers", ""),
    "a paused goal runs": ("rules/guard.py", "    _paused,\n", ""),
}

_OF_THE_PROOF = {
    "a known pass stands in for a run against luck": (
        "turn/proof/checks.py",
        "self.name_for(command, site.name, str(number))",
        "self.name_for(command, site.name)",
    ),
    "a changed outcome keeps its proof": (
        "admin/approval/applying.py",
        "txn.update(verification=None)",
        "pass",
    ),
    # The approved exam.
    "a shortcut through a fixed exam passes": (
        "turn/proof/reruns.py",
        "if not checks.revision.terms.exam_is_fixed:",
        "if True:",
    ),
    "a pipe hides failed tests": (
        "rules/proof/test_counts.py",
        "if report.failed and (viewer",
        "if False and (viewer",
    ),
    "a todo is not held to the approved exam": (
        "turn/proof/proving.py",
        "(final or terms.exam_is_fixed)",
        "final",
    ),
    "a change to an open exam is not listed": (
        "turn/proof/reruns.py",
        "sorted(paths) if tried.value_or([]) else []",
        "[]",
    ),
    "a shortcut through the exam may pass as progress": (
        "turn/attempts.py",
        " *checks.shortcuts,",
        "",
    ),
    "apply approves an agent's change to the exam": (
        "admin/approval/exam.py",
        "set() if with_agents_changes else",
        "set() if True else",
    ),
    "a gate approves more of the exam than it showed": (
        "admin/approval/gates.py",
        'EXAM_OWNER, before)) == amendment["after"]',
        "EXAM_OWNER, before))",
    ),
    # Test counts.
    "a run with a test count of nothing passes": (
        "rules/proof/test_counts.py",
        "if history.reports_tests:",
        "if False:",
    ),
    "the test count may lose an approved test": (
        "rules/proof/test_counts.py",
        "if all_seen and (",
        "if False and (",
    ),
    "an unusable test count passes": (
        "rules/proof/test_counts.py",
        "report is not None and report.fault is not None",
        "False",
    ),
    "no test count is taken before the work": (
        "turn/deciding.py",
        " and uncounted and ",
        " and False and ",
    ),
    # Held-out checks.
    "a held-out check runs without its files": (
        "turn/proof/copies.py",
        "yield from LayOver(site.root, (yield from fetch_checkpoint(checks.exam, files)))",
        "pass",
    ),
    "a held-out check shows its output": (
        "rules/proof/checks.py",
        '"command": None, "tail": "", ',
        '"command": None, ',
    ),
    "a held-out check shows its command": (
        "rules/proof/checks.py",
        '"command": None, "tail": "", ',
        '"tail": "", ',
    ),
    "held-out files may lie in the project": (
        "admin/approval/exam.py",
        'f"{folder.resolved}/".startswith(f"{project}/")',
        "False",
    ),
    # Luck.
    "a check that has failed may prove by luck": (
        "rules/proof/checks.py",
        "2 if history.has_failed",
        "1 if history.has_failed",
    ),
    "the goal's own runs against luck are ignored": ("rules/proof/checks.py", "rules.runs or ", ""),
    "a held-out check may prove by luck": (
        "turn/proof/proving.py",
        "check_held_out(checks, check, passes)",
        "check_held_out(checks, check)",
    ),
    "a tree that has just failed may pass by luck": (
        "turn/proof/checks.py",
        " in self.head.recent_failures:",
        " in ():",
    ),
}
_OF_COMMITS = {
    "the next turn's work is taken for a check's": (
        "turn/commits/committing.py",
        "(yield from open_lease(self._turn.turn)) is None",
        "False",
    ),
    "a secret is not left out": (
        "rules/commits/left_out.py",
        "if _is_secret(path, file.start):",
        "if False:",
    ),
    "a log is not left out": ("rules/commits/left_out.py", "reason = LOG", "return None"),
    "a large file is not left out": ("rules/commits/left_out.py", "file.size > MAX_BYTES", "False"),
    "a turn's commit does not ask what is left out": (
        "rules/commits/ownership.py",
        " if change.new else None",
        " if False else None",
    ),
    "a person's changes are not left out": (
        "rules/commits/ownership.py",
        "        if path in persons:\n",
        "        if False:\n",
    ),
    "a check's output is not left out": (
        "rules/commits/ownership.py",
        "elif by_check:",
        "elif False:",
    ),
    "a pass may need what is left out": (
        "turn/proof/committed_proof.py",
        "if not (found.withheld or found.shared):",
        "if True:",
    ),
}
_OF_UNDO = {
    "another agent's proof outlives the files that it needed": (
        "turn/changes/checkpoints.py",
        "each.at <= opened.at or",
        "True or",
    ),
    "a verification from before an undo counts": (
        "turn/proof/verification.py",
        "undo.at > checks.head.clock",
        "False",
    ),
    "a turn that opens as the last one ends has no checkpoint": (
        "turn/admission.py",
        "if seen.own_turn:  #",
        "if False:  #",
    ),
    "undo passes over an overlap": ("admin/undo.py", "overlaps.add(path)", "pass"),
    "undo overwrites a later edit": ("admin/undo.py", "elif now[path] == after:", "elif True:"),
    "undo removes an ignored file that was moved": ("admin/undo.py", " or path in moved_in", ""),
    "undo misses that a later turn has moved the work": (
        "admin/undo.py",
        "if back_already:",
        "if False:",
    ),
    "undo goes on though a file has changed since it began": (
        "turn/undo/undoing.py",
        "raise overlap(turn.turn, obstacles)",
        "pass",
    ),
    "undo leaves the todo done": (
        "turn/undo/undoing.py",
        'state="open", proved=False',
        "proved=False",
    ),
}
_OF_FALLBACK = {
    "a fallback ignores its occasions": (
        "rules/hosts/fallback.py",
        "place == 0 or occasions.intersection(when)",
        "True",
    ),
    "a fallback loses its turn half way": (
        "rules/hosts/fallback.py",
        "current in hosts and current not in out",
        "False",
    ),
    "a fallback is kept after the first host's reset": (
        "rules/hosts/fallback.py",
        "return due[0]",
        "return due[-1]",
    ),
    "a stall brings no fallback": (
        "rules/hosts/fallback.py",
        'situation.stalled and "stall" in hosts[host]',
        "False",
    ),
    "a used allowance brings no fallback": (
        "rules/hosts/fallback.py",
        'use["used_percent"] < share',
        "True",
    ),
}
_OF_PLANNING = {
    "the plan's trial takes a check that passes already": (
        "turn/roles/plan_trial.py",
        "_FAILS if outcome.keep else _PASSES",
        "_FAILS if outcome.keep else None",
    ),
    "the plan's trial takes a guard that fails already": (
        "turn/roles/plan_trial.py",
        "_FAILS if outcome.keep else _PASSES",
        "None if outcome.keep else _PASSES",
    ),
    "the plan's trial takes a check that cannot run": (
        "turn/roles/plan_trial.py",
        'return f"cannot run: {why}."',
        "pass",
    ),
    "the plan's trial leaves out the set-up": (
        "turn/roles/plan_trial.py",
        "plan.terms.proof.setup is None",
        "True",
    ),
    "the planner may write the solution": (
        "rules/drafts.py",
        ' or not may_be_planned_test(each["path"], checks)',
        "",
    ),
    "the planner may change a test": ("rules/drafts.py", 'each["change"] != "added" or ', ""),
}
_OF_THE_REVIEW = {
    "a review's veto is no obstacle": (
        "rules/guard.py",
        "summary.review is not None and summary.review.clears",
        "summary.review is not None",
    ),
    "a review passes with an unmet requirement": (
        "model/reviews.py",
        ' and all(it["met"] for it in self.verdicts)',
        "",
    ),
    "a review passes with a finding": (
        "model/reviews.py",
        "(self.failure or self.findings)",
        "self.failure",
    ),
    "a review that could not be had passes": (
        "model/reviews.py",
        "(self.failure or self.findings)",
        "self.findings",
    ),
    "a review counts for any tree": (
        "model/reviews.py",
        'f"{ordinal(revision)}.{tree}"',
        "ordinal(revision)",
    ),
    "a review counts for any revision": (
        "model/reviews.py",
        'f"{ordinal(revision)}.{tree}"',
        "tree",
    ),
    "a person overrules the review of another tree": (
        "admin/review.py",
        " or tree not in (None, review.tree)",
        "",
    ),
}
_OF_LIMITS = {
    "a limit may be below what is spent": ("rules/limits.py", "meter.units(asked) < (", "-1 > ("),
    "a limit may not equal what is spent": (
        "rules/limits.py",
        "meter.units(asked) < (",
        "meter.units(asked) <= (",
    ),
}

MUTATIONS_BY_TESTS = {
    (
        # The simulator goes first: it counts its steps, where a test may count on the budget.
        "tests/simulator/test_simulator.py",
        "tests/simulator/test_races.py",
        "tests/core/turn/proof/test_check_runner.py",
        "tests/core/turn/commits/test_merge_queue.py",
        "tests/core/turn/workers/test_workers.py",
    ): _OF_THE_TURN,
    (
        "tests/core/turn/proof/test_proofs.py",
        "tests/core/turn/proof/test_approved_exam.py",
        "tests/core/turn/proof/test_check_runner.py",
    ): _OF_THE_PROOF,
    ("tests/core/rules/commits", "tests/core/turn/commits/test_commits.py"): _OF_COMMITS,
    ("tests/core/admin/test_undo.py",): _OF_UNDO,
    ("tests/core/turn/host/test_fallback.py",): _OF_FALLBACK,
    ("tests/core/admin/planning/test_planning.py",): _OF_PLANNING,
    ("tests/core/turn/test_review.py",): _OF_THE_REVIEW,
    ("tests/core/admin/approval/test_limits.py",): _OF_LIMITS,
}
"""Each group of mutants, by the tests that must catch them, in the order in which those run."""
MUTATIONS = {name: it for group in MUTATIONS_BY_TESTS.values() for name, it in group.items()}
