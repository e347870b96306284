"""Each way to break a rule: a file of the core, text that it holds once, and what replaces it."""

MUTATIONS = {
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
        "pass",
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
        "renew(txn, lease, rules.timeout + rules.check_timeout)",
        "renew(txn, evolve(lease, report=None), rules.timeout + rules.check_timeout)",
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
        " or outcome.id in submission.proved",
        "",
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
    "a changed outcome keeps its proof": (
        "admin/approval/applying.py",
        "txn.update(verification=None)",
        "pass",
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
    "a worker starts from an old tree": (
        "turn/commits/merging.py",
        "aside = yield from StartAfresh(worker.root, tip)",
        "aside = None",
    ),
    "a fence leaves the branch where its holder may move it": (
        "turn/commits/merging.py",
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
        "if checked.claim.host_failure:",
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
    "a known pass stands in for a run against luck": (
        "turn/proof/checks.py",
        "self.name_for(command, site.name, str(number))",
        "self.name_for(command, site.name)",
    ),
    # Waiting costs no tokens.
    "held work is admitted": ("rules/guard.py", " if it not in summary.active_blockers", ""),
    "a paused goal runs": ("rules/guard.py", "    _paused,\n", ""),
}
