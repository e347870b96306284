"""Each way to break a rule: a file of the core, text that it holds once, and what replaces it."""

MUTATIONS = {
    # The budget holds.
    "reservations are not counted": (
        "turn/guard.py",
        'committed["turns"] + len(live) >= budget.turns',
        "False",
    ),
    "expired reservations are not counted": (
        "turn/guard.py",
        "len(summary.leases) - len(live)",
        "0",
    ),
    "tokens do not stop admission": (
        "turn/guard.py",
        "meters.reached(budget, committed)",
        "meters.reached(budget, committed, [meters.TURNS])",
    ),
    "the window is ignored": ("turn/guard.py", "    _window_full,\n", ""),
    "a reservation outlives its debit": ("turn/settlement.py", ", delete=[reservation]", ""),
    "a failed turn is free": (
        "turn/closing.py",
        'result == "released" or',
        'result in ("released", "failed") or',
    ),
    "a wait that changed the tree is free": ("turn/closing.py", " and not changed)", ")"),
    "a debit is left out of the total": (
        "turn/settlement.py",
        '{"turns": turns})',
        '{"turns": 0})',
    ),
    "usage that is reported twice counts twice": (
        "budget/charging.py",
        "max(count, before.get(unit, 0))",
        "count + before.get(unit, 0)",
    ),
    "a fenced holder's usage counts twice": (
        "turn/writeback.py",
        'f"attempt {failed[0].number + 1 if failed else 1}"',
        '"after the takeover"',
    ),
    # Running the same command again is the whole of recovery.
    "a settled turn is debited again": (
        "turn/settlement.py",
        'if spend and state_of(found) == "spend_required":',
        "if spend:",
    ),
    "a debit comes without the writeback's receipt": (
        "turn/settlement.py",
        '    (WritebackReceipt, ("id",), "writeback_receipt_required"),\n',
        '    (WritebackReceipt, ("id",), "spend_required"),\n',
    ),
    "a receipt is given and not stored": (
        "turn/settlement.py",
        "yield from WriteReceipt(put=[receipt])",
        "pass",
    ),
    "a replay passes for the first reply": (
        "turn/settlement.py",
        "replayed = spend and not wrote",
        "replayed = False",
    ),
    "nobody finishes another's settlement": (
        "turn/admission.py",
        "[lease for lease in summary.leases if lease.written_back]",
        "[]",
    ),
    "a crash loses the host's usage": (
        "run/calling.py",
        "if seat is not None and seat.host_call is not None:",
        "if False:",
    ),
    "the host is started again after its result": (
        "turn/writeback.py",
        "renew(txn, lease, rules.timeout + rules.check_timeout)",
        "renew(txn, evolve(lease, report=None), rules.timeout + rules.check_timeout)",
    ),
    "no writeback has a receipt": (
        "turn/closing.py",
        "yield from WriteReceipt(put=[receipt])",
        "yield from ()",
    ),
    "time follows the clock backwards": ("ledger/head.py", "if wall >= self.clock", "if True"),
    "a sleeper ignores a clock that was set back": (
        "run/narration.py",
        " or (yield from heed_clock(head, wall))",
        "",
    ),
    # One live holder.
    "a live lease is taken over": (
        "turn/guard.py",
        ", *(lease.todo for lease in summary.live_turns)}",
        "}",
    ),
    "a takeover does not fence": ("turn/admission.py", " or each.todo == verdict.work", ""),
    "an expired lease is never taken over": (
        "turn/summary.py",
        " if lease.expires_at > self.now",
        "",
    ),
    "a fenced holder gets a receipt": (
        "turn/settlement.py",
        '    if written["result"] == "taken_over":\n',
        '    if written["result"] == "taken_over":\n        return\n',
    ),
    "anyone may close a turn": ("turn/settlement.py", 'held["agent"] != caller.agent', "False"),
    # The agent gets all that it needs.
    "the capture is not written": (
        "turn/admission.py",
        "yield from WriteCapture(capture_file(name), content)",
        "pass",
    ),
    # Done means proved.
    "the agent's word is taken": (
        "turn/writeback.py",
        "if case.todo.plan.check is not None:",
        "if False:",
    ),
    "a check that times out passes": ("turn/checks.py", '== "passed"', '!= "failed"'),
    "a proved outcome may be broken": ("turn/writeback.py", " or outcome.id in case.proved", ""),
    "protected files may be changed": ("turn/checks.py", "        if breaches:", "        if 0:"),
    "a turn is judged by an old revision": (
        "turn/writeback.py",
        "txn.head.revision != case.revision.number",
        "False",
    ),
    "a verification of an old revision counts": (
        "turn/verification.py",
        "txn.head.revision != exam.revision.number",
        "False",
    ),
    "a changed outcome keeps its proof": (
        "goal/approval.py",
        "txn.update(verification=None)",
        "pass",
    ),
    "some outcomes prove the goal": (
        "turn/standings.py",
        "checked == len(terms.outcomes)",
        "checked > 0",
    ),
    "a proof holds for any tree": (
        "turn/guard.py",
        'last["passed"] and summary.tree in (None, last["tree"])',
        'last["passed"]',
    ),
    "an agent approves its own goal": (
        "goal/authority.py",
        "if (yield from is_inside_turn(caller)):",
        "if (yield from is_inside_turn(caller)) and False:",
    ),
    "a todo starts before its dependencies": ("todo/index.py", " and not todo.waiting_on", ""),
    # Workers merge what was checked.
    "a worker is judged without the branch": (
        "turn/writeback.py",
        "conflict = yield from joining.merge(case.lease)",
        "conflict = None",
    ),
    "a worker's turn passes though the branch has moved": (
        "workers/joining.py",
        "self._commit)):\n            return False",
        "self._commit)):\n            return True",
    ),
    "a worker starts from an old tree": (
        "workers/surveying.py",
        "aside = yield from StartAfresh(worker.root, tip)",
        "aside = None",
    ),
    # Waiting costs no tokens.
    "held work is admitted": ("turn/guard.py", "{*summary.active_holds, ", "{"),
    "a paused goal runs": ("turn/guard.py", "    _paused,\n", ""),
}
