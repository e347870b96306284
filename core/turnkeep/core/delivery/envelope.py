"""A decision with a signature of its values, so that a later reader can tell it is whole.

The signature is a hash with no key. It shows that nothing was lost or changed by accident on the
way; it does not show who wrote the decision.
"""

from collections.abc import Mapping

from turnkeep.core.base.commands import command, phrase
from turnkeep.core.base.documents import JsonObject, decode, signature
from turnkeep.core.base.problem import BadInput, Refused
from turnkeep.core.base.program import Steps, program
from turnkeep.core.delivery.sharing import expand
from turnkeep.core.ports.machine import ReadFile

_MAX_BYTES = 64 * 1024 * 1024
_FIX = phrase("Use the output of `{}` unchanged.", command("quota should-run", envelope=True))


def envelope(decision: Mapping[str, object]) -> JsonObject:
    """The decision in the form given, shared or expanded. Both get the same signature."""
    return {**decision, "signature": signature(expand(decision))}


@program
def verify_file(path: str) -> Steps[JsonObject]:
    if (content := (yield from ReadFile(path, _MAX_BYTES))) is None:
        raise BadInput("no_such_file", f"There is no file at {path}.", _FIX)
    return verify(content)


def verify(content: bytes) -> JsonObject:
    """The envelope in a file, if its references resolve and its values are the signed ones."""
    signed = decode(content)
    if not isinstance(signed, dict) or "signature" not in signed:
        raise Refused("unsigned", "This JSON has no signature, so it is not an envelope.", _FIX)
    decision = {key: value for key, value in signed.items() if key != "signature"}
    if signed["signature"] != signature(expand(decision)):
        raise Refused(
            "bad_signature", "A value was changed, added or dropped after it was signed.", _FIX
        )
    return signed
