"""A client written from the manual alone. It shares no code with turnkeep."""

import hashlib
import json


def digest_of(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def canonical(document):
    text = json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"{text}\n".encode()


def patched(document, operations):
    top = {"": json.loads(json.dumps(document))}
    for operation in operations:
        *way, last = [s.replace("~1", "/").replace("~0", "~") for s in operation["path"].split("/")]
        parent = top
        for step in way:
            parent = parent[int(step) if isinstance(parent, list) else step]
        if isinstance(parent, list):
            last = len(parent) if last == "-" else int(last)
        if operation["op"] == "remove":
            del parent[last]
        elif operation["op"] == "add" and isinstance(parent, list):
            parent.insert(last, operation["value"])
        else:
            parent[last] = operation["value"]
    return top[""]


def joined(pages):
    cursors = [0, *(page["next"] for page in pages)]
    assert [page["cursor"] for page in pages] == cursors[:-1]
    assert [page["eof"] for page in pages] == [False] * (len(pages) - 1) + [True]
    content = "".join(page["text"] for page in pages).encode()
    assert {page["digest"] for page in pages} == {digest_of(content)}
    return content


def received(answer, held=None):
    """The document that an answer of `next` stands for."""
    document = patched(held, answer["patch"]) if "patch" in answer else answer["context"]
    assert digest_of(canonical(document)) == answer["digest"]
    return document


def essentials(document):
    """The objective, the stop conditions, and the todos of the best and the later results."""
    work, history = document.get("work", document), document.get("history", document)
    later = [(each["todo"], each["result"]) for each in history.get("since", ())]
    return work["objective"], work["stop"], (history.get("best") or {}).get("todo"), later
