"""Bytes of standard output with `--json`: the largest over a whole goal's turns.

A warm `next` names the document before it with `--have`, on todos that take the outcomes two at a
time. Each patch and each run of pages must give the digest, and every requirement in full.
"""

import json
from collections import defaultdict
from hashlib import sha256

import jsonpatch

from bench.rows import Row
from bench.workload import OUTCOMES, TODOS, requirements


def measure(bench):
    turns = bench.size(TODOS, 3)
    yield from _cold(bench.project(), turns)
    for name, options, target in (
        ("both switches on", (), 1200),
        ("delta only", ("--progressive", "off"), 2500),
    ):
        for change, size in _warm(bench.project(in_a_row=2), turns, options).items():
            yield Row(f"a warm next, {name}, {change}", size, "B", at_most=target)
    for each_outcome, target in (28, 1), (287, 8):  # For 47 KB and 468 KB.
        size, reads = _read_whole(bench.project(each_outcome=each_outcome), each_outcome)
        yield Row(f"reads for a document of {size:,} B, next included", reads, at_most=target)


def _cold(project, turns):
    decisions, sizes = [], []
    for number in range(turns):
        decision = project.measure("quota", "should-run", "--json")
        _assert_holds(decision.json, range(OUTCOMES))
        opened, closed = project.turn()
        assert opened.json["delivery"] == "full"
        _assert_holds(opened.json["context"], [number % OUTCOMES])
        decisions.append(len(decision.stdout))
        sizes.append(len(opened.stdout + closed.stdout))
    yield Row("complete decision", max(decisions), "B", at_most=20_000)
    yield Row("a cold turn, next and done: the first", sizes[0], "B", at_most=3500)
    yield Row("a cold turn, next and done: the largest", max(sizes), "B", at_most=3500)


def _warm(project, turns, options):
    document, largest = project.turn(*options)[0].json["context"], defaultdict(int)
    for number in range(1, turns):
        opened, _ = project.turn(*options, "--have", _digest(_written(document)))
        reply = opened.json
        patched = reply["delivery"] == "delta"
        document = jsonpatch.apply_patch(document, reply["patch"]) if patched else reply["context"]
        assert _digest(_written(document)) == reply["digest"]
        _assert_holds(document, [number // 2 % OUTCOMES])
        change = "the same outcome" if number % 2 else "a changed outcome"
        largest[change] = max(largest[change], len(opened.stdout))
    return largest


def _read_whole(project, each_outcome):
    reply = first = project.json("next", "--progressive", "off")
    pages = [first.get("page") or {"text": _written(first["context"]), "eof": True}]
    while not pages[-1]["eof"]:
        reply = json.loads(project.shell(reply["then"]))
        pages.append(reply)
    text = "".join(page["text"] for page in pages)
    assert _digest(text) == first["digest"]
    _assert_holds(json.loads(text), range(OUTCOMES), count=each_outcome)
    return len(text.encode()), len(pages)


def _assert_holds(document, outcomes, **size):
    text = _written(document)
    assert all(each in text for outcome in outcomes for each in requirements(outcome, **size))


def _written(document):
    return json.dumps(document, separators=(",", ":"), sort_keys=True, ensure_ascii=False) + "\n"


def _digest(text):
    return f"sha256:{sha256(text.encode()).hexdigest()}"
