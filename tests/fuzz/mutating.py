"""Ways to spoil a sample: in its bytes, which tests a reader, or its values, which get further."""

import copy
import json
import re

DEEP = json.loads("[" * 300 + "]" * 300)
VALUES = [
    *(None, True, False, 0, -1, 2**63 - 1, 2**63, 2**64 - 1, 10**30, 10**400),
    *(0.5, -0.0, -2.5, 1e-320, 1e15, 1e308, -1e308, float("nan"), float("inf")),
    *("", " ", "\0", "\ud800", "-", "../x", "é\n\x1b[2J\u2028", "x" * 300, "9" * 5000, "٣"),
    *([], [None], [[]], [""], [1, "a"], DEEP, {}, {"": {}}, {"$ref": "/"}),
]
PIECES = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\r", b"\r\n", b"\n", b"\t", b" ", b"\\", b"\x7f", b"\x0c"),
    *(b'"', b'"""', b"'", b"[", b"]", b"{", b"}", b",", b".", b":", b"=", b"#", b"-", b"+", b"%"),
    *(b"\\ud800", b"\\u0000", b"<!--", b"-->", b"```", b"- [ ] ", b"> ", b"---\n", b"1. "),
    *(each.encode() for each in ("\u2028", "\u00a0", "\u0085", "İ", "ſ", "²", "٣", "😀")),
]
NUMBERS = [b"0", b"-1", b"99", b"1e308", b"1e-320", b"1e999", b"nan", b"9" * 18, b"9" * 5000]


def spoil_bytes(content, random):
    for _ in range(random.choice((1, 1, 2, 4))):
        at = random.randint(0, len(content))
        end = at + random.choice((0, 1, 5, 40))
        lines = content.splitlines(keepends=True) or [b""]
        match random.randrange(7):
            case 0:
                content = content[:at] + content[end + random.choice((1, 1, len(content))) :]
            case 1:
                content = content[:end] + content[at:]
            case 2:
                lines.insert(random.randrange(len(lines)), random.choice(lines))
                del lines[random.randrange(len(lines))]
                content = b"".join(lines)
            case 3 if numbers := list(re.finditer(rb"\d+", content)):
                start, stop = random.choice(numbers).span()
                content = content[:start] + random.choice(NUMBERS) + content[stop:]
            case _:
                piece = random.choice(PIECES) * random.choice((1, 1, 1, 3, 1100))
                content = content[:at] + piece + content[random.choice((at, end)) :]
    return content


def spoil_values(value, random):
    """A copy in which a few members are dropped, repeated, swapped or odd."""
    value = copy.deepcopy(value)
    places = list(_places(value))
    for holder, key in random.sample(places, min(len(places), random.choice((1, 1, 2, 3)))):
        other, its_key = random.choice(places)
        try:
            match random.randrange(8):
                case 0:
                    del holder[key]
                case 1:
                    holder[key] = json.loads(json.dumps(other[its_key]))
                case 2 if isinstance(holder, list):
                    holder.append(holder[key])
                case 3 | 4 if alike := [it for it in VALUES if type(it) is type(holder[key])]:
                    holder[key] = random.choice(alike)
                case _:
                    holder[key] = random.choice(VALUES)
        except LookupError:  # An earlier change took it away.
            continue
    return value


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])


def as_json(value):
    return json.dumps(value).encode()


def as_lines(values):
    return b"".join(as_json(value) + b"\n" for value in values)


def spoil(value, random, write=as_json):
    if random.random() < 0.3:
        return spoil_bytes(write(value), random)
    return write(spoil_values(value, random))
